//! Uses an object only if it is the claimant's own by UID, provably was, or is part of the source that the
//! spec names. A name proves nothing.

use crate::Snapshot;
use crate::adoption::{Action, Claim, Decision, Policy};
use serde::Deserialize;

/// The built-in adoption policy. It reads the same settings as `module: {builtin: {}}`.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Adoption {}

impl Policy for Adoption {
    fn decide(&self, snapshot: &Snapshot, Claim { claimant, candidate }: &Claim) -> Decision {
        if candidate.owner.as_ref().is_some_and(|owner| owner.uid == claimant.uid) {
            return Action::Keep.because(format!("it belongs to {}", claimant.name));
        }
        if candidate.from_source {
            return Action::Adopt.because("it is part of the source that the spec names");
        }
        if let Some(owner) = &candidate.owner
            && candidate.owner_exists
        {
            return Action::Refuse.because(format!("it belongs to {} {}", owner.kind, owner.name));
        }
        let Some(incarnation) = &candidate.incarnation else {
            return Action::Refuse.because("nothing shows that it was made for this cluster");
        };
        if *incarnation != snapshot.cluster.incarnation {
            let why = format!("it was left by an earlier cluster of this name (incarnation {incarnation})");
            return Action::Refuse.because(why);
        }
        let is_claimed_by_a_member = claimant.kind == "EtcdMember";
        if is_claimed_by_a_member && candidate.member.as_ref() != Some(&claimant.name) {
            return Action::Refuse.because("it was made for another member");
        }
        Action::Adopt.because("it was made for this very cluster and has lost its owner")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test;
    use crate::testing::*;

    /// The answer, which must be the same for a Pod and for a volume.
    fn answer(change: impl Fn(Claim) -> Claim) -> Action {
        let decide = |kind| Adoption::default().decide(&cluster(3), &change(claim(kind))).action;
        assert_eq!(decide("Pod"), decide("PersistentVolumeClaim"));
        decide("Pod")
    }

    #[test]
    fn keeps_its_own() {
        assert_eq!(answer(|claim| claim), Action::Keep);
    }

    #[test]
    fn refuses_what_an_earlier_member_of_the_same_name_left() {
        assert_eq!(answer(|claim| claim.left_by("earlier")), Action::Refuse);
    }

    #[test]
    fn refuses_what_has_no_owner() {
        assert_eq!(answer(Claim::unowned), Action::Refuse);
    }

    #[test]
    fn refuses_what_something_else_owns() {
        assert_eq!(answer(|claim| claim.owned_by("StatefulSet", "demo")), Action::Refuse);
    }

    #[test]
    fn takes_from_a_live_owner_only_what_the_spec_names() {
        let named = |mut claim: Claim| {
            claim.candidate.from_source = true;
            claim.owned_by("StatefulSet", "demo")
        };
        assert_eq!(answer(named), Action::Adopt);
    }

    #[test]
    fn adopts_its_own_after_a_restore_changed_every_uid() {
        assert_eq!(answer(|claim| claim.left_by("this")), Action::Adopt);
    }

    #[test]
    fn refuses_what_was_made_for_a_sibling() {
        let siblings = |mut claim: Claim| {
            claim.candidate.member = Some("demo-1".into());
            claim.left_by("this")
        };
        assert_eq!(answer(siblings), Action::Refuse);
    }
}
