;; The account's fields. What Freshdesk would refuse is refused here, so that nobody is asked in vain.

(define (custom-fields-of ticket)
  (or (nlk:json-ref ticket "custom_fields") (nlk:json-object)))

(define (value-at object key)
  (if (nlk:json-has? object key) (nlk:json-ref object key) nlk:null))

;; Each level of a nested field is a field, with the names of those `above` it.
(define (custom-fields)
  (append-map levels-of (remove (nlk:field "default") (account-fields))))

(define (levels-of field)
  (let ([levels (cons field (nlk:sort-by (nlk:field "level") (or (nlk:json-ref field "nested_ticket_fields") '())))])
    (map (lambda (level depth)
           (nlk:json-merge field (nlk:json-pick level "name" "label") (nlk:json-object "above" (map (nlk:field "name") (take levels depth)))))
         levels
         (iota (length levels)))))

;; What a field offers, given the values of those above it. #f if it takes anything.
(define (choices-of field values)
  (let* ([as-object (lambda (choices) (if (and (pair? choices) (every nlk:json-object? choices)) (apply nlk:json-merge choices) choices))]
         [under (lambda (name choices) (as-object (or (and (nlk:json-object? choices) (nlk:json-ref choices (nlk:text (nlk:json-ref values name)))) '())))]
         [choices (fold under (as-object (nlk:json-ref field "choices")) (or (nlk:json-ref field "above") '()))])
    (if (nlk:json-object? choices) (nlk:json-keys choices) choices)))

(define (describe-field field)
  (with-json field (name label choices)
    (nlk:text name " (" label (if (pair? choices) (nlk:text ": one of " (nlk:join choices ", ")) "") ")")))

;; The choice as the account spells it.
(define (chosen what wanted choices)
  (or (find (lambda (choice) (equal? choice wanted)) choices)
      (find (lambda (choice) (equal? (tidy choice) (tidy wanted))) choices)
      (refuse (nlk:encode-json wanted) " isn't a choice of " what ". "
              (if (null? choices) "Give the level above it first, or null" (nlk:text "Use one of " (nlk:join choices ", "))))))

(define (chosen-type wanted)
  (chosen "type" wanted (or (nlk:json-ref (field-named "ticket_type") "choices") '())))

;;; Custom fields

;; Given by label or name, and returned by name. (present) gives the ticket's own values.
(define (checked-custom-fields given present)
  (let* ([fields (custom-fields)]
         [named (nlk:pairs->json (map (lambda (key) (list (field-meant key fields) (value-at given key))) (nlk:json-keys given)))]
         [is-touched (lambda (field) (with-json field (name above) (any (lambda (key) (member key (nlk:json-keys named))) (cons name above))))]
         [touched (filter is-touched fields)]
         [is-nested (any (lambda (field) (pair? (nlk:json-ref field "above"))) touched)]
         [check (lambda (field values)
                  (with-json field (name) (if (nlk:json-has? values name) (nlk:json-set values name (checked-value field values)) values)))])
    (apply nlk:json-pick (fold check (nlk:json-merge (if is-nested (present) (nlk:json-object)) named) touched) (nlk:json-keys named))))

(define (field-meant key fields)
  (let* ([having (lambda (member) (filter (lambda (field) (equal? (plain (nlk:json-ref field member)) (plain key))) fields))]
         [found (if (pair? (having "name")) (having "name") (having "label"))]
         [listing (lambda (fields) (nlk:join (map (lambda (field) (describe-field (nlk:json-without field "choices"))) fields) ", "))])
    (cond
      [(null? found) (refuse "custom_fields: the account has no field " (nlk:encode-json key) ". It has " (listing fields))]
      [(pair? (cdr found)) (refuse "custom_fields: several have the label " (nlk:encode-json key) ". Name one of " (listing found))]
      [else (nlk:json-ref (car found) "name")])))

(define (checked-value field values)
  (with-json field (name type)
    (let* ([value (nlk:json-ref values name)]
           [choices (choices-of field values)]
           [what (describe-field (nlk:json-without field "choices"))]
           [as (lambda (type fits? words)
                 (let ([fitted (nlk:schema-fit (nlk:json-object "type" type) value)])
                   (if (fits? fitted) fitted (refuse what " takes " words ", and not " (nlk:encode-json value)))))])
      (cond
        [(list? choices) (if (list? value) (map (lambda (one) (chosen what one choices)) value) (chosen what value choices))]
        [(equal? type "custom_checkbox") (as "boolean" boolean? "true or false")]
        [(equal? type "custom_number") (as "integer" exact-integer? "a whole number")]
        [(equal? type "custom_decimal") (as "number" number? "a number")]
        [(equal? type "custom_date") (day what (nlk:text value))]
        [else (if (number? value) (nlk:text value) value)]))))

;;; Fields that must be filled

;; Where a built-in field is in a ticket.
(define built-in-members
  (nlk:json-object "ticket_type" "type" "group" "group_id" "agent" "responder_id"
                   "product" "product_id" "company" "company_id"))

(define (ends? changes)
  (with-json changes (status) (member status ending-statuses)))

(define (with-changes ticket changes)
  (nlk:json-set (nlk:json-merge ticket changes) "custom_fields" (nlk:json-merge (custom-fields-of ticket) (custom-fields-of changes))))

(define (check-closing ticket changes)
  (when (ends? changes)
    (check-filled (with-changes ticket changes) "required_for_closure" "resolve or close")))

(define (check-filled ticket requirement deed)
  (let ([missing (filter (lambda (field) (and (nlk:json-ref field requirement) (lacking? field ticket))) (account-fields))])
    (unless (null? missing)
      (refuse "Freshdesk won't " deed " this ticket without " (nlk:join (map describe-field missing) ", ")
              ". Give a custom field in custom_fields, and a type, an agent or a group beside that"))))

;; A field in a section is needed only where that section is shown, which Freshdesk alone knows.
(define (lacking? field ticket)
  (with-json field (name default section-mappings)
    (cond
      [(pair? section-mappings) #f]
      [(nlk:json-ref built-in-members name) => (lambda (member) (not (nlk:json-ref ticket member)))]
      [default #f]
      [else (member (nlk:json-ref (custom-fields-of ticket) name) '(#f ""))])))
