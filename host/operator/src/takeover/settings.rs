//! The spec that describes a source as it runs, and notes on what no spec can say.

use super::inventory::Inventory;
use super::process::Process;
use anyhow::{Context, Result};
use kube::ResourceExt;
use quorate_api::Quantity;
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
const TUNABLES: [&str; 12] = [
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
    "auth-token-ttl",
];
/// The labels that tell one Pod of a StatefulSet from another.
const PER_POD: [&str; 3] =
    ["controller-revision-hash", "statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"];

/// All but the version, which etcd itself is asked for.
pub fn describe(inventory: &Inventory, processes: &[Process], notes: &mut Vec<String>) -> Result<Value> {
    let (process, pod) = (&processes[0], json!(processes[0].pod.spec));
    let volumes: Vec<_> =
        processes.iter().map(|process| inventory.volume(process).map(|it| json!(it))).collect::<Result<_>>()?;
    let size = volumes
        .iter()
        .filter_map(|it| Quantity::from(it["status"]["capacity"]["storage"].as_str()?).units().ok())
        .min();
    let class = Some(&volumes[0]["spec"]["storageClassName"])
        .filter(|class| volumes.iter().all(|it| it["spec"]["storageClassName"] == **class));
    // Selectors of Services, network policies and monitors go by the labels that all members share.
    let is_shared = |(key, value): &(&String, &String)| {
        !PER_POD.contains(&key.as_str()) && inventory.pods.iter().all(|it| it.labels().get(*key) == Some(value))
    };
    let labels: Value =
        process.pod.labels().iter().filter(is_shared).map(|(key, value)| (key, value.as_str())).collect();
    let annotations: Value = process
        .pod
        .annotations()
        .iter()
        .filter(|(key, _)| key.starts_with("prometheus.io/"))
        .map(|(key, value)| (key, value.as_str()))
        .collect();
    let resources = process.container.resources.clone().unwrap_or_default();
    let mut spec = json!({});
    json_patch::merge(
        &mut spec,
        &json!({
            "replicas": processes.len(),
            "version": "",
            "storage": {"size": size.map(Quantity::from_units), "storageClassName": class},
            "resources": {"requests": resources.requests, "limits": resources.limits},
            "additionalMetadata": {"labels": labels, "annotations": annotations},
            "securityContext": user(process),
            "tls": tls(inventory, process)?,
            "auth": auth(inventory, process)?,
        }),
    );
    for field in [
        "affinity",
        "nodeSelector",
        "tolerations",
        "topologySpreadConstraints",
        "priorityClassName",
        "imagePullSecrets",
    ] {
        json_patch::merge(&mut spec, &json!({field: pod[field]}));
    }
    json_patch::merge(&mut spec, &flags(process, notes));
    losses(process, notes);
    Ok(spec)
}

/// Whoever owns the data. Where the Pod names nobody, that is its image's user.
fn user(process: &Process) -> Value {
    let (of_pod, of_container) = (
        process.pod.spec.as_ref().map(|it| json!(it.security_context)).unwrap_or_default(),
        json!(process.container.security_context),
    );
    let id = |field: &str| of_container[field].as_i64().or(of_pod[field].as_i64());
    json!({"runAsUser": id("runAsUser"), "runAsGroup": id("runAsGroup"), "fsGroup": id("fsGroup")})
}

/// etcd's defaults are written out where the operator's differ from them.
fn flags(process: &Process, notes: &mut Vec<String>) -> Value {
    let options = json!({
        "quotaBackendBytes": process.setting("quota-backend-bytes").filter(|it| *it != "0").unwrap_or("2Gi"),
        "autoCompactionMode": process.setting("auto-compaction-mode"),
        "autoCompactionRetention": process.setting("auto-compaction-retention").unwrap_or("0"),
        "snapshotCount": process.setting("snapshot-count").and_then(|count| count.parse::<i64>().ok()),
    });
    let has_field = |name: &str| {
        ["quota-backend-bytes", "snapshot-count", "auth-token"].contains(&name) || name.starts_with("auto-compaction-")
    };
    let mut extra = Vec::new();
    for (name, value) in process
        .flags
        .iter()
        .chain(&process.variables)
        .filter(|(name, _)| !has_field(name) && !OWN.iter().any(|own| name.starts_with(own)))
    {
        let is_etcds = process.flags.contains_key(name) || TUNABLES.contains(&name.as_str());
        let is_reserved =
            ["config-file", "discovery", "force-new-cluster", "strict-reconfig-check", "auto-tls", "peer-cert-allowed"]
                .iter()
                .any(|it| name.starts_with(it));
        // The value is left out of the note, since it may be a secret.
        match is_etcds && !is_reserved && !value.is_empty() && !value.contains(['/', '$']) {
            true => extra.push(format!("--{name}={value}")),
            false => notes.push(format!("the setting {name}")),
        }
    }
    json!({"options": options, "extraArgs": (!extra.is_empty()).then_some(extra)})
}

