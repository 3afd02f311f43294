//! How time and memory go with more tickets, more cells, more calls and more clients.

use cellsh::demo::Options;
use serde_json::{Value, json};

use crate::jobs::COUNT_BY_PRIORITY;
use crate::probes::{heading, median, milliseconds, peak_memory};
use crate::support::{Mcp, OLD, World, memory};

pub fn load() {
    more_tickets();
    more_cells();
    heading("Memory over a long run, in MiB", &["Run", "After 10%", "25%", "50%", "75%", "100%"]);
    long_run("100,000 calls", 100_000, |server, step| {
        server.call("freshdesk_get_ticket", json!({"ticket_id": step % 300 + 1}))
    });
    long_run("10,000 listings, searches and threads", 10_000, |server, step| match step % 4 {
        0 => server.call("list_recent_tickets", json!({"days": 30})),
        1 => server.call("search_tickets", json!({"query": format!("open labels {step}")})),
        2 => server.call("get_ticket_details", json!({"ticket_id": step % 280 + 1})),
        _ => server.call("frihet_mcp", json!({"operation": "list_invoices"})),
    });
    long_run("10,000 different evals, with a listing held", 10_000, |server, step| {
        if step == 1 {
            succeeded(&server.eval(r#"(define held (nlk:json-ref (freshdesk:list-tickets) "tickets"))"#));
        }
        let ticket = format!(r#"(nlk:json-ref (freshdesk:get-ticket {}) "id")"#, step % 300 + 1);
        server.eval(&format!(
            r#"(let ([n{step} {step}]) (nlk:text "eval {step}: " n{step} {ticket} (length held)))"#
        ))
    });
    long_run("1,000 redefinitions of a listing, through a named `let`", 1_000, |server, _| {
        server.eval(
            r#"(define held (let ([rows (nlk:json-ref (freshdesk:list-tickets :updated-since "2010-01-01") "tickets")])
                 (let next ([left 3]) (if (= left 0) rows (next (- left 1))))))"#,
        )
    });
    more_clients();
}

pub fn succeeded(answer: &Value) {
    assert_eq!(answer["success"], true, "{answer}");
}

/// Starting workers takes the same time for any number of tickets, so this does it first.
pub const WARM_UP: &str = "(freshdesk-agent:get-ticket-conversations :ticket-id 1)";

pub fn jobs() -> [(&'static str, &'static str, Value); 2] {
    [
        ("List them all, for a model", "freshdesk_list_tickets", json!({"updated_since": "2010-01-01"})),
        ("Count them in eval", "eval", json!({"form": COUNT_BY_PRIORITY})),
    ]
}

pub fn world_with(tickets: u64) -> World {
    let world = World::with(Options { tickets, ..Options::default() });
    world.configure(|config| {
        config["freshdesk"]["max_pages"] = json!(300);
        config["freshdesk-agent"] = json!({"timeout_freshdesk_agent": 600});
    });
    world.run(&["call", "freshdesk_get_ticket", r#"{"ticket_id": 1}"#]);
    world
}

fn more_tickets() {
    let worlds = [3_000, 30_000].map(world_with);
    heading("Ten times the tickets; medians of 7", &["Job", "Measure", "3,000", "30,000", "Growth"]);
    for (name, tool, arguments) in jobs() {
        let call = |server: &mut Mcp| succeeded(&server.call(tool, arguments.clone()));
        let warm = |world: &World| {
            let mut server = world.mcp(&[]);
            succeeded(&server.eval(WARM_UP));
            server
        };
        let time = |mut server: Mcp| milliseconds(|| call(&mut server));
        let runs = [(); 7].map(|()| worlds.each_ref().map(|world| time(warm(world))));
        let waits = [0, 1].map(|size| median(runs.iter().map(|run| run[size])));
        // Reading a process's memory holds it up, so that has a run of its own.
        let peak = |mut server: Mcp| peak_memory(server.child.id(), || call(&mut server));
        let peaks = worlds.each_ref().map(|world| peak(warm(world)));
        for (job, measure, [few, many]) in [(name, "ms waited", waits), ("", "MiB at the peak", peaks)] {
            println!("| {job} | {measure} | {few:.0} | {many:.0} | × {:.1} |", many / few);
        }
    }
}

fn more_cells() {
    let worlds = [0, 18].map(|more| {
        let world = World::new();
        world.configure(|config| {
            ["freshdesk-agent", "billing"]
                .into_iter()
                .for_each(|cell| config[cell] = json!({"enabled": false}))
        });
        for number in 0..more {
            let source = format!(
                r#"(define-contract request (:doc "Look up one thing.") ("id" :integer :required #t))
                   (define-cell idle{number}
                     (:section ("region" :string :default "eu"))
                     (:reach ("https://idle{number}.example"))
                     (:tool "idle{number}_get" request (lambda (args) args) :effect :read)
                     (:help :idle{number} "idle: waits" "It waits."))"#
            );
            world.add_cell(&format!("idle{number}"), &source);
        }
        assert_eq!(world.run(&["cells"]).stdout.matches(" started ").count(), more + 2);
        world
    });
    let start = |world: &World| {
        let mut server = None;
        milliseconds(|| drop(server.insert(world.mcp(&[])).tools()))
    };
    let rounds: Vec<[f64; 2]> = (0..51).map(|_| worlds.each_ref().map(start)).collect();
    let [few, many] = [0, 1].map(|side| median(rounds.iter().map(|round| round[side])));
    println!(
        "\nA warm start to the tool list takes {few:.1} ms with 2 cells and {many:.1} ms with 20: × {:.2}.",
        many / few
    );
}

fn long_run(name: &str, steps: usize, step: impl Fn(&mut Mcp, usize) -> Value) {
    let world = World::new();
    world.run(&["tools"]);
    let mut server = world.mcp(&[]);
    let mut readings = Vec::new();
    for done in 1..=steps {
        succeeded(&step(&mut server, done));
        world.services.clear_requests();
        if [10, 25, 50, 75, 100].iter().any(|percent| done == steps * percent / 100) {
            readings.push(format!("{:.1}", memory(server.child.id(), "Pss:")));
        }
    }
    println!("| {name} | {} |", readings.join(" | "));
}

fn more_clients() {
    const CLIENTS: u64 = 32;
    const CALLS: u64 = 100;
    let world = World::new();
    let served = world.serve(&[]);
    let client = |number: u64| {
        let remote = served.client(OLD);
        let tickets = (0..CALLS).map(|call| (number * CALLS + call) % 300 + 1);
        tickets
            .filter(|id| remote.call("freshdesk_get_ticket", json!({"ticket_id": id}))["data"]["id"] == *id)
            .count()
    };
    let mut right = 0;
    let time = milliseconds(|| {
        std::thread::scope(|scope| {
            let clients: Vec<_> = (0..CLIENTS).map(|number| scope.spawn(move || client(number))).collect();
            right = clients.into_iter().map(|client| client.join().unwrap()).sum();
        });
    });
    println!(
        "\n{CLIENTS} HTTP clients at once made {} calls in {:.1} s, and got {right} right answers.",
        CLIENTS * CALLS,
        time / 1000.0
    );
}
