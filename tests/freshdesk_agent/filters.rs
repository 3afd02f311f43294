//! `search_tickets_advanced`: filters by name, sorting, and corrections of a query.

use std::time::Duration;

use cellsh::demo::Options;
use cellsh::demo::freshdesk::{ARCHIVED_TICKET, ME, PLAIN_TICKET, SIMILAR_COMPANIES};
use serde_json::{Value, json};

use super::{has_tag, ids, results, sorted_ids, truth};
use crate::support::{World, assert_has};

#[test]
fn filters_take_names_and_are_sorted_here() {
    let world = World::new();
    let search = |arguments: &str| format!("search-tickets-advanced :limit 300 {arguments}");
    let found = results(
        &world,
        &[
            &search(""),
            &search(r#":status "closed" :agent "tomas" :tags '("printer" "jam")"#),
            &search(r#":company "O'Malley" :priority "Low" :sort-by "created_at" :sort-order "asc""#),
            &search(r#":status 2 :custom-query "priority:4 OR priority:3""#),
            &search(r#":company "Kestrel" :custom-query "cf_under_warranty:true""#),
            "search-tickets-advanced :limit 2",
            &search(r#":company "northwind""#),
            &search(r#":agent "Nobody""#),
            &search(r#":status "Sleeping""#),
            &search(r#":status 2 :custom-query "priority:1) OR (priority:2""#),
            &search(r#":tags '("a' OR tag:'b") :custom-query "status:2""#),
        ],
    );
    let of = |ticket: &Value, company: &str| ticket["custom_fields"]["cf_account"] == company;
    let expected = [
        truth(&world, |ticket| ticket["status"] == 2),
        truth(&world, |ticket| {
            ticket["status"] == 5 && ticket["responder_id"] == ME + 3 && has_tag(ticket, "jam")
        }),
        truth(&world, |ticket| of(ticket, "O'Malley Wines") && ticket["priority"] == 1),
        truth(&world, |ticket| ticket["status"] == 2 && ticket["priority"].as_u64() >= Some(3)),
        truth(&world, |ticket| {
            of(ticket, "Kestrel Cycles") && ticket["custom_fields"]["cf_under_warranty"] == true
        }),
    ];
    for (found, expected) in found.iter().zip(&expected) {
        assert_eq!((&sorted_ids(&found["tickets"]), &found["details"]), (expected, &Value::Null), "{found}");
    }
    assert_eq!(ids(&found[2]["tickets"]), expected[2]);
    assert_eq!(found[3]["query"], "status:2 AND (priority:4 OR priority:3)");
    assert_eq!(
        (ids(&found[5]["details"]), &found[5]["details"][0]["priority"]),
        (ids(&found[0]["tickets"])[..2].to_vec(), &json!("Urgent"))
    );
    assert_has(&found[6], &SIMILAR_COMPANIES);
    for (refusal, repair) in
        found[7..].iter().zip(["Dana Whitfield", "Waiting on Customer", "must pair up", "a quote"])
    {
        assert_has(refusal, &["invalid_arguments", repair]);
    }
}

#[test]
fn a_requester_a_group_several_statuses_and_unresolved_are_filters_too() {
    let world = World::with(Options { tickets: 100, ..Options::default() });
    let plain = world.services.freshdesk().ticket(12);
    type Case<'a> = (&'a str, &'a dyn Fn(&Value) -> bool);
    let cases: [Case; 5] = [
        (&format!(":requester {}", plain["requester_id"]), &|ticket| {
            ticket["requester_id"] == plain["requester_id"]
        }),
        (r#":group "software" :status '("Open" 3)"#, &|ticket| {
            ticket["group_id"] == 50_000_002_000_002_u64 && (ticket["status"] == 2 || ticket["status"] == 3)
        }),
        (r#":status "Open, Resolved""#, &|ticket| ticket["status"] == 2 || ticket["status"] == 4),
        (":unresolved #t", &|ticket| ticket["status"] != 4 && ticket["status"] != 5),
        (r#":agent "none" :custom-query "priority:1""#, &|ticket| {
            ticket["responder_id"].is_null() && ticket["priority"] == 1
        }),
    ];
    let mut calls = cases.map(|(filters, _)| filters).to_vec();
    calls.extend([r#":requester "zoe""#, r#":requester "ZOE@inbox.example""#, r#":requester "o""#]);
    let found = results(
        &world,
        &Vec::from_iter(calls.iter().map(|it| format!("search-tickets-advanced :limit 300 {it}"))),
    );
    for (found, (filters, keep)) in found.iter().zip(cases) {
        assert_eq!(sorted_ids(&found["tickets"]), truth(&world, keep), "{filters}");
    }
    assert!(found[5]["total"] != 0 && found[5]["tickets"] == found[6]["tickets"]);
    assert_has(&found[7]["error"], &["several match", "Ben Okafor", "Oscar Reid"]);
}

#[test]
fn a_sort_covers_more_than_one_search_gives_and_says_so_where_it_cant() {
    let world = World::with(Options { tickets: 700, ..Options::default() });
    let desk = world.services.freshdesk();
    desk.set_allowance(1000, Duration::from_secs(60));
    let closed = truth(&world, |ticket| ticket["status"] == 5);
    assert!(closed.len() > 300);
    let oldest =
        json!({"custom_query": "status:5", "sort_by": "created_at", "sort_order": "asc", "limit": 5});
    let found = world.call("search_tickets_advanced", oldest)["data"].take();
    let live = Vec::from_iter(closed.into_iter().filter(|id| *id != ARCHIVED_TICKET));
    assert_eq!((&ids(&found["tickets"])[..], &found["partial"]), (&live[..5], &Value::Null));

    live.iter().for_each(|id| desk.change_ticket(*id, &json!({"priority": 1})));
    desk.change_ticket(live[0], &json!({"priority": 4}));
    let found = world.call("search_tickets_advanced", json!({"custom_query": "status:5"}))["data"].take();
    assert_has(&found["partial"], &[&format!("only 301 of the {}", live.len()), "sorting"]);
    let found = world.call("search_tickets_advanced", json!({"status": "Closed"}))["data"].take();
    assert_eq!((&found["total"], &found["partial"]), (&json!(live.len() + 1), &Value::Null));
}

#[test]
fn a_time_is_honoured_to_the_second_in_any_offset() {
    let world = World::new();
    let times =
        ["2090-02-28T03:00:00Z", "2090-02-28T22:59:59Z", "2090-02-28T23:00:00Z", "2090-03-01T04:00:00Z"];
    let desk = world.services.freshdesk();
    let made = times.map(|time| {
        let id = desk.add_ticket("Late", "-");
        let company = &desk.ticket(PLAIN_TICKET)["company_id"];
        desk.change_ticket(id, &json!({"created_at": time, "updated_at": time, "company_id": company}));
        id
    });
    let cases = [
        ("2090-03-01T00:00:00+01:00", "", 2),
        ("2090-02-28T20:00:00-05:00", "", 3),
        ("2090-02-28 12:00", r#":custom-query "priority:1""#, 1),
        ("2090-02-28", "", 0),
        ("2090-03-01T00:00:00+01:00", r#":company "Northwind Traders""#, 2),
        ("2090-03-01T00:00:00+01:00", r#":company "Northwind Traders" :custom-query "priority:1""#, 2),
        ("2090-03-01T00:00[Asia/Tokyo]", "", 0),
    ];
    let calls =
        cases.map(|(time, more, _)| format!("search-tickets-advanced :created-after {time:?} {more}"));
    let mut found = results(&world, &calls);
    assert_eq!(found.pop().unwrap()["state"], "invalid_arguments");
    for (found, (.., first)) in found.iter().zip(cases) {
        assert_eq!(
            (&sorted_ids(&found["tickets"])[..], &found["total"]),
            (&made[first..], &json!(4 - first))
        );
    }
}

#[test]
fn a_field_that_freshdesk_cant_search_counts_in_any_mixture_of_and_and_or() {
    let world = World::new();
    let serial = truth(&world, |ticket| ticket["custom_fields"]["cf_serial_number"].is_string())[0];
    let number = format!("SN-{}", 700_000 + serial);
    world.services.freshdesk().change_ticket(PLAIN_TICKET, &json!({ "cf_order_number": number }));
    let queries = [
        format!("cf_serial_number:'{number}' OR priority:4"),
        "tag:'jam' AND cf_printers:>2 OR (cf_subcategory:'Cloud' AND (status:2 OR agent_id:null))".into(),
    ];
    let found = results(
        &world,
        &queries.map(|query| format!("search-tickets-advanced :limit 300 :custom-query {query:?}")),
    );
    let either = truth(&world, |ticket| ticket["id"] == serial || ticket["priority"] == 4);
    let mixed = truth(&world, |ticket| {
        let fields = &ticket["custom_fields"];
        has_tag(ticket, "jam") && fields["cf_printers"].as_u64() >= Some(2)
            || fields["cf_subcategory"] == "Cloud"
                && (ticket["status"] == 2 || ticket["responder_id"].is_null())
    });
    assert_eq!([sorted_ids(&found[0]["tickets"]), sorted_ids(&found[1]["tickets"])], [either, mixed]);
}

#[test]
fn a_custom_field_query_that_finds_nothing_is_corrected_twice_at_most() {
    let world = World::new();
    let serial = truth(&world, |ticket| ticket["custom_fields"]["cf_serial_number"].is_string())[0];
    let number = format!("SN-{}", 700_000 + serial);
    // custom_string finds this one too, though its value is in another field.
    world.services.freshdesk().change_ticket(PLAIN_TICKET, &json!({ "cf_order_number": number }));
    let search = |query: &str| format!("search-tickets-advanced :limit 300 :custom-query {query:?}");
    let queries = [
        "plan:'business'",
        &format!("serial:'{number}'"),
        "cf_category:'Software > Cloud'",
        "cf_order_number:'none'",
        "cf_zzz:7",
    ];
    let found = results(&world, &queries.map(search));
    let having = |field: &str, value: &str| truth(&world, |ticket| ticket["custom_fields"][field] == value);
    assert_eq!(
        (sorted_ids(&found[0]["tickets"]), &found[0]["query"]),
        (having("cf_plan", "Business"), &json!("(cf_plan:'Business')"))
    );
    assert_eq!(
        (ids(&found[1]["tickets"]), &found[1]["query"]),
        (vec![serial], &json!(format!("(custom_string:'{number}')")))
    );
    assert_eq!(sorted_ids(&found[2]["tickets"]), having("cf_subcategory", "Cloud"));
    assert_has(&found[2]["attempts"][1]["query"], &["cf_subcategory:'Cloud'"]);
    assert_eq!(
        found[..4].iter().map(|found| found["attempts"].as_array().unwrap().len()).collect::<Vec<_>>(),
        [2, 3, 3, 2]
    );
    assert_has(&found[3]["fields"], &["cf_serial_number"]);
    assert_has(&found[4], &["rejected", "cf_zzz", "cf_plan (Plan)"]);
}

#[test]
fn a_correction_changes_whole_terms_and_keeps_each_value_one_value() {
    let world = World::new();
    let queries = [
        "cf_account:'O Malley Wines'",
        "cf_plan:'Starter' OR plan:'Starter'",
        "cf_printers:'1) OR (status:2'",
        "nothing:a') OR (status:2 OR tag:'",
        "subject:'fax'",
    ];
    let calls =
        queries.map(|query| format!("search-tickets-advanced :status 5 :limit 300 :custom-query {query:?}"));
    let found = results(&world, &calls);
    for (found, (field, value)) in
        found.iter().zip([("cf_account", "O'Malley Wines"), ("cf_plan", "Starter")])
    {
        let closed = truth(&world, |ticket| ticket["status"] == 5 && ticket["custom_fields"][field] == value);
        assert_eq!(sorted_ids(&found["tickets"]), closed);
    }
    found[2..].iter().for_each(|found| assert_eq!(found["state"], "rejected", "{found}"));
    assert_has(&found[4]["error"], &["subject", "use search_tickets", "cf_plan"]);
}
