;; The everyday parts of SRFI 69. A table holds one of Steel's immutable hash maps, and replaces it at each change.

(define #%table (#%kind '|hash table| '(entries)))

(define (make-hash-table [same? equal?] . _)
  (unless (memq same? (list equal? eqv? string=?))
    (error "a hash table compares its keys with equal?, eqv?, eq? or string=?"))
  (vector #%table (hash) (eq? same? eqv?)))

(define (hash-table? value) (#%is? #%table value))
(define (#%entries table) (vector-ref (#%record 'hash-table #%table table) 1))

(define (hash-table-set! table key value)
  (when (and (vector-ref (#%record 'hash-table-set! #%table table) 2)
             (not (or (symbol? key) (number? key) (char? key) (boolean? key))))
    (#%wrong "a table made with eq? or eqv?" "a symbol or a number as its key" key))
  (vector-set! table 1 (hash-insert (#%entries table) key value))
  void)

(define (hash-table-delete! table key) (vector-set! table 1 (hash-remove (#%entries table) key)) void)
(define (hash-table-exists? table key) (hash-contains? (#%entries table) key))
(define hash-table-contains? hash-table-exists?)

(define (hash-table-ref table key [otherwise (lambda () (error "the hash table has no key" key))] [then values])
  (if (hash-table-exists? table key) (then (#%hash-ref (#%entries table) key)) (otherwise)))

(define (hash-table-ref/default table key default)
  (if (hash-table-exists? table key) (#%hash-ref (#%entries table) key) default))

(define (hash-table-update! table key change . otherwise)
  (hash-table-set! table key (change (apply hash-table-ref table key otherwise))))

(define (hash-table-update!/default table key change default)
  (hash-table-set! table key (change (hash-table-ref/default table key default))))

(define (hash-table-size table) (hash-length (#%entries table)))
(define hash-table-count hash-table-size)
(define (hash-table-keys table) (hash-keys->list (#%entries table)))
(define (hash-table-values table) (hash-values->list (#%entries table)))
(define (hash-table->alist table) (map cons (hash-table-keys table) (hash-table-values table)))
(define (hash-table-walk table visit) (for-each visit (hash-table-keys table) (hash-table-values table)))
(define (hash-table-fold table join start) (fold join start (hash-table-keys table) (hash-table-values table)))
(define (hash-table-copy table . _) (vector #%table (#%entries table) (vector-ref table 2)))

(define (alist->hash-table pairs . options)
  (let ([table (apply make-hash-table options)])
    (for-each (lambda (pair) (hash-table-set! table (car pair) (cdr pair))) (reverse pairs))
    table))
