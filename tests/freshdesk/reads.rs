//! Listing, reading and searching tickets.

use cellsh::demo::freshdesk::{ARCHIVED_TICKET, SPARSE_TICKET};
use cellsh::demo::{Answer, Options, Rule};
use serde_json::{Value, json};

use super::targets;
use crate::support::{World, assert_has, read, reference_data};

#[test]
fn a_listing_says_when_it_saw_only_thirty_days_or_only_some_pages() {
    let world = World::new();
    let recent = world.call("freshdesk_list_tickets", json!({}))["data"].take();
    assert_has(&recent["note"], &["last 30 days"]);
    assert!(recent["tickets"][0].get("description").is_none());

    world.configure(|config| config["freshdesk"]["max_pages"] = json!(2));
    let since = json!({"updated_since": "2020-01-01", "include_description": true});
    let some = world.call("freshdesk_list_tickets", since)["data"].take();
    assert_eq!((some["tickets"].as_array().unwrap().len(), &some["truncated"]), (200, &json!(true)));
    assert_has(&some["note"], &["max_pages"]);
    assert!(some["tickets"][0]["description_text"].is_string());
}

#[test]
fn a_ticket_that_arrives_during_a_listing_makes_no_other_come_twice() {
    let world = World::new();
    let desk = world.services.freshdesk();
    world.services.inject_with(move |request| {
        request.parameter("page").inspect(|_| _ = desk.add_ticket("Just in", "New."));
        None
    });
    let ids = world
        .eval(r#"(map (nlk:field "id") (nlk:json-ref (freshdesk:list-tickets "2020-01-01") "tickets"))"#);
    assert_eq!(ids, json!((1..=300).rev().filter(|id| *id != ARCHIVED_TICKET).collect::<Vec<_>>()));
}

#[test]
fn a_ticket_costs_one_request_and_comes_back_as_freshdesk_has_it() {
    let world = World::new();
    let answer = world.call("freshdesk_get_ticket", json!({"ticket_id": SPARSE_TICKET}));
    assert_eq!(answer, json!({"success": true, "data": world.services.freshdesk().ticket(SPARSE_TICKET)}));
    assert_eq!(targets(&world), [format!("/api/v2/tickets/{SPARSE_TICKET}")]);
    let contact = world.call("freshdesk_get_contact", json!({"contact_id": answer["data"]["requester_id"]}));
    assert_eq!(contact["data"]["id"], answer["data"]["requester_id"]);
}

#[test]
fn an_archived_ticket_is_returned_and_marked() {
    let world = World::new();
    let answers = world.answers(
        &[],
        &["(freshdesk:get-ticket 7)", "(freshdesk:list-conversations 7)", "(freshdesk:get-ticket 9999)"],
    );
    assert_eq!((&answers[0]["data"]["id"], &answers[0]["data"]["archived"]), (&json!(7), &json!(true)));
    assert_eq!(answers[1]["data"], json!(world.services.freshdesk().conversations(ARCHIVED_TICKET)));
    assert_eq!(answers[2]["state"], "rejected");
    assert_has(&answers[2]["error"], &["404", "/tickets/9999", "Check the id"]);
}

#[test]
fn a_search_takes_names_and_includes_the_days_named() {
    let world = World::new();
    let tickets = world.live_tickets();
    let day = &tickets[249]["created_at"].as_str().unwrap()[..10];
    let expected =
        |keep: &dyn Fn(&Value) -> bool| json!(tickets.iter().filter(|ticket| keep(ticket)).count());
    let answers = world.answers(
        &[],
        &[
            r#"(freshdesk:search-tickets :status "waiting on CUSTOMER")"#,
            r#"(freshdesk:search-tickets :status 5 :priority :low)"#,
            &format!(r#"(freshdesk:search-tickets :created-after "{day}" :created-before "{day}")"#),
        ],
    );
    assert_eq!(answers[0]["data"]["total"], expected(&|ticket| ticket["status"] == 6));
    assert_eq!(
        answers[1]["data"]["total"],
        expected(&|ticket| ticket["status"] == 5 && ticket["priority"] == 1)
    );
    assert_eq!(
        answers[2]["data"]["total"],
        expected(&|ticket| ticket["created_at"].as_str().unwrap().starts_with(day))
    );
    for answer in answers {
        assert_eq!(answer["data"]["total"], answer["data"]["results"].as_array().unwrap().len());
        assert_eq!(answer["data"]["truncated"], false);
    }
}

#[test]
fn a_search_stops_at_the_300_that_freshdesk_serves_and_says_so() {
    let world = World::with(Options { tickets: 1000, ..Options::default() });
    let found = world.call("freshdesk_search_tickets", json!({"created_after": "2000-01-01"}))["data"].take();
    assert_eq!((found["results"].as_array().unwrap().len(), &found["truncated"]), (300, &json!(true)));
    assert!(found["total"].as_u64().unwrap() > 900);
    assert_eq!(targets(&world).len(), 10);
}

#[test]
#[ignore = "needs the recorded answers"]
fn reference_data_recorded_answers_pass_through_whole() {
    let world = World::new();
    let recorded = |name: &str| {
        let text = read(reference_data().join("freshdesk").join(name));
        let value: Value = serde_json::from_str(&text).unwrap();
        let status = if value.get("errors").is_some() { 400 } else { 200 };
        world.services.inject(Rule::answer(Answer::status(status).body(text)));
        value
    };
    for name in ["rapid7/get_ticket_by_id.json", "sandwave/get_ticket.json"] {
        let ticket = recorded(name);
        assert_eq!(
            world.call("freshdesk_get_ticket", json!({"ticket_id": 1}))["data"].to_string(),
            ticket.to_string()
        );
    }
    let tickets = recorded("rapid7/get_tickets_many_parameters.json");
    assert_eq!(world.call("freshdesk_list_tickets", json!({}))["data"]["tickets"], tickets);
    let thread = recorded("python-freshdesk/conversations.json");
    assert_eq!(world.call("freshdesk_list_conversations", json!({"ticket_id": 1}))["data"], thread);
    recorded("rapid7/get_tickets_invalid_company_id.json");
    assert_has(
        &world.call("freshdesk_list_tickets", json!({}))["error"],
        &["company_id: There is no company"],
    );
    recorded("rapid7/get_ticket_fields.json");
    assert_has(&world.call("freshdesk_search_tickets", json!({"status": 9}))["error"], &["2 Open", ", 8 "]);
}
