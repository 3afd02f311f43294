;; Amounts, worked out exactly. A decimal is (digits places), so 10.50 is (1050 2), and
;; all the arithmetic is on integers: in floating point, 21% of 10.50 falls short of 2.205.

;; The decimal that was written in the JSON. Anything but a number is 0.
(define (decimal value)
  (let* ([parts (cdr (nlk:match "^(-?[0-9]+)\\.?([0-9]*)e?\\+?(-?[0-9]*)$" (nlk:text (if (number? value) value 0))))]
         [digits (string->number (nlk:text (car parts) (cadr parts)))]
         [places (- (string-length (cadr parts)) (or (string->number (caddr parts)) 0))])
    (if (< places 0) (list (* digits (expt 10 (- places))) 0) (list digits places))))

(define (times one other)
  (list (* (car one) (car other)) (+ (cadr one) (cadr other))))

(define (plus one other)
  (list (+ (* (car one) (expt 10 (cadr other))) (* (car other) (expt 10 (cadr one))))
        (+ (cadr one) (cadr other))))

(define (percent rate) (times (decimal rate) '(1 2)))

;; To the cent. A half goes up, or for a credit down.
(define (cents amount)
  (let ([unit (expt 10 (cadr amount))])
    (quotient (+ (* 200 (car amount)) (if (< (car amount) 0) (- unit) unit)) (* 2 unit))))

(define (show-cents count)
  (let* ([size (if (< count 0) (- count) count)]
         [odd (remainder size 100)])
    (nlk:text (if (< count 0) "-" "") (quotient size 100) (if (< odd 10) ".0" ".") odd)))

(define (money amount)
  (if (number? amount) (show-cents (cents (decimal amount))) amount))

;; One unit may cost a fraction of a cent.
(define (price amount)
  (if (<= (cadr (decimal amount)) 2) (money amount) amount))

;;; Documents

(define (items-of document)
  (or (first-of document '("items" "lineItems")) '()))

;; In cents, after the discount.
(define (taxed-amount document)
  (let* ([line (lambda (item)
                 (with-json item (quantity unit-price)
                   (times (decimal quantity) (decimal unit-price))))]
         [lines (foldl plus '(0 0) (map line (items-of document)))]
         [discount (times lines (percent (nlk:json-ref document "discountRate")))])
    (cents (plus lines (times discount '(-1 0))))))

;; Frihet adds a document up only once it is made, and may use the business's own rates.
;; It rounds the taxed amount and then each tax, and adds those.
(define (estimated-total document)
  (let* ([base (taxed-amount document)]
         [tax (lambda (key) (cents (times (list base 2) (percent (nlk:json-ref document key)))))])
    (cond
      [(any has-own-rate? (items-of document)) "not known yet, as a line has a rate of its own"]
      [(nlk:json-has? document "taxRate")
       (nlk:text (show-cents (- (+ base (tax "taxRate") (tax "equivalenceSurchargeRate")) (tax "irpfRate")))
                 " (" (show-cents base) " before tax)")]
      [else (nlk:text (show-cents base) " before tax")])))

;; Only a line that was made in Frihet's own app can.
(define (has-own-rate? item)
  (or (nlk:json-has? item "taxRate") (not (= 0 (car (decimal (nlk:json-ref item "discount")))))))
