//! Giving a cluster its first ledger: a new incarnation, an old one whose members or volumes remain, or a source's.

use super::Draft;
use crate::model::{Cause, Incarnation, Ledger, Member, Role, Step, Survey, Wait};
use crate::situation::{Situation, enrol_strays};

impl Draft<'_> {
    pub(super) fn found(&mut self) {
        let (summary, ledger) = match self.first_ledger() {
            Ok(founding) => founding,
            Err(wait) => return self.wait(wait),
        };
        let Some(first) = ledger.members.first() else { return };
        let dry_run = Situation { ledger: &ledger, ..self.situation }.try_pod(&first.name);
        self.propose(Step::new(Cause::Goal, summary, [dry_run, self.store(ledger)]));
    }

    fn first_ledger(&self) -> Result<(&'static str, Ledger), Wait> {
        let observed = self.situation.observed;
        let cluster = &observed.cluster;
        let (goal, template) = self.plan.next_goal.clone()?;
        // A member that this very object owns means that its ledger was dropped, as `kubectl replace` does.
        let own_member = observed.members.values().find(|member| member.is_owned_by(cluster.uid()));
        let earlier = own_member.and_then(|member| member.incarnation()).or(cluster.spec.reuse_volumes.clone());
        let ledger = |incarnation| Ledger::new(&cluster.names, incarnation, goal, template, observed.now);
        if let Some(incarnation) = earlier {
            return Ok(("revive the cluster from its volumes", self.revive(ledger(incarnation))?));
        }
        let incarnation = observed.surroundings.unused_incarnation.clone();
        if cluster.spec.takes_over {
            let survey = observed.survey.clone().unwrap_or_else(|| Err("it has not been looked at".into()));
            let survey = survey.map_err(Wait::SourceRefused)?;
            return Ok(("begin to adopt the source", self.take_over(survey, incarnation)?));
        }
        Ok(("found the cluster", self.start_afresh(ledger(incarnation))?))
    }

    fn revive(&self, mut ledger: Ledger) -> Result<Ledger, Wait> {
        ledger.formed = true;
        enrol_strays(Situation { ledger: &ledger.clone(), ..self.situation }, &mut ledger);
        let wanted = ledger.goal_template().map(|template| template.version.minor);
        if let Some(ran) = ledger.members.iter().filter_map(|member| member.version).max()
            && Some(ran.minor) != wanted
        {
            return Err(Wait::UnsafeVersion(format!("the volumes hold etcd {ran}: start with that version")));
        }
        if ledger.members.is_empty() { Err(Wait::NothingToReuse(ledger.incarnation)) } else { Ok(ledger) }
    }

    /// The ledger of the source as it runs.
    fn take_over(&self, survey: Survey, incarnation: Incarnation) -> Result<Ledger, Wait> {
        let (goal, template) = survey.running.goal(&self.situation.next_security(&survey.running)?);
        let mut members = survey.members;
        for member in &mut members {
            member.template = goal.template.clone();
            member.trusted = Some(goal.template.clone());
        }
        Ok(Ledger {
            formed: true,
            cluster_id: Some(survey.cluster_id),
            next: survey.next,
            members,
            source: Some(survey.source),
            ..Ledger::new(self.situation.names(), incarnation, goal, template, self.situation.observed.now)
        })
    }

    fn start_afresh(&self, mut ledger: Ledger) -> Result<Ledger, Wait> {
        let observed = self.situation.observed;
        for volume in observed.volumes.values().filter(|volume| !volume.object.deleting) {
            if let Some(incarnation) = volume.object.incarnation() {
                return Err(Wait::RetainedVolumes { volume: volume.object.to_string(), incarnation });
            }
        }
        ledger.restoring = observed.cluster.spec.restore.is_some();
        // Restored data makes a cluster of one, which then grows like any other.
        let founders = if ledger.restoring { ledger.goal.replicas.min(1) } else { ledger.goal.replicas };
        for number in 0..founders {
            ledger.enrol(number, Member::new(observed.cluster.names.member(number), Role::Voter, observed.now));
        }
        Ok(ledger)
    }
}
