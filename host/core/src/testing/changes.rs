//! Reaching into an observation, and what can befall its members.

use crate::model::*;
use std::sync::Arc;

impl Object {
    pub fn metadata_mut(&mut self) -> &mut Metadata {
        Arc::make_mut(&mut self.metadata)
    }

    pub fn set_label(&mut self, key: &str, value: &str) {
        self.metadata_mut().labels.insert(key.into(), value.into());
    }

    /// Puts it under another live owner.
    pub fn give_away(&mut self) {
        let owner = Reference { kind: "StatefulSet".into(), name: "other".into(), uid: "uid-other".into() };
        self.metadata_mut().controller = Some(owner);
    }
}

impl Observation {
    pub fn ledger(&self) -> &Ledger {
        self.cluster.ledger.as_ref().unwrap()
    }

    pub fn ledger_mut(&mut self) -> &mut Ledger {
        self.cluster.ledger.as_mut().unwrap()
    }

    /// The member as the ledger records it.
    pub fn recorded(&mut self, name: &str) -> &mut Member {
        self.ledger_mut().members.iter_mut().find(|member| member.name == name).unwrap()
    }

    pub fn wanted(&mut self) -> &mut Wanted {
        self.cluster.spec.wanted.as_mut().unwrap()
    }

    pub fn member(&mut self, name: &str) -> &mut Object {
        self.members.get_mut(name).unwrap()
    }

    pub fn pod(&mut self, member: &str) -> &mut Pod {
        self.pods.get_mut(member).unwrap()
    }

    pub fn volume(&mut self, member: &str) -> &mut Volume {
        self.volumes.get_mut(&Names::volume(member)).unwrap()
    }

    pub fn service(&mut self, name: &str) -> &mut Service {
        self.services.get_mut(name).unwrap()
    }

    pub fn budget(&mut self) -> &mut Budget {
        self.budget.as_mut().unwrap()
    }

    pub fn config_map(&mut self) -> &mut ConfigMap {
        self.config_map.as_mut().unwrap()
    }

    /// Changes what every member says of itself.
    pub fn all_report(&mut self, change: impl FnMut(&mut Probe)) {
        self.probes.values_mut().for_each(change);
    }

    pub fn crash(&mut self, member: &str) {
        self.pod(member).phase = Phase::CrashLoop;
        self.pod(member).ready = false;
        self.probes.remove(member);
    }

    /// Only demo-0 still runs, and the outage has been reported.
    pub fn lose_quorum(&mut self) {
        self.crash("demo-1");
        self.crash("demo-2");
        self.all_report(|probe| probe.read = false);
        self.all_report(|probe| probe.leader = None);
        self.membership = None;
        self.cluster.history.unavailable_since = Some(self.now);
    }

    pub fn approve_recovery(&mut self, from: RecoverySource) {
        let approval = self.situation().approval_to_recover().unwrap();
        self.cluster.spec.recovery = Some(Recovery { approval, from });
    }

    pub fn disown(&mut self, member: &str) {
        self.recorded(member).disowned = true;
        self.member(member).metadata_mut().controller = None;
    }

    pub fn remove_from_etcd(&mut self, member: &str) {
        self.recorded(member).role = Role::Removed;
        let id = self.recorded(member).id;
        self.membership.as_mut().unwrap().peers.retain(|peer| Some(peer.id) != id);
        self.probes.remove(member);
    }

    /// Makes it a cluster whose one founder, demo-3, has its volume and waits for data.
    pub fn await_restore(&mut self) {
        self.members.clear();
        self.pods.clear();
        self.volumes.clear();
        self.probes.clear();
        self.membership = None;
        let ledger = self.ledger_mut();
        ledger.members.clear();
        ledger.formed = false;
        ledger.cluster_id = None;
        ledger.restoring = true;
        self.add_member(Role::Pending);
        self.recorded("demo-3").role = Role::Voter;
        self.add_volume("demo-3");
        self.record_members();
    }

    /// The same, as the recovery of an incarnation whose member was demo-0.
    pub fn await_recovery(&mut self) {
        let data = [("demo-0".into(), DataPath { claim: "data-demo-0".into(), folder: "demo-0.old".into() })].into();
        self.await_restore();
        self.ledger_mut().fenced = Some(Fenced { incarnation: "old".into(), data, approval: None });
    }

    /// A volume that the member with this number left, when it was the last of that incarnation.
    pub fn add_retained_volume(
        &mut self,
        incarnation: &str,
        number: u32,
        change: impl FnOnce(&mut Memo),
    ) -> &mut Volume {
        let member = self.cluster.names.member(number);
        let mut metadata = self.situation().stamp().member_metadata(&member, None);
        metadata.labels.insert(keys::INCARNATION.into(), incarnation.into());
        let mut memo = Memo {
            version: super::VERSION,
            next: number + 1,
            origin: None,
            cluster: None,
            born: None,
            parent: None,
            retired: false,
        };
        change(&mut memo);
        MetadataPatch::store_memo(&memo).apply(&mut metadata);
        let object = super::object(Kind::Volume, &Names::volume(&member), metadata);
        let size = super::VOLUME_BYTES;
        let volume = Volume {
            object,
            requested: size,
            capacity: Some(size),
            class: None,
            expandable: false,
            resize_pending_since: None,
            node: None,
        };
        self.volumes.entry(Names::volume(&member)).insert_entry(volume).into_mut()
    }

    /// Makes the spec the goal, and puts every member on it.
    pub fn roll_out(&mut self) {
        let (goal, template) = self.situation().next_goal().unwrap();
        let ledger = self.ledger_mut();
        ledger.templates = [(goal.template.clone(), template)].into();
        for member in &mut ledger.members {
            member.template = goal.template.clone();
            member.trusted = Some(goal.template.clone());
        }
        ledger.goal = goal;
        for (place, member) in self.ledger().members.clone().iter().enumerate() {
            self.add_pod(&member.name);
            let peer_url = self.ledger().peer_url(&self.cluster.names, &member.name);
            self.membership.as_mut().unwrap().peers[place].urls = vec![peer_url];
        }
        self.record_members();
    }
}
