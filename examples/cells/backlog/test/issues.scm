(configure "repo" "acme/app")

(define (issue number title state)
  (nlk:json-object "id" number "number" number "title" title "state" state "updated_at" (nlk:text "2026-01-0" number "T09:00:00Z")))

(stub :get "/repos/acme/app/issues" :json (list (issue 1 "It crashes" "closed") (issue 2 "Slow start" "open"))
      :headers (nlk:json-object "link" "<https://api.github.com/repositories/5/issues?page=2>; rel=\"next\""))
(stub :get "/repos/acme/app/issues?since=2026-01-02T09:00:00Z" :json (list (issue 2 "Slow start" "open") (issue 3 "Crashed again" "open")))

(test "the first question fills the copy, and the next makes no request"
  (check-equal (map (nlk:field "number") (nlk:json-ref (backlog:find-issues "crashing") "rows")) '(3 1))
  (check-equal (nlk:json-ref (backlog:query "SELECT count(*) AS open FROM issues WHERE state = 'open'") "rows" 0 "open") 2)
  (check-equal (length (requests)) 2))
