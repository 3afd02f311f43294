;; Search by plain words. Statuses, priorities and #123 become filters, and the rest is ranked.

(define-contract words-request
  (:doc "Search tickets' subjects, descriptions and tags by plain words. Statuses, priorities and #123 become filters.")
  ("query" :text :required #t)
  ("limit" :integer :default 10 :min 1 :max 100))

;; #123 anywhere, and "ticket 123" or 123 where that is all there is.
(define ticket-number "(?i)(?:^|[^\\w&])#([1-9][0-9]{0,17})\\b|^\\s*(?:ticket\\s+)?([1-9][0-9]{0,17})\\W*$")

(define (search-by-words args)
  (let* ([query (nlk:json-ref args "query")]
         [limit (nlk:json-ref args "limit")]
         [ids (once-each nlk:text (map (lambda (found) (or (cadr found) (caddr found))) (nlk:match-all ticket-number query)))]
         [by-number (and (pair? ids) (look-up-numbers (map string->number ids) limit))])
    ;; A number that is no ticket's may be an order's, written in one.
    (if (and by-number (or (pair? (nlk:json-ref by-number "tickets")) (nlk:json-ref by-number "partial")))
        by-number
        (nlk:json-merge (if by-number (nlk:json-pick by-number "not_found") (nlk:json-object))
                        (rank query limit)))))

(define (look-up-numbers named limit)
  (let* ([names (account-names)]
         [ids (first-few named limit)]
         [found (map (lambda (id) (rescuing timed-out? (lambda () (ticket-or-number id names)) nlk:text)) ids)]
         [missing (filter integer? found)])
    (nlk:json-present "looked_at" (nlk:text (counted (length ids) "ticket") ", by number.")
                      "not_found" (and (pair? missing) missing)
                      "partial" (sentences (find string? found)
                                           (and (> (length named) limit) (nlk:text "It names " (length named) " tickets: raise limit.")))
                      "tickets" (filter nlk:json-object? found))))

(define (ticket-or-number id names)
  (rescuing (answered 404) (lambda () (in-full id #f names)) (lambda (reason) id)))

(define (rank query limit)
  (let* ([names (account-names)]
         [partial (scan!)]
         [statuses (named-in (with-plain-negations (plain query)) (choices-of names "status"))]
         [priorities (named-in (car statuses) (choices-of names "priority"))]
         [filters (nlk:json-present "status" (codes-in statuses) "priority" (codes-in priorities))]
         [words (telling-words (car priorities))]
         [filtered (search-index words filters limit)]
         ;; In "the lid won't open", open was no status after all.
         [retry? (and (= (nlk:json-ref filtered "matches") 0) (pair? (nlk:json-keys filters)) (not (equal? words "")))]
         [found (if retry? (search-index (nlk:text words " " (filter-names filters names " ")) (nlk:json-object) limit) filtered)])
    (nlk:json-present "looked_at" (scan-extent (nlk:json-ref found "size"))
                      "partial" partial
                      "words" words
                      "filters" (and (not retry?) (pair? (nlk:json-keys filters)) (filter-names filters names ", "))
                      "note" (and retry? (> (nlk:json-ref found "matches") 0)
                                  (nlk:text "No ticket that is " (filter-names filters names ", ")
                                            " has those words. These have some other status or priority."))
                      "total" (nlk:json-ref found "matches")
                      "tickets" (in-brief (nlk:json-ref found "records") names))))

(define (search-index words filters limit)
  (nlk:index-search (scan-name) words
                    :having (map (lambda (kind) (map (lambda (code) (label kind code)) (nlk:json-ref filters kind)))
                                 (nlk:json-keys filters))
                    :limit limit))

(define (filter-names filters names separator)
  (nlk:join (append-map (lambda (kind) (map (lambda (code) (name-for names kind code)) (nlk:json-ref filters kind)))
                        (nlk:json-keys filters))
            separator))

;; Leaves "not" only where it could be said of a status or a priority, and so not in "does not open".
(define (with-plain-negations words)
  (foldl (lambda (rule words) (nlk:replace (nlk:text "\\b(?:" (car rule) ")\\b") words (cadr rule)))
         words
         '(("(?:do|does|did|will|would|can|could) not" "")
           ("(?:not|non|(?:is|are|was|were|has|have)n t)(?: yet| been)*" "not")
           ("not (?:closed|resolved) n?or (?:closed|resolved)|unresolved" "not resolved not closed"))))

;; (rest code …): the choices that the words ask for, and the words without them. "Not closed" asks for all the others.
(define (named-in words choices)
  (let* ([refused (taken-from words "not " choices)]
         [wanted (taken-from (car refused) "" choices)])
    (if (and (pair? (cdr refused)) (null? (cdr wanted)))
        (cons (car wanted) (filter (lambda (code) (not (member code (cdr refused)))) (map car choices)))
        wanted)))

;; The same, for the choices whose names follow a prefix. Longer names go first.
(define (taken-from words prefix choices)
  (foldl (lambda (choice found)
           (let* ([name (plain (cadr choice))]
                  [others (nlk:squeeze (nlk:replace (nlk:text "\\b" prefix name "\\b") (car found) ""))])
             (if (or (equal? name "") (equal? others (nlk:squeeze (car found))))
                 found
                 (cons others (cons (car choice) (cdr found))))))
         (list words)
         (nlk:sort-by (lambda (choice) (- (string-length (cadr choice)))) choices)))

(define (codes-in named)
  (and (pair? (cdr named)) (cdr named)))

;; Words that a question has and a ticket's text doesn't tell by.
(define *idle-words*
  "a about all an and any are at be by can did do does find for from get has have how i in is it list me mention mentioning
   mentions my not of on or our please priority regarding related s search show status still t that the there these this ticket
   tickets to us was we were what which who with")

(define (telling-words words)
  (let ([idle (split-whitespace *idle-words*)])
    (nlk:join (filter (lambda (word) (not (member word idle))) (split-whitespace words)) " ")))
