//! That a step does what its action says and no more, and records it first.
//!
//! Judging the action is worth nothing otherwise: "restart demo-1" could delete the Pod of demo-2.

use super::{Check, Review, Verdict};
use crate::model::{Action, Alarm, Kind, Object, Reference, Request, TemplateHash, Write};

impl<'a> Review<'a> {
    pub(super) fn check_step(self, action: &Action) -> Verdict {
        let underway = self.situation.ledger.action_underway();
        let is_adoption = matches!(action, Action::Adopt | Action::Keep);
        let is_alone = is_adoption || underway.as_ref().is_none_or(|underway| underway == action);
        self.require(Check::NoOtherIntent, is_alone, "an earlier step may still be in flight")?;

        let needs_intent = !is_adoption && !matches!(action, Action::Compact | Action::Disarm(_));
        let mut recorded = underway;
        for write in &self.step.writes {
            if let Write::StoreLedger { ledger, .. } = write {
                recorded = ledger.action_underway();
            } else if !matches!(write, Write::TryPod { .. }) {
                let why = format_args!("{} is no part of `{action}`", write.kind());
                self.require(Check::WritesMatchAction, self.is_deed_of(action, write), why)?;
                let is_recorded = recorded.as_ref() == Some(action);
                let why = "the ledger must record it first";
                self.require(Check::IntentIsRecordedFirst, !needs_intent || is_recorded, why)?;
            }
        }
        if matches!(action, Action::Restart(_) | Action::AddLearner) {
            self.require_dry_run(self.step.writes.first(), self.template_to_run())?;
        }
        Ok(())
    }

    /// That of the member which the step adds, or else the goal's.
    fn template_to_run(self) -> &'a TemplateHash {
        let present = self.situation.ledger;
        let mut template = &present.goal.template;
        for write in &self.step.writes {
            if let Write::StoreLedger { ledger, .. } = write
                && let Some(added) = ledger.members.iter().find(|member| present.member(&member.name).is_none())
            {
                template = &added.template;
            }
        }
        template
    }

    /// For a write that is safe only as part of an action that has been judged.
    pub(super) fn require_action(self, write: &Write) -> Verdict {
        let why = format_args!("no action calls for {}", write.kind());
        self.require(Check::DeedHasAction, self.step.action().is_some(), why)
    }

    /// Whether this is the one write that the action comes to.
    fn is_deed_of(self, action: &Action, write: &Write) -> bool {
        let ledger = self.situation.ledger;
        let id = |name: &str| self.view().member(name).and_then(|member| member.id);
        let is = |object: &Object, kind, name: &str| object.kind == kind && object.name == name;
        let request = if let Write::Etcd { request, .. } = write { Some(request.clone()) } else { None };
        let requests = |expected: Option<Request>| expected.is_some() && request == expected;
        match action {
            Action::Adopt | Action::Keep => {
                matches!(write, Write::Adopt { object, owner, .. } if self.is_claim(object, owner))
            }
            Action::Disown(name) => matches!(write, Write::Disown(object) if is(object, Kind::Member, name)),
            Action::Restart(name) => {
                matches!(write, Write::Evict(pod) | Write::Delete { object: pod, force: false } if is(pod, Kind::Pod, name))
            }
            Action::Join(name) => {
                requests(Some(Request::AddLearner { peer_url: ledger.peer_url(self.situation.names(), name) }))
            }
            Action::Promote(name) => requests(id(name).map(Request::Promote)),
            Action::Retire(name) => requests(id(name).map(Request::Remove)),
            Action::TransferLeadership(name) => requests(id(name).map(Request::MoveLeader)),
            Action::Defragment(name) => {
                matches!(write, Write::Etcd { via, request: Request::Defragment } if via == name)
            }
            Action::Compact => requests(self.view().revision().map(|revision| Request::Compact { revision })),
            Action::Disarm(name) => requests(id(name).map(|id| Request::Disarm { id, alarm: Alarm::NoSpace })),
            Action::Wait | Action::Refuse | Action::Dial(_) | Action::AddLearner | Action::Allow | Action::Hold => {
                false
            }
        }
    }

    /// Whether these are the object and the claimant that the adoption was judged for.
    fn is_claim(self, object: &Object, owner: &Reference) -> bool {
        let Some(claim) = &self.input.claim else { return false };
        claim.candidate.kind == object.kind.as_str() && claim.candidate.name == object.name && claim.claimant == *owner
    }
}
