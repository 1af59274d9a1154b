//! `backup.verify`: restoring the latest backup into scratch space. The Pod stays, with its result, until the next is due.

use super::{Draft, slot};
use crate::model::{
    AGENT_STARTS_WITHIN, AgentPod, AgentTask, Backup, Cause, Progress, Restored, Schedule, Step, Target, Write,
};
use crate::situation::Situation;

/// Seconds for which a result stays at least, so that status gets it.
const KEEP_RESULT_FOR: u64 = 20;
/// Seconds from a failure to the next attempt. Each fetches the whole backup.
const TRY_AGAIN_AFTER: u64 = 3600;

impl Draft<'_> {
    pub(super) fn keep_verifying(&mut self) {
        let situation @ Situation { observed, .. } = self.situation;
        let pod = observed.verify_pod.as_ref().filter(|pod| situation.may_delete_agent(pod));
        let schedule = situation.spec().backup.as_ref();
        let Some((schedule, cron)) = schedule.and_then(|schedule| Some((schedule, schedule.verify.as_ref()?))) else {
            if let Some(pod) = pod {
                self.abandon_agent(Cause::Verification, pod);
            }
            return;
        };
        let slot = match slot(cron, observed.now) {
            Ok(slot) => slot,
            Err(why) => {
                self.plan.verification = Some(Err(format!("backup.verify.schedule {why}")));
                return;
            }
        };
        let Some(pod) = pod else {
            if situation.scheduled_snapshots().any(|snapshot| snapshot.is_complete()) {
                match self.start_verifying(schedule) {
                    Ok(write) => self.propose(Step::new(Cause::Verification, "create a Pod", [write])),
                    Err(why) => self.plan.verification = Some(Err(why)),
                }
            }
            return;
        };
        let Some(result) = self.result_of(pod) else {
            if situation.is_on_lost_node(pod) {
                self.abandon_agent(Cause::Verification, pod);
            }
            return;
        };
        let idle = observed.since(pod.idle_since());
        let spec_has_changed = !situation.has_task(pod, &situation.restore_mark());
        let may_now_work = result.is_err() && (spec_has_changed || idle >= TRY_AGAIN_AFTER);
        if (pod.object.created < slot || may_now_work) && idle >= KEEP_RESULT_FOR {
            self.abandon_agent(Cause::Verification, pod);
        }
        self.plan.verification = Some(result);
    }

    fn result_of(&self, pod: &AgentPod) -> Option<Result<Restored, String>> {
        let name = &pod.object.name;
        match &pod.progress {
            Progress::Done(report) => {
                let unreadable = |why| format!("the report of the Pod {name} is unreadable: {why}");
                Some(serde_json::from_str(report).map_err(unreadable))
            }
            Progress::Failed(why) => Some(Err(why.clone())),
            Progress::Waiting(why) if self.situation.observed.since(pod.object.created) > AGENT_STARTS_WITHIN => {
                Some(Err(format!("the Pod {name} did not start: {why}")))
            }
            Progress::Waiting(_) | Progress::Running => None,
        }
    }

    fn start_verifying(&self, schedule: &Schedule) -> Result<Write, String> {
        let situation = self.situation;
        let target = Target { incarnation: Some(situation.ledger.incarnation.clone()), ..Target::default() };
        let latest = Backup::Archive { archive: schedule.destination.clone(), target, own: None, optional: false };
        let task = AgentTask::Rehearse(situation.restoration(latest)?);
        situation.start_marked(situation.names().verify_pod(), situation.restore_mark(), task)
    }
}
