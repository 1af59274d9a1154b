//! Giving a cluster its first ledger: a new incarnation, an old one whose members or volumes remain, or a source's.

use super::Draft;
use crate::model::{AgentTask, Cause, Incarnation, Ledger, Member, RestoreFrom, Role, Step, Survey, Wait};
use crate::situation::{CheckResult, Situation};

impl Draft<'_> {
    pub(super) fn found(&mut self) {
        let (summary, mut ledger) = match self.first_ledger() {
            Ok(founding) => founding,
            Err(wait) => return self.wait(wait),
        };
        if ledger.members.is_empty() {
            return;
        }
        if let Err(why) = ledger.check_room(&self.situation.observed.cluster.object) {
            return self.wait(Wait::InvalidSpec(why));
        }
        if ledger.restoring && ledger.fenced.is_none() {
            let Some(RestoreFrom::Backup(restoration)) = self.source_for(&ledger) else { return };
            match self.check_backup(AgentTask::Check(restoration), &ledger) {
                Some(CheckResult::Found(found)) => ledger.restoring_revision = Some(found.revision),
                Some(CheckResult::Empty) => {
                    ledger = Ledger { restoring: false, members: Vec::new(), next: 0, ..ledger };
                    self.enrol_founders(&mut ledger);
                }
                None => return,
            }
        }
        let Some(mut writes) = self.try_founding(&ledger) else { return };
        writes.push(self.store(ledger));
        self.propose(Step::new(Cause::Goal, summary, writes));
    }

    /// Founders know each other from their first start, so fewer of them means other ones.
    pub(super) fn found_again_with_fewer(&mut self) {
        let Situation { observed, ledger } = self.situation;
        if !self.situation.has_too_many_founders() {
            return;
        }
        let mut next = ledger.clone();
        for founder in &mut next.members {
            founder.role = Role::Removed;
        }
        next.progressed = observed.now;
        self.enrol_founders(&mut next);
        self.propose(Step::upkeep("found the cluster again, with fewer members", [self.store(next)]));
    }

    fn first_ledger(&self) -> Result<(&'static str, Ledger), Wait> {
        let observed = self.situation.observed;
        let cluster = &observed.cluster;
        let (goal, template) = self.plan.next_goal.clone()?;
        let ledger = |incarnation| Ledger::new(&cluster.names, incarnation, goal, template, observed.now);
        if let Some(incarnation) = self.incarnation_to_revive()? {
            return Ok(("revive the cluster from its volumes", self.revive(ledger(incarnation))?));
        }
        let incarnation = observed.surroundings.unused_incarnation.clone();
        if let Some(Ok(survey)) = &observed.survey {
            return Ok(("begin to adopt the source", self.take_over(survey.clone(), incarnation)?));
        }
        if self.has_retained_volumes() {
            return Ok(("make a new cluster from an old volume", self.salvage(ledger(incarnation))?));
        }
        if cluster.spec.takes_over {
            let refusal = observed.survey.clone().and_then(Result::err);
            return Err(Wait::SourceRefused(refusal.unwrap_or_else(|| "it has not been looked at".into())));
        }
        Ok(("found the cluster", self.start_afresh(ledger(incarnation))))
    }

    /// The ledger of the source as it runs.
    fn take_over(&self, survey: Survey, incarnation: Incarnation) -> Result<Ledger, Wait> {
        let (mut goal, template) = survey.running.goal(&self.situation.next_security(&survey.running)?);
        goal.authentication = self.situation.spec().wants_authentication();
        let adopted = survey.lasting_names();
        let mut members = survey.members;
        for member in &mut members {
            member.template = goal.template.clone();
            member.trusted = Some(goal.template.clone());
        }
        Ok(Ledger {
            adopted,
            formed: true,
            cluster_id: Some(survey.cluster_id),
            next: survey.next,
            members,
            source: Some(survey.source),
            ..Ledger::new(self.situation.names(), incarnation, goal, template, self.situation.observed.now)
        })
    }

    fn start_afresh(&self, mut ledger: Ledger) -> Ledger {
        let restore = &self.situation.spec().restore;
        ledger.restoring = restore.is_some();
        self.enrol_founders(&mut ledger);
        ledger
    }

    pub(super) fn enrol_founders(&self, ledger: &mut Ledger) {
        // Restored data makes a cluster of one, which then grows like any other.
        let founders = if ledger.restoring { ledger.goal.replicas.min(1) } else { ledger.goal.replicas };
        for number in ledger.next..ledger.next + founders {
            let name = self.situation.names().member(number);
            ledger.enrol(number, Member::new(name, Role::Voter, self.situation.observed.now));
        }
    }
}
