//! The operator that the chart has installed.

use super::*;

fn deployments() -> api::Objects {
    api::of("Deployment", Some("quorate"))
}

fn pods() -> Vec<Value> {
    api::of("Pod", Some("quorate")).list("app.kubernetes.io/name=quorate")
}

pub fn lease() -> Value {
    api::of("Lease", Some("quorate")).get("quorate")
}

/// The Pod that holds the Lease.
pub fn leader() -> Value {
    found("an operator leads", || pods().into_iter().find(|pod| lease()["spec"]["holderIdentity"] == api::name(pod)))
}

pub fn scale(replicas: usize) {
    deployments().patch("quorate", json!({"spec": {"replicas": replicas}}));
    wait_for_replicas(replicas);
}

/// Waits until just so many Pods are left, all are ready, and one of them leads.
pub fn wait_for_replicas(replicas: usize) {
    let running = |pod: &Value| {
        pod["status"]["containerStatuses"][0]["ready"] == true && pod["metadata"]["deletionTimestamp"].is_null()
    };
    until("the operator has scaled", || {
        let pods = pods();
        pods.len() == replicas && pods.iter().all(running)
    });
    if replicas > 0 {
        leader();
    }
}

/// Keeps the installed operator stopped for as long as it lives.
pub struct Stopped;

pub fn stop() -> Stopped {
    scale(0);
    Stopped
}

impl Drop for Stopped {
    fn drop(&mut self) {
        scale(1);
    }
}

/// Spares the next operator the wait for one that was killed.
pub fn free_lease() {
    api::of("Lease", Some("quorate")).patch("quorate", json!({"spec": {"holderIdentity": null}}));
}

pub fn restart() {
    drop(stop());
}

/// An operator outside the cluster, for while the installed one is stopped. A successor takes over from it at once.
pub fn local(flags: &str) -> Daemon {
    Daemon::start(&format!("quorate run -n quorate --lease local-{} {flags}", fastrand::u32(..)), "local-operator")
}

/// The runtime's own tool, aimed at the node of one of the lab's Pods, and the ID of that Pod's container.
fn runtime(pod: &Value) -> (String, String) {
    let socket = in_lab(&format!("{}/containerd.sock", text(&pod["spec"]["nodeName"])));
    let container = text(&pod["status"]["containerStatuses"][0]["containerID"]).replace("containerd://", "");
    (format!("ctr --address {socket} -n k8s.io tasks"), container)
}

/// It may have ended by itself just now.
pub fn kill_container(pod: &Value) {
    let (tasks, container) = runtime(pod);
    try_run(&format!("{tasks} kill --signal KILL {container}"));
}

#[track_caller]
pub fn signal_container(pod: &Value, signal: &str) {
    let (tasks, container) = runtime(pod);
    run(&format!("{tasks} kill --signal {signal} {container}"));
}

pub fn metrics() -> String {
    let path = format!("/api/v1/namespaces/quorate/pods/{}:8080/proxy/metrics", api::name(&leader()));
    run(&format!("kubectl get --raw {path}"))
}

/// Waits until an EtcdPolicy's Ready condition has this reason, and gives its message.
#[track_caller]
pub fn policy_is(name: &str, reason: &str) -> String {
    found(&format!("the policy {name} is {reason}"), || {
        let ready = api::condition(&api::all("EtcdPolicy").get(name), "Ready");
        (ready["reason"] == reason).then(|| text(&ready["message"]))
    })
}

/// The writes among these lines of the audit log, as `VERB RESOURCE/NAME`. A dry run is none, nor is one that failed.
pub fn audited(wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let log = std::fs::read_to_string(in_lab("log/audit.log")).unwrap();
    let is_write = |line: &&str| {
        ["create", "update", "patch", "delete"].iter().any(|verb| line.contains(&format!(r#""verb":"{verb}""#)))
    };
    let lines = log
        .lines()
        .filter(|line| wanted(line) && line.contains(r#""code":20"#) && !line.contains("dryRun"))
        .filter(is_write);
    let describe = |entry: Value| {
        let object = &entry["objectRef"];
        // An eviction is created, and deletes its Pod.
        let verb = if object["subresource"] == "eviction" { "delete".into() } else { text(&entry["verb"]) };
        format!("{verb} {}/{}", text(&object["resource"]), text(&object["name"]))
    };
    lines.filter_map(|line| serde_json::from_str(line).ok()).map(describe).collect()
}
