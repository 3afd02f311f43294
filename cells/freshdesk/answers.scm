;; The knowledge base and canned responses, from the local copy.

(define-tool (find-answers [query :text :required #t] [ticket-id :integer :min 1 :doc "to fill placeholders from"])
  "Search articles and canned responses, and get their text. Only an article with a link may be shown to a customer."
  :effect :read
  (let* ([search (lambda (table . columns) (nlk:mirror-search table query :columns columns :limit 3))]
         [articles (search "articles" "title" "status" "visibility" "text")]
         [canned (nlk:json-ref (search "canned_responses" "title" "text") "rows")]
         [values (and ticket-id (placeholder-values (in-words (ticket-by-id ticket-id "requester,company"))))])
    (nlk:json-object "as_of" (nlk:json-ref articles "as_of")
                     "articles" (map article-found (nlk:json-ref articles "rows"))
                     "canned_responses" (map (lambda (response) (response-found response values)) canned))))

(define (article-found article)
  (with-json article (id status visibility)
    (nlk:json-merge (nlk:json-pick article "id" "title")
                    (cond
                      [(equal? status "Draft") (nlk:json-object "not_for_customers" "it is a draft")]
                      [(equal? visibility "Everyone") (nlk:json-object "link" (article-url id))]
                      [(equal? visibility "Signed in") (nlk:json-object "link" (article-url id) "needs_sign_in" #t)]
                      [else (nlk:json-object "not_for_customers" (nlk:text "it is only for " (string-downcase visibility)))])
                    (nlk:json-pick article "text"))))

(define (article-url id)
  (account-url (nlk:text "support/solutions/articles/" id)))

(define (response-found response values)
  (let* ([fill (lambda (whole name) (nlk:text (or (and name (nlk:json-ref values name)) whole)))]
         [pieces (nlk:match-all "(?s)\\{\\{\\s*([^{}]*?)\\s*\\}\\}|[^{]+|." (nlk:json-ref response "text"))]
         [text (nlk:join (map (lambda (piece) (apply fill piece)) pieces) "")]
         [unfilled (map car (nlk:match-all "\\{\\{[^{}]*\\}\\}" text))])
    (nlk:json-merge (nlk:json-pick response "id" "title") (nlk:json-present "text" text "unfilled" (and (pair? unfilled) unfilled)))))

(define (placeholder-values ticket)
  (with-json ticket (id subject status priority agent group company requester requester-email)
    (let ([names (nlk:match "^(\\S+)\\s*(.*)$" (or requester ""))])
      (nlk:json-present "ticket.id" id "ticket.subject" subject "ticket.status" status "ticket.priority" priority
                        "ticket.url" (account-url (nlk:text "helpdesk/tickets/" id))
                        "ticket.agent.name" agent "ticket.group.name" group "ticket.company.name" company
                        "ticket.requester.name" requester "ticket.requester.email" requester-email
                        "ticket.requester.firstname" (and names (cadr names))
                        "ticket.requester.lastname" (and names (caddr names))))))

;;; Drafting

(define draft-status 1)

(define-verb (draft-article [folder (:integer :text) :required #t :doc "its id, or the name of one that has articles"]
                            [title :text :required #t :max 240]
                            [body :text :required #t]
                            [format :text :options ("text" "markdown")])
  "Add a draft to the knowledge base. No customer sees it until someone publishes it in Freshdesk."
  :effect :write
  :prepare (nlk:json-set args "folder" (folder-id folder))
  :target (nlk:text "folder " folder)
  :preview (nlk:json-object "folder" (nlk:json-ref (get-folder folder) "name"))
  :look-up (made-by-this-write (all-records "solutions" "folders" folder "articles") (nlk:json-pick args "title") sent-at)
  :undo (removal "freshdesk_delete_draft_article" answer "article_id" (nlk:json-ref answer "id"))
  (let* ([place (get-folder folder)]
         [article (read-back (POST "solutions" "folders" folder "articles" :title title :description (as-html args) :status draft-status)
                             (nlk:json-object "title" title "status" draft-status)
                             get-article)])
    (nlk:mirror-put! "articles" (list (article-row article place)))
    article))

(define-verb (delete-draft-article [article-id :integer :required #t :min 1])
  "Delete a draft article for good."
  :effect :irreversible
  :target (nlk:text "article " article-id)
  :preview (nlk:json-pick (draft-by-id article-id) "title")
  :before (nlk:json-pick (draft-by-id article-id) "updated_at")
  :look-up (guard (problem [(refused-with? problem 404) (article-gone article-id)]) (get-article article-id) #f)
  (DELETE "solutions" "articles" article-id)
  (article-gone article-id))

(define (article-gone id)
  (nlk:mirror-change! "DELETE FROM articles WHERE id = ?" id)
  (gone id))

(define (get-folder id) (nlk:record (GET "solutions" "folders" id)))
(define (get-article id) (nlk:record (GET "solutions" "articles" id)))

(define (draft-by-id id)
  (let ([article (get-article id)])
    (unless (equal? (nlk:json-ref article "status") draft-status)
      (refuse "article " id " has been published, and isn't deleted from here"))
    article))

(define (folder-id wanted)
  (if (integer? wanted)
      wanted
      (person-code "folder" wanted (map (lambda (row) (with-json row (folder-id folder) (list folder-id folder)))
                                        (select "SELECT DISTINCT folder_id, folder FROM articles")))))
