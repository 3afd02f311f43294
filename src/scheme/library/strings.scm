;; Characters, symbols and strings, as R7RS has them, and the everyday parts of SRFI 13.

(define (char-numeric? character) (and (digit-value character) #t))

(define (#%folding fold compare) (lambda all (apply compare (map fold all))))
(define char-ci=? (#%folding char-foldcase char=?))
(define char-ci<? (#%folding char-foldcase char<?))
(define char-ci>? (#%folding char-foldcase char>?))
(define char-ci<=? (#%folding char-foldcase char<=?))
(define char-ci>=? (#%folding char-foldcase char>=?))
(define string-ci=? (#%folding string-foldcase string=?))
(define string-ci<? (#%folding string-foldcase string<?))
(define string-ci>? (#%folding string-foldcase string>?))
(define string-ci<=? (#%folding string-foldcase string<=?))
(define string-ci>=? (#%folding string-foldcase string>=?))

(define (symbol->string name) (if (symbol? name) (#%symbol->string name) (#%wrong 'symbol->string "a symbol" name)))
(define (symbol=? . all) (apply string=? (map symbol->string all)))
(define (boolean=? . all) (apply equal? (map (lambda (each) (if (boolean? each) each (#%wrong 'boolean=? "#t or #f" each))) all)))
(define (symbol-append . all) (string->symbol (string-concatenate (map symbol->string all))))

;;; Making, and taking apart

(define (make-string count [fill #\space]) (#%make-string (#%count 'make-string count) fill))
(define (string . characters) (list->string characters))
(define (string-tabulate make count) (list->string (list-tabulate count make)))
(define (string-concatenate texts) (apply string-append texts))

(define (substring text [start 0] [end (string-length text)])
  (#%check-range 'substring start end (string-length text))
  (if (= start end) "" (#%substring text start end)))

(define (#%check-range user start end size)
  (unless (<= (#%count user start) (#%count user end) size)
    (#%throw (format "~a can't take ~a to ~a of something whose length is ~a" user start end size))))

(define string-copy substring)
(define (string->list text . range) (#%string->list (if (null? range) text (apply substring text range))))
(define (string-take text count) (substring text 0 count))
(define (string-drop text count) (substring text count))
(define (string-take-right text count) (substring text (- (string-length text) count)))
(define (string-drop-right text count) (substring text 0 (- (string-length text) count)))
(define (string-reverse text . range) (list->string (reverse (apply string->list text range))))

(define (string-join texts [separator " "] [grammar 'infix])
  (let ([parts (append-map (lambda (text) (list separator text)) texts)])
    (case (if (null? texts) 'prefix grammar)
      [(infix strict-infix) (string-concatenate (cdr parts))]
      [(prefix) (string-concatenate parts)]
      [(suffix) (string-concatenate (push-back (cdr parts) separator))]
      [else (#%wrong 'string-join "infix, prefix or suffix" grammar)])))

(define (string-titlecase text)
  (string-map (lambda (before character) (if (char-alphabetic? before) (char-downcase character) (char-upcase character)))
              (string-append " " text)
              text))

(define (string-split text [separator #f])
  (if separator (split-many text (#%displayed separator)) (split-whitespace text)))

(define (string-tokenize text) (split-whitespace text))

(define (string-pad text width [fill #\space])
  (string-take-right (string-append (make-string width fill) text) width))

(define (string-pad-right text width [fill #\space])
  (string-take (string-append text (make-string width fill)) width))

(define string-pad-left string-pad)

;;; Searching. What is sought is a character, or a test of one.

(define (#%test sought) (if (char? sought) (lambda (character) (char=? character sought)) sought))

(define (string-null? text) (string=? text ""))
(define (string-prefix? prefix text) (starts-with? text prefix))
(define (string-suffix? suffix text) (ends-with? text suffix))
(define (string-prefix-ci? prefix text) (starts-with? (string-foldcase text) (string-foldcase prefix)))
(define (string-suffix-ci? suffix text) (ends-with? (string-foldcase text) (string-foldcase suffix)))

(define (string-contains text part [start 0])
  (let ([tail (substring text start)])
    (and (string-contains? tail part) (+ start (string-length (car (split-many tail part)))))))

(define (string-contains-ci text part [start 0])
  (string-contains (string-map char-foldcase text) (string-map char-foldcase part) start))

(define (string-index text sought [start 0] [end (string-length text)])
  (let ([index (list-index (#%test sought) (string->list text start end))]) (and index (+ start index))))

(define (string-index-right text sought [start 0] [end (string-length text)])
  (let ([index (list-index (#%test sought) (reverse (string->list text start end)))]) (and index (- end index 1))))

(define string-rindex string-index-right)
(define (string-count text sought . range) (count (#%test sought) (apply string->list text range)))
(define (string-any sought text . range) (any (#%test sought) (apply string->list text range)))
(define (string-every sought text . range) (every (#%test sought) (apply string->list text range)))
(define (string-filter sought text) (list->string (filter (#%test sought) (string->list text))))
(define (string-delete sought text) (list->string (remove (#%test sought) (string->list text))))

(define (string-trim-left text [sought #f])
  (if sought (list->string (drop-while (#%test sought) (string->list text))) (trim-start text)))

(define (string-trim-right text [sought #f])
  (if sought (string-reverse (string-trim-left (string-reverse text) sought)) (trim-end text)))

(define (string-trim-both text [sought #f]) (string-trim-left (string-trim-right text sought) sought))
(define string-trim string-trim-both)

;;; Going through

(define (string-map function . texts) (list->string (apply map function (map string->list texts))))
(define (string-for-each visit . texts) (apply for-each visit (map string->list texts)))
(define (string-fold join start text) (fold join start (string->list text)))
(define (string-fold-right join start text) (fold-right join start (string->list text)))
