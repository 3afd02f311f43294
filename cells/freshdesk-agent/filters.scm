;; Search by fields. Freshdesk's search has no company, agent's name or order, so those are done here.

(define-tool (search-by-filters [status (:integer :text)]
                                [priority (:integer :text)]
                                [company (:integer :text)]
                                [agent (:integer :text)]
                                [tags :array :of :text]
                                [created-after :text :doc "a day or a timestamp, included"]
                                [custom-query :text :doc "such as cf_plan:'Pro'"]
                                [limit :integer :default 20 :min 1 :max 300]
                                [sort-by :text :default "priority" :options ("priority" "created_at" "updated_at" "due_by" "status")]
                                [sort-order :text :default "desc" :options ("asc" "desc")])
  "Filter and sort tickets. Takes codes or names. No filter means Open."
  :name "search_tickets_advanced"
  :effect :read
  (step
    (let* ([names (account-names)]
           [since (time-of created-after)]
           [filters (filters-of args since names)]
           [query (and custom-query (enclosable custom-query))]
           [answer (lambda (found) (sorted-answer found args names))])
      (cond
        [company (with-company company (lambda (company) (answer (search-company company filters query since))))]
        [(or query (pair? filters)) (answer (search-since filters query since))]
        [else (answer (query-with-corrections (list (nlk:json-object "status" "Open")) #f))]))))

;; One object for each clause of the search.
(define (filters-of args since names)
  (let* ([agent (nlk:json-ref args "agent")]
         [single (nlk:json-merge (freshdesk:codes (nlk:json-pick args "status" "priority"))
                                 (nlk:json-present "agent_id" (and agent (agent-id agent names))
                                                   "created_after" (and since (substring since 0 10))))])
    (append (nlk:json-map nlk:json-object single)
            (map (lambda (tag) (nlk:json-object "tag" tag)) (list-of args "tags")))))

(define (time-of text)
  (cond
    [(not text) #f]
    [(nlk:time (trim text))]
    [else (nlk:fail :invalid-arguments
                    (nlk:text "created_after: expected a day such as 2026-01-31, or a timestamp such as "
                              "2026-01-31T09:00:00+01:00, got " (nlk:encode-json text)))]))

;; Freshdesk searches by whole days in UTC, so the hours of the first day are checked here.
(define (search-since filters query since)
  (let ([found (query-with-corrections filters query)])
    (if (and since (not (ends-with? since "T00:00:00Z")))
        (narrowed found (lambda (ticket) (opened-since? since ticket)))
        found)))

;; The query goes between brackets, and must not be able to close them or the quotes around it all.
(define (enclosable written)
  (let* ([one-line (nlk:replace "[[:cntrl:]]" written " ")]
         [query (trim (nlk:replace "^\\s*\"([^\"]*)\"\\s*$" one-line "${1}"))])
    (when (or (nlk:match "^$|[\"\\\\]" query) (not (balanced? (nlk:replace "'[^']*'|[^()']" query ""))))
      (nlk:fail :invalid-arguments
                (nlk:text "custom_query: its brackets and single quotes must pair up, with no double quotes or "
                          "backslashes. Write it as cf_plan:'Pro' OR cf_seats:>5, "
                          "with a space for an apostrophe in a field's choice")))
    query))

(define (balanced? brackets)
  (or (equal? brackets "")
      (and (string-contains? brackets "()") (balanced? (string-replace brackets "()" "")))))

;; A listing can be had by company and search can't, so search is used only where a query needs it.
(define (search-company company filters query since)
  (nlk:json-set
   (if query
       (narrowed (search-since filters query since) (belongs-to company))
       (let ([found (company-tickets company since
                                     (lambda (ticket) (every (lambda (clause) (meets? clause ticket)) filters)))])
         (with-json found (tickets partial)
           (nlk:json-present "results" tickets
                             "total" (length tickets)
                             "partial" partial))))
   "company" (choice-name company)))

(define (meets? clause ticket)
  (let* ([key (car (nlk:json-keys clause))]
         [value (nlk:json-ref clause key)])
    (cond
      [(equal? key "created_after") #t]
      [(equal? key "tag") (any (lambda (tag) (alike? tag value)) (list-of ticket "tags"))]
      [else (equal? (nlk:json-ref ticket (if (equal? key "agent_id") "responder_id" key)) value)])))

(define (sorted-answer found args names)
  (with-json args (limit sort-by sort-order)
    (let* ([results (nlk:unique-by (nlk:field "id") (nlk:json-ref found "results"))]
           [tickets (take (in-order results sort-by sort-order) limit)]
           [fetched (and (<= limit (setting :freshdesk-auto-fetch-count))
                         (auto-fetch (most-urgent-first tickets) names))]
           [partial (sentences (nlk:json-ref found "partial") (shortfall found) (nlk:json-ref fetched "partial"))])
      (nlk:json-merge (nlk:json-pick found "company" "query" "checked_locally" "attempts" "fields" "total")
                      (nlk:json-present "partial" partial
                                        "details" (nlk:json-ref fetched "details")
                                        "tickets" (in-brief tickets names))))))

;; Tickets without the field come last either way, and equals newest first.
(define (in-order tickets key order)
  (let* ([has-key? (lambda (ticket) (nlk:json-has? ticket key))]
         [is-rising (equal? order "asc")]
         [rank (lambda (ticket) (list (nlk:json-ref ticket key) (* (if is-rising -1 1) (nlk:json-ref ticket "id"))))]
         [rising (nlk:sort-by rank (filter has-key? tickets))])
    (append (if is-rising rising (reverse rising)) (remove has-key? tickets))))

(define (shortfall found)
  (with-json found (truncated read results of total)
    (and truncated
         (nlk:text "Freshdesk gave only " (or read (length results))
                   " of the " (or of total)
                   " that it found, so the sorting and any check here cover only those. Add a filter."))))
