//! A client's messages, a line each. One that can't be taken comes as a refusal, with its id if it has one.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::OwnedFd;

use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, RequestId};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde::Deserialize;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;
use tokio::task::JoinHandle;

use crate::base::json;
use crate::base::limits::{self, JSON_DEPTH, MESSAGE_BYTES};

/// A message, its params and their `_meta` or `inputResponses` come on top of the arguments' own depth.
const ENVELOPE_DEPTH: usize = 4;

pub(super) struct Refusal(pub ErrorData, pub Option<RequestId>);

/// None at the end of the input.
type Next = Option<Result<ClientJsonRpcMessage, Refusal>>;

/// A line that comes at once is read where the runtime wakes. Any other is left to a thread, which may wait.
/// The stream isn't made non-blocking, since other processes may share it.
pub(super) struct Input {
    /// None for a file on disk, which can't be waited for.
    readiness: Option<AsyncFd<OwnedFd>>,
    idle: Option<BufReader<File>>,
    reading: Option<JoinHandle<(Next, BufReader<File>)>>,
}

impl Input {
    pub fn new(file: File) -> io::Result<Self> {
        let own = OwnedFd::from(file.try_clone()?);
        // SAFETY: an `OwnedFd` stays open, and the same, for as long as it lives.
        let readiness = unsafe { AsyncFd::register_with_interest(own, Interest::READABLE) }.ok();
        Ok(Self { readiness, idle: Some(BufReader::new(file)), reading: None })
    }

    /// Nothing is lost if this is dropped.
    pub async fn next(&mut self) -> Next {
        if let Some(input) = &mut self.idle {
            while let Some(readiness) = self.readiness.as_ref().filter(|_| input.buffer().is_empty()) {
                let mut news = readiness.readable().await.ok()?;
                if !is_ready(input.get_ref(), PollFlags::IN) {
                    news.clear_ready();
                } else if input.fill_buf().ok()?.is_empty() {
                    return None;
                }
            }
            if input.buffer().trim_ascii_start().contains(&b'\n') {
                return next_message(input);
            }
        }
        if let Some(mut input) = self.idle.take() {
            self.reading = Some(tokio::task::spawn_blocking(|| (next_message(&mut input), input)));
        }
        let (next, input) = self.reading.as_mut()?.await.ok()?;
        (self.idle, self.reading) = (Some(input), None);
        next
    }
}

/// Whether it can be read or written without waiting.
pub(super) fn is_ready(file: &File, wanted: PollFlags) -> bool {
    poll(&mut [PollFd::new(file, wanted)], Some(&Timespec::default())) == Ok(1)
}

fn next_message(input: &mut impl BufRead) -> Next {
    let mut line = Vec::new();
    while line.trim_ascii().is_empty() {
        line.clear();
        input.take(MESSAGE_BYTES as u64 + 1).read_until(b'\n', &mut line).ok().filter(|read| *read > 0)?;
    }
    if line.len() > MESSAGE_BYTES && !line.ends_with(b"\n") {
        let mut whole = BufReader::new(line.as_slice().chain(RestOfLine(Some(input))));
        let id = request_id(&mut whole);
        io::copy(&mut whole, &mut io::sink()).ok()?;
        let problem = format!("the message is {}", limits::over(MESSAGE_BYTES));
        return Some(Err(Refusal(ErrorData::invalid_request(problem, None), id)));
    }
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
    Some(json::parse_within(line, JSON_DEPTH + ENVELOPE_DEPTH).map_err(|problem| match request_id(line) {
        Some(id) => Refusal(
            ErrorData::invalid_request(format!("the request can't be read: {problem}"), None),
            Some(id),
        ),
        None => Refusal(
            ErrorData::parse_error(format!("the line isn't a JSON-RPC message: {problem}"), None),
            None,
        ),
    }))
}

/// Skips all but the id, which takes neither memory nor stack.
fn request_id(message: impl Read) -> Option<RequestId> {
    #[derive(Deserialize)]
    struct Envelope {
        id: RequestId,
    }
    serde_json::from_reader(message).ok().map(|Envelope { id }| id)
}

struct RestOfLine<R>(Option<R>);

impl<R: BufRead> Read for RestOfLine<R> {
    fn read(&mut self, mut buffer: &mut [u8]) -> io::Result<usize> {
        let mut piece = Vec::new();
        if let Some(input) = &mut self.0 {
            input.take(buffer.len() as u64).read_until(b'\n', &mut piece)?;
        }
        if piece.ends_with(b"\n") {
            self.0 = None;
        }
        buffer.write(&piece)
    }
}
