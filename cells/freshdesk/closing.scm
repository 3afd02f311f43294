;; What Freshdesk would refuse is refused here, so that nobody is asked in vain.

;; Where a built-in field is in a ticket.
(define built-in-members
  (nlk:json-object "ticket_type" "type" "group" "group_id" "agent" "responder_id"
                   "product" "product_id" "company" "company_id"))

(define (ends? changes)
  (with-json changes (status) (member status ending-statuses)))

(define (custom-fields-of ticket)
  (or (nlk:json-ref ticket "custom_fields") (nlk:json-object)))

(define (check-closing ticket changes)
  (let* ([custom (nlk:json-merge (custom-fields-of ticket) (custom-fields-of changes))]
         [missing (if (ends? changes) (filter (lambda (field) (lacking? field ticket custom)) (account-fields)) '())])
    (unless (null? missing)
      (refuse "Freshdesk won't resolve or close this ticket without " (nlk:join (map describe-field missing) ", ")
              ". Give a custom field in freshdesk_update_ticket's custom_fields; set any other in Freshdesk"))))

;; A field in a section is needed only where that section is shown, which Freshdesk alone knows.
(define (lacking? field ticket custom)
  (with-json field (name default required-for-closure section-mappings)
    (and required-for-closure
         (not (pair? section-mappings))
         (cond
           [(nlk:json-ref built-in-members name) => (lambda (member) (not (nlk:json-ref ticket member)))]
           [default #f]
           [else (member (nlk:json-ref custom name) '(#f ""))]))))

(define (describe-field field)
  (with-json field (name label choices)
    (nlk:text name " (" label (if (pair? choices) (nlk:text ": one of " (nlk:join choices ", ")) "") ")")))

(define (check-custom-fields changes)
  (nlk:json-map check-choice (custom-fields-of changes)))

(define (check-choice name value)
  (with-json (field-named name) (choices)
    (when (and value (pair? choices) (not (member value choices)))
      (refuse (nlk:encode-json value) " isn't a choice of " (describe-field (field-named name))))))
