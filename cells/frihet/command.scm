;; /frihet. Its status and setup make no request, and work before there is a key.
;; Nothing typed after it is echoed, since that is where a key gets pasted.

(define subcommands '("status" "doctor" "operations" "setup"))

(define (frihet-command text)
  (let* ([parts (nlk:match "(?s)^\\s*(\\S*)\\s*(.*)$" text)]
         [word (string-downcase (cadr parts))]
         [rest (caddr parts)])
    (cond
      [(equal? word "setup") (setup-steps (not (equal? rest "")))]
      [(equal? word "operations") (show-operations rest)]
      [(and (member word '("" "status")) (equal? rest "")) (show-status (status #f))]
      [(and (equal? word "doctor") (equal? rest "")) (show-verdicts (examine))]
      [else (nlk:fail :invalid-arguments
                      "write /frihet status, /frihet doctor, /frihet operations [WORD] or /frihet setup")])))

(define-verb (status)
  "The cell's own settings. It makes no request."
  :effect :read
  :always #t
  (nlk:json-object "started" (not (nlk:why-not-started))
                   "problem" (or (nlk:why-not-started) nlk:null)
                   "mcp_url" (or (endpoint) nlk:null)
                   "is_frihets_own_url" (equal? (endpoint) frihet-url)
                   "key_source" (if (api-key) (nlk:secret-source (api-key)) nlk:null)
                   "timeout_seconds" (or (setting :timeout-seconds) nlk:null)
                   "ask" (setting :ask)
                   "download_dir" (or (setting :download-dir) nlk:null)))

(define (show-status found)
  (let ([value (lambda (key) (nlk:json-ref found key))])
    (nlk:text "cell       " (if (value "started")
                                "started"
                                (nlk:text "not started: " (value "problem") ". See /frihet setup"))
              "\nurl        " (cond
                                [(not (value "mcp_url")) "not usable"]
                                [(value "is_frihets_own_url") (value "mcp_url")]
                                [else (nlk:text (value "mcp_url") " (not Frihet's own; the key is sent there)")])
              "\nkey        " (if (value "key_source") (nlk:text "from " (value "key_source")) "none")
              "\ntime-out   " (if (value "timeout_seconds") (nlk:text (value "timeout_seconds") " s") "not usable")
              "\nask        " (if (value "ask")
                                  "a person approves what can't be undone"
                                  "off: what can't be undone runs when the call carries confirm")
              "\ndownloads  " (or (value "download_dir") "not usable"))))

(define (show-verdicts found)
  (with-json found (evidence ok fix)
    (let ([line (lambda (label key)
                  (nlk:text label (if (nlk:json-ref found key) "yes  " "no   ")
                            (nlk:json-ref evidence key) "\n"))])
      (nlk:text (line "endpoint reachable  " "endpoint_reachable")
                (line "authenticated       " "authenticated")
                (line "tools available     " "tools_available")
                (if ok "Frihet is ready." (nlk:text "To fix: " fix "."))))))

(define (show-operations word)
  (when (nlk:why-not-started)
    (nlk:fail :failed
              (nlk:text "the frihet cell hasn't started: " (nlk:why-not-started) ". /frihet setup has the steps")))
  (let ([rows (operations-with word)])
    (if (null? rows) "Frihet advertises no such operation." rows)))

(define (setup-steps given-more?)
  (nlk:text (if given-more? not-kept "") steps))

(define not-kept
  "/frihet setup takes no argument. What you typed wasn't used or kept; a key never goes on this line.\n\n")

(define steps "1. In Frihet, open Settings and make an API key. It starts with fri_.
2. Put it in the variable FRIHET_API_KEY, outside cellsh. To keep it out of your shell's history:
     read -rs FRIHET_API_KEY && export FRIHET_API_KEY
   For another variable, or a private mirror, add a section to config.jsonc:
     \"frihet\": { \"api_key_env\": \"MY_KEY\", \"mcp_url\": \"https://mirror.example/mcp\" }
3. Start cellsh again, so that it sees the variable. /frihet status shows where the key came from.
4. Run /frihet doctor. Its three verdicts should be yes.")
