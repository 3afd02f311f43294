;; Names for codes, and codes for names. They all come from the account's ticket fields.

;; {status, priority, agent, group}, each an object from code to name.
(define (account-names)
  (let ([fields (freshdesk:ticket-fields)])
    (apply nlk:json-object
           (append-map (lambda (name) (list name (names-by-code (field-named name fields))))
                       '("status" "priority" "agent" "group")))))

(define (field-named name fields)
  (find (lambda (field) (equal? (nlk:json-ref field "name") name)) fields))

;; Statuses are listed as code → (name customer's-name), and the others as name → code.
(define (names-by-code field)
  (let* ([choices (nlk:json-ref field "choices")]
         [pair (lambda (key)
                 (let ([value (nlk:json-ref choices key)])
                   (if (pair? value) (list key (car value)) (list (nlk:text value) key))))])
    (apply nlk:json-object (if (nlk:json-object? choices) (append-map pair (nlk:json-keys choices)) '()))))

(define (known-name names kind code)
  (and code (nlk:json-ref names kind (nlk:text code))))

(define (name-for names kind code)
  (or (known-name names kind code) code nlk:null))

;; Each (code name) of a kind.
(define (choices-of names kind)
  (map (lambda (code) (list (string->number code) (nlk:json-ref names kind code)))
       (nlk:json-keys (nlk:json-ref names kind))))

;; Text as its words alone, for comparing.
(define (plain text)
  (nlk:squeeze (nlk:replace "[^\\p{L}\\p{N}]+" (nlk:fold (nlk:text text)) " ")))

(define (alike? one other)
  (equal? (plain one) (plain other)))

;; The (code name) pairs that have exactly this name or, failing that, a word that starts with it.
(define (matching wanted choices)
  (let ([exact (filter (lambda (choice) (alike? (cadr choice) wanted)) choices)]
        [begins? (lambda (choice) (string-contains? (nlk:text " " (plain (cadr choice))) (nlk:text " " (plain wanted))))])
    (if (pair? exact) exact (filter begins? choices))))

(define (agent-id wanted names)
  (let* ([agents (choices-of names "agent")]
         [found (matching wanted agents)]
         [listing (lambda (agents) (nlk:excerpt (nlk:join (map cadr agents) ", ") 1000))])
    (cond
      [(nlk:match "^[0-9]{1,18}$" (nlk:text wanted)) (string->number (nlk:text wanted))]
      [(= (length found) 1) (caar found)]
      [(pair? found)
       (nlk:fail :invalid-arguments (nlk:text "agent: several agents match. Name one of " (listing found)))]
      [else
       (nlk:fail :invalid-arguments
                 (nlk:text "agent: the account has no agent " (nlk:encode-json wanted) ". It has " (listing agents)))])))
