;; Several values, errors, continuations, parameters and promises.

(define eq? eqv?)

;;; Several values are a list, which is told from any other by being the last that `values` made.

(define #%several #f)

(define (values . items)
  (cond [(and (pair? items) (null? (cdr items))) (car items)]
        [else (set! #%several items) (if (null? items) void items)]))

(define (call-with-values producer consumer)
  (set! #%several #f)
  (let* ([made (producer)] [several #%several])
    (set! #%several #f)
    (if (and several (eq? made (if (null? several) void several))) (apply consumer several) (consumer made))))

;;; Errors

(define #%error (#%kind '|error object| '(message irritants)))

(define (error message . irritants) (raise (vector #%error message irritants)))
(define (error-object? value) (#%is-error? value))

(define (error-object-message problem)
  (#%displayed (if (#%is? #%error problem) (vector-ref problem 1) problem)))

(define (error-object-irritants problem) (if (#%is? #%error problem) (vector-ref problem 2) '()))
(define (read-error? problem) (and (error-object? problem) (starts-with? (#%displayed problem) "read can't go on")))
(define (file-error? problem) #f)

;; Innermost first: each handler of with-exception-handler, and #f for each guard.
(define #%handlers '())

;; Steel's errors hold only text, so the value that is raised waits here.
(define #%raised '())

(define (raise problem)
  (if (#%has-handler?)
      (#%handle (lambda (handler) (handler problem) (error "a handler returned, after this was raised:" problem)))
      (begin (set! #%raised (list problem)) (#%throw problem))))

(define (raise-continuable problem)
  (if (#%has-handler?) (#%handle (lambda (handler) (handler problem))) (raise problem)))

(define (#%has-handler?) (and (pair? #%handlers) (car #%handlers)))

(define (#%handle use)
  (let ([handlers #%handlers])
    (set! #%handlers (cdr handlers))
    (let ([value (use (car handlers))])
      (set! #%handlers handlers)
      value)))

;; (value) or (error raised handlers place). Steel breaks if a handler raises, so none runs inside its catch.
(define (#%attempt thunk)
  (set! #%raised '())
  (#%call-with-exception-handler
   (lambda (caught) (list caught #%raised #%handlers #%last-place))
   (lambda () (list (thunk)))))

(define (#%resume outcome)
  (cond [(null? (cdr outcome)) (car outcome)]
        [else (set! #%raised (cadr outcome))
              (set! #%handlers (caddr outcome))
              (set! #%last-place (cadddr outcome))
              (#%throw (car outcome))]))

;; `recover` gets what was raised, and a thunk that passes it on from its own place in the source.
(define (#%catch handler thunk recover)
  (let ([outer #%handlers])
    (set! #%handlers (cons handler outer))
    (let ([outcome (#%attempt thunk)])
      (set! #%handlers outer)
      (set! #%raised '())
      (if (and (pair? (cdr outcome)) (> (length (caddr outcome)) (length outer)))
          (recover (if (null? (cadr outcome)) (car outcome) (caadr outcome))
                   (lambda () (#%resume (list (car outcome) (cadr outcome) outer (cadddr outcome)))))
          (#%resume outcome)))))

(define (with-exception-handler handler thunk)
  (#%catch handler thunk (lambda (problem _) (#%catch handler (lambda () (raise problem)) #f))))

(define-syntax with-handler
  (syntax-rules ()
    [(_ handler body ...)
     (let ([recover handler]) (#%catch #f (lambda () body ...) (lambda (problem _) (recover problem))))]))

(define-syntax guard
  (syntax-rules ()
    [(_ (problem clause ...) body ...)
     (#%catch #f (lambda () body ...) (lambda (problem pass-on) (#%guard (pass-on) clause ...)))]))

(define-syntax #%guard
  (syntax-rules (else)
    [(_ otherwise clause ... [else body ...]) (cond clause ... [else body ...])]
    [(_ otherwise clause ...) (cond clause ... [else otherwise])]))

;;; Continuations

;; Innermost first. Each is called with #t to go in, and #f to come out.
(define #%winders '())

(define (dynamic-wind before thunk after)
  (let ([outer #%winders] [handlers #%handlers])
    (before)
    (set! #%winders (cons (lambda (enters?) (if enters? (before) (after))) outer))
    (let* ([outcome (#%attempt thunk)] [several #%several])
      (set! #%winders outer)
      (set! #%handlers handlers)
      (after)
      (set! #%several several)
      (#%resume outcome))))

(define (call-with-current-continuation receiver)
  (#%call/cc
   (lambda (jump)
     (let ([winders #%winders] [handlers #%handlers])
       (receiver (lambda results
                   (#%wind-to winders)
                   (set! #%handlers handlers)
                   (jump (apply values results))))))))

(define call/cc call-with-current-continuation)

(define (#%wind-to target)
  (let ([here #%winders])
    (cond [(if (null? here) (null? target) (and (pair? target) (eq? (car here) (car target)))) void]
          [(>= (length here) (length target)) (set! #%winders (cdr here)) ((car here) #f) (#%wind-to target)]
          [else (#%wind-to (cdr target)) ((car target) #t) (set! #%winders target)])))

;;; A parameter shows its insides only to `#%parameterize`, which no other code can name.

(define (make-parameter start [convert values])
  (let ([value (convert start)])
    (lambda given
      (cond [(null? given) value]
            [(eq? (car given) #%parameterize) (list convert (lambda (new) (let ([old value]) (set! value new) old)))]
            [else (set! value (apply convert given))]))))

(define-syntax parameterize
  (syntax-rules ()
    [(_ ([parameter value] ...) body ...) (#%parameterize (list parameter ...) (list value ...) (lambda () body ...))]))

(define (#%parameterize parameters given thunk)
  (let* ([insides (map (lambda (parameter) (parameter #%parameterize)) parameters)]
         [others (map (lambda (inside value) ((car inside) value)) insides given)]
         [swap (lambda () (set! others (map (lambda (inside value) ((cadr inside) value)) insides others)))])
    (dynamic-wind swap thunk swap)))

;;; A promise holds a vector, which others may come to share: whether it is done, and its value or its thunk.

(define #%promise (#%kind 'promise '()))

(define (promise? value) (#%is? #%promise value))
(define (make-promise value) (if (promise? value) value (vector #%promise (vector #t value))))

(define-syntax delay-force (syntax-rules () [(_ form) (vector #%promise (vector #f (lambda () form)))]))
(define-syntax delay (syntax-rules () [(_ form) (delay-force (vector #%promise (vector #t form)))]))

(define (force promise)
  (cond [(not (promise? promise)) promise]
        [(vector-ref (vector-ref promise 1) 0) (vector-ref (vector-ref promise 1) 1)]
        [else (let* ([next (#%record 'force #%promise ((vector-ref (vector-ref promise 1) 1)))]
                     [state (vector-ref promise 1)])
                (unless (vector-ref state 0)
                  (vector-copy! state 0 (vector-ref next 1))
                  (vector-set! next 1 state))
                (force promise))]))

;; A dead box or vector keeps its content until its place on Steel's heap is used again. There are 25,600 of each.
(define (#%sweep)
  (set! #%several #f)
  (set! #%raised '())
  (do ([places 25600 (- places 1)]) ((= places 0)) (box (vector places))))
