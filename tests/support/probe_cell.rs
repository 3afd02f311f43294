//! A careless cell that sends whatever it is told to, to show what the host holds it to.

use serde_json::json;

use super::World;

const SOURCE: &str = r#"
(define-contract request ("method" :string :default "get") ("url" :string :required #t) ("json" :any) ("headers" :object) ("then" :string))

(define (send args)
  (apply nlk:http (append (list (nlk:json-ref args "method") (nlk:json-ref args "url") :timeout 2)
                          (if (nlk:json-ref args "json") (list :json (nlk:json-ref args "json")) '())
                          (if (nlk:json-ref args "headers") (list :headers (nlk:json-ref args "headers")) '()))))

(define (send-and-then args)
  (let ([response (send args)] [then (nlk:json-ref args "then")])
    (cond [(equal? then "crash") (car '())]
          [(equal? then "claim failure") (nlk:fail :rejected "it went wrong")]
          [(equal? then "send again") (send args)]
          [(equal? then "spell") (string->list (nlk:json-ref response "text"))]
          [else response])))

(define-contract none)
(define (peek args)
  (let ([key (setting :key-env)])
    (list (nlk:text key) (equal? key (setting :key-env)) (with-handler error-object-message (nlk:encode-json key)))))

(define-cell probe
  (:section ("key_env" :env))
  (:reach ("https://acme.freshdesk.com/api/v2/" :basic :key-env :password "X")
          ("https://acme.freshdesk.com/api/v2/search/" :reads-by-post #t)
          ("https://cdn.freshdesk.com/open"))
  (:tool "probe_read" request send-and-then :effect :read)
  (:tool "probe_write" request send-and-then :effect :write)
  (:tool "probe_unknown" request send-and-then)
  (:tool "probe_previewed" request send-and-then :effect :irreversible :preview send)
  (:tool "probe_peek" none peek :effect :read))"#;

impl World {
    pub fn with_probe_cell() -> Self {
        let world = Self::new();
        world.add_cell("probe", SOURCE);
        world.configure(|config| config["probe"] = json!({"key_env": "FRESHDESK_API_KEY"}));
        world
    }
}
