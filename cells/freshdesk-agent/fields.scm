;; The account's custom fields, each as {name, label, type, choices}. Each level of a nested field is one.

(define (custom-fields)
  (append-map levels-of (remove (nlk:field "default") (freshdesk:ticket-fields))))

(define (levels-of field)
  (let* ([type (nlk:replace "^custom_|_field$" (text-of field "type") "")]
         [levels (cons field (nlk:sort-by (nlk:field "level") (list-of field "nested_ticket_fields")))]
         [choices (nlk:json-ref field "choices")])
    (map (lambda (level depth)
           (nlk:json-merge (nlk:json-pick level "name" "label")
                           (nlk:json-present "type" type
                                             "under" (and (> depth 0) (nlk:json-ref levels (- depth 1) "name"))
                                             "choices" (delete-duplicates (choices-at depth choices)))))
         levels
         (range 0 (length levels)))))

;; Choices are a list, or an object from each choice to those beneath it.
(define (choices-at depth choices)
  (cond
    [(not (nlk:json-object? choices)) (if (and (= depth 0) (list? choices)) (filter string? choices) '())]
    [(= depth 0) (nlk:json-keys choices)]
    [else (apply append (nlk:json-map (lambda (choice beneath) (choices-at (- depth 1) beneath)) choices))]))

(define (choice-like value field)
  (find (lambda (choice) (alike? choice value)) (list-of field "choices")))

(define (searchable? field)
  (member (nlk:json-ref field "type") '("text" "number" "checkbox" "dropdown")))

(define choices-shown 40)

(define (describe-field field)
  (with-json field (choices name type under)
    (let ([others (- (length choices) choices-shown)])
      (nlk:text "- " name " (" (text-of field "label") "): " type
                (if under (nlk:text ", under " under) "")
                (if (searchable? field) "" ", can't be searched")
                (if (null? choices) "" (nlk:text "; " (nlk:join (take choices choices-shown) " | ")))
                (if (> others 0) (nlk:text " and " others " more") "")))))

(define (describe-fields)
  (let ([fields (custom-fields)])
    (if (null? fields)
        "The Freshdesk account has no custom ticket fields."
        (nlk:text "Freshdesk's custom ticket fields, for custom_query (name:'text', name:7 or name:true). "
                  "One that can't be searched may still be named: "
                  "it is then checked among the tickets that the other filters find.\n"
                  (nlk:join (map describe-field fields) "\n")))))

(define (field-named name fields)
  (find (lambda (field) (equal? (nlk:json-ref field "name") name)) fields))
