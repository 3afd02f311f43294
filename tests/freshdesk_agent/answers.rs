//! What the freshdesk-agent cell makes of a model's answer: its sources, and the tickets that are struck out.

use cellsh::demo::freshdesk::{FAX_TICKET, NewConversation};
use cellsh::demo::{Fault, Rule};
use serde_json::json;

use super::INVENTED;
use crate::support::{Scripted, Step, assert_has, ticket};

fn sources(ids: &[u64]) -> String {
    ids.iter().fold("Sources:\n".to_owned(), |list, id| {
        format!("{list}- https://acme.freshdesk.com/a/tickets/{id}\n")
    })
}

#[test]
fn sources_list_what_the_tools_and_eval_returned_in_order_and_once() {
    let calls = Step::call("get_ticket_details", ticket(100))
        .and("freshdesk_get_ticket", ticket(20))
        .and("freshdesk_list_conversations", ticket(100))
        .and("freshdesk_get_ticket", ticket(5000))
        .and("search_tickets", json!({"query": "fax"}))
        .and("eval", json!({"form": "(nlk:json-ref (freshdesk:get-ticket 3) \"subject\")"}));
    let script = [
        calls,
        Step::say("See #3 and ticket 100.\n\n**Sources:**\n- https://acme.freshdesk.com/a/tickets/3"),
        // The search read ticket 200 on its way, and didn't return it.
        Step::say("As I said, #20, and maybe #200."),
        Step::call("get_tickets_by_company", json!({"company_name": "Bluebird"})),
        Step::say("Many, such as #268."),
    ];
    let (world, model) = Scripted::with_cells(script);
    let first = world.run(&["ask", "tell me"]).stdout;
    assert_eq!(first, format!("See #3 and ticket 100.\n\n{}", sources(&[3, 20, 100, FAX_TICKET])));
    let schema = [
        "cf_plan (Plan): dropdown; Starter | Business",
        "cf_item (Item): nested, under cf_subcategory, can't be searched",
    ];
    assert_has(&model.last().prompt, &schema);

    let second = world.run(&["ask", "--continue", "and?"]).stdout;
    assert!(
        second.starts_with("As I said, #20, and maybe #[struck out].") && second.ends_with(&sources(&[20])),
        "{second}"
    );
    let third = world.run(&["ask", "bluebird?"]).stdout;
    let total = model.answers()[0]["data"]["total"].as_u64().unwrap();
    assert!(total > 25);
    assert_has(
        &third,
        &[&format!("{}({total} tickets retrieved, {} of them not cited)", sources(&[268]), total - 1)],
    );
}

#[test]
fn an_invented_ticket_is_struck_out_however_it_is_written_and_other_numbers_are_left() {
    let struck = [
        "#N",
        "_#N_",
        "References: #N",
        "In this order: #N, #12",
        "Ticket IDs: 12, N",
        "Ticket N is late",
        "TICKET **#N**",
        "ticket no. N",
        "(ticket ID: N)",
        "ticket_id=N",
        "tickets 12, N and 12",
        "Tickets #12 or #N.",
        "#12-#N",
        "Two are about invoices: #12 and #N",
        "_ticket N_",
        "Ticket\u{202f}N",
        "[N](https://acme.freshdesk.com/a/tickets/N)",
        "ticket [N]",
        "#N 3 days ago",
        "[this](https://acme.freshdesk.com/a/tickets/N)",
        "tickets 12 and N",
        "Tickets: 12, N",
        "Tickets: N",
        "Related tickets: N.",
        "The ticket number is N",
        "The ticket's ID was N",
        "Only #N is late, in fact #N",
        "チケット#N",
        "The oldest ticket is N.",
        "The tickets are N and 12.",
        "Two tickets (12, N) are late",
        "tickets 12 (the printer) and N need a reply",
        "ticket 12 or N.",
        "I closed #N, and the oldest #N too. Check #N",
        "Tickets:\n- 12\n- N\n\n* **N**: late",
        "## Open tickets\n1. 12 – Printer\n2. N (late)\n   - 3 replies",
        "| # | Subject |\n|---|---|\n| N | Late |\n| 12 | 450 |",
        "| # | Ticket |\n|---|---|\n| 1 | N |\n| 2 | 12 |",
        "| Field | Value |\n|---|---|\n| Ticket | N |\n| Replies | 450 |",
        "| Subject | Ticket |\n|---|---|\n| 2026 | N |\n| 450 | 12 |",
    ];
    let left = "Order no. #85746! Order number #85747! \
        Invoice #2026, order #40012 and invoices #7 and #8 came to 1450.50 € in 2026 (F-2026-0042, #2026-17). \
        Open tickets: 45. Of 3 tickets (2 urgent), **Invoice:** #88. It was the ticket 3 days ago, of 90 tickets. _Of tickets 7 days_ old. Colour #00ff00.\n\n| Year | Total |\n|---|---|\n| 2025 | 900 |\n\n\
        It is our #1 priority and the #2 cause, says PR #482 from Suite #200. See their locker #77, Acme Dock #78, \
        pull request #79 and app#80. Locker #81 is in cabin #82, Apt. #83. They have ticket 12 and 3 others. Hours per ticket: 6. Tickets: 45, 20 of them late.\n\n\
        Tickets by year:\n- 2025: 300\n\nTickets:\n- 45 open\n- 30 about printers\n\n\
        | # | PR |\n|---|---|\n| 1 | #482 |\n| 2 | 483 |\n\nSources of delay include #12.";
    let with = |number: &str| struck.map(|line| line.replace('N', number)).join("\n\n") + "\n\n" + left;
    let (world, _model) =
        Scripted::with_cells([Step::call("get_ticket_details", ticket(12)), Step::say(&with(INVENTED))]);
    let output = world.run(&["ask", "tell me"]);
    let warning = "Warning: the model cited 1 ticket that no tool returned.";
    assert_eq!(output.stdout, format!("{}\n\n{warning}\n\n{}", with("[struck out]"), sources(&[12])));
    assert!(!output.stderr.contains(INVENTED));
    assert_has(&world.read("log"), &["freshdesk-agent: warning", INVENTED]);
}

