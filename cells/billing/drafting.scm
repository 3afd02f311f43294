;; One draft invoice for a company and a period.

(define-tool (draft-invoice [company (:integer :text) :required #t]
                            [from :text :required #t :doc "a day, included"]
                            [to :text :required #t]
                            [client-id :text :doc "in Frihet; only if the name doesn't match"])
  "Make a draft in Frihet of a company's unbilled time, with a line for each ticket. It mails nothing."
  :effect :write
  :prepare (with-json (freshdesk:company company) (id name)
             (nlk:json-set args "company" id "client_id" (or client-id (client-named name))))
  :target (nlk:text "company " company)
  :preview (describe-draft (draft-of args))
  :look-up (find-draft args sent-at)
  :undo (nlk:step "frihet_mcp" (nlk:json-object "operation" "delete_invoice" "arguments" (nlk:json-pick answer "id"))
                  :if (nlk:json-pick answer "updatedAt") :within "arguments")
  (with-json (draft-of args) (invoice claim claims key running)
    (nlk:keep! key (cons claim claims))
    (let ([made (guard (problem [(nlk:error-answer problem "retry_safe") (nlk:keep! key claims) (raise problem)])
                  (nlk:json-ref (frihet:call-operation "create_invoice" invoice) "structured"))])
      (nlk:keep! key (cons (nlk:json-set claim "invoice" (nlk:json-ref made "id")) claims))
      (nlk:json-merge (in-brief made) running))))

(define (in-brief invoice)
  (nlk:json-pick invoice "id" "documentNumber" "status" "clientId" "clientName" "items" "subtotal" "total" "notes" "updatedAt"))

(define (refuse . words)
  (nlk:fail :invalid-arguments (apply nlk:text words)))

(define (client-named name)
  (let* ([near (frihet:list-all "list_clients" (nlk:json-object "q" (car (split-whitespace name))))]
         [exact (filter (lambda (client) (equal? (tidy (nlk:json-ref client "name")) (tidy name))) near)]
         [shown (lambda (client) (with-json client (id name) (nlk:text name " (" id ")")))])
    (unless (= (length exact) 1)
      (refuse "Frihet has " (if (null? exact) "no client" "several clients") " called " name ", so none was picked. Ask which is meant, and give client_id"
              (if (null? near) "" (nlk:text ". Those like it: " (nlk:join (map shown (take near 10)) ", ")))))
    (nlk:json-ref (car exact) "id")))

;; {invoice, claim, claims, key, running}: what to send, its claim, the others that stand, where they are kept, and any timers left out.
(define (draft-of args)
  (with-json args (company from to client-id)
    (let* ([name (nlk:json-ref (freshdesk:company company) "name")]
           [client (nlk:json-ref (frihet:call-operation "get_client" (nlk:json-object "id" client-id)) "structured")]
           [entries (billable-entries args)]
           [invoices (all-invoices)]
           [key (claims-key)]
           [claims (standing-claims (kept-claims key) invoices)]
           [free (filter (lambda (entry) (> (nlk:json-ref entry "seconds") 0)) (unclaimed (remove (nlk:field "running") entries) claims))]
           [mark (and (pair? free) (nlk:text "Ref. " (nlk:seconds (nlk:now)) "-" (nlk:json-ref (car free) "id") "."))])
      (for-each (lambda (invoice) (refuse (describe-overlap invoice) " Choose other days, or cancel that invoice first"))
                (overlapping name from to claims invoices))
      (when (null? free)
        (nlk:fail :rejected (nlk:text name " has no unbilled time from " from " to " to (why-not entries claims invoices))))
      (nlk:json-object
       "invoice" (nlk:json-present "clientId" client-id
                                   "clientName" (nlk:json-ref client "name")
                                   "items" (map (lambda (own) (line-for own (rate-for name company))) (by-ticket free))
                                   "taxRate" (setting :tax-rate)
                                   "notes" (notes-for name from to mark))
       "claim" (nlk:json-object "mark" mark "at" (nlk:now) "for" (purpose args) "entries" (map (nlk:field "id") free))
       "claims" claims
       "key" key
       "running" (running-timers entries)))))

(define (purpose args)
  (with-json args (company from to) (nlk:text company " " from " " to)))

(define (why-not entries claims invoices)
  (let* ([holders (filter (lambda (claim) (< (length (unclaimed entries (list claim))) (length entries))) claims)]
         [named (lambda (claim)
                  (with-json (invoice-of claim invoices) (id document-number)
                    (or document-number id "a draft that Frihet hasn't confirmed, which holds it for ten minutes")))])
    (nlk:text (if (null? holders) "" (nlk:text ". Its time is on " (nlk:join (map named holders) ", ")))
              (with-json (running-timers entries) (left-out) (if left-out (nlk:text ". Left out: " left-out) "")))))

;; Six places keep a third of an hour right to the cent.
(define (line-for entries rate)
  (with-json (car entries) (ticket-id subject)
    (nlk:json-object "description" (nlk:text "#" ticket-id " " (nlk:excerpt (nlk:squeeze (or subject "Support")) 150))
                     "quantity" (string->number (nlk:money (hours-in entries) 6))
                     "unitPrice" rate)))

(define (describe-draft draft)
  (with-json (nlk:json-ref draft "invoice") (client-name items)
    (let ([line (lambda (item) (with-json item (quantity description) (nlk:text (nlk:money quantity) " h " description)))]
          [amount (lambda (item) (with-json item (quantity unit-price) (* (nlk:decimal quantity) (nlk:decimal unit-price))))])
      (nlk:json-merge (nlk:json-object "client" client-name "lines" (nlk:join (map line items) "; ") "amount" (nlk:money (nlk:sum-by amount items)))
                      (nlk:json-ref draft "running")))))

;; With no claim nothing was sent. With a claim and no invoice, there is no telling yet.
(define (find-draft args sent-at)
  (let ([claim (find (lambda (claim) (and (equal? (nlk:json-ref claim "for") (purpose args)) (string>=? (nlk:json-ref claim "at") (nlk:time sent-at))))
                     (kept-claims))])
    (and claim (in-brief (or (invoice-of claim (all-invoices)) (nlk:fail :failed "Frihet doesn't show the draft, but it may yet"))))))
