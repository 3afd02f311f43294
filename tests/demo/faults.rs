//! Each fault shows the client what it says, and stores what it says.

use std::time::Duration;

use cellsh::demo::freshdesk::PLAIN_TICKET;
use cellsh::demo::{Answer, FRESHDESK_KEY, Fault, Rule};
use reqwest::Method;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::Demo;
use crate::support::{Proxy, wait_until};

const MOMENT: Duration = Duration::from_millis(20);
const AGES: Duration = Duration::from_secs(3600);

fn notes(demo: &Demo) -> usize {
    demo.services.freshdesk().conversations(PLAIN_TICKET).len()
}

/// Sends a note on a bare socket, where the test sees exactly which bytes come back.
async fn send_note(demo: &Demo) -> TcpStream {
    let request = demo.api(Method::POST, "").build().unwrap();
    let key = request.headers()["authorization"].to_str().unwrap();
    let request = format!(
        "POST /api/v2/tickets/{PLAIN_TICKET}/notes HTTP/1.1\r\nhost: acme.freshdesk.com\r\nauthorization: {key}\r\n\
         connection: close\r\ncontent-type: application/json\r\ncontent-length: 13\r\n\r\n{{\"body\":\"Hi\"}}"
    );
    let mut socket = TcpStream::connect(demo.services.address()).await.unwrap();
    socket.write_all(request.as_bytes()).await.unwrap();
    socket
}

async fn read_all(mut socket: TcpStream) -> String {
    let mut received = String::new();
    socket.read_to_string(&mut received).await.unwrap();
    received
}

#[tokio::test]
async fn each_fault_answers_and_stores_as_it_says() {
    let gateway = || Answer::html(502, "<h1>Bad gateway</h1>");
    let cases = [
        (Fault::DropBeforeStoring, "", 0),
        (Fault::DropAfterStoring, "", 1),
        (Fault::Answer(Answer::status(429).retry_after(7)), "HTTP/1.1 429 Too Many Requests", 0),
        (Fault::StoreThenAnswer(gateway()), "HTTP/1.1 502 Bad Gateway", 1),
        (Fault::LateStore { delay: AGES, answer: None }, "", 0),
        (Fault::LateStore { delay: AGES, answer: Some(gateway()) }, "HTTP/1.1 502 Bad Gateway", 0),
        (Fault::DelayBeforeStoring(MOMENT), "HTTP/1.1 201 Created", 1),
        (Fault::DelayAfterStoring(MOMENT), "HTTP/1.1 201 Created", 1),
    ];
    for (fault, first_line, stored) in cases {
        let demo = Demo::start().await;
        demo.services.inject(Rule::new(fault.clone()));
        let received = read_all(send_note(&demo).await).await;
        assert_eq!(
            (received.lines().next().unwrap_or_default(), notes(&demo)),
            (first_line, stored),
            "{fault:?}"
        );
    }
}

#[tokio::test]
async fn a_cut_body_is_half_of_what_was_promised() {
    let demo = Demo::start().await;
    demo.services.inject(Rule::new(Fault::CutBody));
    let received = read_all(send_note(&demo).await).await;
    let whole = demo.services.freshdesk().conversations(PLAIN_TICKET)[0].to_string();
    assert!(received.starts_with("HTTP/1.1 201"));
    assert!(received.ends_with(&format!(
        "content-length: {}\r\n\r\n{}",
        whole.len(),
        &whole[..whole.len() / 2]
    )));
}

#[tokio::test]
async fn a_whole_request_is_stored_though_its_client_has_left() {
    let demo = Demo::start().await;
    demo.services.inject(Rule::new(Fault::DelayBeforeStoring(5 * MOMENT)));
    demo.services.inject(Rule::new(Fault::LateStore { delay: MOMENT, answer: None }));
    demo.services.inject(Rule::new(Fault::StoreThenHang));
    for _ in 0..20 {
        drop(send_note(&demo).await);
    }
    wait_until("every note is stored", || notes(&demo) == 20);
}

#[tokio::test]
async fn a_hang_is_silent_until_the_services_stop() {
    let demo = Demo::start().await;
    demo.services.inject(Rule::new(Fault::Hang));
    let hanging = send_note(&demo).await;
    wait_until("the note has arrived", || demo.services.requests().len() == 1);
    assert_eq!(demo.get("agents/me").await.0, 200);
    assert_eq!(notes(&demo), 0);
    drop(demo);
    assert_eq!(read_all(hanging).await, "");
}

#[tokio::test]
async fn rules_skip_count_and_clear() {
    let demo = Demo::start().await;
    let rule = Rule::new(Fault::status(503)).method("GET").host("freshdesk").path("/tickets/1");
    demo.services.inject(rule.skip(1).times(2));
    let mut statuses = Vec::new();
    for id in [1, 2, 1, 1, 1] {
        statuses.push(demo.get(&format!("tickets/{id}")).await.0);
    }
    assert_eq!(statuses, [200, 200, 503, 503, 200]);

    demo.services.inject_with(|request| request.path().ends_with("/me").then(|| Fault::status(500)));
    assert_eq!(demo.get("agents/me").await.0, 500);
    demo.services.clear_faults();
    demo.services.clear_requests();
    assert_eq!(demo.get("agents/me").await.0, 200);
    let targets: Vec<_> = demo.services.requests().into_iter().map(|request| request.target).collect();
    assert_eq!(targets, ["/api/v2/agents/me"]);
}

#[tokio::test]
async fn the_proxy_carries_real_tls_and_passes_on_a_dropped_connection() {
    let demo = Demo::start().await;
    let proxy = Proxy::start(demo.services.address()).await;
    let client = proxy.client();
    let note = || {
        let url = format!("https://acme.freshdesk.com/api/v2/tickets/{PLAIN_TICKET}/notes");
        client.post(url).basic_auth(FRESHDESK_KEY, Some("X")).json(&json!({"body": "Hi"})).send()
    };

    assert_eq!(note().await.unwrap().status(), 201);
    demo.services.inject(Rule::new(Fault::DropAfterStoring));
    assert!(note().await.is_err());
    assert_eq!(notes(&demo), 2);
    assert_eq!(client.post("https://mcp.frihet.io/mcp").send().await.unwrap().status(), 401);

    assert_eq!(proxy.hosts().last().unwrap(), "mcp.frihet.io");
    let last = demo.services.requests().pop().unwrap();
    assert_eq!((last.host.as_str(), last.connection), ("mcp.frihet.io", proxy.connections() as u64));
}
