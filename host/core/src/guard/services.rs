//! The rules for the Services and the PodDisruptionBudget.

use super::{Check, Review, Verdict};
use crate::model::{Object, Routing};
use crate::{Pairs, quorum};

impl Review<'_> {
    /// A learner would refuse a client's requests, and another incarnation's member would take them.
    pub(super) fn route(self, routing: &Routing) -> Verdict {
        let stamp = self.situation.stamp();
        let allowed = if routing.headless { stamp.members() } else { stamp.voters() };
        let why = "a Service selects this incarnation's members, and for clients only its voters";
        self.require(Check::ServiceSelectsOurOwn, routing.selector == allowed, why)
    }

    pub(super) fn reselect(self, object: &Object) -> Verdict {
        self.ours(object)?;
        let is_taking_over = self.situation.ledger.is_taking_over();
        self.require(Check::SelectorsWaitForTakeover, !is_taking_over, "only the source's selector finds every Pod yet")
    }

    pub(super) fn budget(self, selector: &Pairs, min_available: usize) -> Verdict {
        let covers_voters = *selector == self.situation.stamp().voters();
        let keeps_majority = min_available >= quorum(self.view().voters().count());
        let why = "evictions could then cost the quorum";
        self.require(Check::BudgetKeepsMajority, covers_voters && keeps_majority, why)
    }
}
