;; Freshdesk can't search text, so tickets are read into an index, newest first, and kept there.
;; The scan's state is {next_page, back_to, fresh_at}; next_page is #f once every ticket has been read.

;; The index goes by the account's address, so that a change of account starts another.
(define (scan-name)
  (nlk:json-ref (freshdesk:account) "url"))

(define (scan-state)
  (state-of (scan-name)))

(define (state-of name)
  (or (nlk:state-ref name) (nlk:json-object "next_page" 1)))

(define (note-scan! . members)
  (let ([name (scan-name)])
    (nlk:state-set! name (apply nlk:json-set (state-of name) members))))

;; Brings the index up to date. Returns what cut that short, or #f.
(define (scan!)
  (nlk:one-at-a-time! "scan")
  (or (refresh!) (read-on!)))

;; Goes on from wherever the last search's time or pages ran out.
(define (read-on!)
  (let ([page (nlk:json-ref (scan-state) "next_page")])
    (and page (cut-short (each-page (nlk:json-object) page add-page!)))))

(define (add-page! number page)
  (with-json page (tickets more as-of)
    (index! tickets)
    (apply note-scan!
           (append (list "next_page" (and more (+ number 1)))
                   (if (= number 1) (list "fresh_at" as-of) '())
                   (if (pair? tickets) (list "back_to" (text-of (last tickets) "created_at")) '())))))

;; Reads what has changed. If that is more than max_pages holds, the scan starts again.
;; A listing has no ticket that went to the trash or to spam, so those are asked for by name.
(define (refresh!)
  (let ([since (nlk:json-ref (scan-state) "fresh_at")])
    (and since (read-changes! since '("deleted" "spam" #f) '()))))

(define (read-changes! since folders times)
  (let* ([changes (nlk:json-present "filter" (car folders) "updated_since" since "order_by" "updated_at")]
         [add-changes! (lambda (number page)
                         ((if (car folders) unindex! index!) (nlk:json-ref page "tickets"))
                         (nlk:json-ref page "as_of"))]
         [ending (each-page changes 1 add-changes!)]
         [times (append times (nlk:json-ref ending "taken"))])
    (with-json ending (partial more)
      (cond
        [partial]
        [more (forget-scan!) #f]
        [(pair? (cdr folders)) (read-changes! since (cdr folders) times)]
        [else (note-scan! "fresh_at" (car times)) #f]))))

(define (forget-scan!)
  (nlk:index-clear! (scan-name))
  (nlk:state-set! (scan-name) #f))

(define (index! tickets)
  (nlk:index-add! (scan-name) (map index-entry tickets)))

;; An entry with no label is in no search.
(define (unindex! tickets)
  (nlk:index-add! (scan-name) (map (lambda (ticket) (list (nlk:json-ref ticket "id") "" '() #f)) tickets)))

(define (search-index words filters limit)
  (let ([labels (lambda (kind codes) (map (lambda (code) (label kind code)) codes))])
    (nlk:index-search (scan-name) words :having (cons '("ticket") (nlk:json-map labels filters)) :limit limit)))

;; The subject is given twice, so that a word in it counts for more.
(define (index-entry ticket)
  (let ([subject (text-of ticket "subject")]
        [description (readable ticket "description")]
        [kept (nlk:json-pick ticket "id" "subject" "status" "priority" "responder_id" "tags"
                             "created_at" "updated_at")])
    (list (nlk:json-ref ticket "id")
          (nlk:join (append (list subject subject description) (list-of ticket "tags")) " ")
          (cons "ticket" (map (lambda (kind) (label kind (nlk:json-ref ticket kind))) '("status" "priority")))
          (nlk:json-set kept "excerpt" (nlk:squeeze (nlk:excerpt description 240))))))

(define (label kind code)
  (nlk:text kind " " code))

(define (scan-extent)
  (let ([size (nlk:json-ref (search-index "" (nlk:json-object) 0) "matches")]
        [page (nlk:json-ref (scan-state) "next_page")]
        [day (nlk:match "^[0-9-]+" (text-of (scan-state) "back_to"))])
    (nlk:text (counted size "ticket")
              (if day (nlk:text ", back to those opened on " (car day)) "")
              (cond
                [(not page) ": all but the archived."]
                [(> page (max-pages)) ". Older ones weren't searched; max_pages sets how far it goes."]
                [else ". Older ones weren't reached yet; the same search again goes further back."]))))
