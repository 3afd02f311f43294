//! The Rust API, in a program that hasn't called `init`. `examples/embed.rs` is the one that has.

use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use cellsh::{Decision, Host, Operator, Question, StartError, State};
use serde_json::json;

use crate::support::{NOTE, REPLY, assert_has, saying};

/// Allows a reply that says "yes", and leaves any other question open until it closes.
struct Reporting(Sender<&'static str>);

impl Operator for Reporting {
    fn ask(&self, question: &Question, is_open: &dyn Fn() -> bool) -> Decision {
        self.0.send("asked").unwrap();
        while question.arguments["body"] != "yes" && is_open() {
            std::thread::sleep(Duration::from_millis(5));
        }
        self.0.send("closed").unwrap();
        Decision::AllowOnce
    }
}

#[test]
fn a_host_needs_no_runtime_and_with_no_operator_sends_nothing() {
    let host = Host::builder().demo().build().unwrap();
    let tools = host.tools();
    let tool = tools.iter().find(|tool| tool["name"] == "freshdesk_get_ticket").unwrap();
    assert_eq!(tool["inputSchema"]["required"], json!(["ticket_id"]));
    assert_has(&host.primer("freshdesk").unwrap(), &["freshdesk_get_ticket"]);
    assert_eq!(host.primer("nothing").unwrap_err().state, State::InvalidArguments);
    assert_eq!(host.call(REPLY, saying("Hello")).unwrap_err().state, State::NeedsApproval);
    let thread = json!({"ticket_id": 281});
    assert_eq!(
        host.call("freshdesk_list_conversations", thread.clone()).unwrap().data.as_array().unwrap().len(),
        130
    );

    let conversation = host.conversation();
    drop(host);
    assert_has(&conversation.briefing(), &["freshdesk"]);
    assert_eq!(conversation.tools().len(), tools.len() + 4);
    assert_has(&conversation.call("freshdesk_list_conversations", thread).text, &["(result 1)"]);
    assert_has(&conversation.call("eval", json!({"form": "1"})).text, &["cellsh::init()"]);
}

#[tokio::test]
async fn a_host_works_inside_a_runtime_and_a_dropped_call_stops() {
    let (sender, heard) = mpsc::channel();
    let host = Host::builder().demo().operator(Reporting(sender)).build().unwrap();
    // More than the budget that tokio gives a task between two awaits.
    assert!((0..300).all(|_| host.notices().is_empty()));
    let mut call = Box::pin(host.call_async(REPLY, saying("no answer")));
    assert!(futures::poll!(&mut call).is_pending());
    assert_eq!(heard.recv(), Ok("asked"));
    drop(call);
    assert_eq!(heard.recv(), Ok("closed"));

    let other = host.clone();
    tokio::spawn(async move { other.call_async(REPLY, saying("yes")).await }).await.unwrap().unwrap();
    let thread = host.call("freshdesk_list_conversations", json!({"ticket_id": 286})).unwrap().data;
    assert_eq!(thread.as_array().unwrap().len(), 1);
}

#[test]
fn the_builders_options_hold() {
    let allowing = Host::builder().demo().allow(REPLY).build().unwrap();
    allowing.call(REPLY, saying("Hello")).unwrap();
    let reading = Host::builder().demo().read_only().build().unwrap();
    assert_eq!(reading.call(NOTE, saying("Hello")).unwrap_err().state, State::Denied);

    let home = tempfile::tempdir().unwrap();
    let start = |config| {
        std::fs::write(home.path().join("config.jsonc"), config).unwrap();
        Host::builder().home(home.path()).build()
    };
    assert!(matches!(start("{ nonsense"), Err(StartError::Config(problem)) if problem.contains("line 1")));
    assert_has(&start(r#"{"freshdesk": {"domian": "acme"}}"#).unwrap().notices().concat(), &["domian"]);
}
