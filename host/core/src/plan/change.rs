//! The one disruptive step of a pass: which action it is, and the writes that carry it out.

use super::Pass;
use super::adoption::Withheld;
use crate::decision::{Action, Hook};
use crate::guard::is_unrequested;
use crate::ledger::{Intent, Ledger, Seat};
use crate::observation::Phase;
use crate::quorum;
use crate::situation::Situation;
use crate::snapshot::{Health, Member, NO_SPACE, Ownership, Role, Snapshot};
use crate::step::{Request, Step, Write};
use crate::wait::Wait;

impl Pass<'_> {
    pub(super) fn change(&mut self, withheld: &Withheld) {
        let ledger = self.situation.ledger;
        if ledger.goal.replicas == 0 {
            return;
        }
        if let Some(intent) = &ledger.intent {
            return self.finish(intent);
        }
        if let Some(step) = self.readdress().or_else(|| self.clear_stale_alarm()) {
            return self.propose(step);
        }
        // Disowning comes first, so that nothing is created while too many are owned.
        let action = self.ask(Hook::Disowning).or_else(|| self.ask(Hook::Membership));
        let action = action.or_else(|| self.next_join(withheld)).or_else(|| self.next_restart());
        if let Some(action) = action.or_else(|| self.ask(Hook::Maintenance)) {
            self.propose(self.begin(action));
        }
    }

    /// Tells etcd of a voter that has been restarted to listen with or without TLS. Its peers cannot dial it until
    /// then, so this comes before the next restart.
    fn readdress(&self) -> Option<Step> {
        let situation @ Situation { ledger, .. } = self.situation;
        let old_pod_runs = |seat: &Seat| {
            situation.pod(&seat.name).is_some_and(|pod| pod.revision != seat.revision && !pod.object.deleting)
        };
        let seat = ledger
            .seats
            .iter()
            .find(|seat| seat.role == Role::Voter && situation.is_misaddressed(seat) && !old_pod_runs(seat))?;
        let peer_url = ledger.peer_url(situation.names(), &seat.name);
        let (summary, request) =
            (format!("move {} to {peer_url}", seat.name), Request::UpdatePeer { id: seat.id?, peer_url });
        self.input.snapshot.is_quorate().then(|| Step::new(summary, [self.etcd(request, Some(&seat.name))]))
    }

    /// An alarm outlives the member that raised it. ID 0 means that etcd could not tell who is at fault.
    fn clear_stale_alarm(&self) -> Option<Step> {
        let membership = self.situation.membership().filter(|_| self.input.snapshot.is_quorate())?;
        let mut alarms = self.situation.quorate_probes().flat_map(|probe| &probe.alarms);
        let (id, alarm) =
            alarms.find(|(id, _)| id.0 != 0 && membership.peers.iter().all(|peer| peer.id != *id))?.clone();
        Some(Step::new(
            format!("disarm the {alarm} alarm of a removed member"),
            [self.etcd(Request::Disarm { id, alarm }, None)],
        ))
    }

    /// A repair never waits for other clusters.
    fn next_restart(&mut self) -> Option<Action> {
        let action = self.ask(Hook::Rollout)?;
        let is_repair = matches!(&action, Action::Restart(name) if self.is(name, |it| it.health == Health::Unhealthy));
        if self.situation.seen.queued && !is_repair {
            self.wait(Wait::Queued);
            return None;
        }
        Some(action)
    }

    fn ask(&mut self, hook: Hook) -> Option<Action> {
        let (policy, decision) = self.consult(hook, &self.input.clone())?;
        if decision.action != Action::Wait {
            return Some(decision.action);
        }
        if has_work(hook, &self.input.snapshot) {
            self.wait(Wait::PolicyWaits { hook, policy, reason: decision.reason });
        }
        None
    }

    /// The pending member that can now be added to etcd.
    fn next_join(&mut self, withheld: &Withheld) -> Option<Action> {
        let (situation, snapshot) = (self.situation, self.input.snapshot.clone());
        let member = snapshot.owned().find(|member| member.role == Role::Pending)?.name.clone();
        let (voters, healthy) = (snapshot.voters().count(), snapshot.healthy_voters().count());
        let condition = if withheld.contains(&member) || !situation.has_disk(situation.ledger.seat(&member)?) {
            "its objects are in place"
        } else if !snapshot.is_quorate() || healthy < voters.min(quorum(voters + 1)) {
            "enough voters are healthy"
        } else if self.has_moved_past_goal() {
            "etcd has gone back to the version that it is to run"
        } else {
            return Some(Action::Join(member));
        };
        self.wait(Wait::JoinPending { member, condition });
        None
    }

    /// Tries a recorded step again, if it is still safe. Its request is idempotent, and may have been lost.
    fn finish(&mut self, intent: &Intent) {
        self.wait(Wait::Underway(intent.action.clone()));
        // etcd finishes a defragmentation even when its caller has given up, and a second would stall it again.
        let is_costly = matches!(intent.action, Action::Defragment(_));
        if is_costly || self.situation.seen.now.saturating_sub(intent.at) > Intent::RETRY_FOR {
            return;
        }
        // It has been paid for already.
        let mut input = self.input.clone();
        std::sync::Arc::make_mut(&mut input.snapshot).cluster.disruptions_left += 1;
        let action = intent.action.clone();
        if self.planner.guard.judge_action(&input, &action).is_ok() {
            let step = Step::new(action.to_string(), self.trial(&action).into_iter().chain(self.deed(&action)));
            self.propose_for(&input, Step { action: Some(action), ..step });
        }
    }

    /// Every step is the same three writes, where it has them: a dry run, the ledger, and the deed.
    fn begin(&self, action: Action) -> Step {
        let (now, deed) = (self.situation.seen.now, self.deed(&action));
        let mut ledger = self.ledger_after(&action);
        if is_unrequested(&self.input.snapshot, &action) {
            ledger.disruptions = ledger.recent_disruptions(now).chain([now]).collect();
        }
        if matches!(action, Action::Compact | Action::Disarm(_)) {
            // These disrupt nothing, and are recorded only once they are known to have happened.
            let record = (ledger != *self.situation.ledger).then(|| Write::ledger(ledger));
            return Step {
                action: Some(action.clone()),
                ..Step::new(action.to_string(), deed.into_iter().chain(record))
            };
        }
        let ending = match &deed {
            Some(Write::Etcd { via, request: Request::Defragment }) => {
                self.situation.seen.probes.get(via).map(|it| it.db_size.to_string())
            }
            Some(Write::Delete { object, .. }) => Some(object.uid.clone()),
            Some(Write::Etcd { via, request: Request::MoveLeader(_) }) => Some(via.clone()),
            _ => None,
        };
        if ending.is_some() || matches!(deed, Some(Write::Etcd { .. } | Write::Disown(_))) {
            ledger.intent = Some(Intent { action: action.clone(), at: now, ending });
        }
        let writes = self.trial(&action).into_iter().chain([Write::ledger(ledger)]).chain(deed);
        Step { action: Some(action.clone()), ..Step::new(action.to_string(), writes) }
    }

    fn trial(&self, action: &Action) -> Option<Write> {
        let situation = self.situation;
        match action {
            Action::AddLearner => Some(situation.try_pod(&situation.names().member(situation.ledger.next))),
            Action::Restart(name) => Some(situation.try_pod(name)),
            _ => None,
        }
    }

    fn ledger_after(&self, action: &Action) -> Ledger {
        let ledger = self.situation.ledger;
        match action {
            Action::AddLearner => {
                let (mut next, name) = (ledger.clone(), self.situation.names().member(ledger.next));
                let seat = Seat { name, created: self.situation.seen.now, role: Role::Pending, ..Seat::default() };
                next.enrol(ledger.next, seat);
                next
            }
            Action::Disown(name) => ledger.with_seat(name, |seat| seat.disowned = true),
            Action::Retire(name) if self.is(name, |it| it.role == Role::Pending) => {
                ledger.with_seat(name, |seat| seat.role = Role::Removed)
            }
            Action::Restart(name) => ledger.with_seat(name, |seat| {
                seat.revision = ledger.goal.revision.clone();
                // If it was crashing on a template that had worked, the new one is not to blame either.
                if self.is(name, |it| it.problem.as_deref() == Some(Phase::CrashLoop.as_str()) && !it.on_trial) {
                    seat.trusted = Some(seat.revision.clone());
                }
            }),
            Action::Defragment(name) => ledger.with_seat(name, |seat| seat.compacted = false),
            Action::Compact => {
                let seats = ledger.seats.iter().map(|seat| Seat { compacted: true, ..seat.clone() }).collect();
                Ledger { compacted: self.input.snapshot.revision(), seats, ..ledger.clone() }
            }
            _ => ledger.clone(),
        }
    }

    fn deed(&self, action: &Action) -> Option<Write> {
        let (situation, snapshot) = (self.situation, &self.input.snapshot);
        let id = |name| snapshot.member(name)?.id;
        match action {
            Action::Disown(name) => {
                let object = &situation.member(name)?.object;
                object.owner.is_some().then(|| Write::Disown(object.clone()))
            }
            Action::Join(name) => Some(
                self.etcd(Request::AddLearner { peer_url: situation.ledger.peer_url(situation.names(), name) }, None),
            ),
            Action::Promote(name) => Some(self.etcd(Request::Promote(id(name)?), None)),
            Action::Retire(name) => Some(self.etcd(Request::Remove(id(name)?), Some(name))),
            Action::TransferLeadership(name) => {
                Some(Write::Etcd { via: snapshot.leader()?.name.clone(), request: Request::MoveLeader(id(name)?) })
            }
            Action::Defragment(name) => Some(Write::Etcd { via: name.clone(), request: Request::Defragment }),
            Action::Compact => Some(self.etcd(Request::Compact { revision: snapshot.revision()? }, None)),
            Action::Disarm(name) => Some(self.etcd(Request::Disarm { id: id(name)?, alarm: NO_SPACE.into() }, None)),
            Action::Restart(name) => {
                situation.pod(name).filter(|pod| !pod.object.deleting).map(|pod| Write::delete(&pod.object))
            }
            _ => None,
        }
    }

    /// Addresses a request to a healthy voter that stays, the leader if possible.
    pub(super) fn etcd(&self, request: Request, leaving: Option<&String>) -> Write {
        let voters = self.input.snapshot.healthy_voters();
        let via =
            voters.max_by_key(|voter| (Some(&voter.name) != leaving, voter.leader)).map(|voter| voter.name.clone());
        Write::Etcd { via: via.unwrap_or_default(), request }
    }

    fn is(&self, name: &str, test: impl FnOnce(&Member) -> bool) -> bool {
        self.input.snapshot.member(name).is_some_and(test)
    }
}

/// Whether a hook's wait is worth showing. At rest they all wait, and nobody needs to read why.
fn has_work(hook: Hook, snapshot: &Snapshot) -> bool {
    let owned = snapshot.owned().count();
    match hook {
        Hook::Disowning => owned > snapshot.desired() || snapshot.owned().any(|member| member.replace.is_some()),
        Hook::Membership => {
            let in_flux = |it: &Member| it.role != Role::Voter || it.ownership != Ownership::Owned;
            owned < snapshot.desired() || snapshot.members.iter().any(in_flux)
        }
        Hook::Maintenance => snapshot.is_full(),
        _ => snapshot.owned().any(|member| member.outdated && member.replace.is_none()),
    }
}
