//! Stand-ins on loopback: a TLS server that is both the API server and an OIDC issuer, and proxies that lead to it.

use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;
use std::io::{Read, Result, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

/// Connecting to it reaches loopback. But it is no loopback address, for which no proxy would ever be used.
pub const HOST: &str = "0.0.0.0";
/// The ID token that the issuer hands out.
pub const REFRESHED: &str = "e30.eyJleHAiOjk5OTk5OTk5OTl9.refreshed";

pub struct Server {
    pub port: u16,
    requests: Receiver<String>,
}

impl Server {
    /// `serve` is given each connection, and a way to record what it was asked.
    fn start(serve: impl Fn(TcpStream, &dyn Fn(String)) -> Result<()> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let port = listener.local_addr().unwrap().port();
        let (sender, requests) = channel();
        let serve = Arc::new(serve);
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                let sender = sender.clone();
                let serve = serve.clone();
                std::thread::spawn(move || serve(stream?, &|request| drop(sender.send(request))));
            }
        });
        Self { port, requests }
    }

    /// What it has been asked since the last call.
    pub fn asked(&self) -> String {
        self.requests.try_iter().collect()
    }
}

/// Gives its certificate too. As an API server it has nothing installed.
pub fn api_server() -> (Server, String) {
    let issued = rcgen::generate_simple_self_signed([HOST.into()]).unwrap();
    let key = PrivateKeyDer::Pkcs8(issued.signing_key.serialize_der().into());
    let builder = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = Arc::new(builder.with_single_cert(vec![issued.cert.der().clone()], key).unwrap());
    let server = Server::start(move |stream, record| {
        let origin = format!("https://{HOST}:{}", stream.local_addr()?.port());
        let mut stream = StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream);
        let head = read_head(&mut stream)?;
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        read(&mut stream, length.map_or(0, |length| length.parse().unwrap()))?;
        let (code, body) = match head.split(' ').nth(1) {
            Some("/.well-known/openid-configuration") => (200, json!({"token_endpoint": format!("{origin}/token")})),
            Some("/token") => (200, json!({"id_token": REFRESHED})),
            _ => (404, json!({"status": "Failure", "message": "not found", "code": 404})),
        };
        record(head);
        let body = body.to_string();
        write!(stream, "HTTP/1.1 {code} -\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())?;
        stream.flush()
    });
    (server, issued.cert.pem())
}

/// Whatever it is asked for, it connects to this port on loopback.
pub fn http_proxy(target: u16) -> Server {
    Server::start(move |mut client, record| {
        record(read_head(&mut client)?);
        client.write_all(b"HTTP/1.1 200 -\r\n\r\n")?;
        relay(client, target)
    })
}

pub fn refusing_proxy() -> Server {
    Server::start(|mut client, _| {
        read_head(&mut client)?;
        client.write_all(b"HTTP/1.1 407 -\r\n\r\n")
    })
}

/// It takes only requests for an IPv4 address.
pub fn socks_proxy(target: u16) -> Server {
    const NEEDS_NO_PASSWORD: [u8; 2] = [5, 0];
    const CONNECTED: [u8; 10] = [5, 0, 0, 1, 0, 0, 0, 0, 0, 0];
    Server::start(move |mut client, record| {
        let methods = read(&mut client, 2)?[1];
        read(&mut client, methods.into())?;
        client.write_all(&NEEDS_NO_PASSWORD)?;
        let request = read(&mut client, 10)?;
        record(format!("port {}", u16::from_be_bytes([request[8], request[9]])));
        client.write_all(&CONNECTED)?;
        relay(client, target)
    })
}

fn relay(client: TcpStream, target: u16) -> Result<()> {
    let server = TcpStream::connect((Ipv4Addr::LOCALHOST, target))?;
    std::thread::scope(|scope| {
        scope.spawn(|| std::io::copy(&mut &client, &mut &server));
        std::io::copy(&mut &server, &mut &client)?;
        client.shutdown(Shutdown::Write)
    })
}

fn read(stream: &mut impl Read, length: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    stream.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn read_head(stream: &mut impl Read) -> Result<String> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.extend(read(stream, 1)?);
    }
    Ok(String::from_utf8(head).unwrap())
}
