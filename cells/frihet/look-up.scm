;; After an unclear outcome. A look-up returns the answer that the write would have had, or #f if
;; the write is certainly not there. Where it can't tell it raises, since #f can have a write sent again.

(define (find-write call sent-at)
  (let* ([name (operation-of call)]
         [arguments (arguments-of call)]
         [found (cond
                  [(assoc name creations) (find-creation name arguments sent-at)]
                  [(assoc name transitions) (find-transition name arguments sent-at)]
                  [(assoc name special-look-ups) ((cadr (assoc name special-look-ups)) arguments sent-at)]
                  [(removes? name) (find-deletion call sent-at)]
                  [(not (subject-of name)) (cannot-tell name)]
                  [(sets-values? name) (find-update name arguments)]
                  [else (cannot-tell name)])])
    (and found (answer (nlk:text "Found at Frihet:\n" (nlk:encode-json found :pretty #t)) found))))

(define (cannot-tell name)
  (nlk:fail :failed (nlk:text "no read of Frihet shows whether this " name " happened")))

;; Whether one of a record's times is this write's: no earlier than it, and no other write's.
(define (stamped-since? sent-at record keys)
  (let ([time (first-of record keys)])
    (and (string? time) (nlk:time time) (nlk:made-since? sent-at (nlk:json-ref record "id") time))))

;; The members of `expected` that the record doesn't have as they are there.
;; A false that was sent isn't shown by a member that is missing, whose default may be true.
(define (differences record expected)
  (remove (lambda (key)
            (let ([sent (nlk:json-ref expected key)])
              (and (same? sent (nlk:json-ref record key))
                   (or sent (equal? (nlk:json-has? expected key) (nlk:json-has? record key))))))
          (nlk:json-keys expected)))

(define (matches? record expected)
  (null? (differences record expected)))

(define (same? sent kept)
  (cond
    [(string? sent) (if (string? kept) (equal? (trim sent) (trim kept)) (and (not kept) (equal? sent "")))]
    [(number? sent) (and (number? kept) (= sent kept))]
    [(nlk:json-object? sent) (and (nlk:json-object? kept) (matches? kept sent))]
    [(list? sent) (and (list? kept) (= (length sent) (length kept)) (not (member #f (map same? sent kept))))]
    [else (equal? sent kept)]))

;; For objects, `same?` lets what is kept have more members. This doesn't.
(define (alike? one other)
  (and (same? one other) (same? other one)))

;; The arguments that a record then shows. A webhook's secret is never shown again.
(define (values-in arguments)
  (apply nlk:json-without arguments "secret" id-members))

;;; New records

;; (write, the list that shows it, the members that the rows of that list leave out)
(define creations
  (map names
       '((create_invoice list_invoices)
         (create_quote list_quotes)
         (create_expense list_expenses)
         (create_client list_clients)
         (create_product list_products)
         (create_vendor list_vendors)
         (create_webhook list_webhooks)
         (create_deposit list_deposits)
         (create_time_entry list_time_entries)
         (create_reservation list_reservations guest)
         (create_recurring_invoice list_recurring_invoices clientId startDate)
         (create_client_contact list_client_contacts clientId)
         (create_client_note list_client_notes clientId)
         (log_client_activity list_client_activities clientId)
         (invite_team_member list_team_members)
         (gestoria_message_send gestoria_messages_list workspaceId)
         (frihet_bank_rule_create frihet_bank_rules_list)
         (leave_request_create leave_list))))

(define (find-creation name arguments sent-at)
  (let* ([row (assoc name creations)]
         [shown (apply nlk:json-without (values-in arguments) (cddr row))]
         [unsaid (if (member name '("create_invoice" "create_quote"))
                     (nlk:json-object "status" "draft" "notes" "")
                     (nlk:json-object))])
    (find-new (cadr row) arguments sent-at
              (nlk:json-pick shown (or (target-member name) ""))
              (nlk:json-merge unsaid shown))))

;; The row made since `sent-at` that is as expected. An older one with the same words isn't it,
;; and nor is the record that it was made from, which may be from the same second.
;; A new one that is only `alike` may be this write as Frihet has reworded it, or someone else's.
(define (find-new lister arguments sent-at alike expected)
  (let* ([doubts '()]
         [source? (lambda (row) (and (id-in arguments) (equal? (nlk:json-ref row "id") (id-in arguments))))]
         [is-it? (lambda (row)
                   (let ([new (and (matches? row alike) (not (source? row)) (newness sent-at row))])
                     (when new
                       (set! doubts (cons (nlk:text lister " has " (nlk:json-ref row "id")
                                                    ", which may or may not be this write"
                                                    (if (string? new) (nlk:text ": " new) ""))
                                          doubts)))
                     (and (equal? new #t) (matches? row expected))))])
    (cond
      [(scan lister arguments (lambda (rows) (find is-it? rows)))]
      [(null? doubts) #f]
      [else (nlk:fail :failed (last doubts))])))

;; #t, #f, or why there is no telling. One such row mustn't end the search for another that is plainly it.
(define (newness sent-at row)
  (if (first-of row creation-times)
      (with-handler error-object-message (stamped-since? sent-at row creation-times))
      "it has no time"))

(define creation-times '("createdAt" "invitedAt" "timestamp"))

(define (find-duplicate arguments sent-at)
  (with-json arguments (id new-issue-date new-due-date)
    (let ([original (fetch-record "get_invoice" id)])
      (and original
           (find-new "list_invoices" original sent-at
                     (nlk:json-pick original "clientName")
                     (nlk:json-merge (nlk:json-pick original "clientName" "items")
                                     (nlk:json-present "status" "draft"
                                                       "issueDate" new-issue-date
                                                       "dueDate" new-due-date)))))))

(define (find-credit-note arguments sent-at)
  (let* ([expected (nlk:json-merge (nlk:json-object "originalInvoiceId" (nlk:json-ref arguments "invoiceId"))
                                   (nlk:json-pick arguments "reason" "reasonDescription" "issueDate"))]
         [note (find-new "list_invoices" arguments sent-at (nlk:json-object) expected)])
    (and note (nlk:json-object "success" #t "creditNote" note))))

;;; Records that change

(define (find-update name arguments)
  (when (nlk:json-has? arguments "secret") (cannot-tell name))
  (let ([record (subject-record name arguments)])
    (and record (matches? record (values-in arguments)) record)))

;; (write, the status that it leaves)
(define transitions
  (map names
       '((issue_invoice sent) (mark_invoice_paid paid) (apply_deposit applied) (refund_deposit refunded)
         (pause_recurring_invoice paused) (resume_recurring_invoice active)
         (leave_approve approved) (leave_reject rejected) (leave_cancel cancelled))))

(define (find-transition name arguments sent-at)
  (changed-to (nlk:json-set (nlk:json-pick arguments "paidDate") "status" (cadr (assoc name transitions)))
              name (subject-record name arguments) sent-at))

;; The record, if this write made it as expected. One that was so already is no evidence.
(define (changed-to expected name record sent-at)
  (let ([changed? (and record (stamped-since? sent-at record '("decidedAt" "updatedAt")))]
        [as-expected? (and record (matches? record expected))])
    (cond
      [(and changed? as-expected?) record]
      [(or changed? as-expected?) (cannot-tell name)]
      [else #f])))

(define (removes? name)
  (and (subject-of name) (nlk:match "^(delete|remove)_" name)))

;; That a record is gone shows a deletion only if it was there before. So a deletion is sent either just
;; after its record was seen, or marked `unread`. The mark is in the call, where the journal keeps it.
(define (removes-unread? name arguments)
  (and (removes? name) (unreadable? name arguments)))

(define (unread? call)
  (nlk:json-ref call "unread"))

;; Deleting an issued invoice or quote cancels it.
(define (find-deletion call sent-at)
  (let* ([name (operation-of call)]
         [id (id-in (arguments-of call))]
         [record (subject-record name (arguments-of call))])
    (cond
      [(and (not record) (unread? call))
       (nlk:fail :failed (nlk:text "Frihet has no " id " now, but it couldn't be read before, "
                                   "and may never have been there"))]
      [(not record) (nlk:json-object "success" #t "id" id "outcome" "deleted")]
      [(member name '("delete_invoice" "delete_quote"))
       (changed-to (nlk:json-object "status" "cancelled") name record sent-at)]
      [else #f])))

;; A status can be set to sent without any mail, so only the time of sending counts.
(define (find-sending name)
  (lambda (arguments sent-at)
    (let ([document (subject-record name arguments)])
      (cond
        [(or (not document) (equal? (nlk:json-ref document "status") "draft")) #f]
        [(stamped-since? sent-at document '("sentAt")) document]
        [else (cannot-tell name)]))))

(define (find-filing name reader)
  (lambda (arguments sent-at)
    (let ([filing (fetch reader (nlk:json-pick arguments "invoiceId"))])
      (if (stamped-since? sent-at filing '("lastSubmissionAt" "submittedAt")) filing (cannot-tell name)))))

(define (find-match arguments sent-at)
  (changed-to (nlk:json-object "matchedDocId" (nlk:json-ref arguments "documentId"))
              "match_transaction_to_invoice" (subject-record "match_transaction_to_invoice" arguments) sent-at))

;; A part of a sale can be refunded again and again, and the sale shows only the sum.
(define (find-refund arguments sent-at)
  (when (nlk:json-has? arguments "amountCents") (cannot-tell "refund_sale"))
  (changed-to (nlk:json-object "status" "refunded") "refund_sale" (subject-record "refund_sale" arguments) sent-at))

(define (find-persona arguments sent-at)
  (let ([onboarding (fetch "onboarding_status" (nlk:json-object))])
    (and (matches? onboarding arguments) onboarding)))

(define special-look-ups
  (list (list "duplicate_invoice" find-duplicate)
        (list "create_credit_note" find-credit-note)
        (list "send_invoice" (find-sending "send_invoice"))
        (list "send_quote" (find-sending "send_quote"))
        (list "verifactu_resubmit" (find-filing "verifactu_resubmit" "verifactu_status"))
        (list "ticketbai_submit" (find-filing "ticketbai_submit" "ticketbai_status"))
        (list "match_transaction_to_invoice" find-match)
        (list "refund_sale" find-refund)
        (list "onboarding_persona_set" find-persona)))
