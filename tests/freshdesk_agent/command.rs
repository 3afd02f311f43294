//! `/freshdesk`: a question with only the six tools, and a limit on its time.

use serde_json::json;

use super::INVENTED;
use crate::support::{Scripted, Step, assert_has, saying};

#[test]
fn the_command_has_only_the_six_tools_and_wont_answer_without_a_ticket() {
    let note = saying("No.");
    let script = [
        Step::call("freshdesk_add_private_note", note)
            .and("eval", json!({"form": "(freshdesk:add-private-note 1 \"No.\")"}))
            .and("search_tickets", json!({"query": "zeppelin"})),
        Step::say(&format!("Zeppelins are covered by #{INVENTED}.")),
        Step::call("search_tickets", json!({"query": "fax"})),
        Step::say("One customer asked for a fax, our #1 priority."),
    ];
    let (world, model) = Scripted::with_cells(script);
    let mut screen = world.shell(&[]);
    assert_has(&screen.enter("/freshdesk"), &["give a question"]);
    let shown = screen.enter("/freshdesk any zeppelins?");
    assert_has(
        &shown,
        &["insufficient", "search_tickets {\"query\":\"zeppelin\"", "0 tickets", "300 tickets"],
    );
    assert!(
        !shown.contains("Zeppelins are") && !shown.contains(INVENTED) && !shown.contains("Sources"),
        "{shown}"
    );
    assert_eq!((model.last().tools.len(), world.freshdesk_writes().len()), (6, 0));
    assert_has(
        &screen.enter("/freshdesk any fax?"),
        &["One customer asked for a fax, our #1 priority.", "Sources:", "/a/tickets/151"],
    );
}

#[test]
fn a_question_that_runs_out_of_time_reports_what_was_found() {
    let script = [Step::call("search_tickets", json!({"query": "fax"})), Step::default().hang()];
    let (world, model) = Scripted::with_cells(script);
    let mut screen = world.shell(&[]);
    // The engines and the scan are warm, so that only the model can use the time up.
    screen.enter("(freshdesk-agent:search-tickets \"fax\")");
    world.configure(|config| config["freshdesk-agent"] = json!({"connector_timeout": 8}));
    let shown = screen.enter("/freshdesk any fax?");
    assert_has(&shown, &["partial", "time ran out", "#151 Can you send the quote by fax?", "/a/tickets/151"]);

    world.configure(|config| {
        config["freshdesk-agent"] = json!({"timeout_freshdesk_agent": 1, "connector_timeout": 3600})
    });
    model.then([Step::default().hang()]);
    assert_has(&screen.enter("/freshdesk and now?"), &["partial", "Nothing was searched"]);
}
