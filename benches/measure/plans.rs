//! What a plan costs: requests, time and memory for each step, and how quickly it is prepared.

use std::time::Duration;

use cellsh::demo::{Fault, Options};
use serde_json::{Value, json};

use crate::probes::{heading, median, milliseconds, peak_memory};
use crate::support::World;

const UPDATE: &str = "freshdesk_update_ticket";
const ROUND_TRIP: Duration = Duration::from_millis(100);

fn updates(world: &World, count: usize) -> Vec<Value> {
    let update =
        |_| json!({ "ticket_id": world.services.freshdesk().add_ticket("Case", "Help"), "priority": 3 });
    (0..count).map(update).collect()
}

fn plan(updates: &[Value]) -> Value {
    json!({ "title": "Raise", "steps": Vec::from_iter(updates.iter().map(|arguments| json!({ "tool": UPDATE, "arguments": arguments }))) })
}

pub fn measure() {
    let world = World::with(Options { log_requests: true, ..Options::default() });
    world.services.freshdesk().set_allowance(1 << 30, Duration::from_secs(60));
    heading(
        "Plans of updates; medians of 3",
        &["Steps", "Requests a step", "Time", "Peak memory", "Time to undo"],
    );
    for count in [100, 1000] {
        let rounds = [(); 3].map(|()| {
            let (mut server, arguments, mut time) =
                (world.mcp(&["--allow", UPDATE]), plan(&updates(&world, count)), 0.0);
            server.call(UPDATE, updates(&world, 1).remove(0));
            world.services.clear_requests();
            let mut answer = Value::Null;
            let memory = peak_memory(server.child.id(), || {
                time = milliseconds(|| answer = server.call("plan", arguments))
            });
            let requests = world.services.requests().len() as f64 / count as f64;
            assert_eq!(answer["data"]["counts"], json!({ "done": count }));
            let undo = milliseconds(|| {
                assert_eq!(server.call("undo", json!({ "id": answer["data"]["plan_id"] }))["success"], true)
            });
            [requests, time, memory, undo]
        });
        let [requests, time, memory, undo] =
            [0, 1, 2, 3].map(|figure| median(rounds.map(|round| round[figure])));
        println!("| {count} | {requests:.1} | {time:.0} ms | {memory:.0} MiB | {undo:.0} ms |");
    }

    // With nobody to ask, a call ends once its preview is made.
    world.configure(|config| config["permissions"] = json!({ UPDATE: "ask" }));
    world.services.inject_with(|_| Some(Fault::DelayBeforeStoring(ROUND_TRIP)));
    let mut server = world.mcp(&[]);
    let mut waits =
        |tool: &str, arguments: Value| assert_eq!(server.call(tool, arguments)["state"], "needs_approval");
    let (together, alone) = (plan(&updates(&world, 50)), updates(&world, 50));
    let together = milliseconds(|| waits("plan", together));
    let alone = milliseconds(|| alone.into_iter().for_each(|arguments| waits(UPDATE, arguments)));
    println!(
        "\nWith a round trip of {ROUND_TRIP:?}, a plan of 50 is prepared in {together:.0} ms, and its previews one by one take {alone:.0} ms: {:.1} times quicker.",
        alone / together
    );
}
