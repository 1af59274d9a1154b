//! Putting restored data on the founder's volume: for a new cluster, and for one that has lost its quorum.
//!
//! The founder has not started, so an attempt can always be made again.

use super::Draft;
use super::adoption::Withheld;
use super::preflight::RETRY_AFTER;
use crate::model::{
    AgentOrder, AgentPod, AgentTask, Backup, Bump, Cause, Member, Progress, Recovery, RecoverySource, Restoration,
    RestoreFrom, RestoreSource, Step, Wait, Write, WriteError, keys, reported_revision,
};
use crate::situation::Situation;

impl Draft<'_> {
    pub(super) fn restore(&mut self, withheld: &Withheld) {
        let situation @ Situation { observed, ledger } = self.situation;
        let pod = situation.restore_pod();
        let Some(founder) = ledger.founder_to_restore() else {
            if let Some(pod) = pod {
                self.delete_agent(Cause::Upkeep, pod);
            }
            return;
        };
        if let (Some(pod), Some(Err(why))) = (pod, situation.restore_result()) {
            // The ledger has the revision now, so the next attempt is right.
            if reported_revision(&why).is_some() {
                self.delete_agent(Cause::Upkeep, pod);
                return self.wait(Wait::Restoring(None));
            }
            self.wait(Wait::RestoreFailed(why));
            if observed.since(pod.idle_since()) >= RETRY_AFTER {
                self.delete_agent(Cause::Upkeep, pod);
            }
            return;
        }
        let founder_is_ready = situation.has_disk(founder) && withheld.is_empty();
        if pod.is_none() && founder_is_ready && !situation.has_unfenced_pods() {
            let summary = format!("restore the data of {}", founder.name);
            match situation.restore_order(founder) {
                Ok((agent, task)) => self.propose(Step::upkeep(summary, [Write::StartAgent { agent, task }])),
                Err(why) => self.wait(Wait::StepFailed { step: summary, error: WriteError::Rejected(why) }),
            }
        }
        let held_up = match pod {
            Some(AgentPod { progress: Progress::Waiting(why), object, .. })
                if observed.since(object.created) >= RETRY_AFTER =>
            {
                Some(why.clone())
            }
            Some(_) | None => None,
        };
        self.wait(Wait::Restoring(held_up));
    }
}

impl Situation<'_> {
    pub(super) fn restore_order(self, founder: &Member) -> Result<(Box<AgentOrder>, AgentTask), String> {
        let founder = Box::new(self.pod_order(&founder.name, &founder.template));
        let template = founder.template.clone();
        let mut from = self.data_to_restore()?;
        if let RestoreFrom::Backup(restoration) = &mut from {
            restoration.version = template.version;
            // The check found something, so an archive that is empty now has lost it.
            if let Backup::Archive { optional, .. } = &mut restoration.backup {
                *optional = false;
            }
        }
        let bump = Bump::to_the_clock(self.revision_to_restore(), self.observed.now);
        let task = AgentTask::Restore { founder, from, bump };
        let mut agent = self.agent_with(&template, self.names().restore_pod(), &self.observed.cluster.object, &task)?;
        agent.metadata.annotations.insert(keys::RESTORING.into(), self.restore_mark());
        Ok((agent, task))
    }

    /// A guess that the agent checks.
    fn revision_to_restore(self) -> u64 {
        let recorded = self.observed.snapshot_to_restore.as_ref().map(|snapshot| snapshot.revision());
        self.ledger.restoring_revision.or(recorded).unwrap_or(0)
    }

    /// As the spec says now, so that a source that turns out bad can be changed for another.
    pub(super) fn data_to_restore(self) -> Result<RestoreFrom, String> {
        let spec = self.spec();
        let Some(fenced) = &self.ledger.fenced else {
            let gone = "spec.bootstrap.restore is gone: put it back, or create the cluster anew to start empty";
            return self.backup_to_restore(spec.restore.as_ref().ok_or(gone)?);
        };
        // An earlier manifest may name an earlier backup, with an approval that has lapsed.
        let is_the_approved = |recovery: &&Recovery| match &fenced.approval {
            Some(approval) => recovery.approval == *approval,
            None => recovery.is_for(&fenced.incarnation),
        };
        let Some(recovery) = spec.recovery.as_ref().filter(is_the_approved) else {
            let approval = fenced.approval.as_ref().map(|approval| format!(", with the approval {approval},"));
            return Err(format!(
                "the recovery has begun, and needs the spec.recovery that approved it{} until its data is restored",
                approval.unwrap_or_default()
            ));
        };
        match &recovery.from {
            RecoverySource::Backup(source) => self.backup_to_restore(source),
            RecoverySource::Survivor(name) => match fenced.data.get(name) {
                Some(data) => Ok(RestoreFrom::Survivor(data.clone())),
                None => Err(format!("{name} was no member")),
            },
        }
    }

    fn backup_to_restore(self, source: &RestoreSource) -> Result<RestoreFrom, String> {
        let backup = match source.clone() {
            RestoreSource::File(file) => Backup::File { file, checksum: None },
            RestoreSource::Archive { archive, target, optional } => {
                Backup::Archive { archive, target, own: self.ledger.parent().cloned(), optional }
            }
            RestoreSource::Snapshot(name) => self.file_of_snapshot(&name)?,
        };
        self.restoration(backup).map(RestoreFrom::Backup)
    }

    fn file_of_snapshot(self, name: &str) -> Result<Backup, String> {
        let Some(snapshot) = self.observed.snapshot_to_restore.as_ref().filter(|found| found.object.name == name)
        else {
            return Err(format!("there is no EtcdSnapshot {name} in this namespace"));
        };
        match (snapshot.file(), &snapshot.artifact) {
            (Some(file), Some(artifact)) => Ok(Backup::File { file, checksum: Some(artifact.checksum.clone()) }),
            (None, Some(artifact)) => Err(format!("the file of {name}, {}, is not in its destination", artifact.uri)),
            (_, None) => Err(format!("the EtcdSnapshot {name} is not complete")),
        }
    }

    /// For members that run as the goal says.
    pub(super) fn restoration(self, backup: Backup) -> Result<Restoration, String> {
        let template = self.ledger.goal_template().ok_or("the cluster has not been founded")?;
        let storage = &self.ledger.goal.storage;
        Ok(Restoration {
            backup,
            version: template.version,
            volume_bytes: if storage.memory { None } else { Some(storage.bytes) },
            needs_password: !template.security().client_certificates,
        })
    }
}
