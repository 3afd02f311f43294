//! The freshdesk-agent cell's six tools, against the demo helpdesk.

use cellsh::demo::freshdesk::{
    ARCHIVED_TICKET, DESCRIPTION_WORD, DESCRIPTION_WORD_TICKET, FAX_TICKET, LONG_THREAD_TICKET, ME,
    PLAIN_TICKET, SIMILAR_COMPANIES, SPARSE_TICKET, WEB_CHAT_TICKET,
};
use cellsh::demo::{Fault, Options, Rule};
use serde_json::{Value, json};

use crate::support::{NEW, Scripted, Step, World, assert_has, column, rows};

/// Calls the cell's verbs in one process, and gives each one's data, or its failure.
fn results(world: &World, calls: &[impl AsRef<str>]) -> Vec<Value> {
    let forms: Vec<String> =
        calls.iter().map(|call| format!("(freshdesk-agent:{})", call.as_ref())).collect();
    let answers = world.answers(&[], &forms);
    answers
        .into_iter()
        .map(|mut answer| if answer["success"] == true { answer["data"].take() } else { answer })
        .collect()
}

fn ids(tickets: &Value) -> Vec<u64> {
    rows(tickets).iter().map(|row| row["id"].as_u64().unwrap()).collect()
}

fn sorted_ids(rows: &Value) -> Vec<u64> {
    let mut ids = ids(rows);
    ids.sort_unstable();
    ids
}

/// The tickets that aren't archived and that `keep` takes, as the helpdesk itself has them.
fn truth(world: &World, keep: impl Fn(&Value) -> bool) -> Vec<u64> {
    let kept = ids(&world.live_tickets().into_iter().filter(keep).collect());
    assert!(!kept.is_empty(), "the case would prove nothing");
    kept
}

fn has_tag(ticket: &Value, tag: &str) -> bool {
    ticket["tags"].as_array().unwrap().contains(&json!(tag))
}

fn listings(world: &World) -> usize {
    world.services.requests().iter().filter(|request| request.path() == "/api/v2/tickets").count()
}

#[test]
fn words_are_found_wherever_they_are_and_the_best_come_first() {
    let world = World::new();
    let desk = world.services.freshdesk();
    let passing =
        desk.add_ticket("Rolls", &format!("{} A guillotine was mentioned.", "Many other words. ".repeat(30)));
    let about = desk.add_ticket("Guillotine is blunt", "The guillotine tears labels.");
    let (accents, japanese) =
        (desk.add_ticket("Devolución", "Señal débil"), desk.add_ticket("配送ラベルの件", "-"));
    let lid = desk.add_ticket("The hatch won't open", "Stuck.");
    desk.change_ticket(lid, &json!({"status": 3, "tags": ["hinge"]}));
    let found = results(
        &world,
        &[
            r#"search-tickets "any tickets about faxes?""#,
            &format!("search-tickets {DESCRIPTION_WORD:?}"),
            r#"search-tickets "guillotines""#,
            r#"search-tickets "DEVOLUCION senal""#,
            r#"search-tickets "ラベル""#,
            r#"search-tickets "hinge""#,
            r#"search-tickets "hatch open""#,
            r##"search-tickets "what of #7 and #9999?""##,
            r#"search-tickets "urgent or high priority tickets, Waiting on Customer" 100"#,
            r#"search-tickets "closed refund" 100"#,
            r#"search-tickets "zeppelin""#,
        ],
    );
    let expected: [&[u64]; 8] = [
        &[FAX_TICKET],
        &[DESCRIPTION_WORD_TICKET],
        &[about, passing],
        &[accents],
        &[japanese],
        &[lid],
        &[lid],
        &[ARCHIVED_TICKET],
    ];
    for (found, expected) in found.iter().zip(expected) {
        assert_eq!(ids(&found["tickets"]), expected, "{found}");
    }
    assert_has(&found[6]["note"], &["No ticket that is Open"]);
    assert_eq!(found[7]["not_found"], json!([9999]));
    let pressing = truth(&world, |ticket| ticket["status"] == 6 && ticket["priority"].as_u64() >= Some(3));
    assert_eq!(sorted_ids(&found[8]["tickets"]), pressing);
    assert_eq!(
        sorted_ids(&found[9]["tickets"]),
        truth(&world, |ticket| ticket["status"] == 5 && has_tag(ticket, "refund"))
    );
    assert_eq!(found[10]["total"], 0);
    assert_has(&found[10]["looked_at"], &["304 tickets, back to those opened on 20", "all but the archived"]);
}

