;; Vectors and bytevectors, as R7RS has them.

(define (vector? value) (and (#%vector? value) (not (#%kind-of value))))

(define (#%part user items [start 0] [end (length items)])
  (#%check-range user start end (length items))
  (take (drop items start) (- end start)))

(define (make-vector count [fill 0]) (#%make-vector (#%count 'make-vector count) fill))
(define (make-bytevector count [fill 0]) (#%make-bytevector (#%count 'make-bytevector count) fill))
(define (list->vector items) (apply vector items))
(define (vector->list items . range) (apply #%part 'vector->list (#%vector->list items) range))
(define (vector-copy items . range) (list->vector (apply vector->list items range)))
(define (vector-append . vectors) (list->vector (append-map vector->list vectors)))
(define (vector->string items . range) (list->string (apply vector->list items range)))
(define (string->vector text . range) (list->vector (apply string->list text range)))
(define (vector-map function . vectors) (list->vector (apply map function (map vector->list vectors))))
(define (vector-count keep? . vectors) (apply count keep? (map vector->list vectors)))
(define (vector-for-each visit . vectors) (apply for-each visit (map vector->list vectors)))

(define (#%copy-into! put! to size at items)
  (#%check-range 'copy! at (+ at (length items)) size)
  (for-each (lambda (index item) (put! to index item)) (iota (length items) at) items))

(define (vector-copy! to at from . range)
  (#%copy-into! vector-set! to (vector-length to) at (apply vector->list from range)))

(define (vector-fill! to fill [start 0] [end (vector-length to)])
  (#%copy-into! vector-set! to (vector-length to) start (make-list (- end start) fill)))

(define (bytevector-copy from . range) (list->bytes (apply #%part 'bytevector-copy (bytes->list from) range)))

(define (bytevector-copy! to at from . range)
  (#%copy-into! bytevector-u8-set! to (bytevector-length to) at (bytes->list (apply bytevector-copy from range))))

(define (string->utf8 text . range) (string->bytes (apply substring text range)))
(define (utf8->string from . range) (#%utf8->string (apply bytevector-copy from range)))
