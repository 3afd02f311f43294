//! Collects what Scheme prints, so that none of it reaches a real file descriptor.

use std::cell::RefCell;

use crate::base::limits::{MIB, PRINTED_BYTES};

thread_local! {
    static PRINTED: RefCell<String> = const { RefCell::new(String::new()) };
}

pub(super) fn print(text: &str) -> Result<(), String> {
    PRINTED.with_borrow_mut(|printed| check_printed(printed.len() + text.len()).map(|()| *printed += text))
}

pub fn check_printed(bytes: usize) -> Result<(), String> {
    if bytes > PRINTED_BYTES {
        bail!("printed more than the limit of {} MiB", PRINTED_BYTES / MIB);
    }
    Ok(())
}

/// What Scheme has printed on this thread since the last call.
pub fn take_printed() -> String {
    PRINTED.take()
}
