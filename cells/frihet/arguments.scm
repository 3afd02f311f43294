;; A call is checked before anything is asked or sent, and put in one form, so that
;; the gate and the journal know it again however it was written.

(define (operation-of call) (nlk:json-ref call "operation"))
(define (arguments-of call) (or (nlk:json-ref call "arguments") (nlk:json-object)))

(define (checked-call call)
  (forget-old-list)
  (let* ([name (operation-of call)]
         [arguments (if (local-operation? name) (arguments-of call) (with-references name (checked name (arguments-of call))))])
    (nlk:json-present "operation" name
                      "arguments" (with-address name arguments)
                      "unread" (removes-unread? name arguments)
                      "confirm" (and (not (setting :ask)) (nlk:json-ref call "confirm")))))

(define (checked name written)
  (let* ([unconfirmed (if (takes? name "confirm") (nlk:json-without written "confirm") written)]
         [schema (schema-of name)]
         [arguments (nlk:schema-fit schema (with-id name (without-blanks name unconfirmed)))]
         ;; The endpoint would drop an unknown member without a word.
         [problems (nlk:schema-problems schema (confirmed name arguments) :closed #t)])
    (unless (null? problems)
      (nlk:fail :invalid-arguments
                (nlk:text name " wasn't sent, as its arguments don't fit its schema: " (nlk:join problems " ")
                          " The schema is " (nlk:encode-json (callers-schema schema)))))
    arguments))

;; Some hosts send "" for each optional member. Only in an update does it mean something: it clears the value.
(define (without-blanks name arguments)
  (let* ([required (or (nlk:json-ref (schema-of name) "required") '())]
         [blank? (lambda (key) (and (equal? (nlk:json-ref arguments key) "") (not (member key required))))])
    (if (or (sets-values? name) (not (or (member name known-operations) (equal? (class-of name) "read"))))
        arguments
        (apply nlk:json-without arguments (filter blank? (nlk:json-keys arguments))))))

;; The arguments with the operation's own confirm, where it has one.
(define (confirmed name arguments)
  (if (takes? name "confirm") (nlk:json-set arguments "confirm" #t) arguments))

;; The schema, less the confirm that is the cell's to set.
(define (callers-schema schema)
  (with-json schema (properties required)
    (if (nlk:json-has? schema "properties" "confirm")
        (nlk:json-set schema
                      "properties" (nlk:json-without properties "confirm")
                      "required" (remove (lambda (key) (equal? key "confirm")) (or required '())))
        schema)))

;; For get_invoice, invoice_id stands for id.
(define (with-id name arguments)
  (let* ([alias (and (takes? name "id") (not (nlk:json-has? arguments "id")) (nlk:text (noun-of name) "_id"))]
         [id (and alias (not (takes? name alias)) (nlk:json-ref arguments alias))])
    (if id
        (nlk:json-merge (nlk:json-object "id" id) (nlk:json-without arguments alias))
        arguments)))

(define (noun-of name)
  (nlk:replace "^[a-z]+_|_(pdf|einvoice|paid|payment_link)$" name ""))
