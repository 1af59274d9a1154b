//! Taking the cluster's EtcdSnapshots, one at a time. The agent does the work, in a Pod that its EtcdSnapshot owns.

use super::Draft;
use crate::model::{
    AGENT_STARTS_WITHIN, Action, AgentPod, AgentTask, Artifact, Cause, MEMBER_FAILED, MemberView, Progress,
    REQUEST_DEADLINE, Reads, SAVE_ATTEMPTS, SHELF_LIFE, Snapshot, SnapshotPhase, Step, Write, keys,
};

/// Seconds for which the Pod is kept at least. Another request to create it may be on its way until then.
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

/// How the latest attempt at a snapshot stands.
enum Attempt {
    /// There has been none, or another member may do better than the last. It holds that one's failure.
    Due(Option<String>),
    UnderWay(&'static str, String),
    Stored(Artifact),
    Failed(&'static str, String),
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
        // However many people ask at once, the schedule does not wait behind them.
        let mut queue: Vec<_> = observed.snapshots.iter().collect();
        queue.sort_by_key(|snapshot| (!snapshot.is_scheduled(), snapshot.object.created, &snapshot.object.name));
        let mut is_busy = queue.iter().any(|snapshot| snapshot.live_save_pod().is_some());
        for snapshot in queue {
            if snapshot.is_over() {
                self.tidy_up(snapshot);
            } else {
                let status = self.advance(snapshot, &mut is_busy);
                self.plan.snapshots.push(status);
            }
        }
    }

    /// Only once the snapshot is over, since the result lives in the Pod until then.
    fn tidy_up(&mut self, snapshot: &Snapshot) {
        for pod in &snapshot.save_pods {
            if self.situation.observed.since(pod.object.created) > KEEP_POD_FOR {
                self.abandon_agent(Cause::Snapshot(snapshot.object.name.clone()), pod);
            }
        }
        // Release 0.1 recorded nothing. Whose a snapshot is can be told best now, before members are replaced.
        if let Some(artifact) = &snapshot.artifact
            && !snapshot.is_recorded
        {
            self.record_file(snapshot, artifact.clone());
        }
    }

    fn record_file(&mut self, snapshot: &Snapshot, mut artifact: Artifact) {
        if snapshot.object.deleting {
            return;
        }
        let Some(destination) = snapshot.destination.clone() else { return };
        // Retention goes by this, and the clock of the agent's node may be far out. Its time is rounded up.
        let latest = self.situation.observed.now + 1;
        artifact.time = Some(artifact.time.unwrap_or(0).min(latest).max(snapshot.object.created));
        if artifact.incarnation.is_none() && self.situation.is_own_snapshot(snapshot) {
            artifact.incarnation = Some(self.situation.ledger.incarnation.clone());
        }
        let object = &snapshot.object;
        let write = Write::RecordSnapshot { snapshot: object.clone(), artifact, destination };
        self.propose(Step::new(Cause::Snapshot(object.name.clone()), format!("record the file of {object}"), [write]));
    }

    fn advance(&mut self, snapshot: &Snapshot, is_busy: &mut bool) -> SnapshotStatus {
        let status = |phase, reason, message| SnapshotStatus::new(&snapshot.object.name, phase, reason, message);
        if snapshot.is_recorded {
            let message = "the file is stored, and its hash is verified".into();
            let complete = status(SnapshotPhase::Complete, "SnapshotStored", message);
            return SnapshotStatus { artifact: snapshot.artifact.clone(), ..complete };
        }
        let last_failure = match self.latest_attempt(snapshot) {
            Attempt::Due(last_failure) => last_failure.map(|why| format!(". Before that, {why}")).unwrap_or_default(),
            Attempt::UnderWay(reason, message) => return status(SnapshotPhase::Started, reason, message),
            Attempt::Failed(reason, message) => return status(SnapshotPhase::Failed, reason, message),
            Attempt::Stored(artifact) => {
                self.record_file(snapshot, artifact);
                return status(SnapshotPhase::Started, "AgentRunning", "the file is being recorded".into());
            }
        };
        if self.situation.observed.cluster.gone {
            let message = format!("there is no EtcdCluster {}", self.situation.names().cluster);
            return status(SnapshotPhase::Pending, "ClusterNotFound", message);
        }
        let start = if *is_busy { Err("another snapshot is being taken".into()) } else { self.start_save(snapshot) };
        match start {
            Ok(write) => {
                *is_busy = true;
                self.propose(Step::new(Cause::Snapshot(snapshot.object.name.clone()), "create a Pod", [write]));
                let pod = snapshot.save_pod_name(snapshot.save_pods.len() + 1);
                status(SnapshotPhase::Started, "AgentStarting", format!("the Pod {pod} has been created{last_failure}"))
            }
            Err(why) => status(SnapshotPhase::Pending, "Waiting", why + &last_failure),
        }
    }

    fn latest_attempt(&mut self, snapshot: &Snapshot) -> Attempt {
        let observed = self.situation.observed;
        let Some(pod) = snapshot.save_pods.last() else {
            if snapshot.phase != SnapshotPhase::Started {
                return Attempt::Due(None);
            }
            // A cache may not have heard of the Pod yet.
            self.plan.needs_live_reads |= observed.reads == Reads::Cached;
            return Attempt::Failed("AgentLost", format!("the Pod {} was deleted", snapshot.save_pod_name(1)));
        };
        let name = &pod.object.name;
        let failed = |message| Attempt::Failed("AgentFailed", message);
        let has_attempts_left = snapshot.save_pods.len() < SAVE_ATTEMPTS;
        match &pod.progress {
            Progress::Done(report) => match serde_json::from_str(report) {
                Ok(artifact) => Attempt::Stored(artifact),
                Err(error) => failed(format!("the report of the Pod {name} cannot be read: {error}")),
            },
            Progress::Failed(why) if why.starts_with(MEMBER_FAILED) && has_attempts_left => {
                Attempt::Due(Some(why.clone()))
            }
            Progress::Failed(why) => failed(why.clone()),
            Progress::Waiting(_) | Progress::Running if self.situation.is_on_lost_node(pod) => {
                Attempt::Failed("AgentLost", format!("the node of the Pod {name} is lost"))
            }
            Progress::Waiting(why) if observed.since(pod.object.created) > AGENT_STARTS_WITHIN => {
                failed(format!("the Pod {name} did not start: {why}"))
            }
            Progress::Waiting(why) => {
                Attempt::UnderWay("AgentStarting", format!("the Pod {name} has not started: {why}"))
            }
            Progress::Running => Attempt::UnderWay("AgentRunning", format!("the Pod {name} is saving it")),
        }
    }

    fn start_save(&self, snapshot: &Snapshot) -> Result<Write, String> {
        let situation = self.situation;
        let default = situation.spec().backup.as_ref().map(|schedule| &schedule.destination);
        let nowhere = "it names no destination, and the cluster has no spec.backup to take one from";
        let destination = snapshot.destination.as_ref().or(default).ok_or(nowhere)?.clone();
        let no_member = "no member is healthy, and free to stream";
        let member = self.member_to_save_from(&snapshot.save_pods).ok_or(no_member)?.name.clone();
        let endpoint = situation.observed.endpoints.get(&member).ok_or(no_member)?;
        let source = situation.data_source(endpoint.address.to_string(), endpoint.server_name.clone());
        let source = source.ok_or("the cluster has not formed")?;
        let task = AgentTask::Save { member: member.clone(), source, destination, name: snapshot.unique_name() };
        let name = snapshot.save_pod_name(snapshot.save_pods.len() + 1);
        let mut agent = situation.agent(name, &snapshot.object, &task)?;
        agent.metadata.annotations.insert(keys::SAVING_FROM.into(), member);
        Ok(Write::StartAgent { agent, task })
    }

    /// One that has not failed at it yet, and a follower if there is one, to spare the leader.
    fn member_to_save_from(&self, attempts: &[AgentPod]) -> Option<&MemberView> {
        let recorded = self.situation.ledger.action_underway();
        let planned = self.plan.approved.iter().filter_map(|approved| approved.step().action());
        let actions: Vec<_> = planned.chain(&recorded).collect();
        let is_free = |voter: &&MemberView| {
            let interruptions = [Action::Restart, Action::Defragment, Action::Retire];
            !interruptions.iter().any(|interruption| actions.contains(&&interruption(voter.name.clone())))
        };
        let failures = |voter: &MemberView| {
            attempts.iter().filter(|pod| pod.object.annotation(keys::SAVING_FROM) == Some(&voter.name)).count()
        };
        self.view.healthy_voters().filter(is_free).min_by_key(|voter| (failures(voter), voter.leader, voter.raft_lag))
    }
}
