//! The guard: whatever a policy says, it cannot cost quorum or data.
//!
//! It treats a bug and malice alike, shares no code with the policies, and refuses a decision whole. Only this module
//! can make an [`Approved`], and the actuator's [agenda](crate::agenda) takes nothing else.

mod actions;
mod writes;

use crate::Timestamp;
use crate::decision::Input;
use crate::situation::Situation;
use crate::snapshot::words;
use crate::step::Step;
use serde::{Deserialize, Serialize};

pub(crate) use actions::is_unrequested;

/// Seconds from the start of an observation for which a step that rests on it may be taken.
pub const SHELF_LIFE: u64 = 10;

words!(
    /// The rules, as docs/safety.md states them.
    Rule {
        #[default]
        Quorum = "quorum",
        OneChange = "one-change",
        CaughtUp = "caught-up",
        LeaderLast = "leader-last",
        MemberCap = "member-cap",
        VoterFloor = "voter-floor",
        DisruptionBudget = "disruption-budget",
        Ownership = "ownership",
        Data = "data",
        VotersOnly = "voters-only",
        LiveReads = "live-reads",
        /// An action names an observed member that it can apply to. Without that there is no request to make, so this
        /// is the one rule that a test cannot switch off.
        Applicable = "applicable",
    }
);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("refused ({rule}): {why}")]
pub struct Refusal {
    pub rule: Rule,
    pub why: String,
}

type Verdict = Result<(), Refusal>;

/// A step that has passed every rule.
#[derive(Clone, Debug)]
pub struct Approved {
    step: Step,
    observed: Timestamp,
}

impl Approved {
    pub fn step(&self) -> &Step {
        &self.step
    }

    pub(crate) fn is_fresh(&self, now: Timestamp) -> bool {
        now.saturating_sub(self.observed) <= SHELF_LIFE
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Guard {
    lapsed: Option<Rule>,
}

impl Guard {
    /// A guard with one rule switched off, to show that the simulator notices. Clippy forbids it outside such tests.
    pub fn without(rule: Rule) -> Self {
        Self { lapsed: Some(rule) }
    }

    pub(crate) fn approve(self, situation: Situation, input: &Input, step: Step) -> Result<Approved, Refusal> {
        self.require(Rule::LiveReads, situation.seen.live, || "it was planned from a cache".into())?;
        if let Some(action) = &step.action {
            self.judge_action(input, action)?;
            self.check_intent(situation, action)?;
        }
        step.writes.iter().try_for_each(|write| self.check_write(situation, &step, write))?;
        Ok(Approved { step, observed: situation.seen.now })
    }

    fn require(self, rule: Rule, holds: bool, why: impl FnOnce() -> String) -> Verdict {
        if holds || self.lapsed == Some(rule) { Ok(()) } else { Err(Refusal { rule, why: why() }) }
    }
}
