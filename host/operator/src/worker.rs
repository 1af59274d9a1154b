//! One cluster's loop: make a pass, and sleep until something changes.

use crate::clock;
use crate::context::Context;
use crate::fair::{self, Class, Requester};
use crate::host::{ClusterHost, Memory};
use crate::rest::{self, LOOK_EVERY, Schedule};
use crate::turns::Progress;
use anyhow::{Result, anyhow};
use futures::FutureExt;
use quorate_core::model::{Names, Reads};
use quorate_core::pass::{self, Ending};
use quorate_manifests::read;
use std::net::SocketAddr;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::sync::{Notify, watch};
use tokio::time::sleep;
use tracing::Instrument;

/// A cluster that waits is looked at again after this fraction of the time for which nothing has happened.
const BACK_OFF_DIVISOR: u32 = 5;
const SOONEST: Duration = Duration::from_millis(200);
/// After so many passes in a row that each wrote something, someone is undoing the writes: slow down.
const LONGEST_STREAK: u32 = 40;
const SLOWED: Duration = Duration::from_secs(1);
/// Status is out of date after a write, and is left to the next pass. But in a streak, one pass in so many writes it.
const STATUS_EVERY: u32 = 8;

struct Worker {
    context: Arc<Context>,
    names: Names,
    wakeup: Arc<Notify>,
    wakeup_for_all: watch::Receiver<()>,
    memory: Memory,
    requester: Requester,
    schedule: Schedule,
    /// When it last wrote, or was woken.
    last_activity: Instant,
    /// How many passes in a row have written.
    streak: u32,
    /// A source's objects lack the cluster's label until they are taken over, and so are in no cache.
    is_taking_over: bool,
    has_failed_check: bool,
    /// One of its own objects has changed since its last pass.
    was_woken: bool,
}

/// What follows a pass.
enum Pause {
    For(Duration),
    Rest,
}

pub async fn run(context: Arc<Context>, names: Names, wakeup: Arc<Notify>) {
    let span = tracing::info_span!("cluster", name = %names);
    let mut worker = Worker::new(context, names, wakeup);
    // What woke it is in the caches. At the operator's start, a large fleet's settled clusters let the others go first.
    worker.clear_wakeups();
    if worker.leader_to_check().is_some() {
        worker.pause(Pause::Rest).await;
    }
    loop {
        worker.clear_wakeups();
        let ending = worker.pass().instrument(span.clone()).await;
        let backing_off = (worker.last_activity.elapsed() / BACK_OFF_DIVISOR).clamp(SOONEST, LOOK_EVERY);
        let pause = match ending {
            Ok(Ending::Gone) => {
                worker.context.journal.forget(&worker.names);
                worker.context.catalog.forget(&worker.names);
                if worker.context.wakeups.retire(&worker.names, &worker.wakeup) {
                    return;
                }
                continue;
            }
            Ok(Ending::Wrote) => {
                worker.last_activity = Instant::now();
                if worker.streak > LONGEST_STREAK {
                    sleep(SLOWED).await;
                }
                continue;
            }
            Ok(Ending::Waiting) if worker.memory.awaits_logins => Pause::For(backing_off.min(SLOWED)),
            Ok(Ending::Waiting) => Pause::For(backing_off.min(worker.until_renewal())),
            Ok(Ending::AtRest) => Pause::Rest,
            Err(error) => {
                tracing::warn!(parent: &span, "{error:#}");
                Pause::For(backing_off)
            }
        };
        worker.pause(pause).await;
    }
}

impl Worker {
    fn new(context: Arc<Context>, names: Names, wakeup: Arc<Notify>) -> Self {
        Self {
            requester: Requester { namespace: names.namespace.as_str().into(), class: Class::New },
            wakeup_for_all: context.wakeups.for_all(),
            context,
            names,
            wakeup,
            memory: Memory::default(),
            schedule: Schedule::random(),
            last_activity: Instant::now(),
            streak: 0,
            is_taking_over: false,
            has_failed_check: false,
            was_woken: true,
        }
    }

    /// What is read next answers any wakeup so far.
    fn clear_wakeups(&mut self) {
        self.was_woken |= self.wakeup.notified().now_or_never().is_some();
        self.wakeup_for_all.mark_unchanged();
    }

    /// Ends early at a wakeup.
    async fn pause(&mut self, pause: Pause) {
        match pause {
            Pause::For(time) => self.sleep(time).await,
            Pause::Rest => match self.leader_to_check() {
                Some(leader) => self.rest_on_checks(leader).await,
                None => self.sleep(self.schedule.until_next().min(self.until_renewal())).await,
            },
        }
    }

