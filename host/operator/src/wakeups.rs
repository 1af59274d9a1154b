//! Telling a cluster's worker that there is something to look at.
//!
//! No wakeup is lost. One that comes during a pass is kept until the pass ends, and one for a cluster that has no worker
//! makes that cluster an arrival, for which the fleet starts one.

use futures::FutureExt;
use parking_lot::Mutex;
use quorate_core::model::Names;
use std::{collections::BTreeMap, sync::Arc};
use tokio::sync::{Notify, watch};

#[derive(Default)]
pub struct Wakeups {
    state: Mutex<State>,
    arrived: Notify,
    everyone: watch::Sender<()>,
}

#[derive(Default)]
struct State {
    /// Each of these clusters has a worker, or is among the arrivals.
    clusters: BTreeMap<Names, Arc<Notify>>,
    arrivals: Vec<Arrival>,
}

/// A cluster that needs a worker.
pub struct Arrival {
    pub names: Names,
    /// What its worker waits on.
    pub wakeup: Arc<Notify>,
}

impl Wakeups {
    /// Has the cluster looked at again, now or as soon as its present pass ends.
    pub fn wake(&self, names: Names) {
        let mut state = self.state.lock();
        if let Some(wakeup) = state.clusters.get(&names) {
            wakeup.notify_one();
            return;
        }
        let wakeup = Arc::new(Notify::new());
        wakeup.notify_one();
        state.clusters.insert(names.clone(), wakeup.clone());
        state.arrivals.push(Arrival { names, wakeup });
        self.arrived.notify_one();
    }

    /// For a change that concerns every cluster. In a large fleet, those at rest leave it to their next pass: thousands
    /// of passes at once would hold up repairs.
    pub fn wake_all(&self) {
        self.everyone.send_replace(());
    }

    /// What a worker waits on, to hear of [`Self::wake_all`].
    pub fn for_all(&self) -> watch::Receiver<()> {
        self.everyone.subscribe()
    }

    /// Waits for clusters that need a worker, and gives each one once. Cancelling it loses none.
    pub async fn arrivals(&self) -> Vec<Arrival> {
        self.arrived.notified().await;
        std::mem::take(&mut self.state.lock().arrivals)
    }

    /// Whether the cluster's worker may end. It may not if the cluster has been woken meanwhile.
    pub fn retire(&self, names: &Names, wakeup: &Notify) -> bool {
        // Under the lock that waking takes, so that no wakeup falls between the check and the removal.
        let mut state = self.state.lock();
        let was_woken = wakeup.notified().now_or_never().is_some();
        if was_woken {
            return false;
        }
        state.clusters.remove(names);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cluster_has_one_worker_which_ends_only_when_no_wakeup_is_left() {
        let wakeups = Wakeups::default();
        let names = Names::new("default", "demo");
        let arrivals = || wakeups.arrivals().now_or_never().unwrap_or_default();

        wakeups.wake(names.clone());
        let wakeup = arrivals().remove(0).wakeup;
        assert!(wakeup.notified().now_or_never().is_some());

        wakeups.wake(names.clone());
        assert!(arrivals().is_empty());
        assert!(!wakeups.retire(&names, &wakeup));
        assert!(wakeups.retire(&names, &wakeup));

        wakeups.wake(names);
        assert_eq!(arrivals().len(), 1);
    }
}
