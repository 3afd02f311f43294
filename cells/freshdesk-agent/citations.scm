;; Where a text names a ticket: #12, ticket 12, tickets 12 and 14, a link, or a table's column of tickets.
;; Amounts, years, and the numbers of invoices and orders are no tickets.

(define *other-things*
  '("Order" "Invoice" "Factura" "Pedido" "Quote" "Receipt" "PO" "Serial" "Tracking" "Account" "Step" "Colou?r"))

(define units
  "(?:[.,:/-][0-9]|\\s?[%€$£]|\\s(?:eur|euros?|usd|dollars?|minutes?|hours?|days?|weeks?|months?|years?|times)(?:_|\\b))")

;; Each match is the text before, and then one of: something else's number, a citation, or the end.
(define (citation-pattern)
  (let* ([gap "[\\p{Zs}*_`]*"]
         [word "(?:\\b|_)"]
         [number "[0-9]+(?:_+|\\b)"]
         [others (nlk:text "(?:" (nlk:join *other-things* "|") ")s?[*_]*")]
         [label (nlk:text "(?:" gap "(?:ids?|no\\.?|nº|numbers?)[*_\"]*[:=]?)")]
         [and-more (lambda (mark) (nlk:text "(?:[*_`]*(?:,?\\p{Zs}(?:and|or|y|&)|,)\\p{Zs}[*_`]*" mark number ")*"))])
    (nlk:text "(?is)(.*?)(?:"
              ;; With a capital, "Invoice: #88" is a label. "Two are about invoices: #3, #7" lists tickets.
              "(" word "(?:" others "|(?-i:" others "):)" label "?" gap "#" number (and-more "#")
              "|&#[0-9]+;|#20[0-9]{2}[-/][0-9]+)"
              "|(/tickets/[0-9]+"
              "|" word "tickets?" label gap "\\[?#?" number (and-more "#?")
              "|" word "tickets" gap "\\[?#?" number (and-more "#?")
              "|" word "ticket[*_]*[:-]?" gap "\\[?#?\\p{Zs}?" number
              "|#" number ")(" units ")?"
              "|\\z)")))

;; Nothing is changed before this has matched, so the text up to it can be shown as it comes.
(define before-any-citation "(?ism)(?:#|ticket|\\|).*[0-9]|^#|(?:^|[^a-z])sources")

;; The text with (rewrite id) in place of the number of each ticket that it cites, unless that is #f.
(define (rewrite-citations text rewrite)
  (let ([in-prose (lambda (found)
                    (let ([cited (list-ref found 3)]
                          [unit (list-ref found 4)])
                      (nlk:text (cadr found)
                                (or (caddr found) "")
                                (cond
                                  [(not cited) ""]
                                  [(and unit (not (nlk:match "[#/][0-9]+$|_$" cited))) (rewrite-all-but-last cited rewrite)]
                                  [else (rewrite-numbers cited rewrite)])
                                (or unit ""))))])
    (nlk:join (map in-prose (nlk:match-all (citation-pattern) (rewrite-link-texts (rewrite-tables text rewrite) rewrite))) "")))

(define (rewrite-numbers text rewrite)
  (nlk:join (map (lambda (found)
                   (let ([digits (caddr found)])
                     (nlk:text (cadr found) (or (and (not (equal? digits "")) (rewrite (string->number digits))) digits))))
                 (nlk:match-all "([^0-9]*)([0-9]*)" text))
            ""))

;; In "tickets 12 and 14, 3 days old", the last number is the unit's.
(define (rewrite-all-but-last text rewrite)
  (let ([parts (nlk:match "(?s)^(.*?)([0-9]+)$" text)])
    (nlk:text (rewrite-numbers (cadr parts) rewrite) (caddr parts))))

;; The number that stands for a link, as in [12](…/tickets/12). With a # or a word, it is a citation of its own.
(define (rewrite-link-texts text rewrite)
  (nlk:join (map (lambda (found) (nlk:text (cadr found) (rewrite-numbers (or (caddr found) "") rewrite) (or (cadddr found) "")))
                 (nlk:match-all "(?s)(.*?)(?:(\\[[*_`]*[0-9]+[*_`]*\\]\\()([!-'*-~]*/tickets/[0-9])|\\z)" text))
            ""))

(define (rewrite-tables text rewrite)
  (let next ([lines (split-many text "\n")] [column #f] [done '()])
    (let ([cells (and (pair? lines) (string-contains? (car lines) "|") (split-many (car lines) "|"))])
      (cond
        [(null? lines) (nlk:join (reverse done) "\n")]
        [(and cells column) (next (cdr lines) column (cons (rewrite-row cells column rewrite) done))]
        [else (next (cdr lines) (and cells (ticket-column cells)) (cons (car lines) done))]))))

(define (ticket-column headings)
  (find (lambda (index) (member (plain (list-ref headings index)) '("id" "ticket" "ticket id" "ticket no" "ticket number")))
        (range 0 (length headings))))

(define (rewrite-row cells column rewrite)
  (nlk:join (map (lambda (index)
                   (let ([cell (list-ref cells index)])
                     (if (and (= index column) (nlk:match "^[\\s*_`]*[0-9]{1,9}[\\s*_`]*$" cell)) (rewrite-numbers cell rewrite) cell)))
                 (range 0 (length cells)))
            "|"))

(define (cited-in text)
  (let ([ids '()])
    (rewrite-citations text (lambda (id) (set! ids (cons id ids)) #f))
    (in-numeric-order ids)))

(define (in-numeric-order ids)
  (sort (once-each (lambda (id) id) ids) <))
