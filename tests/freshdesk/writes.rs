//! What the writes put on the wire, and what their read-backs make of it.

use cellsh::demo::freshdesk::{
    BOUNCING_ADDRESS, BOUNCING_TICKET, CLOSURE_FIELD, PLAIN_TICKET, WEB_CHAT_TICKET,
};
use cellsh::demo::{Fault, Rule};
use serde_json::json;

use crate::support::{UNKNOWN, World, assert_has, saying};

#[test]
fn a_reply_of_two_paragraphs_keeps_its_breaks_and_succeeds() {
    let world = World::new();
    let answer = world.call_allowed("freshdesk_reply_to_ticket", saying("One.\r\n\r\nTwo."));
    assert_eq!(world.freshdesk_writes()[0].json(), json!({"body": "One.<br><br>Two."}));
    assert_eq!((&answer["success"], &answer["data"]["body_text"]), (&json!(true), &json!("One.  Two.")));
    assert_eq!((answer["data"].get("differs"), &answer["data"]["private"]), (None, &json!(false)));
}

#[test]
fn a_note_with_markup_reads_exactly_as_written() {
    let world = World::new();
    let answer = world.call("freshdesk_add_private_note", saying("<b>a & b</b>"));
    let stored = world.plain_thread().pop().unwrap();
    assert_eq!((&stored["body_text"], &stored["private"]), (&json!("<b>a & b</b>"), &json!(true)));
    assert_eq!(answer["data"], stored);
}

#[test]
fn a_note_on_a_thread_of_130_is_verified_and_the_thread_reads_131() {
    let world = World::new();
    let answers = world
        .answers(&[], &[r#"(freshdesk:add-private-note 281 "last")"#, "(freshdesk:list-conversations 281)"]);
    assert_eq!(answers[1]["data"].as_array().unwrap().len(), 131);
    assert_eq!(answers[0]["data"], answers[1]["data"][130]);
}

#[test]
fn a_web_chat_reply_goes_as_plain_structured_text() {
    let world = World::new();
    let answer = world.call_allowed(
        "freshdesk_reply_to_ticket",
        json!({"ticket_id": WEB_CHAT_TICKET, "body": "1 < 2\nok"}),
    );
    let content = json!([{"type": "text", "data": {"content": "1 < 2\nok"}}]);
    assert_eq!(world.freshdesk_writes()[0].json(), json!({"structured_body": {"body_contents": content}}));
    assert_eq!((&answer["success"], answer["data"].get("differs")), (&json!(true), None));
}

#[test]
fn a_status_change_sends_the_status_alone_and_a_400_shows_each_field_error() {
    let world = World::new();
    let answers = world.answers(&["--allow", "freshdesk_update_ticket"], &[
        r#"(freshdesk:update-ticket 286 :status "Pending")"#,
        r#"(freshdesk:update-ticket 285 :custom-fields (nlk:json-object "cf_order_number" (make-string 300 #\x) "cf_serial_number" (make-string 300 #\x)))"#,
        r#"(freshdesk:update-ticket 285 :status 5)"#,
        r#"(freshdesk:update-ticket 285 :status 5 :custom-fields (nlk:json-object "cf_resolution" "Fixed"))"#,
    ]);
    assert_eq!(world.freshdesk_writes()[0].json(), json!({"status": 3}));
    assert_eq!(answers[0]["data"]["status"], 3);
    assert_eq!(answers[1]["state"], "rejected");
    assert_has(&answers[1]["error"], &["cf_order_number", "cf_serial_number"]);
    assert_has(&answers[2]["error"], &[CLOSURE_FIELD]);
    assert_eq!((&answers[3]["data"]["status"], answers[3]["data"].get("differs")), (&json!(5), None));
}

#[test]
fn time_is_sent_as_freshdesk_keeps_it_with_no_timer() {
    let world = World::new();
    let entry = |time: &str| {
        format!(r#"(freshdesk:add-time-entry :ticket-id 286 :time-spent "{time}" :note "n" :billable #f)"#)
    };
    let answers = world.answers(&[], &[&entry("1:30"), &entry("0120:05")]);
    assert_eq!(
        world.freshdesk_writes()[0].json(),
        json!({"time_spent": "01:30", "note": "n", "billable": false, "timer_running": false})
    );
    assert_eq!(
        json!([answers[0]["data"], answers[1]["data"]]),
        json!(world.services.freshdesk().time_entries(PLAIN_TICKET))
    );
    assert_eq!(answers[1]["data"]["time_spent"], "120:05");
}

#[test]
fn a_new_ticket_is_read_back_field_by_field() {
    let world = World::new();
    let fields = |subject| {
        json!({"fields": {
            "subject": subject, "description": "a <i>\nb", "priority": "High", "status": "open",
            "email": "Ada@Lovelace.example",
        }})
    };
    let plain = world.call_allowed("freshdesk_create_ticket", fields("First"))["data"].take();
    assert_eq!((&plain["description_text"], plain.get("differs")), (&json!("a <i> b"), None));
    assert_eq!(plain["requester"]["email"], "ada@lovelace.example");

    world.services.freshdesk().automate_tickets(json!({"priority": 4}));
    let changed = world.call_allowed("freshdesk_create_ticket", fields("Second"));
    assert_eq!(
        (&changed["success"], &changed["data"]["differs"]),
        (&json!(true), &json!({"priority": {"sent": 3, "stored": 4}}))
    );
}

#[test]
fn a_bounce_and_a_note_made_public_are_successes_that_differ() {
    let world = World::new();
    let bounced = world
        .call_allowed("freshdesk_reply_to_ticket", json!({"ticket_id": BOUNCING_TICKET, "body": "Hello"}));
    assert_eq!(bounced["data"]["differs"], json!({"failed_emails": [BOUNCING_ADDRESS]}));
    world.services.freshdesk().automate_conversations(json!({"private": false}));
    let exposed = world.call("freshdesk_add_private_note", saying("Quiet"));
    assert_eq!(exposed["data"]["differs"], json!({"private": {"sent": true, "stored": false}}));
}

#[test]
fn an_update_that_didnt_take_has_failed_even_if_part_was_so_already() {
    let world = World::new();
    world.services.freshdesk().ignore_updates(true);
    for answer in world.answers(
        &[],
        &["(freshdesk:update-ticket 286 :status 3)", "(freshdesk:update-ticket 286 :status 3 :priority 2)"],
    ) {
        assert_eq!((&answer["state"], &answer["retry_safe"]), (&json!("failed"), &json!(true)), "{answer}");
        assert_has(&answer["error"], &["doesn't show it"]);
    }
}

#[test]
fn a_failed_read_back_is_unknown_with_the_id_that_was_created() {
    for status in [404, 503] {
        let world = World::new();
        world.services.inject(Rule::new(Fault::status(status)).method("GET").always());
        let output = world.run(&["call", "freshdesk_add_private_note", r#"{"ticket_id": 286, "body": "x"}"#]);
        let answer = output.json();
        assert_eq!(
            (output.code, &answer["state"], &answer["retry_safe"]),
            (4, &json!(UNKNOWN), &json!(false))
        );
        assert_eq!(answer["created_id"], world.plain_thread()[0]["id"]);
    }
}
