//! Several MCP clients of one server, and the server's end.

use cellsh::demo::{Fault, Rule};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::support::{NEW, NOTE, OLD, Served, UNKNOWN, World, assert_has, saying, wait_until};

fn form(form: &str) -> Value {
    json!({"form": form})
}

#[test]
fn no_two_clients_share_an_eval() {
    let world = World::new();
    let served = world.serve(&[]);
    let (one, other, sessionless) = (served.client(OLD), served.client(OLD), served.client(NEW));
    assert!(one.call("eval", form("(define mine 1)")).get("session").is_none());
    assert_eq!(one.call("eval", form("mine"))["data"], 1);
    assert_eq!(other.call("eval", form("mine"))["success"], false);
    assert_eq!(sessionless.call("eval", form("mine"))["success"], false);

    let session = sessionless.call("eval", form("(define mine 2)"))["session"].take();
    assert_eq!(sessionless.call("eval", json!({"form": "mine", "session": session}))["data"], 2);
    assert_eq!(sessionless.call("eval", form("mine"))["success"], false);
    let unknown = sessionless.call("eval", json!({"form": "mine", "session": "guessed"}));
    assert_has(&unknown["error"], &["none of that name"]);

    assert!(sessionless.call("freshdesk_get_ticket", json!({"ticket_id": 1})).get("session").is_none());
    let thread = sessionless.call("freshdesk_list_conversations", json!({"ticket_id": 281}));
    let counting = json!({"form": "(length (result 1))", "session": thread["session"]});
    assert_eq!(sessionless.call("eval", counting)["data"], 130);
}

#[test]
fn running_evals_are_bounded_and_an_idle_one_keeps_its_values() {
    let world = World::new();
    world.configure(|config| config["freshdesk"]["timeout"] = 600.into());
    world.services.inject(Rule::new(Fault::Hang).path("/contacts/").always());
    let served = world.serve(&[]);
    let (first, others) = (served.client(OLD), served.client(NEW));
    first.call("eval", form("(define subject (nlk:json-ref (freshdesk:get-ticket 1) \"subject\"))"));
    let mut busy: Vec<_> =
        (0..8).map(|_| others.start_call("eval", form("(freshdesk:get-contact 1)"))).collect();
    wait_until("eight evals are running", || world.requests_for("/contacts/") == 8);
    assert_has(&first.call("eval", form("subject"))["error"], &["8 other evals", "limit"]);

    busy.pop();
    let subject = world.services.freshdesk().ticket(1)["subject"].take();
    wait_until("the first has its turn", || first.call("eval", form("subject"))["data"] == subject);
    assert_eq!(world.requests_for("/tickets/1"), 1);
}

#[test]
fn a_write_whose_client_goes_away_is_unclear() {
    for version in [NEW, OLD] {
        let world = World::new();
        world.services.inject(Rule::new(Fault::StoreThenHang).method("POST"));
        let served = world.serve(&[]);
        let client = served.client(version);
        let call = client.start_call(NOTE, saying("Called them"));
        wait_until("the note has left", || world.freshdesk_writes().len() == 1);
        drop(call);
        if let Some(session) = &client.session {
            assert_eq!(served.fetch("DELETE /mcp", &[("Mcp-Session-Id", session)], "").status, 204);
        }
        wait_until("the outcome is recorded", || world.journal("outcome") != ["in_flight"]);
        assert_eq!(world.journal("outcome"), ["unknown"]);
        assert_eq!(world.journal("source"), ["serve"]);
    }
}

/// With a session, a lost connection cancels nothing, so the write ends well and nobody hears.
#[test]
fn a_success_that_had_no_connection_to_go_down_stays_in_doubt() {
    let world = World::new();
    let release = CancellationToken::new();
    world.services.inject(Rule::new(Fault::StoreThenWait(release.clone())).method("POST"));
    let served = world.serve(&[]);
    let client = served.client(OLD);
    let call = client.start_call(NOTE, saying("Called them"));
    wait_until("the note has left", || world.freshdesk_writes().len() == 1);
    drop(call);
    // One thread serves every connection, so by this answer it has seen the other close.
    assert_eq!(client.call("eval", form("1"))["data"], 1);
    release.cancel();
    wait_until("it has succeeded", || world.journal("outcome") == ["succeeded"]);
    assert_eq!(client.call(NOTE, saying("I called them"))["state"], "needs_approval");
}

#[test]
fn a_shutdown_lets_a_call_finish_and_says_what_became_of_one_that_doesnt() {
    let world = World::new();
    world.services.inject(Rule::new(Fault::StoreThenHang).method("POST"));
    let release = CancellationToken::new();
    world.services.inject(Rule::new(Fault::StoreThenWait(release.clone())).path("/tickets/11"));
    let mut served = world.serve(&[]);
    let write = served.client(NEW).start_call(NOTE, saying("Called them"));
    wait_until("the note has left", || world.freshdesk_writes().len() == 1);
    let client = served.client(OLD);
    let _notices = served.open("GET /mcp", &[("Mcp-Session-Id", client.session.as_ref().unwrap())], "");
    let read = client.start_call("freshdesk_get_ticket", json!({"ticket_id": 11}));
    wait_until("the read has left", || world.requests_for("/tickets/11") == 1);
    served.terminate();
    wait_until("it has stopped listening", || std::net::TcpStream::connect(&served.address).is_err());
    release.cancel();
    assert_eq!(Served::answer(read)["data"]["id"], 11);
    assert_eq!(Served::answer(write)["state"], UNKNOWN);
    assert_eq!(served.exit_code(), Some(0));
    assert_eq!(world.journal("outcome"), ["unknown"]);
}

#[test]
fn a_demo_server_leaves_no_folder_behind() {
    let (mut world, temporary) = (World::bare(), tempfile::tempdir().unwrap());
    world.set_variable("TMPDIR", temporary.path().to_str().unwrap());
    let mut served = world.serve(&["--demo"]);
    assert_eq!(served.client(OLD).call("eval", form("1"))["data"], 1);
    assert_eq!(temporary.path().read_dir().unwrap().count(), 1);
    served.terminate();
    assert_eq!(served.exit_code(), Some(0));
    assert_eq!(temporary.path().read_dir().unwrap().count(), 0);
}
