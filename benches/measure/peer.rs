//! cellsh and `freshdesk-mcp`, in turns, with the same client and the same server.

use std::path::{Path, PathBuf};
use std::process::Command;

use cellsh::demo::FRESHDESK_KEY;
use cellsh::demo::freshdesk::PLAIN_TICKET;
use serde_json::json;

use crate::jobs;
use crate::probes::{heading, median, milliseconds};
use crate::support::{CELLSH, Mcp, OLD, World, memory, read, ticket};

const ROUNDS: usize = 7;
const CALLS: usize = 100;

pub struct Side {
    is_peer: bool,
    program: PathBuf,
}

/// One start of one side.
struct Round {
    listed: f64,
    first_answer: f64,
    call: f64,
    memory: f64,
    connections: usize,
}

pub fn compare() {
    let sides =
        [Side { is_peer: false, program: CELLSH.into() }, Side { is_peer: true, program: install_peer() }];
    let mut world = World::new();
    // The first start of each fills its cache: declarations for one, bytecode for the other.
    sides.iter().for_each(|side| _ = side.round(&world));
    in_turns("With a trust store of one CA, the peer's best case", &world, &sides);

    let cold = |_| {
        world.empty_cache();
        sides[0].round(&world)
    };
    let cold: Vec<Round> = (0..ROUNDS).map(cold).collect();
    let of_cold = |figure: fn(&Round) -> f64| median(cold.iter().map(figure));
    println!(
        "\nFrom a cold cache, cellsh lists its tools in {:.0} ms, first answers in {:.0} ms, and then holds {:.1} MiB.",
        of_cold(|round| round.listed),
        of_cold(|round| round.first_answer),
        of_cold(|round| round.memory)
    );
    println!("The floor, a bare reqwest call on a kept connection, is {:.2} ms.", bare_call(&world));

    let system =
        std::fs::read_to_string("/etc/ssl/certs/ca-certificates.crt").expect("the system has a trust store");
    let ordinary = world.write("trusted.pem", system.clone() + &read(world.proxy.ca_file()));
    world.set_variable("SSL_CERT_FILE", ordinary.to_str().unwrap());
    in_turns(
        &format!("With an ordinary trust store of {} CAs", system.matches("BEGIN").count() + 1),
        &world,
        &sides,
    );
    jobs::compare(&sides);
}

fn in_turns(title: &str, world: &World, sides: &[Side; 2]) {
    let rounds: Vec<[Round; 2]> =
        (0..ROUNDS).map(|_| sides.each_ref().map(|side| side.round(world))).collect();
    let both = |figure: fn(&Round) -> f64| {
        [0, 1].map(|side| median(rounds.iter().map(|round| figure(&round[side]))))
    };
    heading(
        &format!("{title}; medians of {ROUNDS} starts"),
        &["Measure", "cellsh", "freshdesk-mcp", "Ratio"],
    );
    let times = [
        ("Spawn to tool list, warm cache", both(|round| round.listed)),
        ("Spawn to first `get_ticket` answer", both(|round| round.first_answer)),
        ("`get_ticket`, median of 100", both(|round| round.call)),
    ];
    for (measure, [ours, theirs]) in times {
        println!("| {measure} | {ours:.2} ms | {theirs:.2} ms | {:.1} times quicker |", theirs / ours);
    }
    let [ours, theirs] = both(|round| round.memory);
    println!(
        "| Memory after those calls | {ours:.1} MiB | {theirs:.1} MiB | {:.2} of the peer's |",
        ours / theirs
    );
    let [ours, theirs] = both(|round| round.connections as f64);
    println!("| Connections opened | {ours} | {theirs} | |");
}

impl Side {
    pub fn start(&self, world: &World) -> Mcp {
        let mut command = world.command_for(&self.program, if self.is_peer { &[] } else { &["mcp"] });
        command.env("FRESHDESK_DOMAIN", "acme.freshdesk.com");
        world.mcp_from(command, OLD, json!({}))
    }

    fn round(&self, world: &World) -> Round {
        let connections_before = world.proxy.connections();
        let (mut server, mut tools) = (None, 0);
        let listed = milliseconds(|| tools = server.insert(self.start(world)).tools().len());
        assert!(tools >= 20, "a side has only {tools} tools");
        let mut server = server.unwrap();
        let tool = if self.is_peer { "get_ticket" } else { "freshdesk_get_ticket" };
        let subject = world.services.freshdesk().ticket(PLAIN_TICKET)["subject"].take();
        let mut get_ticket = || {
            let mut result = json!(null);
            let time = milliseconds(|| result = server.result(tool, ticket(PLAIN_TICKET)));
            assert!(jobs::text_of(&result).contains(subject.as_str().unwrap()), "{result}");
            time
        };
        let first_answer = listed + get_ticket();
        let call = median((0..CALLS).map(|_| get_ticket()));
        // cellsh loads its cells at the first pause, and that memory counts.
        std::thread::sleep(std::time::Duration::from_secs(1));
        Round {
            listed,
            first_answer,
            call,
            memory: memory(server.child.id(), "Pss:"),
            connections: world.proxy.connections() - connections_before,
        }
    }
}

fn bare_call(world: &World) -> f64 {
    let client = world.proxy.client();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let call = async || {
        let request = client
            .get(format!("https://acme.freshdesk.com/api/v2/tickets/{PLAIN_TICKET}"))
            .basic_auth(FRESHDESK_KEY, Some("X"));
        request.send().await?.error_for_status()?.bytes().await
    };
    median((0..CALLS).map(|_| milliseconds(|| drop(runtime.block_on(call()).unwrap()))))
}

/// Installs the peer from PyPI into the build folder, once.
fn install_peer() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("peer");
    let program = folder.join("bin/freshdesk-mcp");
    let run = |command: &mut Command| assert!(command.status().unwrap().success(), "{command:?} failed");
    if !program.exists() {
        run(Command::new("python3").args(["-m", "venv"]).arg(&folder));
        run(Command::new(folder.join("bin/pip")).args([
            "install",
            "--quiet",
            "freshdesk-mcp==1.2.0",
            "mcp<2",
        ]));
    }
    program
}
