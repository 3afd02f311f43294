//! Writes happen once: the journal, the look-up, and what the host makes of what was sent.

use std::process::Child;
use std::time::Duration;

use cellsh::demo::freshdesk::{ME, NewConversation, OTHER_AGENT, PLAIN_TICKET};
use cellsh::demo::{Answer, FRESHDESK_KEY, Fault, Rule};
use serde_json::{Value, json};

use crate::support::{NOTE, Output, UNKNOWN, World, assert_has, kill, saying, wait_until};

fn note(world: &World, body: &str) -> Value {
    world.call_allowed(NOTE, saying(body))
}

fn start_note(world: &World, body: &str) -> Child {
    world.command(&["call", NOTE, &saying(body).to_string()]).spawn().unwrap()
}

fn fail_write(world: &World, fault: Fault) {
    world.services.inject(Rule::new(fault).method("POST"));
}

fn sql(world: &World, statement: &str) {
    rusqlite::Connection::open(world.path("store.sqlite")).unwrap().execute_batch(statement).unwrap();
}

/// Moves one of each entry's times into the past, leaving no copy of the old row in the file.
fn backdate(world: &World, time: &str, by: Duration) {
    sql(
        world,
        &format!("PRAGMA secure_delete = ON; UPDATE journal SET {time} = {time} - {}", by.as_micros()),
    );
}

const EVERY_WRITE: [&str; 5] = [
    r#"(freshdesk:add-private-note 286 "a <note>\n\nof two parts")"#,
    r#"(freshdesk:reply-to-ticket 286 "a reply")"#,
    r#"(freshdesk:add-time-entry :ticket-id 286 :time-spent "0:20" :note "a call" :billable #t)"#,
    r#"(freshdesk:create-ticket :fields (nlk:json-object "subject" "New" "description" "d" "status" 2 "priority" 1 "email" "new@b.example"))"#,
    "(freshdesk:update-ticket 286 :priority 4)",
];

fn fail_every_write(world: &World, fault: Fault) {
    world.services.inject_with(move |request| (request.method != "GET").then(|| fault.clone()));
}

#[test]
fn each_write_that_was_stored_behind_a_fault_is_found_without_search_and_sent_once() {
    for fault in [
        Fault::DropAfterStoring,
        Fault::CutBody,
        Fault::StoreThenAnswer(Answer::html(502, "<h1>Bad gateway</h1>")),
    ] {
        let world = World::new();
        fail_every_write(&world, fault);
        for answer in world.answers(&["--allow", "*"], &EVERY_WRITE) {
            assert!(answer["data"]["id"].is_u64(), "{answer}");
        }
        assert_eq!(
            (world.freshdesk_writes().len(), world.journal("outcome")),
            (5, vec![json!("reconciled"); 5])
        );
        assert_eq!(world.requests_for("search"), 0);
    }
}

#[test]
fn each_write_that_isnt_found_is_unknown_and_isnt_sent_again_unasked() {
    let world = World::new();
    fail_every_write(&world, Fault::DropBeforeStoring);
    for answer in world.answers(&["--allow", "*"], &EVERY_WRITE) {
        assert_eq!((&answer["state"], &answer["retry_safe"]), (&json!(UNKNOWN), &json!(false)), "{answer}");
        assert_has(&answer["error"], &["wasn't found"]);
    }
    world.services.clear_faults();
    let again = world.answers(&["--allow", "*"], &EVERY_WRITE);
    again[..4].iter().for_each(|answer| assert_has(answer, &["needs_approval", "couldn't be found"]));
    assert_eq!(again[4]["data"]["priority"], 4, "setting a value is safe to repeat");
    assert_eq!(world.freshdesk_writes().len(), 6);
}

#[test]
fn an_older_record_with_the_same_words_or_another_agents_is_not_this_write() {
    let world = World::new();
    let desk = world.services.freshdesk();
    desk.add_conversation(PLAIN_TICKET, NewConversation::note("same").aged(Duration::from_secs(2)));
    let meanwhile = desk.clone();
    world.services.inject_with(move |request| {
        (request.method == "POST").then(|| {
            meanwhile.add_conversation(PLAIN_TICKET, NewConversation::note("same").by(OTHER_AGENT));
            meanwhile.add_conversation(PLAIN_TICKET, NewConversation::reply("same"));
            Fault::DropBeforeStoring
        })
    });
    assert_eq!(note(&world, "same")["state"], UNKNOWN);
}