#[test]
fn a_struck_ticket_is_never_streamed_though_the_words_before_it_are() {
    let invented = format!("Sure, that would be ticket {INVENTED} and so on ");
    let script = [
        Step::say(&invented).and("get_ticket_details", ticket(12)),
        Step::say(&invented).cut(),
        Step::say(&format!("{invented}and #12.")),
        Step::say(&invented).hang(),
    ];
    let (world, _model) = Scripted::with_cells(script);
    let mut screen = world.shell(&[]);
    let shown = screen.enter("which?");
    assert_has(
        &shown,
        &["ticket … and so on", "broke off", "be ticket [struck out] and so on and #12.", "/a/tickets/12"],
    );
    screen.submit("again");
    screen.expect("that would be ticket");
    screen.press("\x03");
    screen.until_prompt();
    assert!(!screen.all().contains(&INVENTED[..3]), "{}", screen.all());
}

#[test]
fn tickets_that_a_cell_built_on_freshdesk_returns_count_too() {
    let (world, _model) =
        Scripted::with_cells([Step::call("mine_top", "{}"), Step::say("It is #9, not #8.")]);
    world.add_cell(
        "mine",
        r#"(define-contract nothing)
           (define (top args) (freshdesk:get-ticket 8) (list (freshdesk:get-ticket 9)))
           (define-cell mine (:reach (:cell "freshdesk")) (:tool "mine_top" nothing top :effect :read))"#,
    );
    assert_has(&world.run(&["ask", "which?"]).stdout, &["It is #9, not #[struck out].", &sources(&[9])]);
}

#[test]
fn a_call_that_couldnt_be_noted_vouches_for_no_ticket() {
    let (world, _model) =
        Scripted::with_cells([Step::call("get_ticket_details", ticket(12)), Step::say("It is #12.")]);
    world.write("layer/freshdesk-agent.scm", "(define (note-call call) (error \"broken\"))");
    let output = world.run(&["ask", "which?"]);
    assert_has(&output.stdout, &["It is #[struck out]."]);
    assert_has(&output.stderr, &["took no note of a call: broken"]);
}

#[test]
fn with_no_call_a_number_is_struck_out_only_where_the_talk_is_of_tickets() {
    let script = ["Bug #4711 is in the compiler.", "That is ticket #90210.", "It is #90210."].map(Step::say);
    let (world, _model) = Scripted::with_cells(script);
    assert_eq!(world.run(&["ask", "hello"]).stdout, "Bug #4711 is in the compiler.\n");
    assert_has(&world.run(&["ask", "hello"]).stdout, &["That is ticket #[struck out].", "Warning"]);
    assert_has(&world.run(&["ask", "which ticket?"]).stdout, &["It is #[struck out].", "Warning"]);
}

#[test]
fn a_number_that_the_person_or_a_tool_gave_is_left_and_is_no_source() {
    let answer = "There is no ticket 7001. #12 is about #7002, and mentions ticket 7003 and ticket 7004.";
    let script = [
        Step::say("Noted."),
        Step::call("get_ticket_details", ticket(12)).and("till_last", "{}"),
        Step::say(answer),
        Step::call("freshdesk_get_ticket", ticket(12)),
        Step::say("#12 is about #7002, not #7005."),
    ];
    let (world, _model) = Scripted::with_cells(script);
    world.add_cell(
        "till",
        r#"(define-contract nothing)
           (define-cell till (:tool "till_last" nothing (lambda (args) (list "Receipt 7004")) :effect :read))"#,
    );
    let desk = world.services.freshdesk();
    desk.change_ticket(12, &json!({"description": r#"<p style="width:7005">About<br>7002</p>"#}));
    desk.add_conversation(12, NewConversation::note("Same as 7003"));
    world.run(&["ask", "remember 7001"]);
    assert_eq!(world.run(&["ask", "--continue", "and?"]).stdout, format!("{answer}\n\n{}", sources(&[12])));
    assert_has(&world.run(&["ask", "raw"]).stdout, &["#12 is about #7002, not #[struck out]."]);
}

#[test]
fn with_freshdesk_down_the_model_is_still_asked() {
    let (world, _model) = Scripted::with_cells([Step::say("Hello.")]);
    world.services.inject(Rule::new(Fault::status(401)).always());
    let output = world.run(&["ask", "hello"]);
    assert_eq!(output.stdout, "Hello.\n");
    assert_has(&output.stderr, &["added nothing to the prompt", "401"]);
}

#[test]
fn a_ticket_is_proved_by_a_row_that_names_it_and_by_no_other_id() {
    let calls = Step::call("freshdesk_list_time_entries", json!({"company": "kestrel"}))
        .and("freshdesk_query", json!({"sql": "SELECT id FROM companies"}))
        .and("freshdesk_query", json!({"sql": "SELECT id FROM tickets WHERE id = 7"}))
        .and("freshdesk_find_answers", json!({"query": "jam", "ticket_id": 90210}));
    let (world, _model) = Scripted::with_cells([calls, Step::say("See #171, #7 and #90210.")]);
    let said = world.run(&["ask", "hours?"]).stdout;
    assert!(said.starts_with("See #171, #7 and #[struck out].") && !said.contains("5000000"), "{said}");
}
