//! Bringing back the Pod of a member that has run. This comes first in a plan, and depends on no policy, no edit and
//! no write but that of the ConfigMap, which the Pod reads.

use super::Draft;
use crate::model::{Marks, Member, Phase, Step, Write, keys};
use crate::situation::Situation;
use std::sync::Arc;

/// Seconds that a finished Pod must have existed before it is made again, so that one that a node rejects at once
/// is not re-created in a tight loop.
const POD_BACK_OFF: u64 = 10;

impl Draft<'_> {
    pub(super) fn repair(&mut self) {
        let situation @ Situation { observed, ledger } = self.situation;
        let Some(stored) = &observed.cluster.ledger else { return };
        let mut pod_waits_for_config_map = false;
        for member in ledger.members_in_etcd() {
            self.delete_finished_pod(member);
            if stored.member(&member.name).is_none() || !self.needs_pod(member) {
                continue;
            }
            if situation.is_sealed(member) {
                self.create_pod(member);
            } else {
                pod_waits_for_config_map = true;
            }
        }
        if self.ledger_is_stored || pod_waits_for_config_map {
            self.keep_config_map();
        }
        for object in observed.shared_objects().filter(|object| situation.may_take_back(object)) {
            let marks = Marks { labels: situation.stamp().members(), template: None, borrowed: false };
            let write = Write::TakeBack { object: object.clone(), owner: observed.cluster.reference(), marks };
            self.propose(Step::upkeep(format!("take back {object}"), [write]));
        }
    }

    fn delete_finished_pod(&mut self, member: &Member) {
        let Some(pod) = self.situation.staying_pod(&member.name) else { return };
        if pod.phase == Phase::Finished && self.situation.observed.since(pod.object.created) >= POD_BACK_OFF {
            self.propose(Step::upkeep(format!("delete {}", pod.object), [Write::delete(&pod.object)]));
        }
    }

    fn needs_pod(&self, member: &Member) -> bool {
        let situation @ Situation { observed, ledger } = self.situation;
        let should_run = member.started && ledger.should_serve();
        if !should_run || observed.pods.contains_key(&member.name) || ledger.goal.storage.memory {
            return false;
        }
        let Some(volume) = situation.data_volume(member).filter(|volume| !volume.object.deleting) else { return false };
        // Its volume must say that it supersedes the others before it takes a client's write.
        let is_newly_restored = ledger.cluster_id.is_none() && member.version.is_some();
        !is_newly_restored || volume.memo().is_some()
    }

    fn keep_config_map(&mut self) {
        let situation @ Situation { observed, .. } = self.situation;
        let boot = situation.boot();
        let owner = observed.cluster.reference();
        let stored = if self.ledger_is_stored { observed.cluster.object.annotation(keys::LEDGER) } else { None };
        let Some(existing) = &observed.config_map else {
            let name = situation.names().config_map();
            let metadata = situation.stamp().metadata(Some(owner));
            let write = Write::CreateConfigMap { name, metadata, boot, ledger: stored.map(Arc::from) };
            return self.propose(Step::upkeep("configure how members start", [write]));
        };
        if situation.is_foreign(&existing.object) {
            return;
        }
        let copy_is_current = stored.is_none() || existing.ledger.as_deref() == stored;
        if existing.boot != boot || !copy_is_current {
            let ledger = stored.map(Arc::from).or(existing.ledger.clone());
            let write = Write::UpdateConfigMap { existing: existing.clone(), boot, ledger };
            self.propose(Step::upkeep("configure how members start", [write]));
        }
    }
}
