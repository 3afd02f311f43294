//! Each provider's dialect, and a provider that is slow, breaks off or refuses.

use std::time::Duration;

use cellsh::demo::freshdesk::PLAIN_TICKET;

use crate::support::{
    DIALECTS, Dialect, MODEL_KEY, Scripted, Step, World, assert_has, saying, ticket, wait_until,
};

#[test]
fn each_dialect_gets_past_split_and_broken_calls_a_cut_stream_and_a_429() {
    for dialect in DIALECTS {
        let mut world = World::new();
        let note = saying("Never sent.");
        let script = [
            Step::status(429, Some(1), "slow down"),
            Step::say("Half an ans").and("freshdesk_add_private_note", note).cut(),
            Step::say("Looking.")
                .and("freshdesk_get_ticket", ticket(PLAIN_TICKET))
                .and("freshdesk_get_ticket", r#"{"ticket_id": 1"#)
                .and("get ticket!", "{}")
                .and("help", ""),
            Step::say("Done, señor."),
        ];
        let model = Scripted::new(&mut world, dialect, script);
        let output = world.pipe(&[], "look it up\n/usage\n");
        assert_eq!(output.code, 0, "{dialect:?} {output:#?}");
        assert!(output.stdout.starts_with("Done, señor.\n"), "{dialect:?} {output:#?}");
        assert_has(&output.stdout, &["1 turn, 2 requests: 200 tokens in (80 of them cached), 20 out"]);
        assert_has(&output.stderr, &["waiting 1.0 s", "429: slow down", "broke off", "Looking."]);
        assert_has(&output.stderr, &[&format!("· freshdesk_get_ticket {} → ok\n", ticket(PLAIN_TICKET))]);
        assert_eq!(output.stderr.matches("→ invalid_arguments\n").count(), 2);

        let (heard, answers) = (model.heard(), model.answers());
        assert!(heard[1].at - heard[0].at >= Duration::from_secs(1), "it didn't wait as asked");
        assert_eq!(answers[0]["data"]["id"], PLAIN_TICKET);
        assert_has(&answers[1]["error"], &["aren't valid JSON"]);
        assert_has(&answers[2]["error"], &["there is no tool get ticket!", "Did you mean"]);
        assert_has(&answers[3]["data"], &["(help :freshdesk)"]);
        assert!(world.freshdesk_writes().is_empty());
    }
}

#[test]
fn words_stream_and_ctrl_c_leaves_a_conversation_that_goes_on() {
    for dialect in DIALECTS {
        let script = [Step::say("Thinking about it ").hang(), Step::default().hang(), Step::say("Here.")];
        let (world, model) = Scripted::without_cells(dialect, script);
        let mut screen = world.shell(&[]);
        screen.submit("first");
        screen.expect("Thinking about it");
        screen.press("\x03");
        screen.until_prompt();
        screen.submit("second");
        wait_until("the model is asked", || model.heard().len() == 2);
        screen.press("\x03");
        screen.until_prompt();
        assert_has(&screen.enter("third"), &["Here."]);
        assert_eq!(model.questions(), ["first", "second", "third"]);
    }
}

#[test]
fn a_providers_refusal_is_explained_and_the_next_question_goes_alone() {
    let script = [
        Step::status(401, None, &format!("Incorrect API key: {MODEL_KEY}")),
        Step::status(429, Some(3600), "quota"),
        Step::status(404, None, "no such model"),
        Step::say(""),
    ];
    let (world, model) = Scripted::without_cells(
        Dialect::Completions,
        script.into_iter().chain(vec![Step::status(503, Some(0), "busy"); 4]),
    );
    let output = world.pipe(&[], "a\nb\nc\nd\ne\n");
    assert_eq!((output.code, output.stdout.as_str()), (1, ""));
    let parts = [
        "API key: [masked]",
        "MODEL_KEY",
        "Try again in 3600 s",
        "base_url",
        "empty answer",
        "tried 4 times",
    ];
    assert_has(&output.stderr, &parts);
    assert_eq!(model.questions(), ["d", "e"]);
}

#[test]
fn an_address_that_redirects_or_sends_no_stream_is_named_as_the_cause() {
    let script = [Step::status(307, None, "moved"), Step::status(200, None, "a page"), Step::say("Hello.")];
    let (world, _model) = Scripted::without_cells(Dialect::Completions, script);
    let parts = ["307, and no redirect is followed", "broke off before it began", "check sdk and base_url"];
    assert_has(&world.pipe(&[], "a\nb\n").stderr, &parts);
}
