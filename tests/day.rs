//! A support team's day, over MCP and at the prompt. `--nocapture` prints what each job took.

use serde_json::{Value, json};

use crate::support::frihet::call;
use crate::support::{Mcp, NEW, World, assert_has, column, consent, read, rows, state};

fn helpdesk() -> World {
    let world = World::new();
    world.configure(|config| config["freshdesk"]["upload_dir"] = json!("outbox"));
    world.write("outbox/steps.txt", "Press Reconnect.");
    world
}

/// The first and last day of the month before this one.
fn last_month() -> [String; 2] {
    let end = jiff::tz::Offset::UTC
        .to_datetime(jiff::Timestamp::now())
        .date()
        .first_of_month()
        .yesterday()
        .unwrap();
    [end.first_of_month().to_string(), end.to_string()]
}

/// A model, which knows only what it has been answered.
struct Model {
    server: Mcp,
    calls: usize,
    bytes: usize,
    questions: usize,
}

impl Model {
    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let mut answer = self.server.call_asking(tool, arguments, |_| {
            self.questions += 1;
            consent(true)
        });
        assert_eq!(state(&answer), "ok", "{answer}");
        (self.calls, self.bytes) = (self.calls + 1, self.bytes + answer.to_string().len());
        answer["data"].take()
    }

    fn plan(&mut self, tool: &str, calls: impl Iterator<Item = Value>) -> Value {
        let steps = Value::from_iter(calls.map(|arguments| json!({"tool": tool, "arguments": arguments})));
        self.call("plan", json!({"title": "Several", "steps": steps}))
    }

    fn has_done(&mut self, job: &str) {
        println!("{job}: {} calls, {} bytes, {} questions", self.calls, self.bytes, self.questions);
        assert!(self.calls <= 3 && self.questions <= 1, "{job}");
        (self.calls, self.bytes, self.questions) = (0, 0, 0);
    }
}

#[test]
fn a_model_does_each_job_in_three_calls_and_one_question() {
    let world = helpdesk();
    let (desk, books) = (world.services.freshdesk(), world.services.frihet());
    let mut model = Model { server: world.asking_mcp(&[], NEW), calls: 0, bytes: 0, questions: 0 };

    let queue = column(&model.call("freshdesk_queue", json!({}))["tickets"], "id");
    model.plan(
        "freshdesk_update_ticket",
        queue[..3].iter().map(|id| json!({"ticket_id": id, "agent": "me", "priority": "Urgent"})),
    );
    model.has_done("Triage");

    let open =
        model.call("freshdesk_query", json!({"sql": "SELECT id FROM tickets WHERE unresolved LIMIT 20"}));
    let tagged =
        || desk.tickets().iter().filter(|ticket| rows(&ticket["tags"]).contains(&json!("recall"))).count();
    let assign = |id: Value| json!({"ticket_id": id, "agent": "Marco", "add_tags": ["recall"]});
    let plan = model.plan("freshdesk_update_ticket", column(&open["rows"], "id").into_iter().map(assign));
    assert_eq!(tagged(), 20);
    model.call("undo", json!({"id": plan["plan_id"]}));
    assert_eq!(tagged(), 0);
    model.has_done("Assign, tag and undo");

    let zoe =
        model.call("freshdesk_find_people", json!({"query": "Zoë Papadakis"}))["contacts"][0]["id"].take();
    let hers = column(&model.call("freshdesk_list_tickets", json!({"requester_id": zoe}))["tickets"], "id");
    assert!(hers.contains(&json!(298)));
    model.has_done("One customer");

    assert_has(&model.call("search_tickets", json!({"query": "access token expired"})), &["token"]);
    let link = model.call("freshdesk_find_answers", json!({"query": "access token expired"}))["articles"][0]
        ["link"]
        .take();
    let reply = json!({"ticket_id": 299, "body": format!("See {link}"), "cc": ["it@far.example"], "files": ["steps.txt"]});
    model.call("freshdesk_reply_to_ticket", reply);
    assert_has(
        desk.conversations(299).last().unwrap(),
        &["solutions/articles", "it@far.example", "steps.txt"],
    );
    model.has_done("Answer from an article");

    let twins =
        ["Kettle labels peel", "Kettle labels peel off"].map(|subject| desk.add_ticket(subject, "Help."));
    world.run(&["sync", "freshdesk"]);
    let found = column(&model.call("search_tickets", json!({"query": "kettle"}))["tickets"], "id");
    model.call("freshdesk_merge_tickets", json!({"primary_id": found[0], "ticket_ids": found[1..]}));
    assert_eq!(twins.iter().filter(|id| desk.ticket(**id)["status"] == 5).count(), 1);
    model.has_done("Merge");

    assert_has(&model.call("eval", json!({"form": "(freshdesk:report)"})), &["by_agent", "Marco Bellini"]);
    model.has_done("Report");

    let [from, to] = last_month();
    let unbilled = model.call("billing_unbilled", json!({"from": from, "to": to}));
    let companies = column(&unbilled["companies"], "company");
    let company =
        companies.iter().find(|name| !["Tidewater Books", "(no company)"].contains(&name.as_str().unwrap()));
    let draft = model.call("billing_draft_invoice", json!({"company": company, "from": from, "to": to}));
    model.call("frihet_mcp", call("send_invoice", json!({"id": draft["id"]})));
    assert_eq!(books.mails().len(), 1);
    model.has_done("Invoice");

    let owed = model.call("eval", json!({"form": "(frihet:unpaid)"}));
    let debts = rows(&owed["clients"]).iter().flat_map(|client| rows(&client["invoices"]));
    let overdue = Vec::from_iter(debts.filter(|debt| debt["overdue"] == true));
    model.plan("frihet_mcp", overdue.iter().map(|debt| call("send_invoice", json!({"id": debt["number"]}))));
    assert_eq!(books.mails().len(), 1 + overdue.len());
    model.has_done("Resend the overdue");
}

