//! Each YAML block, given to whatever would read it: the API server, Helm or `quorate policy eval`.

use super::pages::{self, Block};
use crate::support::*;
use quorate_api::cluster::EtcdClusterSpec;
use quorate_manifests::read;
use serde::Deserialize;

/// Stands for the `age1…` of the examples. It has the shape of a public key.
const AGE_RECIPIENT: &str = "age1qqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqqq";
/// The keys that only an input of `eval` has.
const INPUT_KEYS: [&str; 4] = ["now", "members", "facts", "change"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Purpose {
    /// An object, or some of an EtcdCluster's metadata or spec.
    Manifest,
    ClusterStatus,
    PolicyInput,
    /// For a CRD or a chart that the lab does not have.
    AnotherProject,
    /// Whatever is none of the above, so that the chart's schema refuses a block that is nothing at all.
    ChartValues,
}

fn purpose(document: &Value) -> Purpose {
    let has = |key: &str| document.get(key).is_some();
    let is_for_kamaji = document["kind"] == "DataStore";
    let is_for_milvus = has("externalEtcd");
    if is_for_kamaji || is_for_milvus {
        Purpose::AnotherProject
    } else if has("kind") || has("metadata") || has("spec") {
        Purpose::Manifest
    } else if has("status") {
        Purpose::ClusterStatus
    } else if INPUT_KEYS.into_iter().any(has) {
        Purpose::PolicyInput
    } else {
        Purpose::ChartValues
    }
}

/// A folder with a file for each document, named after its page and line, so that an error tells where it is from.
struct Documents {
    folder: tempfile::TempDir,
    files: Vec<String>,
}

impl Documents {
    fn new(wanted: Purpose, complete: fn(Value) -> Value) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut files = Vec::new();
        for block in pages::blocks_in("yaml") {
            for (document, number) in documents(&block).into_iter().zip(1..) {
                if purpose(&document) == wanted {
                    let file = folder.path().join(format!("{}-{number}.json", block.to_string().replace('/', "-")));
                    std::fs::write(&file, complete(document).to_string()).unwrap();
                    files.push(file.display().to_string());
                }
            }
        }
        assert!(!files.is_empty(), "the manual has no {wanted:?}");
        Self { folder, files }
    }
}

fn documents(block: &Block) -> Vec<Value> {
    let yaml = block.text.replace("age1…", AGE_RECIPIENT);
    serde_saphyr::from_multiple(&yaml).unwrap_or_else(|error| panic!("{block} is no YAML: {error}"))
}

/// Makes a fragment into an EtcdCluster, and leaves the namespace to kubectl.
fn whole_object(document: Value) -> Value {
    if document["kind"].is_string() {
        return merged(document, json!({"metadata": {"namespace": null}}));
    }
    let smallest = json!({
        "apiVersion": "etcd.quorate.dev/v1alpha1",
        "kind": "EtcdCluster",
        "metadata": {"name": "demo"},
        "spec": {"version": "3.6.17"},
    });
    merged(smallest, document)
}

#[test]
fn the_api_server_and_the_operator_accept_each_manifest_with_no_warning() {
    let manifests = Documents::new(Purpose::Manifest, whole_object);
    let sources = format!("-f {} -f {}", manifests.folder.path().display(), in_checkout("deploy/examples"));
    let flags = "--dry-run=server --validate=strict --warnings-as-errors -o json";
    let stored: Value = serde_json::from_str(&run(&format!("kubectl apply -n default {flags} {sources}"))).unwrap();
    assert!(items(&stored["items"]).len() > manifests.files.len());

    // The API server knows little of a Pod's template, of etcd's flags or of cron.
    for cluster in items(&stored["items"]).iter().filter(|object| object["kind"] == "EtcdCluster") {
        let spec = read::spec(&EtcdClusterSpec::deserialize(&cluster["spec"]).unwrap());
        assert_eq!(spec.wanted.err(), None, "the operator refuses {}", cluster["spec"]);
        assert!(spec.mistakes.is_empty(), "{:?} in {}", spec.mistakes, cluster["spec"]);
    }
}

#[test]
fn a_cluster_can_have_each_status() {
    let space = Space::new("manual-status");
    space.create("demo", json!({"paused": true}));
    let flags = "--subresource status --type merge --dry-run=server --warnings-as-errors";
    for file in &Documents::new(Purpose::ClusterStatus, |status| status).files {
        run(&format!("kubectl -n {} patch qcluster/demo {flags} --patch-file {file}", space.name));
    }
}

#[test]
fn the_api_server_accepts_the_chart_with_each_set_of_values() {
    let space = Space::new("manual-chart");
    for monitor in ["ServiceMonitor", "PodMonitor"] {
        api::define("monitoring.coreos.com/v1", monitor, &space);
    }
    let chart = in_checkout("deploy/chart");
    for file in &Documents::new(Purpose::ChartValues, |values| values).files {
        let flags = "-n default --kube-version 1.34.0 --set crds.install=false";
        std::fs::write(file, run(&format!("helm template manual {chart} {flags} -f {file}"))).unwrap();
        run(&format!("kubectl create --dry-run=server --validate=strict -f {file}"));
    }
}

#[test]
fn a_policy_decides_on_each_input() {
    for file in &Documents::new(Purpose::PolicyInput, |input| input).files {
        let is_for_a_gate = std::fs::read_to_string(file).unwrap().contains(r#""change":"#);
        let module = compiled(if is_for_a_gate { "freeze" } else { "rollout" });
        contains(&run(&format!("quorate policy eval {module} {file}")), "decision:");
    }
}
