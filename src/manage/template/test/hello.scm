;; (help :test) lists the kit: stubbed HTTP, the person's answers, and checks.

(test "it greets by name"
  (check-equal (nlk:json-ref (template:hello :name "Ada") "text") "Hello, Ada"))

(test "it needs a name"
  (check-fails :invalid-arguments (template:hello)))

(test "the opening word is a setting"
  (configure "salutation" "Hola")
  (check-equal (nlk:json-ref (template:hello :name "Ada") "text") "Hola, Ada"))
