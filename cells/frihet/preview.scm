;; What a person is shown: the document, the client, the total and the recipient. An approval covers
;; these words, and `last changed` is among them, so any edit of the record brings a new question.

(define (describe-call call)
  (with-json call (operation arguments)
    (refuse-if-misdated operation arguments)
    (refuse-if-unaddressed operation arguments)
    (cond
      [(subject-of operation) (describe-subject operation arguments)]
      [(makes-document? operation)
       (with-json arguments (client-name status) (describe-new arguments client-name "status" (or status "draft")))]
      [(equal? operation "create_recurring_invoice")
       (with-json arguments (client-id frequency)
         (describe-new arguments (title-of client-id (or-on-error #f (fetch-record "get_client" client-id))) "billed" frequency))]
      [(local-operation? operation) nothing]
      [else (nlk:json-object "does" (nlk:json-ref (row-for operation (operation-named operation)) "description"))])))

(define (describe-new arguments client label value)
  (nlk:json-present "client" client label value "lines" (lines-of arguments) "total" (estimated-total arguments)))

;; A record that can't be read is no reason not to ask, but the person is told.
(define (describe-subject name arguments)
  (let ([record (with-handler error-object-message (subject-record name arguments))]
        [unseen (lambda (why)
                  (nlk:json-present (car (subject-of name)) (nlk:text (id-in arguments) ", which " why)
                                    "to" (nlk:json-ref arguments "to")))])
    (cond
      [(string? record) (unseen (nlk:text "couldn't be read: " record))]
      [record (refuse-if-barred name record)
              (describe-record name record arguments)]
      [(or (read-by-id? name) (removes? name)) (refuse-as-absent name arguments)]
      [else (unseen "Frihet doesn't list")])))

(define (describe-record name record arguments)
  (with-json record (client-name updated-at)
    (nlk:json-present (car (subject-of name)) (title-of (id-in arguments) record)
                      "does" (and (equal? name "issue_invoice") "gives it its fiscal number for good, and mails nothing")
                      "client" client-name
                      "lines" (lines-of record)
                      "total" (or (total-of record) (and (priced? record) (estimated-total record)))
                      "paid" (paid-of record)
                      "due" (due-of record)
                      "new total" (and (reprices? record arguments) (estimated-total (nlk:json-merge record arguments)))
                      "refund" (and (equal? name "refund_sale") (total-of arguments))
                      "to" (recipient-of name record arguments)
                      "changes" (and (starts-with? name "update_") (changes-to record arguments))
                      "last changed" updated-at)))

(define (title-of id record)
  (let ([title (first-of record "documentNumber" "name" "templateName" "description" "content" "email")]
        [status (nlk:json-ref record "status")])
    (nlk:text (if title (nlk:text (nlk:excerpt (nlk:text title) 120) " (" id ")") id) (text-if status ", " status))))

(define (lines-of record)
  (and (pair? (items-of record)) (nlk:join (map describe-line (items-of record)) "; ")))

(define (describe-line item)
  (with-json item (unit-price quantity)
    (nlk:text quantity " × " (first-of item "description" "name") (text-if unit-price " at " (price unit-price)))))

(define (total-of record)
  (with-json record (amount-cents)
    (in-currency record (money (if amount-cents (rate record "amountCents") (first-of record "total" "amount"))))))

(define (in-currency record amount)
  (with-json record (currency)
    (and amount (nlk:text amount (text-if currency " " currency)))))

(define (paid-of record)
  (with-json record (amount-paid status)
    (cond
      [(> (decimal amount-paid) 0) (in-currency record (money amount-paid))]
      [(equal? status "partial") "a part, and Frihet doesn't show how much"]
      [else #f])))

(define (due-of record)
  (with-json record (amount-paid total)
    (and (> (decimal amount-paid) 0) total (in-currency record (money (- (decimal total) (decimal amount-paid)))))))

(define (recipient-of name document arguments)
  (case name
    [("send_invoice" "send_quote") (describe-address document (nlk:json-ref arguments "to"))]
    [("send_einvoice") (nlk:text "the client, by " (nlk:json-ref arguments "dispatchMode"))]
    [("verifactu_resubmit") "Spain's tax agency (VeriFactu)"]
    [("ticketbai_submit") "the Basque tax authority (TicketBAI)"]
    [("face_submit") "Spain's portal for invoices to public bodies (FACe)"]
    [("ksef_submit") "Poland's e-invoice system (KSeF)"]
    [else #f]))

(define (changes-to record arguments)
  (let* ([shown (lambda (value) (if (string? value) value (nlk:encode-json value)))]
         [change (lambda (key)
                   (nlk:text key ": " (if (nlk:json-has? record key) (shown (nlk:json-ref record key)) "none")
                             " → " (shown (nlk:json-ref arguments key))))]
         [changed (differences record (values-in arguments))])
    (if (null? changed) "none" (nlk:join (map change changed) "; "))))

(define (priced? document) (any (nlk:field "unitPrice") (items-of document)))

(define (reprices? record arguments)
  (or (priced? arguments)
      (and (priced? record) (first-of arguments "taxRate" "irpfRate" "equivalenceSurchargeRate" "discountRate"))))
