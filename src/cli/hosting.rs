//! The commands that serve the cells to another agent: `mcp` and `serve`.

use std::fs::File;

use tokio::net::TcpListener;

use super::say;
use super::shell::Shell;
use crate::answer::Failure;
use crate::mcp::{self, Log, Server};
use crate::serve::{self, Guard, Token};

#[derive(clap::Args)]
pub struct Serving {
    /// The address and port, or a port alone for loopback; port 0 takes any free one
    #[arg(long, default_value = "127.0.0.1:8737", value_name = "ADDR")]
    listen: String,

    /// A name that clients reach the server by, besides localhost and its addresses
    #[arg(long = "host", value_name = "NAME", value_parser = bare_name)]
    hosts: Vec<String>,
}

fn bare_name(name: &str) -> Result<String, &'static str> {
    url::Host::parse(name)
        .map(|name| name.to_string())
        .map_err(|_| "give a name alone, with no scheme, port or path")
}

pub fn serve(shell: &Shell, Serving { listen, hosts }: Serving) -> Result<(), Failure> {
    let core = shell.core();
    let listen = listen.parse::<u16>().map_or(listen, |port| format!("127.0.0.1:{port}"));
    let unusable = |error| {
        Failure::failed(format!("can't listen on {listen}: {error}. Give another ADDRESS:PORT with --listen"))
    };
    core.block_on(async {
        let listener = TcpListener::bind(&listen).await.map_err(unusable)?;
        let (address, stop) = (listener.local_addr().map_err(unusable)?, told_to_stop().map_err(unusable)?);
        let is_loopback = address.ip().is_loopback();
        let token = Token::find(core, std::env::var_os(Token::VARIABLE), is_loopback).map_err(Failure::failed)?;
        if !is_loopback {
            say("warning: other machines can reach this address, and the token travels in clear. Put TLS in front of it.");
        }
        say(&format!("Serving http://{address}/mcp with the bearer token in {}", token.place));
        let guard = Guard { token: token.secret, hosts, is_loopback };
        serve::run(&Server::start(core, "serve", Log(say)), listener, guard, stop).await.map_err(unusable)
    })
}

/// Stdin and stdout, kept for the protocol alone.
pub struct Streams(File, File);

impl Streams {
    #[cfg(unix)]
    pub fn take() -> Result<Self, Failure> {
        crate::stdio::take_for_protocol().map(|(input, output)| Self(input, output)).map_err(unservable)
    }

    #[cfg(not(unix))]
    pub fn take() -> Result<Self, Failure> {
        Err(Failure::failed("`cellsh mcp` needs a Unix system. Use `cellsh serve`"))
    }

    pub fn serve(self, shell: &Shell) -> Result<(), Failure> {
        let server = Server::start(shell.core(), "mcp", Log(say));
        let serving = async { mcp::stdio::serve(&server, self.0, self.1, told_to_stop()?).await };
        shell.core().block_on(serving).map_err(unservable)
    }
}

fn unservable(error: std::io::Error) -> Failure {
    Failure::failed(format!("stdin and stdout can't be served: {error}"))
}

/// Listens from now on, so that no signal falls between the start and the wait.
#[cfg(unix)]
fn told_to_stop() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn told_to_stop() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}
