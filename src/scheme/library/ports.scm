;; Ports over strings and bytevectors, and the one that prints.
;; An input port holds the items that are left to read, and an output port what it was given, last first.

(define #%port (#%kind 'port '()))

(define (#%make-port input? textual? content) (vector #%port input? textual? content #t))
(define (port? value) (#%is? #%port value))
(define (input-port? value) (and (port? value) (vector-ref value 1)))
(define (output-port? value) (and (port? value) (not (vector-ref value 1))))
(define (textual-port? value) (and (port? value) (vector-ref value 2)))
(define (binary-port? value) (and (port? value) (not (vector-ref value 2))))
(define (input-port-open? port) (and (input-port? port) (vector-ref port 4)))
(define (output-port-open? port) (and (output-port? port) (vector-ref port 4)))

(define (close-port port) (vector-set! (#%record 'close-port #%port port) 4 #f) void)
(define (close-input-port port) (close-port (and (input-port? port) port)))
(define (close-output-port port) (close-port (and (output-port? port) port)))
(define (call-with-port port use) (receive results (use port) (close-port port) (apply values results)))

(define (#%content port open? kind?)
  (if (and (open? port) (kind? port))
      (vector-ref port 3)
      (#%wrong "reading or writing" "an open port of the right kind" port)))

;;; Writing

(define current-output-port (make-parameter (#%make-port #f #t #f)))
(define current-error-port (make-parameter (#%make-port #f #t #f)))

(define (open-output-string) (#%make-port #f #t '()))
(define (open-output-bytevector) (#%make-port #f #f '()))
(define (get-output-string port) (string-concatenate (reverse (#%content port output-port? textual-port?))))
(define (get-output-bytevector port) (apply bytevector-append (reverse (#%content port output-port? binary-port?))))

(define (call-with-output-string use) (let ([port (open-output-string)]) (use port) (get-output-string port)))

(define (with-output-to-string thunk)
  (call-with-output-string (lambda (port) (parameterize ([current-output-port port]) (thunk)))))

(define (#%put port kind? piece)
  (let ([earlier (#%content port output-port-open? kind?)])
    (if earlier (vector-set! port 3 (cons piece earlier)) (#%print piece))
    void))

(define (display value [port (current-output-port)]) (#%put port textual-port? (#%displayed value)))
(define (write value [port (current-output-port)]) (#%put port textual-port? (#%written value)))
(define write-simple write)
(define (newline [port (current-output-port)]) (display "\n" port))
(define (write-char character [port (current-output-port)]) (display (string character) port))
(define (write-string text [port (current-output-port)] . range) (display (apply substring text range) port))
(define (write-u8 byte port) (#%put port binary-port? (bytevector byte)))
(define (write-bytevector from port . range) (#%put port binary-port? (apply bytevector-copy from range)))
(define (flush-output-port . _) void)

;;; Reading

(define #%end (vector (#%kind 'eof '())))
(define (eof-object) #%end)
(define (eof-object? value) (eq? value #%end))

(define (open-input-string text) (#%make-port #t #t (string->list text)))
(define (open-input-bytevector from) (#%make-port #t #f (bytes->list from)))
(define current-input-port (make-parameter (open-input-string "")))

(define (with-input-from-string text thunk) (parameterize ([current-input-port (open-input-string text)]) (thunk)))

;; `make` gets up to so many items, and `taken` of them are gone from the port.
(define (#%get port kind? count taken make)
  (let ([left (#%content port input-port-open? kind?)])
    (vector-set! port 3 (drop left (min taken (length left))))
    (if (and (null? left) (> count 0)) #%end (make (take left count)))))

(define (read-char [port (current-input-port)]) (#%get port textual-port? 1 1 car))
(define (peek-char [port (current-input-port)]) (#%get port textual-port? 1 0 car))
(define (read-string count [port (current-input-port)]) (#%get port textual-port? count count list->string))
(define (read-u8 port) (#%get port binary-port? 1 1 car))
(define (peek-u8 port) (#%get port binary-port? 1 0 car))
(define (read-bytevector count port) (#%get port binary-port? count count list->bytes))
(define (char-ready? . _) #t)
(define u8-ready? char-ready?)

(define (read-bytevector! to port [start 0] [end (bytevector-length to)])
  (#%get port binary-port? (- end start) (- end start)
         (lambda (items) (bytevector-copy! to start (list->bytes items)) (length items))))

(define (read-line [port (current-input-port)])
  (receive (line left) (break (lambda (next) (memv next '(#\newline #\return))) (#%content port input-port-open? textual-port?))
    (let ([ending (if (equal? (take left 2) '(#\return #\newline)) 2 1)])
      (#%get port textual-port? 1 (+ (length line) ending) (lambda (_) (list->string line))))))

(define (read [port (current-input-port)])
  (let ([found (#%read (list->string (#%content port input-port-open? textual-port?)))])
    (if (null? found) #%end (#%get port textual-port? 1 (cadr found) (lambda (_) (car found))))))
