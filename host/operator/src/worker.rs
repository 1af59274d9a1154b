//! One cluster's loop: observe, plan, act, report, and sleep until something changes.

use crate::act::{self, Actuator};
use crate::fleet::Bell;
use crate::observe::{Dialer, Objects, Sighting};
use crate::policies::Assignment;
use crate::{Context, events, status};
use anyhow::Result;
use futures::FutureExt;
use quorate_core::names::Names;
use quorate_core::observation::Observation;
use quorate_core::plan::Plan;
use quorate_core::report::Report;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tracing::Instrument;

/// How often a cluster at rest is probed. With the probes' deadline, this bounds how late status learns of an outage.
const AT_REST: Duration = Duration::from_secs(10);
const SOONEST: Duration = Duration::from_millis(200);
/// After so many passes in a row that each wrote something, someone is undoing the writes: slow down.
const LONGEST_STREAK: u32 = 40;

struct Worker {
    context: Arc<Context>,
    names: Names,
    dialer: Dialer,
    warnings: events::Warnings,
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

pub async fn run(context: Arc<Context>, names: Names, bell: Arc<Bell>) {
    let span = tracing::info_span!("cluster", name = %names);
    let (dialer, warnings) = Default::default();
    let mut worker = Worker { context: context.clone(), names: names.clone(), dialer, warnings, streak: 0 };
    let mut last_activity = Instant::now();
    loop {
        bell.notified().now_or_never();
        let started = Instant::now();
        let pass = AssertUnwindSafe(worker.pass().instrument(span.clone())).catch_unwind().await;
        let pass = pass.unwrap_or_else(|_| Err(anyhow::anyhow!("the pass panicked")));
        context.metrics.passed(started.elapsed(), pass.is_ok());
        worker.streak = if matches!(pass, Ok(Pass::Wrote)) { worker.streak.saturating_add(1) } else { 0 };
        // Look again soon after something has happened, and ever more rarely while nothing does.
        let backing_off = (last_activity.elapsed() / 5).clamp(SOONEST, AT_REST);
        let pause = match pass {
            Ok(Pass::Gone) => {
                context.journal.forget(&names);
                context.metrics.forget(&names);
                if context.fleet.retire(&names, &bell) {
                    return;
                }
                continue;
            }
            Ok(Pass::Wrote) => {
                last_activity = Instant::now();
                tokio::time::sleep(if worker.streak > LONGEST_STREAK { AT_REST / 10 } else { Duration::ZERO }).await;
                continue;
            }
            Ok(Pass::Waiting) => backing_off,
            Ok(Pass::AtRest) => AT_REST,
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

impl Worker {
    async fn pass(&mut self) -> Result<Pass> {
        let context = self.context.clone();
        // A pass from the caches finds out, for free, whether there is anything to do. Just after a write there is.
        let mut live = self.streak > 0;
        let (sighting, assignment, mut plan, fixes) = loop {
            let objects = match live {
                true => Objects::read(&context.client, &self.names).await?,
                false => Objects::cached(&context.caches, &self.names),
            };
            let Some(objects) = objects else {
                act::release_strays(&context, &self.names).await?;
                return Ok(Pass::Gone);
            };
            let mut sighting = Sighting::new(&context, objects);
            let assignment = context.catalog.assign(&context.caches, &sighting.seen.cluster);
            let plan = self.plan(&mut sighting, &assignment).await?;
            let fixes = act::fixes(&sighting, &plan);
            if live || !plan.needs_live_reads && fixes.is_empty() {
                break (sighting, assignment, plan, fixes);
            }
            live = true;
        };

        let actuator = Actuator { client: &context.client, sighting: &sighting, dialer: &self.dialer };
        let fixed = actuator.fix(fixes, &mut plan.waits).await;
        actuator.work_through(&mut plan.agenda).await;
        let wrote = fixed || plan.agenda.outcomes.iter().any(|(_, result)| result.is_ok());

        let report = Report::new(&sighting.seen, &plan);
        context.journal.note(&self.names, &plan, &context.metrics);
        context.metrics.observe(&self.names, &plan, &report);
        let events = events::steps(&plan).chain(self.warnings.fresh(&plan)).collect();
        let ((), current) = tokio::join!(
            events::publish(&context, &sighting.seen.cluster, events),
            // After a write, what was seen is already out of date, and another pass follows at once.
            async {
                if wrote && self.streak % 8 != 7 {
                    Ok(false)
                } else {
                    status::publish(&context, &sighting, &plan, &report, &assignment).await
                }
            },
        );
        let settled = current? && report.ready.holds && plan.waits.is_empty() && plan.agenda.outcomes.is_empty();
        assignment.run_shadows(&context, &self.names, plan.consultations).await?;
        Ok(if wrote {
            Pass::Wrote
        } else if settled {
            Pass::AtRest
        } else {
            Pass::Waiting
        })
    }

    /// Policies run on the blocking threads: one that burns all its fuel must not stall the other clusters' I/O.
    async fn plan(&mut self, sighting: &mut Sighting, assignment: &Assignment) -> Result<Plan> {
        sighting.seen.probes = self.dialer.probe(sighting).await;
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
