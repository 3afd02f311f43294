//! What is done once for the whole process: making it fit to be a worker, and taking its standard streams.

use std::path::PathBuf;
use std::sync::OnceLock;

use crate::eval::{self, Launcher};
use crate::scheme;

static WORKER_PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// Lets this program serve as its own eval worker. Call it first thing in `main`, before any
/// thread or runtime exists: in a worker it never returns.
///
/// It also sets `STEEL_HOME`, without which Steel makes a folder in the user's home, and
/// silences the panics that Scheme can cause, which are caught and reported as errors.
pub fn init() {
    if std::env::var_os("STEEL_HOME").is_none() {
        // SAFETY: the caller has promised that no other thread exists yet.
        unsafe { std::env::set_var("STEEL_HOME", "/nonexistent") };
    }
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !scheme::is_running() {
            usual(panic);
        }
    }));
    if std::env::args_os().nth(1).is_some_and(|argument| argument == eval::WORKER_ARGUMENT) {
        eval::serve();
    }
    // On Linux this names the running program even after an upgrade has replaced its file.
    let running =
        Some(PathBuf::from("/proc/self/exe")).filter(|path| cfg!(target_os = "linux") && path.exists());
    if let Some(program) = running.or_else(|| std::env::current_exe().ok()) {
        WORKER_PROGRAM.get_or_init(|| program);
    }
}

pub(crate) fn launcher() -> Launcher {
    Launcher(WORKER_PROGRAM.get().cloned())
}

/// Returns private copies of stdin and stdout, and points the originals at nothing.
/// That keeps a protocol off the streams where Steel sometimes prints.
#[cfg(unix)]
pub(crate) fn take_stdio() -> std::io::Result<(std::fs::File, std::fs::File)> {
    use std::os::fd::AsFd;

    let input = std::io::stdin().as_fd().try_clone_to_owned()?;
    let output = std::io::stdout().as_fd().try_clone_to_owned()?;
    let nothing = std::fs::OpenOptions::new().read(true).write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdin(&nothing)?;
    rustix::stdio::dup2_stdout(&nothing)?;
    Ok((input.into(), output.into()))
}
