//! One server on loopback that stands in for both the API server and the operator, for commands that only read.

use serde_json::json;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use tempfile::NamedTempFile;

/// The body, or the status code of an error.
pub type Answer = Result<String, u16>;

/// Starts a server that answers by the parts of each path, and gives a kubeconfig for it. Each Lease points to it too.
pub fn start(answer: impl Fn(&[&str]) -> Answer + Send + 'static) -> NamedTempFile {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let kubeconfig = NamedTempFile::new().unwrap();
    let config = json!({
        "current-context": "stand-in",
        "contexts": [{"name": "stand-in", "context": {"cluster": "stand-in"}}],
        "clusters": [{"name": "stand-in", "cluster": {"server": format!("http://{}", listener.local_addr().unwrap())}}],
    });
    std::fs::write(&kubeconfig, config.to_string()).unwrap();
    std::thread::spawn(move || listener.incoming().for_each(|stream| serve(&stream.unwrap(), &answer)));
    kubeconfig
}

fn serve(mut stream: &TcpStream, answer: &impl Fn(&[&str]) -> Answer) {
    let head: Vec<_> = BufReader::new(stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let Some(request) = head.first() else { return };
    let path: Vec<_> = request.split([' ', '?']).nth(1).unwrap().split('/').skip(1).collect();
    let answered = match path[..] {
        ["apis", "coordination.k8s.io", "v1", "namespaces", namespace, "leases", name] => {
            Ok(lease(namespace, name, stream.local_addr().unwrap().port()))
        }
        _ => answer(&path),
    };
    let (code, body) = match answered {
        Ok(body) => (200, body),
        Err(code) => (code, json!({"status": "Failure", "message": "refused", "code": code}).to_string()),
    };
    write!(stream, "HTTP/1.1 {code} -\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
}

fn lease(namespace: &str, name: &str, port: u16) -> String {
    let address = json!({"pod": null, "port": port, "key": "any"});
    let annotations = json!({"etcd.quorate.dev/inspection": address.to_string()});
    let metadata = json!({"namespace": namespace, "name": name, "annotations": annotations});
    json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata}).to_string()
}
