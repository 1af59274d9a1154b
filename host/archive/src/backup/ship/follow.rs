//! Following the log, through one member after another.

use super::cutter::{Cutter, Hole};
use super::leases::Leases;
use super::readings::{ask_about_users, keep_asking_about_users, read_revision, read_revisions};
use super::state::Work;
use super::timeline::Bounds;
use super::{RETRY_DELAY, Shipper, until};
use crate::connect::connect;
use crate::format::{self, Change, Codec, Description, KeyValue, Millis};
use anyhow::{Context, Result, bail, ensure};
use futures::FutureExt;
use quorate_core::model::EtcdId;
use quorate_etcd::{Connection, Entry, Event, Events, Watch, Watched};
use std::{collections::BTreeSet, convert::Infallible, time::Duration};
use tokio::time::{sleep, timeout};

/// How long a watch may bring nothing while etcd is ahead. It doubles each time that is not enough, since etcd can take
/// minutes to cut a revision of very many keys into fragments.
const FIRST_PATIENCE: Duration = Duration::from_secs(5);
const MOST_PATIENCE: Duration = Duration::from_secs(600);
/// A hole that shows this often is in etcd's history itself.
const MOST_HOLES: u32 = 3;
const MOST_BYTES_AT_ONCE: usize = 1 << 20;

struct Follower<'a> {
    shipper: &'a Shipper<'a>,
    leases: Leases,
    /// The last revision that was given times, and those.
    timed: (u64, Bounds),
    // These two start afresh with each revision that is received.
    patience: Duration,
    holes: u32,
}

pub async fn run(shipper: &Shipper<'_>) -> Infallible {
    let timed = (0, Bounds::default());
    let mut follower = Follower { shipper, leases: Leases::new(), timed, patience: FIRST_PATIENCE, holes: 0 };
    loop {
        let Err(error) = follower.follow_a_member().await;
        shipper.outbox.with(Cutter::end_watch);
        shipper.state.lock().failed(Work::Following, &error);
        sleep(RETRY_DELAY).await;
    }
}

