//! Talking with a model: plain words, `cellsh ask`, and the commands for the conversation.

use serde_json::json;

use super::shell::Shell;
use super::{print, say};
use crate::agent::{Ask, Providers};
use crate::authority::{config, secrets};
use crate::base::{files, limits, text};
use crate::call::Failure;

pub fn turn(shell: &Shell, source: &str, ask: &Ask) -> Result<(), Failure> {
    if secrets::holds_a_key(&shell.core().vault.mask(&ask.question)) {
        return Err(Failure::invalid(
            "that holds what looks like a key, so nothing went to the model. To set a key, run \
             `cellsh add nc://NAME` or `/settings CELL SETTING`, which take it unseen. If it is no key, leave it out",
        ));
    }
    let outcome =
        shell.work(source, |caller| shell.agent.lock().unwrap().turn(caller, ask, &*shell.terminal));
    shell.answers_delivered();
    outcome
}

pub fn ask(shell: &Shell, words: &[String]) -> Result<(), Failure> {
    let unreadable = |error| invalid!("the question on stdin can't be read: {error}");
    let question = match words {
        [dash] if dash == "-" => {
            files::read_text_from(std::io::stdin(), limits::SOURCE_BYTES).map_err(unreadable)?
        }
        words => words.join(" "),
    };
    turn(shell, "ask", &Ask::words(&question))
}

pub fn resume(shell: &Shell) -> Result<(), Failure> {
    say(&match shell.agent.lock().unwrap().resume()? {
        0 => "There is no conversation to continue, so this is a new one.".to_owned(),
        turns => format!("Continuing the last conversation, of {}.", text::count(turns, "turn")),
    });
    Ok(())
}

pub fn clear(shell: &Shell) {
    shell.agent.lock().unwrap().clear();
    say("This is a new conversation.");
}

pub fn model(shell: &Shell, name: &str) -> Result<(), Failure> {
    let (core, mut agent) = (shell.core(), shell.agent.lock().unwrap());
    if name.is_empty() {
        let model = agent.model()?;
        print(&format!("{}, at {}", model.full_name, model.base_url));
        return Ok(());
    }
    Providers::read(core).and_then(|providers| providers.model(name, &core.vault))?;
    agent.chosen_model = Some(name.to_owned());
    if core.is_demo {
        say(&format!("The model is {name}, until the demo ends."));
        return Ok(());
    }
    let default =
        name.split_once('/').map(|(provider, model)| json!({ "provider": provider, "model": model }));
    config::set(&core.home, &["general", "default_model"], default.into())
        .map_err(|problem| failed!("the model is {name} in this shell alone, as {problem}"))?;
    say(&format!("The model is {name}, now and by default."));
    Ok(())
}

pub fn usage(shell: &Shell) {
    let (turns, usage) = shell.agent.lock().unwrap().usage();
    print(&format!(
        "{}, {}: {} tokens in ({} of them cached), {} out",
        text::count(turns, "turn"),
        text::count(usage.requests as usize, "request"),
        usage.input,
        usage.cached,
        usage.output
    ));
}
