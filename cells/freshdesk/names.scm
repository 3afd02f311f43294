;; Statuses and priorities, each as a list of (code name other-name …).

(define priorities '((1 "Low") (2 "Medium") (3 "High") (4 "Urgent")))

;; Every account has these. The rest are its own, and cost a request.
(define fixed-statuses '((2 "Open") (3 "Pending") (4 "Resolved") (5 "Closed")))

;; Resolved and Closed, at which Freshdesk may email the customer.
(define ending-statuses '(4 5))

(define (by-code choices)
  (nlk:pairs->json (map (lambda (choice) (list (nlk:text (car choice)) (cadr choice))) choices)))

(define fixed-names (nlk:json-object "status" (by-code fixed-statuses) "priority" (by-code priorities)))

(define (account-fields)
  (nlk:remember "ticket_fields" 600 (lambda () (records (GET "ticket_fields")))))

(define (field-named wanted)
  (find (lambda (field) (with-json field (name) (equal? name wanted))) (account-fields)))

(define (account-statuses)
  (with-json (field-named "status") (choices)
    (unless (nlk:json-object? choices)
      (nlk:fail :failed
                "Freshdesk's ticket fields don't list the account's statuses. Use Open, Pending, Resolved or Closed"))
    (nlk:json-map (lambda (code names) (cons (string->number code) names)) choices)))

(define (choice-for wanted choices)
  (let* ([plain (lambda (word) (nlk:squeeze (nlk:fold (nlk:text word))))]
         [named? (lambda (word) (equal? (plain word) (plain wanted)))])
    ;; The name that agents see outranks the one that customers see.
    (or (find (lambda (choice) (any named? (take choice 2))) choices)
        (let ([others (filter (lambda (choice) (any named? choice)) choices)])
          (and (= (length others) 1) (car others))))))

(define (code-for what wanted choices)
  (let ([choice (choice-for wanted choices)]
        [shown (lambda (choice) (nlk:join (take choice 2) " "))])
    (unless choice
      (refuse what ": the account has no " what " " (nlk:encode-json wanted)
              ". Use one of " (nlk:join (map shown choices) ", ")))
    (car choice)))

(define (statuses-with wanted)
  (if (choice-for wanted fixed-statuses) fixed-statuses (account-statuses)))

;; The object with its status and priority as codes, where it has them.
(define (with-codes object)
  (with-json object (status priority)
    (nlk:json-merge object
                    (nlk:json-present "status" (and status (code-for "status" status (statuses-with status)))
                                      "priority" (and priority (code-for "priority" priority priorities))))))

;; The name of a ticket's "status" or "priority".
(define (name-of key ticket)
  (let* ([code (nlk:json-ref ticket key)]
         [choice (and code (assoc code (if (equal? key "status") (statuses-with code) priorities)))])
    (if choice (cadr choice) (or code "none"))))
