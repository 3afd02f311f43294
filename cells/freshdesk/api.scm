;; Requests. A path is a list such as ("tickets" 7 "notes"), and may end in a query object.

(define (api-url path)
  (apply nlk:url (account-url "api/v2") path))

(define (get url)
  (nlk:http :get url :timeout (setting :timeout)))

(define (fetch . path)
  (json-of (get (api-url path))))

(define (send method path body)
  (record (json-of (nlk:http method (api-url path) :json body :timeout (setting :timeout)))))

;; {rows, truncated}, in pages of 100.
(define (fetch-pages path query max-pages)
  (nlk:pages (lambda (url) (accepted (get url)))
             (api-url (append path (list (nlk:json-set query "per_page" 100))))
             max-pages))

;; Freshdesk serves no page after this one.
(define last-page 300)

(define (fetch-all path query)
  (let ([found (fetch-pages path query last-page)])
    (when (nlk:json-ref found "truncated")
      (nlk:fail :failed (nlk:text "there are more than " last-page " pages, which is all that Freshdesk serves")))
    (records (nlk:json-ref found "rows"))))

(define (json-of response)
  (nlk:response-json (accepted response)))

(define (record value)
  (unless (and (nlk:json-object? value) (integer? (nlk:json-ref value "id")))
    (unexpected "the record"))
  value)

(define (records value)
  (if (list? value) (map record value) (unexpected "the list of records")))

(define (unexpected what)
  (nlk:fail :failed (nlk:text "Freshdesk's answer isn't " what " that was expected. "
                              "Try again, and check for a proxy in the way")))

;;; Refusals

(define (accepted response)
  (let ([status (nlk:json-ref response "status")])
    (when (member status '(400 401 403 404 405 406 409 415 422))
      (nlk:fail :rejected
                (nlk:text "Freshdesk answered " status (own-words response) (advice status response))
                (nlk:json-present "status" status "errors" (field-errors response))))
    response))

(define (field-errors response)
  (let* ([body (nlk:json-ref response "json")]
         [errors (and (nlk:json-object? body) (nlk:json-ref body "errors"))])
    (and (list? errors) (filter nlk:json-object? errors))))

(define (own-words response)
  (let* ([parts (cons (summary-of response) (map describe-error (or (field-errors response) '())))]
         [words (filter (lambda (part) (and part (not (equal? part "")))) parts)])
    (if (null? words) "" (nlk:text ": " (nlk:join words "; ")))))

;; A wrong account, or a proxy, answers with a web page.
(define (summary-of response)
  (let ([body (nlk:json-ref response "json")]
        [page (nlk:excerpt (or (nlk:json-ref response "text") "") 20000)])
    (if (nlk:json-object? body)
        (or (nlk:json-ref body "description") (nlk:json-ref body "message"))
        (nlk:excerpt (nlk:squeeze (nlk:html->text page)) 200))))

(define (describe-error problem)
  (nlk:join (filter-map (lambda (key) (nlk:json-ref problem key)) '("field" "message")) ": "))

(define (advice status response)
  (cond
    [(= status 401) ". Check the API key, which is under Profile settings in Freshdesk"]
    [(= status 403) ". The key's agent isn't allowed to do this"]
    [(= status 404)
     (nlk:text " for " (nlk:json-ref (nlk:parse-url (nlk:json-ref response "url")) "path")
               ". Check the id, and that " (setting :account) " is the account's name")]
    [else ""]))

;; (work) or, where Freshdesk answers 404, (otherwise problem).
(define (unless-missing work otherwise)
  (with-handler (lambda (problem)
                  (if (equal? (nlk:error-answer problem "status") 404)
                      (otherwise problem)
                      (raise problem)))
    (work)))
