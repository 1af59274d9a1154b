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
        // It takes after a member that works, so that neither a bad edit nor an outage stops it.
        let suitable: Result<Vec<_>, _> = self.view.healthy_voters().map(|voter| self.shipper_like(voter)).collect();
        let suitable = match suitable {
            Ok(suitable) => suitable,
            Err(why) => {
                self.plan.shipping_problem = Some(why);
                return;
            }
        };
        let is_as = |pod: &AgentPod, (agent, _): &Shipper| {
            agent.metadata.annotations.get(keys::TASK).is_some_and(|mark| situation.has_task(pod, mark))
        };
        let is_up_to_date = pod.is_some_and(|pod| suitable.iter().any(|shipper| is_as(pod, shipper)));
        match (pod, suitable.into_iter().next()) {
            (None, Some((agent, task))) => {
                self.propose(Step::new(Cause::Shipping, "create the shipper", [Write::StartAgent { agent, task }]));
            }
            (Some(pod), Some(successor)) if !is_up_to_date => self.replace_shipper(pod, successor),
            (None, None) | (Some(_), _) => {}
        }
    }

    /// Only once the API server would take its successor.
    fn replace_shipper(&mut self, pod: &AgentPod, (agent, task): Shipper) {
        if pod.object.deleting {
            return;
        }
        let replaces = self.situation.observed.pods.get(&pod.object.name).map(|pod| pod.usage.clone());
        let delete = Write::DeleteAgent { pod: pod.object.clone(), force: false };
        self.propose(Step::new(
            Cause::Shipping,
            "replace the shipper",
            [Write::TryAgent { agent, task, replaces }, delete],
        ));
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
        let mark = short_hash(&format!("{:?}", (&task, hash, &agent.image, &agent.settings, &agent.metadata)));
        agent.metadata.annotations.insert(keys::TASK.into(), mark);
        agent.metadata.labels.insert(keys::COMPONENT.into(), keys::SHIPPER.into());
        Ok((agent, task))
    }
}
