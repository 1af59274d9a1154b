//! `backup.continuous`: keeping one Pod that ships the change log. Two at once do no harm, so none is ever waited for.

use super::Draft;
use crate::model::{AgentOrder, AgentPod, AgentTask, CLIENT_PORT, Cause, MemberView, Step, Write, keys};
use crate::situation::Situation;
use crate::text::short_hash;

/// A Pod that would do.
type Shipper = (Box<AgentOrder>, AgentTask);

impl Draft<'_> {
    pub(super) fn keep_shipping(&mut self) {
        let situation @ Situation { observed, .. } = self.situation;
        let pod = observed.shipper_pod.as_ref();
        if let Some(pod) = pod
            && !situation.may_delete_agent(pod)
        {
            self.plan.shipping_problem = Some(format!("{} belongs to something else: delete it", pod.object));
            return;
        }
        if let Some(pod) = pod
            && (!situation.should_ship() || pod.has_ended() || situation.is_on_lost_node(pod))
        {
            return self.abandon_agent(Cause::Shipping, pod);
        }
        if !situation.should_ship() {
            return;
        }
        match (self.shipper_to_start(pod), pod) {
            (Err(why), _) => self.plan.shipping_problem = Some(why),
            (Ok(None), _) => {}
            (Ok(Some(successor)), Some(pod)) => self.replace_shipper(pod, successor),
            (Ok(Some((agent, task))), None) => {
                self.propose(Step::new(Cause::Shipping, "create the shipper", [Write::StartAgent { agent, task }]));
            }
        }
    }

    /// It takes after a member that works, so that neither a bad edit nor an outage stops it. None if the running one
    /// does so already, or no member works.
    fn shipper_to_start(&self, running: Option<&AgentPod>) -> Result<Option<Shipper>, String> {
        let mut first = None;
        for voter in self.view.healthy_voters() {
            let (agent, task) = self.shipper_like(voter)?;
            let mark = agent.metadata.annotations.get(keys::TASK);
            if running.zip(mark).is_some_and(|(pod, mark)| self.situation.has_task(pod, mark)) {
                return Ok(None);
            }
            first.get_or_insert((agent, task));
        }
        Ok(first)
    }

    /// Only once the API server would take its successor.
    fn replace_shipper(&mut self, pod: &AgentPod, (agent, task): Shipper) {
        if pod.object.deleting {
            return;
        }
        let replaces = self.situation.observed.pods.get(&pod.object.name).map(|pod| pod.usage.clone());
        let delete = Write::DeleteAgent { pod: pod.object.clone(), force: false };
        let dry_run = Write::TryAgent { agent, task, replaces };
        self.propose(Step::new(Cause::Shipping, "replace the shipper", [dry_run, delete]));
    }

    fn shipper_like(&self, voter: &MemberView) -> Result<Shipper, String> {
        let situation @ Situation { observed, ledger } = self.situation;
        let names = situation.names();
        let not_ready = || "the cluster has not formed".to_owned();
        let schedule = situation.spec().backup.as_ref().ok_or_else(not_ready)?;
        let hash = &ledger.member(&voter.name).ok_or_else(not_ready)?.template;
        let template = ledger.templates.get(hash).ok_or_else(not_ready)?;
        // All members have one certificate, so the name that suits this one suits whichever the Service picks.
        let server_name = observed.endpoints.get(&voter.name).and_then(|endpoint| endpoint.server_name.clone());
        let address = format!("{}:{CLIENT_PORT}", observed.cluster.host_for_agents(ledger));
        let task = AgentTask::Ship {
            source: situation.data_source(address, server_name).ok_or_else(not_ready)?,
            destination: schedule.destination.clone(),
            interval: schedule.continuous.ok_or_else(not_ready)?,
        };
        let mut agent = situation.agent_with(template, names.shipper_pod(), &observed.cluster.object, &task)?;
        // So renaming a field of one of these types replaces every shipper once, at the upgrade.
        let mark = short_hash(&format!("{:?}", (&task, hash, &agent.image, &agent.settings, &agent.metadata)));
        agent.metadata.annotations.insert(keys::TASK.into(), mark);
        agent.metadata.labels.insert(keys::COMPONENT.into(), keys::SHIPPER.into());
        Ok((agent, task))
    }
}
