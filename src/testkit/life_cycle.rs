//! The checks that every cell must pass: a restart leaves one of everything, and a stop takes back all.

use super::bench::{Bench, Setup};
use crate::call::{Caller, Effect, Failure};
use crate::cell::Status;
use crate::dispatch;
use crate::host::Core;
use crate::manifest::{Part, Tool};

/// Returns advice that isn't a failure.
pub fn check(bench: &Bench, setup: &Setup, caller: &Caller) -> Result<Vec<String>, Failure> {
    let (core, name) = (bench.core(), &bench.name);
    bench.reset(setup, caller)?;
    let entry = core.catalog().known(name)?.clone();
    let has_keys = entry.cell.grant.service().is_some_and(|service| service.idempotency.is_some());
    let mut advice: Vec<String> =
        entry.cell.declaration.tools.iter().filter_map(|tool| advice_on(tool, has_keys)).collect();
    let is_final = |tool: &&Tool| tool.effect == Some(Effect::Write) && !tool.has(Part::Undo);
    advice.extend(entry.cell.declaration.tools.iter().filter(is_final).map(|tool| {
        format!("{} is a :write with no :undo, so it runs unasked and can't be taken back", tool.name)
    }));
    if let Status::Unconfigured(need) = &entry.status {
        advice.push(format!(
            "It loads, and wasn't started: {need}. Put (configure …) at the top of a test file"
        ));
        return Ok(advice);
    }
    bench.require_started(name)?;

    let (config, started) = (bench.config(), offered(core));
    bench.take_config(config.clone(), caller)?;
    require(offered(core) == started, "after a restart it offers other tools or commands")?;
    let cell = core.catalog().known(name)?.cell.clone();
    bench.stop(caller)?;
    let left = offered(core);
    require(
        cell.declaration.tools.iter().all(|tool| !left.contains(&tool.name)),
        "a tool outlived the stop",
    )?;
    dispatch::stop(&core.dispatcher, &cell)?;
    bench.restart(config, caller)?;
    bench.require_started(name)?;
    require(offered(core) == started, "after a second start it offers other tools or commands")?;
    Ok(advice)
}

fn advice_on(tool: &Tool, has_keys: bool) -> Option<String> {
    if tool.effect == Some(Effect::Unclassified) {
        return Some(format!("{} has no :effect, so every call of it asks", tool.name));
    }
    let can_go_again = has_keys || (tool.repeatable && tool.effect == Some(Effect::Write));
    let can_stay_unknown = tool.can_only_write() && !tool.has(Part::LookUp) && !can_go_again;
    can_stay_unknown.then(|| format!("{} has no :look-up, so an unclear outcome stays unknown", tool.name))
}

fn offered(core: &Core) -> Vec<String> {
    let catalog = core.catalog();
    let tools = catalog.callable().map(|tool| tool.name.clone());
    tools.chain(catalog.commands().map(|command| command.name.clone())).collect()
}

fn require(holds: bool, problem: &str) -> Result<(), Failure> {
    if holds { Ok(()) } else { Err(Failure::failed(problem)) }
}
