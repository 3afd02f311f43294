;; A tool's call is one step. When its time is up it answers with what it has, marked partial.

(define-syntax step
  (syntax-rules () [(_ body ...) (run-step (lambda () body ...))]))

(define (run-step work)
  (nlk:time-limit! (setting :timeout-freshdesk-agent))
  (marked (rescuing timed-out? work (lambda (reason) (nlk:json-object "tickets" '() "partial" reason)))))

;; The marks of the searches on the way are dropped, since a later one may have made up for them.
(define (marked answer)
  (nlk:partial! #f)
  (for-each nlk:partial! (filter string? (lacks-of answer)))
  answer)

(define (lacks-of answer)
  (with-json answer (partial note)
    (let ([given (length (list-of answer "tickets"))]
          [total (or (nlk:json-ref answer "total") 0)])
      (list partial
            (and (< given total) (nlk:text "This has " given " of the " total " tickets that match (limit)."))
            (and (pair? (list-of answer "companies")) note)))))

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

;; Hands each page of a listing to (take-page number page), from the page `start` on. Returns
;; {taken, more, partial}: what that made of each, whether tickets were left unread, and what cut the reading short.
(define (each-page query start take-page)
  (further-pages query start (max-pages) take-page '()))

(define (further-pages query page final take-page taken)
  (let ([found (and (<= page final)
                    (rescuing (if (> page 1) any-problem timed-out?)
                              (lambda () (freshdesk:ticket-page (nlk:json-set query "page" page)))
                              (lambda (reason) reason)))])
    (if (nlk:json-object? found)
        (let ([taken (cons (take-page page found) taken)])
          (nlk:progress (nlk:text "read page " page " of the tickets") page final)
          (if (nlk:json-ref found "more")
              (further-pages query (+ page 1) final take-page taken)
              (nlk:json-object "taken" (reverse taken) "more" #f)))
        (nlk:json-present "taken" (reverse taken) "more" #t "partial" found))))

;; {tickets, partial}: those of a listing that were opened since a time, if one is given, and that keep? takes.
(define (listed query since keep?)
  (let* ([wanted? (lambda (ticket) (and (opened-since? since ticket) (keep? ticket)))]
         [ending (each-page (nlk:json-merge query (nlk:json-present "updated_since" since))
                            1
                            (lambda (number page) (filter wanted? (nlk:json-ref page "tickets"))))])
    (nlk:json-present "tickets" (nlk:unique-by (nlk:field "id") (apply append (nlk:json-ref ending "taken")))
                      "partial" (cut-short ending))))

;; Why each-page left tickets unread, or #f.
(define (cut-short ending)
  (with-json ending (partial more)
    (or partial
        (and more
             (nlk:text "Only the newest " (* 100 (max-pages)) " tickets were read (max_pages).")))))

(define (opened-since? since ticket)
  (or (not since) (string>=? (text-of ticket "created_at") since)))

(define (days-ago days)
  (and days (nlk:add-days (nlk:now) (- days))))
