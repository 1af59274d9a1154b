//! Watching etcd, and handing each change to the outbox with its times and its lease's TTL.
//!
//! When a member fails, it goes on with another from the last whole revision. What can never be had or stored is
//! skipped, and a snapshot then mends the gap.

use super::cutter::{Cutter, Hole};
use super::leases::Leases;
use super::readings::{ask_about_users, keep_asking_about_users, read_revision, read_revisions};
use super::receiver::{Batch, End, Receiver};
use super::state::Work;
use super::timeline::Bounds;
use super::{RETRY_DELAY, Shipper, until};
use crate::connect::connect;
use crate::format::{self, Change, Codec, Description, KeyValue, Millis, TooLarge};
use anyhow::{Context, Result, ensure};
use quorate_core::model::EtcdId;
use quorate_etcd::{Connection, Delivery, Entry, Event, Events};
use std::{collections::BTreeSet, convert::Infallible};
use tokio::time::sleep;

/// A hole that shows this often is in etcd's history itself.
const MOST_HOLES: u32 = 3;
/// In bytes. A watch that has brought a huge batch is replaced after the next small one.
const SMALL_BATCH: usize = 1 << 20;
const HUGE_BATCH: usize = 8 << 20;

struct Follower<'a> {
    shipper: &'a Shipper<'a>,
    leases: Leases,
    /// The last revision that was given times. Each change of one revision gets the same.
    timed_revision: u64,
    times: Bounds,
    receiver: Receiver,
    /// How often a watch has left revisions out, since one was last received.
    holes: u32,
}

pub async fn run(shipper: &Shipper<'_>) -> Infallible {
    let mut follower = Follower {
        shipper,
        leases: Leases::new(),
        timed_revision: 0,
        times: Bounds::default(),
        receiver: Receiver::default(),
        holes: 0,
    };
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
                self.watch(&connection).await?;
                shipper.outbox.with(Cutter::end_watch);
            }
        };
        tokio::select! {
            failure = follow => failure,
            error = read_revisions(shipper, &connection) => Err(error),
            never = keep_asking_about_users(shipper, &connection) => match never {},
        }
    }

    /// Goes on until another watch should take its place.
    async fn watch(&mut self, connection: &Connection) -> Result<()> {
        let start = self.received();
        let present = read_revision(self.shipper, connection).await?;
        ensure!(
            start <= present,
            "etcd is at revision {present}, but the archive has {start} of this incarnation: use another destination"
        );
        // This repeats a revision. But etcd lets a watch start at the compacted revision, of which a part may be gone.
        let delivery = self.receiver.take_delivery();
        let watch = connection.watch_all(EtcdId(self.shipper.etcd.cluster_id), start, delivery).await;
        let mut watch = watch.context("watch etcd")?;
        self.shipper.state.lock().works(Work::Following);
        // A watch without fragments is a stopgap, and one that has brought a huge response keeps the memory for it.
        let mut is_to_be_replaced = delivery != Delivery::InFragments;
        loop {
            self.shipper.outbox.room().await;
            let before = self.received();
            let Batch { responses, bytes, end } = self.receiver.receive(self.shipper, &mut watch, before).await?;
            let arrived = format::now();
            self.learn_leases(connection, &responses).await?;
            let added = responses.into_iter().try_for_each(|events| self.add(&events, arrived));
            let has_advanced = self.received() > before;
            if has_advanced {
                self.receiver.reset_patience();
                self.holes = 0;
            }
            if let Err(error) = added {
                return self.skip_if_it_will_recur(connection, error).await;
            }
            match end {
                Some(End::Compacted(revision)) => return self.skip(connection, revision).await,
                Some(End::Failed(error)) => return Err(error).context("watch etcd"),
                None => {}
            }
            // The next watch repeats the last revision, so that had better be a small one.
            if is_to_be_replaced && has_advanced && bytes < SMALL_BATCH {
                return Ok(());
            }
            is_to_be_replaced |= bytes > HUGE_BATCH;
            // The other loops share this task, and a backlog would keep them waiting.
            tokio::task::yield_now().await;
        }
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
        let last = if events.is_fragment { events.iter().next_back().transpose()? } else { None };
        let unfinished = last.map(|event| event.entry.mod_revision);
        let outbox = &self.shipper.outbox;
        let changes = events.iter().map(|event| Ok(self.change(event?, arrived)));
        outbox.with(|cutter| cutter.add(changes, unfinished)).unwrap_or(Ok(()))
    }

    fn change(&mut self, event: Event, arrived: Millis) -> Change {
        let Entry { key, create_revision, mod_revision, version, value, lease } = event.entry;
        if mod_revision != self.timed_revision {
            self.times = self.shipper.state.lock().timeline.bounds(mod_revision, arrived).after(self.times);
            self.timed_revision = mod_revision;
        }
        Change {
            entry: KeyValue { key: key.to_vec(), create_revision, mod_revision, version, value: value.to_vec(), lease },
            deleted: event.deleted,
            lease_ttl: self.leases.ttl(lease),
            earliest: self.times.earliest,
            latest: self.times.latest,
        }
    }

    /// Any other failure is passed on, and the same revisions are then fetched again.
    async fn skip_if_it_will_recur(&mut self, connection: &Connection, error: anyhow::Error) -> Result<()> {
        if let Some(&change) = error.downcast_ref::<TooLarge>() {
            self.shipper.state.lock().left_out(change);
            return self.skip(connection, change.revision).await;
        }
        if error.is::<Hole>() {
            self.holes += 1;
        }
        if self.holes < MOST_HOLES {
            return Err(error);
        }
        self.skip(connection, self.received() + 1).await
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
