//! A worker process, as the host sees it: started with nothing, timed, and killed when dropped.

use std::io::{BufReader, Read};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

use super::inside::WORKER_ARGUMENT;
use super::protocol::{self, Order};
use crate::limits::{LOAD_TIME, MIB, RUNNING_TIME, WORKER_MEMORY_BYTES};
use crate::text;

/// How soon a cancelled eval is noticed.
const POLL: Duration = Duration::from_millis(20);
/// Making an engine is no fault of the Scheme that waits for it, so it has a time of its own.
const BOOT_TIME: Duration = Duration::from_secs(60);

/// The program that serves as a worker when it is given the worker's argument.
#[derive(Clone, Default)]
pub struct Launcher(pub Option<PathBuf>);

pub struct Worker {
    child: Child,
    lines: Receiver<Vec<u8>>,
    has_booted: bool,
}

/// Why a worker is gone.
#[derive(Debug, thiserror::Error)]
pub enum Death {
    #[error("stopped before it finished")]
    Stopped,
    #[error("it computed for more than {} s, which is the limit", RUNNING_TIME.as_secs())]
    Overran,
    #[error(
        "it needed more than {} MiB of memory, which is the limit; a recursion may be endless, or a value huge",
        WORKER_MEMORY_BYTES / MIB
    )]
    OutOfMemory,
    #[error("it nested calls too deep for the stack")]
    StackOverflow,
    #[error("its worker died: {0}")]
    Crashed(String),
    #[error("the eval worker couldn't start: {0}")]
    Stillborn(String),
}

impl Launcher {
    pub fn launch(&self) -> Result<Worker, String> {
        let program = self
            .0
            .as_ref()
            .ok_or("this program has no eval worker: it must call cellsh::init() first thing in main")?;
        let mut command = Command::new(program);
        command
            .arg(WORKER_ARGUMENT)
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        // Ctrl-C is for the host to act on.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = command.spawn().map_err(|error| Death::Stillborn(error.to_string()).to_string())?;
        let mut output = BufReader::new(child.stdout.take().expect("stdout is piped"));
        let (sender, lines) = mpsc::sync_channel(1);
        std::thread::spawn(move || {
            std::iter::from_fn(|| protocol::next_line(&mut output)).try_for_each(|line| sender.send(line))
        });
        Ok(Worker { child, lines, has_booted: false })
    }
}

impl Worker {
    /// Gives an order and waits for the reply. The wait is taken off `time_left`.
    pub fn exchange<T: DeserializeOwned>(
        &mut self,
        order: &Order,
        time_left: &mut Duration,
        cancel: &CancellationToken,
    ) -> Result<T, Death> {
        if !self.has_booted {
            self.receive(&mut BOOT_TIME.clone(), cancel).map_err(|death| match death {
                Death::Stopped => death,
                other => Death::Stillborn(other.to_string()),
            })?;
            self.has_booted = true;
        }
        if cancel.is_cancelled() {
            return Err(Death::Stopped);
        }
        if protocol::send(self.child.stdin.as_mut().expect("stdin is piped"), order).is_err() {
            return Err(self.cause_of_death());
        }
        protocol::parse(&self.receive(time_left, cancel)?).map_err(Death::Crashed)
    }

    /// Has the worker run a cell's source, for no longer than loading may take.
    pub fn probe<T: DeserializeOwned>(&mut self, order: &Order) -> Result<T, String> {
        self.exchange(order, &mut LOAD_TIME.clone(), &CancellationToken::new()).map_err(|death| match death {
            Death::Overran => format!(
                "it didn't finish loading within {} s. Does it loop outside any function?",
                LOAD_TIME.as_secs()
            ),
            other => format!("it couldn't be loaded: {other}"),
        })
    }

    pub fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    fn receive(&mut self, time_left: &mut Duration, cancel: &CancellationToken) -> Result<Vec<u8>, Death> {
        loop {
            let began = Instant::now();
            let received = self.lines.recv_timeout(POLL);
            *time_left = time_left.checked_sub(began.elapsed()).ok_or(Death::Overran)?;
            match received {
                Ok(line) => return Ok(line),
                Err(RecvTimeoutError::Disconnected) => return Err(self.cause_of_death()),
                Err(RecvTimeoutError::Timeout) if cancel.is_cancelled() => return Err(Death::Stopped),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    /// Rust's runtime says on stderr why it aborts.
    fn cause_of_death(&mut self) -> Death {
        let _ = self.child.kill();
        let status = self.child.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        let mut last_words = String::new();
        let _ = self.child.stderr.take().map(|pipe| pipe.take(4096).read_to_string(&mut last_words));
        match text::one_line(&last_words) {
            words if words.contains("memory allocation") => Death::OutOfMemory,
            words if words.contains("overflowed its stack") => Death::StackOverflow,
            words if words.is_empty() => Death::Crashed(status),
            words => Death::Crashed(text::excerpt(&words, 200)),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
