;; A local copy of one GitHub repository's issues, for search and SQL.

(define-cell backlog
  (:section ("token_env" :env :default "GITHUB_TOKEN" :doc "the variable that holds a personal access token")
            ("repo" :string :required #t :doc "as owner/name"))
  (:service "https://api.github.com" :bearer :token-env :shared #t :pages (:size ("per_page" 100)))
  (:for-model :untrusted "Issues' titles and bodies")
  (:mirror
   (:table "issues" ("id" :integer) ("number" :integer) ("title" :search 3) "state" "updated_at" ("body" :search 1))
   (:sync "issues" copy-issues :fills ("issues"))))

;; One step: the next page of what has changed. A pass starts at the last change that the one before it saw.
(define (copy-issues cursor share)
  (with-json cursor (since page)
    (with-json (GET-ALL "repos" (string-split (setting :repo) "/") "issues" :state "all" :sort "updated" :direction "asc"
                        :since (or since nlk:null) :page (or page 1) :PAGES 1)
               (rows truncated)
      (nlk:mirror-put! "issues" (remove (nlk:field "pull_request") rows))
      (let ([latest (if (null? rows) since (nlk:json-ref (last rows) "updated_at"))])
        (nlk:json-object "more" truncated
                         "cursor" (nlk:json-object "since" latest
                                                   "page" (if (and truncated (equal? latest since)) (+ (or page 1) 1) 1)))))))

(define-tool (find-issues [words :text :required #t])
  "Search the issues by plain words."
  :effect :read
  (nlk:mirror-search "issues" words :columns '("number" "title" "state")))

(define-tool (query [sql :text :required #t])
  "Run one SELECT on issues(number, title, state, updated_at, body)."
  :effect :read
  (nlk:mirror-query sql))
