//! Taking the cluster's EtcdSnapshots. The agent does the work, in a Pod that its EtcdSnapshot owns.

use super::Draft;
use crate::model::{
    AgentOrder, AgentPod, Artifact, Cause, Object, Progress, REQUEST_DEADLINE, Reads, SHELF_LIFE, Snapshot,
    SnapshotPhase, Step, Write,
};

/// Seconds that the agent's Pod may take to start.
const START_WITHIN: u64 = 600;
/// Seconds for which the Pod is kept at least. Another request to create it may be on its way until then, and a
/// second agent would replace the file whose checksum is in status.
const KEEP_POD_FOR: u64 = SHELF_LIFE + REQUEST_DEADLINE;

/// What an EtcdSnapshot's status should say.
#[derive(Clone, Debug, PartialEq)]
pub struct SnapshotStatus {
    pub name: String,
    pub phase: SnapshotPhase,
    pub reason: &'static str,
    pub message: String,
    pub artifact: Option<Artifact>,
}

impl SnapshotStatus {
    pub(crate) fn new(name: &str, phase: SnapshotPhase, reason: &'static str, message: String) -> Self {
        Self { name: name.into(), phase, reason, message, artifact: None }
    }
}

impl Draft<'_> {
    pub(super) fn take_snapshots(&mut self) {
        let observed = self.situation.observed;
        if observed.snapshots_problem.is_some() {
            return;
        }
        let mut snapshots: Vec<_> = observed.snapshots.iter().collect();
        snapshots.sort_by_key(|snapshot| snapshot.age_order());
        for snapshot in snapshots {
            if snapshot.is_over() {
                self.delete_save_pod(snapshot);
            } else {
                let status = self.advance_snapshot(snapshot);
                self.plan.snapshots.push(status);
            }
        }
    }

    /// Only once the snapshot is over, since the result lives in the Pod until status has it.
    fn delete_save_pod(&mut self, snapshot: &Snapshot) {
        let Some(pod) = snapshot.save_pod.as_ref().filter(|pod| !pod.object.deleting) else { return };
        if self.situation.observed.since(pod.object.created) <= KEEP_POD_FOR {
            return;
        }
        let cause = Cause::Snapshot(snapshot.object.name.clone());
        self.propose(Step::new(cause, format!("delete {}", pod.object), [Write::DeleteAgent(pod.object.clone())]));
    }

    fn advance_snapshot(&mut self, snapshot: &Snapshot) -> SnapshotStatus {
        let observed = self.situation.observed;
        let status = |phase, reason, message| SnapshotStatus::new(&snapshot.object.name, phase, reason, message);
        if let Some(pod) = &snapshot.save_pod {
            return save_status(&snapshot.object.name, pod, observed.since(pod.object.created));
        }
        let pod = snapshot.save_pod_name();
        if snapshot.phase == SnapshotPhase::Started {
            // A cache may not have heard of the Pod yet.
            self.plan.needs_live_reads |= observed.reads == Reads::Cached;
            return status(SnapshotPhase::Failed, "AgentLost", format!("the Pod {pod} was deleted"));
        }
        if observed.cluster.gone {
            let message = format!("there is no EtcdCluster {}", observed.cluster.names.cluster);
            return status(SnapshotPhase::Pending, "ClusterNotFound", message);
        }
        match self.start_save(snapshot) {
            Ok(write) => {
                self.propose(Step::new(Cause::Snapshot(snapshot.object.name.clone()), "create a Pod", [write]));
                status(SnapshotPhase::Started, "AgentStarting", format!("the Pod {pod} has been created"))
            }
            Err(why) => status(SnapshotPhase::Pending, "Waiting", why),
        }
    }

    /// From a follower if there is one, to spare the leader.
    fn start_save(&self, snapshot: &Snapshot) -> Result<Write, String> {
        let voter = self.view.healthy_voters().min_by_key(|voter| (voter.leader, voter.raft_lag));
        let endpoint = voter.and_then(|voter| self.situation.observed.endpoints.get(&voter.name));
        let member = endpoint.ok_or("no member is healthy")?.clone();
        let agent = self.agent(snapshot.save_pod_name(), &snapshot.object)?;
        Ok(Write::StartSave { agent, member, file: snapshot.file() })
    }

    pub(super) fn agent(&self, name: String, owner: &Object) -> Result<Box<AgentOrder>, String> {
        let no_image = "the operator was started without --agent-image, so it cannot move snapshots";
        let image = self.situation.observed.surroundings.agent_image.clone().ok_or(no_image)?;
        let template = self.situation.ledger.goal_template().ok_or("the cluster has not been founded")?.clone();
        let metadata = self.situation.stamp().agent_metadata(owner.reference());
        Ok(Box::new(AgentOrder { name, metadata, image, template }))
    }
}

fn save_status(snapshot: &str, pod: &AgentPod, age: u64) -> SnapshotStatus {
    let status = |phase, reason, message| SnapshotStatus::new(snapshot, phase, reason, message);
    let failed = |message| status(SnapshotPhase::Failed, "AgentFailed", message);
    let name = &pod.object.name;
    match &pod.progress {
        Progress::Done(report) => match serde_json::from_str(report) {
            Ok(artifact) => {
                let message = "the file is stored, and its hash is verified".into();
                SnapshotStatus {
                    artifact: Some(artifact),
                    ..status(SnapshotPhase::Complete, "SnapshotStored", message)
                }
            }
            Err(error) => failed(format!("the report of the Pod {name} cannot be read: {error}")),
        },
        Progress::Failed(why) => failed(why.clone()),
        Progress::Waiting(why) if age > START_WITHIN => failed(format!("the Pod {name} did not start: {why}")),
        Progress::Waiting(why) => {
            status(SnapshotPhase::Started, "AgentStarting", format!("the Pod {name} has not started: {why}"))
        }
        Progress::Running => status(SnapshotPhase::Started, "AgentRunning", format!("the Pod {name} is saving it")),
    }
}
