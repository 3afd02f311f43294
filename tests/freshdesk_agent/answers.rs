//! What the freshdesk-agent cell makes of a model's answer: its sources, and the tickets that are struck out.

use cellsh::demo::freshdesk::FAX_TICKET;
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
        "| Subject | Ticket |\n|---|---|\n| 2026 | N |\n| 450 | 12 |",
    ];
    let left = "Invoice #2026, order #40012 and invoices #7 and #8 came to 1450.50 € in 2026 (F-2026-0042, #2026-17). \
        Open tickets: 45. Of 3 tickets (2 urgent), **Invoice:** #88. It was the ticket 3 days ago, of 90 tickets. _Of tickets 7 days_ old. Colour #00ff00.\n\n| Year | Total |\n|---|---|\n| 2025 | 900 |\n\nSources of delay include #12.";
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
fn a_conversation_that_never_used_freshdesk_is_left_alone() {
    let (world, _model) =
        Scripted::with_cells([Step::eval("(+ 1 2)"), Step::say("Bug #4711 is in the compiler.")]);
    assert_eq!(world.run(&["ask", "hello"]).stdout, "Bug #4711 is in the compiler.\n");
}

#[test]
fn with_freshdesk_down_the_model_is_still_asked() {
    let (world, _model) = Scripted::with_cells([Step::say("Hello.")]);
    world.services.inject(Rule::new(Fault::status(401)).always());
    let output = world.run(&["ask", "hello"]);
    assert_eq!(output.stdout, "Hello.\n");
    assert_has(&output.stderr, &["added nothing to the prompt", "401"]);
}
