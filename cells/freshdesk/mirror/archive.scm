;; The archive can't be listed, so its tickets are looked for in the gaps between the ids.

;; After so many ids in a row that are nobody's, the numbering may have jumped, and the search takes ever longer strides.
(define ids-tried-one-by-one 200)
(define longest-gap 100000000)
(define days-before-archiving 120)

(define (copy-archive cursor share)
  (let ([gaps (select "SELECT id, distance FROM gaps WHERE asked = 0 ORDER BY id DESC LIMIT ?"
                      (max 1 (quotient (nlk:json-ref share "calls") 4)))]
        [top (or (nlk:json-ref cursor "top") (highest-archived-id))])
    (if cursor (probe! gaps top) (note-gaps! top))
    (if (and cursor (null? gaps))
        (nlk:json-object)
        (nlk:json-object "cursor" (nlk:json-object "top" top) "more" #t))))

;; Only in an account that has long been idle can one lie beyond the newest ticket.
(define (highest-archived-id)
  (with-json (nlk:json-ref (select "SELECT id, created_at FROM tickets ORDER BY id DESC LIMIT 1") 0) (id created-at)
    (if (and id (string>? created-at (nlk:add-days (nlk:service-time 0) (- days-before-archiving))))
        id
        (+ (or id 0) longest-gap))))

(define (note-gaps! top)
  (add-gaps! "SELECT id - 1, -1 FROM tickets UNION ALL SELECT id + 1, 1 FROM tickets UNION ALL SELECT 1, 1" top))

(define (add-gaps! query top . values)
  (apply nlk:mirror-change!
         (nlk:text "WITH next (id, distance) AS (" query ")
                    INSERT INTO gaps SELECT id, distance, 0 FROM next WHERE id BETWEEN 1 AND ? AND id NOT IN (SELECT id FROM tickets)
                    ON CONFLICT DO UPDATE SET distance = excluded.distance WHERE abs(excluded.distance) < abs(distance)")
         (append values (list top))))

(define (probe! gaps top)
  (let* ([address (lambda (id) (api-url (nlk:text "tickets/archived/" id) (nlk:json-object "include" "requester,company,stats")))]
         [found (map ticket-or-nothing (get-each (map address (ids-of gaps))))])
    (nlk:mirror-change! (nlk:text "UPDATE gaps SET asked = 1 WHERE id IN " listed) (ids-of gaps))
    (put-tickets! (filter nlk:json-object? found))
    (add-gaps! "SELECT value ->> 0, value ->> 1 FROM json_each(?)" top (append-map next-gaps gaps found))))

;; A ticket beyond the key's scope is a 403 too, but not for want of a feature.
(define (ticket-or-nothing response)
  (with-json response (status json)
    (and (not (= status 404))
         (not (and (= status 403) (equal? (nlk:json-ref json "code") "access_denied") (sees-only-some?)))
         (nlk:json-set (nlk:record (nlk:response-json response)) "archived" #t))))

(define (sees-only-some?)
  (not (equal? (nlk:json-ref (own-agent) "ticket_scope") 1)))

;; Each an (id distance).
(define (next-gaps gap is-found)
  (with-json gap (id distance)
    (let ([stride (if (< (abs distance) ids-tried-one-by-one) (/ distance (abs distance)) (quotient distance 4))])
      (if is-found
          (list (list (- id 1) -1) (list (+ id 1) 1))
          (list (list (+ id stride) (+ distance stride)))))))
