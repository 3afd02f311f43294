;; The values that an update replaces, so that it can be taken back.

;; Of a record that is deleted, the time of its last change is kept: an undo spares one that was edited since.
(define (replaced-values call)
  (let ([name (operation-of call)]
        [arguments (arguments-of call)])
    (or (and (removes? name) (read-by-id? name)
             (with-handler (lambda (problem) #f) (last-change (subject-record name arguments))))
        (values-replaced-by name arguments))))

;; An update that runs unasked isn't sent unless they can be read.
(define (values-replaced-by name arguments)
  (and (sets-values? name)
       (with-handler (lambda (problem)
                       (and (not (equal? (class-of name) "irreversible"))
                            (not (found-in-a-list? name))
                            (nlk:fail :failed (nlk:text name " wasn't sent, as the values that it would replace "
                                                        "couldn't be read: " (error-object-message problem)))))
         (old-values (if (subject-of name)
                         (subject-record name arguments)
                         (fetch "onboarding_status" (nlk:json-object)))
                     (values-in arguments)))))

(define (old-values record changes)
  (let* ([old (lambda (key) (if (nlk:json-has? record key) (nlk:json-ref record key) nlk:null))]
         [changed (remove (lambda (key) (alike? (old key) (nlk:json-ref changes key))) (nlk:json-keys changes))])
    (and record (pair? changed) (nlk:pairs->json (map (lambda (key) (list key (old key))) changed)))))

(define (found-in-a-list? name)
  (and (subject-of name) (not (read-by-id? name))))

;; A record may lie too far down its list ever to be read. Its update asks, since trying again wouldn't help.
(define (loses-values? name arguments)
  (and (found-in-a-list? name) (unreadable? name arguments)))
