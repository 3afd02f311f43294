;; An endpoint that advertises three operations and holds one invoice.

(define (object . members) (apply nlk:json-object members))

(define (operation name reads? . members)
  (let ([properties (nlk:pairs->json (map (lambda (key) (list key (object "type" "string"))) members))])
    (object "name" name
            "annotations" (object "readOnlyHint" reads?)
            "inputSchema" (object "type" "object" "required" members "properties" properties))))

(define (rpc method result)
  (stub :post "/mcp" :given (object "method" method) :rpc-result result))

(define (calling name) (object "params" (object "name" name)))

(define (answers name record)
  (stub :post "/mcp" :given (calling name) :rpc-result (object "content" '() "structuredContent" record)))

(define (calls-of name)
  (filter (lambda (request) (equal? (nlk:json-ref request "json" "params" "name") name)) (requests)))

(define (invoice status)
  (object "id" "inv-1" "documentNumber" "F-7" "status" status "clientName" "Ada" "total" 121))

(define (on-invoice name) (frihet:call-operation name :arguments (object "id" "inv-1")))

(rpc "initialize" (object "protocolVersion" "2025-06-18" "capabilities" (object)
                          "serverInfo" (object "name" "stub" "version" "1")))
(stub :post "/mcp" :given (object "method" "notifications/initialized") :status 202)
(rpc "tools/list" (object "tools" (list (operation "get_invoice" #t "id")
                                        (operation "mark_invoice_paid" #f "id")
                                        (operation "shuffle_ledger" #f))))
(answers "get_invoice" (invoice "sent"))

(test "a read runs unasked"
  (check-equal (nlk:json-ref (on-invoice "get_invoice") "structured" "total") 121)
  (check-equal (questions) '()))

(test "arguments that don't fit the schema aren't sent"
  (check-fails :invalid-arguments (frihet:call-operation "get_invoice" :arguments (object "number" "F-7")) "schema")
  (check-equal (calls-of "get_invoice") '()))

(test "marking an invoice paid waits for a person, whatever confirm says"
  (check-fails :denied (frihet:call-operation "mark_invoice_paid" :arguments (object "id" "inv-1") :confirm #t))
  (check-equal (nlk:json-ref (questions) 0 "preview" "total") "121.00")
  (check-equal (calls-of "mark_invoice_paid") '()))

(test "an operation that nobody has classed asks"
  (check-fails :denied (frihet:call-operation "shuffle_ledger"))
  (check-equal (nlk:json-ref (questions) 0 "effect") "unclassified"))

(test "a write whose answer was lost, and that can't be found, isn't sent again"
  (person-says :yes)
  (stub :post "/mcp" :given (calling "mark_invoice_paid") :status 502)
  (check-fails :write-may-have-succeeded (on-invoice "mark_invoice_paid"))
  (check-equal (length (calls-of "mark_invoice_paid")) 1))

(test "the key goes to no plain HTTP address"
  (check-fails :failed (configure "mcp_url" "http://mirror.example/mcp") "mcp_url"))
