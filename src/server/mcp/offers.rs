//! What the server offers besides tools: summaries as instructions, primers as resources, commands as prompts.

use std::sync::Arc;

use rmcp::ErrorData;
use rmcp::model::{
    CompleteRequestParams, CompletionInfo, GetPromptResult, Implementation, Prompt, PromptArgument,
    PromptMessage, Reference, Resource, ResourceContents, Role, ServerCapabilities, ServerConfig,
};
use serde_json::Value;

use crate::agent::Ask;
use crate::base::{json, text};
use crate::call::State;
use crate::cell::{Catalog, Cell};
use crate::manifest::{Declaration, Topic};
use crate::toolbox::{self, Reply};

/// A prompt's one argument: what would follow the command in the shell.
pub const PROMPT_ARGUMENT: &str = "text";
const PRIMERS: &str = "cellsh://help/";
/// Codex cuts the first line of the instructions at this length, so the cells share it.
const FIRST_LINE: usize = 250;
const LEAST_SHARE: usize = 20;

const INSTRUCTIONS: &str = "Read a cell's primer with the help tool before you first use its tools. Use eval_read to \
    filter or count many rows. What can't be undone is put to the user for approval. Never send a write again \
    in other words after an answer with \"retry_safe\": false.";

pub fn introduction(catalog: &Catalog) -> ServerConfig {
    let capabilities = ServerCapabilities::builder()
        .enable_completions()
        .enable_prompts()
        .enable_prompts_list_changed()
        .enable_resources()
        .enable_resources_list_changed()
        .enable_tools()
        .enable_tool_list_changed();
    let instructions = format!("{}\n{INSTRUCTIONS}\n{}", purpose(catalog), toolbox::briefing(catalog));
    ServerConfig::new(capabilities.build())
        .with_server_info(Implementation::new("cellsh", env!("CARGO_PKG_VERSION")))
        .with_instructions(instructions)
}

/// One line that names each cell and what it is for. A host may show its model no more of the instructions.
fn purpose(catalog: &Catalog) -> String {
    let describe = |cell: &Arc<Cell>| {
        let (name, Declaration { topics, tools, .. }) = (cell.name(), &cell.declaration);
        let summarise = |topic: &Topic| match topic.summary.starts_with(&format!("{}:", topic.name)) {
            true => topic.summary.clone(),
            false => format!("{}: {}", topic.name, topic.summary),
        };
        match tools.iter().find(|tool| tool.is_listed) {
            Some(tool) if topics.is_empty() => vec![format!("{name}: {}", tool.contract.doc)],
            _ => topics.iter().map(summarise).collect(),
        }
    };
    let cells: Vec<String> = catalog.started().flat_map(describe).map(|cell| text::one_line(&cell)).collect();
    if cells.is_empty() {
        return "No cell is running yet. The help tool says what each one needs.".into();
    }
    let line = |share| cells.iter().map(|cell| text::excerpt(cell, share)).collect::<Vec<_>>().join(" | ");
    let fitting = (LEAST_SHARE..FIRST_LINE).rev().map(line).find(|line| line.len() <= FIRST_LINE);
    fitting.unwrap_or_else(|| line(LEAST_SHARE))
}

pub fn resources(catalog: &Catalog) -> Vec<Resource> {
    let resource = |topic: &Topic| {
        Resource::new(uri(topic), &topic.name).with_description(&topic.summary).with_mime_type("text/plain")
    };
    catalog.primers().map(resource).collect()
}

pub fn read(catalog: &Catalog, wanted: &str) -> Result<ResourceContents, ErrorData> {
    let topic = catalog.primers().find(|topic| uri(topic) == wanted).ok_or_else(|| {
        let problem = format!("there is no resource {}; resources/list has them", text::excerpt(wanted, 100));
        ErrorData::resource_not_found(problem, None)
    })?;
    Ok(ResourceContents::text(&topic.primer, wanted).with_mime_type("text/plain"))
}

fn uri(topic: &Topic) -> String {
    format!("{PRIMERS}{}", topic.name)
}

pub fn prompts(catalog: &Catalog) -> Vec<Prompt> {
    let text = PromptArgument::new(PROMPT_ARGUMENT)
        .with_description("what follows the command")
        .with_required(false);
    catalog
        .commands()
        .map(|command| Prompt::new(&command.name, Some(&command.description), Some(vec![text.clone()])))
        .collect()
}

/// The message that a command's answer makes.
pub fn prompt_from(catalog: &Catalog, command: &str, reply: Reply) -> Result<GetPromptResult, ErrorData> {
    let declared = catalog.commands().find(|known| known.name == command);
    let (asks_model, makes_calls) = declared.map(|it| (it.asks_model, it.makes_calls)).unwrap_or_default();
    let mut answer: Value = serde_json::from_str(&reply.text).unwrap_or_default();
    let error = json::plain(&answer["error"]);
    let message = match reply.failure {
        Some(State::InvalidArguments) => return Err(ErrorData::invalid_params(error, Some(answer))),
        Some(_) => return Err(ErrorData::internal_error(error, Some(answer))),
        None if asks_model && answer.get("shortened").is_some() => {
            return Err(ErrorData::invalid_params("the question is too long for a prompt", None));
        }
        None if makes_calls && answer["data"]["calls"].is_array() => {
            format!("cellsh's command /{command} has sent nothing yet. Make these calls:\n{}", reply.text)
        }
        // The client's own model takes the turn.
        None if asks_model => Ask::of_command(command, answer["data"].take())
            .map_err(|failure| ErrorData::internal_error(failure.error, None))?
            .as_message(),
        // What followed the command isn't repeated, as it may be a key.
        None => format!("I ran cellsh's command /{command}, and it answered:\n{}", reply.text),
    };
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, message)]))
}

pub fn complete(catalog: &Catalog, request: &CompleteRequestParams) -> CompletionInfo {
    let Reference::Prompt(prompt) = &request.r#ref else { return CompletionInfo::default() };
    let offered = catalog.commands().filter(|command| command.name == prompt.name);
    let words = offered.flat_map(|command| &command.completions);
    let fitting = words.filter(|word| word.starts_with(&request.argument.value));
    CompletionInfo::new(fitting.take(CompletionInfo::MAX_VALUES).cloned().collect()).unwrap_or_default()
}
