;; An answer may cite only tickets that a tool returned, and ends with where to find them.

;; What is kept of each call that the model or its eval made to the freshdesk cell, or to one built on it.
(define (note-call call)
  (and (member "freshdesk" (cons (nlk:json-ref call "cell") (nlk:json-ref call "reaches")))
       (let* ([data (nlk:json-ref call "answer" "data")]
              [tickets (tickets-in data)]
              [ids (map (nlk:field "id") tickets)]
              ;; A thread, a note or a file that came back shows that its ticket is real.
              [about (and data (not (member-of data "partial")) (nlk:json-ref call "arguments" "ticket_id"))])
         (nlk:json-present "call" (nlk:excerpt (nlk:text (text-of call "tool") " " (text-of call "arguments")) 200)
                           "ids" (delete-duplicates (if about (append ids (list about)) ids))
                           "titles" (map title-of (take tickets 5))
                           "remark" (sentences (nlk:json-ref call "answer" "error") (remarks-in data))))))

(define (remarks-in data)
  (let ([looked-at (member-of data "looked_at")])
    (sentences (and looked-at (nlk:text "It looked at " looked-at))
               (member-of data "note")
               (member-of data "partial"))))

;; A cell's data can be anything, and not only an object.
(define (member-of data key)
  (and (nlk:json-object? data) (nlk:json-ref data key)))

(define (tickets-in data)
  (cond
    [(list? data) (filter ticket? data)]
    [(ticket? data) (list data)]
    [else (append-map tickets-in (filter list? (list (member-of data "tickets") (member-of data "results"))))]))

(define (ticket? value)
  (and (integer? (member-of value "id")) (member-of value "status") (member-of value "priority")))

(define (title-of ticket)
  (nlk:text "#" (nlk:json-ref ticket "id") " " (nlk:excerpt (nlk:squeeze (text-of ticket "subject")) 100)))

(define (ids-in evidence)
  (append-map (lambda (call) (list-of call "ids")) evidence))

;;; The check

(define (check-answer message)
  (let* ([text (nlk:json-ref message "text")]
         [evidence (nlk:json-ref message "evidence")]
         [all-evidence (append evidence (nlk:json-ref message "earlier"))]
         [known (list->hashset (ids-in all-evidence))]
         [known? (lambda (id) (hashset-contains? known id))]
         [is-question (nlk:json-ref message "command")])
    (cond
      ;; On the way to an answer, the model may name a ticket that it is only about to fetch.
      [(not (nlk:json-ref message "final")) (strike text known? "…")]
      [(and (null? all-evidence) (not is-question)) text]
      [else (checked (without-sources text) known? evidence is-question (nlk:json-ref message "stopped"))])))

(define (checked text known? evidence is-question stopped)
  (let* ([cited (cited-in text)]
         [sound (filter known? cited)]
         [unsound (remove known? cited)]
         [retrieved (in-numeric-order (append sound (ids-in evidence)))]
         [is-unfounded (and (null? sound) (or (null? retrieved) (pair? unsound)))]
         [answer (cond
                   [(and stopped (or is-question (pair? evidence))) (paragraphs text (partial-report stopped evidence))]
                   [(and is-question is-unfounded) (insufficient-report evidence)]
                   [else text])])
    (or (paragraphs (strike answer known? "[struck out]")
                    (and (pair? unsound) (warn-of unsound))
                    (and (pair? retrieved) (sources retrieved sound)))
        "")))

;; The numbers go to the log alone, so that no invented one is shown.
(define (warn-of unsound)
  (nlk:log (nlk:text "warning: an answer cited tickets that no tool returned: " (nlk:join unsound ", ")))
  (nlk:text "Warning: the model cited " (counted (length unsound) "ticket") " that no tool returned."))

(define (strike text known? mark)
  (rewrite-citations text (lambda (id) (and (not (known? id)) mark))))

;; The list of sources is this cell's to write, so one that the model wrote goes.
(define (without-sources text)
  (let ([heading "(?i)(?:^|\\n)[#*_ ]*sources[*_ ]*[:\\n][*_]*"]
        [ticket-lines "(?:\\s*[^\\n]*(?:/tickets/|#)[0-9][^\\n]*)+"])
    (trim-end (nlk:replace (nlk:text heading ticket-lines "\\s*\\z") text "\n"))))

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
