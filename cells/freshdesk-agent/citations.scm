;; Where a text names a ticket: #12, ticket 12, tickets 12 and 14, a link, or a table's column of tickets.
;; Amounts, years, and the numbers of invoices and orders are no tickets.

;; The text with (rewrite id) in place of the number of each ticket that it cites, unless that is #f.
(define (rewrite-citations text rewrite)
  (rewrite-prose (rewrite-link-texts (rewrite-tables text rewrite) rewrite) rewrite))

(define (cited-in text)
  (let ([ids '()])
    (rewrite-citations text (lambda (id) (set! ids (cons id ids)) #f))
    (in-numeric-order ids)))

(define (in-numeric-order ids)
  (sort (delete-duplicates ids) <))

;; Nothing is changed before this has matched, so the text up to it can be shown as it comes.
(define before-any-citation "(?ism)(?:#|ticket|\\|).*[0-9]|^#|(?:^|[^a-z])sources")

;;; The patterns. Markdown's *, _ and ` may stand between any two parts.

(define (either . patterns) (nlk:text "(?:" (nlk:join patterns "|") ")"))

(define gap "[\\p{Zs}*_`]*")
(define word-start "(?:\\b|_)")
(define a-number "[0-9]+(?:_+|\\b)")
(define number-label (nlk:text "(?:" gap "(?:ids?|no\\.?|nº|numbers?)[*_\"]*[:=]?)"))

;; The rest of a list, as in ", 14 and 15", where each number follows `mark`.
(define (and-more mark)
  (nlk:text "(?:[*_`]*(?:,?\\p{Zs}(?:and|or|y|&)|,)\\p{Zs}[*_`]*" mark a-number ")*"))

(define a-citation
  (either "/tickets/[0-9]+"
          (nlk:text word-start "tickets?" number-label gap "\\[?#?" a-number (and-more "#?"))
          (nlk:text word-start "tickets" gap "\\[?#?" a-number (and-more "#?"))
          (nlk:text word-start "ticket[*_]*[:-]?" gap "\\[?#?\\p{Zs}?" a-number)
          (nlk:text "#" a-number)))

(define *other-things*
  '("Order" "Invoice" "Factura" "Pedido" "Quote" "Receipt" "PO" "Serial" "Tracking" "Account" "Step" "Colou?r"))

;; With a capital, "Invoice: #88" is a label. "Two are about invoices: #3, #7" lists tickets.
(define (another-things-number)
  (let ([thing (nlk:text (apply either *other-things*) "s?[*_]*")])
    (either (nlk:text word-start (either thing (nlk:text "(?-i:" thing "):")) number-label "?"
                      gap "#" a-number (and-more "#"))
            "&#[0-9]+;"
            "#20[0-9]{2}[-/][0-9]+")))

;; What shows that the number before it is an amount, a date or a span of time.
(define a-unit
  (either "[.,:/-][0-9]"
          "\\s?[%€$£]"
          "\\s(?:eur|euros?|usd|dollars?|minutes?|hours?|days?|weeks?|months?|years?|times)(?:_|\\b)"))

;;; Prose

(define (rewrite-prose text rewrite)
  (rewrite-pieces (nlk:text "(?is)(.*?)(?:(" (another-things-number) ")|(" a-citation ")(" a-unit ")?|\\z)")
                  text
                  (lambda (piece before other cited unit)
                    (if cited
                        (nlk:text before (rewrite-citation cited unit rewrite) (or unit ""))
                        piece))))

;; In "tickets 12 and 14, 3 days old", the last number is the unit's.
(define (rewrite-citation cited unit rewrite)
  (if (and unit (not (nlk:match "[#/][0-9]+$|_$" cited)))
      (rewrite-pieces "(?s)^(.*?)([0-9]+)$" cited
                      (lambda (piece tickets amount) (nlk:text (rewrite-numbers tickets rewrite) amount)))
      (rewrite-numbers cited rewrite)))

(define (rewrite-numbers text rewrite)
  (rewrite-pieces "([0-9]+)|[^0-9]+" text
                  (lambda (piece digits) (or (and digits (rewrite (string->number digits))) piece))))

;; The number that stands for a link, as in [12](…/tickets/12). With a # or a word, it is a citation of its own.
(define (rewrite-link-texts text rewrite)
  (rewrite-pieces "(?s)(.*?)(?:(\\[[*_`]*[0-9]+[*_`]*\\]\\()([!-'*-~]*/tickets/[0-9])|\\z)" text
                  (lambda (piece before link-text address)
                    (if link-text (nlk:text before (rewrite-numbers link-text rewrite) address) piece))))

;;; Tables

(define (rewrite-tables text rewrite)
  (nlk:join (rewrite-lines (split-many text "\n") #f rewrite '()) "\n"))

;; `column` is where the tickets stand, while the lines are a table's.
(define (rewrite-lines lines column rewrite done)
  (let ([cells (and (pair? lines) (string-contains? (car lines) "|") (split-many (car lines) "|"))])
    (cond
      [(null? lines) (reverse done)]
      [(and cells column) (rewrite-lines (cdr lines) column rewrite (cons (rewrite-row cells column rewrite) done))]
      [else (rewrite-lines (cdr lines) (and cells (ticket-column cells)) rewrite (cons (car lines) done))])))

(define ticket-headings '("id" "ticket" "ticket id" "ticket no" "ticket number"))

(define (ticket-column headings)
  (find (lambda (index) (member (plain (list-ref headings index)) ticket-headings))
        (range 0 (length headings))))

(define (rewrite-row cells column rewrite)
  (let ([rewrite-cell (lambda (cell index)
                        (if (and (= index column) (nlk:match "^[\\s*_`]*[0-9]{1,9}[\\s*_`]*$" cell))
                            (rewrite-numbers cell rewrite)
                            cell))])
    (nlk:join (map rewrite-cell cells (range 0 (length cells))) "|")))
