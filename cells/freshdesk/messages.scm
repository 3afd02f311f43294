;; Notes, replies and forwards. A body is plain text unless it says otherwise, and reads in Freshdesk as it was given.

;; Freshdesk's codes for where a conversation and a ticket came from.
(define note-source 2)
(define forward-source 8)
(define web-chat-source 15)

(define-tool (add-private-note [ticket-id :integer :required #t :min 1]
                               [body :text :required #t]
                               [files :array :of :file :doc "names in upload_dir or download_dir"]
                               [format :text :options ("text" "markdown")])
  "Add a private note to a ticket. The customer doesn't see it."
  :effect :write
  :prepare (checked-message args)
  :target (ticket-target ticket-id)
  :preview (describe-ticket ticket-id)
  :look-up (find-message ticket-id (message args #t) note? sent-at)
  :undo (removal "freshdesk_delete_note" answer "ticket_id" ticket-id "note_id" (nlk:json-ref answer "id"))
  (read-message-back ticket-id (message args #t) (POST "tickets" ticket-id "notes" (as-sent args) :private #t)))

(define-tool (reply-to-ticket [ticket-id :integer :required #t :min 1]
                              [body :text :required #t]
                              [cc :array :of :text]
                              [bcc :array :of :text]
                              [files :array :of :file :doc "names in upload_dir or download_dir"]
                              [format :text :options ("text" "markdown")])
  "Email a reply to a ticket's customer. It can't be recalled, so a person approves it."
  :effect :irreversible
  :prepare (with-usual-copies (checked-mail args))
  :target (ticket-target ticket-id)
  :preview (describe-reply (live-ticket ticket-id "requester") args)
  :look-up (find-message ticket-id (message args #f) reply? sent-at)
  :undo "the mail has been sent, and can't be recalled"
  (read-message-back ticket-id (message args #f) (POST "tickets" ticket-id "reply" (if (web-chat? ticket-id) (as-chat args) (as-sent args)))))

(define-tool (forward-ticket [ticket-id :integer :required #t :min 1]
                             [to :array :of :text :required #t :min 1]
                             [body :text :required #t]
                             [include-thread :boolean]
                             [include-files :boolean])
  "Email a ticket to someone else. Its thread and its files go along only if asked for. A person approves it."
  :effect :irreversible
  :prepare (checked-mail args)
  :target (ticket-target ticket-id)
  :preview (describe-forward (live-ticket ticket-id "requester") args)
  :look-up (find-message ticket-id (nlk:json-object "to_emails" to) (forward-of? body) sent-at)
  :undo "the mail has been sent, and can't be recalled"
  (read-message-back ticket-id
                     (nlk:json-object "to_emails" to)
                     (POST "tickets" ticket-id "forward" (as-sent args) :to-emails to
                           :include-quoted-text (and include-thread #t) :include-original-attachments (and include-files #t))))

;;; Before the question

(define most-file-bytes (* 20 1024 1024))

(define (upload-folders)
  (delete-duplicates (filter string? (list (setting :upload-dir) (setting :download-dir)))))

;; What is empty or the default is left out, so that it makes no other write.
(define (checked-message args)
  (with-json args (ticket-id files)
    (when (pair? files)
      (let ([held (nlk:sum-by (nlk:field "size") (append-map attachments-of (cons (live-ticket ticket-id) (thread-of ticket-id))))]
            [new (nlk:sum-by (nlk:field "bytes") files)])
        (when (> (+ held new) most-file-bytes)
          (refuse "files: Freshdesk takes 20 MB for a whole ticket. These have " new " bytes, and the ticket has " held
                  " already. Send fewer, or a link to them"))))
    (apply nlk:json-without args (filter (lambda (key) (member (nlk:json-ref args key) '(#f () "text"))) (delete "body" (nlk:json-keys args))))))

(define (checked-mail args)
  (let ([placeholder (nlk:match "\\{\\{[^{}]*\\}\\}" (nlk:json-ref args "body"))])
    (when placeholder
      (refuse "body: it still has the placeholder " (nlk:excerpt (car placeholder) 60) ". Put the real words there"))
    (checked-message (fold (lambda (key args) (if (nlk:json-has? args key) (nlk:json-set args key (checked-addresses key (nlk:json-ref args key))) args))
                           args
                           '("to" "cc" "bcc")))))

(define (checked-addresses what addresses)
  (delete-duplicates
   (map (lambda (address)
          (if (nlk:match "^[^\\s@,;<>\"]+@[^\\s@,;<>\"]+\\.[^\\s@,;<>\"]+$" (trim address))
              (string-downcase (trim address))
              (refuse what ": " (nlk:encode-json address) " isn't one email address. freshdesk_find_people finds a person's")))
        addresses)))

(define (usual-copies ticket)
  (with-json ticket (reply-cc-emails cc-emails) (or reply-cc-emails cc-emails '())))

;; A cc joins those that the ticket has. They are named too, so that whoever is approved is whoever gets it.
(define (with-usual-copies args)
  (with-json args (ticket-id cc)
    (if cc (nlk:json-set args "cc" (delete-duplicates (comparable "cc_emails" (append (usual-copies (live-ticket ticket-id)) cc)))) args)))

(define (describe-reply ticket args)
  (with-json args (cc bcc)
    (when (equal? (nlk:json-ref ticket "source") web-chat-source) (as-chat args))
    (nlk:state-set! "previewed" (nlk:json-pick ticket "id" "source"))
    (nlk:json-present "ticket" (ticket-title ticket)
                      "to" (describe-person (nlk:json-ref ticket "requester"))
                      "cc" (describe-addresses (or cc (usual-copies ticket)) ticket)
                      "bcc" (describe-addresses bcc ticket))))

(define (describe-forward ticket args)
  (with-json args (ticket-id to include-thread include-files)
    (nlk:json-object "ticket" (ticket-title ticket)
                     "to" (describe-addresses to ticket)
                     "thread" (if include-thread (nlk:text "goes along, with its " (length (thread-of ticket-id)) " messages") "stays here")
                     "files" (if (and include-files (pair? (attachments-of ticket)))
                                 (nlk:join (map (nlk:field "name") (attachments-of ticket)) ", ")
                                 "none"))))

(define (describe-addresses addresses ticket)
  (let* ([known (comparable "_emails" (filter string? (append (list (nlk:json-ref ticket "requester" "email"))
                                                             (usual-copies ticket)
                                                             (or (nlk:json-ref ticket "fwd_emails") '()))))]
         [marked (lambda (address) (if (member (car (comparable "_emails" (list address))) known) address (nlk:text address " (not on this ticket yet)")))])
    (and (pair? addresses) (nlk:join (map marked addresses) ", "))))

;;; What is sent

;; A ticket's source never changes, so the one that the preview saw saves a request.
(define (web-chat? ticket-id)
  (with-json (or (with-id ticket-id (list (nlk:state-ref "previewed"))) (live-ticket ticket-id)) (source)
    (equal? source web-chat-source)))

(define (as-html args)
  (with-json args (body format)
    (case format
      [("markdown") (nlk:markdown->html body)]
      [("html") body]
      [else (nlk:text->html body)])))

(define (as-sent args)
  (with-json args (cc bcc files)
    (nlk:json-present "body" (as-html args) "cc_emails" cc "bcc_emails" bcc "attachments" files)))

(define (as-chat args)
  (with-json args (body cc bcc files format)
    (when (or cc bcc files format)
      (refuse "this ticket is a web chat, which takes plain text alone. Leave cc, bcc, files and format out"))
    (let ([content (nlk:json-object "type" "text" "data" (nlk:json-object "content" body))])
      (nlk:json-object "structured_body" (nlk:json-object "body_contents" (list content))))))

;;; Whether it is there

;; What the stored conversation should have.
(define (message args private?)
  (with-json args (body format cc files)
    (nlk:json-merge (nlk:json-object "private" private?)
                    (if format (nlk:json-object "body" (as-html args)) (nlk:json-object "body_text" body))
                    (nlk:json-present "cc_emails" cc "attachments" (and files (map named-file files))))))

(define (named-file handle)
  (nlk:json-object "name" (car (nlk:match "[^/]*$" (nlk:json-ref handle "file")))))

;; No conversation can be fetched by its id, so the read-back goes through the thread.
(define (read-message-back ticket-id expected created)
  (read-back created expected (lambda (id) (with-id id (thread-of ticket-id)))))

;; The words say which one it is: Freshdesk may rename a file, or drop an address.
(define (find-message ticket-id expected kind? sent-at)
  (let ([found (made-by-this-write (filter kind? (thread-of ticket-id))
                                   (nlk:json-set (nlk:json-without expected "to_emails" "cc_emails" "attachments") "user_id" (own-agent-id))
                                   sent-at)])
    (and found (with-differences found expected))))

(define (note? conversation)
  (with-json conversation (source) (equal? source note-source)))

(define (reply? conversation)
  (with-json conversation (incoming) (not (or incoming (note? conversation)))))

;; The quoted thread may follow its own words.
(define (forward-of? words)
  (lambda (conversation)
    (with-json conversation (source body-text)
      (and (equal? source forward-source) (starts-with? (nlk:replace "\\s+" (or body-text "") "") (nlk:replace "\\s+" words ""))))))

;;; Editing a note

;; Only an undo has reason to give HTML, which could load or hide anything, so that asks.
(define-verb (edit-note [ticket-id :integer :required #t :min 1]
                        [note-id :integer :required #t :min 1]
                        [body :text :required #t]
                        [format :text :options ("text" "markdown" "html")])
  "Replace the words of a note."
  :effect (if (equal? format "html") :irreversible :write)
  :always-writes #t
  :repeatable #t
  :target (ticket-target ticket-id)
  :preview (nlk:json-object "ticket" ticket-id "in place of" (readable (the "note" note-id (notes-of ticket-id)) "body"))
  :before (nlk:json-pick (the "note" note-id (notes-of ticket-id)) "body")
  :look-up (let ([note (the "note" note-id (notes-of ticket-id))])
             (and (matches? note (as-sent args)) (begin (reread-thread! ticket-id) note)))
  :undo (nlk:step "freshdesk_edit_note" (nlk:json-set (nlk:json-merge args before) "format" "html") :if (nlk:json-pick answer "body"))
  (let ([edited (PUT "conversations" note-id (as-sent args))])
    (reread-thread! ticket-id)
    (read-message-back ticket-id (as-sent args) edited)))
