//! Arguments that the cell refuses, and answers in which Freshdesk refuses or makes no sense.

use cellsh::demo::{Answer, Rule};
use serde_json::json;

use super::targets;
use crate::support::{World, assert_has};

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
        (r#"(freshdesk:get-ticket "12th")"#.into(), "expected an integer"),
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
        (creation(r#""email" "a@b.example" "bcc_emails" '()"#), "fields.bcc_emails isn't an argument"),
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
