;; Which record a write is about, and how that record is read.

;; (noun, the read that shows it, the writes that are about one)
(define subjects
  (map (lambda (row) (list (car row) (symbol->string (cadr row)) (names (cddr row))))
       '(("invoice" get_invoice
          update_invoice delete_invoice issue_invoice send_invoice mark_invoice_paid duplicate_invoice
          create_credit_note apply_late_fee send_einvoice face_submit ticketbai_submit ksef_submit verifactu_resubmit)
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
    (if (read-by-id? name)
        (fetch-record reader id)
        (scan reader arguments (lambda (rows) (find (lambda (row) (equal? (nlk:json-ref row "id") id)) rows))))))

(define (unreadable? name arguments)
  (with-handler (lambda (problem) #t) (subject-record name arguments) #f))

(define (read-by-id? name)
  (starts-with? (cadr (subject-of name)) "get_"))

;; The members by which both a write and a list say where a record belongs.
(define owner-members '("clientId" "projectId" "employeeId" "propertyId" "workspaceId" "parentType" "parentId"))

(define most-pages 10)

;; The first thing that (pick rows) finds on a page of the list, or #f once the list has ended.
(define (scan lister arguments pick)
  (scan-from (nlk:json-object) 0 1 lister arguments pick))

;; A page may be short, or empty, and still have a cursor: Frihet searches only so many records at a time.
(define (scan-from place passed pages lister arguments pick)
  (let* ([page (fetch lister (page-request lister arguments place))]
         [rows (or (rows-in page) (nlk:fail :failed (nlk:text lister " answered without rows")))]
         [seen (+ passed (length rows))]
         [next (next-page lister page seen)])
    (cond
      [(pick rows)]
      [(not (more-rows? page seen)) #f]
      [(and next (< pages most-pages)) (scan-from next seen (+ pages 1) lister arguments pick)]
      [else (nlk:fail :failed (nlk:text "it isn't among the first " seen " rows of " lister))])))

(define (page-request lister arguments place)
  (let ([wanted (nlk:json-merge (apply nlk:json-pick arguments owner-members) (nlk:json-object "limit" 100) place)])
    (apply nlk:json-pick wanted (filter (lambda (key) (takes? lister key)) (nlk:json-keys wanted)))))

(define (rows-in page)
  (let ([rows (first-of page '("data" "messages"))])
    (and (list? rows) rows)))

(define (more-rows? page seen)
  (or (first-of page '("nextCursor" "hasMore" "truncated"))
      (< seen (or (nlk:json-ref page "total") 0))))

;; The arguments that go on from a page, or #f where the list takes none.
(define (next-page lister page seen)
  (with-json page (next-cursor)
    (cond
      [(and next-cursor (takes? lister "after"))
       (nlk:json-object "after" next-cursor)]
      [(and (takes? lister "offset") (pair? (rows-in page))) (nlk:json-object "offset" seen)]
      [else #f])))
