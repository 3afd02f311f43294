;; A tool's call is one step. When its time is up it answers with what it has, marked partial.

(define (step tool)
  (lambda (args)
    (nlk:time-limit! (setting :timeout-freshdesk-agent))
    (rescuing timed-out?
              (lambda () (tool args))
              (lambda (reason) (nlk:json-object "tickets" '() "partial" reason)))))

(define (timed-out? problem)
  (nlk:error-answer problem "timed_out"))

;; (work) or, after a problem that can be lived with, (otherwise reason).
(define (rescuing bearable? work otherwise)
  (with-handler (lambda (problem)
                  (cond
                    [(not (bearable? problem)) (raise problem)]
                    [(timed-out? problem) (otherwise "The time ran out, so this is only what had been found by then.")]
                    [else (otherwise (error-object-message problem))]))
    (work)))

(define (any-problem problem) #t)

(define (answered status)
  (lambda (problem) (equal? (nlk:error-answer problem "status") status)))

(define (max-pages)
  (nlk:json-ref (freshdesk:account) "max_pages"))

;; Hands each page of a listing to (take-page number page), from the page `start` on.
;; Returns {more, partial}: whether tickets were left unread, and what cut the reading short.
(define (each-page query start take-page)
  (let ([final (max-pages)])
    (let next ([page start])
      (let ([found (and (<= page final)
                        (rescuing (if (> page 1) any-problem timed-out?)
                                  (lambda () (freshdesk:ticket-page (nlk:json-set query "page" page)))
                                  (lambda (reason) reason)))])
        (cond
          [(nlk:json-object? found)
           (take-page page found)
           (nlk:progress (nlk:text "read page " page " of the tickets") page final)
           (if (nlk:json-ref found "more") (next (+ page 1)) (nlk:json-object "more" #f))]
          [else (nlk:json-present "more" #t "partial" found)])))))

;; {tickets, partial}: those of a listing that were opened since a time, if one is given, and that keep? takes.
(define (listed query since keep?)
  (let* ([pages '()]
         [wanted? (lambda (ticket)
                    (and (or (not since) (string>=? (text-of ticket "created_at") since)) (keep? ticket)))]
         [take-page! (lambda (number page) (set! pages (cons (filter wanted? (nlk:json-ref page "tickets")) pages)))]
         [ending (each-page (nlk:json-merge query (nlk:json-present "updated_since" since)) 1 take-page!)])
    (nlk:json-present "tickets" (nlk:unique-by (nlk:field "id") (apply append (reverse pages)))
                      "partial" (or (nlk:json-ref ending "partial")
                                    (and (nlk:json-ref ending "more")
                                         (nlk:text "Only the newest " (* 100 (max-pages))
                                                   " tickets were read (max_pages)."))))))

(define (days-ago days)
  (and days (nlk:add-days (nlk:now) (- days))))
