//! One client on a pair of streams, a line a message. Every line that can't be taken gets an answer.

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use rustix::event::PollFlags;
use tokio::sync::{mpsc, oneshot};

use super::input::{Input, Refusal, is_ready};
use super::{Client, Server};

/// Serves until the client leaves or `stop` comes, and then stops the calls under way.
pub async fn serve(server: &Arc<Server>, input: File, output: File, stop: impl Future) -> io::Result<()> {
    let lines = Lines::open(server, input, output)?;
    let serving = async {
        // This fails only where the client left, or never spoke the protocol.
        if let Ok(service) = Client::new(server).serve(lines).await {
            let _ = service.waiting().await;
        }
    };
    tokio::select! {
        () = serving => {}
        () = server.stopping.cancelled() => {}
        _ = stop => {}
    }
    server.shut_down(Duration::ZERO).await;
    Ok(())
}

/// A thread writes what would have to wait, so that a slow client holds up no call.
struct Lines {
    output: Arc<Output>,
    input: Input,
    backlog: mpsc::UnboundedSender<(Arc<Output>, Line, oneshot::Sender<io::Result<()>>)>,
}

/// Each line in the backlog holds a copy.
struct Output {
    server: Arc<Server>,
    file: File,
}

/// With the request that it answers.
type Line = (Vec<u8>, Option<RequestId>);

impl Lines {
    fn open(server: &Arc<Server>, input: File, output: File) -> io::Result<Self> {
        let (backlog, mut to_send) = mpsc::unbounded_channel();
        let lines = Self {
            output: Output { server: server.clone(), file: output }.into(),
            input: Input::new(input)?,
            backlog,
        };
        std::thread::Builder::new().spawn(move || {
            while let Some((output, line, sent)) = to_send.blocking_recv() {
                let _ = sent.send(output.write(line));
            }
        })?;
        Ok(lines)
    }
}

impl Output {
    /// A pipe or a socket that has any room takes so much at once.
    fn takes_at_once(&self, line: &[u8]) -> bool {
        line.len() <= libc::PIPE_BUF && is_ready(&self.file, PollFlags::OUT)
    }

    fn write(&self, (line, request): Line) -> io::Result<()> {
        (&self.file).write_all(&line).inspect_err(|_| self.server.stopping.cancel())?;
        request.iter().for_each(|request| self.server.outbox.sent(request));
        Ok(())
    }
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + 'static {
        let mut line = serde_json::to_vec(&message).expect("a message is JSON");
        line.push(b'\n');
        let request = if let JsonRpcMessage::Response(response) = message { Some(response.id) } else { None };
        let (sent, outcome) = oneshot::channel();
        if Arc::get_mut(&mut self.output).is_some_and(|output| output.takes_at_once(&line)) {
            let _ = sent.send(self.output.write((line, request)));
        } else {
            let _ = self.backlog.send((self.output.clone(), (line, request), sent));
        }
        async { outcome.await.map_err(io::Error::other)? }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while let Some(line) = self.input.next().await {
            match line {
                Ok(message) => return Some(message),
                Err(Refusal(error, id)) => drop(self.send(JsonRpcMessage::error(error, id))),
            }
        }
        self.output.server.closing.cancel();
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
