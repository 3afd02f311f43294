//! What a request must show, and where the token is kept.

use serde_json::json;

use crate::support::{OLD, TOKEN, World, assert_has, mode_of, read, set_mode};

const SHOW: &str = "GET /api/connectors/freshdesk";
const ROUTES: [&str; 8] = [
    "POST /mcp",
    "GET /mcp",
    "DELETE /mcp",
    SHOW,
    "PATCH /api/connectors/freshdesk",
    "PATCH /api/connectors/freshdesk/live-query",
    "POST /api/connectors/freshdesk/test-connection",
    "GET /elsewhere",
];

#[test]
fn every_route_needs_the_token_and_our_own_host_and_origin() {
    let world = World::new();
    let config = world.read("config.jsonc");
    let served = world.serve(&["--host", "Desk.example"]);
    assert!(served.address.starts_with("127.0.0.1:"));
    let wrong = [
        "".into(),
        "Bearer".into(),
        format!("Bearer {TOKEN}x"),
        format!("Bearer {}", &TOKEN[..9]),
        format!("Basic {TOKEN}"),
    ];
    for route in ROUTES {
        let fetch = |header, value| served.fetch(route, &[(header, value)], r#"{"enabled": false}"#);
        for authorization in &wrong {
            let response = fetch("Authorization", authorization);
            assert_eq!(response.status, 401, "{route} with {authorization}");
            assert_has(&response.head, &["www-authenticate: Bearer"]);
        }
        for host in ["other.example", "localhost.other.example", "x@localhost", "192.0.2.1", ""] {
            assert_eq!(fetch("Host", host).status, 403, "{route} at {host}");
        }
        for origin in ["https://other.example", "null", "http://127.0.0.1:1"] {
            assert_eq!(fetch("Origin", origin).status, 403, "{route} from {origin}");
        }
    }
    assert!(world.services.requests().is_empty());
    assert_eq!(world.read("config.jsonc"), config);
    for host in ["localhost:9", "[::1]:9", "desk.example"] {
        assert_eq!(
            served.fetch(SHOW, &[("Host", host), ("Origin", &format!("https://{host}"))], "").status,
            200
        );
    }
    assert_eq!(served.fetch("GET /elsewhere", &[], "").status, 404);
}

#[test]
fn a_body_past_the_limit_is_refused_whether_or_not_it_gives_its_length() {
    let world = World::new();
    let served = world.serve(&[]);
    let size = (8 << 20) + 1;
    let chunked = format!("{size:x}\r\n{}\r\n0\r\n\r\n", " ".repeat(size));
    for route in ["POST /mcp", "PATCH /api/connectors/freshdesk"] {
        let declared = served.fetch(route, &[("Content-Length", &size.to_string())], "");
        assert_eq!(declared.status, 413);
        assert_has(&declared.json()["error"], &["limit of 8 MiB"]);
        let undeclared = [("Content-Length", ""), ("Transfer-Encoding", "chunked")];
        assert_eq!(served.fetch(route, &undeclared, &chunked).status, 413);
    }
    assert_eq!(served.fetch(SHOW, &[], "").status, 200);
}

#[test]
fn without_a_token_it_makes_one_and_keeps_it_private() {
    let world = World::new();
    let served = world.serve_with(&[], "");
    let file = world.path("token");
    let token = read(&file).trim().to_owned();
    assert_eq!((token.len(), mode_of(&file)), (64, 0o600));
    assert!(served.greeting.contains(file.to_str().unwrap()) && !served.greeting.contains(&token));
    assert_eq!(served.fetch(SHOW, &[], "").status, 401);
    let bearer = format!("bearer {token}");
    assert_eq!(world.serve_with(&[], "").fetch(SHOW, &[("Authorization", &bearer)], "").status, 200);

    set_mode(&file, 0o644);
    let refused = world.run(&["serve", "--listen", "0"]);
    assert_eq!(refused.code, 1);
    assert_has(&refused.stderr, &["others can read it", "chmod 600"]);
}

#[test]
fn the_token_reaches_no_model() {
    let world = World::new();
    let id = world.services.freshdesk().add_ticket("Pasted", &format!("It is {TOKEN}."));
    let ticket = world.serve(&[]).client(OLD).call("freshdesk_get_ticket", json!({"ticket_id": id}));
    assert_eq!(ticket["data"]["description_text"], "It is [masked].");
}

#[test]
fn an_address_that_cant_be_used_is_named() {
    let world = World::new();
    let served = world.serve(&[]);
    for address in [&*served.address, "nonsense"] {
        let output = world.run(&["serve", "--listen", address]);
        assert_eq!(output.code, 1);
        assert_has(&output.stderr, &["can't listen on", address, "--listen"]);
    }
    assert_has(&world.run(&["serve", "--host", "https://desk.example"]).stderr, &["a name alone"]);
}

#[test]
fn beyond_loopback_a_token_must_be_long_and_any_address_is_our_own() {
    // No other machine can reach it, but the server doesn't take it for loopback.
    let address = "[::ffff:127.0.0.1]:0";
    let world = World::new();
    set_mode(world.write("token", "short\n"), 0o600);
    assert_has(&world.run(&["serve", "--listen", address]).stderr, &["too short"]);
    assert_eq!(world.serve_with(&[], "").fetch(SHOW, &[("Authorization", "Bearer short")], "").status, 200);

    let served = world.serve_at(address, &[], "0123456789abcdef");
    for (host, status) in [("192.0.2.1:8737", 200), ("[2001:db8::1]", 200), ("192.0.2.1.other.example", 403)]
    {
        let headers = [("Host", host), ("Authorization", "Bearer 0123456789abcdef")];
        assert_eq!(served.fetch(SHOW, &headers, "").status, status, "{host}");
    }
}
