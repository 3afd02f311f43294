//! Keeps a protocol off the standard streams, where Steel sometimes prints.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::fd::AsFd;

/// Returns private copies of stdin and stdout, and points the originals at nothing.
pub fn take_for_protocol() -> io::Result<(File, File)> {
    let (input, output) =
        (io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?);
    let nothing = OpenOptions::new().read(true).write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdin(&nothing)?;
    rustix::stdio::dup2_stdout(&nothing)?;
    Ok((input.into(), output.into()))
}
