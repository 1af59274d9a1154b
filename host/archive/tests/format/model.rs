//! A history of writes as etcd would record it, and what it adds up to at each revision.

use crate::bolt::{self, Bucket, Buckets};
use prost::Message;
use quorate_archive::format::{Change, KeyValue, Millis};
use std::collections::BTreeMap;

/// 2025-01-01T00:00:00Z.
pub const START: Millis = 1_735_689_600_000;

#[derive(Clone, PartialEq, Message)]
struct Lease {
    #[prost(int64, tag = "1")]
    id: i64,
    #[prost(int64, tag = "2")]
    ttl: i64,
}

/// Each key, with the TTL of its lease.
#[derive(Debug, Default, PartialEq)]
pub struct State {
    pub revision: u64,
    pub keys: BTreeMap<Vec<u8>, (KeyValue, i64)>,
}

/// A key, and a value and a lease or else its deletion.
pub type Write = (Vec<u8>, Option<(Vec<u8>, i64)>);

#[derive(Clone, Default)]
pub struct Model {
    pub changes: Vec<Change>,
    live: BTreeMap<Vec<u8>, KeyValue>,
    /// The revision that it begins after, less 1.
    pub bump: u64,
}

pub fn ttl_of(lease: i64) -> i64 {
    if lease == 0 { 0 } else { 100 + lease.rem_euclid(1000) }
}

impl Model {
    /// Revision N is written N times ten seconds after `START`.
    pub fn steady(last: u64) -> Self {
        Self::default().continued(last, START + 20_000)
    }

    /// With a write every ten seconds from `time`, up to a revision.
    pub fn continued(mut self, last: u64, mut time: Millis) -> Self {
        while self.revision() < last {
            let revision = self.revision() + 1;
            self.commit(time, vec![(format!("key{}", revision % 7).into(), Some((revision.to_string().into(), 0)))]);
            time += 10_000;
        }
        self
    }

    pub fn random(random: &mut fastrand::Rng, revisions: u64) -> Self {
        let mut model = Self::default();
        let mut time = START;
        let mut keys: Vec<Vec<u8>> = vec![vec![0], vec![0xff; 3], b"a\nb".into(), "é".into(), vec![b'k'; 5000]];
        keys.extend((0..random.usize(1..200)).map(|number| format!("/app/{number}").into_bytes()));
        while model.revision() < revisions {
            let mut writes = BTreeMap::new();
            for _ in 0..if random.u8(..5) == 0 { random.usize(2..30) } else { 1 } {
                let length = if random.u8(..60) == 0 { random.usize(2000..40_000) } else { random.usize(..60) };
                let lease = [0, 0, 0, random.i64(1..6), -7, i64::MAX][random.usize(..6)];
                let put = (random.u8(..4) > 0).then(|| (vec![random.u8(..); length], lease));
                writes.insert(keys[random.usize(..keys.len())].clone(), put);
            }
            if random.u8(..40) == 0 {
                writes =
                    model.live.keys().filter(|key| key.starts_with(b"/app/1")).map(|key| (key.clone(), None)).collect();
            }
            time += [0, 1, 300, 5000][random.usize(..4)];
            model.commit(time, writes.into_iter().collect());
        }
        model
    }

    /// One revision, unless it changes nothing.
    pub fn commit(&mut self, time: Millis, writes: Vec<Write>) {
        let mod_revision = self.revision() + 1;
        for (key, put) in writes {
            let before = self.live.remove(&key);
            let deleted = put.is_none();
            let entry = match put {
                None if before.is_none() => continue,
                None => KeyValue { key, mod_revision, ..KeyValue::default() },
                Some((value, lease)) => {
                    let (create_revision, version) =
                        before.map_or((mod_revision, 0), |old| (old.create_revision, old.version));
                    let entry = KeyValue {
                        key: key.clone(),
                        create_revision,
                        mod_revision,
                        version: version + 1,
                        value,
                        lease,
                    };
                    self.live.insert(key, entry.clone());
                    entry
                }
            };
            self.changes.push(Change {
                lease_ttl: ttl_of(entry.lease),
                entry,
                deleted,
                earliest: time - 500,
                latest: time,
            });
        }
    }

    pub fn revision(&self) -> u64 {
        self.changes.last().map_or(0, Change::revision).max(1 + self.bump)
    }

    pub fn up_to(&self, revision: u64) -> impl Iterator<Item = &Change> {
        self.changes.iter().take_while(move |change| change.revision() <= revision)
    }

    pub fn time_of(&self, revision: u64) -> Millis {
        self.up_to(revision).last().map_or(START, |change| change.latest)
    }

    pub fn at(&self, revision: u64) -> State {
        let mut keys = BTreeMap::new();
        for Change { entry, deleted, .. } in self.up_to(revision) {
            keys.remove(&entry.key);
            if !deleted {
                keys.insert(entry.key.clone(), (entry.clone(), ttl_of(entry.lease)));
            }
        }
        State { revision, keys }
    }

    /// etcd's database at a revision, with all its history.
    pub fn buckets(&self, revision: u64) -> Buckets {
        let mut history = Bucket::new();
        for (place, Change { entry, deleted, .. }) in self.up_to(revision).enumerate() {
            let mut key = [&entry.mod_revision.to_be_bytes()[..], b"_", &place.to_be_bytes()].concat();
            let mut entry = entry.clone();
            if *deleted {
                key.push(b't');
                entry.mod_revision = 0;
            }
            history.insert(key, entry.encode_to_vec());
        }
        let leased = self.at(revision).keys.into_values().filter(|(entry, _)| entry.lease != 0);
        let leases = leased
            .map(|(KeyValue { lease: id, .. }, ttl)| (id.to_be_bytes().into(), Lease { id, ttl }.encode_to_vec()));
        let one = |key: &str, value: &str| Bucket::from([(key.into(), value.into())]);
        Buckets::from([
            ("alarm".into(), Bucket::new()),
            ("cluster".into(), one("clusterVersion", "3.6.0")),
            ("key".into(), history),
            ("lease".into(), leases.collect()),
            ("meta".into(), one("term", "2")),
            ("unknown".into(), one("large", &"x".repeat(9000))),
        ])
    }

    pub fn file(&self, revision: u64) -> Vec<u8> {
        bolt::write(&self.buckets(revision))
    }
}

impl State {
    /// What etcd would start with.
    pub fn of(buckets: &Buckets) -> Self {
        let mut state = Self { revision: 1, ..Self::default() };
        for (history_key, entry) in &buckets[&b"key"[..]] {
            state.revision = u64::from_be_bytes(history_key[..8].try_into().unwrap());
            let entry = KeyValue::decode(&entry[..]).unwrap();
            if history_key.len() == 18 {
                state.keys.remove(&entry.key);
                continue;
            }
            assert_eq!(entry.mod_revision, state.revision);
            let lease = buckets[&b"lease"[..]].get(&entry.lease.to_be_bytes()[..]);
            let lease = lease.map(|lease| Lease::decode(&lease[..]).unwrap()).filter(|lease| lease.id == entry.lease);
            state.keys.insert(entry.key.clone(), (entry, lease.map_or(0, |lease| lease.ttl)));
        }
        state
    }
}
