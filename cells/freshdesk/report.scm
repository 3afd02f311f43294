;; The week or the month in figures.

(define-verb (report [period :text :default "week" :options ("week" "month")])
  "The last 7 or 30 days: tickets opened and resolved, the backlog now, and median hours to a first response and to resolution."
  "In all, by group and by agent."
  :effect :read
  (let ([since (nlk:add-days (nlk:now) (if (equal? period "week") -7 -30))])
    (with-json (nlk:mirror-query report-rows :values (list since) :without '("archived tickets")) (rows as-of)
      (let ([by (lambda (column)
                  (nlk:sort-by (lambda (row) (- (nlk:json-ref row "opened")))
                               (nlk:json-map (lambda (name own) (figures column name own)) (nlk:group-by (nlk:field column) rows))))])
        (nlk:json-object "since" since "as_of" as-of
                         "in_all" (list (figures "period" period rows))
                         "by_group" (by "group")
                         "by_agent" (by "agent"))))))

(define report-rows
  "SELECT coalesce(agent, '(nobody)') AS agent, coalesce(team, '(none)') AS \"group\", created_at >= ?1 AS opened, unresolved,
          iif(first_responded_at >= ?1, unixepoch(first_responded_at) - unixepoch(created_at)) AS response,
          iif(resolved_at >= ?1, unixepoch(resolved_at) - unixepoch(created_at)) AS resolution
   FROM tickets WHERE unresolved OR max(created_at, coalesce(resolved_at, ''), coalesce(first_responded_at, '')) >= ?1")

(define (figures key name rows)
  (let ([resolutions (filter-map (nlk:field "resolution") rows)])
    (nlk:json-object key name
                     "opened" (nlk:sum-by (nlk:field "opened") rows)
                     "resolved" (length resolutions)
                     "backlog" (nlk:sum-by (nlk:field "unresolved") rows)
                     "response_h" (median-hours (filter-map (nlk:field "response") rows))
                     "resolution_h" (median-hours resolutions))))

(define (median-hours seconds)
  (let ([sorted (sort seconds <)]
        [count (length seconds)])
    (if (null? sorted)
        nlk:null
        (string->number (nlk:money (/ (+ (list-ref sorted (quotient (- count 1) 2)) (list-ref sorted (quotient count 2))) 7200) 1)))))
