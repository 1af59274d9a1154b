//! The guard: whatever a policy or the planner says, it cannot cost quorum or data.
//!
//! It treats a bug and malice alike, shares no code with the policies, and refuses a step whole. Only this module can
//! make a [`Permit`], and a host makes no write without one.
//!
//! [`actions`] judges what a policy may decide, [`steps`] that a step does what its action says and no more, and
//! [`writes`] each write by itself. No `match` here has a default arm: a new write does not compile until it has a rule.

mod actions;
mod allowances;
mod backups;
mod checks;
mod credentials;
mod etcd;
mod ledger;
mod members;
mod network;
mod restores;
mod services;
mod steps;
mod takeover;
#[cfg(test)]
mod tests;
mod users;
mod writes;

pub(crate) use allowances::allowance_for;
pub use checks::{Check, Rule};

use crate::Timestamp;
use crate::model::{Input, Reads, SHELF_LIFE, Step, View, Write};
use crate::situation::Situation;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default)]
pub struct Guard {
    #[cfg(any(test, feature = "rule-switch"))]
    switched_off: Option<Switch>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("refused ({rule}): {why}")]
pub struct Refusal {
    pub rule: Rule,
    pub why: String,
}

type Verdict = Result<(), Refusal>;

/// A step that has passed every check.
#[derive(Clone, Debug)]
pub struct Approved {
    step: Step,
    observed: Timestamp,
}

/// Leave to make one write, now.
pub struct Permit<'a>(&'a Write);

/// One step under review.
#[derive(Clone, Copy)]
struct Review<'a> {
    guard: Guard,
    situation: Situation<'a>,
    input: &'a Input,
    step: &'a Step,
}

impl Guard {
    pub(crate) fn approve(self, situation: Situation, input: &Input, step: Step) -> Result<Approved, Refusal> {
        let is_live = situation.observed.reads == Reads::Live;
        self.require(Check::ReadsAreLive, is_live, || "it was planned from a cache".into())?;
        let review = Review { guard: self, situation, input, step: &step };
        if let Some(action) = step.action() {
            self.judge_action(input, action)?;
            review.check_step(action)?;
        }
        for (place, write) in step.writes.iter().enumerate() {
            review.check_write(write, &step.writes[..place])?;
        }
        Ok(Approved { step, observed: situation.observed.now })
    }

    fn require(self, check: Check, holds: bool, why: impl FnOnce() -> String) -> Verdict {
        #[cfg(any(test, feature = "rule-switch"))]
        let holds = holds || self.switched_off.is_some_and(|switch| switch.covers(check));
        if holds { Ok(()) } else { Err(Refusal { rule: check.rule(), why: why() }) }
    }
}

impl<'a> Review<'a> {
    fn view(self) -> &'a View {
        &self.input.view
    }

    fn require(self, check: Check, holds: bool, why: impl std::fmt::Display) -> Verdict {
        self.guard.require(check, holds, || why.to_string())
    }
}

impl Approved {
    pub fn step(&self) -> &Step {
        &self.step
    }

    /// For the write at this place in the step. None once what was observed is too old to act on.
    pub(crate) fn permit(&self, place: usize, now: Timestamp) -> Option<Permit<'_>> {
        if now.saturating_sub(self.observed) > SHELF_LIFE {
            return None;
        }
        self.step.writes.get(place).map(Permit)
    }
}

impl<'a> Permit<'a> {
    pub fn write(&self) -> &'a Write {
        self.0
    }
}

/// What a test has switched off, to show that it is needed.
#[cfg(any(test, feature = "rule-switch"))]
#[derive(Clone, Copy, Debug)]
pub enum Switch {
    Rule(Rule),
    Check(Check),
}

#[cfg(any(test, feature = "rule-switch"))]
impl Switch {
    pub fn off(self) -> Guard {
        Guard { switched_off: Some(self) }
    }

    fn covers(self, check: Check) -> bool {
        match self {
            Self::Rule(rule) => check.rule() == rule,
            Self::Check(only) => check == only,
        }
    }
}
