;; The rest of the standard's numbers, on the native arithmetic.

(define complex? number?)
(define real? number?)
(define (rational? value) (and (number? value) (finite? value)))
(define (integer? value) (or (exact-integer? value) (and (rational? value) (= value (floor value)))))
(define (exact? number) (not (inexact? number)))
(define (exact-rational? value) (and (number? value) (exact? value)))
(define (exact-nonnegative-integer? value) (and (exact-integer? value) (>= value 0)))

(define (nan? number) (not (= number number)))
(define (finite? number) (< -inf.0 number +inf.0))
(define (infinite? number) (= (abs number) +inf.0))
(define (zero? number) (= number 0))
(define (positive? number) (> number 0))
(define (negative? number) (< number 0))
(define (even? number) (= (remainder number 2) 0))
(define (odd? number) (not (even? number)))

(define (max first . others) (fold (lambda (next best) (#%better > next best)) (* 1 first) others))
(define (min first . others) (fold (lambda (next best) (#%better < next best)) (* 1 first) others))

(define (#%better better? next best)
  (let ([chosen (if (or (better? next best) (nan? next)) next best)])
    (if (or (inexact? next) (inexact? best)) (inexact chosen) chosen)))

(define (abs number) (if (<= number 0) (- 0 number) number))
(define (square number) (* number number))
(define (cube number) (* number number number))

(define floor-remainder modulo)
(define truncate-quotient quotient)
(define truncate-remainder remainder)
(define (floor/ number divisor) (values (floor-quotient number divisor) (modulo number divisor)))
(define (truncate/ number divisor) (values (quotient number divisor) (remainder number divisor)))

(define (gcd . numbers) (fold #%gcd 0 numbers))

(define (lcm . numbers)
  (fold (lambda (next so-far) (if (zero? (* next so-far)) (* next so-far) (/ (abs (* next so-far)) (#%gcd next so-far))))
        1
        numbers))

(define (exact-integer-sqrt number)
  (let ([root (#%integer-sqrt number)]) (values root (- number (* root root)))))

(define (sqrt number)
  (let ([root (and (exact? number)
                   (>= number 0)
                   (/ (#%integer-sqrt (numerator number)) (#%integer-sqrt (denominator number))))])
    (if (and root (= (* root root) number)) root (#%sqrt number))))

(define log (case-lambda [(number) (#%log number)] [(number base) (/ (#%log number) (#%log base))]))
(define (atan y [x 1]) (#%atan y x))

(define (rationalize number within)
  (let* ([low (- (exact number) (abs (exact within)))]
         [high (+ (exact number) (abs (exact within)))]
         [simplest (cond [(positive? low) (#%simplest low high)]
                         [(negative? high) (- (#%simplest (- high) (- low)))]
                         [else 0])])
    (if (and (exact? number) (exact? within)) simplest (inexact simplest))))

(define (#%simplest low high)
  (let ([whole (floor low)])
    (if (<= (ceiling low) high) (ceiling low) (+ whole (/ (#%simplest (/ (- high whole)) (/ (- low whole))))))))

(define exact->inexact inexact)
(define inexact->exact exact)
(define (number->string number [radix 10]) (#%number->string number radix))
(define (string->number text [radix 10]) (#%string->number text radix))

(define (bitwise-not number) (bitwise-xor number -1))
