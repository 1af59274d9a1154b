//! One cluster's loop: observe, plan, act, report, and sleep until something changes.

use crate::act::{self, Actuator, Fitter};
use crate::backup::Taker;
use crate::credentials::Keeper;
use crate::kubernetes::{dynamic, timely};
use crate::observe::{Dialer, Objects, Sighting};
use crate::policies::Assignment;
use crate::{context::Context, events, metrics, status, takeover};
use anyhow::Result;
use futures::FutureExt;
use quorate_core::decision::Action;
use quorate_core::ledger::Remnant;
use quorate_core::names::Names;
use quorate_core::observation::Observation;
use quorate_core::plan::Plan;
use quorate_core::report::Report;
use quorate_core::step::Setback;
use quorate_core::wait::Wait;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tracing::Instrument;

/// How often a cluster at rest is probed. With the probes' deadline, this bounds how late status learns of an outage.
const AT_REST: Duration = Duration::from_secs(12);
/// Clusters at rest are probed in so many batches. A batch costs less than its clusters would one by one.
const BATCHES: u32 = 24;
const SOONEST: Duration = Duration::from_millis(200);
/// After so many passes in a row that each wrote something, someone is undoing the writes: slow down.
const LONGEST_STREAK: u32 = 40;
const SLOWED: Duration = Duration::from_secs(1);

struct Worker {
    context: Arc<Context>,
    names: Names,
    dialer: Dialer,
    keeper: Keeper,
    fitter: Fitter,
    warnings: events::Warnings,
    series: metrics::Series,
    /// What is left of an adopted source, and when that was looked for.
    remnants: Option<(Instant, Vec<Remnant>)>,
    /// How many passes in a row have written.
    streak: u32,
}

enum Pass {
    /// The cluster does not exist.
    Gone,
    Wrote,
    Waiting,
    AtRest,
}

pub async fn run(context: Arc<Context>, names: Names, bell: Arc<tokio::sync::Notify>) {
    let span = tracing::info_span!("cluster", name = %names);
    let (dialer, keeper, fitter, warnings, series, remnants, streak) = Default::default();
    let mut worker = Worker {
        context: context.clone(),
        names: names.clone(),
        dialer,
        keeper,
        fitter,
        warnings,
        series,
        remnants,
        streak,
    };
    let (mut last_activity, phase) = (Instant::now(), AT_REST / BATCHES * fastrand::u32(..BATCHES));
    loop {
        bell.notified().now_or_never();
        let started = Instant::now();
        // Boxed, so that a sleeping worker does not hold the room for a pass.
        let pass = AssertUnwindSafe(Box::pin(worker.pass().instrument(span.clone()))).catch_unwind().await;
        let pass = pass.unwrap_or_else(|_| Err(anyhow::anyhow!("the pass panicked")));
        context.metrics.passed(started.elapsed(), pass.is_ok());
        context.turns.release(&names, !matches!(pass, Ok(Pass::Gone | Pass::AtRest)));
        worker.streak = if matches!(pass, Ok(Pass::Wrote)) { worker.streak.saturating_add(1) } else { 0 };
        // Look again soon after something has happened, and ever more rarely while nothing does.
        let backing_off = (last_activity.elapsed() / 5).clamp(SOONEST, AT_REST);
        let pause = match pass {
            Ok(Pass::Gone) => {
                context.journal.forget(&names);
                if context.wakeups.retire(&names, &bell) {
                    return;
                }
                continue;
            }
            Ok(Pass::Wrote) => {
                last_activity = Instant::now();
                if worker.streak > LONGEST_STREAK {
                    tokio::time::sleep(SLOWED).await;
                }
                continue;
            }
            Ok(Pass::Waiting) => worker.keeper.limit(backing_off),
            Ok(Pass::AtRest) => worker.keeper.limit(until_batch(phase)),
            Err(error) => {
                tracing::warn!(parent: &span, "{error:#}");
                backing_off
            }
        };
        if tokio::time::timeout(pause, bell.notified()).await.is_ok() {
            last_activity = Instant::now();
        }
    }
}

/// By the clock, so that a fleet that woke together does not go on doing so.
fn until_batch(phase: Duration) -> Duration {
    let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default() + phase;
    AT_REST - Duration::from_millis((now.as_millis() % AT_REST.as_millis()) as u64)
}

