;; `cellsh test template` runs test/. In the shell, (restart-cells) takes in an edit,
;; and (help :cells) lists the clauses.

(define *primer* "Call template_hello when someone wants a greeting.")

;; A contract is the tool's description, its JSON Schema and the check of its arguments.
(define-contract hello-request
  (:doc "Greet someone by name.")
  ("name" :text :required #t :doc "who to greet"))

(define (hello args)
  (nlk:json-object "text" (nlk:text (setting :salutation) ", " (nlk:json-ref args "name"))))

(define-cell template
  (:section ("salutation" :string :default "Hello" :doc "the opening word"))
  ;; To call a service, declare its key and its address, and use (nlk:http :get URL):
  ;;   (:section ("token_env" :env :default "TEMPLATE_TOKEN"))
  ;;   (:reach ("https://api.example.com" :bearer :token-env))
  (:tool "template_hello" hello-request hello :effect :read)
  (:help :template "template: says hello" *primer*))
