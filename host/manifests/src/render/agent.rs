//! The Pods in which the agent saves, prunes and restores snapshots.
//!
//! Rendering fails only if the ledger's template has been tampered with.

use super::metadata;
use super::pod_parts::{self, DATA_MOUNT, DATA_VOLUME, claim_volume, mount, read_only_mount, secret_volume};
use crate::location;
use crate::template::PodTemplate;
use k8s_openapi::api::core::v1::{Container, Pod, PodSpec, SecretVolumeSource, Volume, VolumeMount};
use quorate_api::agent::{CREDENTIALS, Expectation, RESTORED, SNAPSHOT, STORE, Task};
use quorate_core::model::{AgentOrder, Bump, Endpoint, Location, Names, PEER_PORT, PodOrder, RestoreFrom, Store, url};
use serde_json::Result;

const TASK_DEADLINE_SECONDS: i64 = 3600;
const STORE_VOLUME: &str = "store";
const CREDENTIALS_VOLUME: &str = "credentials";

pub fn save_pod(names: &Names, agent: &AgentOrder, member: &Endpoint, file: &Location) -> Result<Pod> {
    let task = Task::Save { member: member.address, host: member.server_name.clone(), file: location::render(file) };
    task_pod(names, agent, file, &task)
}

pub fn prune_pod(names: &Names, agent: &AgentOrder, file: &Location, size: u64) -> Result<Pod> {
    task_pod(names, agent, file, &Task::Prune { file: location::render(file), size })
}

/// A Pod with one task on a file.
fn task_pod(names: &Names, agent: &AgentOrder, file: &Location, task: &Task) -> Result<Pod> {
    let keys = ["server-ca.crt", "operator.crt", "operator.key", "password"];
    let credentials =
        SecretVolumeSource { optional: Some(true), ..pod_parts::secret_keys(&names.credentials_secret(), &keys) };
    let mounts = [mount(STORE_VOLUME, STORE), mount(CREDENTIALS_VOLUME, CREDENTIALS)];
    let spec = PodSpec {
        containers: vec![agent_container(agent, "agent", task, &mounts)?],
        volumes: Some(vec![store_volume(file), secret_volume(CREDENTIALS_VOLUME, credentials)]),
        active_deadline_seconds: Some(TASK_DEADLINE_SECONDS),
        ..pod_parts::base_spec(&PodTemplate::of(&agent.template)?)
    };
    Ok(pod(agent, spec))
}

/// Fetches and verifies the data, has etcd's own tool make a member of it, and only then moves it into place.
pub fn restore_pod(agent: &AgentOrder, founder: &PodOrder, from: &RestoreFrom, bump: &Bump) -> Result<Pod> {
    let template = PodTemplate::of(&agent.template)?;
    let folder = format!("{DATA_MOUNT}/restoring");
    let mounts = [read_only_mount(STORE_VOLUME, STORE), mount(DATA_VOLUME, DATA_MOUNT)];
    let restore = Container {
        image: Some(template.image(agent.template.version)),
        command: Some(vec!["/usr/local/bin/etcdutl".into(), "snapshot".into(), "restore".into()]),
        args: Some(restore_arguments(from, &folder, founder, bump.by)),
        resources: Some(pod_parts::etcd_resources(&template)),
        ..container("restore", &mounts)
    };
    let (store, file, checksum) = match from {
        RestoreFrom::File { file, checksum } => (store_volume(file), Some(location::render(file)), checksum.clone()),
        RestoreFrom::Survivor(data) => (claim_volume(STORE_VOLUME, &data.claim), None, None),
    };
    let expect =
        bump.assumes.clone().map(|revisions| Expectation { database: database(from, &folder).into(), revisions });
    let prepare = Task::Prepare { folder: folder.clone().into(), file, checksum, expect };
    let finish = Task::Finish { folder: folder.into(), data: pod_parts::data_dir(&founder.data).into() };
    let spec = PodSpec {
        init_containers: Some(vec![agent_container(agent, "prepare", &prepare, &mounts)?, restore]),
        containers: vec![agent_container(agent, "finish", &finish, &mounts)?],
        volumes: Some(vec![store, claim_volume(DATA_VOLUME, &founder.data.claim)]),
        // The founder's volume is bound where this Pod runs.
        affinity: template.affinity.clone(),
        ..pod_parts::base_spec(&template)
    };
    Ok(pod(agent, spec))
}

fn pod(agent: &AgentOrder, spec: PodSpec) -> Pod {
    let spec = PodSpec { restart_policy: Some("Never".into()), ..spec };
    Pod { metadata: metadata::named(&agent.name, &agent.metadata), spec: Some(spec), status: None }
}

fn agent_container(agent: &AgentOrder, name: &str, task: &Task, mounts: &[VolumeMount]) -> Result<Container> {
    // The kubelet would expand $(NAME) in a path.
    let task = serde_json::to_value(task)?.to_string().replace('$', "$$");
    Ok(Container {
        image: Some(agent.image.clone()),
        args: Some(vec!["agent".into(), task]),
        resources: Some(pod_parts::requests("10m", "64Mi")),
        ..container(name, mounts)
    })
}

fn container(name: &str, mounts: &[VolumeMount]) -> Container {
    Container {
        name: name.into(),
        volume_mounts: Some(mounts.to_vec()),
        termination_message_policy: Some("FallbackToLogsOnError".into()),
        security_context: Some(pod_parts::container_security()),
        ..Default::default()
    }
}

/// The file that etcdutl reads.
fn database(from: &RestoreFrom, folder: &str) -> String {
    match from {
        RestoreFrom::File { .. } => format!("{folder}/{SNAPSHOT}"),
        RestoreFrom::Survivor(data) => format!("{STORE}/{}/member/snap/db", data.folder),
    }
}

fn restore_arguments(from: &RestoreFrom, folder: &str, founder: &PodOrder, bump: u64) -> Vec<String> {
    let mut arguments = vec![database(from, folder)];
    // A live database file has no hash at its end.
    if matches!(from, RestoreFrom::Survivor(_)) {
        arguments.push("--skip-hash-check".into());
    }
    let peer_url = url(founder.template.security().peer_tls(), &founder.host, PEER_PORT);
    arguments.extend([
        format!("--data-dir={folder}/{RESTORED}"),
        format!("--name={}", founder.member),
        format!("--initial-cluster={}={peer_url}", founder.member),
        format!("--initial-advertise-peer-urls={peer_url}"),
        format!("--initial-cluster-token={}", founder.stamp.incarnation),
        format!("--bump-revision={bump}"),
        "--mark-compacted".into(),
    ]);
    arguments
}

/// A bucket's credentials, or else the volume that holds the file.
fn store_volume(location: &Location) -> Volume {
    match &location.store {
        Store::Bucket(bucket) => {
            let secret_name = Some(bucket.credentials_secret.clone());
            secret_volume(STORE_VOLUME, SecretVolumeSource { secret_name, ..Default::default() })
        }
        Store::Volume { claim } => claim_volume(STORE_VOLUME, claim),
    }
}