impl Worker {
    async fn pass(&mut self) -> Result<Pass> {
        let context = self.context.clone();
        // A pass from the caches finds out, for free, whether there is anything to do. Just after a write there is.
        let mut live = self.streak > 0;
        let (sighting, assignment, mut plan, fixes) = loop {
            let objects = match live {
                true => Objects::read(&context, &self.names).await?,
                false => Objects::cached(&context.caches, &self.names),
            };
            let Some(objects) = objects else { return self.tidy_up().await.map(|()| Pass::Gone) };
            let mut sighting = self.observe(objects).await?;
            let assignment = context.catalog.assign(&context.caches, &sighting.seen.cluster);
            let plan = self.plan(&mut sighting, &assignment).await?;
            let fixes = self.fitter.fixes(&sighting, &plan, &self.keeper.fingerprint);
            if live || !plan.needs_live_reads && fixes.is_empty() {
                break (sighting, assignment, plan, fixes);
            }
            live = true;
        };

        let actuator = Actuator { context: &context, sighting: &sighting, dialer: &self.dialer };
        let fixed = actuator.fix(fixes, &mut plan.waits).await;
        actuator.work_through(&mut plan.agenda).await;
        let took = |wanted: fn(&Option<Action>) -> bool| {
            plan.agenda.outcomes.iter().any(|(step, result)| result.is_ok() && wanted(&step.action))
        };
        let stepped = took(|_| true);
        if took(|action| matches!(action, Some(Action::Restart(_)))) {
            context.turns.renew(&self.names);
        }
        let wrote = self.keep_password(&sighting, &mut plan).await || fixed || stepped;
        let backup = Taker { context: &context, names: &self.names, cluster: Some((&sighting, &plan, &self.dialer)) }
            .pass()
            .await;

        let report = Report::new(&sighting.seen, &plan);
        let findings =
            status::Findings { plan: &plan, report: &report, assignment: &assignment, keeper: &self.keeper, backup };
        let status = status::compose(&context, &sighting, findings);
        context.journal.note(&self.names, &plan, &context.metrics);
        context.metrics.observe(&mut self.series, &self.names, &plan.snapshot, &status);
        let events = events::steps(&plan).chain(self.warnings.fresh(&plan)).collect();
        let ((), current) = tokio::join!(
            events::publish(&context, &sighting.seen.cluster, events),
            // After a write, what was seen is already out of date, and another pass follows at once.
            async {
                if wrote && self.streak % 8 != 7 {
                    Ok(false)
                } else {
                    status::publish(&context, &sighting, &plan, &status).await
                }
            },
        );
        let settled = current? && report.ready.holds && plan.waits.is_empty() && plan.agenda.outcomes.is_empty();
        assignment.run_shadows(&context.journal, &context.metrics, &self.names, plan.consultations).await?;
        Ok(if wrote {
            Pass::Wrote
        } else if settled {
            Pass::AtRest
        } else {
            Pass::Waiting
        })
    }

    async fn observe(&mut self, objects: Objects) -> Result<Sighting> {
        let context = &self.context;
        self.keeper.refresh(context, &objects).await;
        let mut sighting = Sighting::new(context, objects, &self.keeper);
        let Sighting { seen, objects, .. } = &mut sighting;
        let Some(ledger) = objects.ledger() else {
            let to_adopt = objects
                .spec
                .as_ref()
                .ok()
                .filter(|spec| spec.adopts().is_some() && !spec.paused && !seen.cluster.deleting);
            if let Some((spec, Ok(security))) = to_adopt.map(|spec| (spec, self.keeper.security(spec, objects))) {
                seen.survey =
                    Some(takeover::first_ledger(context, seen, spec, security).await.map_err(|why| format!("{why:#}")));
            }
            return Ok(sighting);
        };
        if let Some(source) = ledger.source.as_ref().filter(|_| !seen.cluster.deleting) {
            if ledger.is_adopting() || self.remnants.as_ref().is_none_or(|(at, _)| at.elapsed() >= AT_REST) {
                let remnants = takeover::remnants(context, &self.names, source).await;
                // Afterwards this is only a watch, which must not hold up a repair.
                self.remnants =
                    Some((Instant::now(), if ledger.is_adopting() { remnants? } else { remnants.unwrap_or_default() }));
            }
            seen.remnants = self.remnants.iter().flat_map(|(_, found)| found.clone()).collect();
        }
        let is_outdated = ledger.seats.iter().any(|seat| seat.revision != ledger.goal.revision);
        seen.queued = is_outdated && !context.turns.reserve(&self.names);
        Ok(sighting)
    }

    /// Whether it changed anything.
    async fn keep_password(&mut self, sighting: &Sighting, plan: &mut Plan) -> bool {
        let cluster = &sighting.seen.cluster;
        let may_act =
            plan.snapshot.is_quorate() && !cluster.spec.paused && !cluster.deleting && !plan.ledger.is_adopting();
        let voter = plan.snapshot.healthy_voters().find_map(|voter| self.dialer.connection(&voter.name));
        let Some(voter) = voter.filter(|_| may_act) else { return false };
        self.keeper.keep_password(&self.context, cluster, &plan.ledger, voter).await.unwrap_or_else(|why| {
            plan.waits.push(Wait::StepFailed { step: "set up authentication".into(), setback: Setback::Failed(why) });
            false
        })
    }

    /// Sees to what a cluster has left behind, unless it exists and is another shard's.
    async fn tidy_up(&self) -> Result<()> {
        let (context, names) = (&self.context, &self.names);
        let clusters = dynamic::<quorate_api::EtcdCluster>(&context.client, Some(&names.namespace));
        if !context.options.cluster_selector.selects_all()
            && timely(clusters.get_metadata_opt(&names.cluster)).await?.is_some()
        {
            return Ok(());
        }
        Taker { context, names, cluster: None }.pass().await;
        act::release_strays(context, names).await
    }

    /// Policies run on the blocking threads: one that burns all its fuel must not stall the other clusters' I/O.
    async fn plan(&mut self, sighting: &mut Sighting, assignment: &Assignment) -> Result<Plan> {
        let probes = self.dialer.probe(sighting.routes(&self.context, &self.keeper), &self.keeper.passwords()).await;
        let answer = |(name, probe): (String, Result<_, _>)| {
            probe.inspect_err(|why| tracing::debug!("probe {name}: {why}")).ok().map(|it| (name, it))
        };
        sighting.seen.probes = probes.into_iter().filter_map(answer).collect();
        let planner = assignment.planner.clone();
        let discovery = off_thread(&mut sighting.seen, move |seen| planner.discover(seen)).await?;
        sighting.seen.membership = self.dialer.membership(&discovery.dial).await;
        let planner = assignment.planner.clone();
        off_thread(&mut sighting.seen, move |seen| planner.plan(seen, discovery)).await
    }
}

async fn off_thread<T: Send + 'static>(
    seen: &mut Observation,
    work: impl FnOnce(&Observation) -> T + Send + 'static,
) -> Result<T> {
    let lent = std::mem::take(seen);
    let (result, returned) = tokio::task::spawn_blocking(move || (work(&lent), lent)).await?;
    *seen = returned;
    Ok(result)
}