#[test]
fn the_record_of_our_own_earlier_write_is_not_an_approved_repeats() {
    let world = World::new();
    world.services.inject(Rule::new(Fault::DropBeforeStoring).method("POST").skip(1));
    let mut shell = world.shell(&[]);
    shell.submit(r#"(freshdesk:add-private-note 286 "same") (freshdesk:add-private-note 286 "same")"#);
    shell.expect("Deny: ");
    // However new the first note looks, it is spoken for.
    let mut thread = json!(world.plain_thread());
    thread[0]["created_at"] = json!("2999-01-01T00:00:00Z");
    world.services.inject(Rule::answer(Answer::json(200, &thread)).path("conversations"));
    shell.type_line("y");
    assert_has(&shell.until_prompt(), &[UNKNOWN]);
}

#[test]
fn a_service_whose_clock_is_behind_still_has_the_write_found() {
    let world = World::new();
    let then = jiff::Timestamp::now() - Duration::from_secs(600);
    let date = jiff::fmt::rfc2822::DateTimePrinter::new().timestamp_to_rfc9110_string(&then).unwrap();
    let made = format!("{:.0}", then + Duration::from_secs(1));
    let thread =
        json!([{"id": 9, "source": 2, "private": true, "user_id": ME, "body_text": "x", "created_at": made}]);
    fail_write(&world, Fault::DropBeforeStoring);
    world
        .services
        .inject(Rule::answer(Answer::json(200, &thread).header("date", &date)).path("conversations"));
    world
        .services
        .inject(Rule::answer(Answer::json(200, &json!({"id": ME})).header("date", &date)).path("agents/me"));
    assert_eq!(note(&world, "x")["reconciled"], true);
}

#[test]
fn a_late_store_is_found_by_the_next_try() {
    let world = World::new();
    fail_write(&world, Fault::status(504));
    assert_eq!(note(&world, "late")["state"], UNKNOWN);
    let id = world.services.freshdesk().add_conversation(PLAIN_TICKET, NewConversation::note("late"));
    let again = note(&world, "late");
    assert_eq!((&again["reconciled"], &again["data"]["id"]), (&json!(true), &json!(id)));
    assert_eq!((world.plain_thread().len(), world.journal("outcome")), (1, vec![json!("reconciled")]));
    assert_eq!(note(&world, "something else")["success"], true);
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
fn after_a_429_it_waits_looks_and_sends_once_more_only_if_it_isnt_there() {
    let throttle = || Answer::status(429).retry_after(1);
    let world = World::new();
    fail_write(&world, Fault::Answer(throttle()));
    let output = world.run(&[
        "eval",
        "--json",
        r#"(freshdesk:add-private-note 286 "one") (nlk:json-ref (freshdesk:get-ticket 1) "id")"#,
    ]);
    assert_eq!((output.json(), world.plain_thread().len(), world.freshdesk_writes().len()), (json!(1), 1, 2));
    assert_has(&output.stderr, &["waiting 1.0 s", "rate limit"]);

    fail_write(&world, Fault::StoreThenAnswer(throttle()));
    assert_eq!((&note(&world, "two")["reconciled"], world.plain_thread().len()), (&json!(true), 2));

    world.services.inject(Rule::answer(throttle()).method("POST").times(2));
    assert_eq!((&note(&world, "three")["state"], world.plain_thread().len()), (&json!("failed"), 2));

    fail_write(&world, Fault::Answer(Answer::status(429).retry_after(1800)));
    let held_up = note(&world, "four");
    assert_eq!((&held_up["state"], &held_up["retry_after_seconds"]), (&json!(UNKNOWN), &json!(1800)));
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
fn a_careless_cell_is_judged_by_what_it_sent() {
    let world = World::with_probe_cell();
    let write = |then: &str, timeout: u64| {
        format!(
            r#"(probe:write :method "post" :url "https://acme.freshdesk.com/api/v2/tickets/286/notes" :json (nlk:json-object "body" "x") :then "{then}" :timeout {timeout})"#
        )
    };
    let cases = [
        (None, "crash", UNKNOWN),
        (None, "claim failure", UNKNOWN),
        (Some(Fault::status(500)), "return it", UNKNOWN),
        (Some(Fault::status(500)), "send again", UNKNOWN),
        (Some(Fault::Hang), "return it", UNKNOWN),
        (Some(Fault::status(403)), "return it", "rejected"),
    ];
    for (fault, then, state) in cases {
        let _ = std::fs::remove_file(world.path("store.sqlite"));
        world.services.clear_requests();
        let timeout = if matches!(fault, Some(Fault::Hang)) { 4 } else { 60 };
        fault.into_iter().for_each(|fault| fail_write(&world, fault));
        assert_eq!(world.answers(&[], &[write(then, timeout)])[0]["state"], state, "{then}");
        assert_eq!(world.freshdesk_writes().len(), 1, "{then}");
    }
}

#[test]
fn a_cell_that_fails_after_another_cells_write_doesnt_say_that_nothing_happened() {
    let world = World::new();
    world.add_cell(
        "wrapper",
        r#"(define-contract c) (define (go args) (freshdesk:add-private-note 286 "x") (car '()))
        (define-cell wrapper (:reach (:cell "freshdesk")) (:tool "wrapper_go" c go :effect :read))"#,
    );
    assert_eq!(world.call("wrapper_go", json!({}))["state"], UNKNOWN);
}

#[test]
fn ctrl_c_after_a_write_has_left_is_an_unknown_outcome() {
    let world = World::new();
    fail_write(&world, Fault::StoreThenHang);
    let mut shell = world.shell(&[]);
    shell.submit(r#"(with-handler (lambda (problem) (freshdesk:add-private-note 287 "x")) (freshdesk:add-private-note 286 "x"))"#);
    wait_until("the note is stored", || world.plain_thread().len() == 1);
    shell.press("\x03");
    assert_has(&shell.until_prompt(), &[UNKNOWN]);
    assert_has(&shell.enter("/journal"), &["unknown", NOTE, "ticket 286", "repl"]);
    assert_has(&shell.enter(r#"(freshdesk:add-private-note 286 "x")"#), &["It was found at the service"]);
    assert_eq!(world.freshdesk_writes().len(), 1);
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

/// Runs cellsh with a stdout that nobody reads, from before it starts.
fn run_unheard(world: &World, arguments: &[&str]) {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    Output::of(world.command(arguments).stdout(writer));
}

#[test]
fn a_success_that_its_caller_never_heard_of_still_guards_against_other_words() {
    let world = World::new();
    run_unheard(&world, &["call", NOTE, &saying("x").to_string()]);
    assert_eq!(note(&world, "x, reworded")["state"], "needs_approval");
    assert_eq!(note(&world, "x")["reconciled"], true);
    assert_eq!(note(&world, "another matter")["success"], true);
}

#[test]
fn another_answer_doesnt_count_as_telling_of_the_writes_of_an_eval_that_still_runs() {
    let world = World::new();
    world.services.inject(Rule::new(Fault::Hang).path("/tickets/287"));
    let mut mcp = world.mcp(&[]);
    mcp.start_call(
        "eval",
        json!({"form": r#"(freshdesk:add-private-note 286 "x") (freshdesk:get-ticket 287)"#}),
    );
    wait_until("the eval has gone on", || world.requests_for("/tickets/287") > 0);
    assert_eq!(mcp.call(NOTE, json!({"ticket_id": 285, "body": "y"}))["success"], true);
    // The last answer is recorded as told before this one is written.
    mcp.tools();
    mcp.kill();
    assert_eq!(note(&world, "x, reworded")["state"], "needs_approval");
    assert_eq!(world.call(NOTE, json!({"ticket_id": 285, "body": "another matter"}))["success"], true);
}

#[test]
fn an_eval_whose_value_nobody_took_has_told_of_no_write() {
    let world = World::new();
    run_unheard(&world, &["eval", r#"(freshdesk:add-private-note 286 "x")"#]);
    assert_eq!(note(&world, "x, reworded")["state"], "needs_approval");
}

#[test]
fn a_write_of_two_requests_whose_second_is_throttled_is_no_success() {
    let world = World::with_probe_cell();
    world.services.inject(Rule::new(Fault::status(429)).method("POST").skip(1));
    let url = "https://acme.freshdesk.com/api/v2/tickets/286/notes";
    let write = json!({"method": "post", "url": url, "json": {"body": "x"}, "then": "send again"});
    assert_eq!(world.call("probe_write", write)["state"], UNKNOWN);
    assert_eq!(world.freshdesk_writes().len(), 2);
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

#[test]
fn a_damaged_or_newer_store_refuses_writes_lets_reads_through_and_is_left_as_it_is() {
    let newer = |world: &World| sql(world, "PRAGMA user_version = 999");
    let foreign = |world: &World| sql(world, "PRAGMA user_version = 0");
    let garbage =
        |world: &World| drop(world.write("store.sqlite", "not a database, but somebody's bytes".repeat(9)));
    let damages =
        [(newer as fn(&World), "a newer cellsh"), (foreign, "another program's"), (garbage, "damaged")];
    for (damage, reason) in damages {
        let world = World::new();
        note(&world, "before");
        damage(&world);
        let before = std::fs::read(world.path("store.sqlite")).unwrap();
        let answers =
            world.answers(&[], &[r#"(freshdesk:add-private-note 286 "after")"#, "(freshdesk:get-ticket 1)"]);
        assert_has(&answers[0], &["\"failed\"", "nothing was sent", "store.sqlite", reason]);
        assert_eq!((&answers[1]["success"], world.plain_thread().len()), (&json!(true), 1));
        assert_has(&world.run(&["journal"]).stderr, &[reason]);
        assert_eq!(std::fs::read(world.path("store.sqlite")).unwrap(), before);
    }
}

#[test]
fn a_full_disk_refuses_the_write() {
    let world = World::new();
    note(&world, "before");
    // With no room for any file to grow, each write fails as it does on a full disk.
    let script = format!(
        "trap '' XFSZ; ulimit -f 0; exec \"$0\" call {NOTE} '{{\"ticket_id\": 286, \"body\": \"after\"}}'"
    );
    let output = world.sh(&script);
    assert_has(&output.json(), &["\"failed\"", "nothing was sent", "disk full"]);
    assert_eq!((world.plain_thread().len(), world.journal("outcome")), (1, vec![json!("succeeded")]));
}

#[test]
fn the_journal_lists_unknown_outcomes_first_and_keeps_bodies_only_for_those_and_never_a_key() {
    let world = World::new();
    fail_write(&world, Fault::DropBeforeStoring);
    note(&world, &format!("words in doubt {FRESHDESK_KEY}"));
    world.call(NOTE, json!({"ticket_id": 287, "body": "words that arrived"}));
    let journal = world.run(&["journal", "--json"]).json();
    let expected = json!({
        "id": 1, "time": journal[0]["time"], "outcome": "unknown", "tool": NOTE, "target": "ticket 286",
        "account": "https://acme.freshdesk.com", "source": "call", "approved_by": "--allow", "record_id": null,
        "arguments": {"ticket_id": 286, "body": "words in doubt [masked]"},
    });
    assert_eq!((&journal[0], &journal[1]["approved_by"]), (&expected, &json!("default")));

    assert!(
        world.has_on_disk("words in doubt")
            && !world.has_on_disk("words that arrived")
            && !world.has_on_disk(FRESHDESK_KEY)
    );
    backdate(&world, "sent_at", Duration::from_hours(8 * 24));
    assert_eq!(world.journal("arguments")[0], Value::Null);
    assert!(!world.has_on_disk("words in doubt"));
    assert_eq!(note(&world, "other words")["state"], "needs_approval", "the guard outlives the words");
}

#[test]
fn an_eval_that_fails_after_a_write_tells_a_model_not_to_run_it_again() {
    let world = World::new();
    let mut model = world.mcp(&[]);
    assert_eq!(model.eval("(freshdesk:get-ticket 1) (car '())")["retry_safe"], true);
    let answer = model.eval(r#"(freshdesk:add-private-note 286 "x") (car '())"#);
    assert_eq!((&answer["retry_safe"], &answer["writes_made"]), (&json!(false), &json!(1)));
}
