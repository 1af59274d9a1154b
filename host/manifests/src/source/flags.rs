//! Where each of a source's etcd settings goes: into `options`, into `extraArgs`, or nowhere.

use super::process::Process;
use crate::flags::GRADUATED;
use serde_json::{Value, json};

/// Settings that the operator makes for itself, or that are an entrypoint script's, by how their names start.
const OWN: [&str; 20] = [
    "name",
    "data-dir",
    "initial-cluster",
    "initial-advertise",
    "advertise-",
    "listen-",
    "cert-file",
    "key-file",
    "trusted-ca-file",
    "client-cert-auth",
    "peer-cert-file",
    "peer-key-file",
    "peer-trusted-ca-file",
    "peer-client-cert-auth",
    "peer-auto-tls",
    "root-password",
    "on-k8s",
    "cluster-domain",
    "start-from-snapshot",
    "disaster-recovery",
];
/// The variables that are known to be etcd's. An unknown flag would keep it from starting.
const TUNABLES: [&str; 22] = [
    "heartbeat-interval",
    "election-timeout",
    "max-request-bytes",
    "max-txn-ops",
    "max-snapshots",
    "max-wals",
    "log-level",
    "metrics",
    "enable-pprof",
    "cipher-suites",
    "tls-min-version",
    "tls-max-version",
    "auth-token-ttl",
    "bcrypt-cost",
    "backend-batch-interval",
    "backend-batch-limit",
    "grpc-keepalive-interval",
    "grpc-keepalive-min-time",
    "grpc-keepalive-timeout",
    "enable-grpc-gateway",
    "max-concurrent-streams",
    "pre-vote",
];
/// Settings that `extraArgs` may not hold, by how their names start.
const RESERVED: [&str; 6] =
    ["config-file", "discovery", "force-new-cluster", "strict-reconfig-check", "auto-tls", "peer-cert-allowed"];

/// etcd's defaults are written out where the operator's differ from them.
pub fn options(process: &Process) -> Value {
    let quota = match process.setting("quota-backend-bytes") {
        None | Some("0") => "2Gi",
        Some(bytes) => bytes,
    };
    json!({
        "quotaBackendBytes": quota,
        "autoCompactionMode": process.setting("auto-compaction-mode"),
        "autoCompactionRetention": process.setting("auto-compaction-retention").unwrap_or("0"),
        "snapshotCount": process.setting("snapshot-count").and_then(|count| count.parse::<i64>().ok()),
    })
}

/// None if there are none.
pub fn extra_args(process: &Process) -> Option<Vec<String>> {
    let carried = other_settings(process).filter(|(name, value)| can_carry(process, name, value));
    let arguments: Vec<String> = carried.map(|(name, value)| format!("--{name}={value}")).collect();
    if arguments.is_empty() { None } else { Some(arguments) }
}

/// The names of the settings that go nowhere. Their values may be secrets.
pub fn dropped(process: &Process) -> Vec<String> {
    let dropped = other_settings(process).filter(|(name, value)| !can_carry(process, name, value));
    dropped.map(|(name, _)| name.clone()).collect()
}

/// Those that have no field in the spec, and that the operator does not make for itself.
fn other_settings<'a>(process: &'a Process) -> impl Iterator<Item = (&'a String, &'a String)> {
    let settings = process.flags.iter().chain(&process.variables);
    settings.filter(|(name, _)| !has_field(name) && !starts_with_any(name, &OWN))
}

fn has_field(name: &str) -> bool {
    matches!(name, "quota-backend-bytes" | "snapshot-count" | "auth-token") || name.starts_with("auto-compaction-")
}

fn can_carry(process: &Process, name: &str, value: &str) -> bool {
    let was_experimental = GRADUATED.contains(&name.trim_start_matches("experimental-"));
    let is_known_to_etcd = process.flags.contains_key(name) || TUNABLES.contains(&name) || was_experimental;
    let names_file_or_variable = value.contains(['/', '$']);
    is_known_to_etcd && !starts_with_any(name, &RESERVED) && !value.is_empty() && !names_file_or_variable
}

fn starts_with_any(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}
