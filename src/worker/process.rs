//! Lets the running program serve as the template of its own workers.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::OnceLock;

use super::protocol::WORKER_ARGUMENT;
use super::{confine, inside};

static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// Lets this program serve as its own worker, so that all Scheme runs outside its process. Call it
/// first thing in `main`, before any thread or runtime exists: in a worker it never returns.
pub fn init() {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == WORKER_ARGUMENT) {
        end(&become_template()
            .map_or_else(|error| format!("it couldn't be confined: {error}"), |()| String::new()));
    }
    // On Linux this names the running program even after an upgrade has replaced its file.
    let running =
        Some(PathBuf::from("/proc/self/exe")).filter(|path| cfg!(target_os = "linux") && path.exists());
    if let Some(program) = running.or_else(|| std::env::current_exe().ok()) {
        PROGRAM.get_or_init(|| program);
    }
}

/// None unless [`init`] was called.
pub fn own_program() -> Option<PathBuf> {
    PROGRAM.get().cloned()
}

fn become_template() -> io::Result<()> {
    // SAFETY: the caller of `init` has promised that no other thread exists yet.
    // Without this variable Steel makes a folder in the user's home.
    unsafe { std::env::set_var("STEEL_HOME", "/nonexistent") };
    std::panic::set_hook(Box::new(|panic| {
        let reason = panic.payload_as_str().unwrap_or("no reason given");
        end(&format!("Scheme's engine broke down ({reason})"))
    }));
    inside::serve(confine::confine()?);
    Ok(())
}

fn end(last_words: &str) -> ! {
    let _ = io::stderr().write_all(last_words.as_bytes());
    // SAFETY: it only ends the process, without the work of taking Steel apart.
    unsafe { libc::_exit(0) }
}
