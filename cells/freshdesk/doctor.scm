;; One small read tells a wrong account, a wrong key and no network apart.

(define (test-connection)
  (with-handler (lambda (problem) (trouble "no_network" (error-object-message problem)))
    (let* ([response (get (api-url '("agents" "me")))]
           [status (nlk:json-ref response "status")]
           [me (nlk:json-ref response "json")]
           [host (nlk:text (setting :account) ".freshdesk.com")])
      (cond
        [(and (= status 200) (nlk:json-object? me))
         (nlk:json-object "ok" #t
                          "message" (nlk:text "connected to " host " as "
                                              (describe-person (nlk:json-ref me "contact"))))]
        [(member status '(401 403))
         (trouble "wrong_key" host " refused the key in " (nlk:secret-source (api-key))
                  ". Copy it again from Profile settings in Freshdesk")]
        [(= status 404) (trouble "wrong_account" "there is no account at " host ". Check domain")]
        [else
         (trouble "unavailable" "Freshdesk answered " status ", and not with the key's agent. Try again later")]))))

(define (trouble problem . words)
  (nlk:json-object "ok" #f "problem" problem "message" (apply nlk:text words)))
