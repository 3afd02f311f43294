;; Search by plain words. Statuses, priorities and #123 become filters, and the rest is ranked.

(define-contract words-request
  (:doc "Search tickets' subjects, descriptions and tags by plain words. Statuses, priorities and #123 become filters.")
  ("query" :text :required #t)
  ("limit" :integer :default 10 :min 1 :max 100))

(define (search-by-words args)
  (let* ([query (nlk:json-ref args "query")]
         [limit (nlk:json-ref args "limit")]
         [ids (once-each nlk:text (map cadr (nlk:match-all "(?:^|[^\\w&])#([1-9][0-9]{0,17})\\b" query)))]
         [by-number (and (pair? ids) (look-up-numbers (map string->number (first-few ids limit))))])
    ;; A number that is no ticket's may be an order's, written in one.
    (if (and by-number (or (pair? (nlk:json-ref by-number "tickets")) (nlk:json-ref by-number "partial")))
        by-number
        (nlk:json-merge (if by-number (nlk:json-pick by-number "not_found") (nlk:json-object))
                        (rank query limit)))))

(define (look-up-numbers ids)
  (let* ([names (account-names)]
         [found (map (lambda (id) (rescuing timed-out? (lambda () (ticket-or-number id names)) nlk:text)) ids)]
         [missing (filter integer? found)])
    (nlk:json-present "looked_at" (nlk:text (counted (length ids) "ticket") ", by number.")
                      "not_found" (and (pair? missing) missing)
                      "partial" (find string? found)
                      "tickets" (filter nlk:json-object? found))))

(define (ticket-or-number id names)
  (rescuing (answered 404) (lambda () (in-full id #f names)) (lambda (reason) id)))

(define (rank query limit)
  (let* ([names (account-names)]
         [partial (scan!)]
         [statuses (named-in (plain query) (choices-of names "status"))]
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

;; (rest code …): the choices that the words name, and the words without them. Longer names go first.
(define (named-in words choices)
  (foldl (lambda (choice found)
           (let* ([name (plain (cadr choice))]
                  [others (nlk:squeeze (nlk:replace (nlk:text "\\b" name "\\b") (car found) ""))])
             (if (or (equal? name "") (equal? others (car found)))
                 found
                 (cons others (cons (car choice) (cdr found))))))
         (list words)
         (nlk:sort-by (lambda (choice) (- (string-length (cadr choice)))) choices)))

(define (codes-in named)
  (and (pair? (cdr named)) (cdr named)))

;; Words that a question has and a ticket's text doesn't tell by.
(define *idle-words*
  "a about all an and any are at be by can did do does find for from get has have how i in is it list me mention mentioning
   mentions my of on or our please priority regarding related s search show status still t that the there these this ticket
   tickets to us was we were what which who with")

(define (telling-words words)
  (let ([idle (split-whitespace *idle-words*)])
    (nlk:join (filter (lambda (word) (not (member word idle))) (split-whitespace words)) " ")))