#[test]
fn a_person_does_each_job_in_three_lines_and_one_question() {
    let world = helpdesk();
    let (desk, books, mut shell) = (world.services.freshdesk(), world.services.frihet(), world.shell(&[]));
    // The last line asks if `asks`. `$` in it stands for what `pattern` found in the lines before.
    let mut job = |name: &str, lines: &[&str], pattern: &str, asks: bool| {
        let (last, first) = lines.split_last().unwrap();
        let mut shown = String::from_iter(first.iter().map(|line| shell.enter(line)));
        let found = regex::Regex::new(pattern).unwrap().captures(&shown).unwrap_or_else(|| panic!("{shown}"));
        shell.submit(&last.replace('$', found.get(1).map_or("", |found| found.as_str())));
        if asks {
            shown += &shell.answer("y");
        }
        shown += &shell.until_prompt();
        println!(
            "{name}: {} lines, {} bytes, {} questions",
            lines.len(),
            shown.lines().filter(|line| !line.contains("Ctrl-C")).map(str::len).sum::<usize>(),
            u8::from(asks)
        );
        shown
    };

    assert_has(
        &job(
            "Triage",
            &["/queue", "/freshdesk_update_ticket ticket_id=$ agent=me priority=urgent"],
            r"\n(\d+) ",
            false,
        ),
        &["Done"],
    );
    let assign = "/freshdesk_update_ticket ticket_id=261-280 agent=marco add_tags=recall";
    assert_has(&job("Assign, tag and undo", &[assign, "/undo"], "", false), &["ticket 280  done", "is done"]);
    assert!(!Value::from(desk.tickets()).to_string().contains("recall"));
    let hers = ["/freshdesk_find_people query=Papadakis", "/freshdesk_list_tickets email=$"];
    assert_has(&job("One customer", &hers, r"(\S+@\S+)", false), &["Charged twice"]);

    let reply = "/freshdesk_reply_to_ticket ticket_id=299 body=\"See $\" cc=it@far.example files=steps.txt";
    job(
        "Answer from an article",
        &["/find access token expired", "/freshdesk_find_answers query=token", reply],
        r"(https://\S+/articles/\d+)",
        true,
    );
    assert_has(
        desk.conversations(299).last().unwrap(),
        &["solutions/articles", "it@far.example", "steps.txt"],
    );
    job(
        "Merge",
        &["/find charged twice", "/freshdesk_merge_tickets primary_id=298 ticket_ids=297"],
        "",
        true,
    );
    assert_eq!(desk.ticket(297)["status"], 5);

    assert_has(&job("Report", &["/report week", "/save week.csv", "/save week.svg"], "", false), &["█"]);
    for file in ["week.csv", "week.svg"] {
        assert_has(&read(world.user_folder().join(file)), &["Marco Bellini"]);
    }

    let draft = format!("/billing_draft_invoice company=kestrel from=2020-01-01 to={}", last_month()[1]);
    job("Invoice", &[&draft, "/frihet send_invoice id=$"], r"id: (\S+)", true);
    assert_eq!(books.mails()[0].to, "finance@kestrel.example");
    job("Resend the overdue", &["/frihet owed", "$"], r"(/frihet send_invoice \S+)", true);
    assert!(books.mails().len() > 2);
}
