//! What is whose. A cell can't take another's name, or pick up its key by naming that as a default.
//!
//! Only the person can share a key between two cells, by writing its place in both sections.

use std::collections::BTreeMap;

use serde_json::Value;

use super::catalog::{Catalog, Entry};
use crate::cell::{Cell, Place, Status};
use crate::home::{self, Home};

/// The host's own tools. No cell can take these names.
pub(super) const HOST_TOOLS: [&str; 3] = ["eval", "help", crate::model::ADD_CELL];

/// The variables that cellsh reads keys from without any config.
const HOST_VARIABLES: [&str; 5] =
    ["CELLSH_TOKEN", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"];

/// How good a cell's claim to a place is, the best first.
#[derive(PartialEq, PartialOrd)]
enum Claim {
    Shipped,
    /// The place bears the cell's name, as `BOARD_TOKEN` does for `board`.
    ByName,
    Bare,
}

/// A name belongs to the host, then to a shipped cell, to the cell that it is named after or that
/// has it already, and then to the first cell that declares it.
pub(super) fn refuse_clashes(catalog: &mut Catalog, running: &Catalog) {
    let tools = HOST_TOOLS.iter().map(|name| format!("the tool {name}"));
    let commands = crate::cli::builtin_commands().map(|name| format!("the command /{name}"));
    let mut owners: BTreeMap<String, String> =
        tools.chain(commands).map(|name| (name, "cellsh itself".into())).collect();
    let names: Vec<String> = catalog.entries.iter().map(|entry| entry.cell.name().to_owned()).collect();
    let borrows_a_name = |cell: &Cell| {
        let declared = &cell.declaration;
        let own = declared.tools.iter().map(|tool| &tool.name);
        let own = own.chain(declared.commands.iter().map(|command| &command.name));
        own.chain(declared.topics.iter().map(|topic| &topic.name)).any(|own| {
            let own = own.replace('_', "-") + "-";
            let namesakes = names.iter().filter(|name| own.starts_with(&format!("{name}-")));
            namesakes.max_by_key(|name| name.len()).is_some_and(|name| name != cell.name())
        })
    };
    let mut entries: Vec<&mut Entry> =
        catalog.entries.iter_mut().filter(|entry| entry.status != Status::Off).collect();
    entries.sort_by_cached_key(|Entry { cell, .. }| {
        let is_running = running.started().any(|other| other.source == cell.source);
        (!cell.source.is_shipped, borrows_a_name(cell), !is_running)
    });
    for entry in entries {
        let declared = &entry.cell.declaration;
        let tools = declared.tools.iter().map(|tool| format!("the tool {}", tool.name));
        let commands = declared.commands.iter().map(|command| format!("the command /{}", command.name));
        let names: Vec<String> = tools
            .chain(commands)
            .chain(declared.topics.iter().map(|topic| format!("the topic :{}", topic.name)))
            .collect();
        match names.iter().find_map(|name| Some((name, owners.get(name)?))) {
            Some((name, owner)) => {
                entry.status = Status::Failed(format!("{name} belongs to {owner}. Give it another name"))
            }
            None => {
                owners.extend(names.into_iter().map(|name| (name, format!("the {} cell", entry.cell.name()))))
            }
        }
    }
}

pub(super) fn refuse_trespassers(catalog: &mut Catalog, home: &Home) {
    for index in 0..catalog.entries.len() {
        let cell = &catalog.entries[index].cell;
        if cell.source.is_shipped || matches!(catalog.entries[index].status, Status::Off | Status::Failed(_))
        {
            continue;
        }
        let places = cell.declaration.section.own_places(cell.section.as_ref(), home);
        let refusal = places.iter().find_map(|(field, place)| {
            let owner = other_owner(catalog, home, cell, place)?;
            Some(format!(
                "by default its setting {0} would read {place}, which belongs to {owner}. Write {0} in its section of the config, to say which one it may read",
                field.name
            ))
        });
        if let Some(refusal) = refusal {
            catalog.entries[index].status = Status::Refused(refusal);
        }
    }
}

fn other_owner(catalog: &Catalog, home: &Home, cell: &Cell, place: &Place) -> Option<String> {
    let is_hosts = match place {
        Place::Variable(name) => HOST_VARIABLES.iter().any(|own| own.eq_ignore_ascii_case(name)),
        Place::File(path) => home.holds_key_of_another(path, cell.name()),
    };
    let is_named = |text: &str| match place {
        Place::Variable(_) => is_same(place, &Place::Variable(text.trim().into())),
        Place::File(_) => is_same(place, &Place::File(home.resolve(text.trim()))),
    };
    let in_config = || {
        let mut blocks = catalog.config.blocks().filter(|(name, _)| *name != cell.name());
        let (name, _) = blocks.find(|(_, block)| any_string(block, &is_named))?;
        Some(format!("the config's section {name}"))
    };
    let is_rival = |other: &&Cell| {
        let mut places = other.declaration.section.fields.iter().flat_map(|field| field.places(home));
        other.name() != cell.name()
            && places.any(|other| is_same(place, &other))
            && claim(other, place) <= claim(cell, place)
    };
    let rival = || catalog.entries.iter().map(|entry| &*entry.cell).find(is_rival);
    is_hosts
        .then(|| "cellsh itself".to_owned())
        .or_else(|| rival().map(|other| format!("the {} cell", other.name())))
        .or_else(in_config)
}

fn claim(cell: &Cell, place: &Place) -> Claim {
    let plain = |text: &str| text.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let name = match place {
        Place::Variable(name) => plain(name),
        Place::File(path) => plain(&path.file_name().unwrap_or_default().to_string_lossy()),
    };
    match name.starts_with(&format!("{}-", cell.name())) {
        _ if cell.source.is_shipped => Claim::Shipped,
        true => Claim::ByName,
        false => Claim::Bare,
    }
}

fn is_same(one: &Place, other: &Place) -> bool {
    match (one, other) {
        (Place::Variable(one), Place::Variable(other)) => one.eq_ignore_ascii_case(other),
        (Place::File(one), Place::File(other)) => home::real_path(one) == home::real_path(other),
        _ => false,
    }
}

fn any_string(value: &Value, is_wanted: &impl Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => is_wanted(text),
        Value::Object(members) => members.values().any(|member| any_string(member, is_wanted)),
        _ => false,
    }
}
