//! The keys under a prefix as a snapshot has them. Their values stay on disk until they are needed.

use crate::format::KeyValue;
use crate::restore::bolt::Reader;
use crate::restore::database::{self, HISTORY, LEASES, Lease};
use anyhow::{Context, Result};
use prost::Message;
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::{fs::File, path::Path};

pub struct Past {
    database: Reader<File>,
    pub keys: BTreeMap<Vec<u8>, PastKey>,
}

pub struct PastKey {
    history_key: Vec<u8>,
    value_hash: [u8; 32],
    pub bytes: u64,
    pub lease: i64,
}

impl Past {
    pub fn read(snapshot: &Path, prefix: &[u8]) -> Result<Self> {
        let database = database::open(snapshot)?;
        let mut keys = BTreeMap::new();
        database.for_each(database::history(&database)?, |history_key, entry| {
            let KeyValue { key, value, lease, .. } = KeyValue::decode(entry)?;
            if database::is_tombstone(history_key) {
                keys.remove(&key);
            } else if key.starts_with(prefix) {
                let value_hash = Sha256::digest(&value).into();
                let bytes = value.len() as u64;
                keys.insert(key, PastKey { history_key: history_key.into(), value_hash, bytes, lease });
            }
            Ok(())
        })?;
        Ok(Self { database, keys })
    }

    pub fn value(&self, key: &PastKey) -> Result<Vec<u8>> {
        let entry = self.database.get(HISTORY, &key.history_key)?.context("the snapshot's index is corrupt")?;
        Ok(KeyValue::decode(&entry[..])?.value)
    }

    /// The seconds that a lease was granted for. etcd raises 0 to its minimum.
    pub fn ttl(&self, lease: i64) -> Result<i64> {
        Ok(Lease::decode(&self.database.get(LEASES, &lease.to_be_bytes())?.unwrap_or_default()[..])?.ttl)
    }
}

impl PastKey {
    /// Which lease it has does not count, since a key that was put back may have a new one.
    pub fn is_same(&self, value: &[u8], lease: i64) -> bool {
        self.value_hash == Sha256::digest(value)[..] && (self.lease == 0) == (lease == 0)
    }
}
