//! Storing segments, one at a time and in order, so that a death leaves no hole.

use super::cutter::Piece;
use super::state::Work;
use super::{RETRY_DELAY, Shipper};
use crate::format::SegmentName;
use crate::store::Store;
use anyhow::Result;
use bytes::Bytes;
use std::{convert::Infallible, time::Duration};
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep};

/// The interval cuts a segment only when all earlier ones are stored. So an outage leaves a few large ones to upload.
pub async fn run(shipper: &Shipper<'_>, interval: Duration) -> Infallible {
    let mut kept = None;
    let mut ticks = interval_at(Instant::now() + interval, interval);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let piece = tokio::select! {
            biased;
            piece = shipper.outbox.first() => piece,
            _ = ticks.tick() => {
                shipper.outbox.flush();
                continue;
            }
        };
        match piece {
            Piece::Segment(name, bytes) => {
                kept = Some(keep_trying(shipper, kept, name, &bytes).await);
                shipper.state.lock().stored(name);
            }
            Piece::SkipTo(revision) => shipper.state.lock().move_to(revision),
        }
        shipper.outbox.remove_first();
    }
}

/// A put that only seemed to fail does no harm, since the same name always has the same bytes.
async fn keep_trying(shipper: &Shipper<'_>, mut kept: Option<Store>, name: SegmentName, bytes: &Bytes) -> Store {
    loop {
        match put(shipper, kept.take(), name, bytes.clone()).await {
            Ok(store) => {
                shipper.state.lock().works(Work::Uploading);
                return store;
            }
            Err(error) => shipper.state.lock().failed(Work::Uploading, &error),
        }
        sleep(RETRY_DELAY).await;
    }
}

async fn put(shipper: &Shipper<'_>, kept: Option<Store>, name: SegmentName, bytes: Bytes) -> Result<Store> {
    let store = shipper.store(kept)?;
    store.put(&name.path(&shipper.origin.incarnation), bytes).await?;
    Ok(store)
}
