//! Collects what Scheme prints, so that none of it reaches a real file descriptor.

use std::cell::{Cell, RefCell};
use std::io;

use crate::base::limits::{MIB, PRINTED_BYTES};

thread_local! {
    static PRINTED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
    static OVERFLOW: Cell<Option<String>> = const { Cell::new(None) };
}

pub(super) struct Collector;

impl io::Write for Collector {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        PRINTED.with_borrow_mut(|printed| {
            if let Err(refusal) = check_printed(printed.len() + bytes.len()) {
                OVERFLOW.set(Some(refusal));
                return Err(io::ErrorKind::StorageFull.into());
            }
            printed.extend_from_slice(bytes);
            Ok(bytes.len())
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Why printing failed, if it has. Steel drops the reason that a port gives.
pub(super) fn overflow() -> Option<String> {
    OVERFLOW.take()
}

pub fn check_printed(bytes: usize) -> Result<(), String> {
    if bytes > PRINTED_BYTES {
        bail!("printed more than the limit of {} MiB", PRINTED_BYTES / MIB);
    }
    Ok(())
}

/// What Scheme has printed on this thread since the last call.
pub fn take_printed() -> String {
    OVERFLOW.set(None);
    String::from_utf8_lossy(&PRINTED.take()).into_owned()
}