#[test]
fn a_negated_status_means_the_others_and_a_number_alone_is_a_ticket() {
    let world = World::new();
    let found = results(
        &world,
        &[
            r#"search-tickets "refunds that aren't closed" 100"#,
            r#"search-tickets "unresolved, non-urgent refunds" 100"#,
            r#"search-tickets "ticket 151?""#,
            r#"search-tickets "151""#,
            r##"search-tickets "#1 #2 #3" 2"##,
            r#"search-tickets "printer does not open""#,
        ],
    );
    let refunds =
        |keep: fn(&Value) -> bool| truth(&world, |ticket| has_tag(ticket, "refund") && keep(ticket));
    assert_eq!(sorted_ids(&found[0]["tickets"]), refunds(|ticket| ticket["status"] != 5));
    assert_eq!(
        sorted_ids(&found[1]["tickets"]),
        refunds(|ticket| ticket["status"] != 4 && ticket["status"] != 5 && ticket["priority"] != 4)
    );
    assert_eq!([ids(&found[2]["tickets"]), ids(&found[3]["tickets"])], [[FAX_TICKET]; 2]);
    assert_has(&found[4]["partial"], &["3 tickets", "limit"]);
    assert_eq!(found[5]["filters"], "Open");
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

#[test]
fn a_second_search_costs_one_request_and_sees_what_changed() {
    let world = World::new();
    // Many tickets that were changed at one moment, some time ago, aren't read again.
    let earlier =
        (jiff::Timestamp::now() - jiff::SignedDuration::from_mins(30)).strftime("%FT%TZ").to_string();
    (10..140).for_each(|id| world.services.freshdesk().change_ticket(id, &json!({ "updated_at": earlier })));
    let mut screen = world.shell(&[]);
    let mut search = |words: &str| screen.enter(&format!("(freshdesk-agent:search-tickets {words:?})"));
    assert_has(&search("fax"), &["quote by fax"]);
    assert_eq!(listings(&world), 3);

    let (desk, now) = (world.services.freshdesk(), jiff::Timestamp::now().strftime("%FT%TZ").to_string());
    desk.change_ticket(FAX_TICKET, &json!({"subject": "By pigeon", "description": "-", "updated_at": now}));
    desk.add_ticket("A new fax machine", "-");
    world.services.clear_requests();
    let shown = search("fax");
    assert!(
        shown.contains("new fax machine") && !shown.contains("pigeon") && shown.contains("300 tickets"),
        "{shown}"
    );
    assert_eq!(world.services.requests().len(), 1);

    // Another account's tickets are never mixed in.
    world.configure(|config| config["freshdesk"]["domain"] = json!("other"));
    assert_has(&search("fax"), &["404"]);
}

#[test]
fn searches_side_by_side_share_one_scan() {
    let search = |words: &str| json!({ "query": words });
    let script = [
        Step::call("search_tickets", search("fax")).and("search_tickets", search("jam")),
        Step::say("Done."),
    ];
    let (world, _model) = Scripted::with_cells(script);
    assert_eq!(world.run(&["ask", "both"]).code, 0);
    assert_eq!(listings(&world), 3 + 1);
}

#[test]
fn a_search_says_where_its_pages_or_its_time_ran_out_and_then_goes_on() {
    let world = World::new();
    world.configure(|config| config["freshdesk"]["max_pages"] = json!(1));
    let found = world.call("search_tickets", json!({"query": "fax"}))["data"].take();
    assert_eq!(found["total"], 0);
    assert_has(&found["looked_at"], &["100 tickets", "Older ones weren't searched", "max_pages"]);

    world.configure(|config| {
        config["freshdesk"]["max_pages"] = json!(10);
        config["freshdesk-agent"] = json!({"timeout_freshdesk_agent": 6});
    });
    world.services.inject(Rule::new(Fault::Hang).path("page=2"));
    let found = results(&world, &[r#"search-tickets "jam""#, r#"search-tickets "fax""#]);
    assert_has(&found[0]["partial"], &["time ran out"]);
    assert_has(&found[0]["looked_at"], &["100 tickets", "goes further back"]);
    assert!(!ids(&found[0]["tickets"]).is_empty());
    assert_eq!((ids(&found[1]["tickets"]), &found[1]["partial"]), (vec![FAX_TICKET], &Value::Null));
}

#[test]
fn a_ticket_has_its_people_by_name_and_its_thread_by_kind() {
    let world = World::new();
    let found = results(
        &world,
        &[
            &format!("get-ticket-details {PLAIN_TICKET} #f"),
            &format!("get-ticket-details {LONG_THREAD_TICKET}"),
            &format!("get-ticket-conversations {LONG_THREAD_TICKET}"),
            &format!("get-ticket-conversations {WEB_CHAT_TICKET}"),
            &format!("get-ticket-details {SPARSE_TICKET}"),
            &format!("get-ticket-details {ARCHIVED_TICKET}"),
            "get-ticket-details 9999",
        ],
    );
    let names =
        ["status", "priority", "agent", "requester", "company"].map(|key| found[0][key].as_str().unwrap());
    assert_eq!(names, ["Open", "Medium", "Dana Whitfield", "Alice Moreau", "Northwind Traders"]);
    assert!(found[0]["thread"].is_null());
    assert_eq!(
        (&found[1]["thread"]["count"], found[1]["thread"]["latest"].as_array().unwrap().len()),
        (&json!(130), 5)
    );
    let kinds = |found: &Value| column(&found["conversations"], "kind");
    assert_eq!(kinds(&found[2]).len(), 130);
    assert_eq!(
        kinds(&found[2])[..6],
        ["Customer Reply", "Agent Reply", "Internal Note", "Public Note", "Forward", "Survey Comment"]
    );
    assert_eq!(
        [&found[2]["conversations"][0]["from"], &found[2]["conversations"][1]["from"]],
        [&found[1]["requester"], &found[1]["agent"]]
    );
    assert_eq!(kinds(&found[3]), ["Agent Reply", "Customer Reply"]);
    assert_eq!(
        [&found[4]["subject"], &found[5]["archived"], &found[6]["state"]],
        [&json!("(no subject)"), &json!(true), &json!("rejected")]
    );
}

#[test]
fn recent_tickets_are_those_opened_within_the_days_and_a_new_count_applies_at_once() {
    let world = World::new();
    let since = (jiff::Timestamp::now() - jiff::SignedDuration::from_hours(45 * 24)).to_string();
    let found = world.call("list_recent_tickets", json!({"days": 45}))["data"].take();
    assert_eq!(
        sorted_ids(&found["tickets"]),
        truth(&world, |ticket| ticket["created_at"].as_str() >= Some(&since))
    );
    assert_eq!(ids(&found["details"]), [300, 299, 298]);

    let mut screen = world.shell(&[]);
    let form = r#"(* 111 (length (nlk:json-ref (freshdesk-agent:list-recent-tickets) "details")))"#;
    assert_has(&screen.enter(form), &["333"]);
    world.configure(|config| config["freshdesk-agent"] = json!({"freshdesk_auto_fetch_count": 5}));
    assert_has(&screen.enter(form), &["555"]);
}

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
            &search(r#":tags '("a' OR tag:'b")"#),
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
    assert_has(&found[1]["query"], &["tag:'printer' AND tag:'jam'"]);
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
fn a_sort_over_300_of_more_says_so() {
    let world = World::with(Options { tickets: 800, ..Options::default() });
    let found = world.call("search_tickets_advanced", json!({"status": "Closed"}))["data"].take();
    assert_has(&found["partial"], &[&format!("only 300 of the {}", found["total"]), "sorting"]);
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
fn a_companys_tickets_come_most_urgent_first_by_its_id_or_by_a_custom_field() {
    let world = World::new();
    let calls = [
        r#"get-tickets-by-company "northwind traders""#,
        r#"get-tickets-by-company "Northwind""#,
        r#"get-tickets-by-company "Zeppelin""#,
    ];
    for company_field in [Value::Null, json!("cf_account")] {
        world.configure(|config| config["freshdesk-agent"] = json!({ "company_field": company_field }));
        let found = results(&world, &calls);
        let theirs = |ticket: &Value| ticket["custom_fields"]["cf_account"] == SIMILAR_COMPANIES[0];
        assert_eq!(sorted_ids(&found[0]["tickets"]), truth(&world, theirs));
        assert_eq!(
            found[0]["by_priority"]["Low"],
            truth(&world, |ticket| theirs(ticket) && ticket["priority"] == 1).len()
        );
        let desk = world.services.freshdesk();
        assert!(
            ids(&found[0]["tickets"])
                .iter()
                .rev()
                .is_sorted_by_key(|id| desk.ticket(*id)["priority"].as_u64())
        );
        assert_has(&found[1]["companies"], &SIMILAR_COMPANIES);
        assert!(ids(&found[1]["tickets"]).is_empty());
        assert_has(&found[2]["note"], &["No company"]);
        // From here on the field and the ticket's own company differ.
        desk.change_ticket(SPARSE_TICKET, &json!({"cf_account": SIMILAR_COMPANIES[0]}));
    }
}

#[test]
fn the_cell_runs_whenever_freshdesk_does_unless_it_is_switched_off() {
    let has_tools = |world: &World| world.run(&["tools"]).stdout.contains("search_tickets_advanced");
    let world = World::new();
    assert!(has_tools(&world) && !has_tools(&World::bare()));
    world.configure(|config| config["freshdesk-agent"] = json!({"enabled": false}));
    assert!(!has_tools(&world));
}

#[test]
fn the_live_query_route_switches_the_cell_and_shows_its_settings() {
    let world = World::new();
    let served = world.serve(&[]);
    for enabled in [false, true] {
        let body = json!({ "enabled": enabled }).to_string();
        let shown = served.fetch("PATCH /api/connectors/freshdesk/live-query", &[], &body).json();
        assert_eq!([&shown["live_query"], &shown["enabled"]], [enabled, true]);
        assert_eq!(shown["settings"]["connector_timeout"], 45, "{shown}");
        assert_eq!(served.client(NEW).call("search_tickets", json!({"query": "fax"}))["success"], enabled);
    }
}

#[test]
fn an_mcp_client_gets_the_command_as_a_question_and_none_of_the_agents_hooks_run() {
    let world = World::new();
    let mut mcp = world.mcp(&[]);
    mcp.tools();
    assert_eq!(mcp.call("freshdesk_get_ticket", json!({"ticket_id": 1}))["data"]["id"], 1);
    let prompt = mcp.request("prompts/get", json!({"name": "freshdesk", "arguments": {"text": "any fax?"}}));
    assert_has(
        &prompt["messages"][0]["content"]["text"],
        &["search_tickets takes plain words", "\n\nany fax?"],
    );
    assert_eq!(world.services.requests().len(), 1);
}
