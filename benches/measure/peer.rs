//! cellsh and two other Freshdesk servers, one after another, with the same client and the same server.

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
    name: &'static str,
    program: PathBuf,
    arguments: Vec<String>,
    get_ticket: &'static str,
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
    let sides = [
        Side {
            name: "cellsh",
            program: CELLSH.into(),
            arguments: vec!["mcp".into()],
            get_ticket: "freshdesk_get_ticket",
        },
        Side {
            name: "freshdesk-mcp",
            program: install_peer(),
            arguments: Vec::new(),
            get_ticket: "get_ticket",
        },
        Side {
            name: "mindstone",
            program: "node".into(),
            arguments: install_node_peer(),
            get_ticket: "get_freshdesk_ticket",
        },
    ];
    let mut world = World::new();
    world.write(
        "mindstone/accounts.json",
        json!({"accounts": [{"domain": "acme", "apiKey": FRESHDESK_KEY}]}).to_string(),
    );

    // The first start of each fills its cache: declarations for one, bytecode for another.
    sides.iter().for_each(|side| _ = side.round(&world));
    side_by_side("With a trust store of one CA, the best case for freshdesk-mcp", &world, &sides);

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
    side_by_side(
        &format!("With an ordinary trust store of {} CAs", system.matches("BEGIN").count() + 1),
        &world,
        &sides,
    );
    jobs::compare(sides.first_chunk().unwrap());
}

fn side_by_side(title: &str, world: &World, sides: &[Side; 3]) {
    let rounds = Vec::from_iter((0..ROUNDS).map(|_| sides.each_ref().map(|side| side.round(world))));
    let each = |figure: fn(&Round) -> f64| {
        [0, 1, 2].map(|side| median(rounds.iter().map(|round| figure(&round[side]))))
    };
    heading(
        &format!("{title}; medians of {ROUNDS} starts"),
        &["Measure", sides[0].name, sides[1].name, sides[2].name],
    );
    let times = [
        ("Spawn to tool list, warm cache", each(|round| round.listed)),
        ("Spawn to first `get_ticket` answer", each(|round| round.first_answer)),
        ("`get_ticket`, median of 100", each(|round| round.call)),
    ];
    for (measure, [ours, peers @ ..]) in times {
        let peers = peers.map(|theirs| format!("{theirs:.2} ms; × {:.1}", theirs / ours));
        println!("| {measure} | {ours:.2} ms | {} |", peers.join(" | "));
    }
    let [ours, peers @ ..] = each(|round| round.memory);
    let peers = peers.map(|theirs| format!("{theirs:.1} MiB; ours is {:.2} of it", ours / theirs));
    println!("| Memory after those calls | {ours:.1} MiB | {} |", peers.join(" | "));
    println!(
        "| Connections opened | {} |",
        each(|round| round.connections as f64).map(|count| count.to_string()).join(" | ")
    );
}

impl Side {
    pub fn start(&self, world: &World) -> Mcp {
        let mut command = world.command_for(&self.program, &[]);
        command.args(&self.arguments).env("FRESHDESK_DOMAIN", "acme.freshdesk.com");
        command
            .env("FRESHDESK_CONFIG_PATH", world.path("mindstone"))
            .env("NODE_EXTRA_CA_CERTS", world.proxy.ca_file());
        world.mcp_from(command, OLD, json!({}))
    }

    fn round(&self, world: &World) -> Round {
        let connections_before = world.proxy.connections();
        let (mut server, mut tools) = (None, 0);
        let listed = milliseconds(|| tools = server.insert(self.start(world)).tools().len());
        assert!(tools >= 20, "a side has only {tools} tools");
        let mut server = server.unwrap();

        let subject = world.services.freshdesk().ticket(PLAIN_TICKET)["subject"].take();
        let mut get_ticket = || {
            let mut result = json!(null);
            let time = milliseconds(|| result = server.result(self.get_ticket, ticket(PLAIN_TICKET)));
            assert!(jobs::text_of(&result).contains(subject.as_str().unwrap()), "{result}");
            time
        };
        let first_answer = listed + get_ticket();
        let call = median((0..CALLS).map(|_| get_ticket()));
        // cellsh boots Scheme in the background, and that memory counts.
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

/// Installs the other from npm likewise, and returns Node's arguments for it.
fn install_node_peer() -> Vec<String> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("node-peer");
    let script = folder.join("node_modules/@mindstone/mcp-server-freshdesk/dist/index.js");
    let mut install = Command::new("npm");
    install.args(["install", "--silent", "@mindstone/mcp-server-freshdesk@0.3.1", "--prefix"]).arg(&folder);
    assert!(script.exists() || install.status().unwrap().success());
    let to_the_proxy = crate::support::in_project("benches/measure/to-the-proxy.cjs");
    vec!["--require".into(), to_the_proxy.display().to_string(), script.display().to_string()]
}
