//! Publishing what a pass has found and done: status, events, metrics and the decision log.

mod backups;
mod events;
mod findings;
mod holds;
mod status;
mod users;

pub use findings::Findings;

use crate::context::Context;
use crate::metrics::Series;
use anyhow::{Result, ensure};
use events::{Event, Warnings};
use holds::Announcements;
use std::time::Instant;

/// What has been published of one cluster.
#[derive(Default)]
pub struct Reporter {
    warnings: Warnings,
    holds: Announcements,
    series: Series,
}

impl Reporter {
    /// Gives whether the cluster's stored status is now the true one.
    pub async fn report(&mut self, context: &Context, findings: Findings<'_>, write_status: bool) -> Result<bool> {
        let Findings { observed, plan, outcomes, report, .. } = findings;
        let cluster = &observed.cluster;
        if !report.snapshots.is_empty() {
            Box::pin(status::publish_snapshots(context, findings)).await;
        }
        let users_are_current = Box::pin(users::publish(context, findings)).await;
        if cluster.gone {
            // Its worker ends with a pass that succeeds.
            ensure!(users_are_current, "not every EtcdUser has been told yet that it has no cluster");
            for wait in &report.waits {
                tracing::warn!("{wait}");
            }
            return Ok(true);
        }
        let status = status::compose(context, findings);
        context.journal.note(observed, plan, outcomes, &context.metrics);
        let shipping = report.backups.as_ref().and_then(|backups| backups.shipping.as_ref());
        context.metrics.observe(&mut self.series, &cluster.names, &plan.view, &status, shipping);
        let events = self.new_events(findings);
        let publish_status =
            async { if write_status { status::publish(context, findings, &status).await } else { Ok(false) } };
        let ((), is_current) = tokio::join!(events::publish(context, cluster, events), publish_status);
        Ok(is_current? && users_are_current)
    }

    fn new_events(&mut self, Findings { plan, outcomes, report, .. }: Findings) -> Vec<Event> {
        let mut events = Vec::new();
        // A pass that is busy with other work, such as making a Pod again, may have asked no gate.
        let tells_what_is_held = outcomes.is_empty() || !plan.questions.is_empty();
        if tells_what_is_held {
            events.extend(self.holds.fresh(&report.holds, Instant::now()));
        }
        events.extend(events::steps(plan, outcomes));
        events.extend(self.warnings.fresh(report));
        events
    }
}
