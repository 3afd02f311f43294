//! The shell's slash commands: its own, and the cells'.

use super::shell::Shell;
use super::{approvals, chat, listings, manage, print, render, settings};
use crate::agent::Ask;
use crate::answer::Failure;
use crate::host::Catalog;
use crate::{dispatch, text};

struct Builtin {
    name: &'static str,
    description: &'static str,
    run: fn(&mut Shell, &str) -> Result<(), Failure>,
}

/// The REPL acts on this one itself.
pub const QUIT: &str = "quit";

const BUILTINS: &[Builtin] = &[
    Builtin { name: "help", description: "These commands; with a topic, as (help :topic)", run: help },
    Builtin {
        name: "cells",
        description: "Each cell's state, and the reason for it",
        run: |shell, _| {
            listings::cells(shell, false);
            Ok(())
        },
    },
    Builtin {
        name: "tools",
        description: "The tools",
        run: |shell, _| {
            listings::tools(shell, false);
            Ok(())
        },
    },
    Builtin {
        name: "journal",
        description: "Every write, those with an unknown outcome first",
        run: |shell, _| listings::journal(shell, false),
    },
    Builtin {
        name: "approvals",
        description: "The calls that wait for a person",
        run: |shell, _| approvals::list(shell),
    },
    Builtin {
        name: "settings",
        description: "[CELL [SETTING [VALUE]]]: show or set them; a key is typed unseen",
        run: |shell, words| settings::run(shell, words),
    },
    Builtin {
        name: "doctor",
        description: "Test the connections, and list every problem with its fix",
        run: |shell, _| manage::doctor(shell, false),
    },
    Builtin {
        name: "keep",
        description: "Write your definitions, and your changes to cells, to the layer",
        run: |shell, _| manage::keep(shell),
    },
    Builtin {
        name: "revert",
        description: "Drop the changes to cells that you haven't kept",
        run: |shell, _| manage::revert(shell),
    },
    Builtin { name: "model", description: "The model; with PROVIDER/MODEL, change it", run: chat::model },
    Builtin { name: "clear", description: "Start a new conversation", run: chat::clear },
    Builtin { name: "usage", description: "The tokens that this conversation has used", run: chat::usage },
    Builtin { name: QUIT, description: "Leave; so does Ctrl-D", run: |_, _| Ok(()) },
];

/// No cell can take these names.
pub fn builtin_commands() -> impl Iterator<Item = &'static str> {
    BUILTINS.iter().map(|builtin| builtin.name).chain(["exit"])
}

/// Each command's name and description.
pub fn all(catalog: &Catalog) -> Vec<(&str, &str)> {
    let cells = catalog.commands().map(|command| (command.name.as_str(), command.description.as_str()));
    BUILTINS.iter().map(|builtin| (builtin.name, builtin.description)).chain(cells).collect()
}

pub fn run(shell: &mut Shell, name: &str, argument: &str) -> Result<(), Failure> {
    let catalog = shell.work("repl", |caller| shell.core().catalog_for(caller));
    if let Some(builtin) = BUILTINS.iter().find(|builtin| builtin.name == name) {
        return (builtin.run)(shell, argument);
    }
    if !catalog
        .entries
        .iter()
        .flat_map(|entry| &entry.cell.declaration.commands)
        .any(|command| command.name == name)
    {
        let known: Vec<String> = all(&catalog).iter().map(|(name, _)| format!("/{name}")).collect();
        let near = text::did_you_mean(&format!("/{name}"), known.iter().map(String::as_str));
        return Err(Failure::failed(format!("there is no such command.{near} /help lists them")));
    }
    let answer = shell.work("repl", |caller| dispatch::command(shell.core(), caller, name, argument));
    if catalog.commands().any(|command| command.name == name && command.asks_model) {
        return chat::turn(shell, "agent", &Ask::of_command(name, answer?.data)?);
    }
    let shown =
        answer.map(|success| render::value(&success.data, &catalog).map(|text| print(&text))).map(drop);
    shell.core().answers_delivered();
    shown
}

fn help(shell: &mut Shell, topic: &str) -> Result<(), Failure> {
    let catalog = shell.core().catalog();
    if !topic.is_empty() {
        print(&catalog.help(Some(topic))?);
        return Ok(());
    }
    print("A line that opens with ( is Scheme: (help) lists the verbs and primitives. Tab completes.");
    print("Plain words go to a model that has the tools.");
    for (name, description) in all(&catalog) {
        print(&format!("  /{name:12} {description}"));
    }
    Ok(())
}
