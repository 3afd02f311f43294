;; The values that an update replaces, so that it can be taken back.

;; Of a record that is deleted, the time of its last change is kept: an undo spares one that was edited since.
(define (replaced-values call)
  (with-json call (operation arguments)
    (cond
      [(sets-values? operation) (values-replaced-by operation arguments)]
      [(removes-by-id? operation) (or-on-error #f (last-change (subject-record operation arguments)))]
      [else #f])))

;; An update that runs unasked isn't sent unless they can be read.
(define (values-replaced-by name arguments)
  (with-handler (lambda (problem)
                  (and (not (equal? (class-of name) "irreversible"))
                       (not (found-in-a-list? name))
                       (fail :failed name " wasn't sent, as the values that it would replace couldn't be read: "
                             (error-object-message problem))))
    (old-values (if (subject-of name) (subject-record name arguments) (fetch "onboarding_status" nothing))
                (values-in arguments))))

(define (old-values record changes)
  (let* ([old (lambda (key) (if (nlk:json-has? record key) (nlk:json-ref record key) nlk:null))]
         [changed (remove (lambda (key) (alike? (old key) (nlk:json-ref changes key))) (nlk:json-keys changes))])
    (and record (pair? changed) (nlk:pairs->json (map (lambda (key) (list key (old key))) changed)))))

(define (found-in-a-list? name)
  (and (subject-of name) (not (read-by-id? name))))

;; A record may lie too far down its list ever to be read. Its update asks, since trying again wouldn't help.
(define (loses-values? name arguments)
  (and (found-in-a-list? name) (unreadable? name arguments)))
