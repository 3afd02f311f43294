;; Search by plain words. Statuses, priorities and #123 become filters, and the rest is ranked.

;; #123 anywhere, and "ticket 123" or 123 where that is all there is.
(define ticket-number "(?i)(?:^|[^\\w&])#([1-9][0-9]{0,17})\\b|^\\s*(?:ticket\\s+)?([1-9][0-9]{0,17})\\W*$")

(define-tool (search-by-words [query :text :required #t] [limit :integer :default 10 :min 1 :max 100])
  "Search tickets' subjects, descriptions and tags by plain words."
  "Statuses, priorities and #123 become filters."
  :name "search_tickets"
  :effect :read
  (step
    (let* ([ids (numbers-in query)]
           [by-number (if (pair? ids) (look-up-numbers ids limit) (nlk:json-object))])
      ;; A number that is no ticket's may be an order's, written in one.
      (if (or (pair? (list-of by-number "tickets")) (nlk:json-ref by-number "partial"))
          by-number
          (nlk:json-merge (nlk:json-pick by-number "not_found") (rank query limit))))))

(define (numbers-in query)
  (delete-duplicates (map (lambda (found) (string->number (find string? (cdr found))))
                          (nlk:match-all ticket-number query))))

(define (look-up-numbers named limit)
  (let* ([names (account-names)]
         [ids (take named limit)]
         ;; Each is a ticket, the id of one that is missing, or why it wasn't fetched.
         [found (map (lambda (id) (rescuing timed-out? (lambda () (ticket-or-number id names)) nlk:text)) ids)]
         [missing (filter integer? found)]
         [too-many (and (> (length named) limit) (nlk:text "It names " (length named) " tickets: raise limit."))])
    (nlk:json-present "looked_at" (nlk:text (counted (length ids) "ticket") ", by number.")
                      "not_found" (and (pair? missing) missing)
                      "partial" (sentences (find string? found) too-many)
                      "tickets" (filter nlk:json-object? found))))

(define (ticket-or-number id names)
  (rescuing (answered 404) (lambda () (in-full id #f names)) (lambda (reason) id)))

(define (rank query limit)
  (let* ([names (account-names)]
         [partial (scan!)]
         [statuses (named-in (with-plain-negations (plain query)) (choices-of names "status"))]
         [priorities (named-in (words-left statuses) (choices-of names "priority"))]
         [filters (nlk:json-present "status" (codes-in statuses) "priority" (codes-in priorities))]
         [asked-for (filter-names filters names)]
         [words (telling-words (words-left priorities))]
         [filtered (search-index words filters limit)]
         ;; In "the lid won't open", open was no status after all.
         [retry? (and (= (nlk:json-ref filtered "matches") 0) (pair? asked-for) (not (equal? words "")))]
         [found (if retry? (search-index (nlk:join (cons words asked-for) " ") (nlk:json-object) limit) filtered)])
    (with-json found (matches records)
      (nlk:json-present "looked_at" (scan-extent)
                        "partial" partial
                        "words" words
                        "filters" (and (not retry?) (pair? asked-for) (nlk:join asked-for ", "))
                        "note" (and retry? (> matches 0)
                                    (nlk:text "No ticket that is " (nlk:join asked-for ", ")
                                              " has those words. These have some other status or priority."))
                        "total" matches
                        "tickets" (in-brief records names)))))

(define (filter-names filters names)
  (let ([named (lambda (kind codes) (map (lambda (code) (name-for names kind code)) codes))])
    (apply append (nlk:json-map named filters))))

;; Leaves "not" only where it could be said of a status or a priority, and so not in "does not open".
(define (with-plain-negations words)
  (foldl (lambda (rule words) (nlk:replace (nlk:text "\\b(?:" (car rule) ")\\b") words (cadr rule)))
         words
         '(("(?:do|does|did|will|would|can|could) not" "")
           ("(?:not|non|(?:is|are|was|were|has|have)n t)(?: yet| been)*" "not")
           ("not (?:closed|resolved) n?or (?:closed|resolved)|unresolved" "not resolved not closed"))))

;; A reading: the words without the names of choices, and the codes that those ask for.
;; "Not closed" asks for all the others.
(define (named-in words choices)
  (let* ([refused (taken-from words "not " choices)]
         [wanted (taken-from (words-left refused) "" choices)])
    (if (and (codes-in refused) (not (codes-in wanted)))
        (cons (words-left wanted) (remove (lambda (code) (member code (codes-in refused))) (map choice-code choices)))
        wanted)))

;; The same, for the choices whose names follow a prefix. Longer names go first.
(define (taken-from words prefix choices)
  (foldl (lambda (choice reading)
           (let* ([name (plain (choice-name choice))]
                  [others (nlk:squeeze (nlk:replace (nlk:text "\\b" prefix name "\\b") (words-left reading) ""))])
             (if (or (equal? name "") (equal? others (nlk:squeeze (words-left reading))))
                 reading
                 (cons others (cons (choice-code choice) (cdr reading))))))
         (list words)
         (nlk:sort-by (lambda (choice) (- (string-length (choice-name choice)))) choices)))

(define (codes-in reading)
  (and (pair? (cdr reading)) (cdr reading)))

(define words-left car)

;; Words that a question has and a ticket's text doesn't tell by.
(define *idle-words*
  "a about all an and any are at be by can did do does find for from get has have how i in is it list me mention
   mentioning mentions my not of on or our please priority regarding related s search show status still t that the
   there these this ticket tickets to us was we were what which who with")

(define (telling-words words)
  (let ([idle (split-whitespace *idle-words*)])
    (nlk:join (remove (lambda (word) (member word idle)) (split-whitespace words)) " ")))
