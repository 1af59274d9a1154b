//! The rules for changing the ledger. Whatever it says is later acted on with no policy asked.

use super::{Check, Review, Verdict};
use crate::model::{Action, Cause, Ledger, Member, Role, TemplateHash, Write, keys};

impl Review<'_> {
    pub(super) fn store_ledger(self, next: &Ledger, earlier: &[Write]) -> Verdict {
        let present = self.situation.ledger;
        let problem = next.check(self.situation.names()).err();
        self.require(Check::LedgerCanBeRead, problem.is_none(), problem.unwrap_or_default())?;

        let is_first = self.situation.observed.cluster.ledger.is_none();
        let starts_again = next.incarnation != present.incarnation || (present.formed && !next.formed);
        if is_first {
            self.found(next, earlier)
        } else if starts_again {
            self.start_again(next, earlier)
        } else if replaces_every_founder(present, next) {
            let why = "the founders may have formed a cluster";
            self.require(Check::FoundersHoldNoData, self.situation.has_too_many_founders(), why)
        } else {
            self.amend(next, earlier)
        }
    }

    fn found(self, first: &Ledger, earlier: &[Write]) -> Verdict {
        let needed = first.parent().map(|old| self.situation.approval_to_salvage(old));
        let given = self.situation.spec().recovery.as_ref().map(|recovery| &recovery.approval);
        self.require_approval(needed.is_none() || needed.as_ref() == given)?;
        self.found_on_backup(first)?;
        self.require_dry_run(earlier.first(), &first.goal.template)
    }

    fn start_again(self, next: &Ledger, earlier: &[Write]) -> Verdict {
        self.require_approval(self.situation.is_about_to_start_again())?;
        self.give_up_for_backup()?;
        self.require_dry_run(earlier.first(), &next.goal.template)
    }

    /// The same cluster goes on, and only what the step is for may change.
    fn amend(self, next: &Ledger, earlier: &[Write]) -> Verdict {
        let present = self.situation.ledger;
        let goal_may_change = self.step.cause == Cause::Goal || next.goal == present.goal;
        let none_is_dropped = present.members.iter().all(|member| next.member(&member.name).is_some());
        let members_may_change = next.members.iter().all(|member| self.accounts_for(member));
        let why = "it changes more of the ledger than the step accounts for";
        self.require(Check::LedgerMatchesStep, goal_may_change && none_is_dropped && members_may_change, why)?;

        let has_members_to_restart = next.members.iter().any(Member::is_in_etcd);
        if next.goal.template != present.goal.template && has_members_to_restart {
            self.require_dry_run(earlier.first(), &next.goal.template)?;
        }
        Ok(())
    }

    fn require_approval(self, is_approved: bool) -> Verdict {
        self.require(Check::NewIncarnationIsApproved, is_approved, "starting again takes a person's approval")
    }

    /// The copy wins over an older ledger, so it must never be ahead of the one that is stored, or fall behind.
    pub(super) fn copy_ledger(self, copy: Option<&str>) -> Verdict {
        let observed = self.situation.observed;
        let is_unchanged = copy == observed.config_map.as_ref().and_then(|map| map.ledger.as_deref());
        let is_stored =
            !observed.cluster.ledger_is_recalled && copy == observed.cluster.object.annotation(keys::LEDGER);
        self.require(Check::CopyIsOfStoredLedger, is_unchanged || is_stored, "only the stored ledger is copied")
    }

    /// Whether the step's action explains how the member differs from what has been learnt of it.
    fn accounts_for(self, next: &Member) -> bool {
        let is_action = |action: fn(String) -> Action| self.step.action() == Some(&action(next.name.clone()));
        let Some(present) = self.situation.ledger.member(&next.name) else {
            return self.step.action() == Some(&Action::AddLearner);
        };
        let keeps_identity = next.id == present.id && next.started == present.started && next.origin == present.origin;
        let template_may_change = next.template == present.template || is_action(Action::Restart);
        let owner_may_change = next.disowned == present.disowned || is_action(Action::Disown);
        let role_may_change = next.role == present.role || is_action(Action::Retire);
        keeps_identity && template_may_change && owner_may_change && role_may_change
    }

    /// Whatever must run next is tried on the API server before anything is given up for it.
    pub(super) fn require_dry_run(self, first: Option<&Write>, template: &TemplateHash) -> Verdict {
        let is_tried = matches!(first, Some(Write::TryPod { order, .. }) if order.hash == *template);
        self.require(Check::DryRunComesFirst, is_tried, "the API server must first accept the Pod in a dry run")
    }
}

fn replaces_every_founder(present: &Ledger, next: &Ledger) -> bool {
    let is_removed = |founder: &Member| next.member(&founder.name).is_some_and(|member| member.role == Role::Removed);
    let adds_members = next.members.len() > present.members.len();
    !present.formed && present.remaining_members().all(is_removed) && adds_members
}
