//! Putting restored data on the founder's volume: for a new cluster, and for one that has lost its quorum.
//!
//! The founder has not started, so an attempt can always be made again.

use super::Draft;
use super::adoption::Withheld;
use crate::model::{
    AgentPod, Bump, Member, Progress, RecoverySource, RestoreFrom, RestoreSource, Step, Wait, Write, WriteError, keys,
    reported_revision,
};
use crate::situation::Situation;

/// Seconds from the end of one attempt to the next.
const RETRY_AFTER: u64 = 20;

impl Draft<'_> {
    pub(super) fn restore(&mut self, withheld: &Withheld) {
        let situation @ Situation { observed, ledger } = self.situation;
        let pod = situation.restore_pod();
        let founder = if ledger.restoring { ledger.members.first() } else { None };
        let Some(founder) = founder else {
            if let Some(pod) = pod {
                self.delete_restore_pod(pod);
            }
            return;
        };
        if let (Some(pod), Some(Err(why))) = (pod, situation.restore_result()) {
            // The ledger has the revision now, so the next attempt is right.
            if reported_revision(&why).is_some() {
                self.delete_restore_pod(pod);
                return self.wait(Wait::Restoring(None));
            }
            self.wait(Wait::RestoreFailed(why));
            if observed.since(pod.idle_since()) >= RETRY_AFTER {
                self.delete_restore_pod(pod);
            }
            return;
        }
        let founder_is_ready = situation.has_disk(founder) && withheld.is_empty();
        if pod.is_none() && founder_is_ready && !situation.has_unfenced_pods() {
            let summary = format!("restore the data of {}", founder.name);
            match self.start_restore(founder) {
                Ok(write) => self.propose(Step::upkeep(summary, [write])),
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

    fn delete_restore_pod(&mut self, pod: &AgentPod) {
        if !pod.object.deleting {
            self.propose(Step::upkeep(format!("delete {}", pod.object), [Write::DeleteAgent(pod.object.clone())]));
        }
    }

    fn start_restore(&self, founder: &Member) -> Result<Write, String> {
        let situation = self.situation;
        let founder = situation.pod_order(&founder.name, &founder.template);
        let mut agent = self.agent(situation.names().restore_pod(), &situation.observed.cluster.object)?;
        agent.template = founder.template.clone();
        agent.metadata.annotations.insert(keys::RESTORING.into(), situation.restore_mark());
        let bump = Bump::to_the_clock(self.revision_to_restore(), situation.observed.now);
        Ok(Write::StartRestore { agent, founder: Box::new(founder), from: self.data_to_restore()?, bump })
    }

    /// A guess that the agent checks.
    fn revision_to_restore(&self) -> u64 {
        let Situation { observed, ledger } = self.situation;
        let artifact = observed.snapshot_to_restore.as_ref().and_then(|snapshot| snapshot.artifact.as_ref());
        ledger.restoring_revision.or(artifact.map(|artifact| artifact.revision.unsigned_abs())).unwrap_or(0)
    }

    /// As the spec says now, so that a source that turns out bad can be changed for another.
    fn data_to_restore(&self) -> Result<RestoreFrom, String> {
        let spec = self.situation.spec();
        let Some(fenced) = &self.situation.ledger.fenced else {
            let gone = "spec.bootstrap.restore is gone: put it back, or create the cluster anew to start empty";
            return self.backup_to_restore(spec.restore.as_ref().ok_or(gone)?);
        };
        let needed = "the recovery has begun, and needs the spec.recovery that approved it until its data is restored";
        // An earlier manifest may name an earlier snapshot, for an earlier outage.
        let recovery = spec.recovery.as_ref().filter(|recovery| recovery.is_for(&fenced.incarnation));
        match &recovery.ok_or(needed)?.from {
            RecoverySource::Backup(source) => self.backup_to_restore(source),
            RecoverySource::Survivor(name) => match fenced.data.get(name) {
                Some(data) => Ok(RestoreFrom::Survivor(data.clone())),
                None => Err(format!("{name} was no member")),
            },
        }
    }

    fn backup_to_restore(&self, source: &RestoreSource) -> Result<RestoreFrom, String> {
        let name = match source {
            RestoreSource::File(file) => return Ok(RestoreFrom::File { file: file.clone(), checksum: None }),
            RestoreSource::Snapshot(name) => name,
        };
        let Some(snapshot) = &self.situation.observed.snapshot_to_restore else {
            return Err(format!("there is no EtcdSnapshot {name} in this namespace"));
        };
        let Some(artifact) = &snapshot.artifact else { return Err(format!("the EtcdSnapshot {name} is not complete")) };
        Ok(RestoreFrom::File { file: snapshot.file(), checksum: Some(artifact.checksum.clone()) })
    }
}
