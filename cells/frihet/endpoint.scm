;; The endpoint: where it is, what it advertises, and what its answers mean.

(define frihet-url "https://mcp.frihet.io/mcp")

(define (api-key)
  (or (setting :api-key) (setting :api-key-env)))

;; The address, or #f if the key mustn't be sent there.
(define (endpoint)
  (let* ([written (trim (or (setting :mcp-url) ""))]
         [parts (nlk:parse-url written)])
    (and parts
         (not (nlk:match "[?#*{]" written))
         (nlk:text (nlk:json-ref parts "origin") (nlk:json-ref parts "path")))))

(define (check-url settings)
  (unless (endpoint)
    (nlk:text "mcp_url must be an https address, or http on loopback, with no user name, query or dot segment, "
              "since the key is sent there")))

;;; What it advertises

;; An object with each operation under its name.
(define (advertised)
  (or (nlk:state-ref "advertised") (freshly-advertised)))

;; Each way in starts with this, so that the list is dropped every five minutes.
(define (forget-old-list)
  (nlk:remember "dropped" 300 (lambda () (nlk:state-set! "advertised" #f) #t)))

(define (freshly-advertised)
  (let* ([tools (with-handler explain-door (nlk:mcp-tools (endpoint) :timeout (setting :timeout-seconds)))]
         [entry (lambda (tool)
                  (list (nlk:json-ref tool "name") (nlk:json-pick tool "description" "inputSchema" "annotations")))]
         [operations (nlk:pairs->json (map entry tools))])
    (nlk:state-set! "advertised" operations)
    operations))

(define (operation-named name)
  (or (nlk:json-ref (nlk:state-ref "advertised") name)
      (nlk:json-ref (freshly-advertised) name)
      (let ([near (take (nlk:nearest name (nlk:json-keys (advertised))) 5)])
        (nlk:fail :invalid-arguments
                  (nlk:text "Frihet has no operation " (nlk:excerpt name 80) ". "
                            (if (null? near) "" (nlk:text "The nearest are " (nlk:join near ", ") ". "))
                            "The operation `operations` lists them all")))))

(define (takes? name member)
  (nlk:json-has? (schema-of name) "properties" member))

(define (schema-of name)
  (or (nlk:json-ref (operation-named name) "inputSchema") (nlk:json-object)))

;;; Calls

(define (call-frihet name arguments seconds reads?)
  (with-handler explain-door (nlk:mcp-call (endpoint) name arguments :timeout seconds :only-reads reads?)))

(define (read-frihet name arguments)
  (let ([result (call-frihet name arguments (setting :timeout-seconds) #t)])
    (when (nlk:json-ref result "is_error")
      (nlk:fail (if (upstream-trouble? result) :failed :rejected) (own-words result)))
    result))

;; The endpoint waits 25 s for the API behind it, and giving up sooner would leave the outcome in doubt.
(define (write-frihet name arguments)
  (let ([result (call-frihet name arguments (max 30 (setting :timeout-seconds)) #f)])
    (cond
      [(not (nlk:json-ref result "is_error")) result]
      ;; The host takes any failure after a 2xx for an unclear outcome, and has the write looked for.
      [(upstream-trouble? result) (nlk:fail :failed (own-words result))]
      [else (nlk:fail-unwritten :rejected (own-words result))])))

;;; Refusals

;; Whether an error leaves it open that the operation ran: a time-out, a 5xx, or a fault after the work.
(define (upstream-trouble? result)
  (let ([text (nlk:json-ref result "text")])
    (or (any (lambda (flag) (nlk:json-ref result "meta" (nlk:text "io.frihet/" flag)))
             '("operationOutcomeUnknown" "transportOutcomeUnknown" "operationMayHaveCompleted"))
        (and (not (nlk:match "^MCP error -32602: (Input|Tool|Invalid)" text))
             (nlk:match words-of-trouble text)))))

(define words-of-trouble
  (nlk:text "(?i)(error|status|http):? (408|5[0-9][0-9])\\b|timed? ?-?out|internal (server )?error|bad gateway|"
            "service unavailable|could not (complete or )?confirm|unexpected error|output validation"))

(define (wrong-key? words)
  (string-contains? words "Error: Authentication failed"))

(define (own-words result)
  (let ([words (nlk:excerpt (nlk:squeeze (nlk:json-ref result "text")) 2000)])
    (nlk:text "Frihet answered: " words (if (wrong-key? words) (nlk:text " " (key-advice)) ""))))

(define (status-of problem)
  (nlk:error-answer problem "status"))

(define (explain-door problem)
  (if (equal? (status-of problem) 401)
      (nlk:fail :rejected (nlk:text (error-object-message problem) ". " (key-advice)) (nlk:json-object "status" 401))
      (raise problem)))

(define (key-advice)
  (nlk:text "Check the key in " (nlk:secret-source (api-key))
            ": it starts with fri_, and is made in Frihet's settings. /frihet setup has the steps"))
