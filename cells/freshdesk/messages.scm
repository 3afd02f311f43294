;; Notes and replies. A body is plain text, and reads in Freshdesk exactly as it was given.

;; Freshdesk's codes for where a conversation and a ticket came from.
(define note-source 2)
(define web-chat-source 15)

(define-contract note-request
  (:doc "Add a private note to a ticket. The customer doesn't see it.")
  ("ticket_id" :integer :required #t :min 1)
  ("body" :text :required #t :doc "plain text"))

(define (add-private-note args)
  (post-message args "notes" #t (nlk:json-set (html-body args) "private" #t)))

(define (find-note args sent-at)
  (find-message args #t sent-at))

(define-contract reply-request
  (:doc "Email a reply to a ticket's customer. It can't be recalled, so a person approves it.")
  ("ticket_id" :integer :required #t :min 1)
  ("body" :text :required #t :doc "plain text"))

(define (reply-to-ticket args)
  (let ([body (if (web-chat? (nlk:json-ref args "ticket_id")) (chat-body args) (html-body args))])
    (post-message args "reply" #f body)))

(define (find-reply args sent-at)
  (find-message args #f sent-at))

(define (describe-reply args)
  (let* ([ticket (ticket-with-requester (nlk:json-ref args "ticket_id"))]
         [copies (or (nlk:json-ref ticket "reply_cc_emails") (nlk:json-ref ticket "cc_emails"))])
    (nlk:state-set! "previewed" (nlk:json-pick ticket "id" "source"))
    (nlk:json-present "ticket" (ticket-title ticket)
                      "to" (describe-person (nlk:json-ref ticket "requester"))
                      "cc" (and (pair? copies) (nlk:join copies ", ")))))

;; A ticket's source never changes, so the one that the preview saw saves a request.
(define (web-chat? id)
  (let* ([previewed (nlk:state-ref "previewed")]
         [ticket (if (equal? id (nlk:json-ref previewed "id")) previewed (record (fetch "tickets" id)))])
    (equal? (nlk:json-ref ticket "source") web-chat-source)))

(define (html-body args)
  (nlk:json-object "body" (nlk:text->html (nlk:json-ref args "body"))))

(define (chat-body args)
  (let ([text (nlk:json-object "type" "text" "data" (nlk:json-object "content" (nlk:json-ref args "body")))])
    (nlk:json-object "structured_body" (nlk:json-object "body_contents" (list text)))))

(define (expected-message args private?)
  (nlk:json-object "private" private? "body_text" (nlk:json-ref args "body")))

;; No conversation can be fetched by its id, so the read-back goes through the thread.
(define (post-message args kind private? body)
  (let* ([ticket-id (nlk:json-ref args "ticket_id")]
         [created (send :post (list "tickets" ticket-id kind) body)])
    (read-back created
               (expected-message args private?)
               (lambda () (with-id (nlk:json-ref created "id") (thread-of ticket-id))))))

(define (find-message args private? sent-at)
  (made-by-this-write (filter (if private? note? reply?) (thread-of (nlk:json-ref args "ticket_id")))
                      (nlk:json-set (expected-message args private?) "user_id" (own-agent-id))
                      sent-at))

(define (note? conversation)
  (equal? (nlk:json-ref conversation "source") note-source))

(define (reply? conversation)
  (not (or (note? conversation) (nlk:json-ref conversation "incoming"))))
