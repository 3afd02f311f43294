//! An HTTPS proxy that lets the real binary reach the demo services under their real names.
//!
//! It answers `CONNECT` for any host, ends the TLS itself with a certificate from its own
//! authority, and pipes the plain bytes to one loopback address. It never resolves a name, so
//! nothing sent through it can leave the machine.

use std::collections::HashMap;
use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair,
    KeyUsagePurpose,
};
use tempfile::NamedTempFile;
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::{ServerConfig, crypto};
use tokio_util::sync::CancellationToken;

const LONGEST_HEAD: usize = 8192;
const TLS_HANDSHAKE: u8 = 22;

/// A running proxy. It has its own thread, so a test may block on a child process that uses it.
pub struct Proxy {
    address: SocketAddr,
    ca_file: NamedTempFile,
    shared: Arc<Shared>,
    stop: CancellationToken,
    thread: Option<JoinHandle<()>>,
}

struct Shared {
    upstream: SocketAddr,
    authority: CertifiedIssuer<'static, KeyPair>,
    acceptors: Mutex<HashMap<String, TlsAcceptor>>,
    hosts: Mutex<Vec<String>>,
}

impl Proxy {
    /// Starts a proxy whose every tunnel leads to `upstream`.
    pub async fn start(upstream: SocketAddr) -> Proxy {
        assert!(upstream.ip().is_loopback(), "the proxy leads only to loopback");
        let authority = authority();
        let mut ca_file = NamedTempFile::with_suffix(".pem").unwrap();
        ca_file.write_all(authority.pem().as_bytes()).unwrap();
        let shared =
            Arc::new(Shared { upstream, authority, acceptors: Mutex::default(), hosts: Mutex::default() });

        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let address = listener.local_addr().unwrap();
        let stop = CancellationToken::new();
        let serving =
            stop.clone().run_until_cancelled_owned(serve(listener.into_std().unwrap(), Arc::clone(&shared)));
        let thread = thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            runtime.block_on(serving);
        });
        Proxy { address, ca_file, shared, stop, thread: Some(thread) }
    }

    /// The value for `HTTPS_PROXY`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The value for `SSL_CERT_FILE`.
    pub fn ca_file(&self) -> &Path {
        self.ca_file.path()
    }

    /// A client that goes through it, and trusts nothing else.
    pub fn client(&self) -> reqwest::Client {
        let authority = reqwest::Certificate::from_pem(self.shared.authority.pem().as_bytes()).unwrap();
        let builder = reqwest::Client::builder().proxy(reqwest::Proxy::all(self.url()).unwrap());
        builder.tls_certs_only([authority]).build().unwrap()
    }

    /// The host of each tunnel asked for, in order. A port is shown only if it isn't 443.
    pub fn hosts(&self) -> Vec<String> {
        self.shared.hosts.lock().unwrap().clone()
    }

    /// How many tunnels have been asked for.
    pub fn connections(&self) -> usize {
        self.shared.hosts.lock().unwrap().len()
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.stop.cancel();
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

async fn serve(listener: std::net::TcpListener, shared: Arc<Shared>) {
    let listener = TcpListener::from_std(listener).unwrap();
    loop {
        if let Ok((client, _)) = listener.accept().await {
            // A tunnel that fails just closes, which is how its client learns of it.
            tokio::spawn(tunnel(client, Arc::clone(&shared)));
        }
    }
}

async fn tunnel(mut client: TcpStream, shared: Arc<Shared>) -> io::Result<()> {
    client.set_nodelay(true)?;
    // A client that knows no proxies opens with TLS at once, and can only want Freshdesk.
    let mut first = [0];
    let is_direct = client.peek(&mut first).await? == 1 && first == [TLS_HANDSHAKE];
    let head =
        if is_direct { "CONNECT acme.freshdesk.com:443".into() } else { read_head(&mut client).await? };
    let Some(target) = head.strip_prefix("CONNECT ").and_then(|rest| rest.split(' ').next()) else {
        return client.write_all(b"HTTP/1.1 405 Method Not Allowed\r\ncontent-length: 0\r\n\r\n").await;
    };
    shared.hosts.lock().unwrap().push(target.strip_suffix(":443").unwrap_or(target).to_owned());
    let Ok(mut upstream) = TcpStream::connect(shared.upstream).await else {
        return client.write_all(b"HTTP/1.1 502 Bad Gateway\r\ncontent-length: 0\r\n\r\n").await;
    };
    upstream.set_nodelay(true)?;
    if !is_direct {
        client.write_all(b"HTTP/1.1 200 Connection Established\r\n\r\n").await?;
    }
    let host = target.rsplit_once(':').map_or(target, |(host, _)| host);
    let mut client = shared.acceptor(host.trim_matches(['[', ']'])).accept(client).await?;
    copy_bidirectional(&mut client, &mut upstream).await.map(drop)
}

/// Reads a byte at a time, so that none of the TLS that follows is swallowed.
async fn read_head(client: &mut TcpStream) -> io::Result<String> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") && head.len() < LONGEST_HEAD {
        head.push(client.read_u8().await?);
    }
    String::from_utf8(head).map_err(io::Error::other)
}

fn authority() -> CertifiedIssuer<'static, KeyPair> {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, "cellsh test authority");
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

impl Shared {
    fn acceptor(&self, host: &str) -> TlsAcceptor {
        let mut acceptors = self.acceptors.lock().unwrap();
        acceptors.entry(host.to_owned()).or_insert_with(|| self.certify(host)).clone()
    }

    fn certify(&self, host: &str) -> TlsAcceptor {
        let key = KeyPair::generate().unwrap();
        let mut params = CertificateParams::new([host.to_owned()]).unwrap();
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        let certificate = params.signed_by(&key, &self.authority).unwrap();
        let config = ServerConfig::builder_with_provider(Arc::new(crypto::aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![certificate.der().clone()], key.into())
            .unwrap();
        TlsAcceptor::from(Arc::new(config))
    }
}
