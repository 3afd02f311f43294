;; What only a cell has. The table in Rust documents each name.

;; Each clause is kept as a thunk. The host calls it once the layer has loaded,
;; so it sees what the layer redefined, and calls :reach once the settings are known.
(define #%clauses #f)

(define-syntax define-cell
  (syntax-rules ()
    [(_ name (kind part ...) ...)
     (set! #%clauses (list (lambda () (#%clause kind part ...)) ...))]))

(define-syntax #%clause
  (syntax-rules ()
    [(_ :section (part ...) ...) (list (#%parts () part ...) ...)]
    [(_ :reach (part ...) ...) (list (list part ...) ...)]
    [(_ kind part ...) (list part ...)]))

(define-syntax define-contract
  (syntax-rules () [(_ name (part ...) ...) (define name (#%contract 'name (#%parts () part ...) ...))]))

;; Options may be listed without a quote.
(define-syntax #%parts
  (syntax-rules ()
    [(_ (done ...)) (list done ...)]
    [(_ (done ...) :options (first option ...) more ...)
     (#%parts (done ... :options (#%if-name first (first option ...) (list first option ...))) more ...)]
    [(_ (done ...) part more ...) (#%parts (done ... part) more ...)]))

(define (nlk:response-json response)
  (let ([status (nlk:json-ref response "status")]
        [host (lambda () (nlk:json-ref (nlk:parse-url (nlk:json-ref response "url")) "host"))]
        [text (nlk:json-ref response "text")])
    (cond
      [(not (<= 200 status 299))
       (nlk:fail (if (and (<= 400 status 499) (not (member status '(408 429)))) :rejected :failed)
                 (nlk:text (host) " answered " status ": "
                           (nlk:excerpt (nlk:squeeze (or text (nlk:encode-json (nlk:json-ref response "json")))) 500)))]
      [(not text) (nlk:json-ref response "json")]
      [(= status 204) nlk:null]
      [else
       (nlk:fail :failed
                 (nlk:text (host) " answered with something that isn't JSON (" (nlk:json-ref response "not_json")
                           "). A proxy or a sign-in page may be in the way. It began: "
                           (nlk:excerpt (nlk:squeeze text) 80)))])))

(define (nlk:pages get url max-pages)
  (#%more-pages get url max-pages '()))

(define (#%more-pages get url max-pages earlier)
  (let* ([response (get url)]
         [pages (cons (nlk:response-json response) earlier)]
         [next (nlk:json-ref response "next")])
    (unless (list? (car pages))
      (nlk:fail :failed "the service answered with something other than the array of rows that was expected"))
    (cond
      [(and next (< (length pages) max-pages))
       (nlk:progress (nlk:text "reading page " (+ (length pages) 1)) (length pages) max-pages)
       (#%more-pages get next max-pages pages)]
      [else (when next (nlk:partial! (nlk:text "A listing was cut after page " max-pages ", and has more rows.")))
            (nlk:json-object "rows" (#%join-pages (reverse pages)) "truncated" (if next #t #f))])))

;; A row that arrives during a listing pushes another onto the next page as well.
(define (#%join-pages pages)
  (nlk:unique-by (lambda (row) (and (nlk:json-object? row) (nlk:json-ref row "id"))) (apply append pages)))

(define (nlk:remember key seconds make)
  (let ([kept (nlk:state-ref key)]
        [now (nlk:seconds (nlk:now))])
    (if (and kept (< now (nlk:json-ref kept "until")))
        (nlk:json-ref kept "value")
        (let ([value (make)])
          (nlk:state-set! key (nlk:json-object "until" (+ now seconds) "value" value))
          value))))
