;; A ticket in brief and in full, and its thread.

(define (brief ticket names)
  (with-json ticket (id subject status priority responder-id)
    (nlk:json-merge
     (nlk:json-object "id" id
                      "subject" (or subject "(no subject)")
                      "status" (or (discarded-as ticket) (name-for names "status" status))
                      "priority" (name-for names "priority" priority)
                      "agent" (name-for names "agent" responder-id))
     (nlk:json-pick ticket "created_at" "updated_at" "tags" "excerpt" "archived")
     (discard-marks ticket))))

;; A ticket in the trash or marked as spam keeps the status that it had, which no longer means anything.
(define (discarded-as ticket)
  (with-json ticket (deleted spam)
    (cond
      [deleted "Deleted"]
      [spam "Spam"]
      [else #f])))

(define (discard-marks ticket)
  (with-json ticket (deleted spam)
    (nlk:json-present "deleted" deleted "spam" spam)))

(define (in-brief tickets names)
  (map (lambda (ticket) (brief ticket names)) tickets))

;; Freshdesk gives most text twice, and the plain copy has lost its lines and links, and shows what was hidden.
(define (readable record key)
  (let ([html (nlk:json-ref record key)])
    (if html (nlk:html->text html) (text-of record (nlk:text key "_text")))))

(define (in-full id with-thread names)
  (let ([ticket (freshdesk:full-ticket :ticket-id id :thread with-thread)])
    (with-json ticket (requester group-id type due-by custom-fields)
      (nlk:json-merge
       (brief ticket names)
       (nlk:json-present "requester" (nlk:json-ref requester "name")
                         "requester_email" (nlk:json-ref requester "email")
                         "company" (company-of ticket)
                         "group" (known-name names "group" group-id)
                         "type" type
                         "due_by" due-by
                         "description" (readable ticket "description")
                         "custom_fields" (filled custom-fields)
                         "attachments" (attachments-of ticket)
                         "thread" (and with-thread (digest ticket names)))))))

(define (company-of ticket)
  (or (and (setting :company-field) (nlk:json-ref ticket "custom_fields" (setting :company-field)))
      (nlk:json-ref ticket "company" "name")))

(define (filled fields)
  (and fields
       (apply nlk:json-pick fields (filter (lambda (key) (nlk:json-has? fields key)) (nlk:json-keys fields)))))

(define (attachments-of record)
  (let ([files (list-of record "attachments")])
    (and (pair? files) (map (lambda (file) (nlk:json-pick file "id" "name")) files))))

;; {details, partial}: the first few of the tickets in full, as far as the time allows.
(define (auto-fetch tickets names)
  (fetch-in-turn (take tickets (setting :freshdesk-auto-fetch-count)) names '()))

(define (fetch-in-turn tickets names details)
  (let ([fetched (and (pair? tickets)
                      (rescuing any-problem
                                (lambda () (in-full (nlk:json-ref (car tickets) "id") #t names))
                                (lambda (reason) reason)))])
    (if (nlk:json-object? fetched)
        (fetch-in-turn (cdr tickets) names (cons fetched details))
        (nlk:json-present "details" (reverse details) "partial" fetched))))

(define (most-urgent-first tickets)
  (reverse (nlk:sort-by (lambda (ticket) (list (or (nlk:json-ref ticket "priority") 0) (text-of ticket "created_at")))
                        tickets)))

;;; The thread

(define (kind-of entry)
  (with-json entry (source incoming private)
    (cond
      [(equal? source 8) "Forward"]
      [(equal? source 6) "Survey Comment"]
      [private "Internal Note"]
      [(equal? source 2) (if incoming "Customer Note" "Public Note")]
      [incoming "Customer Reply"]
      [else "Agent Reply"])))

(define (author-of entry ticket names)
  (let ([user (nlk:json-ref entry "user_id")])
    (or (and (equal? user (nlk:json-ref ticket "requester_id")) (nlk:json-ref ticket "requester" "name"))
        (known-name names "agent" user)
        (nlk:json-ref entry "from_email")
        (nlk:text "user " (or user "unknown")))))

(define (labelled entry ticket names)
  (nlk:json-present "at" (text-of entry "created_at")
                    "kind" (kind-of entry)
                    "from" (author-of entry ticket names)
                    "text" (readable entry "body")
                    "attachments" (attachments-of entry)))

(define digest-entries 5)
(define digest-characters 400)

(define (digest ticket names)
  (let* ([thread (list-of ticket "conversations")]
         [shortened (lambda (entry)
                      (let ([whole (labelled entry ticket names)])
                        (nlk:json-set whole "text" (nlk:excerpt (nlk:json-ref whole "text") digest-characters))))])
    (nlk:json-object "count" (length thread)
                     "kinds" (nlk:count-by kind-of thread)
                     "latest" (map shortened (reverse (take (reverse thread) digest-entries))))))

;;; The tools

(define-tool (get-details [ticket-id :integer :required #t :min 1] [include-conversations :boolean :default #t])
  "Get a ticket with its people by name, and a digest of its thread."
  :name "get_ticket_details"
  :effect :read
  (step (in-full ticket-id include-conversations (account-names))))

(define-tool (get-conversations [ticket-id :integer :required #t :min 1])
  "Get a ticket's whole thread, each entry with its kind and author."
  :name "get_ticket_conversations"
  :effect :read
  (step
    (let* ([names (account-names)]
           [ticket (freshdesk:full-ticket (nlk:json-set args "thread" #t))]
           [thread (list-of ticket "conversations")])
      (nlk:json-merge (nlk:json-object "ticket_id" (nlk:json-ref ticket "id") "subject" (text-of ticket "subject"))
                      (discard-marks ticket)
                      (nlk:json-object "conversations" (map (lambda (entry) (labelled entry ticket names)) thread))))))

(define-tool (list-recent [days :integer :default 7 :min 1 :max 3650])
  "List the tickets opened in the last days; the newest few in full."
  :name "list_recent_tickets"
  :effect :read
  (step
    (let* ([names (account-names)]
           [since (days-ago days)]
           [found (listed (nlk:json-object) since (lambda (ticket) #t))]
           [tickets (nlk:json-ref found "tickets")]
           [fetched (auto-fetch tickets names)])
      (with-json fetched (partial details)
        (nlk:json-present "opened_since" since
                          "total" (length tickets)
                          "partial" (sentences (nlk:json-ref found "partial") partial)
                          "details" details
                          "tickets" (in-brief tickets names))))))
