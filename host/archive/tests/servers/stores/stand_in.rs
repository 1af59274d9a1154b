//! Small servers on loopback that stand in for services which cannot run here. Each ends with its test's runtime.

use crate::support::loopback;
use axum::http::{HeaderMap, Method, Uri};
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use std::sync::Arc;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

pub struct StandIn {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

pub struct Request {
    /// Such as `GET /path?query`.
    pub line: String,
    pub headers: HeaderMap,
    pub body: String,
}

impl Request {
    pub fn has(&self, header: &str, value: &str) -> bool {
        self.headers.get(header).is_some_and(|given| given == value)
    }
}

pub async fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind((loopback(), 0)).await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

impl StandIn {
    pub async fn answering<R: IntoResponse>(answer: impl Fn(&Request) -> R + Clone + Send + Sync + 'static) -> Self {
        let (listener, url) = listen().await;
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let seen = requests.clone();
        let handle = move |method: Method, uri: Uri, headers: HeaderMap, body: String| {
            let request = Request { line: format!("{method} {uri}"), headers, body };
            seen.lock().push(request.line.clone());
            std::future::ready::<Response>(answer(&request).into_response())
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(handle)).into_future());
        Self { url, requests }
    }

    /// A forward proxy that leads to one server, whichever is asked for. It notes each connection's first request.
    pub async fn proxy_to(server: &str) -> Self {
        let (listener, url) = listen().await;
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let seen = requests.clone();
        let server = server.to_owned();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(client, server.clone(), seen.clone()));
            }
        });
        Self { url, requests }
    }

    /// Those since the last call.
    pub fn requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock())
    }
}

async fn relay(client: TcpStream, server: String, seen: Arc<Mutex<Vec<String>>>) -> std::io::Result<()> {
    let mut client = BufReader::new(client);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") && client.read_line(&mut head).await? > 0 {}
    seen.lock().push(head.split(" HTTP/").next().unwrap().into());
    let mut server = TcpStream::connect(server).await?;
    if head.starts_with("CONNECT ") {
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    } else {
        server.write_all(head.as_bytes()).await?;
    }
    tokio::io::copy_bidirectional(&mut client, &mut server).await.map(drop)
}
