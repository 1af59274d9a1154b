//! The Pods in which the agent saves, prunes and restores snapshots.

use super::pod::{MOUNT, PodTemplate, container_security, data_dir};
use super::{Security, owner_reference};
use quorate_api::agent::{CREDENTIALS, RESTORED, SNAPSHOT, STORE, Task};
use quorate_api::keys;
use quorate_api::snapshot::Location;
use quorate_core::decision::Reference;
use quorate_core::ledger::{DataPath, Template};
use quorate_core::names::{Names, PEER_PORT, url};
use quorate_core::step::PodOrder;
use serde::Deserialize;
use serde_json::{Value, json};

/// More than any cluster writes between a snapshot and its restore, so that no client has seen a later revision.
const REVISION_BUMP: u64 = 1_000_000_000;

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
    pub fn errand(&self, name: &str, owner: &Reference, file: &Location, task: &Task) -> serde_json::Result<Value> {
        let items =
            ["server-ca.crt", "operator.crt", "operator.key", "password"].map(|key| json!({"key": key, "path": key}));
        let credentials = json!({"name": "credentials", "secret": {"secretName": self.names.credentials_secret(), "items": items, "optional": true}});
        let mounts = json!([{"name": "store", "mountPath": STORE}, {"name": "credentials", "mountPath": CREDENTIALS}]);
        let spec = json!({"containers": [self.container("agent", task, &mounts)], "volumes": [store(file), credentials], "activeDeadlineSeconds": 3600});
        self.pod(name, owner, spec)
    }

    /// Fetches and verifies the data, has etcd's own tool make a member of it, and only then moves it into place.
    pub fn seeder(
        &self,
        owner: &Reference,
        order: &PodOrder,
        seed: Seed,
        generation: i64,
    ) -> serde_json::Result<Value> {
        let (folder, template) = (format!("{MOUNT}/restoring"), PodTemplate::deserialize(&self.template.pod)?);
        let (source, from, file, checksum) = match seed {
            Seed::File(file, checksum) => (store(&file), vec![format!("{folder}/{SNAPSHOT}")], Some(file), checksum),
            Seed::Survivor(old) => {
                // A live database file has no hash at its end.
                let from = vec![format!("{STORE}/{}/member/snap/db", old.folder), "--skip-hash-check".into()];
                (json!({"name": "store", "persistentVolumeClaim": {"claimName": old.claim}}), from, None, None)
            }
        };
        let peer_url = url(Security::of(self.template).peer_tls(), &order.host, PEER_PORT);
        let flags = [
            format!("--data-dir={folder}/{RESTORED}"),
            format!("--name={}", order.member),
            format!("--initial-cluster={}={peer_url}", order.member),
            format!("--initial-advertise-peer-urls={peer_url}"),
            format!("--initial-cluster-token={}", order.incarnation),
            format!("--bump-revision={REVISION_BUMP}"),
            "--mark-compacted".into(),
        ];
        let mounts =
            json!([{"name": "store", "mountPath": STORE, "readOnly": true}, {"name": "data", "mountPath": MOUNT}]);
        let (prepare, finish) = (
            Task::Prepare { folder: folder.clone().into(), file, checksum },
            Task::Finish { folder: folder.into(), data: data_dir(&order.data).into() },
        );
        let mut restore = self.container("restore", &finish, &mounts);
        restore["image"] = template.image(self.template.version).into();
        restore["command"] = json!(["/usr/local/bin/etcdutl", "snapshot", "restore"]);
        restore["args"] = from.into_iter().chain(flags).collect();
        restore["resources"] = template.resources();
        let spec = json!({
            "initContainers": [self.container("prepare", &prepare, &mounts), restore],
            "containers": [self.container("finish", &finish, &mounts)],
            "volumes": [source, {"name": "data", "persistentVolumeClaim": {"claimName": order.data.claim}}],
            // The founder's volume is bound where this Pod runs.
            "affinity": template.affinity,
        });
        let mut pod = self.pod(&self.names.seeder(), owner, spec)?;
        pod["metadata"]["annotations"] = json!({keys::SEEDING: format!("{}/{generation}", order.incarnation)});
        Ok(pod)
    }

    /// It lacks the incarnation's label, so no Service or disruption budget selects it.
    fn pod(&self, name: &str, owner: &Reference, mut spec: Value) -> serde_json::Result<Value> {
        PodTemplate::deserialize(&self.template.pod)?.place(&mut spec);
        spec["restartPolicy"] = "Never".into();
        let labels = json!({keys::CLUSTER: self.names.cluster, "app.kubernetes.io/name": "quorate-agent"});
        let metadata = json!({"name": name, "labels": labels, "ownerReferences": [owner_reference(owner)]});
        Ok(json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}))
    }

    fn container(&self, name: &str, task: &Task, mounts: &Value) -> Value {
        json!({
            "name": name,
            "image": self.image,
            // The kubelet would expand $(NAME) in a path.
            "args": ["agent", json!(task).to_string().replace('$', "$$")],
            "volumeMounts": mounts,
            "resources": {"requests": {"cpu": "10m", "memory": "64Mi"}},
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "securityContext": container_security(),
        })
    }
}

fn store(location: &Location) -> Value {
    match (&location.s3, &location.pvc) {
        (Some(s3), _) => json!({"name": "store", "secret": {"secretName": s3.credentials_secret_ref.name}}),
        (_, pvc) => {
            json!({"name": "store", "persistentVolumeClaim": {"claimName": pvc.as_ref().map(|it| &it.claim_name)}})
        }
    }
}
