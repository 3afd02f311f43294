//! One write of a cell at a time, across processes, so that none comes between a preview and its sending.

use std::fs::{File, TryLockError};
use std::io;
use std::time::Duration;

use super::Call;
use crate::base::files;
use crate::call::{Event, Failure};

const LONGEST_WAIT: Duration = Duration::from_secs(300);

/// Takes the cell's turn to write, unless the caller has it. It is a lock on a file, so the system ends it
/// if the process dies.
pub(super) fn take(call: &Call) -> Result<Option<File>, Failure> {
    let cell = call.cell.name();
    if call.caller.chain.writing.iter().any(|writing| writing == cell) {
        return Ok(None);
    }
    let path = call.dispatcher.home.write_lock(cell);
    let unusable =
        |error: io::Error| failed!("nothing was sent, because {} can't be used: {error}", path.display());
    let file = files::open_private(&path).map_err(unusable)?;
    match file.try_lock() {
        Ok(()) => return Ok(Some(file)),
        Err(TryLockError::Error(error)) => return Err(unusable(error)),
        Err(TryLockError::WouldBlock) => {}
    }
    call.caller
        .tell(Event::Progress { message: format!("waiting for another write of {cell}"), steps: None });
    // If this wait is given up, the thread drops the lock as soon as it has it.
    let (sender, locked) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || sender.send(file.lock().map(|()| file)));
    let waited = async {
        let busy = || failed!("nothing was sent, because another write of {cell} hasn't finished");
        tokio::time::timeout(LONGEST_WAIT, locked).await.ok().and_then(Result::ok).ok_or_else(busy)
    };
    let file = call.dispatcher.block_on(call.caller.unless_cancelled(waited))?.map_err(unusable)?;
    Ok(Some(file))
}
