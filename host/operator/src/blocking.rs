//! Running policies off the async threads, in fair shares.

use crate::fair::FairQueue;
use tokio::task::JoinError;

/// Fewer than the runtime has blocking threads, whose own queue is first come, first served.
static RUNNING: FairQueue = FairQueue::new(8);

pub async fn run<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, JoinError> {
    let slot = RUNNING.acquire().await;
    tokio::task::spawn_blocking(move || {
        // The work goes on even if its caller is cancelled, so it is the work that holds the slot.
        let _slot = slot;
        work()
    })
    .await
}
