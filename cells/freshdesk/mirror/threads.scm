;; Reading threads into the copy. Each costs a request, and takes the place of the old one whole.

(define (copy-threads cursor share)
  (let* ([due (select "SELECT id, turn, archived, requester_id, requester FROM threads JOIN tickets USING (id)
                       WHERE turn NOT NULL ORDER BY turn DESC LIMIT ?"
                      (nlk:json-ref share "calls"))]
         [read-at (nlk:service-time 0)]
         [responses (get-each (map thread-url due))])
    (if (null? due)
        (nlk:json-object)
        (let* ([left (- (or (nlk:json-ref cursor "left") (select-one "SELECT count(turn) FROM threads WHERE turn NOT NULL")) (length due))]
               [total (or (nlk:json-ref cursor "total") (select-one "SELECT count(*) FROM tickets"))])
          (take-threads! (map (lambda (ticket response) (nlk:json-set ticket "response" response)) due responses) read-at)
          (nlk:json-object "more" #t "done" (max 0 (- total (max left 0))) "total" total
                           "cursor" (nlk:json-present "left" (and (> left 0) left) "total" total))))))

(define (thread-url ticket)
  (with-json ticket (id archived)
    (api-url (nlk:text "tickets/" (if (= archived 1) "archived/" "") id "/conversations") (nlk:json-object "per_page" 100))))

(define (take-threads! tickets read-at)
  (let* ([answered (lambda (ticket) (nlk:json-ref ticket "response" "status"))]
         [read (filter (lambda (ticket) (= (answered ticket) 200)) tickets)]
         [missing (filter (lambda (ticket) (member (answered ticket) '(403 404))) tickets)]
         [failed (remove (lambda (ticket) (member (answered ticket) '(200 403 404))) tickets)]
         [names (copied-names)])
    (nlk:mirror-change! (nlk:text "DELETE FROM messages WHERE ticket_id IN " listed) (ids-of read))
    (nlk:mirror-put! "messages" (append-map (lambda (ticket) (message-rows ticket names)) read))
    ;; One that was queued again meanwhile has another turn, and keeps it.
    (nlk:mirror-change! "UPDATE threads SET turn = NULL, read_at = ? FROM json_each(?) WHERE threads.id = value ->> 'id' AND turn = value ->> 'turn'"
                        read-at (map (lambda (ticket) (nlk:json-pick ticket "id" "turn")) read))
    (nlk:mirror-change! settle-last-word (ids-of read))
    (for-each look-further! missing)
    (for-each (lambda (ticket) (put-off! ticket (null? read))) failed)))

;; It has gone to the archive or, if it was there, for good.
(define (look-further! ticket)
  (with-json ticket (id archived)
    (if (= archived 1)
        (erase-tickets! (list id))
        (nlk:mirror-change! "UPDATE tickets SET archived = 1 WHERE id = ?" id))))

;; A thread that Freshdesk can't give waits for the others, and fails the job only once they are read.
(define (put-off! ticket is-stuck)
  (with-json ticket (id turn response)
    (if (and is-stuck (or (equal? turn "-") (member (nlk:json-ref response "status") '(401 429))))
        (nlk:response-json response)
        (nlk:mirror-change! "UPDATE threads SET turn = '-' WHERE id = ?" id))))

(define (message-rows ticket names)
  (with-json ticket (id requester-id requester response)
    (map (lambda (entry)
           (with-json entry (user-id created-at)
             (nlk:json-object "id" (nlk:json-ref entry "id") "ticket_id" id "kind" (kind-of entry)
                              "author" (author-of entry requester-id requester names) "author_id" user-id
                              "created_at" created-at "text" (readable entry "body"))))
         (with-later-pages response))))

(define (with-later-pages response)
  (with-json response (next)
    (append (records (nlk:response-json response))
            (if next (with-later-pages (car (get-each (list next)))) '()))))
