//! Taking approved steps one write at a time. The caller does the I/O:
//!
//! ```text
//! while let Some(write) = agenda.next(now()) {
//!     agenda.record(send(write));
//! }
//! ```

use crate::Timestamp;
use crate::guard::Approved;
use crate::step::{Setback, Step, Write};
use crate::wait::Wait;
use std::collections::VecDeque;

#[derive(Clone, Debug, Default)]
pub struct Agenda {
    steps: VecDeque<Approved>,
    /// How many writes of the first step have succeeded.
    written: usize,
    /// The steps that were tried, and how each ended.
    pub outcomes: Vec<(Step, Result<(), Setback>)>,
}

impl Agenda {
    pub(crate) fn push(&mut self, step: Approved) {
        self.steps.push_back(step);
    }

    /// The step that the next write belongs to.
    pub fn current(&self) -> Option<&Step> {
        self.steps.front().map(Approved::step)
    }

    /// The write to make now. An operator that was frozen for too long gets none.
    pub fn next(&self, now: Timestamp) -> Option<&Write> {
        self.steps.front().filter(|step| step.is_fresh(now))?.step().writes.get(self.written)
    }

    /// A setback ends its step. The other steps go on, unless the ledger that they rest on may have changed.
    pub fn record(&mut self, result: Result<(), Setback>) {
        self.written += 1;
        let Some(step) = self.current().filter(|step| result.is_err() || self.written >= step.writes.len()) else {
            return;
        };
        let step = step.clone();
        let moved_on =
            step.writes[..self.written].iter().any(|it| matches!(it, Write::Ledger(_) | Write::ReleaseCluster));
        self.steps.drain(..if moved_on { self.steps.len() } else { 1 });
        self.written = 0;
        self.outcomes.push((step, result));
    }

    /// The setbacks that are worth reporting.
    pub fn failures(&self) -> impl Iterator<Item = Wait> {
        self.outcomes.iter().filter_map(|(step, result)| match result {
            Ok(()) | Err(Setback::Overtaken) => None,
            Err(setback) => Some(Wait::StepFailed { step: step.summary.clone(), setback: setback.clone() }),
        })
    }
}
