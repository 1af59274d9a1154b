//! One task per cluster, so that a slow, hostile or broken cluster holds up no other.

use crate::{Context, cache, policies, worker};
use anyhow::{Result, bail};
use parking_lot::Mutex;
use quorate_core::names::Names;
use std::{collections::BTreeMap, sync::Arc};
use tokio::{sync::Notify, task::JoinSet};

#[derive(Default)]
pub struct Fleet {
    state: Mutex<State>,
    arrivals: Notify,
}

#[derive(Default)]
struct State {
    /// Each cluster's alarm clock. It has a worker, or is in `unstaffed`.
    bells: BTreeMap<Names, Arc<Bell>>,
    unstaffed: Vec<(Names, Arc<Bell>)>,
    workers: JoinSet<()>,
}

pub type Bell = Notify;

impl Fleet {
    /// Has the cluster looked at again, now or as soon as its present pass ends.
    pub fn wake(&self, names: Names) {
        let State { bells, unstaffed, .. } = &mut *self.state.lock();
        let bell = bells.entry(names).or_insert_with_key(|names| {
            let bell = Arc::new(Bell::new());
            unstaffed.push((names.clone(), bell.clone()));
            self.arrivals.notify_one();
            bell
        });
        bell.notify_one();
    }

    pub fn wake_all(&self) {
        self.state.lock().bells.values().for_each(|bell| bell.notify_one());
    }

    /// Lets a worker go, unless its cluster has been woken meanwhile.
    pub fn retire(&self, names: &Names, bell: &Bell) -> bool {
        let mut state = self.state.lock();
        let woken = futures::FutureExt::now_or_never(bell.notified()).is_some();
        if !woken {
            state.bells.remove(names);
        }
        !woken
    }

    /// Ends every worker wherever it is. That is as safe as a crash, which every step allows for.
    pub async fn stop(&self) {
        let mut workers = std::mem::take(&mut self.state.lock().workers);
        workers.shutdown().await;
    }
}

pub async fn run(context: &Arc<Context>) -> Result<()> {
    let staff = async {
        context.caches.filled().await;
        let mut loaders = policies::Loaders::default();
        loaders.start(context).await;
        tracing::info!("watching for clusters");
        loop {
            tokio::select! {
                () = context.catalog.changed.notified() => drop(loaders.sync(context)),
                () = context.fleet.arrivals.notified() => {
                    let State { unstaffed, workers, .. } = &mut *context.fleet.state.lock();
                    while workers.try_join_next().is_some() {}
                    for (names, bell) in unstaffed.drain(..) {
                        workers.spawn(worker::run(context.clone(), names, bell));
                    }
                }
            }
        }
    };
    tokio::select! {
        () = cache::follow_all(context) => bail!("the watches ended"),
        never = staff => never,
    }
}