impl Follower<'_> {
    async fn follow_a_member(&mut self) -> Result<Infallible> {
        let shipper = self.shipper;
        let codec = Codec::for_segments(shipper.destination)?;
        let (connection, probe) = connect(&shipper.etcd, shipper.mounts).await?;
        read_revision(shipper, &connection).await?;
        let auth = ask_about_users(shipper, &connection).await?;
        let description = Description::new(shipper.origin.clone(), probe.version.to_string(), auth.enabled);
        shipper.outbox.with(|cutter| cutter.description = description.clone());
        let follow = async {
            if shipper.outbox.received().is_none() {
                shipper.state.lock().works(Work::Following);
                let start = until(|| shipper.state.lock().position).await;
                shipper.outbox.begin(Cutter::new(start, description, codec));
            }
            loop {
                let lost_through = self.watch(&connection).await?;
                self.skip(&connection, lost_through).await?;
            }
        };
        tokio::select! {
            failure = follow => failure,
            error = read_revisions(shipper, &connection) => Err(error),
            never = keep_asking_about_users(shipper, &connection) => match never {},
        }
    }

    /// Goes on until it meets history that cannot be had, and gives the last revision of that.
    async fn watch(&mut self, connection: &Connection) -> Result<u64> {
        let start = self.received();
        let present = read_revision(self.shipper, connection).await?;
        ensure!(
            start <= present,
            "etcd is at revision {present}, but the archive has {start} of this incarnation: use another destination"
        );
        // This repeats a revision. But etcd lets a watch start at the compacted revision, of which a part may be gone.
        let watch = connection.watch_all(EtcdId(self.shipper.etcd.cluster_id), start).await;
        let mut watch = watch.context("watch etcd")?;
        self.shipper.state.lock().works(Work::Following);
        loop {
            self.shipper.outbox.room().await;
            let (responses, end) = self.receive(&mut watch).await?;
            let arrived = format::now();
            self.learn_leases(connection, &responses).await?;
            if let Err(error) = responses.into_iter().try_for_each(|events| self.add(&events, arrived)) {
                self.holes += u32::from(error.is::<Hole>());
                return if self.holes >= MOST_HOLES { Ok(self.received() + 1) } else { Err(error) };
            }
            if let Some(end) = end {
                return end.context("watch etcd");
            }
            // The other loops share this task, and a backlog would keep them waiting.
            tokio::task::yield_now().await;
        }
    }

    /// Waits for a response, and takes those that have come with it, so that their leases are asked about together. If
    /// the watch has ended after them, it also gives the compacted revision or the error.
    async fn receive(&mut self, watch: &mut Watch) -> Result<(Vec<Events>, Option<Result<u64>>)> {
        let mut next = loop {
            let present = self.shipper.state.lock().timeline.present();
            let is_behind = present > Some(self.received());
            match timeout(self.patience, watch.next()).await {
                Ok(first) => break Some(first),
                Err(_) if is_behind => {
                    self.patience = MOST_PATIENCE.min(2 * self.patience);
                    bail!("etcd has revisions after {}, but its watch brings none", self.received());
                }
                Err(_) => {}
            }
        };
        let mut responses = Vec::new();
        let mut bytes = 0;
        while let Some(watched) = next {
            match watched {
                Ok(Watched::Events(events)) => {
                    bytes += events.bytes();
                    responses.push(events);
                }
                Ok(Watched::Compacted(revision)) => return Ok((responses, Some(Ok(revision)))),
                Err(error) => return Ok((responses, Some(Err(error.into())))),
            }
            next = if bytes < MOST_BYTES_AT_ONCE { watch.next().now_or_never() } else { None };
        }
        Ok((responses, None))
    }

    /// It waits out a failure, which may be only a login's. A guess could end a key's life early.
    async fn learn_leases(&mut self, connection: &Connection, responses: &[Events]) -> Result<()> {
        let mut ids = BTreeSet::new();
        for event in responses.iter().flat_map(Events::iter) {
            ids.insert(event?.entry.lease);
        }
        while let Err(error) = self.leases.learn(connection, &ids).await {
            self.shipper.state.lock().failed(Work::Following, &error);
            sleep(RETRY_DELAY).await;
        }
        self.shipper.state.lock().works(Work::Following);
        Ok(())
    }

    fn add(&mut self, events: &Events, arrived: Millis) -> Result<()> {
        let before = self.received();
        let last = if events.is_fragment { events.iter().next_back().transpose()? } else { None };
        let unfinished = last.map(|event| event.entry.mod_revision);
        let outbox = &self.shipper.outbox;
        let changes = events.iter().map(|event| Ok(self.change(event?, arrived)));
        let added = outbox.with(|cutter| cutter.add(changes, unfinished));
        if self.received() > before {
            self.patience = FIRST_PATIENCE;
            self.holes = 0;
        }
        added.unwrap_or(Ok(()))
    }

    fn change(&mut self, event: Event, arrived: Millis) -> Change {
        let Entry { key, create_revision, mod_revision, version, value, lease } = event.entry;
        let (timed_revision, mut bounds) = self.timed;
        if mod_revision != timed_revision {
            bounds = self.shipper.state.lock().timeline.bounds(mod_revision, arrived).after(bounds);
            self.timed = (mod_revision, bounds);
        }
        Change {
            entry: KeyValue { key: key.to_vec(), create_revision, mod_revision, version, value: value.to_vec(), lease },
            deleted: event.deleted,
            lease_ttl: self.leases.ttl(lease),
            earliest: bounds.earliest,
            latest: bounds.latest,
        }
    }

    /// Goes on from the newest snapshot if that is past the loss, and else from the present, which leaves a gap.
    async fn skip(&mut self, connection: &Connection, lost_through: u64) -> Result<()> {
        let newest = self.shipper.state.lock().newest_snapshot().map(|record| record.revision);
        let revision = match newest {
            Some(revision) if revision >= lost_through => revision,
            Some(_) | None => read_revision(self.shipper, connection).await?,
        };
        self.shipper.outbox.with(|cutter| cutter.skip_to(revision));
        self.holes = 0;
        Ok(())
    }

    fn received(&self) -> u64 {
        self.shipper.outbox.received().unwrap_or_default()
    }
}
