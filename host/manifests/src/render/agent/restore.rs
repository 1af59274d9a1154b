//! The Pods that restore: they fetch and verify the data, have etcd's own tool make a member of it, and only then move
//! it into place.

use super::mounts::{Mounts, STORE_VOLUME};
use super::settings::Load;
use super::{agent_container, container, pod, tasks};
use crate::render::go_limits::{self, Beside};
use crate::render::pod_parts::{self, DATA_MOUNT, DATA_VOLUME, claim_volume, mount, read_only_mount};
use crate::template::PodTemplate;
use k8s_openapi::api::core::v1::{Container, Pod, PodSpec};
use quorate_api::agent::{Expectation, RESTORED, Restoration, SCRATCH, SNAPSHOT, STORE, Task};
use quorate_core::model::{AgentOrder, Bump, Names, PEER_PORT, PodOrder, RestoreFrom, url};
use serde_json::Result;

/// The names of the containers, in the order in which they run.
pub const RESTORE_STEPS: [&str; 3] = ["prepare", "restore", "finish"];
const REHEARSAL_DEADLINE_SECONDS: i64 = 6 * 3600;

/// Where the data to restore comes from.
struct Input {
    mounts: Mounts,
    /// None for a survivor's data, which needs no fetching.
    restoration: Option<Restoration>,
    /// The path of the file that etcdutl reads.
    database: String,
}

/// Restores onto the founder's volume.
pub fn restore_pod(
    names: &Names,
    agent: &AgentOrder,
    founder: &PodOrder,
    from: &RestoreFrom,
    bump: &Bump,
) -> Result<Pod> {
    let folder = format!("{DATA_MOUNT}/restoring");
    let Input { mounts, restoration, database } = input(names, agent, from, &folder)?;
    let mounts = mounts.with(claim_volume(DATA_VOLUME, &founder.data.claim), mount(DATA_VOLUME, DATA_MOUNT));
    let expect = bump.assumes.clone().map(|revisions| Expectation { database: database.clone().into(), revisions });
    let mut arguments = vec![database];
    if matches!(from, RestoreFrom::Survivor(_)) {
        // A live database file has no hash at its end.
        arguments.push("--skip-hash-check".into());
    }
    let peer_url = url(founder.template.security().peer_tls(), &founder.host, PEER_PORT);
    arguments.extend([
        format!("--data-dir={folder}/{RESTORED}"),
        format!("--name={}", founder.member),
        format!("--initial-cluster={}={peer_url}", founder.member),
        format!("--initial-advertise-peer-urls={peer_url}"),
        format!("--initial-cluster-token={}", founder.stamp.incarnation),
        format!("--bump-revision={}", bump.by),
        "--mark-compacted".into(),
    ]);
    let prepare = Task::Prepare { folder: folder.clone().into(), restoration, expect };
    let finish = Task::Finish { folder: folder.into(), data: pod_parts::data_dir(&founder.data).into() };
    // The founder's volume is bound where this Pod runs.
    let affinity = PodTemplate::of(&agent.template)?.affinity;
    pod(agent, PodSpec { affinity, ..three_steps(agent, mounts, &prepare, arguments, &finish)? })
}

fn input(names: &Names, agent: &AgentOrder, from: &RestoreFrom, folder: &str) -> Result<Input> {
    match from {
        RestoreFrom::Backup(restoration) => {
            let restoration = tasks::restoration(names, restoration)?;
            let mounts = Mounts::default().restoring(agent, &restoration);
            Ok(Input { mounts, restoration: Some(restoration), database: format!("{folder}/{SNAPSHOT}") })
        }
        RestoreFrom::Survivor(data) => {
            let volume = claim_volume(STORE_VOLUME, &data.claim);
            let mounts = Mounts::default().with(volume, read_only_mount(STORE_VOLUME, STORE));
            Ok(Input { mounts, restoration: None, database: format!("{STORE}/{}/member/snap/db", data.folder) })
        }
    }
}

/// Restores into scratch space. Its report says what was restored.
pub fn rehearsal_pod(agent: &AgentOrder, restoration: &Restoration) -> Result<Pod> {
    let folder = format!("{SCRATCH}/restoring");
    let mounts = Mounts::default().restoring(agent, restoration).scratch();
    let arguments = vec![format!("{folder}/{SNAPSHOT}"), format!("--data-dir={folder}/{RESTORED}")];
    let prepare = Task::Prepare { folder: folder.clone().into(), restoration: Some(restoration.clone()), expect: None };
    let finish = Task::Finish { folder: folder.into(), data: format!("{SCRATCH}/{RESTORED}").into() };
    let steps = three_steps(agent, mounts, &prepare, arguments, &finish)?;
    pod(agent, PodSpec { active_deadline_seconds: Some(REHEARSAL_DEADLINE_SECONDS), ..steps })
}

fn three_steps(
    agent: &AgentOrder,
    mounts: Mounts,
    prepare: &Task,
    arguments: Vec<String>,
    finish: &Task,
) -> Result<PodSpec> {
    let template = PodTemplate::of(&agent.template)?;
    let [preparing, restoring, finishing] = RESTORE_STEPS;
    let plain = container(agent, restoring, &mounts, Load::Restoring)?;
    let database = Beside::MappedDatabase(template.quota());
    let etcdutl = Container {
        image: Some(template.image(agent.template.version)),
        command: Some(vec!["/usr/local/bin/etcdutl".into(), "snapshot".into(), "restore".into()]),
        args: Some(arguments),
        env: plain.resources.as_ref().map(|resources| go_limits::variables(resources, database)),
        ..plain
    };
    Ok(PodSpec {
        init_containers: Some(vec![agent_container(agent, preparing, prepare, &mounts, Load::Restoring)?, etcdutl]),
        containers: vec![agent_container(agent, finishing, finish, &mounts, Load::Restoring)?],
        volumes: Some(mounts.volumes),
        ..pod_parts::base_spec(&template, agent.template.defaults)
    })
}
