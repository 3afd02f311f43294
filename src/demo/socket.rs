//! Connections that a handler can break, which HTTP libraries give no way to do.

use std::io;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use axum::extract::connect_info::Connected;
use axum::serve::{IncomingStream, Listener};
use bytes::{Buf, Bytes};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{Sleep, sleep};

use super::lock;

/// hyper discards a request if it learns of a hang-up before the handler has first run. A real
/// server would act on it, so the news is held back for this long.
const HANG_UP_GRACE: Duration = Duration::from_millis(10);

/// A handler's hold on its connection.
#[derive(Clone, Debug, Default)]
pub(super) struct Line {
    pub number: u64,
    last_words: Arc<Mutex<Option<Bytes>>>,
}

impl Line {
    /// Sends these raw bytes in place of the next response, and then closes.
    pub fn sever_after(&self, last_words: Bytes) {
        *lock(&self.last_words) = Some(last_words);
    }
}

impl Connected<IncomingStream<'_, Door>> for Line {
    fn connect_info(stream: IncomingStream<'_, Door>) -> Line {
        stream.remote_addr().clone()
    }
}

pub(super) struct Door {
    listener: TcpListener,
    accepted: u64,
}

impl Door {
    pub fn new(listener: TcpListener) -> Door {
        Door { listener, accepted: 0 }
    }
}

impl Listener for Door {
    type Io = Socket;
    type Addr = Line;

    async fn accept(&mut self) -> (Socket, Line) {
        let (stream, _) = Listener::accept(&mut self.listener).await;
        // This fails only if the client has gone, which the first read will report.
        let _ = stream.set_nodelay(true);
        self.accepted += 1;
        let line = Line { number: self.accepted, ..Line::default() };
        (Socket { stream, line: line.clone(), hung_up: None }, line)
    }

    fn local_addr(&self) -> io::Result<Line> {
        Ok(Line::default())
    }
}

pub(super) struct Socket {
    stream: TcpStream,
    line: Line,
    hung_up: Option<Pin<Box<Sleep>>>,
}

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.hung_up.is_none() {
            let before = buffer.filled().len();
            let read = ready!(Pin::new(&mut self.stream).poll_read(context, buffer));
            if read.is_ok() && buffer.filled().len() > before {
                return Poll::Ready(read);
            }
        }
        let grace = self.hung_up.get_or_insert_with(|| Box::pin(sleep(HANG_UP_GRACE)));
        grace.as_mut().poll(context).map(Ok)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let Socket { stream, line, .. } = self.get_mut();
        let mut last_words = lock(&line.last_words);
        let Some(last_words) = last_words.as_mut() else {
            return Pin::new(stream).poll_write(context, bytes);
        };
        while !last_words.is_empty() {
            let written = ready!(Pin::new(&mut *stream).poll_write(context, last_words))?;
            last_words.advance(written);
        }
        Poll::Ready(Err(io::ErrorKind::ConnectionAborted.into()))
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
