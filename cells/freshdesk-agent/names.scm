;; Names for codes, and codes for names. They all come from the account's ticket fields.

;; {status, priority, agent, group}, each an object from code to name.
(define (account-names)
  (let ([fields (freshdesk:ticket-fields)])
    (nlk:pairs->json (map (lambda (name) (list name (names-by-code (field-named name fields))))
                          '("status" "priority" "agent" "group")))))

(define (field-named name fields)
  (find (lambda (field) (equal? (nlk:json-ref field "name") name)) fields))

;; Statuses are listed as code → (name customer's-name), and the others as name → code.
(define (names-by-code field)
  (let ([choices (nlk:json-ref field "choices")]
        [pair (lambda (key value) (if (pair? value) (list key (car value)) (list (nlk:text value) key)))])
    (nlk:pairs->json (if (nlk:json-object? choices) (nlk:json-map pair choices) '()))))

(define (known-name names kind code)
  (and code (nlk:json-ref names kind (nlk:text code))))

(define (name-for names kind code)
  (or (known-name names kind code) code nlk:null))

;; A choice is a (code name).
(define (choices-of names kind)
  (nlk:json-map (lambda (code name) (list (string->number code) name)) (nlk:json-ref names kind)))

(define choice-code car)
(define choice-name cadr)

;; The choices that have exactly this name or, failing that, a word that starts with it.
(define (matching wanted choices)
  (let ([exact (filter (lambda (choice) (alike? (choice-name choice) wanted)) choices)]
        [begins? (lambda (choice)
                   (string-contains? (nlk:text " " (plain (choice-name choice))) (nlk:text " " (plain wanted))))])
    (if (pair? exact) exact (filter begins? choices))))

(define (agent-id wanted names)
  (let* ([agents (choices-of names "agent")]
         [found (matching wanted agents)]
         [listing (lambda (agents) (nlk:excerpt (nlk:join (map choice-name agents) ", ") 1000))])
    (cond
      [(nlk:match "^[0-9]{1,18}$" (nlk:text wanted)) (string->number (nlk:text wanted))]
      [(= (length found) 1) (choice-code (car found))]
      [(pair? found)
       (nlk:fail :invalid-arguments (nlk:text "agent: several agents match. Name one of " (listing found)))]
      [else
       (nlk:fail :invalid-arguments
                 (nlk:text "agent: the account has no agent " (nlk:encode-json wanted)
                           ". It has " (listing agents)))])))
