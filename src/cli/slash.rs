//! The shell's slash commands: its own, and the cells'.

use super::shell::Shell;
use super::{approvals, chat, listings, manage, plans, print, render, say_what_lacks, settings};
use crate::agent::Ask;
use crate::base::text;
use crate::call::Failure;
use crate::cell::Catalog;
use crate::dispatch;
use crate::host::reserved;

/// Each command's name and description.
pub fn all(catalog: &Catalog) -> Vec<(&str, &str)> {
    let cells = catalog.commands().map(|command| (command.name.as_str(), command.description.as_str()));
    reserved::COMMANDS.into_iter().chain(cells).collect()
}

pub fn run(shell: &Shell, name: &str, argument: &str) -> Result<(), Failure> {
    let catalog = shell.work("repl", |caller| shell.core().catalog_for(caller));
    match name {
        "help" => help(&catalog, argument)?,
        "cells" => listings::cells(shell, false),
        "tools" => listings::tools(shell, false),
        "journal" => listings::journal(shell, false)?,
        "approvals" => approvals::list(shell)?,
        "plans" => plans::list(shell, false)?,
        "apply" => plans::apply(shell, Some(argument).filter(|id| !id.is_empty()))?,
        "undo" => plans::undo(shell, Some(argument).filter(|id| !id.is_empty()))?,
        "settings" => settings::run(shell, argument)?,
        "doctor" => manage::doctor(shell, false)?,
        "keep" => manage::keep(shell)?,
        "revert" => manage::revert(shell)?,
        "model" => chat::model(shell, argument)?,
        "clear" => chat::clear(shell),
        "usage" => chat::usage(shell),
        _ => run_cells(shell, &catalog, name, argument)?,
    }
    Ok(())
}

fn run_cells(shell: &Shell, catalog: &Catalog, name: &str, argument: &str) -> Result<(), Failure> {
    let mut declared = catalog.entries.iter().flat_map(|entry| &entry.cell.declaration.commands);
    if !declared.any(|command| command.name == name) {
        let known: Vec<String> = all(catalog).iter().map(|(name, _)| format!("/{name}")).collect();
        let near = text::did_you_mean(&format!("/{name}"), known.iter().map(String::as_str));
        bail!("there is no such command.{near} /help lists them");
    }
    let answer = shell.work("repl", |caller| {
        dispatch::command(shell.core().dispatcher_for(caller), caller, name, argument)
    });
    if catalog.commands().any(|command| command.name == name && command.asks_model) {
        return chat::turn(shell, "agent", &Ask::of_command(name, answer?.data.to_value())?);
    }
    if let Ok(done) = &answer {
        render::value(&done.data.to_value(), catalog).map(|text| print(&text));
        say_what_lacks(&done.incomplete);
    }
    shell.answers_delivered();
    answer.map(drop)
}

fn help(catalog: &Catalog, topic: &str) -> Result<(), Failure> {
    if !topic.is_empty() {
        print(&catalog.help(Some(topic))?);
        return Ok(());
    }
    print("A line that opens with ( is Scheme: (help) lists the verbs and primitives. Tab completes.");
    print("Plain words go to a model that has the tools.");
    for (name, description) in all(catalog) {
        print(&format!("  /{name:12} {description}"));
    }
    Ok(())
}
