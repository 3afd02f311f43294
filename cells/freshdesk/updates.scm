;; Changing a ticket's status or priority.

(define-tool (update-ticket [ticket-id :integer :required #t :min 1]
                            [status (:integer :text) :doc "a code or a name"]
                            [priority (:integer :text) :doc "1 to 4, or Low, Medium, High or Urgent"]
                            [custom-fields :object :doc "the fields that closing the ticket needs"]
                            (:any-of status priority custom-fields))
  "Change a ticket's status or priority."
  "Resolved and Closed can email the customer, so a person approves those."
  :effect (if (ends? args) :irreversible :write)
  :always-writes #t
  :repeatable #t
  :prepare (with-codes args)
  :target (ticket-target ticket-id)
  :preview (describe-update (live-ticket ticket-id "requester") args)
  :before (old-values (live-ticket ticket-id "requester") (changes-in args))
  :look-up (find-update (live-ticket ticket-id) (changes-in args) sent-at)
  :undo (and (pair? (nlk:json-keys before)) (restoring ticket-id before answer))
  (confirm-update (PUT "tickets" ticket-id (changes-in args)) (changes-in args)))

(define (changes-in args)
  (nlk:json-without args "ticket_id"))

(define (describe-update ticket changes)
  (define (change key)
    (and (nlk:json-has? changes key) (nlk:text (name-of key ticket) " → " (name-of key changes))))
  (define (custom name)
    (list name (nlk:text (nlk:encode-json (value-at (custom-fields-of ticket) name)) " → "
                         (nlk:encode-json (value-at (custom-fields-of changes) name)))))
  (check-custom-fields changes)
  (check-closing ticket changes)
  (with-json ticket (requester)
    (nlk:json-merge (nlk:json-present "ticket" (ticket-title ticket)
                                      "requester" (describe-person requester)
                                      "status" (change "status")
                                      "priority" (change "priority"))
                    (nlk:pairs->json (map custom (nlk:json-keys (custom-fields-of changes)))))))

;; What the record has where the changes differ from it.
(define (old-values record changes)
  (nlk:pairs->json (filter-map (lambda (key) (old-value key (value-at record key) (value-at changes key)))
                               (nlk:json-keys changes))))

(define (old-value key old new)
  (if (nlk:json-object? new)
      (let ([inner (old-values old new)])
        (and (pair? (nlk:json-keys inner)) (list key inner)))
      (and (not (equal? old new)) (list key old))))

(define (value-at object key)
  (if (nlk:json-has? object key) (nlk:json-ref object key) nlk:null))

;; What the update left in each field is what its undo expects to find.
(define (restoring ticket-id before ticket)
  (list (nlk:step "freshdesk_update_ticket" (nlk:json-set before "ticket_id" ticket-id) :if (as-left before ticket))
        (and (nlk:json-has? before "priority") "Freshdesk works the due date out from the priority, so a date set by hand stays lost")
        (and (nlk:json-has? before "status") (ends? ticket) "any mail that Freshdesk sent on closing it can't be recalled")))

(define (as-left before ticket)
  (define (custom name) (list (nlk:text "custom_fields/" name) (value-at (custom-fields-of ticket) name)))
  (nlk:json-merge (apply nlk:json-pick ticket (delete "custom_fields" (nlk:json-keys before)))
                  (nlk:pairs->json (map custom (nlk:json-keys (custom-fields-of before))))))

(define (confirm-update promised changes)
  (define ticket (read-back promised changes live-ticket))
  (with-json ticket (id differs)
    (when (and differs (or (equal? (nlk:json-keys differs) (nlk:json-keys changes)) (older? ticket promised)))
      ;; A ticket that was closed for a moment may have mailed its customer, so that stays in doubt.
      ((if (ends? changes) nlk:fail nlk:fail-unwritten)
       :failed
       (nlk:text "Freshdesk accepted the update, but ticket " id " doesn't show it: " differs
                 ". An automation may have set it back"))))
  ticket)

(define (older? ticket other)
  (string<? (updated-at ticket) (updated-at other)))

(define (updated-at ticket)
  (or (nlk:json-ref ticket "updated_at") ""))

(define (find-update ticket changes sent-at)
  (cond
    [(matches? ticket changes) ticket]
    [(and (ends? changes) (nlk:made-since? sent-at "" (updated-at ticket)))
     (nlk:fail :failed "the ticket has changed since, and may have been closed and reopened")]
    [else #f]))
