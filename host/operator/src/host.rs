//! The I/O of one pass, on real Kubernetes and etcd. The pass itself is [`quorate_core::pass`].

use crate::act::Actuator;
use crate::blocking;
use crate::clock;
use crate::context::Context;
use crate::fair::{self, FairQueue, Slot};
use crate::observe::{Observer, Statuses, fleet_facts, platform_facts_problem};
use crate::policies::Assignment;
use crate::report::{Findings, Reporter};
use anyhow::{Context as _, Result, ensure};
use quorate_api::cluster_status::EtcdClusterStatus;
use quorate_core::Timestamp;
use quorate_core::guard::Permit;
use quorate_core::model::{Action, Health, Membership, Names, Observation, Outcome, Reads, Wait, WriteError};
use quorate_core::pass::Host;
use quorate_core::plan::{Plan, Planner};
use quorate_core::report::Report;

/// Approved writes wait in no queue. So new clusters queue for the passes that write, or a crowd of them would keep the
/// API server too busy for a repair.
static FOUNDING: FairQueue = FairQueue::new(6);

/// What is kept from one pass to the next. Losing it costs only time.
#[derive(Default)]
pub struct Memory {
    observer: Observer,
    reporter: Reporter,
    /// When the next certificate falls due.
    pub next_renewal: Option<Timestamp>,
    /// Whether the pass found its rollout waiting for a turn. The worker takes it after each pass.
    pub is_queued: bool,
    /// The last pass left some users' credentials untried.
    pub awaits_logins: bool,
}

impl Memory {
    pub fn hang_up(&mut self) {
        self.observer.dialer.hang_up();
    }
}

pub struct ClusterHost<'a> {
    context: &'a Context,
    names: &'a Names,
    memory: &'a mut Memory,
    /// Status is to be written even if this pass's own writes have outdated it.
    status_is_overdue: bool,
    /// These two belong to the latest observation.
    statuses: Statuses,
    assignment: Option<Assignment>,
    /// Held until the pass ends.
    founding: Option<Slot>,
}

impl<'a> ClusterHost<'a> {
    pub fn new(context: &'a Context, names: &'a Names, memory: &'a mut Memory, status_is_overdue: bool) -> Self {
        Self {
            context,
            names,
            memory,
            status_is_overdue,
            statuses: Statuses::default(),
            assignment: None,
            founding: None,
        }
    }
}

impl Host for ClusterHost<'_> {
    type Error = anyhow::Error;

    fn now(&self) -> Timestamp {
        clock::now()
    }

    async fn read(&mut self, reads: Reads) -> Result<Option<Observation>> {
        if reads == Reads::Live && fair::is_for_new_cluster() && self.founding.is_none() {
            self.founding = Some(FOUNDING.acquire().await);
        }
        let Some((observed, statuses)) = self.memory.observer.observe(self.context, self.names, reads).await? else {
            return Ok(None);
        };
        check_assignable(self.context, &observed)?;
        self.statuses = statuses;
        self.memory.next_renewal = observed.credentials.installed.content.next_renewal(observed.now);
        Ok(Some(observed))
    }

    async fn list_members(&mut self, via: &str, reads: Reads) -> Option<Membership> {
        self.memory.observer.dialer.list_members(via, reads).await
    }

    fn planner(&mut self, observed: &Observation) -> Planner {
        self.assignment.insert(assign(self.context, observed)).planner.clone()
    }

    async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
        Ok(blocking::run(work).await?)
    }

    async fn write(&mut self, permit: Permit<'_>) -> Result<(), WriteError> {
        let write = permit.write();
        self.memory.observer.note_write(write);
        let observer = &self.memory.observer;
        let actuator = Actuator {
            client: &self.context.client,
            names: self.names,
            dialer: &observer.dialer,
            keyring: observer.keyring(),
        };
        // Boxed, since most passes write nothing and need no room for it.
        Box::pin(actuator.write(permit)).await?;
        self.memory.observer.note_success(write);
        Ok(())
    }

    async fn report(
        &mut self,
        observed: &Observation,
        plan: &Plan,
        outcomes: &[Outcome],
        report: &Report,
    ) -> Result<bool> {
        let context = self.context;
        let assignment = self.assignment.take().context("no policies were assigned")?;
        let taken: Vec<_> = outcomes.iter().filter(|outcome| outcome.result.is_ok()).collect();
        if taken.iter().any(|outcome| matches!(outcome.step.action(), Some(Action::Restart(_)))) {
            context.turns.renew(self.names);
        }
        self.memory.awaits_logins = plan.awaits_logins;
        self.memory.is_queued = plan.waits.iter().any(|wait| matches!(wait, Wait::Queued));
        let findings = Findings { observed, statuses: &self.statuses, assignment: &assignment, plan, outcomes, report };
        let has_bad_news = has_bad_news(&self.statuses.of_cluster, plan);
        let write_status = taken.is_empty() || self.status_is_overdue || has_bad_news;
        let status_is_current = self.memory.reporter.report(context, findings, write_status).await;
        let Plan { consultations, questions, .. } = plan;
        let shadowed =
            assignment.run_shadows(&context.journal, &context.metrics, self.names, consultations, questions).await?;
        let is_idle = plan.waits.is_empty() && plan.approved().is_empty();
        context.catalog.note(self.names, &assignment, consultations.iter().chain(&shadowed).collect(), is_idle);
        status_is_current
    }
}

/// Whether the stored status calls a member healthy that is not. In an outage the next pass can take seconds.
fn has_bad_news(stored: &EtcdClusterStatus, plan: &Plan) -> bool {
    let mut called_healthy = stored.members.iter().filter(|member| member.status.health == Health::Healthy.as_str());
    called_healthy.any(|member| plan.view.member(&member.name).is_some_and(|now| !now.is_healthy()))
}

pub fn check_assignable(context: &Context, observed: &Observation) -> Result<()> {
    let namespace = &observed.cluster.names.namespace;
    let labels = &observed.cluster.object.metadata.labels;
    ensure!(
        observed.cluster.gone || context.catalog.can_assign(&context.caches, namespace, labels),
        "the namespace {namespace} has not been seen yet, and its labels choose this cluster's policies"
    );
    Ok(())
}

/// The policies that serve the cluster now.
pub fn assign(context: &Context, observed: &Observation) -> Assignment {
    let cluster = &observed.cluster;
    let labels = &cluster.object.metadata.labels;
    let mut assignment = context.catalog.assign(&context.caches, &cluster.names.namespace, labels);
    assignment.inform_gates(|namespace, labels| fleet_facts(context, namespace, labels));
    if let Some(why) = platform_facts_problem(context) {
        assignment.fail_gates(&why);
    }
    assignment
}
