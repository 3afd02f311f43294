;; Three separate verdicts. Frihet's door checks only a key's prefix, so a wrong key can
;; list the operations, and only a real read shows that the key is good.

(define-verb (doctor)
  "Test the route to Frihet, the key and the list of operations, and say how to mend what fails."
  :effect :read
  :always #t
  (examine))

;; A verdict has `passed` and `evidence`. One that failed by itself has `problem` and `fix` too.
(define (passed evidence) (nlk:json-object "passed" #t "evidence" evidence))
(define (untried why) (nlk:json-object "passed" #f "evidence" (nlk:text "not tried, as " why)))
(define (failed problem evidence fix) (nlk:json-object "passed" #f "evidence" evidence "problem" problem "fix" fix))
(define (unavailable evidence) (failed "unavailable" evidence "Try again later"))
(define (wrong-key evidence) (failed "wrong_key" evidence (key-advice)))
(define (passed? verdict) (nlk:json-ref verdict "passed"))

(define (examine)
  (let* ([route (check-route)]
         [no-route (untried "the endpoint wasn't reached")]
         [tools (if (passed? route) (check-operations) no-route)]
         [key (cond
                [(passed? tools) (check-key)]
                [(equal? (nlk:json-ref tools "problem") "wrong_key") tools]
                [(passed? route) (untried "there is no operation to try it on")]
                [else no-route])]
         [trouble (find (nlk:field "problem") (list route tools key))]
         [evidence (nlk:field "evidence")]
         [each (lambda (part)
                 (nlk:json-object "endpoint_reachable" (part route) "authenticated" (part key) "tools_available" (part tools)))]
         [message (if trouble
                      (nlk:text (evidence trouble) ". " (nlk:json-ref trouble "fix"))
                      (nlk:text "ready: " (evidence tools) ", and the key works"))])
    (nlk:json-merge (each passed?)
                    (nlk:json-object "evidence" (each evidence) "ok" (not trouble) "message" message)
                    (nlk:json-pick (or trouble nothing) "problem" "fix"))))

(define (check-route)
  (if (nlk:why-not-started)
      (failed "not_started" (nlk:text "not tried, as the cell hasn't started: " (nlk:why-not-started)) "/frihet setup has the steps")
      (with-handler (lambda (problem) (failed "no_route" (error-object-message problem) "Check that this machine can reach mcp_url"))
        (judge-knock (knock)))))

;; An initialize without the key.
(define (knock)
  (let* ([client (nlk:json-object "name" "cellsh" "version" "doctor")]
         [params (nlk:json-object "protocolVersion" "2025-11-25" "capabilities" nothing "clientInfo" client)])
    (nlk:http :post (endpoint) :anonymous #t :timeout (setting :timeout-seconds)
              :headers (nlk:json-object "accept" "application/json, text/event-stream")
              :json (nlk:json-object "jsonrpc" "2.0" "id" 0 "method" "initialize" "params" params))))

(define (judge-knock response)
  (with-json response (status text json)
    (let* ([body (or text (nlk:encode-json json))]
           [answered (nlk:text (endpoint) " answered " status)])
      (cond
        [(= status 401) (passed "it answered 401 to a request without the key, which is the healthy answer")]
        [(and (= status 200) (string-contains? body "protocolVersion")) (passed "it opened a session without the key")]
        [(or (= status 429) (>= status 500)) (unavailable answered)]
        [else (failed "not_mcp" (nlk:text answered ", and not as an MCP endpoint does")
                      "Check mcp_url, and whether a proxy or a sign-in page is in the way")]))))

(define (check-operations)
  (forget-old-list)
  (with-handler (lambda (problem)
                  (if (member (status-of problem) '(401 403))
                      (wrong-key (nlk:text "the endpoint turned the key away with a " (status-of problem)))
                      (unavailable (error-object-message problem))))
    (let ([count (length (nlk:json-keys (freshly-advertised)))])
      (if (> count 0)
          (passed (nlk:text count " operations are advertised"))
          (failed "no_tools" "the endpoint advertises no operations"
                  "Check that mcp_url is the whole address and that the key's account has API access, or ask Frihet's support")))))

(define (check-key)
  (let ([name (small-read)])
    (if name
        (with-handler (lambda (problem) (judge-read name (error-object-message problem)))
          (read-frihet name (nlk:json-present "limit" (and (takes? name "limit") 1)))
          (passed (nlk:text name " answered with the key")))
        (failed "no_read" "no known read is advertised to try the key on" "Check that mcp_url is Frihet or a copy of it"))))

;; The endpoint answers list_tool_groups and search_tools by itself, whatever the key.
(define (small-read)
  (find (lambda (name) (and (offered? name) (read? name) (not (target-member name))))
        (cons "list_invoices" (lset-difference equal? reads '("list_tool_groups" "search_tools")))))

(define (judge-read name words)
  (cond
    [(wrong-key? words) (wrong-key (nlk:text "the door let the key in, but " name " answered that authentication failed"))]
    [(string-contains? words "Access denied")
     (failed "no_access" (nlk:text "the key isn't allowed to run " name) "Make a key that may read, in Frihet's settings")]
    [else (unavailable (nlk:text name " failed: " words))]))
