//! The I/O of a pass in a forecast. Unlike the simulated operator's, it never fails and nothing judges it.

use super::policies::Holds;
use super::steps::Steps;
use crate::world::World;
use quorate_core::Timestamp;
use quorate_core::guard::Permit;
use quorate_core::model::{Credentials, Membership, Observation, Outcome, PodOrder, Reads, Usage, Write, WriteError};
use quorate_core::pass::Host;
use quorate_core::plan::{Plan, Planner};
use quorate_core::report::Report;
use std::convert::Infallible;

pub struct QuietHost {
    pub world: World,
    planner: Planner,
    holds: Holds,
    /// As it last read them.
    credentials: Credentials,
    began: Timestamp,
    pub passes: usize,
    /// That of the last pass.
    pub report: Report,
    pub steps: Steps,
    pub dry_runs: Vec<(PodOrder, Option<Usage>)>,
}

impl QuietHost {
    pub fn new(world: World, planner: Planner, holds: Holds) -> Self {
        Self {
            began: world.now,
            steps: Steps::new(world.serves_clients()),
            world,
            planner,
            holds,
            credentials: Credentials::default(),
            passes: 0,
            report: Report::default(),
            dry_runs: Vec::new(),
        }
    }

    /// Seconds since the last step that is worth telling of.
    pub fn quiet_for(&self) -> u64 {
        self.world.now - self.steps.last_taken.unwrap_or(self.began)
    }
}

impl Host for QuietHost {
    type Error = Infallible;

    fn now(&self) -> Timestamp {
        self.world.now
    }

    async fn read(&mut self, reads: Reads) -> Result<Option<Observation>, Infallible> {
        self.passes += 1;
        let observed = self.world.observe(&self.world.api, reads);
        self.credentials = observed.credentials.clone();
        Ok(Some(observed))
    }

    async fn list_members(&mut self, via: &str, _: Reads) -> Option<Membership> {
        self.world.list_members(via, &self.credentials)
    }

    fn planner(&mut self, _: &Observation) -> Planner {
        self.planner.clone()
    }

    async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Infallible> {
        Ok(work())
    }

    async fn write(&mut self, permit: Permit<'_>) -> Result<(), WriteError> {
        if let Write::TryPod { order, replaces } = permit.write() {
            let mut earlier = self.dry_runs.iter();
            let is_repeat =
                earlier.any(|(tried, freed)| tried.hash == order.hash && freed.is_some() == replaces.is_some());
            if !is_repeat {
                self.dry_runs.push((PodOrder::clone(order), replaces.clone()));
            }
        }
        self.world.apply(permit.write(), &self.credentials)
    }

    async fn report(
        &mut self,
        observed: &Observation,
        _: &Plan,
        outcomes: &[Outcome],
        report: &Report,
    ) -> Result<bool, Infallible> {
        let holds = self.holds.take();
        for outcome in outcomes.iter().filter(|outcome| outcome.result.is_ok()) {
            self.steps.note(observed.now, self.world.etcd.raft.voters().count(), &outcome.step, &holds);
        }
        self.world.store_statuses(observed, report);
        self.report = report.clone();
        Ok(true)
    }
}
