;; An answer may cite only tickets that a tool returned, and ends with where to find them.

;; A number that the person typed, or that a tool's answer holds, is no invention, and is left as it is.
(define (check-answer message)
  (with-json message (text evidence earlier command final)
    (let* ([typed (list-of message "typed")]
           [all-evidence (append evidence earlier)]
           [written (append-map (lambda (call) (list-of call "numbers")) all-evidence)]
           [known? (among (ids-in all-evidence))]
           [given? (among (append (whole-numbers typed) written))]
           [invented? (lambda (piece) (and (integer? piece) (not (known? piece)) (not (given? piece))))]
           [is-of-tickets (or command
                              (pair? (of-freshdesk all-evidence))
                              (nlk:match "(?i)\\b(?:ticket|freshdesk)" (nlk:join (cons text typed) " ")))])
      (if final
          (checked (citation-pieces (without-sources text is-of-tickets) is-of-tickets) known? invented? message)
          ;; On the way to an answer, the model may name a ticket that it is only about to fetch.
          (strike (citation-pieces text is-of-tickets) invented? "…")))))

(define (among numbers)
  (let ([all (list->hashset numbers)])
    (lambda (number) (hashset-contains? all number))))

(define (checked pieces known? invented? message)
  (let* ([evidence (of-freshdesk (nlk:json-ref message "evidence"))]
         [is-question (nlk:json-ref message "command")]
         [stopped (nlk:json-ref message "stopped")]
         [cited (in-numeric-order (filter integer? pieces))]
         [sound (filter known? cited)]
         [unsound (filter invented? cited)]
         [retrieved (in-numeric-order (append sound (ids-in evidence)))]
         [is-unfounded (and (null? sound) (or (null? retrieved) (pair? unsound)))]
         [text (strike pieces invented? "[struck out]")]
         [struck (lambda (report) (strike (citation-pieces report #t) invented? "[struck out]"))]
         [answer (cond
                   [(and stopped (or is-question (pair? evidence)))
                    (paragraphs text (struck (partial-report stopped evidence)))]
                   [(and is-question is-unfounded) (struck (insufficient-report evidence))]
                   [else text])])
    (or (paragraphs answer
                    (and (pair? unsound) (warn-of unsound))
                    (and (pair? retrieved) (sources retrieved sound)))
        "")))

(define (in-numeric-order ids)
  (sort (delete-duplicates ids) <))

;; The numbers go to the log alone, so that no invented one is shown.
(define (warn-of unsound)
  (nlk:log (nlk:text "warning: an answer cited tickets that no tool returned: " (nlk:join unsound ", ")))
  (nlk:text "Warning: the model cited " (counted (length unsound) "ticket") " that no tool returned."))

(define (strike pieces invented? mark)
  (nlk:join (map (lambda (piece) (if (invented? piece) mark piece)) pieces) ""))

;; The list of sources is this cell's to write, so one that the model wrote goes.
(define (without-sources text is-of-tickets)
  (let ([heading "(?i)(?:^|\\n)[#*_ ]*sources[*_ ]*[:\\n][*_]*"]
        [ticket-lines "(?:\\s*[^\\n]*(?:/tickets/|#)[0-9][^\\n]*)+"])
    (if is-of-tickets (trim-end (nlk:replace (nlk:text heading ticket-lines "\\s*\\z") text "\n")) text)))

(define most-sources 25)

(define (sources retrieved cited)
  (let* ([account (nlk:json-ref (freshdesk:account) "url")]
         [listed (if (> (length retrieved) most-sources) cited retrieved)]
         [others (- (length retrieved) (length listed))])
    (nlk:text "Sources:"
              (nlk:join (map (lambda (id) (nlk:text "\n- " account "a/tickets/" id)) listed) "")
              (if (> others 0)
                  (nlk:text "\n(" (counted (length retrieved) "ticket") " retrieved, " others " of them not cited)")
                  ""))))
