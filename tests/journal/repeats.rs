//! The same write again, in the same words or in others, from one process or from several.

use std::process::Child;
use std::time::Duration;

use cellsh::demo::Fault;
use serde_json::{Value, json};

use super::{backdate, fail_write, note};
use crate::support::{NOTE, Output, World, assert_has, kill, saying, wait_until};

fn start_note(world: &World, body: &str) -> Child {
    world.command(&["call", NOTE, &saying(body).to_string()]).spawn().unwrap()
}

#[test]
fn a_reworded_try_asks_until_a_person_lets_one_through() {
    let world = World::new();
    fail_write(&world, Fault::DropBeforeStoring);
    note(&world, "first wording");
    assert_has(&note(&world, "second wording"), &["needs_approval", "in other words", "first wording"]);
    assert_eq!(world.call(NOTE, json!({"ticket_id": 287, "body": "elsewhere"}))["success"], true);
    let mut shell = world.shell(&[]);
    for answer in ["n", "y"] {
        shell.submit(r#"(freshdesk:add-private-note 286 "third wording")"#);
        shell.answer(answer);
        shell.until_prompt();
    }
    assert_eq!(note(&world, "a later matter")["success"], true);
    assert_eq!(note(&world, "first wording")["state"], "needs_approval");
    assert_eq!(world.plain_thread().len(), 2);
}

#[test]
fn the_same_write_asks_for_ten_minutes_after_its_success_however_it_is_spelt() {
    let world = World::new();
    let create = |fields: Value| world.call_allowed("freshdesk_create_ticket", json!({"fields": fields}));
    let respelt = json!({"email": "A@b.example", "priority": "Low", "status": "open", "description": "d", "subject": "s"});
    let first =
        json!({"subject": "s", "description": "d", "status": 2, "priority": 1, "email": "a@b.example"});
    assert_eq!(create(first)["success"], true);
    backdate(&world, "settled_at", Duration::from_mins(9));
    assert_has(&create(respelt.clone()), &["needs_approval", "would do it twice"]);
    backdate(&world, "settled_at", Duration::from_secs(61));
    assert_eq!(create(respelt)["success"], true);
}

#[test]
fn a_write_that_never_left_or_was_rejected_can_be_tried_again() {
    let mut world = World::new();
    // Bound and not listening, the port refuses connections and no other test can take it.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    world.set_variable("HTTPS_PROXY", &format!("http://{}", closed.local_addr().unwrap()));
    assert_eq!(note(&world, "x")["state"], "failed");
    world.variables.pop();
    fail_write(&world, Fault::status(400));
    assert_eq!(note(&world, "x")["state"], "rejected");
    assert_eq!(note(&world, "x")["success"], true);
    assert_eq!(world.journal("outcome"), ["succeeded", "rejected", "failed"]);
}

#[test]
fn a_write_in_flight_in_another_process_or_a_killed_one_is_looked_for_and_not_repeated() {
    for (fault, stored) in [(Fault::Hang, 0), (Fault::StoreThenHang, 1)] {
        for is_killed in [false, true] {
            let world = World::new();
            fail_write(&world, fault.clone());
            let mut first = start_note(&world, "x");
            wait_until("the note has arrived", || {
                world.freshdesk_writes().len() == 1 && world.plain_thread().len() == stored
            });
            if is_killed {
                kill(&mut first);
            }
            assert_eq!(note(&world, "x, reworded")["state"], "needs_approval");
            assert_has(&note(&world, "x"), &[["needs_approval", "\"reconciled\":true"][stored]]);
            assert_eq!(world.freshdesk_writes().len(), 1);
            kill(&mut first);
        }
    }
}

#[test]
fn of_processes_that_race_with_one_write_only_one_sends_it() {
    let world = World::new();
    world.run(&["tools"]);
    let racers: Vec<Child> = (0..6).map(|_| start_note(&world, "x")).collect();
    let codes: Vec<i32> = racers.into_iter().map(|racer| Output::wait_for(racer).code).collect();
    assert!(codes.contains(&0) && codes.iter().all(|code| [0, 3].contains(code)), "{codes:?}");
    assert_eq!(world.freshdesk_writes().len(), 1);
}
