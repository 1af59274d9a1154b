//! One pass over one cluster. The operator runs it on Kubernetes and etcd, and the simulator on a model of them.
//!
//! It can be dropped at any `await`: that is a crash, which every step allows for.

use crate::Timestamp;
use crate::guard::{Approved, Permit};
use crate::model::{Cause, Membership, Observation, Outcome, Reads, Step, Write, WriteError};
use crate::plan::{Discovery, Plan, Planner};
use crate::report::Report;
use std::sync::Arc;

/// How many members are asked for the member list before the pass goes on without one.
pub const MOST_ASKED: usize = 3;

/// All the I/O of a pass.
pub trait Host {
    type Error;

    fn now(&self) -> Timestamp;

    /// Reads the cluster's objects and probes its members. None if it is another operator's.
    fn read(&mut self, reads: Reads) -> impl Future<Output = Result<Option<Observation>, Self::Error>>;

    /// Asks one member, which must have answered its probe, for a member list that a quorum has confirmed.
    fn list_members(&mut self, via: &str, reads: Reads) -> impl Future<Output = Option<Membership>>;

    /// With the policies that serve this cluster now.
    fn planner(&mut self, observed: &Observation) -> Planner;

    /// Runs work that calls policies, somewhere where one that burns all its fuel stalls nobody else.
    fn compute<T: Send + 'static>(
        work: impl FnOnce() -> T + Send + 'static,
    ) -> impl Future<Output = Result<T, Self::Error>>;

    /// Makes one write.
    fn write(&mut self, permit: Permit<'_>) -> impl Future<Output = Result<(), WriteError>>;

    /// Publishes status, events and metrics. Gives whether the stored status is now the true one.
    fn report(
        &mut self,
        observed: &Observation,
        plan: &Plan,
        outcomes: &[Outcome],
        report: &Report,
    ) -> impl Future<Output = Result<bool, Self::Error>>;
}

/// How a pass ended, which says when the next is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The cluster does not exist, or is another operator's.
    Gone,
    /// What was observed is out of date, so the next pass should follow at once.
    Wrote,
    Waiting,
    AtRest,
}

/// A pass from the caches finds out, for free, whether there is anything to do. If there is, it starts again.
pub async fn run<H: Host>(host: &mut H, mut reads: Reads) -> Result<Ending, H::Error> {
    loop {
        let Some((observed, planner, discovery)) = observe(host, reads).await? else { return Ok(Ending::Gone) };
        let plan = plan::<H>(&observed, planner, discovery).await?;
        if plan.needs_live_reads {
            reads = Reads::Live;
            continue;
        }
        let outcomes = act(host, plan.approved()).await;
        return report(host, &observed, &plan, &outcomes).await;
    }
}

/// Reads only. The discovery policy says whom to ask for the member list.
async fn observe<H: Host>(
    host: &mut H,
    reads: Reads,
) -> Result<Option<(Arc<Observation>, Planner, Discovery)>, H::Error> {
    let Some(observed) = host.read(reads).await? else { return Ok(None) };
    let planner = host.planner(&observed);
    let (discovery, mut observed, planner) =
        H::compute(move || (planner.discover(&observed), observed, planner)).await?;
    for member in discovery.dial.iter().filter(|member| observed.probes.contains_key(*member)).take(MOST_ASKED) {
        if let Some(membership) = host.list_members(member, reads).await {
            observed.membership = Some(membership);
            break;
        }
    }
    Ok(Some((Arc::new(observed), planner, discovery)))
}

/// No I/O: the policies, and then the guard.
async fn plan<H: Host>(observed: &Arc<Observation>, planner: Planner, discovery: Discovery) -> Result<Plan, H::Error> {
    let observed = observed.clone();
    H::compute(move || planner.plan(&observed, discovery)).await
}

/// The only writes. An error ends its step, and the others go on unless what they rest on may have changed.
async fn act(host: &mut impl Host, steps: &[Approved]) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    let mut changed = Changed::default();
    for approved in steps {
        if changed.outdates(approved.step()) {
            continue;
        }
        let mut result = Ok(());
        for write in 0..approved.step().writes.len() {
            // An operator that was frozen for too long gets no permit.
            let Some(permit) = approved.permit(write, host.now()) else { return outcomes };
            changed.ledger |= matches!(permit.write(), Write::StoreLedger { .. } | Write::ReleaseCluster(_));
            result = host.write(permit).await;
            if result.is_err() {
                break;
            }
        }
        changed.certificates |= approved.step().cause == Cause::Certificates && result.is_ok();
        outcomes.push(Outcome { step: approved.step().clone(), result });
    }
    outcomes
}

async fn report<H: Host>(
    host: &mut H,
    observed: &Observation,
    plan: &Plan,
    outcomes: &[Outcome],
) -> Result<Ending, H::Error> {
    let report = Report::new(observed, plan, outcomes);
    let status_is_current = host.report(observed, plan, outcomes, &report).await?;
    let has_nothing_to_do =
        report.ready.holds && plan.waits.is_empty() && plan.approved().is_empty() && !plan.awaits_logins;
    // cert-manager takes its time. And if admission rewrites the Certificate, every pass orders it again.
    let changed_something = |outcome: &Outcome| outcome.result.is_ok() && !outcome.step.only_asks_cert_manager();
    Ok(if outcomes.iter().any(changed_something) {
        Ending::Wrote
    } else if observed.cluster.gone && outcomes.iter().all(|outcome| outcome.fault().is_none()) {
        Ending::Gone
    } else if status_is_current && has_nothing_to_do {
        Ending::AtRest
    } else {
        Ending::Waiting
    })
}

/// What this pass's own writes may have changed since it was observed.
#[derive(Default)]
struct Changed {
    ledger: bool,
    certificates: bool,
}

impl Changed {
    fn outdates(&self, step: &Step) -> bool {
        match step.cause {
            // The goal names a stage of the certificates, and one that is already over would cost a rollout.
            Cause::Goal => self.ledger || self.certificates,
            Cause::Action { .. } | Cause::Upkeep | Cause::Certificates => self.ledger,
            Cause::Authentication
            | Cause::User(_)
            | Cause::Snapshot(_)
            | Cause::Schedule
            | Cause::Shipping
            | Cause::Verification => false,
        }
    }
}
