//! The freshdesk cell's tools against the demo helpdesk.

mod attachments;
mod writes;

use cellsh::demo::freshdesk::{ARCHIVED_TICKET, SPARSE_TICKET};
use cellsh::demo::{Answer, Options, Rule};
use serde_json::{Value, json};

use crate::support::{World, assert_has, read, reference_data};

fn targets(world: &World) -> Vec<String> {
    world.services.requests().into_iter().map(|request| request.target).collect()
}

#[test]
fn the_eleven_tools_are_listed_and_the_primer_names_each() {
    let world = World::new();
    let (tools, primer) = (world.run(&["tools", "--json"]).json(), world.eval("(help :freshdesk)"));
    let names = tools.as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap());
    let names: Vec<&str> = names.filter(|name| name.starts_with("freshdesk_")).collect();
    assert_eq!(names.len(), 11);
    assert_has(&primer, &names);
    assert!(world.services.requests().is_empty());
}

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
fn bad_arguments_name_the_cause_and_send_nothing() {
    let world = World::new();
    let entry = |time: &str| {
        format!(r#"(freshdesk:add-time-entry :ticket-id 1 :time-spent "{time}" :note "n" :billable #t)"#)
    };
    let creation = |more: &str| {
        format!(
            r#"(freshdesk:create-ticket :fields (nlk:json-object "subject" "s" "description" "d" "status" 2 "priority" 1 {more}))"#
        )
    };
    let cases = [
        ("(freshdesk:get-ticket)".to_owned(), "ticket_id is missing"),
        (r#"(freshdesk:get-ticket "12")"#.into(), "without the quotes"),
        ("(freshdesk:get-ticket 1.5)".into(), "expected an integer"),
        ("(freshdesk:get-ticket :tiket-id 1)".into(), "Did you mean :ticket-id?"),
        (r#"(freshdesk:list-tickets :updated-since "01/02/2026")"#.into(), "2026-01-31"),
        ("(freshdesk:search-tickets)".into(), "at least one of status"),
        (r#"(freshdesk:search-tickets :created-after "2026-02-30")"#.into(), "expected a day"),
        (r#"(freshdesk:search-tickets :tag "x' OR status:2 OR tag:'y")"#.into(), "a quote"),
        (r#"(freshdesk:search-tickets :tag (make-string 600 #\a))"#.into(), "512"),
        (r#"(freshdesk:search-tickets :priority "whenever")"#.into(), "1 Low, 2 Medium, 3 High, 4 Urgent"),
        (r#"(freshdesk:add-private-note 1 " \n")"#.into(), "isn't blank"),
        ("(freshdesk:update-ticket 1)".into(), "status, priority"),
        (entry("0:00"), "zero"),
        (entry("1:5"), "1:30"),
        (entry("90"), "1:30"),
        (creation(""), "exactly one of email, requester_id"),
        (creation(r#""email" "a@b.example" "requester_id" 1"#), "exactly one of"),
        (creation(r#""email" "a@b.example" "cc_emails" '()"#), "fields.cc_emails isn't an argument"),
    ];
    let forms: Vec<&str> = cases.iter().map(|(form, _)| form.as_str()).collect();
    for (answer, (form, cause)) in world.answers(&["--allow", "*"], &forms).iter().zip(&cases) {
        assert_eq!(answer["state"], "invalid_arguments", "{form}: {answer}");
        assert_has(&answer["error"], &[cause]);
    }
    assert_eq!(targets(&world), [""; 0]);
}

#[test]
fn a_status_that_the_account_lacks_is_refused_with_its_list_which_is_fetched_once() {
    let world = World::new();
    for answer in world.answers(
        &[],
        &["(freshdesk:update-ticket 286 :status 12)", r#"(freshdesk:search-tickets :status "Parked")"#],
    ) {
        assert_eq!(answer["state"], "invalid_arguments");
        assert_has(&answer["error"], &["2 Open", "6 Waiting on Customer", "7 Waiting on Third Party"]);
    }
    assert_eq!(targets(&world), ["/api/v2/ticket_fields"]);
}

#[test]
fn each_shape_of_refusal_is_rejected_in_freshdesks_own_words() {
    let world = World::new();
    let refusals = [
        (
            Answer::json(401, &json!({"code": "invalid_credentials", "message": "Sign in first"})),
            "Sign in first. Check the API key",
        ),
        (Answer::html(403, "<html><body><h1>Not &amp; never</h1></body></html>"), "Not & never"),
        (Answer::status(405), "405"),
        (Answer::json(409, &json!([1])), "409"),
        (
            Answer::json(
                422,
                &json!({"errors": [{"field": "a", "message": "b"}, {"field": null, "message": "c"}]}),
            ),
            "a: b; c",
        ),
    ];
    refusals.iter().for_each(|(answer, _)| world.services.inject(Rule::answer(answer.clone())));
    for (answer, (_, words)) in world.answers(&[], &["(freshdesk:get-contact 1)"; 5]).iter().zip(&refusals) {
        assert_eq!(answer["state"], "rejected", "{answer}");
        assert_has(&answer["error"], &[words]);
    }
}

#[test]
fn a_malformed_answer_is_a_failure_that_says_so() {
    let world = World::new();
    let forms = [
        "(freshdesk:get-ticket 1)",
        "(freshdesk:list-tickets)",
        "(freshdesk:search-tickets :status 2)",
        "(freshdesk:list-conversations 1)",
        "(freshdesk:search-tickets :status 6)",
    ];
    for body in [
        "<html>Sign in to the guest network</html>",
        "{\"id\": 1, \"subj",
        "",
        "null",
        "{}",
        "[1]",
        "\"text\"",
    ] {
        world.services.clear_faults();
        world.services.inject(Rule::answer(Answer::status(200).body(body)).always());
        for answer in world.answers(&[], &forms) {
            assert_eq!(answer["state"], "failed", "{body}: {answer}");
            let error = answer["error"].as_str().unwrap();
            assert!(
                (error.contains("isn't JSON") || error.contains("expected")) && !error.contains(".scm"),
                "{body}: {error}"
            );
        }
    }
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
