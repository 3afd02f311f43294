;; The two tools. Two operations are answered here, so that a model finds
;; an operation and its schema without carrying the whole list.

(define-tool (run-operation [operation :text :required #t]
                            [arguments :object :doc "as the operation's schema says"]
                            [confirm :boolean :doc "counts only where the owner has switched asking off"])
  "Run an operation in Frihet, the company's books, such as list_invoices, get_invoice or create_invoice."
  "The operation `operations` lists them all (arguments: word, to narrow it), and `describe` (arguments: name)"
  "gives one's schema. What can't be undone waits for a person."
  :name "frihet_mcp"
  :alias "call-operation"
  :operations known-operations
  :prepare (checked-call args)
  :effect (effect-of args)
  :target (target-of args)
  :same-as (plain-call args)
  :preview (describe-call args)
  :before (replaced-values args)
  :look-up (find-write args sent-at)
  :undo (reverse-of operation (arguments-of args) before (nlk:json-ref answer "structured"))
  (let ([name (operation-of args)]
        [arguments (arguments-of args)])
    (cond
      [(local-operation? name) (browse name arguments)]
      [(equal? (class-of name) "read") (with-files-saved name (marked name arguments (read-frihet name arguments)))]
      [(and (removes? name) (not (unread? args)) (not (subject-record name arguments)))
       (refuse-as-absent name arguments)]
      [else (refuse-if-unaddressed name arguments)
       (with-files-saved name (write-frihet name (confirmed name arguments)))])))

;; A page that has more after it is marked as partial, with the way on.
(define (marked name arguments result)
  (let* ([page (nlk:json-ref result "structured")]
         [rows (rows-in page)]
         [seen (and rows (+ (length rows) (or (nlk:json-ref arguments "offset") 0)))])
    ;; After a cursor there is no telling how many rows came before, so the total says nothing.
    (when (and rows (more-rows? (if (nlk:json-has? arguments "after") (nlk:json-without page "total") page) seen))
      (let ([next (next-page name page seen)]
            [total (or (nlk:json-ref page "total") 0)]
            [show (lambda (key value) (nlk:text "`" key "` " value))])
        (nlk:partial! (nlk:text name " gave " (length rows) (if (> total seen) (nlk:text " of " total) "")
                                " rows, and there are more"
                                (if next (nlk:text ": go on with " (car (nlk:json-map show next))) "") "."))))
    result))

;; It goes by way of frihet_mcp, so that a permission which names that tool, or one operation, holds here too.
(define-tool (run-read [operation :text :required #t] [arguments :object :doc "as the operation's schema says"])
  "Read from Frihet, the company's books: invoices, quotes, clients, expenses and taxes. It is frihet_mcp for"
  "the operations that change nothing, such as list_invoices, get_invoice, `operations` and `describe`."
  :name "frihet_read"
  :effect :read
  (forget-old-list)
  (let ([name (operation-of args)])
    (unless (or (local-operation? name) (equal? (class-of name) "read"))
      (nlk:fail :invalid-arguments (nlk:text name " isn't a read, so it wasn't sent. frihet_mcp runs it")))
    (frihet:call-operation args)))

(define (answer text structured)
  (nlk:json-object "text" text "structured" (or structured nlk:null)))

;; The text repeats the structured content, so a model is sent only one of them.
(define (one-form data)
  (cond
    [(nlk:json-has? data "structured") (nlk:json-pick data "structured")]
    [(nlk:json-has? data "text") (nlk:json-pick data "text")]
    [else data]))

;;; Answered here

(define (local-operation? name)
  (member name '("operations" "describe")))

;; An unknown name gets a fresh look at the list.
(define (browse name arguments)
  (forget-old-list)
  (when (equal? name "describe")
    (nlk:json-map (lambda (key value) (when (string? value) (operation-named value))) arguments))
  (nlk:mcp-browse name arguments (nlk:json-map row-for (advertised))))

;; The hosted service ends each description with a pointer to its own describe_tool.
(define (row-for name operation)
  (nlk:json-object "operation" name
                   "class" (class-of name)
                   "description" (nlk:replace " — full schema via .*" (nlk:text (or (nlk:json-ref operation "description") "")) "")
                   "inputSchema" (schema-of name)))

(define-verb (list-operations [word :string :doc "only those with each of these words in their name or description"])
  "Every operation that Frihet advertises, with its class."
  :name "frihet_operations"
  :effect :read
  (nlk:json-ref (browse "operations" args) "structured" "operations"))

(define-verb (describe-operation [operation :text :required #t])
  "One operation's class and the exact schema of its arguments."
  :name "frihet_describe"
  :effect :read
  (nlk:json-ref (browse "describe" args) "structured"))
