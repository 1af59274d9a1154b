//! What [`Snapshot`]'s methods make of its `facts`. A fact that is not known is `None`, empty or false.

use crate::gate::Field;
use crate::{Member, Snapshot, Timestamp};
use std::str::FromStr;
use std::time::Duration;

/// A complete EtcdSnapshot of this cluster's data.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Backup {
    /// The name of the EtcdSnapshot.
    pub name: Option<String>,
    /// When it was taken.
    pub time: Timestamp,
    pub revision: Option<u64>,
}

/// A stretch of time of which any moment can be restored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RestorableWindow {
    pub from: Timestamp,
    pub to: Timestamp,
}

/// The node on which a member runs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Node {
    pub ready: bool,
    pub cordoned: bool,
    pub taints: Vec<Taint>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Taint {
    pub key: String,
    pub value: Option<String>,
    /// `NoSchedule`, `PreferNoSchedule` or `NoExecute`.
    pub effect: String,
}

/// The times that 99% of a member's recent operations stayed within.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Latency {
    /// Syncs of its log.
    pub fsync: Option<Duration>,
    /// Commits to its database.
    pub commit: Option<Duration>,
    /// Round trips to its nearest peer.
    pub peer: Option<Duration>,
}

/// How the spec differs from what runs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PendingEdit {
    pub id: String,
    /// When it was first seen.
    pub since: Timestamp,
    pub fields: Vec<Field>,
}

impl PendingEdit {
    /// The part of the spec with this name, such as `version` or `storage.size`, if the edit alters it.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }
}

/// An EtcdCluster that a gate has asked about. It may be the snapshot's own.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OtherCluster {
    pub namespace: String,
    pub name: String,
    /// The oldest etcd version that a member runs. None if none has run.
    pub version: Option<String>,
    /// Since when all its members have run that version.
    pub since: Option<Timestamp>,
    /// It has members, and all are healthy.
    pub healthy: bool,
}

impl Snapshot {
    /// The newest complete backup, scheduled or not.
    pub fn last_backup(&self) -> Option<Backup> {
        let time = self.number("backup.time")?;
        Some(Backup { name: self.text("backup.snapshot"), time, revision: self.number("backup.revision") })
    }

    /// With continuous backup, the latest stretch of time that can be restored.
    pub fn restorable_window(&self) -> Option<RestorableWindow> {
        Some(RestorableWindow { from: self.number("backup.window.from")?, to: self.number("backup.window.to")? })
    }

    /// None until the member has a node.
    pub fn node_of(&self, member: &Member) -> Option<Node> {
        let ready = self.fact(&member_key(member, "node.ready"))? == "true";
        let taints = self.list(&member_key(member, "node.taints")).map(taint).collect();
        Some(Node { ready, cordoned: self.is_on_cordoned_node(member), taints })
    }

    pub fn is_on_cordoned_node(&self, member: &Member) -> bool {
        self.flag(&member_key(member, "node.cordoned"))
    }

    /// Known only if the EtcdPolicy has `facts: [latency]`, or a gate wants it.
    pub fn latency_of(&self, member: &Member) -> Latency {
        let read = |key| self.number(&member_key(member, key)).map(Duration::from_micros);
        Latency { fsync: read("latency.fsync"), commit: read("latency.commit"), peer: read("latency.peer") }
    }

    /// The zones that have a node.
    pub fn zones(&self) -> impl Iterator<Item = &str> {
        self.list("zones")
    }

    /// The zone of the operator's own node.
    pub fn operator_zone(&self) -> Option<&str> {
        self.fact("operator.zone")
    }

    /// A label of the cluster's namespace.
    pub fn namespace_label(&self, key: &str) -> Option<&str> {
        self.fact(&["namespace.label.", key].concat())
    }

    /// None while the spec is what runs.
    pub fn pending_edit(&self) -> Option<PendingEdit> {
        let field = |name: &str| Field {
            name: name.into(),
            before: self.text(&["edit.field.", name, ".before"].concat()),
            after: self.text(&["edit.field.", name, ".after"].concat()),
        };
        let fields = self.list("edit.fields").map(field).collect();
        Some(PendingEdit { id: self.text("edit.id")?, since: self.number("edit.since")?, fields })
    }

    /// A key of the platform team's ConfigMap, which tenants cannot write.
    pub fn platform_fact(&self, key: &str) -> Option<&str> {
        self.fact(&["platform.", key].concat())
    }

    /// How many more members that are down may be replaced in this hour.
    ///
    /// An operator that has no allowance for repairs counts them as disruptions, and then this is `disruptions_left`.
    pub fn repairs_left(&self) -> u32 {
        self.number("allowance.repairs").unwrap_or(self.cluster.disruptions_left)
    }

    /// Whether the rollout hook is asked only to learn if it would let a rollout go on. The answer is not carried out.
    pub fn is_hypothetical(&self) -> bool {
        self.flag("hypothetical")
    }

    /// The clusters that this gate [wants](crate::gate::Policy::wanted_facts) to know about.
    pub fn other_clusters(&self) -> impl Iterator<Item = OtherCluster> {
        self.facts.iter().filter_map(|(key, version)| {
            let prefix = key.strip_suffix(".version")?;
            let (namespace, name) = prefix.strip_prefix("clusters.")?.split_once('/')?;
            Some(OtherCluster {
                namespace: namespace.into(),
                name: name.into(),
                version: if version.is_empty() { None } else { Some(version.clone()) },
                since: self.number(&[prefix, ".since"].concat()),
                healthy: self.flag(&[prefix, ".healthy"].concat()),
            })
        })
    }

