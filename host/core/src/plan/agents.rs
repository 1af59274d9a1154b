//! What the plans for all of the agent's Pods share.

use super::Draft;
use crate::model::{AgentOrder, AgentPod, AgentTask, Cause, DataSource, Object, Stamp, Step, Template, Write, keys};
use crate::situation::Situation;

/// Seconds for which a shipper that has no node is expected to get one.
const SCHEDULED_WITHIN: u64 = 30;

impl Situation<'_> {
    /// For a Pod that runs where the goal's members do.
    pub(super) fn agent(self, name: String, owner: &Object, task: &AgentTask) -> Result<Box<AgentOrder>, String> {
        let template = self.ledger.goal_template().ok_or("the cluster has not been founded")?;
        self.agent_with(template, name, owner, task)
    }

    pub(super) fn agent_with(
        self,
        template: &Template,
        name: String,
        owner: &Object,
        task: &AgentTask,
    ) -> Result<Box<AgentOrder>, String> {
        let no_image = "the operator was started without --agent-image, so it cannot move backups";
        let image = self.observed.surroundings.agent_image.clone().ok_or(no_image)?;
        let metadata = Stamp::for_agents(&self.names().cluster, self.ledger).agent_metadata(owner.reference());
        let agent = AgentOrder::new(name, metadata, image, template.clone(), self.spec());
        Ok(Box::new(AgentOrder { beside_shipper: self.shares_shippers_volume(task), ..agent }))
    }

    /// For a Pod of the cluster's own, whose result counts only while the mark is the same.
    pub(super) fn start_marked(self, name: String, mark: String, task: AgentTask) -> Result<Write, String> {
        let mut agent = self.agent(name, &self.observed.cluster.object, &task)?;
        agent.metadata.annotations.insert(keys::TASK.into(), mark);
        Ok(Write::StartAgent { agent, task })
    }

    fn shares_shippers_volume(self, task: &AgentTask) -> bool {
        let claim = task.location().and_then(|location| location.store.claim.as_ref());
        let shippers = self.spec().backup.as_ref().and_then(|schedule| schedule.destination.store.claim.as_ref());
        let has_node = |pod: &AgentPod| self.observed.pods.get(&pod.object.name).is_some_and(|pod| pod.node.is_some());
        let has_a_place = |pod: &AgentPod| has_node(pod) || self.observed.since(pod.object.created) < SCHEDULED_WITHIN;
        let shipper_runs = self.observed.shipper_pod.as_ref().is_some_and(has_a_place);
        let is_shipper = matches!(task, AgentTask::Ship { .. });
        claim.is_some() && claim == shippers && self.should_ship() && shipper_runs && !is_shipper
    }

    /// None until etcd has told its cluster ID.
    pub(super) fn data_source(self, address: String, server_name: Option<String>) -> Option<DataSource> {
        Some(DataSource {
            address,
            server_name,
            cluster_id: self.ledger.cluster_id?,
            incarnation: self.ledger.incarnation.clone(),
            uid: self.observed.cluster.uid().clone(),
            ancestors: self.ancestors(),
        })
    }
}

impl Draft<'_> {
    /// For a Pod that would do no harm if it ran on. A lost node would never confirm that it has stopped.
    pub(super) fn abandon_agent(&mut self, cause: Cause, pod: &AgentPod) {
        let is_forced = self.situation.observed.pods.get(&pod.object.name).is_some_and(|pod| pod.forced);
        if self.situation.is_on_lost_node(pod) && !is_forced {
            let write = Write::DeleteAgent { pod: pod.object.clone(), force: true };
            self.propose(Step::new(cause, format!("delete {}, whose node is lost", pod.object), [write]));
        } else {
            self.delete_agent(cause, pod);
        }
    }

    /// A Pod may stay for hours, to hold its result. It must not hold a volume, or a share of a quota, for as long.
    pub(super) fn stop_lingering_agents(&mut self) {
        for pod in self.situation.own_agents().filter(|pod| pod.lingers && !pod.object.deleting) {
            let deletes_it =
                |write: &Write| matches!(write, Write::DeleteAgent { pod: other, .. } if *other == pod.object);
            let is_about_to_go =
                self.plan.approved.iter().any(|approved| approved.step().writes.iter().any(deletes_it));
            if !is_about_to_go {
                let summary = format!("stop the sidecars of {}", pod.object);
                self.propose(Step::upkeep(summary, [Write::StopAgent(pod.object.clone())]));
            }
        }
    }

    pub(super) fn delete_agent(&mut self, cause: Cause, pod: &AgentPod) {
        if !pod.object.deleting {
            let write = Write::DeleteAgent { pod: pod.object.clone(), force: false };
            self.propose(Step::new(cause, format!("delete {}", pod.object), [write]));
        }
    }
}
