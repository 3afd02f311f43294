;; One small read tells a wrong account, a wrong key and no network apart.

(define (test-connection)
  (define host (nlk:text (setting :account) ".freshdesk.com"))
  (guard (problem [else (trouble "no_network" (error-object-message problem))])
    (with-json (nlk:http :get (account-url "api/v2/agents/me") :timeout (setting :timeout)) (status json)
      (cond
        [(and (= status 200) (nlk:json-object? json))
         (with-json json (contact)
           (nlk:json-object "ok" #t "message" (nlk:text "connected to " host " as " (describe-person contact))))]
        [(member status '(401 403))
         (trouble "wrong_key" host " refused the key in " (nlk:secret-source (api-key))
                  ". Copy it again from Profile settings in Freshdesk")]
        [(= status 404) (trouble "wrong_account" "there is no account at " host ". Check domain")]
        [else
         (trouble "unavailable" "Freshdesk answered " status ", and not with the key's agent. Try again later")]))))

(define (trouble problem . words)
  (nlk:json-object "ok" #f "problem" problem "message" (apply nlk:text words)))
