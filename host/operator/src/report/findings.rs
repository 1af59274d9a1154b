//! All that there is to report of one pass.

use crate::observe::Statuses;
use crate::policies::Assignment;
use quorate_core::model::{Observation, Outcome};
use quorate_core::plan::Plan;
use quorate_core::report::Report;

#[derive(Clone, Copy)]
pub struct Findings<'a> {
    pub observed: &'a Observation,
    pub statuses: &'a Statuses,
    pub assignment: &'a Assignment,
    pub plan: &'a Plan,
    pub outcomes: &'a [Outcome],
    pub report: &'a Report,
}
