;; Names that Steel has beyond the standards.

(define (id value) value)
(define identity id)
(define (const value) (lambda _ value))
(define (flip function) (lambda (one other) (function other one)))
(define (curry function . first) (lambda more (apply function (append first more))))
(define curry2 curry)
(define (add1 number) (+ number 1))
(define (sub1 number) (- number 1))
(define 1+ add1)
(define 1- sub1)
(define (sum numbers) (fold + 0 numbers))
(define (assert! value) (unless value (error "an assertion failed")))
(define error! error)

(define foldl fold)
(define foldr fold-right)
(define findf find)
(define memf find-tail)
(define list-drop drop)
(define (assf wanted? pairs) (find (lambda (pair) (wanted? (car pair))) pairs))
(define (contains? wanted? items) (and (any wanted? items) #t))
(define (list-contains wanted items) (and (member wanted items) #t))
(define (try-list-ref items index) (and (< index (length items)) (list-ref items index)))
(define (slice items offset count) (take (drop items offset) count))
(define (flatten items) (append-map (lambda (item) (if (list? item) (flatten item) (list item))) items))

(define (to-string . values) (string-join (map #%displayed values)))
(define (int->string number) (number->string (exact number)))
(define (string->int text) (let ([number (string->number text)]) (if (exact-integer? number) number (#%wrong 'string->int "an integer" text))))
(define string->upper string-upcase)
(define string->lower string-downcase)
(define bytes->string/utf8 utf8->string)

(define (displayln . values) (display (apply to-string values)) (newline))
(define (value->string value) (#%written value))
(define (read-port-to-string port) (list->string (unfold eof-object? values (lambda (_) (read-char port)) (read-char port))))
(define print write)
(define (println value) (write value) (newline))

(define #%symbols-made 0)

(define (gensym . _)
  (set! #%symbols-made (+ #%symbols-made 1))
  (string->symbol (format "made symbol ~a" #%symbols-made)))

;;; Vectors

(define mutable-vector->list vector->list)
(define immutable-vector->list vector->list)
(define list->mutable-vector list->vector)
(define mut-vec-len vector-length)
(define mut-vector-ref vector-ref)
(define vec-append vector-append)
(define make-bytes make-bytevector)
(define bytes-copy bytevector-copy)
(define (range-vec . bounds) (list->vector (apply range bounds)))
(define (push items item) (vector-append items (vector item)))
(define (push-front items item) (vector-append (vector item) items))
(define (vec-rest items) (vector-copy items 1))

;;; Hash maps, sets, transducers and streams

(define (hash-ref table key . default)
  (cond [(or (null? default) (hash-contains? table key)) (#%hash-ref table key)]
        [(procedure? (car default)) ((car default))]
        [else (car default)]))

(define hash-get hash-ref)
(define (hash-keys->vector table) (list->vector (hash-keys->list table)))
(define (hash-values->vector table) (list->vector (hash-values->list table)))
(define (hashset->vector items) (list->vector (hashset->list items)))

(define (hashset-difference one other)
  (list->hashset (remove (lambda (item) (hashset-contains? other item)) (hashset->list one))))

(define (into-sum) (into-reducer + 0))
(define (into-product) (into-reducer * 1))
(define (into-max) (into-reducer (lambda (best next) (if best (max best next) (max next))) #f))
(define (into-min) (into-reducer (lambda (best next) (if best (min best next) (min next))) #f))
(define (stream-cdr stream) ((#%stream-cdr stream)))

(define unwrap-ok Ok->value)
(define unwrap-err Err->value)
(define unwrap-some Some->value)
(define (map-ok result function) (if (Ok? result) (Ok (function (Ok->value result))) result))
(define (map-err result function) (if (Err? result) (Err (function (Err->value result))) result))

(define (unwrap-or result default)
  (cond [(Ok? result) (Ok->value result)] [(Some? result) (Some->value result)] [else default]))

;;; Syntax

(define λ lambda)

(define-syntax while (syntax-rules () [(_ test body ...) (let again () (when test body ... (again)))]))

(define-syntax ~>
  (syntax-rules ()
    [(_ value) value]
    [(_ value (function argument ...) more ...) (~> (function value argument ...) more ...)]
    [(_ value function more ...) (~> (function value) more ...)]))

(define-syntax ~>>
  (syntax-rules ()
    [(_ value) value]
    [(_ value (function argument ...) more ...) (~>> (function argument ... value) more ...)]
    [(_ value function more ...) (~>> (function value) more ...)]))

(define -> ~>)
(define ->> ~>>)

;; syntax-rules can't make up a name.
(define-syntax struct
  (syntax-rules ()
    [(_ name (field ...) option ...)
     (begin (defmacro (as-record form) (apply #%struct-as-record (cdr form)))
            (as-record name (field ...) (option ...)))]))

(define (#%struct-as-record name fields options)
  (define (named . parts) (string->symbol (string-concatenate (map #%displayed parts))))
  (define (accessors field)
    `(,field ,(named name '- field) ,@(if (memq :mutable options) (list (named 'set- name '- field '!)) '())))
  `(define-record-type ,(named '< name '>) (,name ,@fields) ,(named name '?) ,@(map accessors fields)))

(define-syntax match (syntax-rules () [(_ form clause ...) (let ([value form]) (#%match-clauses value clause ...))]))

(define-syntax #%match-clauses
  (syntax-rules (else)
    [(_ value) (error "no clause of match takes" value)]
    [(_ value [else body ...]) (begin body ...)]
    [(_ value [pattern #:when test body ...] more ...)
     (let ([next (lambda () (#%match-clauses value more ...))])
       (#%match value pattern (if test (begin body ...) (next)) (next)))]
    [(_ value [pattern body ...] more ...) (#%match-clauses value [pattern #:when #t body ...] more ...)]))

(define-syntax #%match
  (syntax-rules etc (_ ... quote list cons ? and or)
    [(m value _ yes no) yes]
    [(m value (quote datum) yes no) (if (equal? value 'datum) yes no)]
    [(m value (list) yes no) (if (null? value) yes no)]
    [(m value (list name ... more etc) yes no)
     (let ([spare (and (list? value) (- (length value) (length '(more etc))))])
       (if (and spare (>= spare 0))
           (let ([name (take value spare)] [tail (drop value spare)]) (#%match tail (list more etc) yes no))
           no))]
    [(m value (list first more etc) yes no) (#%match value (cons first (list more etc)) yes no)]
    [(m value (cons first more) yes no)
     (if (pair? value) (let ([head (car value)] [tail (cdr value)]) (#%match head first (#%match tail more yes no) no)) no)]
    [(m value (? test more etc) yes no) (if (test value) (#%match value (and more etc) yes no) no)]
    [(m value (and) yes no) yes]
    [(m value (and first more etc) yes no) (#%match value first (#%match value (and more etc) yes no) no)]
    [(m value (or) yes no) no]
    [(m value (or first more etc) yes no) (#%match value first yes (#%match value (or more etc) yes no))]
    [(m value (other etc) yes no) (syntax-error "a pattern opens with list, cons, quote, ?, and, or or:" (other etc))]
    [(m value atom yes no) (#%if-name atom (let ([atom value]) yes) (if (equal? value atom) yes no))]))
