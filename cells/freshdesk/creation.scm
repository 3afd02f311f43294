;; Creating a ticket.

(define-contract new-ticket
  ("subject" :text :required #t :max 255)
  ("description" :text :required #t :doc "plain text")
  ("priority" (:integer :text) :required #t :doc "1 to 4, or Low, Medium, High or Urgent")
  ("status" (:integer :text) :required #t :doc "a code or a name, such as Open")
  ("email" :text :pattern "^\\s*[^@\\s]+@[^@\\s]+\\s*$" :doc "the requester's address")
  ("requester_id" :integer :min 1)
  (:one-of "email" "requester_id"))

(define-tool (create-ticket [fields new-ticket :required #t])
  "Create a ticket. Freshdesk may email the requester, so a person approves it."
  :effect :irreversible
  :prepare (nlk:json-object "fields" (with-plain-email (with-codes fields)))
  :target (with-json fields (email requester-id) (nlk:text "requester " (or email requester-id)))
  :preview (describe-creation fields)
  :look-up (find-ticket fields sent-at)
  :undo (list (removal "freshdesk_delete_ticket" answer "ticket_id" (nlk:json-ref answer "id"))
              "any mail that Freshdesk sent about it can't be recalled")
  (with-json fields (description)
    (read-back (POST "tickets" fields :description (nlk:text->html description))
               (expected-ticket fields)
               (lambda (id) (live-ticket id "requester")))))

;; Freshdesk keeps addresses in lower case, so two spellings are one requester.
(define (with-plain-email fields)
  (with-json fields (email)
    (if email (nlk:json-set fields "email" (string-downcase (trim email))) fields)))

(define (describe-creation fields)
  (check-closing fields fields)
  (with-json fields (subject email requester-id)
    (nlk:json-object "new ticket" subject
                     "to" (or email (describe-person (GET "contacts" requester-id)))
                     "status" (name-of "status" fields)
                     "priority" (name-of "priority" fields))))

(define (expected-ticket fields)
  (with-json fields (description email)
    (nlk:json-merge (nlk:json-without fields "description" "email")
                    (nlk:json-present "description_text" description
                                      "requester" (and email (nlk:json-object "email" email))))))

;; An automation may have changed the status or priority by now, so the words alone say which one it is.
(define (find-ticket fields sent-at)
  (let* ([expected (expected-ticket fields)]
         [found (made-by-this-write (tickets-of fields) (nlk:json-pick expected "subject" "description_text") sent-at)])
    (and found (with-differences found expected))))

;; Search lags, so this lists them. Freshdesk refuses to list for an address that it has never seen.
(define (tickets-of fields)
  (guard (problem [(equal? (nlk:error-answer problem "errors" 0 "field") "email") '()])
    (all-records "tickets" (nlk:json-pick fields "email" "requester_id") :include "description,requester")))
