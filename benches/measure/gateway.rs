//! What cellsh adds to a read from a quick stdio server, beside the gateway in the crate `mcp-proxy`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::probes::{heading, median, milliseconds};
use crate::support::{Mcp, OLD, TOKEN, World, kill, wait_until};

/// With this argument, the benchmark is itself the server.
pub const AS_SERVER: &str = "--be-the-server";
const ROUNDS: usize = 15;
const CALLS: usize = 200;

pub fn compare() {
    let (world, program) = (World::new(), std::env::current_exe().unwrap());
    let program = program.to_str().unwrap();
    add(&world, "mine", program);
    let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let config = format!(
        "[proxy]\nname = \"peer\"\n[proxy.listen]\nhost = \"127.0.0.1\"\nport = {}\n\
         [observability]\nlog_level = \"error\"\n[[backends]]\nname = \"mine\"\ntransport = \"stdio\"\ncommand = {program:?}\nargs = [{AS_SERVER:?}]\n",
        address.port()
    );
    let config = world.write("proxy.toml", config);
    let mut peer = world.command_for(install_peer(), &["--config", config.to_str().unwrap()]);
    let peer = peer.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let _peer = scopeguard::guard(peer, |mut peer| kill(&mut peer));
    wait_until("the gateway listens", || std::net::TcpStream::connect(address).is_ok());

    let (mut direct, mut piped) =
        (world.mcp_from(world.command_for(program, &[AS_SERVER]), OLD, json!({})), world.mcp(&[]));
    let served = world.serve(&[]);
    let (mut ours, mut theirs) =
        (Http::open(format!("http://{}/mcp", served.address)), Http::open(format!("http://{address}/")));
    let call = |tool: &str| json!({"name": tool, "arguments": {"words": "Echo this"}});
    let mut sides: [(&str, &mut dyn FnMut() -> String); 4] = [
        ("Directly, on stdio", &mut || direct.request("tools/call", call("look")).to_string()),
        ("Through `cellsh mcp`, on stdio", &mut || {
            piped.request("tools/call", call("mine_look")).to_string()
        }),
        ("Through `cellsh serve`, over HTTP", &mut || ours.ask("tools/call", call("mine_look"))),
        ("Through `mcp-proxy`, over HTTP", &mut || theirs.ask("tools/call", call("mine/look"))),
    ];
    let time = |(_, side): &mut (&str, &mut dyn FnMut() -> String)| {
        median((0..CALLS).map(|_| milliseconds(|| assert!(side().contains("Echo this")))))
    };
    let rounds = Vec::from_iter((0..ROUNDS).map(|_| sides.each_mut().map(time)));
    let times = [0, 1, 2, 3].map(|side| median(rounds.iter().map(|round| round[side])) * 1000.0);
    heading("A read from a quick stdio server", &["Way", "A call", "Added", "Of the gateway's"]);
    for ((name, _), time) in sides.iter().zip(times) {
        let added = time - times[0];
        println!("| {name} | {time:.0} µs | {added:.0} µs | {:.2} |", added / (times[3] - times[0]));
    }
    ten_servers(program);
}

fn add(world: &World, name: &str, program: &str) {
    let added = world.run(&["add", "--yes", "--mcp", name, "--", program, AS_SERVER]);
    assert_eq!(added.code, 0, "{added:?}");
}

fn ten_servers(program: &str) {
    let worlds = [World::new(), World::new()];
    (0..10).for_each(|number| add(&worlds[1], &format!("mine{number}"), program));
    let starts = worlds[1].user_folder().join("starts");
    std::fs::remove_file(&starts).unwrap();
    let start = |world: &World| {
        let mut server = None;
        milliseconds(|| drop(server.insert(world.mcp(&[])).tools()))
    };
    let rounds = Vec::from_iter((0..51).map(|_| worlds.each_ref().map(start)));
    let [none, ten] = [0, 1].map(|side| median(rounds.iter().map(|round| round[side])));
    assert!(!starts.exists(), "a tool list started a server");
    println!(
        "\nThe tool list takes {none:.1} ms, and {ten:.1} ms with ten servers added: × {:.2}. It starts none.",
        ten / none
    );
}

fn install_peer() -> PathBuf {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("gateway");
    let program = root.join("bin/mcp-proxy");
    let mut install = Command::new("cargo");
    install.args(["install", "--locked", "--no-default-features", "mcp-proxy@0.6.0", "--root"]).arg(&root);
    assert!(program.exists() || install.status().unwrap().success());
    program
}

/// One session, on a kept connection.
struct Http {
    runtime: Runtime,
    client: reqwest::Client,
    url: String,
    headers: http::HeaderMap,
    last_id: u64,
}

impl Http {
    fn open(url: String) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let mut session = Self { runtime, client, url, headers: http::HeaderMap::new(), last_id: 0 };
        session.ask("initialize", Mcp::hello(OLD, &json!({})));
        session.headers.insert("mcp-protocol-version", OLD.parse().unwrap());
        session.post(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        session
    }

    fn ask(&mut self, method: &str, params: Value) -> String {
        self.last_id += 1;
        self.post(Mcp::message(OLD, &Value::Null, self.last_id, method, params))
    }

    fn post(&mut self, message: Value) -> String {
        let request = self
            .client
            .post(&self.url)
            .bearer_auth(TOKEN)
            .header("accept", "application/json, text/event-stream");
        let request = request.headers(self.headers.clone()).json(&message);
        self.runtime.block_on(async {
            let response = request.send().await.unwrap();
            response
                .headers()
                .get("mcp-session-id")
                .map(|id| self.headers.insert("mcp-session-id", id.clone()));
            response.text().await.unwrap()
        })
    }
}
