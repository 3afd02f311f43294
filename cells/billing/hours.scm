;; Billable time that is on no invoice, and what it comes to.

(define-tool (unbilled [company (:integer :text)] [from :text :doc "a day, included"] [to :text])
  "Billable time that is on no invoice, by company and ticket, with amounts before tax."
  :effect :read
  (let* ([entries (billable-entries args)]
         [invoices (if (null? entries) '() (all-invoices))]
         [claims (standing-claims (kept-claims) invoices)]
         [free (unclaimed (remove (nlk:field "running") entries) claims)]
         [companies (nlk:json-map (lambda (id own) (company-summary own)) (nlk:group-by (nlk:field "company_id") free))])
    (for-each (lambda (summary) (warn-of-overlaps summary (or from "") (or to "9") claims invoices)) companies)
    (nlk:json-merge (nlk:json-object "amount" (nlk:money (nlk:sum-by (nlk:field "amount") companies))
                                     "companies" (map (lambda (summary) (nlk:json-without summary "tickets")) companies)
                                     "tickets" (append-map (nlk:field "tickets") companies))
                    (running-timers entries))))

(define (billable-entries args)
  (nlk:json-ref (freshdesk:list-time-entries (nlk:json-set (nlk:json-pick args "company" "from" "to") "billable" #t)) "entries"))

(define (running-timers entries)
  (let ([running (filter (nlk:field "running") entries)]
        [named (lambda (entry) (with-json entry (id ticket-id agent) (nlk:text "the timer of " agent " on ticket " ticket-id " is running (entry " id ")")))])
    (nlk:json-present "left_out" (and (pair? running) (nlk:join (map named running) "; ")))))

(define (hours-in entries)
  (let ([unit (* 60 (setting :round-minutes))])
    (nlk:sum-by (lambda (entry) (/ (* unit (ceiling (/ (nlk:json-ref entry "seconds") unit))) 3600)) entries)))

(define (by-ticket entries)
  (nlk:sort-by (nlk:field 0 "ticket_id") (nlk:json-map (lambda (id own) own) (nlk:group-by (nlk:field "ticket_id") entries))))

(define (company-summary entries)
  (with-json (car entries) (company company-id)
    (let* ([rate (rate-for company company-id)]
           [named (nlk:json-object "company" (or company "(no company)"))]
           [figures (lambda (own) (nlk:json-object "hours" (nlk:money (hours-in own)) "amount" (nlk:money (* (nlk:decimal rate) (hours-in own)))))])
      (nlk:json-merge named
                      (nlk:json-object "rate" rate)
                      (figures entries)
                      (nlk:json-object "tickets" (map (lambda (own) (nlk:json-merge named (nlk:json-pick (car own) "ticket_id" "subject") (figures own)))
                                                      (by-ticket entries)))))))

;;; Rates

(define (tidy name)
  (nlk:squeeze (nlk:fold (nlk:text name))))

(define (rates)
  (or (setting :rates) (nlk:json-object)))

(define (rate-for company id)
  (let ([key (find (lambda (key) (member (tidy key) (list (tidy company) (tidy id)))) (nlk:json-keys (rates)))])
    (if key (nlk:json-ref (rates) key) (setting :hourly-rate))))

(define (check-rates settings)
  (unless (every (lambda (rate) (and (number? rate) (>= rate 0))) (nlk:json-map (lambda (company rate) rate) (rates)))
    "rates takes a number for each company, as in {\"Kestrel Cycles\": 95}"))
