;; Freshdesk has no mark for a billed entry, so the cell keeps a claim for each invoice: {mark, at, entries, invoice}.
;; The claim is kept before the invoice is sent, and its mark is in the invoice's notes, so a crash between the two loses nothing.
;; Only a draft's body changes the claims, and the host lets one of those run at a time.

(define (claims-key)
  (nlk:text "claims at " (nlk:json-ref (freshdesk:account) "url")))

(define (kept-claims [key (claims-key)])
  (or (nlk:kept key) '()))

;; A credit note copies its invoice's notes, and bills nothing.
(define (all-invoices)
  (remove (lambda (invoice) (with-json invoice (document-type total) (or (equal? document-type "credit_note") (and (number? total) (< total 0)))))
          (frihet:list-all "list_invoices")))

(define (cancelled? invoice)
  (equal? (nlk:json-ref invoice "status") "cancelled"))

(define (notes-of invoice)
  (or (nlk:json-ref invoice "notes") ""))

;; A duplicate copies the notes too, and holds the entries once its original is gone.
(define (invoice-of claim invoices)
  (with-json claim (mark invoice)
    (let ([own (filter (lambda (row) (or (equal? (nlk:json-ref row "id") invoice) (string-contains? (notes-of row) mark))) (reverse invoices))])
      (nlk:json-ref (append (remove cancelled? own) own) 0))))

;; A request that got no answer may still be carried out for this long.
(define doubt-seconds 600)

;; The claims whose invoices stand, or may yet turn up.
(define (standing-claims kept invoices)
  (filter-map (lambda (claim)
                (with-json claim (at invoice)
                  (with-json (or (invoice-of claim invoices) (and invoice (fetched invoice))) (id status)
                    (cond
                      [id (and (not (equal? status "cancelled")) (nlk:json-set claim "invoice" id))]
                      [else (and (not invoice) (string<? (nlk:now) (nlk:add-seconds at doubt-seconds)) claim)]))))
              kept))

;; That a list lacks it isn't proof: the list may have shifted.
(define (fetched id)
  (guard (problem [(string-contains? (error-object-message problem) "Resource not found") #f])
    (nlk:json-ref (frihet:call-operation "get_invoice" (nlk:json-object "id" id)) "structured")))

(define (unclaimed entries claims)
  (let ([claimed (list->hashset (append-map (nlk:field "entries") claims))])
    (remove (lambda (entry) (hashset-contains? claimed (nlk:json-ref entry "id"))) entries)))

;;; Invoices that were made from another home

(define (notes-for company from to mark)
  (nlk:text "Support for " company " from " from " to " to ". " mark))

;; The standing invoices for this company's days that no claim here knows of.
(define (overlapping company from to claims invoices)
  (let ([own (map (nlk:field "mark") claims)])
    (filter (lambda (invoice)
              (let ([found (nlk:match "Support for (.*) from ([0-9-]{10}) to ([0-9-]{10})\\. (Ref\\. [0-9-]+\\.)" (notes-of invoice))])
                (and found
                     (apply (lambda (whose start end mark)
                              (and (equal? (tidy whose) (tidy company)) (string<=? start to) (string<=? from end) (not (member mark own))))
                            (cdr found))
                     (not (cancelled? invoice)))))
            invoices)))

(define (describe-overlap invoice)
  (with-json invoice (id document-number)
    (nlk:text "The invoice " (or document-number id) " wasn't made from this home, and covers some of these days: " (notes-of invoice))))

(define (warn-of-overlaps summary from to claims invoices)
  (for-each (lambda (invoice) (nlk:partial! (nlk:text (describe-overlap invoice) " Its entries aren't known here, and may be among these.")))
            (overlapping (nlk:json-ref summary "company") from to claims invoices)))
