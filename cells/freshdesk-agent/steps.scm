;; A tool's call is one step. When its time is up it answers with what it has, marked partial.

(define (step tool)
  (lambda (args)
    (nlk:time-limit! (setting :timeout-freshdesk-agent))
    (rescuing timed-out?
              (lambda () (tool args))
              (lambda (reason) (nlk:json-object "tickets" '() "partial" reason)))))

(define (timed-out? problem)
  (nlk:json-ref (nlk:error-answer problem) "timed_out"))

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
  (lambda (problem) (equal? (nlk:json-ref (nlk:error-answer problem) "status") status)))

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
  (let* ([kept '()]
         [wanted? (lambda (ticket) (and (or (not since) (string>=? (text-of ticket "created_at") since)) (keep? ticket)))]
         [ending (each-page (nlk:json-merge query (nlk:json-present "updated_since" since))
                            1
                            (lambda (number page) (set! kept (cons (filter wanted? (nlk:json-ref page "tickets")) kept))))])
    (nlk:json-present "tickets" (once-each (nlk:field "id") (apply append (reverse kept)))
                      "partial" (or (nlk:json-ref ending "partial")
                                    (and (nlk:json-ref ending "more")
                                         (nlk:text "Only the newest " (* 100 (max-pages)) " tickets were read (max_pages)."))))))

(define (days-ago days)
  (and days (nlk:add-days (nlk:now) (- days))))

;;; Lists and text

(define (first-few items count)
  (take items (min count (length items))))

(define (once-each key items)
  (let next ([items items] [seen (hashset)] [kept '()])
    (cond
      [(null? items) (reverse kept)]
      [(hashset-contains? seen (key (car items))) (next (cdr items) seen kept)]
      [else (next (cdr items) (hashset-insert seen (key (car items))) (cons (car items) kept))])))

(define (text-of record key)
  (nlk:text (or (nlk:json-ref record key) "")))

(define (list-of record . path)
  (or (apply nlk:json-ref (cons record path)) '()))

(define (counted number noun)
  (nlk:text number " " noun (if (= number 1) "" "s")))

;; The texts that aren't #f as one, or #f if there are none.
(define (sentences . texts)
  (let ([said (filter string? texts)])
    (and (pair? said) (nlk:join said " "))))
