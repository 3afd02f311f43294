//! Each everyday feature, through each way that a user reaches it, in a small account and a large one.

use std::time::Duration;

use cellsh::Host;
use cellsh::demo::Options;
use serde_json::{Value, json};

use crate::probes::{heading, median, milliseconds};
use crate::scale::succeeded;
use crate::support::{CELLSH, OLD, Output, World, decoding};

/// With this argument, a tool and its arguments, the benchmark is a program that embeds cellsh.
pub const AS_EMBEDDER: &str = "--be-the-embedder";
const RUNS: usize = 9;
/// It stands for a number that is new in each call, so that no write is taken for a repeat.
const FRESH: &str = "NNN";

/// Each with its tool, and that tool's verb.
fn features() -> [(&'static str, &'static str, &'static str, Value); 9] {
    let by_status = "SELECT status, count(*) AS n FROM tickets GROUP BY 1";
    let invoices = json!({"operation": "list_invoices"});
    [
        ("A ticket", "freshdesk_get_ticket", "freshdesk:get-ticket", json!({"ticket_id": 286})),
        (
            "A thread of 130",
            "get_ticket_details",
            "freshdesk-agent:get-ticket-details",
            json!({"ticket_id": 281}),
        ),
        (
            "A search",
            "search_tickets",
            "freshdesk-agent:search-tickets",
            json!({"query": "labels peel off in the cold"}),
        ),
        ("The queue", "freshdesk_queue", "freshdesk:queue", json!({})),
        ("A count in SQL", "freshdesk_query", "freshdesk:query", json!({"sql": by_status})),
        ("An article", "freshdesk_find_answers", "freshdesk:find-answers", json!({"query": "paper jam"})),
        (
            "An update",
            "freshdesk_update_ticket",
            "freshdesk:update-ticket",
            json!({"ticket_id": 286, "subject": FRESH}),
        ),
        ("Invoices", "frihet_mcp", "frihet:call-operation", invoices),
        ("Unbilled hours", "billing_unbilled", "billing:unbilled", json!({"company": "kestrel"})),
    ]
}

fn afresh(arguments: &Value) -> Value {
    arguments.to_string().replace(FRESH, &format!("Case {}", rand::random::<u32>())).parse().unwrap()
}

fn timed(arguments: &Value, mut call: impl FnMut(Value)) -> f64 {
    median((0..RUNS).map(|_| afresh(arguments)).map(|own| milliseconds(|| call(own))))
}

pub fn embed(tool: &str, arguments: &str) {
    let host = Host::builder().worker(CELLSH).build().unwrap();
    println!("{}", timed(&arguments.parse().unwrap(), |arguments| drop(host.call(tool, arguments).unwrap())));
}

pub fn measure() {
    for tickets in [300, 10_000] {
        let world = World::with(Options { tickets, ..Options::default() });
        world.services.freshdesk().set_allowance(1 << 30, Duration::from_secs(60));
        world.configure(|config| config["permissions"] = json!({"freshdesk_update_ticket": "allow"}));
        assert_eq!(world.run(&["sync"]).code, 0);
        let ways =
            ["Feature", "`call`, cold cache", "`call`", "`eval`", "Shell", "`mcp`", "`serve`", "Library"];
        heading(&format!("Among {tickets} tickets, in ms; medians of {RUNS}"), &ways);
        for (feature, tool, verb, arguments) in features() {
            let times = through_each_way(&world, tool, verb, &arguments).map(|time| format!("{time:.1}"));
            println!("| {feature} | {} |", times.join(" | "));
        }
    }
}

/// The first three are whole processes, and the others one call in a process that goes on.
fn through_each_way(world: &World, tool: &str, verb: &str, arguments: &Value) -> [f64; 7] {
    let run = |words: &[&str]| assert_eq!(world.run(words).code, 0, "{words:?}");
    let cold = timed(arguments, |arguments| {
        world.empty_cache();
        run(&["call", tool, &arguments.to_string()])
    });
    let called = timed(arguments, |arguments| run(&["call", tool, &arguments.to_string()]));
    let evaluated =
        timed(arguments, |arguments| run(&["eval", &format!("({verb} {})", decoding(&arguments))]));
    let lines = |count| {
        let line = |_| {
            let arguments = afresh(arguments);
            let pairs = arguments.as_object().unwrap().iter().map(|(key, value)| format!(" {key}={value}"));
            format!("/{tool}{}\n", pairs.collect::<String>())
        };
        let run = |typed: String| milliseconds(|| assert_eq!(world.pipe(&[], &typed).code, 0));
        median((0..3).map(|_| run((0..count).map(line).collect())))
    };
    let typed = (lines(51) - lines(1)) / 50.0;
    let (mut piped, served) = (world.mcp(&[]), world.serve(&[]));
    let on_stdio = timed(arguments, |arguments| succeeded(&piped.call(tool, arguments)));
    let client = served.client(OLD);
    let over_http = timed(arguments, |arguments| succeeded(&client.call(tool, arguments)));
    let mut embedder =
        world.command_for(std::env::current_exe().unwrap(), &[AS_EMBEDDER, tool, &arguments.to_string()]);
    [cold, called, evaluated, typed, on_stdio, over_http, Output::of(&mut embedder).json().as_f64().unwrap()]
}
