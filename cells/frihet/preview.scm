;; What a person is shown: the document, the client, the total and the recipient. An approval covers
;; these words, and `last changed` is among them, so any edit of the record brings a new question.

(define (describe-call call)
  (let ([name (operation-of call)]
        [arguments (arguments-of call)])
    (cond
      [(subject-of name) (describe-subject name arguments)]
      [(member name '("create_invoice" "create_quote")) (describe-new-document arguments)]
      [(equal? name "create_recurring_invoice") (describe-new-schedule arguments)]
      [(local-operation name) (nlk:json-object)]
      [else (nlk:json-object "does" (summary-of name))])))

;; A record that can't be read is no reason not to ask, but the person is told.
(define (describe-subject name arguments)
  (let ([noun (car (subject-of name))]
        [id (id-in arguments)])
    (with-handler (lambda (problem)
                    (nlk:json-present noun (nlk:text id ", which couldn't be read: " (error-object-message problem))
                                      "to" (nlk:json-ref arguments "to")))
      (let ([record (or (subject-record name arguments) (nlk:fail :failed "Frihet has no such record"))])
        (nlk:json-present noun (title-of id record)
                          "client" (nlk:json-ref record "clientName")
                          "lines" (lines-of record)
                          "total" (total-of record)
                          "new total" (and (reprices? record arguments)
                                           (estimated-total (nlk:json-merge record arguments)))
                          "refund" (and (equal? name "refund_sale") (total-of arguments))
                          "to" (recipient-of name record arguments)
                          "changes" (and (starts-with? name "update_") (changes-to record arguments))
                          "last changed" (nlk:json-ref record "updatedAt"))))))

(define (title-of id record)
  (let ([title (first-of record '("documentNumber" "name" "templateName" "description" "content" "email"))]
        [status (nlk:json-ref record "status")])
    (nlk:text (if title (nlk:text (nlk:excerpt (nlk:text title) 120) " (" id ")") id)
              (if status (nlk:text ", " status) ""))))

(define (lines-of record)
  (let ([items (items-of record)])
    (and (pair? items) (nlk:join (map describe-line items) "; "))))

(define (describe-line item)
  (let ([unit-price (nlk:json-ref item "unitPrice")])
    (nlk:text (nlk:json-ref item "quantity") " × " (first-of item '("description" "name"))
              (if unit-price (nlk:text " at " (price unit-price)) ""))))

(define (items-of record)
  (or (first-of record '("items" "lineItems")) '()))

(define (total-of record)
  (let* ([cents (nlk:json-ref record "amountCents")]
         [total (if cents (/ cents 100) (first-of record '("total" "amount")))]
         [currency (nlk:json-ref record "currency")])
    (and total (nlk:text (money total) (if currency (nlk:text " " currency) "")))))

(define (money amount)
  (if (number? amount)
      (let* ([all-cents (exact (round (* 100 (abs amount))))]
             [cents (remainder all-cents 100)])
        (nlk:text (if (< amount 0) "-" "") (quotient all-cents 100) (if (< cents 10) ".0" ".") cents))
      amount))

;; One unit may cost a fraction of a cent.
(define (price amount)
  (if (and (number? amount) (= amount (/ (round (* 100 amount)) 100))) (money amount) amount))

(define authorities
  '(("verifactu_resubmit" "Spain's tax agency (VeriFactu)")
    ("ticketbai_submit" "the Basque tax authority (TicketBAI)")
    ("face_submit" "Spain's portal for invoices to public bodies (FACe)")
    ("ksef_submit" "Poland's e-invoice system (KSeF)")))

(define (recipient-of name document arguments)
  (cond
    [(assoc name authorities) => cadr]
    [(member name '("send_invoice" "send_quote")) (mail-address document arguments)]
    [(equal? name "send_einvoice") (nlk:text "the client, by " (nlk:json-ref arguments "dispatchMode"))]
    [else #f]))

(define (mail-address document arguments)
  (let ([to (nlk:json-ref arguments "to")]
        [usual (with-handler (lambda (problem) "an address that couldn't be read") (client-address document))])
    (cond
      [(not to) (or usual "the client's address, which Frihet doesn't show")]
      [(and usual (not (equal? to usual))) (nlk:text to ", in place of " usual)]
      [else to])))

(define (client-address document)
  (let ([client-id (nlk:json-ref document "clientId")])
    (or (nlk:json-ref document "clientEmail")
        (and client-id (nlk:json-ref (fetch-record "get_client" client-id) "email")))))

(define (changes-to record arguments)
  (let* ([shown (lambda (value) (if (string? value) value (nlk:encode-json value)))]
         [change (lambda (key)
                   (nlk:text key ": " (if (nlk:json-has? record key) (shown (nlk:json-ref record key)) "none")
                             " → " (shown (nlk:json-ref arguments key))))]
         [changed (differences record (values-in arguments))])
    (if (null? changed) "none" (nlk:join (map change changed) "; "))))

(define (describe-new-document arguments)
  (nlk:json-present "client" (nlk:json-ref arguments "clientName")
                    "status" (or (nlk:json-ref arguments "status") "draft")
                    "lines" (lines-of arguments)
                    "total" (estimated-total arguments)))

(define (describe-new-schedule arguments)
  (let ([id (nlk:json-ref arguments "clientId")])
    (nlk:json-present "client" (title-of id (with-handler (lambda (problem) #f) (fetch-record "get_client" id)))
                      "billed" (nlk:json-ref arguments "frequency")
                      "lines" (lines-of arguments)
                      "total" (estimated-total arguments))))

(define (reprices? record arguments)
  (or (pair? (items-of arguments))
      (and (pair? (items-of record))
           (first-of arguments '("taxRate" "irpfRate" "equivalenceSurchargeRate" "discountRate")))))

;; Frihet adds a document up only once it is made, and may use the business's own rates.
(define (estimated-total arguments)
  (let* ([amount (lambda (object key) (let ([value (nlk:json-ref object key)]) (if (number? value) value 0)))]
         [rate (lambda (key) (/ (amount arguments key) 100))]
         [lines (map (lambda (item) (* (amount item "quantity") (amount item "unitPrice"))) (items-of arguments))]
         [base (* (apply + lines) (- 1 (rate "discountRate")))])
    (if (nlk:json-has? arguments "taxRate")
        (nlk:text (money (* base (+ 1 (rate "taxRate") (rate "equivalenceSurchargeRate") (- (rate "irpfRate")))))
                  " (" (money base) " before tax)")
        (nlk:text (money base) " before tax"))))
