;; How a write is taken back: an update by another with the old values, and a new record by deleting it.

;; (the write that makes a record, the one that deletes it, the members that say where it belongs)
(define removers
  (map names
       '((create_invoice delete_invoice) (duplicate_invoice delete_invoice) (create_credit_note delete_invoice)
         (create_quote delete_quote) (create_client delete_client) (create_expense delete_expense)
         (create_product delete_product) (create_vendor delete_vendor) (create_webhook delete_webhook)
         (create_deposit delete_deposit) (create_time_entry delete_time_entry)
         (create_recurring_invoice delete_recurring_invoice) (leave_request_create leave_cancel)
         (create_client_contact delete_client_contact clientId) (create_client_note delete_client_note clientId))))

(define (reverse-of name arguments before answered)
  (define record (or (nlk:json-ref answered "creditNote") answered))
  (cond
    [(equal? name "pause_recurring_invoice") (frihet-step "resume_recurring_invoice" (identifiers-in arguments))]
    [(equal? name "resume_recurring_invoice") (frihet-step "pause_recurring_invoice" (identifiers-in arguments))]
    [(sets-values? name) (and before (restoring name arguments before record))]
    [(assoc name removers) => (lambda (row) (removing (cadr row) (apply nlk:json-pick arguments (cddr row)) record))]
    [else "Frihet has no way to take it back"]))

(define (frihet-step name arguments [expected (nlk:json-object)])
  (nlk:step "frihet_mcp" (nlk:json-object "operation" name "arguments" arguments) :if expected :within "arguments"))

(define (identifiers-in arguments)
  (apply nlk:json-pick arguments id-members))

;; Frihet takes no null: "" clears a text, 0 a rate that is otherwise none, and nothing any other value.
(define (restoring name arguments before record)
  (define (old key)
    (cond
      [(nlk:json-has? before key) (list key (nlk:json-ref before key))]
      [(member key '("discountRate" "irpfRate" "equivalenceSurchargeRate")) (list key 0)]
      [else (and (string? (nlk:json-ref arguments key))
                 (null? (nlk:schema-problems (or (nlk:json-ref (schema-of name) "properties" key) (nlk:json-object)) ""))
                 (list key ""))]))
  (define restored (nlk:pairs->json (filter-map old (nlk:json-keys before))))
  (define keys (nlk:json-keys restored))
  (define required (apply nlk:json-pick arguments (or (nlk:json-ref (schema-of name) "required") '())))
  (define stuck (lset-difference equal? (nlk:json-keys before) keys))
  (list (and (pair? keys)
             (frihet-step name
                          (nlk:json-merge required (identifiers-in arguments) restored)
                          (apply nlk:json-pick (nlk:json-merge arguments (or record (nlk:json-object))) keys)))
        (and (pair? stuck) (nlk:text "Frihet can't empty " (nlk:join stuck ", ") " again"))))

;; Deleting an issued document would cancel it, which is another act and no undo.
(define (removing remover owner record)
  (with-json record (id status)
    (cond
      [(not (nlk:json-has? (advertised) remover)) (nlk:text "this Frihet has no " remover)]
      [(not id) "Frihet's answer didn't name the new record"]
      [(and (member remover '("delete_invoice" "delete_quote")) (not (member status '(#f "draft"))))
       "it has been issued, and can only be cancelled or credited"]
      [else (frihet-step remover
                         (nlk:json-set owner (id-member-of remover) id)
                         (if (and (removes? remover) (read-by-id? remover)) (last-change record) (nlk:json-object)))])))

(define (id-member-of name)
  (find (lambda (key) (takes? name key)) id-members))

(define (last-change record)
  (nlk:json-pick record "updatedAt"))
