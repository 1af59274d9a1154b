//! What the cluster's user does on purpose. Each gives None if it cannot be done just now.

use super::archive::backup_folder;
use super::{CLUSTER, Data, Fault, World};
use quorate_core::model::{
    Cluster, Kind, Metadata, MoveLeader, Recovery, RecoverySource, ReplaceMembers, Requests, RestoreSource, Snapshot,
};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

impl World {
    /// Applies the manifest with these fields changed.
    pub fn edit(&mut self, fields: &[&str]) -> Option<()> {
        self.set(fields)?;
        self.apply_manifest();
        Some(())
    }

    pub fn create_cluster(&mut self, fields: &[&str]) -> Option<()> {
        self.set(fields)?;
        let object = self.create(Kind::Cluster, CLUSTER, &Metadata::default()).ok()?;
        self.api.cluster = Cluster { object, gone: false, ..Cluster::gone(self.api.cluster.names.clone()) };
        self.last_stored = None;
        self.has_had_cluster = true;
        self.apply_manifest();
        Some(())
    }

    /// Creates a cluster that takes over a running source, which is as these fields say.
    pub fn adopt(&mut self, fields: &[&str]) -> Option<()> {
        let (hooks, fields): (Vec<_>, Vec<_>) = fields.iter().partition(|field| **field == "stop-hooks");
        self.set(&fields)?;
        self.start_source(!hooks.is_empty());
        self.manifest.takes_over = true;
        self.create_cluster(&[])
    }

    /// Creates the cluster again, once the one that was deleted is gone.
    pub fn create_again(&mut self, fields: &[&str]) -> Option<()> {
        let volume_is_going = self.api.volumes.values().any(|volume| volume.object.deleting);
        if !self.is_deleted() || !self.api.cluster.gone || self.leftover().is_some() || volume_is_going {
            return None;
        }
        self.set(fields)?;
        self.recovery.expected = match &self.manifest.restore {
            Some(RestoreSource::Snapshot(name)) => Some(self.store.file_of(self.api.snapshots.get(name)?)?.data),
            Some(RestoreSource::Archive { .. }) if !self.store.files.is_empty() => {
                Some(self.store.latest(None).ok()?.0)
            }
            Some(RestoreSource::Archive { .. } | RestoreSource::File(_)) | None => self.recovery.expected,
        };
        if self.api.volumes.values().all(|volume| self.planted.contains(&volume.object.uid)) {
            // One that was borrowed outlasts the cluster, and status says to delete it to start empty.
            self.api.volumes.retain(|_, volume| !volume.is_borrowed());
            self.machines.clear();
            self.etcd = self.etcd.successor();
        }
        self.create_cluster(&[])
    }

    /// As `quorate restart`, `defrag`, `move-leader` and `replace` do.
    pub fn make_request(&mut self, words: &[&str]) -> Option<()> {
        let requests = &mut self.manifest.requests;
        let at = self.now;
        match *words {
            ["restart"] => requests.restart = Some(at),
            ["restart", "in", seconds] => requests.restart = at.checked_add_signed(seconds.parse().ok()?),
            ["defragment"] => requests.defragment = Some(at),
            ["move-leader"] => requests.move_leader = Some(MoveLeader { at, to: None }),
            ["move-leader", to] => requests.move_leader = Some(MoveLeader { at, to: Some(to.into()) }),
            ["replace", member] => requests.replace = Some(ReplaceMembers { at, members: [member.into()].into() }),
            ["nothing"] => *requests = Requests::default(),
            _ => return None,
        }
        self.manifest.latest_restart = self.manifest.latest_restart.max(self.manifest.requests.restart);
        self.apply_manifest();
        Some(())
    }

    pub fn ask_for_snapshot(&mut self, name: &str) -> Option<()> {
        self.create_snapshot(name, &Metadata::default(), Some(backup_folder())).ok()
    }

    /// Follows the advice in a status message: it starts again from the member that this names, or else from the
    /// newest backup.
    pub fn approve_recovery(&mut self, advice: &str, from_backup: bool) -> Option<()> {
        let approval = value_after(advice, "approval: ")?;
        if self.manifest.recovery.as_ref().is_some_and(|given| given.approval == approval) {
            return None;
        }
        let survivor = value_after(advice, "fromMember: ").and_then(|name| Some((name, self.surviving_data(name)?)));
        let (from, data) = match survivor {
            Some((name, data)) if !from_backup => (RecoverySource::Survivor(name.into()), data),
            Some(_) | None => {
                let snapshot = self.newest_backup()?;
                let source = RestoreSource::Snapshot(snapshot.object.name.clone());
                (RecoverySource::Backup(source), self.store.file_of(snapshot)?.data)
            }
        };
        self.manifest.recovery = Some(Recovery { approval: approval.into(), from });
        self.recovery.approved = Some(data);
        self.recovery.rollback = None;
        self.apply_manifest();
        Some(())
    }

    /// As `quorate restore --snapshot --apply` does.
    pub fn roll_back(&mut self, name: &str) -> Option<()> {
        let data = self.store.file_of(self.api.snapshots.get(name)?)?.data;
        let ledger = self.ledger().filter(|ledger| ledger.formed && !self.is_deleted())?;
        let approval = Recovery::approval_to_roll_back(&ledger.incarnation, self.now);
        let from = RecoverySource::Backup(RestoreSource::Snapshot(name.into()));
        self.manifest.recovery = Some(Recovery { approval, from });
        self.recovery.approved = Some(data);
        self.recovery.rollback = Some(self.etcd.data_up_to(self.etcd.acknowledged));
        self.apply_manifest();
        Some(())
    }

    pub fn newest_backup(&self) -> Option<&Snapshot> {
        let stored = self.api.snapshots.values().filter(|snapshot| self.store.file_of(snapshot).is_some());
        stored.max_by_key(|snapshot| snapshot.taken())
    }

    fn surviving_data(&self, member: &str) -> Option<Data> {
        self.volume_of(member).filter(|volume| !volume.object.deleting)?;
        let machine = self.machines.get(member).filter(|machine| !machine.has(Fault::Lost))?;
        Some(machine.sound_disk()?.data)
    }

    fn set(&mut self, fields: &[&str]) -> Option<()> {
        fields.iter().try_for_each(|field| match field.strip_prefix("nodes=") {
            Some(names) => self.add_nodes(names),
            None => self.manifest.set(field),
        })
    }

    fn apply_manifest(&mut self) {
        self.api.cluster.spec = self.manifest.spec();
        self.api.cluster.generation += 1;
        self.api.credentials.password = self.manifest.password.map(Ok);
        // As `kubectl apply` keeps it.
        let last_applied = self.manifest.annotations().into_values().next();
        self.edit_metadata(Kind::Cluster, CLUSTER, |cluster| match last_applied {
            Some(text) => drop(cluster.annotations.insert(LAST_APPLIED.into(), text)),
            None => drop(cluster.annotations.remove(LAST_APPLIED)),
        });
        self.disturbances += 1;
    }
}

/// In a message such as "set spec.recovery to {approval: x, fromMember: y}".
pub fn value_after<'a>(message: &'a str, key: &str) -> Option<&'a str> {
    message.split_once(key)?.1.split([',', '}']).next()
}
