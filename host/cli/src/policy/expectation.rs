//! `quorate policy eval --expect`: the action that a policy is to decide.

use crate::output::Usage;
use quorate_core::model::{Action, Hook};
use quorate_core::text::printable;
use quorate_simulator::check::{self, Unmeetable};
use std::fmt;

pub struct Expectation(check::Expectation);

impl Expectation {
    /// Refuses one that no policy of this hook could meet.
    pub fn parse(text: &str, hook: Hook) -> Result<Self, Usage> {
        let actions = check::Expectation::actions_of(hook);
        let why = match check::Expectation::parse(text, actions) {
            Ok(expectation) => return Ok(Self(expectation)),
            Err(Unmeetable::NoSuchAction) => {
                format!("the {hook} hook has no such action: use {}", actions.join(" or "))
            }
            Err(Unmeetable::TooManyMembers(advice)) => advice,
        };
        Err(Usage(format!("--expect `{}`: {why}", printable(text, 200))))
    }

    pub fn is_met_by(&self, action: &Action) -> bool {
        self.0.is_met_by(action)
    }
}

impl fmt::Display for Expectation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
