;; A query on a custom field often finds nothing for want of the right name. Up to two corrected ones follow it.

(define built-in-fields
  '("agent_id" "group_id" "priority" "status" "tag" "type" "due_by" "fr_due_by" "created_at" "updated_at"
    "custom_string"))

;; What freshdesk:query-tickets finds, with `attempts` where a correction was tried.
(define (query-with-corrections filters query)
  (let* ([terms (if query (custom-terms query) '())]
         [try (lambda (attempt) (run-attempt filters attempt (pair? terms)))]
         [as-asked (try (list query #f))])
    (outcome-of (until-found try (if (pair? terms) (corrections query terms) '()) (list as-asked)) terms)))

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
                (let ([found (freshdesk:query-tickets (nlk:json-present "filters" filters "query" query))])
                  (if check (nlk:json-set (narrowed found check) "checked_locally" #t) found)))
              (lambda (reason) (nlk:json-object "query" query "refused" reason)))))

;; A search's answer with only the results that keep? takes. `of` stays the number that Freshdesk had.
(define (narrowed found keep?)
  (let* ([all (nlk:json-ref found "results")]
         [results (filter keep? all)])
    (nlk:json-merge (nlk:json-object "read" (length all) "of" (nlk:json-ref found "total"))
                    found
                    (nlk:json-object "results" results "total" (length results)))))

(define (outcome-of tried terms)
  (let* ([ran (find (lambda (found) (not (nlk:json-ref found "refused"))) tried)]
         [is-empty (null? (list-of ran "results"))]
         [refusal (nlk:json-ref (last tried) "refused")]
         [summary (lambda (found) (nlk:json-pick found "query" "total" "checked_locally" "refused"))])
    ;; For a field that doesn't exist, as in subject:'fax', "none found" would be untrue.
    (when (or (not ran) (and refusal is-empty (not (every (nlk:field "field") terms))))
      (nlk:fail :rejected
                (nlk:text "custom_query: " refusal ". For words in a ticket, use search_tickets.\n" (describe-fields))))
    (nlk:json-merge ran (nlk:json-present "attempts" (and (pair? (cdr tried)) (map summary (reverse tried)))
                                          "fields" (and (pair? terms) is-empty (describe-fields))))))

;;; Terms

;; Matches a query in pieces. A term has a name, and a quoted or a bare value; what lies between has neither.
(define query-piece "(?s)'[^']*'|(\\w+)\\s*:\\s*(?:'([^']*)'|([^\\s()']+(?:'[^']*')?))|\\w+|.")

;; Each {written, field, value, literal} of the query that isn't on a built-in field.
;; `field` is the one that was meant, if any.
(define (custom-terms query)
  (let ([term (lambda (written name quoted bare)
                (and name (not (member name built-in-fields)) (meant written name (or quoted bare) (string? quoted))))])
    (filter-map (lambda (piece) (apply term piece)) (nlk:match-all query-piece query))))

(define (meant written name value is-quoted)
  (let* ([fields (custom-fields)]
         [named (field-like name fields)]
         ;; Of "Hardware > Printer", the last part says the most.
         [part (trim (car (nlk:match "[^>/]*$" value)))]
         [offers? (lambda (field) (and field (or (choice-like value field) (choice-like part field))))]
         [is-free (and named (null? (nlk:json-ref named "choices")))]
         [field (if (or is-free (offers? named)) named (or (find offers? fields) named))]
         [chosen (or (offers? field) value)]
         [takes-bare (if field (member (nlk:json-ref field "type") '("number" "checkbox")) (not is-quoted))]
         [is-operator (and (not is-quoted) (nlk:match "^[<>]|^null$" value))])
    (nlk:json-present "written" written "field" field "value" chosen
                      "literal" (literal-of chosen (or takes-bare is-operator)))))

;; A value as one literal of a query, or #f where it has a quote, for which there is no escape.
(define (literal-of value may-be-bare)
  (cond
    [(and may-be-bare (nlk:match "^(?:[<>]?(?:-?[0-9]+|'[^']*')|true|false|null)$" value)) value]
    [(nlk:match "['\"\\\\]" value) #f]
    [else (nlk:text "'" value "'")]))

;; By its name, by its label, or as a slip for its name.
(define (field-like name fields)
  (let* ([bare (lambda (name) (nlk:replace "^cf_" (string-downcase name) ""))]
         [bare-name (lambda (field) (bare (text-of field "name")))]
         [called? (lambda (field)
                    (or (alike? (bare name) (bare-name field)) (alike? (bare name) (text-of field "label"))))]
         [near (nlk:nearest (bare name) (map bare-name fields))])
    (or (field-named name fields)
        (find called? fields)
        (and (pair? near) (find (lambda (field) (equal? (bare-name field) (car near))) fields)))))

;;; The corrected queries

(define (corrections query terms)
  (let ([renamed (rewritten query terms exact-term)]
        [widened (rewritten query terms wide-term)]
        [combine (way-to-combine query terms)])
    (append (if (equal? renamed query) '() (list (list renamed #f)))
            (if (and combine (not (equal? widened renamed)))
                (list (list widened (lambda (ticket) (combine (lambda (term) (holds? term ticket)) terms))))
                '()))))

(define (rewritten query terms rewrite)
  (rewrite-pieces query-piece query
                  (lambda (piece . groups)
                    (let ([term (find (lambda (term) (equal? (nlk:json-ref term "written") piece)) terms)])
                      (if term (rewrite term) piece)))))

(define (exact-term term)
  (if (and (nlk:json-ref term "field") (nlk:json-ref term "literal"))
      (nlk:text (nlk:json-ref term "field" "name") ":" (nlk:json-ref term "literal"))
      (nlk:json-ref term "written")))

;; Newer text fields answer only to custom_string, which names no field. For others there is no term at all.
(define (wide-term term)
  (let ([field (nlk:json-ref term "field")]
        [literal (nlk:json-ref term "literal")])
    (cond
      [(not (widens? term)) (exact-term term)]
      [(and literal (or (not field) (searchable? field))) (nlk:text "custom_string:" literal)]
      [else "created_at:>'2010-01-01'"])))

(define (widens? term)
  (let ([field (nlk:json-ref term "field")]
        [literal (nlk:json-ref term "literal")])
    (or (not literal)
        (and (starts-with? literal "'")
             (or (not field) (not (searchable? field)) (equal? (nlk:json-ref field "type") "text"))))))

;; How the terms' checks add up to the query's, or #f for a mixture of AND and OR, which can't be checked by parts.
(define (way-to-combine query terms)
  (let ([others (rewritten query terms (lambda (term) ""))])
    (cond
      [(not (nlk:match "\\bOR\\b" others)) every]
      [(and (nlk:match "^(?:[\\s()]|OR)*$" others) (every widens? terms)) any]
      [else #f])))

(define (holds? term ticket)
  (let* ([values (or (nlk:json-ref ticket "custom_fields") (nlk:json-object))]
         [name (nlk:json-ref term "field" "name")])
    (or (not (widens? term))
        (any (lambda (key) (alike? (text-of values key) (nlk:json-ref term "value")))
             (if name (list name) (nlk:json-keys values))))))
