//! One write of a cell at a time, across processes, so that none comes between a preview and its sending.

use std::fs::{File, TryLockError};
use std::io;
use std::time::{Duration, Instant};

use super::{Call, Event};
use crate::answer::Failure;
use crate::files;

const POLL: Duration = Duration::from_millis(10);
const LONGEST_WAIT: Duration = Duration::from_secs(300);

/// A cell's turn to write. It is a lock on a file, so the system ends it if the process dies.
pub(super) struct Turn {
    _lock: Option<File>,
}

impl Turn {
    pub fn take(call: &Call) -> Result<Self, Failure> {
        let cell = call.cell.name();
        if call.caller.chain.writing.iter().any(|writing| writing == cell) {
            return Ok(Self { _lock: None });
        }
        let path = call.core.home.write_lock(cell);
        let unusable = |error: io::Error| {
            Failure::failed(format!("nothing was sent, because {} can't be used: {error}", path.display()))
        };
        let file = files::open_private(&path).map_err(unusable)?;
        let began = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self { _lock: Some(file) }),
                Err(TryLockError::Error(error)) => return Err(unusable(error)),
                Err(_) if call.caller.cancel.is_cancelled() => return Err(Failure::cancelled()),
                Err(_) if began.elapsed() > LONGEST_WAIT => {
                    return Err(Failure::failed(format!(
                        "nothing was sent, because another write of {cell} hasn't finished"
                    )));
                }
                Err(_) if began.elapsed() < POLL => {
                    call.caller.tell(Event::Progress {
                        message: format!("waiting for another write of {cell}"),
                        steps: None,
                    });
                }
                Err(_) => {}
            }
            std::thread::sleep(POLL);
        }
    }
}