    /// Whether so many clusters match that [`Self::other_clusters`] leaves some out.
    pub fn other_clusters_truncated(&self) -> bool {
        self.flag("clusters.truncated")
    }

    fn text(&self, key: &str) -> Option<String> {
        self.fact(key).map(String::from)
    }

    fn number<N: FromStr>(&self, key: &str) -> Option<N> {
        self.fact(key)?.parse().ok()
    }

    fn flag(&self, key: &str) -> bool {
        self.fact(key) == Some("true")
    }

    fn list(&self, key: &str) -> std::str::SplitTerminator<'_, char> {
        self.fact(key).unwrap_or_default().split_terminator(',')
    }
}

fn member_key(member: &Member, key: &str) -> String {
    ["member.", &member.name, ".", key].concat()
}

/// Reads `KEY=VALUE:EFFECT` or `KEY:EFFECT`.
fn taint(text: &str) -> Taint {
    let (pair, effect) = text.rsplit_once(':').unwrap_or((text, ""));
    let (key, value) = pair.split_once('=').map_or((pair, None), |(key, value)| (key, Some(value.into())));
    Taint { key: key.into(), value, effect: effect.into() }
}

#[cfg(test)]
mod tests {
    use super::{Backup, Latency, Node, OtherCluster, PendingEdit, RestorableWindow, Taint};
    use crate::test;
    use crate::testing::*;
    use std::time::Duration;

    #[test]
    fn without_facts_nothing_is_known() {
        let snapshot = cluster(1);
        let member = member("demo-0");
        assert_eq!((snapshot.last_backup(), snapshot.restorable_window()), (None, None));
        assert_eq!((snapshot.node_of(&member), snapshot.pending_edit()), (None, None));
        assert_eq!(snapshot.latency_of(&member), Latency { fsync: None, commit: None, peer: None });
        assert_eq!((snapshot.zones().count(), snapshot.other_clusters().count()), (0, 0));
        assert!(!snapshot.is_hypothetical() && !snapshot.other_clusters_truncated());
        assert_eq!(snapshot.repairs_left(), snapshot.cluster.disruptions_left);
    }

    #[test]
    fn reads_backups() {
        let snapshot = cluster(1).backed_up(60).restorable(600, 5);
        let backup = Backup { name: Some("demo-backup".into()), time: NOW - 60, revision: Some(1000) };
        assert_eq!(snapshot.last_backup(), Some(backup));
        assert_eq!(snapshot.restorable_window(), Some(RestorableWindow { from: NOW - 600, to: NOW - 5 }));
    }

    #[test]
    fn reads_each_members_own_node_and_latency() {
        let [fsync, commit, peer] = [1500, 20_000, 300].map(Duration::from_micros);
        let snapshot = cluster(2)
            .with_node_ready("demo-1", false)
            .with_node_cordoned("demo-1")
            .with_node_taint("demo-1", "dedicated=etcd:NoSchedule")
            .with_node_taint("demo-1", "example.com/old:NoExecute")
            .with_fsync_latency("demo-1", fsync)
            .with_commit_latency("demo-1", commit)
            .with_peer_latency("demo-1", peer);
        let taints = vec![
            Taint { key: "dedicated".into(), value: Some("etcd".into()), effect: "NoSchedule".into() },
            Taint { key: "example.com/old".into(), value: None, effect: "NoExecute".into() },
        ];
        assert_eq!(snapshot.node_of(&member("demo-1")), Some(Node { ready: false, cordoned: true, taints }));
        assert_eq!(snapshot.node_of(&member("demo-0")), None);
        let latency = Latency { fsync: Some(fsync), commit: Some(commit), peer: Some(peer) };
        assert_eq!(snapshot.latency_of(&member("demo-1")), latency);
        assert_eq!(snapshot.fact("member.demo-1.latency.fsync"), Some("1500"));
    }

    #[test]
    fn reads_the_pending_edit() {
        let edit = changes::edit(&["resources"]).changing("storage.size", "1", "2");
        let pending = cluster(1).with_pending_edit(&edit, 60).pending_edit();
        assert_eq!(pending, Some(PendingEdit { id: edit.id, since: NOW - 60, fields: edit.fields }));
    }

    #[test]
    fn reads_other_clusters_even_with_dots_in_their_names() {
        let snapshot = cluster(1).with_other_cluster("a/b.version", "3.7.4", 60).with_other_cluster_unhealthy("c/new");
        let running = OtherCluster {
            namespace: "a".into(),
            name: "b.version".into(),
            version: Some("3.7.4".into()),
            since: Some(NOW - 60),
            healthy: true,
        };
        let new =
            OtherCluster { namespace: "c".into(), name: "new".into(), version: None, since: None, healthy: false };
        assert_eq!(snapshot.other_clusters().collect::<Vec<_>>(), [running, new]);
    }

    #[test]
    fn reads_the_surroundings() {
        let snapshot = cluster(1)
            .with_zones(&["a", "b"])
            .with_operator_zone("b")
            .with_namespace_label("tier", "gold")
            .with_platform_fact("tier", "lead")
            .with_repairs_left(2)
            .hypothetical();
        assert_eq!((snapshot.zones().collect(), snapshot.operator_zone()), (vec!["a", "b"], Some("b")));
        assert_eq!((snapshot.namespace_label("tier"), snapshot.platform_fact("tier")), (Some("gold"), Some("lead")));
        assert_eq!((snapshot.repairs_left(), snapshot.is_hypothetical()), (2, true));
    }
}
