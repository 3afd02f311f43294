;; A query on a custom field often finds nothing for want of the right name. Up to two corrected ones follow it.

;; What a search finds, with `attempts` where a correction was tried.
;; Under an OR, one term's hits would hide that another had failed, so every correction is tried.
(define (query-with-corrections filters query)
  (let* ([terms (if query (custom-terms query) '())]
         [try (lambda (attempt) (run-attempt filters attempt (pair? terms)))]
         [attempts (if (pair? terms) (corrections query terms) '())]
         [as-asked (list (try (list query #f)))])
    (outcome-of (if (and query (nlk:match "\\bOR\\b" query))
                    (append (reverse (map try attempts)) as-asked)
                    (until-found try attempts as-asked))
                terms)))

;; What each attempt found, the latest first.
(define (until-found try attempts tried)
  (if (or (null? attempts) (pair? (list-of (car tried) "results")))
      tried
      (until-found try (cdr attempts) (cons (try (car attempts)) tried))))

;; An attempt is (query check), where check picks the true hits out of those of a wider query.
(define (run-attempt filters attempt may-be-refused)
  (let ([query (car attempt)]
        [check (cadr attempt)])
    (rescuing (lambda (problem) (and may-be-refused ((answered 400) problem)))
              (lambda ()
                (let ([found (search-all filters query)])
                  (if check (nlk:json-set (narrowed found check) "checked_locally" #t) found)))
              (lambda (reason) (nlk:json-object "query" query "refused" reason)))))

(define most-from-one-search 300)

;; Freshdesk gives only so many from one search. Past that, each priority is searched by itself.
(define (search-all filters query)
  (let* ([search (lambda (filters) (freshdesk:query-tickets (nlk:json-present "filters" filters "query" query)))]
         [found (search filters)]
         [with-priority (lambda (code) (search (cons (nlk:json-object "priority" code) filters)))])
    (with-json found (truncated results)
      (if (and truncated
               (>= (length results) most-from-one-search)
               (not (any (nlk:field "priority") filters)))
          (rescuing any-problem
                    (lambda () (with-results-of (map with-priority '(4 3 2 1)) found))
                    (lambda (reason) found))
          found))))

;; A search's answer, with the results of others added to its own.
(define (with-results-of others found)
  (with-json found (total truncated of)
    (let* ([all (append-map (lambda (search) (list-of search "results")) (cons found others))]
           [results (nlk:unique-by (nlk:field "id") all)])
      (nlk:json-set found
                    "results" results
                    "total" (max total (length results))
                    "truncated" (and truncated
                                     (< (length results) (or of total)))))))

;; A search's answer with only the results that keep? takes. `of` stays the number that Freshdesk had.
(define (narrowed found keep?)
  (let* ([all (nlk:json-ref found "results")]
         [results (filter keep? all)])
    (nlk:json-merge (nlk:json-object "read" (length all) "of" (nlk:json-ref found "total"))
                    found
                    (nlk:json-object "results" results "total" (length results)))))

(define (outcome-of tried terms)
  (let* ([ran (find (lambda (found) (not (nlk:json-ref found "refused"))) tried)]
         [is-empty (every (lambda (found) (null? (list-of found "results"))) tried)]
         [refusal (nlk:json-ref (last tried) "refused")]
         [summary (lambda (found) (nlk:json-pick found "query" "total" "checked_locally" "refused"))])
    ;; For a field that doesn't exist, as in subject:'fax', "none found" would be untrue.
    (when (or (not ran) (and refusal is-empty (not (every (nlk:field "field") terms))))
      (nlk:fail :rejected
                (nlk:text "custom_query: " refusal ". For words in a ticket, use search_tickets.\n" (describe-fields))))
    (nlk:json-merge (with-results-of tried ran)
                    (nlk:json-present "attempts" (and (pair? (cdr tried)) (map summary (reverse tried)))
                                      "fields" (and (pair? terms) is-empty (describe-fields))))))

;;; The corrected queries

(define (corrections query terms)
  (let ([renamed (rewritten query terms exact-term)]
        [widened (rewritten query terms wide-term)])
    (append (if (equal? renamed query) '() (list (list renamed #f)))
            (if (equal? widened renamed) '() (list (list widened (lambda (ticket) (meets-query? query terms ticket))))))))

(define (rewritten query terms rewrite)
  (rewrite-pieces query-piece query
                  (lambda (piece . groups)
                    (let ([term (term-written piece terms)])
                      (if term (rewrite term) piece)))))

(define (exact-term term)
  (with-json term (field literal written)
    (if (and field literal)
        (nlk:text (nlk:json-ref field "name") ":" literal)
        written)))

;; Newer text fields answer only to custom_string, which names no field. For others there is no term at all.
(define (wide-term term)
  (with-json term (field literal)
    (cond
      [(not (widens? term)) (exact-term term)]
      [(and literal (or (not field) (searchable? field))) (nlk:text "custom_string:" literal)]
      [else "created_at:>'2010-01-01'"])))

(define (widens? term)
  (with-json term (field literal)
    (or (not literal)
        (and (starts-with? literal "'")
             (or (not field) (not (searchable? field)) (equal? (nlk:json-ref field "type") "text"))))))
