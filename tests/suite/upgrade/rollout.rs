//! A rollout that the release begins, and that is left for its successor to finish.

use super::{release, state};
use crate::support::*;

const FREEZE: &str = "example.com/freeze";

pub struct HeldRollout<'a> {
    cluster: &'a Cluster<'a>,
    due: Vec<String>,
}

fn annotate(cluster: &Cluster, freeze: Value) {
    cluster.space.of("EtcdCluster").patch(&cluster.name, json!({"metadata": {"annotations": {FREEZE: freeze}}}));
}

impl<'a> HeldRollout<'a> {
    /// Restarts one of three members for a new spec, and freezes the rest.
    pub fn begin(cluster: &'a Cluster<'a>) -> Self {
        let space = cluster.space;
        let policy = release::policy(space, "rollout", "change-freeze");
        until("the policy serves", || cluster.serving("rollout")["name"] == policy);

        // No node has this label yet, so the rollout cannot get past its first member before the freeze.
        let label = json!({&space.name: "welcome"});
        cluster.edit(json!({"nodeSelector": label}));
        until("a member has restarted", || {
            cluster.children("Pod").iter().any(|pod| pod["spec"]["nodeSelector"] == label)
        });
        annotate(cluster, json!("upgrade"));
        for node in api::all("Node").list("") {
            api::all("Node").patch(&api::name(&node), json!({"metadata": {"labels": label}}));
        }
        cluster.waits_for("changes are frozen: upgrade");
        until("that member is back", || {
            cluster.status()["readyMembers"] == 3 && state::ledger(cluster)["intent"].is_null()
        });

        let mut due = cluster.members();
        due.retain(|member| cluster.member(member)["outdated"] == true);
        assert_eq!(due.len(), 2);
        Self { cluster, due }
    }

    /// Ends the freeze, after which each member that was due must restart once, and no other.
    pub fn finish(self) {
        let cluster = self.cluster;
        cluster.waits_for("changes are frozen: upgrade");
        let before = cluster.processes();
        let earlier_writes = cluster.space.writes().len();
        annotate(cluster, Value::Null);
        cluster.ready_with(&[0, 1, 2]);

        let mut restarted = cluster.processes();
        restarted.retain(|member, process| before[member] != *process);
        assert_eq!(Vec::from_iter(restarted.into_keys()), self.due);
        let writes = cluster.space.writes().split_off(earlier_writes);
        let mut created: Vec<_> = writes.iter().filter_map(|write| write.strip_prefix("create pods/")).collect();
        created.sort();
        assert_eq!(created, self.due);
    }
}
