;; The standard's derived forms.

(define-syntax and
  (syntax-rules ()
    [(_) #t]
    [(_ test) test]
    [(_ test more ...) (if test (and more ...) #f)]))

(define-syntax or
  (syntax-rules ()
    [(_) #f]
    [(_ test) test]
    [(_ test more ...) (let ([value test]) (if value value (or more ...)))]))

(define-syntax when (syntax-rules () [(_ test body ...) (if test (begin body ...))]))
(define-syntax unless (syntax-rules () [(_ test body ...) (if test void (begin body ...))]))

(define-syntax cond
  (syntax-rules (else =>)
    [(_) void]
    [(_ [else body ...]) (begin body ...)]
    [(_ [else body ...] more ...) (syntax-error "else belongs in the last clause")]
    [(_ [test => receiver] more ...) (let ([value test]) (if value (receiver value) (cond more ...)))]
    [(_ [test] more ...) (or test (cond more ...))]
    [(_ [test body ...] more ...) (if test (begin body ...) (cond more ...))]))

(define-syntax case (syntax-rules () [(_ key clause ...) (let ([value key]) (#%case value clause ...))]))

(define-syntax #%case
  (syntax-rules (else =>)
    [(_ value) void]
    [(_ value [choices => receiver] more ...) (#%case value [choices (receiver value)] more ...)]
    [(_ value [else body ...]) (begin body ...)]
    [(_ value [(choice ...) body ...] more ...)
     (if ((if (string? value) member memv) value '(choice ...)) (begin body ...) (#%case value more ...))]))

(define-syntax let*
  (syntax-rules ()
    [(_ () body ...) (let () body ...)]
    [(_ (binding more ...) body ...) (let (binding) (let* (more ...) body ...))]))

(define-syntax letrec*
  (syntax-rules () [(_ ([name value] ...) body ...) (let () (define name value) ... (let () body ...))]))

(define-syntax letrec
  (syntax-rules (lambda)
    [(_ ([name (lambda . function)] ...) body ...) (letrec* ([name (lambda . function)] ...) body ...)]
    [(_ ([name value] ...) body ...) (let () (define-values (name ...) (values value ...)) (let () body ...))]))

(define-syntax letrec-syntax
  (syntax-rules () [(_ ([name rules] ...) body ...) (let () (define-syntax name rules) ... (let () body ...))]))

(define-syntax do
  (syntax-rules ()
    [(_ ([name start step ...] ...) (done? result ...) body ...)
     (let again ([name start] ...)
       (if done? (begin void result ...) (begin body ... (again (#%step name step ...) ...))))]))

(define-syntax #%step (syntax-rules () [(_ name) name] [(_ name step) step]))

(define-syntax quasiquote (syntax-rules () [(_ template) (#%quasi template ())]))

;; The last part has an item for each quasiquote that this one stands in.
(define-syntax #%quasi
  (syntax-rules (quasiquote unquote unquote-splicing)
    [(_ (unquote form) ()) form]
    [(_ (unquote form) (_ . outer)) (cons 'unquote (#%quasi (form) outer))]
    [(_ (quasiquote form) outer) (cons 'quasiquote (#%quasi (form) (inner . outer)))]
    [(_ ((unquote-splicing form) . more) ()) (append form (#%quasi more ()))]
    [(_ (unquote-splicing form) (_ . outer)) (cons 'unquote-splicing (#%quasi (form) outer))]
    [(_ (item . more) outer) (cons (#%quasi item outer) (#%quasi more outer))]
    [(_ #(item ...) outer) (list->vector (#%quasi (item ...) outer))]
    [(_ datum outer) 'datum]))

;;; Parameters that are optional, or given by keyword

(define-syntax #%optional
  (syntax-rules ()
    [(_ given () body ...) (if (null? given) (let () body ...) (error "a function was given too much:" given))]
    [(_ given ([name default] [other its-default] ... . rest) body ...)
     (#%if-given (pair? given) given name default ([other its-default] ... . rest) body ...)]
    [(_ given ([name default] . more) body ...)
     (#%if-given (and (pair? given) (not (keyword? (car given)))) given name default more body ...)]
    [(_ given (keyword [name default] . more) body ...)
     (let ([from (memq 'keyword given)])
       (let ([name (if from (cadr from) default)]
             [others (if from (append (drop-right given (length from)) (cddr from)) given)])
         (#%optional others more body ...)))]
    [(_ given (keyword name . more) body ...)
     (#%optional given (keyword [name (error "a function needs the keyword" 'keyword)] . more) body ...)]
    [(_ given rest body ...) (let ([rest given]) body ...)]))

(define-syntax #%if-given
  (syntax-rules ()
    [(_ test given name default more body ...)
     (let ([name (if test (car given) default)] [others (if test (cdr given) given)])
       (#%optional others more body ...))]))

(define (keyword? value) (and (symbol? value) (starts-with? (symbol->string value) "#:")))

(define-syntax case-lambda
  (syntax-rules () [(_ clause ...) (lambda given (#%by-count given clause ...))]))

(define-syntax #%by-count
  (syntax-rules ()
    [(_ given) (error "no clause of the function takes these arguments:" given)]
    [(_ given [(name ... . rest) body ...] more ...)
     (if ((if (null? 'rest) = >=) (length given) (length '(name ...)))
         (apply (lambda (name ... . rest) body ...) given)
         (#%by-count given more ...))]))

;;; Several values

(define-syntax receive
  (syntax-rules () [(_ names made body ...) (call-with-values (lambda () made) (lambda names body ...))]))

(define-syntax let*-values
  (syntax-rules ()
    [(_ () body ...) (let () body ...)]
    [(_ ([names made] more ...) body ...) (receive names made (let*-values (more ...) body ...))]))

(define-syntax let-values
  (syntax-rules ()
    [(_ ([names made] ...) body ...)
     (let ([all (list (receive each made each) ...)]) (#%bind-values (names ...) all body ...))]))

(define-syntax #%bind-values
  (syntax-rules ()
    [(_ () all body ...) (let () body ...)]
    [(_ (names more ...) all body ...)
     (apply (lambda names (#%bind-values (more ...) (cdr all) body ...)) (car all))]))

(define-syntax define-values
  (syntax-rules ()
    [(_ (name ...) made)
     (begin (define left (receive (name ...) made (list name ...)))
            (define name (let ([value (car left)]) (set! left (cdr left)) value)) ...)]
    [(_ (name ... . rest) made) (define-values (name ... rest) (receive (name ... . rest) made (values name ... rest)))]))

;;; Records

(define-syntax define-record-type
  (syntax-rules ()
    [(_ type (make given ...) is? (field accessor ...) ...)
     (begin (define fields '(field ...))
            (define kind (#%kind 'type fields))
            (define type kind)
            (define make (let ([field #f] ...) (lambda (given ...) (vector kind field ...))))
            (define (is? value) (#%is? kind value))
            (#%define-accessors kind (+ 1 (list-index (lambda (name) (eq? name 'field)) fields)) accessor ...) ...)]))

(define-syntax #%define-accessors
  (syntax-rules ()
    [(_ kind place) (begin)]
    [(_ kind place get put ...)
     (begin (define index place)
            (define (get record) (vector-ref (#%record 'get kind record) index))
            (define (put record value) (vector-set! (#%record 'put kind record) index value) void) ...)]))

(define (#%is? kind value) (eq? (#%kind-of value) kind))
(define (#%record user kind value) (if (#%is? kind value) value (#%wrong user kind value)))
(define (#%wrong user wanted value) (#%throw (#%expects user wanted value)))

;; As a pattern, only a name matches another name.
(define-syntax #%if-name
  (syntax-rules ()
    [(_ (part . parts) yes no) no]
    [(_ atom yes no)
     (let-syntax ([test (syntax-rules () [(_ atom then otherwise) then] [(_ other then otherwise) otherwise])])
       (test any-name yes no))]))

;;; Beyond R7RS

;; All that there is to import is here already.
(define-syntax import (syntax-rules (scheme srfi) [(_) (begin)] [(_ (scheme . _) more ...) (import more ...)] [(_ (srfi . _) more ...) (import more ...)]))

(define-syntax define-syntax-rule
  (syntax-rules () [(_ (name . pattern) template) (define-syntax name (syntax-rules () [(_ . pattern) template]))]))

(define-syntax and-let*
  (syntax-rules ()
    [(_ () body ...) (begin #t body ...)]
    [(_ ([name test])) test]
    [(_ ([test])) test]
    [(_ ([name test] more ...) body ...) (let ([name test]) (and name (and-let* (more ...) body ...)))]
    [(_ ([test] more ...) body ...) (and test (and-let* (more ...) body ...))]))

(define-syntax cut (syntax-rules () [(_ part ...) (#%cut () () part ...)]))

(define-syntax #%cut
  (syntax-rules (<>)
    [(_ parameters call) (lambda parameters call)]
    [(_ (parameter ...) (done ...) <> more ...) (#%cut (parameter ... slot) (done ... slot) more ...)]
    [(_ parameters (done ...) part more ...) (#%cut parameters (done ... part) more ...)]))