/// A reference to the Secret behind a side's flags, if they are set.
fn certificate(process: &Process, prefix: &str) -> Result<Option<Value>> {
    let file = |flag: &str| process.setting(&format!("{prefix}{flag}")).map(|path| process.secret_at(path)).transpose();
    let (Some((name, cert)), Some((_, key))) = (file("cert-file")?, file("key-file")?) else { return Ok(None) };
    let (ca_name, ca) = file("trusted-ca-file")?.unzip();
    let unless = |value: Option<String>, usual: &str| value.filter(|it| it != usual);
    let (cert, key, ca) = (unless(Some(cert), "tls.crt"), unless(Some(key), "tls.key"), unless(ca, "ca.crt"));
    Ok(Some(json!({"caName": unless(ca_name, &name), "name": name, "certKey": cert, "keyKey": key, "caKey": ca})))
}

fn tls(inventory: &Inventory, process: &Process) -> Result<Value> {
    anyhow::ensure!(
        process.setting("auto-tls") != Some("true"),
        "it uses --auto-tls for clients, which nobody can verify"
    );
    let is_secure = |flag| process.setting(flag).is_some_and(|urls| urls.contains("https://"));
    let peer = match certificate(process, "peer-")? {
        _ if !is_secure("listen-peer-urls") => Value::Null,
        Some(secret) => json!({"secretRef": secret}),
        None => json!({"auto": {}}),
    };
    let client = certificate(process, "")?.filter(|_| is_secure("listen-client-urls")).map(|mut server| {
        let (source, name) = (&inventory.source.data["spec"], inventory.source.name_any());
        let legacy = |field: &str| source["security"]["tls"][field].as_str().filter(|it| !it.is_empty()).map(String::from);
        let by_cert_manager = source["tls"]["client"]["certManager"].is_object().then(|| format!("{name}-operator-client-tls"));
        let named = legacy("clientSecret").or(source["tls"]["client"]["operatorClientSecretRef"]["name"].as_str().map(String::from));
        // With no operator before it, the server's own certificate is the one most likely to do for a client.
        let mut operator = named.or(by_cert_manager).map_or(server.clone(), |name| json!({"name": name, "caKey": server["caKey"]}));
        operator["caName"] = server["caName"].as_str().or(server["name"].as_str()).into();
        if let Some(ca) = legacy("serverTrustedCASecret").or(legacy("serverSecret")) {
            server["caName"] = ca.into();
        }
        json!({"operatorClientSecretRef": process.setting("trusted-ca-file").map(|_| operator), "serverSecretRef": server})
    });
    Ok(if peer.is_null() && client.is_none() { Value::Null } else { json!({"peer": peer, "client": client}) })
}

/// The legacy operator's root has no password, and goes by its certificate. That needs nothing in the spec.
fn auth(inventory: &Inventory, process: &Process) -> Result<Value> {
    let variable = process.container.env.iter().flatten().find(|variable| variable.name == "ETCD_ROOT_PASSWORD");
    let by_variable =
        variable.and_then(|it| it.value_from.as_ref()?.secret_key_ref.clone()).map(|it| (it.name, it.key));
    let mut auth = match by_variable
        .or(process.setting("root-password-file").map(|path| process.secret_at(path)).transpose()?)
    {
        Some((name, key)) => json!({"enabled": true, "rootCredentialsSecretRef": {"name": name}, "passwordKey": key}),
        None => inventory.source.data["spec"]["auth"].clone(),
    };
    if let Some(options) = process.setting("auth-token").and_then(|token| token.strip_prefix("jwt,")) {
        let path = options
            .split(',')
            .find_map(|it| it.strip_prefix("priv-key="))
            .context("its JWT settings have no priv-key")?;
        let (rest, (secret, key)) = (
            options.split(',').filter(|it| !it.contains("-key=")).collect::<Vec<_>>().join(","),
            process.secret_at(path)?,
        );
        auth["jwt"] = json!({"secretName": secret, "key": key, "options": rest});
    }
    Ok(auth)
}

/// What each member has until its next restart, and not after.
fn losses(process: &Process, notes: &mut Vec<String>) {
    let spec = process.pod.spec.clone().unwrap_or_default();
    let others = spec
        .containers
        .iter()
        .chain(spec.init_containers.iter().flatten())
        .filter(|it| it.name != process.container.name);
    notes.extend(others.map(|container| format!("the container {}", container.name)));
    let image = process.container.image.as_deref().unwrap_or_default();
    notes.extend(
        (!image.starts_with("quay.io/coreos/etcd:"))
            .then(|| format!("the image {image}: etcd's own is used, unless you set spec.image")),
    );
    notes.extend(
        process
            .leaves_on_stop()
            .then(|| "the stop hook, which may remove its member: such Pods are replaced, never restarted".into()),
    );
    let is_lost = |key: &&String| !key.starts_with("prometheus.io/");
    notes.extend(process.pod.annotations().keys().filter(is_lost).map(|key| format!("the Pod annotation {key}")));
    notes.extend(
        spec.service_account_name.filter(|name| name != "default").map(|name| format!("the service account {name}")),
    );
    notes.extend((spec.host_network == Some(true)).then(|| "the host's network".into()));
    notes.extend(
        process
            .setting("listen-metrics-urls")
            .filter(|urls| !urls.ends_with(":2381"))
            .map(|_| "the metrics port, which becomes 2381".into()),
    );
}
