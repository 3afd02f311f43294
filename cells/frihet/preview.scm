;; What a person is shown: the document, the client, the total and the recipient. An approval covers
;; these words, and `last changed` is among them, so any edit of the record brings a new question.

(define (describe-call call)
  (let ([name (operation-of call)]
        [arguments (arguments-of call)])
    (refuse-if-misdated name arguments)
    (refuse-if-unaddressed name arguments)
    (cond
      [(subject-of name) (describe-subject name arguments)]
      [(member name '("create_invoice" "create_quote")) (describe-new-document arguments)]
      [(equal? name "create_recurring_invoice") (describe-new-schedule arguments)]
      [(local-operation? name) (nlk:json-object)]
      [else (nlk:json-object "does" (nlk:json-ref (row-for name (operation-named name)) "description"))])))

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
  (let ([title (first-of record '("documentNumber" "name" "templateName" "description" "content" "email"))]
        [status (nlk:json-ref record "status")])
    (nlk:text (if title (nlk:text (nlk:excerpt (nlk:text title) 120) " (" id ")") id)
              (if status (nlk:text ", " status) ""))))

(define (lines-of record)
  (let ([items (items-of record)])
    (and (pair? items) (nlk:join (map describe-line items) "; "))))

(define (describe-line item)
  (with-json item (unit-price quantity)
    (nlk:text quantity " × " (first-of item '("description" "name"))
              (if unit-price (nlk:text " at " (price unit-price)) ""))))

(define (total-of record)
  (with-json record (amount-cents)
    (in-currency record (money (if amount-cents (rate record "amountCents") (first-of record '("total" "amount")))))))

(define (in-currency record amount)
  (let ([currency (nlk:json-ref record "currency")])
    (and amount (nlk:text amount (if currency (nlk:text " " currency) "")))))

(define (paid-of record)
  (with-json record (amount-paid status)
    (cond
      [(> (decimal amount-paid) 0) (in-currency record (money amount-paid))]
      [(equal? status "partial") "a part, and Frihet doesn't show how much"]
      [else #f])))

(define (due-of record)
  (with-json record (amount-paid total)
    (and (> (decimal amount-paid) 0) total (in-currency record (money (- (decimal total) (decimal amount-paid)))))))

(define authorities
  '(("verifactu_resubmit" "Spain's tax agency (VeriFactu)")
    ("ticketbai_submit" "the Basque tax authority (TicketBAI)")
    ("face_submit" "Spain's portal for invoices to public bodies (FACe)")
    ("ksef_submit" "Poland's e-invoice system (KSeF)")))

(define (recipient-of name document arguments)
  (with-json arguments (to dispatch-mode)
    (cond
      [(assoc name authorities) => cadr]
      [(mails? name) (describe-address document to)]
      [(equal? name "send_einvoice") (nlk:text "the client, by " dispatch-mode)]
      [else #f])))

(define (changes-to record arguments)
  (let* ([shown (lambda (value) (if (string? value) value (nlk:encode-json value)))]
         [change (lambda (key)
                   (nlk:text key ": " (if (nlk:json-has? record key) (shown (nlk:json-ref record key)) "none")
                             " → " (shown (nlk:json-ref arguments key))))]
         [changed (differences record (values-in arguments))])
    (if (null? changed) "none" (nlk:join (map change changed) "; "))))

(define (describe-new-document arguments)
  (with-json arguments (client-name status)
    (nlk:json-present "client" client-name
                      "status" (or status "draft")
                      "lines" (lines-of arguments)
                      "total" (estimated-total arguments))))

(define (describe-new-schedule arguments)
  (let ([id (nlk:json-ref arguments "clientId")])
    (nlk:json-present "client" (title-of id (with-handler (lambda (problem) #f) (fetch-record "get_client" id)))
                      "billed" (nlk:json-ref arguments "frequency")
                      "lines" (lines-of arguments)
                      "total" (estimated-total arguments))))

(define (priced? document)
  (any (nlk:field "unitPrice") (items-of document)))

(define (reprices? record arguments)
  (or (priced? arguments)
      (and (priced? record) (first-of arguments '("taxRate" "irpfRate" "equivalenceSurchargeRate" "discountRate")))))
