;; A company's tickets. Search can't filter by company, so they are listed.

;; The choices that the words may mean. Where a custom field holds the company, its value serves as the code.
(define (companies-like wanted)
  (if (setting :company-field) (companies-in-field wanted) (companies-on-record wanted)))

(define (companies-in-field wanted)
  (let ([as-choice (lambda (name) (list name name))]
        [names (list-of (company-field) "choices")])
    (if (null? names) (list (as-choice wanted)) (matching wanted (map as-choice names)))))

(define (companies-on-record wanted)
  (let* ([found (map (lambda (company) (list (nlk:json-ref company "id") (text-of company "name")))
                     (freshdesk:find-companies (trim wanted)))]
         [best (matching wanted found)])
    (if (pair? best) best found)))

(define (company-field)
  (or (field-named (setting :company-field) (custom-fields))
      (nlk:fail :failed (nlk:text "company_field is " (setting :company-field) ", which the account doesn't have. "
                                  (describe-fields)))))

;; A number is an id. So are digits in a string, unless they are a company's very name.
(define (companies-meant wanted)
  (let ([found (if (integer? wanted) '() (companies-like wanted))]
        [id (and (nlk:match "^[0-9]{1,18}$" (nlk:text wanted)) (string->number (nlk:text wanted)))])
    (if (and id (not (any (lambda (company) (alike? (choice-name company) wanted)) found)))
        (list (list id id))
        found)))

;; (work company), if the words mean exactly one.
(define (with-company wanted work)
  (let ([found (companies-meant wanted)])
    (cond
      [(null? found)
       (none-picked found (nlk:text "No company's name is like " (nlk:encode-json wanted)
                                    ". Try the start of it, or search_tickets."))]
      [(null? (cdr found)) (work (car found))]
      [else (none-picked found "Several companies match, so none was picked. Ask which is meant.")])))

(define (none-picked companies note)
  (let ([shown (lambda (company) (nlk:json-object "name" (choice-name company) "company_id" (choice-code company)))])
    (nlk:json-object "note" note "companies" (map shown companies) "tickets" '())))

;; #f where a custom field holds the company.
(define (company-id company)
  (and (integer? (choice-code company)) (choice-code company)))

(define (belongs-to company)
  (lambda (ticket)
    (if (company-id company)
        (equal? (nlk:json-ref ticket "company_id") (company-id company))
        (alike? (or (nlk:json-ref ticket "custom_fields" (setting :company-field)) "") (choice-code company)))))

;; As `listed`, for one company.
(define (company-tickets company since keep?)
  (let ([theirs? (belongs-to company)])
    (listed (nlk:json-present "company_id" (company-id company))
            since
            (lambda (ticket) (and (theirs? ticket) (keep? ticket))))))

(define-tool (list-for-company [company-name :text :required #t]
                               [days :integer :min 1 :max 3650 :doc "only those opened within"])
  "List a company's tickets, most urgent first, with a count for each priority."
  :name "get_tickets_by_company"
  :effect :read
  (step
    (with-company
     company-name
     (lambda (company)
       (let* ([names (account-names)]
              [since (days-ago days)]
              [found (company-tickets company since (lambda (ticket) #t))]
              [tickets (in-brief (most-urgent-first (nlk:json-ref found "tickets")) names)])
         (nlk:json-present "company" (choice-name company)
                           "opened_since" since
                           "total" (length tickets)
                           "partial" (nlk:json-ref found "partial")
                           "by_priority" (nlk:count-by (nlk:field "priority") tickets)
                           "tickets" tickets))))))
