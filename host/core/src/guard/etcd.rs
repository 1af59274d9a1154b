//! The rules for requests to etcd.

use super::{Check, Review, Verdict};
use crate::model::{EtcdId, Request, Role, Write};

impl Review<'_> {
    pub(super) fn ask_voter(self, via: &str) -> Verdict {
        let is_voter = self.view().member(via).is_some_and(|member| member.role == Role::Voter);
        self.require(Check::RequestGoesToVoter, is_voter, "only a voter can take the request")
    }

    pub(super) fn request(self, write: &Write, via: &str, request: &Request) -> Verdict {
        match request {
            Request::AddLearner { .. } | Request::Promote(_) | Request::Remove(_) | Request::MoveLeader(_) => {
                self.require_action(write)
            }
            Request::Defragment => self.require_action(write).and(self.require_not_streaming(via)),
            Request::Compact { revision } => self.require_action(write).and(self.require_shipped(*revision)),
            Request::Disarm { id, .. } => self.disarm(*id),
            Request::UpdatePeer { id, peer_url } => self.update_peer(*id, peer_url),
            Request::EnableDowngrade { minor } => self.enable_downgrade(*minor),
            Request::CancelDowngrade => self.cancel_downgrade(),
        }
    }

    fn disarm(self, id: EtcdId) -> Verdict {
        let is_judged = self.step.action().is_some();
        let is_removed =
            self.situation.membership().is_some_and(|listed| listed.peers.iter().all(|peer| peer.id != id));
        self.require(Check::DisarmsOnlyForRemoved, is_judged || is_removed, format_args!("{id} may still be a member"))
    }

    /// etcd checks nothing here, and a wrong URL cuts the member off.
    fn update_peer(self, id: EtcdId, peer_url: &str) -> Verdict {
        let situation = self.situation;
        self.guard.quorate(self.view())?;
        // Some versions of etcd promote a learner whose URL is changed.
        let voter = situation.ledger.member_with_id(id).filter(|member| member.role == Role::Voter);
        let why = format_args!("{id} is not one of this cluster's voters");
        self.require(Check::ReaddressedIsVoter, voter.is_some(), why)?;
        let Some(voter) = voter else { return Ok(()) };
        let name = &voter.name;
        let is_as_recorded = peer_url == situation.ledger.peer_url(situation.names(), name);
        self.require(Check::PeerUrlIsAsRecorded, is_as_recorded, format_args!("{name} does not listen on {peer_url}"))?;
        let old_pod_runs = situation.has_pod_of_other_template(voter);
        self.require(Check::OldListenerHasStopped, !old_pod_runs, format_args!("{name} still listens on its old URL"))
    }

    /// It converts every member's data, which the version that they run may then refuse.
    fn enable_downgrade(self, minor: u32) -> Verdict {
        self.guard.quorate(self.view())?;
        let is_asked_for = self.situation.next_minor() == Some(minor);
        let why = format_args!("the spec does not ask for etcd 3.{minor}");
        self.require(Check::DowngradeIsAskedFor, is_asked_for, why)?;
        let newest = self.situation.quorate_probes().map(|probe| probe.version.minor).max();
        let is_one_down = newest.is_some_and(|newest| newest <= minor + 1);
        self.require(Check::DowngradeIsOneMinor, is_one_down, "etcd goes back by one minor version at a time")
    }

    /// Cancelling lets the data move on, and a member that has gone back could then not start.
    fn cancel_downgrade(self) -> Verdict {
        self.guard.quorate(self.view())?;
        let target = self.situation.downgrading_to();
        let is_asked_for = target.zip(self.situation.next_minor()).is_some_and(|(target, wanted)| wanted > target);
        let why = "the spec does not ask for a later version than the downgrade's";
        self.require(Check::CancelIsAskedFor, is_asked_for, why)
    }
}
