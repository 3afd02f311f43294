;; Notes and replies. A body is plain text, and reads in Freshdesk exactly as it was given.

;; Freshdesk's codes for where a conversation and a ticket came from.
(define note-source 2)
(define web-chat-source 15)

(define-tool (add-private-note [ticket-id :integer :required #t :min 1] [body :text :required #t :doc "plain text"])
  "Add a private note to a ticket. The customer doesn't see it."
  :effect :write
  :target (ticket-target ticket-id)
  :preview (describe-ticket ticket-id)
  :look-up (find-message ticket-id (message body #t) note? sent-at)
  :undo (removal "freshdesk_delete_note" answer "ticket_id" ticket-id "note_id" (nlk:json-ref answer "id"))
  (read-message-back ticket-id (message body #t) (POST "tickets" ticket-id "notes" (html-body body) :private #t)))

(define-tool (reply-to-ticket [ticket-id :integer :required #t :min 1] [body :text :required #t :doc "plain text"])
  "Email a reply to a ticket's customer. It can't be recalled, so a person approves it."
  :effect :irreversible
  :target (ticket-target ticket-id)
  :preview (describe-reply (live-ticket ticket-id "requester"))
  :look-up (find-message ticket-id (message body #f) reply? sent-at)
  :undo "the mail has been sent, and can't be recalled"
  (read-message-back ticket-id
                     (message body #f)
                     (POST "tickets" ticket-id "reply" (if (web-chat? ticket-id) (chat-body body) (html-body body)))))

(define (describe-reply ticket)
  (with-json ticket (requester reply-cc-emails cc-emails)
    (define copies (or reply-cc-emails cc-emails))
    (nlk:state-set! "previewed" (nlk:json-pick ticket "id" "source"))
    (nlk:json-present "ticket" (ticket-title ticket)
                      "to" (describe-person requester)
                      "cc" (and (pair? copies) (nlk:join copies ", ")))))

;; A ticket's source never changes, so the one that the preview saw saves a request.
(define (web-chat? ticket-id)
  (with-json (or (with-id ticket-id (list (nlk:state-ref "previewed"))) (live-ticket ticket-id)) (source)
    (equal? source web-chat-source)))

(define (html-body text)
  (nlk:json-object "body" (nlk:text->html text)))

(define (chat-body text)
  (let ([content (nlk:json-object "type" "text" "data" (nlk:json-object "content" text))])
    (nlk:json-object "structured_body" (nlk:json-object "body_contents" (list content)))))

;; What the stored conversation should have.
(define (message text private?)
  (nlk:json-object "private" private? "body_text" text))

;; No conversation can be fetched by its id, so the read-back goes through the thread.
(define (read-message-back ticket-id expected created)
  (read-back created expected (lambda (id) (with-id id (thread-of ticket-id)))))

(define (find-message ticket-id expected kind? sent-at)
  (made-by-this-write (filter kind? (thread-of ticket-id)) (nlk:json-set expected "user_id" (own-agent-id)) sent-at))

(define (note? conversation)
  (with-json conversation (source) (equal? source note-source)))

(define (reply? conversation)
  (with-json conversation (incoming) (not (or incoming (note? conversation)))))
