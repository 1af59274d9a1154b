//! Policies for unit tests, which have no sandbox.

use crate::model::{Action, Decision, Input};
use crate::policy::{Answer, Identity, Policy};
use std::sync::Arc;

/// For the adoption hook. It keeps what is the claimant's already, without which a new member never gets its volume.
#[derive(Default)]
pub struct KeepOwn(Arc<Identity>);

impl Policy for KeepOwn {
    fn identity(&self) -> &Arc<Identity> {
        &self.0
    }

    fn decide(&self, input: &Input) -> Answer {
        let claim = input.claim.as_ref().unwrap();
        let is_own = claim.candidate.owner.as_ref().is_some_and(|owner| owner.uid == claim.claimant.uid);
        let action = if is_own { Action::Keep } else { Action::Refuse };
        Answer::of(Decision::new(action, "by its owner"))
    }
}

/// Always decides the same.
pub struct Fixed(pub Arc<Identity>, pub Action);

impl Policy for Fixed {
    fn identity(&self) -> &Arc<Identity> {
        &self.0
    }

    fn decide(&self, _: &Input) -> Answer {
        Answer::of(Decision::new(self.1.clone(), "as always"))
    }
}
