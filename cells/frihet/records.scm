;; Which record a write is about, and how that record is read.

;; (noun, the read that shows it, the writes that are about one)
(define subjects
  (map (lambda (row) (list (car row) (symbol->string (cadr row)) (names (cddr row))))
       '(("invoice" get_invoice
          update_invoice delete_invoice send_invoice mark_invoice_paid duplicate_invoice create_credit_note
          apply_late_fee send_einvoice face_submit ticketbai_submit ksef_submit verifactu_resubmit)
         ("quote" get_quote update_quote delete_quote send_quote)
         ("client" get_client update_client delete_client)
         ("contact" list_client_contacts delete_client_contact)
         ("note" list_client_notes delete_client_note)
         ("expense" get_expense update_expense delete_expense)
         ("product" get_product update_product delete_product)
         ("vendor" get_vendor update_vendor delete_vendor)
         ("webhook" get_webhook update_webhook delete_webhook test_webhook)
         ("deposit" get_deposit update_deposit delete_deposit apply_deposit refund_deposit)
         ("sale" get_sale refund_sale)
         ("kitchen ticket" get_kitchen_ticket update_kitchen_ticket)
         ("transaction" list_transactions categorize_transaction match_transaction_to_invoice)
         ("time entry" get_time_entry update_time_entry delete_time_entry)
         ("schedule" get_recurring_invoice
          update_recurring_invoice pause_recurring_invoice resume_recurring_invoice delete_recurring_invoice
          run_recurring_now)
         ("member" list_team_members update_team_member_role remove_team_member)
         ("leave" leave_list leave_approve leave_reject leave_cancel))))

(define (subject-of name)
  (find (lambda (subject) (member name (caddr subject))) subjects))

(define id-members '("id" "invoiceId" "templateId" "transactionId" "memberId" "leaveId" "contactId" "noteId"))

(define (first-of object keys)
  (let ([key (find (lambda (key) (nlk:json-ref object key)) keys)])
    (and key (nlk:json-ref object key))))

(define (id-in arguments)
  (first-of arguments id-members))

;; What a second try would share with the first, however it was worded: the record, or whom a new one is for.
(define (target-of call)
  (let* ([name (operation-of call)]
         [arguments (arguments-of call)]
         [key (target-member name)])
    (or (id-in arguments)
        (and key (comparable (nlk:json-ref arguments key))))))

(define (target-member name)
  (if (equal? name "create_expense")
      "amount"
      (nlk:json-ref (schema-of name) "required" 0)))

(define (comparable value)
  (cond
    [(string? value) (nlk:squeeze (nlk:fold value))]
    [(number? value) (money value)]
    [else #f]))

;;; Reading

(define (fetch name arguments)
  (unless (equal? (class-of name) "read")
    (nlk:fail :failed (nlk:text "Frihet no longer marks " name " as read-only")))
  (let ([found (nlk:json-ref (read-frihet name arguments) "structured")])
    (unless (nlk:json-object? found)
      (nlk:fail :failed (nlk:text name " answered without structured content")))
    found))

;; The record, or #f where Frihet says that there is none.
(define (fetch-record reader id)
  (with-handler (lambda (problem)
                  (if (string-contains? (error-object-message problem) "Error: Resource not found")
                      #f
                      (raise problem)))
    (fetch reader (nlk:json-object "id" id))))

;; The record that a write is about, or #f where there is none.
(define (subject-record name arguments)
  (let ([reader (cadr (subject-of name))]
        [id (id-in arguments)])
    (if (starts-with? reader "get_")
        (fetch-record reader id)
        (scan reader arguments (lambda (rows) (find (lambda (row) (equal? (nlk:json-ref row "id") id)) rows))))))

;; The members by which both a write and a list say where a record belongs.
(define owner-members '("clientId" "projectId" "employeeId" "propertyId" "workspaceId" "parentType" "parentId"))

(define most-pages 10)

;; The first thing that (pick rows) finds on a page of the list, or #f once the list has ended.
(define (scan lister arguments pick)
  (scan-from 0 1 lister arguments pick))

(define (scan-from offset pages lister arguments pick)
  (let* ([page (fetch lister (page-request lister arguments offset))]
         [rows (or (first-of page '("data" "messages"))
                   (nlk:fail :failed (nlk:text lister " answered without rows")))]
         [seen (+ offset (length rows))])
    (cond
      [(pick rows)]
      [(or (null? rows) (not (more-rows? page seen))) #f]
      [(and (< pages most-pages) (takes? lister "offset")) (scan-from seen (+ pages 1) lister arguments pick)]
      [else (nlk:fail :failed (nlk:text "it isn't among the first " seen " rows of " lister))])))

(define (page-request lister arguments offset)
  (let ([wanted (nlk:json-set (apply nlk:json-pick arguments owner-members) "limit" 100 "offset" offset)])
    (apply nlk:json-pick wanted (filter (lambda (key) (takes? lister key)) (nlk:json-keys wanted)))))

(define (more-rows? page seen)
  (or (first-of page '("nextCursor" "hasMore"))
      (< seen (or (nlk:json-ref page "total") 0))))
