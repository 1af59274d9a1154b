//! An API server on loopback with one EtcdCluster, whose Pods and EtcdSnapshots end as a test says.

use serde_json::{Value, json};
use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Output};
use std::sync::{Arc, Mutex, MutexGuard, mpsc};
use tempfile::TempDir;

const RESOURCES: &str = include_str!("../../../../tests/compatibility/0.1/resources.jsonl");
const NAMESPACE: &str = "schedule-b0f0";
pub const INCARNATION: &str = "e384f07ef182";

pub struct StandIn {
    folder: TempDir,
    state: Arc<Mutex<State>>,
    /// Gets a message for each Pod that is created.
    pub pod_created: mpsc::Receiver<()>,
}

pub struct State {
    pub cluster: Value,
    /// What the operator does to the cluster after each patch.
    pub operator: fn(&mut Value),
    /// The report and the log of each Pod to come. One that has none never ends.
    pub results: VecDeque<(Value, String)>,
    pub snapshot_status: Value,
    /// Each request that is no read, such as `POST pods`.
    pub writes: Vec<String>,
    /// That of each Pod.
    pub tasks: Vec<Value>,
    pod_created: mpsc::Sender<()>,
}

impl StandIn {
    pub fn new() -> Self {
        let mut resources = RESOURCES.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let is_wanted =
            |object: &Value| object["kind"] == "EtcdCluster" && object["metadata"]["namespace"] == NAMESPACE;
        let mut cluster = resources.find(is_wanted).unwrap();
        cluster["spec"]["backup"]["destination"] = json!({"pvc": {"claimName": "shelf", "subPath": "demo"}});
        cluster["status"]["agentImage"] = json!("localhost/quorate");
        let artifact = json!({"uri": "pvc://shelf/demo/a.db", "sizeBytes": 1, "checksum": "sha256:0", "revision": 50});
        let (sender, pod_created) = mpsc::channel();
        let state = Arc::new(Mutex::new(State {
            cluster,
            operator: |_| {},
            results: VecDeque::new(),
            snapshot_status: json!({"phase": "Complete", "artifact": artifact}),
            writes: Vec::new(),
            tasks: Vec::new(),
            pod_created: sender,
        }));
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let config = json!({
            "current-context": "stand-in",
            "contexts": [{"name": "stand-in", "context": {"cluster": "stand-in", "namespace": NAMESPACE}}],
            "clusters": [{"name": "stand-in", "cluster": {"server": format!("http://{}", listener.local_addr().unwrap())}}],
        });
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("kubeconfig"), config.to_string()).unwrap();
        let served = state.clone();
        std::thread::spawn(move || listener.incoming().for_each(|stream| _ = serve(&stream.unwrap(), &served)));
        Self { folder, state, pod_created }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn command(&self, arguments: &str) -> Command {
        crate::quorate(self.folder.path(), arguments)
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }
}

/// A command that is interrupted drops its connection, so an error here is no failure.
fn serve(mut stream: &TcpStream, state: &Mutex<State>) -> std::io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let Some(request) = head.first() else { return Ok(()) };
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let words: Vec<_> = request.split([' ', '?']).collect();
    let path: Vec<_> = words[1].split('/').skip_while(|part| *part != NAMESPACE).skip(1).collect();
    let answer = state.lock().unwrap().answer(words[0], &path, serde_json::from_slice(&body).unwrap_or_default());
    let (code, body) = match answer {
        Ok(body) => (200, body),
        Err(code) => (code, json!({"status": "Failure", "message": "refused", "code": code}).to_string()),
    };
    write!(stream, "HTTP/1.1 {code} -\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

impl State {
    fn answer(&mut self, method: &str, path: &[&str], body: Value) -> Result<String, u16> {
        if method != "GET" {
            self.writes.push(format!("{method} {}", path[0]));
        }
        let answer = match (method, path) {
            ("GET", ["etcdclusters"]) => json!({"metadata": {}, "items": [self.cluster]}),
            ("GET", ["etcdclusters", _]) => self.cluster.clone(),
            ("PATCH", ["etcdclusters", _]) => self.patch(body)?,
            (_, ["etcdsnapshots", ..]) => {
                let spec = json!({"clusterRef": {"name": "demo"}, "destination": self.cluster["spec"]["backup"]["destination"]});
                json!({"metadata": {"name": "taken"}, "spec": spec, "status": self.snapshot_status})
            }
            ("POST", ["pods"]) => {
                self.tasks
                    .push(serde_json::from_str(body["spec"]["containers"][0]["args"][1].as_str().unwrap()).unwrap());
                _ = self.pod_created.send(());
                body
            }
            ("GET", ["pods", name]) if name.contains("-task-") => json!({"status": self.pod_status()}),
            ("GET", ["pods", _, "log"]) => return Ok(self.results[0].1.clone()),
            ("DELETE", ["pods", _]) => {
                self.results.pop_front();
                json!({"status": "Success"})
            }
            _ => return Err(404),
        };
        Ok(answer.to_string())
    }

    fn patch(&mut self, operations: Value) -> Result<Value, u16> {
        let patch: json_patch::Patch = serde_json::from_value(operations).unwrap();
        json_patch::patch(&mut self.cluster, &patch).map_err(|_| 422u16)?;
        let generation = json!(self.cluster["metadata"]["generation"].as_i64().unwrap() + 1);
        self.cluster["metadata"]["generation"] = generation.clone();
        let patched = self.cluster.clone();
        self.cluster["status"]["observedGeneration"] = generation;
        (self.operator)(&mut self.cluster);
        Ok(patched)
    }

    fn pod_status(&self) -> Value {
        let Some((report, _)) = self.results.front() else { return json!({"phase": "Pending"}) };
        let state = json!({"terminated": {"exitCode": 0, "message": report.to_string()}});
        json!({"phase": "Succeeded", "containerStatuses": [{"name": "agent", "state": state}]})
    }
}
