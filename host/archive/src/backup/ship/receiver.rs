//! Waiting for a watch's responses, and giving up on one that brings none while etcd is ahead.
//!
//! Such a watch may be broken. More often etcd is still cutting a revision of very many keys into fragments.

use super::Shipper;
use crate::format::{self, Millis};
use anyhow::{Result, bail};
use futures::FutureExt;
use quorate_etcd::{Delivery, Events, Watch, Watched};
use std::time::Duration;
use tokio::time::timeout;

/// It doubles each time that it is not enough.
const FIRST_PATIENCE_SECONDS: u64 = 4;
const MOST_DOUBLINGS: u32 = 7;
/// Without fragments, the member puts up to 1,000 revisions into one message. That is safe only for a short backlog.
const SHORT_BACKLOG: Millis = 15_000;
const LARGEST_WHOLE_RESPONSE: usize = 16 << 20;
const MOST_BYTES_AT_ONCE: usize = 1 << 20;

#[derive(Default)]
pub struct Receiver {
    doublings: u32,
    next_delivery: Delivery,
}

/// Responses that have come together, so that their leases can be asked about together.
#[derive(Default)]
pub struct Batch {
    pub responses: Vec<Events>,
    pub bytes: usize,
    /// Why the watch has ended after them, if it has.
    pub end: Option<End>,
}

pub enum End {
    /// etcd has no history before this revision.
    Compacted(u64),
    Failed(quorate_etcd::Error),
}

impl Receiver {
    /// For the next watch.
    pub fn take_delivery(&mut self) -> Delivery {
        std::mem::take(&mut self.next_delivery)
    }

    pub fn reset_patience(&mut self) {
        self.doublings = 0;
    }

    /// `received` is the last whole revision so far.
    pub async fn receive(&mut self, shipper: &Shipper<'_>, watch: &mut Watch, received: u64) -> Result<Batch> {
        let mut seconds_behind = 0;
        while seconds_behind < FIRST_PATIENCE_SECONDS << self.doublings {
            if let Ok(first) = timeout(Duration::from_secs(1), watch.next()).await {
                return Ok(gather(first, watch));
            }
            let is_behind = shipper.state.lock().timeline.present() > Some(received);
            if is_behind {
                seconds_behind += 1;
            }
        }
        self.doublings = MOST_DOUBLINGS.min(self.doublings + 1);
        let last_caught_up = shipper.state.lock().timeline.nothing_after(received);
        let has_short_backlog = last_caught_up.is_some_and(|time| format::now() < time + SHORT_BACKLOG);
        if has_short_backlog {
            self.next_delivery = Delivery::Whole { limit: LARGEST_WHOLE_RESPONSE };
        }
        bail!("etcd has revisions after {received}, but its watch has brought none for {seconds_behind} s")
    }
}

fn gather(first: Result<Watched, quorate_etcd::Error>, watch: &mut Watch) -> Batch {
    let mut batch = Batch::default();
    let mut next = Some(first);
    while let Some(watched) = next {
        match watched {
            Ok(Watched::Events(events)) => {
                batch.bytes += events.bytes();
                batch.responses.push(events);
            }
            Ok(Watched::Compacted(revision)) => batch.end = Some(End::Compacted(revision)),
            Err(error) => batch.end = Some(End::Failed(error)),
        }
        let takes_more = batch.end.is_none() && batch.bytes < MOST_BYTES_AT_ONCE;
        next = if takes_more { watch.next().now_or_never() } else { None };
    }
    batch
}
