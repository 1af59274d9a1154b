//! The Pods in which the agent saves, prunes and restores snapshots.

use super::owner_reference;
use super::pod_parts::{self, DATA_MOUNT, DATA_VOLUME, claim_volume, mount, read_only_mount, secret_volume};
use crate::template::PodTemplate;
use k8s_openapi::api::core::v1::{Container, Pod, PodSpec, SecretVolumeSource, Volume, VolumeMount};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::ResourceExt;
use quorate_api::agent::{CREDENTIALS, RESTORED, SNAPSHOT, STORE, Task};
use quorate_api::keys;
use quorate_api::snapshot::Location;
use quorate_core::Pairs;
use quorate_core::decision::Reference;
use quorate_core::ledger::{DataPath, Template};
use quorate_core::names::{Names, PEER_PORT, url};
use quorate_core::step::PodOrder;

/// More than any cluster writes between a snapshot and its restore, so that no client has seen a later revision.
const REVISION_BUMP: u64 = 1_000_000_000;
const TASK_DEADLINE_SECONDS: i64 = 3600;
const STORE_VOLUME: &str = "store";
const CREDENTIALS_VOLUME: &str = "credentials";

/// Rendering fails only if the ledger's template has been tampered with.
pub struct Agent<'a> {
    pub image: &'a str,
    pub names: &'a Names,
    /// That of the members, whose user and nodes it shares.
    pub template: &'a Template,
}

/// Where restored data comes from.
pub enum Seed {
    /// With its checksum, if that is known.
    File(Location, Option<String>),
    Survivor(DataPath),
}

impl Agent<'_> {
    /// A Pod with one task on a file.
    pub fn task_pod(&self, name: &str, owner: &Reference, file: &Location, task: &Task) -> serde_json::Result<Pod> {
        let keys = ["server-ca.crt", "operator.crt", "operator.key", "password"];
        let credentials = SecretVolumeSource {
            optional: Some(true),
            ..pod_parts::secret_keys(&self.names.credentials_secret(), &keys)
        };
        let mounts = [mount(STORE_VOLUME, STORE), mount(CREDENTIALS_VOLUME, CREDENTIALS)];
        let spec = PodSpec {
            containers: vec![self.agent_container("agent", task, &mounts)?],
            volumes: Some(vec![store_volume(file), secret_volume(CREDENTIALS_VOLUME, credentials)]),
            active_deadline_seconds: Some(TASK_DEADLINE_SECONDS),
            ..pod_parts::base_spec(&PodTemplate::of(self.template)?)
        };
        Ok(self.pod(name, owner, spec))
    }

    /// Fetches and verifies the data, has etcd's own tool make a member of it, and only then moves it into place.
    pub fn restore_pod(
        &self,
        owner: &Reference,
        founder: &PodOrder,
        seed: Seed,
        generation: i64,
    ) -> serde_json::Result<Pod> {
        let template = PodTemplate::of(self.template)?;
        let folder = format!("{DATA_MOUNT}/restoring");
        let mounts = [read_only_mount(STORE_VOLUME, STORE), mount(DATA_VOLUME, DATA_MOUNT)];
        let restore = Container {
            image: Some(template.image(self.template.version)),
            command: Some(vec!["/usr/local/bin/etcdutl".into(), "snapshot".into(), "restore".into()]),
            args: Some(restore_arguments(&seed, &folder, founder, template.security.peer_tls())),
            resources: Some(pod_parts::etcd_resources(&template)),
            ..container("restore", &mounts)
        };
        let store = match &seed {
            Seed::File(file, _) => store_volume(file),
            Seed::Survivor(data) => claim_volume(STORE_VOLUME, &data.claim),
        };
        let prepare = match seed {
            Seed::File(file, checksum) => Task::Prepare { folder: folder.clone().into(), file: Some(file), checksum },
            Seed::Survivor(_) => Task::Prepare { folder: folder.clone().into(), file: None, checksum: None },
        };
        let finish = Task::Finish { folder: folder.into(), data: pod_parts::data_dir(&founder.data).into() };
        let spec = PodSpec {
            init_containers: Some(vec![self.agent_container("prepare", &prepare, &mounts)?, restore]),
            containers: vec![self.agent_container("finish", &finish, &mounts)?],
            volumes: Some(vec![store, claim_volume(DATA_VOLUME, &founder.data.claim)]),
            // The founder's volume is bound where this Pod runs.
            affinity: template.affinity.clone(),
            ..pod_parts::base_spec(&template)
        };
        let mut pod = self.pod(&self.names.seeder(), owner, spec);
        pod.annotations_mut().insert(keys::SEEDING.into(), format!("{}/{generation}", founder.incarnation));
        Ok(pod)
    }

    /// It lacks the incarnation's label, so no Service or disruption budget selects it.
    fn pod(&self, name: &str, owner: &Reference, spec: PodSpec) -> Pod {
        let labels = Pairs::from([
            (keys::CLUSTER.into(), self.names.cluster.clone()),
            ("app.kubernetes.io/name".into(), "quorate-agent".into()),
        ]);
        let metadata = ObjectMeta {
            name: Some(name.into()),
            labels: Some(labels),
            owner_references: Some(vec![owner_reference(owner)]),
            ..Default::default()
        };
        Pod { metadata, spec: Some(PodSpec { restart_policy: Some("Never".into()), ..spec }), status: None }
    }

    fn agent_container(&self, name: &str, task: &Task, mounts: &[VolumeMount]) -> serde_json::Result<Container> {
        // The kubelet would expand $(NAME) in a path.
        let task = serde_json::to_value(task)?.to_string().replace('$', "$$");
        Ok(Container {
            image: Some(self.image.into()),
            args: Some(vec!["agent".into(), task]),
            resources: Some(pod_parts::requests("10m", "64Mi")),
            ..container(name, mounts)
        })
    }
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

fn restore_arguments(seed: &Seed, folder: &str, founder: &PodOrder, peer_tls: bool) -> Vec<String> {
    let mut arguments = match seed {
        Seed::File(..) => vec![format!("{folder}/{SNAPSHOT}")],
        // A live database file has no hash at its end.
        Seed::Survivor(data) => vec![format!("{STORE}/{}/member/snap/db", data.folder), "--skip-hash-check".into()],
    };
    let peer_url = url(peer_tls, &founder.host, PEER_PORT);
    arguments.extend([
        format!("--data-dir={folder}/{RESTORED}"),
        format!("--name={}", founder.member),
        format!("--initial-cluster={}={peer_url}", founder.member),
        format!("--initial-advertise-peer-urls={peer_url}"),
        format!("--initial-cluster-token={}", founder.incarnation),
        format!("--bump-revision={REVISION_BUMP}"),
        "--mark-compacted".into(),
    ]);
    arguments
}

/// A bucket's credentials, or else the volume that holds the file.
fn store_volume(location: &Location) -> Volume {
    if let Some(s3) = &location.s3 {
        let secret_name = Some(s3.credentials_secret_ref.name.clone());
        return secret_volume(STORE_VOLUME, SecretVolumeSource { secret_name, ..Default::default() });
    }
    claim_volume(STORE_VOLUME, location.pvc.as_ref().map_or("", |pvc| &pvc.claim_name))
}
