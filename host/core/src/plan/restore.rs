//! Putting restored data on the founder's volume: for a new cluster, and for one that has lost its quorum.
//!
//! The founder has not started, so an attempt can always be made again.

use super::Draft;
use super::adoption::Withheld;
use crate::model::{AgentPod, Member, RecoverySource, RestoreFrom, RestoreSource, Step, Wait, Write, WriteError, keys};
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
        self.wait(Wait::Restoring);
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
        Ok(Write::StartRestore { agent, founder: Box::new(founder), from: self.data_to_restore()? })
    }

    /// As the spec says now, so that a source that turns out bad can be changed for another.
    fn data_to_restore(&self) -> Result<RestoreFrom, String> {
        let spec = self.situation.spec();
        let Some(fenced) = &self.situation.ledger.fenced else {
            let gone = "spec.bootstrap.restore is gone: put it back, or create the cluster anew to start empty";
            return self.backup_to_restore(spec.restore.as_ref().ok_or(gone)?);
        };
        let needed = "the recovery has begun, and needs spec.recovery until its data is restored";
        match &spec.recovery.as_ref().ok_or(needed)?.from {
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
