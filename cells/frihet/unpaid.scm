;; Whole lists, and what each client still owes.

(define-verb (list-all [operation :text :required #t] [arguments :object])
  "Every row of a list such as list_invoices, from all of its pages."
  :effect :read
  (let ([pages (every-page operation (arguments-of args)
                           (lambda (request) (nlk:json-ref (frihet:call-operation operation request) "structured")))])
    (nlk:partial! #f)
    pages))

(define (all-rows lister arguments)
  (every-page lister arguments (lambda (request) (fetch lister request))))

(define most-list-pages 300)

(define (every-page lister arguments get)
  (let next ([place (nlk:json-object)] [pages '()] [seen 0])
    (let* ([page (get (nlk:json-merge (nlk:json-present "limit" (and (takes? lister "limit") 100)) arguments place))]
           [rows (or (rows-in page) (nlk:fail :failed (nlk:text lister " answered without rows")))]
           [seen (+ seen (length rows))]
           [following (next-page lister page seen)])
      (cond
        [(not (more-rows? page seen)) (nlk:unique-by (nlk:field "id") (concatenate (reverse (cons rows pages))))]
        [(and following (< (length pages) most-list-pages)) (next following (cons rows pages) seen)]
        [else (nlk:fail :failed (nlk:text lister " has more than the " seen " rows that could be read"))]))))

(define-verb (unpaid)
  "What each client still owes on issued invoices, less part payments, the largest first."
  :effect :read
  (let* ([invoices (remove (lambda (invoice) (member (nlk:json-ref invoice "status") '("draft" "paid" "cancelled"))) (frihet:list-all "list_invoices"))]
         [debts (map debt-of (reverse invoices))]
         [by (lambda (key summary debts) (nlk:json-map summary (nlk:group-by key debts)))])
    (nlk:json-object "owed" (nlk:pairs->json (by (nlk:field "currency") (lambda (currency own) (list currency (owed-on own))) debts))
                     "clients" (nlk:sort-by (lambda (client) (- (nlk:decimal (nlk:json-ref client "owed"))))
                                            (by (lambda (debt) (with-json debt (client client-id currency) (nlk:text (or client-id client) " " currency)))
                                                client-summary
                                                debts)))))

(define (debt-of invoice)
  (with-json invoice (id document-number client-name client-id currency status due-date total amount-paid)
    (let ([number (or document-number id)])
      (unless (number? total)
        (nlk:partial! (nlk:text "Frihet gives no total for " number ", so it counts as nothing.")))
      (when (and (equal? status "partial") (not amount-paid))
        (nlk:partial! (nlk:text "Frihet doesn't show how much of " number " is paid, so all of it is counted.")))
      (nlk:json-object "id" id "number" number "client" client-name "client_id" client-id "currency" (or currency "EUR")
                       "due" (or due-date nlk:null)
                       "owed" (nlk:money (- (decimal total) (decimal amount-paid)))
                       "overdue" (and (> (decimal total) 0) (or (equal? status "overdue") (and due-date (string<? due-date (nlk:today)))))))))

(define (owed-on debts)
  (nlk:money (nlk:sum-by (nlk:field "owed") debts)))

(define (client-summary key debts)
  (nlk:json-merge (nlk:json-pick (car debts) "client")
                  (nlk:json-object "owed" (owed-on debts) "overdue" (owed-on (filter (nlk:field "overdue") debts)))
                  (nlk:json-pick (car debts) "currency")
                  (nlk:json-object "invoices" (map (lambda (debt) (nlk:json-pick debt "id" "number" "due" "owed" "overdue")) debts))))
