//! `cellsh new`: a working cell with a passing test, from the template or from a shipped cell.

use std::path::PathBuf;

use include_dir::{Dir, include_dir};
use regex::{Captures, Regex};

use super::{Bundle, unwritable};
use crate::call::Failure;
use crate::cell::Cell;
use crate::host::Core;
use crate::manifest::{Declaration, Source};

static TEMPLATE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/manage/template");
const TEMPLATE_NAME: &str = "template";
/// A tool's name starts with its cell's, and has to fit in 64 characters.
const LONGEST_NAME: usize = 32;

/// Returns the folder that a new cell of this name would have.
pub(super) fn check_free(core: &Core, name: &str, from: Option<&str>) -> Result<PathBuf, Failure> {
    Source::check_name(name).map_err(Failure::invalid)?;
    if name.len() > LONGEST_NAME {
        return Err(invalid!("give the cell a name of up to {LONGEST_NAME} characters"));
    }
    if super::shipped(name).is_ok_and(|shipped| shipped == name) && from != Some(name) {
        return Err(invalid!(
            "{name} is a shipped cell. Choose another name, or run `cellsh new {name} --from {name}` for a copy that takes its place"
        ));
    }
    let folder = core.home.cells().join(name);
    if folder.symlink_metadata().is_ok() {
        bail!("{} is there already. Choose another name", folder.display());
    }
    Ok(folder)
}

/// Returns the new cell's folder, and what it has to say of the file.
pub fn from_openapi(
    core: &Core,
    name: &str,
    file: &std::path::Path,
    only: &[String],
) -> Result<(PathBuf, Vec<String>), Failure> {
    let folder = check_free(core, name, None)?;
    let (bundle, report) = super::openapi::cell(name, file, only).map_err(Failure::invalid)?;
    let loaded = bundle.source().and_then(|source| Cell::inspect(&core.loader(), source.into(), None));
    loaded.map_err(|problem| failed!("nothing was made, as the cell wouldn't load: {problem}"))?;
    Ok((place(core, name, &bundle, folder)?, report))
}

/// Returns the new cell's folder.
pub fn scaffold(core: &Core, name: &str, from: Option<&str>) -> Result<PathBuf, Failure> {
    let from = from.map(super::shipped).transpose()?;
    let folder = check_free(core, name, from)?;
    let mut bundle = from.and_then(Bundle::shipped).unwrap_or_else(|| Bundle::embedded(&TEMPLATE));
    let old_name = from.unwrap_or(TEMPLATE_NAME);
    let declared = bundle.source().and_then(|source| Cell::inspect(&core.loader(), source.into(), None));
    let (declaration, ..) = declared?;
    let rename = renamer(old_name, name, &declaration);
    for content in bundle.files.values_mut() {
        if let Ok(text) = std::str::from_utf8(content)
            && old_name != name
        {
            *content = rename(text).into_bytes();
        }
    }
    place(core, name, &bundle, folder)
}

fn place(core: &Core, name: &str, bundle: &Bundle, folder: PathBuf) -> Result<PathBuf, Failure> {
    let write = || std::fs::rename(bundle.staged_beside(&folder)?.path().join("cell"), &folder);
    write().map_err(unwritable(&folder))?;
    // A record that outlived its cell would hold the new one to an old grant.
    let _ = std::fs::remove_file(core.home.grant_file(name));
    super::undo_switching_off(core, name).map(|()| folder)
}

/// Renames the cell wherever its name is part of one that must be its own: its tools, verbs, topic,
/// command, variables and folder. The service's own name, in an address or an operation, stays.
/// A tool or command that doesn't bear the old name gets the new one in front, or it would clash with its original.
fn renamer(old: &str, new: &str, declared: &Declaration) -> impl Fn(&str) -> String + use<> {
    let rules = [
        (format!(r"(^|[^\w./-]){}(_)", snake(old).to_uppercase()), snake(new).to_uppercase()),
        (format!(r"(^|[^\w./-]){old}(:)"), new.to_owned()),
        (
            format!(
                r#"(define-cell |[ `]:|:command "|cache/|[ `"]/|(?:cellsh (?:test|settings)|/settings) |^# ){old}([^\w.-])"#
            ),
            new.to_owned(),
        ),
    ];
    let tools = declared.tools.iter().map(|tool| &tool.name).map(|tool| {
        let own_name = tool.strip_prefix(&format!("{}_", snake(old))).unwrap_or(tool);
        (format!(r"(\W){tool}()\b"), format!("{}_{own_name}", snake(new)))
    });
    let commands = declared.commands.iter().map(|command| &command.name).filter(|command| *command != old);
    let commands = commands.map(|command| (format!(r#"(:command ")({command}")"#), format!("{new}-")));
    let compiled = |(pattern, name): (String, String)| {
        (Regex::new(&pattern).expect("a cell's name holds nothing special"), name)
    };
    let rules = Vec::from_iter(rules.into_iter().chain(tools).chain(commands).map(compiled));
    move |text| {
        rules.iter().fold(text.to_owned(), |text, (pattern, name)| {
            pattern
                .replace_all(&text, |found: &Captures| format!("{}{name}{}", &found[1], &found[2]))
                .into_owned()
        })
    }
}

fn snake(name: &str) -> String {
    name.replace('-', "_")
}
