;; How a write is taken back: an update by another with the old values, and a new record by deleting it.

(define (reverse-of name arguments before answered)
  (define record (or (nlk:json-ref answered "creditNote") answered))
  (cond
    [(equal? name "pause_recurring_invoice") (frihet-step "resume_recurring_invoice" (identifiers-in arguments))]
    [(equal? name "resume_recurring_invoice") (frihet-step "pause_recurring_invoice" (identifiers-in arguments))]
    [(sets-values? name) (and before (restoring name arguments before record))]
    [(remover-of name) (removing (remover-of name) arguments record)]
    [else "Frihet has no way to take it back"]))

(define (frihet-step name arguments [expected nothing])
  (nlk:step "frihet_mcp" (nlk:json-object "operation" name "arguments" arguments) :if expected :within "arguments"))

(define (identifiers-in arguments) (apply nlk:json-pick arguments id-members))

;; Frihet takes no null: "" clears a text, 0 a rate that is otherwise none, and nothing any other value.
(define (restoring name arguments before record)
  (define (old key)
    (cond
      [(nlk:json-has? before key) (list key (nlk:json-ref before key))]
      [(member key '("discountRate" "irpfRate" "equivalenceSurchargeRate")) (list key 0)]
      [else (and (string? (nlk:json-ref arguments key))
                 (null? (nlk:schema-problems (or (nlk:json-ref (schema-of name) "properties" key) nothing) ""))
                 (list key ""))]))
  (define restored (nlk:pairs->json (filter-map old (nlk:json-keys before))))
  (define keys (nlk:json-keys restored))
  (define required (apply nlk:json-pick arguments (required-by name)))
  (define stuck (lset-difference equal? (nlk:json-keys before) keys))
  (list (and (pair? keys)
             (frihet-step name
                          (nlk:json-merge required (identifiers-in arguments) restored)
                          (apply nlk:json-pick (nlk:json-merge arguments (or record nothing)) keys)))
        (and (pair? stuck) (nlk:text "Frihet can't empty " (nlk:join stuck ", ") " again"))))

;; Deleting an issued document would cancel it, which is another act and no undo.
(define (removing remover arguments record)
  (with-json record (id status)
    (cond
      [(not (offered? remover)) (nlk:text "this Frihet has no " remover)]
      [(not id) "Frihet's answer didn't name the new record"]
      [(and (removes-document? remover) (not (member status '(#f "draft"))))
       "it has been issued, and can only be cancelled or credited"]
      [else (frihet-step remover
                         (nlk:json-set (if (takes? remover "clientId") (nlk:json-pick arguments "clientId") nothing)
                                       (find (lambda (key) (takes? remover key)) id-members) id)
                         (if (removes-by-id? remover) (last-change record) nothing))])))

(define (last-change record) (nlk:json-pick record "updatedAt"))
