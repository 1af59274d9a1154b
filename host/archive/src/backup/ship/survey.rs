//! Listing the archive, to know where to start, what can be restored, and whether a snapshot is needed.

use super::state::Work;
use super::{RETRY_DELAY, Shipper};
use crate::chain::{Runs, Snapshots};
use crate::format;
use crate::store::Store;
use anyhow::Result;
use quorate_core::model::NeedCause;
use std::{convert::Infallible, time::Duration};
use tokio::time::{Instant, sleep};

// How often snapshots are listed.
const WITH_NONE: Duration = Duration::from_secs(1);
const WHILE_NEEDED: Duration = Duration::from_secs(2);
const OTHERWISE: Duration = Duration::from_secs(60);
/// The log has many files, and is listed only to notice one that has gone.
const LOG_PERIOD: Duration = Duration::from_secs(3600);
const LOOK_FOR_NEW_CAUSE: Duration = Duration::from_millis(250);

pub async fn run(shipper: &Shipper<'_>) -> Infallible {
    let mut kept = None;
    let mut log_due = Instant::now();
    loop {
        let listed = list(shipper, kept.take(), &mut log_due).await;
        // A need is reported only after a listing, or a snapshot that is there already would be taken again.
        shipper.state.lock().report_cause(format::now());
        match listed {
            Ok(store) => {
                kept = Some(store);
                shipper.state.lock().works(Work::Listing);
                wait_until_due(shipper).await;
            }
            Err(error) => {
                shipper.state.lock().failed(Work::Listing, &error);
                sleep(RETRY_DELAY).await;
            }
        }
    }
}

/// The log comes first. Whichever snapshot let its start be pruned is then sure to be seen too.
async fn list(shipper: &Shipper<'_>, kept: Option<Store>, log_due: &mut Instant) -> Result<Store> {
    let store = shipper.store(kept)?;
    let incarnation = &shipper.origin.incarnation;
    if Instant::now() >= *log_due {
        shipper.state.lock().begin_listing_log();
        let runs = Runs::read(&store, incarnation).await;
        shipper.state.lock().end_listing_log(runs.as_ref().ok().cloned());
        runs?;
        *log_due = Instant::now() + LOG_PERIOD;
    }
    let mut snapshots = Snapshots::read(&store, incarnation).await?.whole;
    snapshots.retain(|record| record.description.origin.uid == shipper.origin.uid);
    let mut state = shipper.state.lock();
    let one_was_pruned = state.snapshots.iter().flatten().any(|known| !snapshots.contains(known));
    if one_was_pruned {
        // The start of the log goes just after it.
        *log_due = (*log_due).min(Instant::now() + OTHERWISE);
    }
    state.listed_snapshots(snapshots);
    Ok(store)
}

async fn wait_until_due(shipper: &Shipper<'_>) {
    let period = match shipper.state.lock().cause() {
        Some(NeedCause::First) => WITH_NONE,
        Some(NeedCause::Gap { .. } | NeedCause::Users) => WHILE_NEEDED,
        None => OTHERWISE,
    };
    let due = Instant::now() + period;
    while Instant::now() < due && !shipper.state.lock().has_new_cause() {
        sleep(LOOK_FOR_NEW_CAUSE).await;
    }
}