    async fn sleep(&mut self, time: Duration) {
        tokio::select! {
            () = sleep(time) => return,
            () = self.wakeup.notified() => self.was_woken = true,
            _ = self.wakeup_for_all.changed() => {}
        }
        self.last_activity = Instant::now();
    }

    /// None if every look at the cluster is to be a pass.
    fn leader_to_check(&self) -> Option<SocketAddr> {
        let Context { caches, options, .. } = &*self.context;
        if caches.clusters.count() <= options.large_fleet {
            return None;
        }
        rest::leader_of_settled(caches, &self.names)
    }

    async fn rest_on_checks(&mut self, leader: SocketAddr) {
        // Idle connections would be half of a fleet's memory. But where checks cannot get through, each look needs them.
        if !self.has_failed_check {
            self.memory.hang_up();
        }
        tokio::select! {
            () = sleep(self.until_renewal()) => {}
            () = self.wakeup.notified() => {
                self.was_woken = true;
                self.last_activity = Instant::now();
            }
            all_passed = self.schedule.check_until_pass(leader) => self.has_failed_check = !all_passed,
        }
    }

    async fn pass(&mut self) -> Result<Ending> {
        let started = Instant::now();
        let status_is_overdue = self.streak.wrapping_add(1).is_multiple_of(STATUS_EVERY);
        // A cluster is new again only after a write, so one at rest is spared the look-up.
        if self.requester.class == Class::New || self.streak > 0 || self.is_taking_over {
            self.look_at_ledger();
        }
        // Just after a write there is more to do, and the caches are behind.
        let has_just_written = self.streak > 0;
        // A pass from the caches would only find that a live one is needed, perhaps after its probes had timed out.
        let has_just_lost_a_pod = std::mem::take(&mut self.was_woken) && self.lacks_a_pod();
        let is_live = has_just_written || has_just_lost_a_pod || self.is_taking_over;
        let reads = if is_live { Reads::Live } else { Reads::Cached };
        let requester = self.requester.clone();
        // Boxed, so that a sleeping worker does not hold the room for a pass.
        let pass = Box::pin(async {
            pass::run(&mut ClusterHost::new(&self.context, &self.names, &mut self.memory, status_is_overdue), reads)
                .await
        });
        let pass = fair::on_behalf_of(requester, pass);
        let ending = AssertUnwindSafe(pass).catch_unwind().await.unwrap_or_else(|_| Err(anyhow!("the pass panicked")));
        self.context.metrics.passed(started.elapsed(), ending.is_ok());
        let is_finished = matches!(ending, Ok(Ending::Gone | Ending::AtRest));
        self.release_turn(is_finished);
        self.streak = if matches!(ending, Ok(Ending::Wrote)) { self.streak.saturating_add(1) } else { 0 };
        ending
    }

    fn lacks_a_pod(&self) -> bool {
        let caches = &self.context.caches;
        let Some(cluster) = caches.clusters.get(&self.names.namespace, &self.names.cluster) else { return false };
        let members = cluster.data["status"]["members"].as_array().into_iter().flatten();
        let mut names = members.filter_map(|member| member["name"].as_str());
        names.any(|member| !caches.pods.contains(&self.names.namespace, member))
    }

    fn look_at_ledger(&mut self) {
        let cluster = self.context.caches.clusters.get(&self.names.namespace, &self.names.cluster);
        let ledger = cluster.and_then(|cluster| read::cluster(&cluster).cluster.ledger);
        self.is_taking_over = ledger.as_ref().is_some_and(|ledger| ledger.is_taking_over());
        self.requester.class = if ledger.is_some_and(|ledger| ledger.formed) { Class::Formed } else { Class::New };
    }

    fn release_turn(&mut self, is_finished: bool) {
        let progress = if std::mem::take(&mut self.memory.is_queued) {
            Progress::Queued
        } else if is_finished {
            Progress::Finished
        } else {
            Progress::Unfinished
        };
        if let Some(next) = self.context.turns.release(&self.names, progress) {
            self.context.wakeups.wake(next);
        }
    }

    /// A short-lived certificate could expire between two regular passes.
    fn until_renewal(&self) -> Duration {
        match self.memory.next_renewal {
            Some(due) => Duration::from_secs(due.saturating_sub(clock::now())),
            None => Duration::MAX,
        }
    }
}
