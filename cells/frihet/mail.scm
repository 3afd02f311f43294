;; Where a document is mailed. The address is put in the call before the gate sees it,
;; so the one that a person approves is the one that is sent.

(define (mails? name) (member name '("send_invoice" "send_quote")))

;; Frihet mails the linked client's present address. The document's own clientEmail is frozen when it is made.
(define (client-address document)
  (and-let* ([client-id (nlk:json-ref document "clientId")]
             [address (nlk:json-ref (fetch-record "get_client" client-id) "email")])
    (and (string? address) (not (equal? (trim address) "")) (trim address))))

;; A call that is left without `to` is refused later, once the gate has had its say.
(define (with-address name arguments)
  (let ([address (and (mails? name) (not (nlk:json-has? arguments "to"))
                      (or-on-error #f (client-address (subject-record name arguments))))])
    (if address (nlk:json-set arguments "to" address) arguments)))

(define (refuse-if-unaddressed name arguments)
  (let ([to (nlk:json-ref arguments "to")])
    (cond
      [(not (mails? name)) #f]
      [(not to) (explain-no-address name arguments)]
      [(not (nlk:match "^[^\\s@]+@[^\\s@]+\\.[^\\s@]+$" (trim to)))
       (refuse name "\"" (nlk:excerpt to 80) "\" isn't one email address. Give one as `to`")])))

(define (explain-no-address name arguments)
  (let ([document (or (subject-record name arguments) (refuse-as-absent name arguments))])
    (when (client-address document)
      (fail :failed name " wasn't sent, as the client's email address couldn't be read. Try again"))
    (with-json document (client-id client-name client-email)
      (refuse name
              (if client-id
                  (nlk:text "the client " (or client-name client-id) " has no email address. Set one with update_client, or give `to`")
                  (nlk:text (id-in arguments) " is linked to no client, so it has no email address. Give `to`"))
              (text-if client-email ". It was made out to " client-email ", which may be out of date")))))

(define (describe-address document to)
  (let ([usual (or-on-error "an address that couldn't be read" (client-address document))])
    (nlk:text to (text-if (and usual (not (equal? (trim to) usual))) ", in place of " usual))))
