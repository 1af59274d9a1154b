//! Writing keys in small transactions. A key that someone has written since it was compared is left alone.

use super::KeysReport;
use super::compare::{Differing, printable};
use super::past::Past;
use anyhow::{Context, Result};
use quorate_etcd::{Connection, ErrorKind, GuardedWrite};
use std::collections::HashMap;

/// etcd's defaults allow 128 operations and 1.5 MiB. A larger key goes alone.
const MOST_KEYS: usize = 32;
const MOST_BYTES: u64 = 256 << 10;

struct Writer<'a> {
    past: &'a Past,
    etcd: &'a Connection,
    /// The live lease that stands for each of the backup's.
    leases: HashMap<i64, i64>,
}

pub async fn put_back(
    mut keys: Vec<Differing<'_>>,
    past: &Past,
    etcd: &Connection,
    report: &mut KeysReport,
) -> Result<()> {
    // The keys of a lease go together, so that a short one does not end between them.
    keys.sort_by_key(|key| key.then.map(|then| then.lease));
    let mut writer = Writer { past, etcd, leases: HashMap::new() };
    let mut rest = &keys[..];
    while let Some(first) = rest.first() {
        let batch;
        (batch, rest) = rest.split_at(batch_length(rest));
        let written =
            writer.write(batch).await.with_context(|| format!("write the keys from {}", printable(&first.key)))?;
        report.written += written;
        report.overtaken += batch.len() as u64 - written;
    }
    Ok(())
}

fn batch_length(keys: &[Differing]) -> usize {
    let mut bytes = 0;
    let fits = |key: &&Differing| {
        // The key is in the guard too.
        bytes += 2 * key.key.len() as u64 + key.then.map_or(0, |then| then.bytes);
        bytes <= MOST_BYTES
    };
    keys.iter().take(MOST_KEYS).take_while(fits).count().max(1)
}

impl Writer<'_> {
    /// Gives how many were written.
    async fn write(&mut self, batch: &[Differing<'_>]) -> Result<u64> {
        let writes = self.writes(batch).await?;
        match self.etcd.write_keys(writes).await {
            // A lease has ended since it was looked up, and etcd has refused the whole transaction.
            Err(error) if error.kind() == ErrorKind::LeaseNotFound => {
                for then in batch.iter().filter_map(|key| key.then) {
                    self.forget_if_ended(then.lease).await?;
                }
                let writes = self.writes(batch).await?;
                Ok(self.etcd.write_keys(writes).await?)
            }
            other => Ok(other?),
        }
    }

    async fn writes(&mut self, batch: &[Differing<'_>]) -> Result<Vec<GuardedWrite>> {
        let mut writes = Vec::new();
        for Differing { key, then, now } in batch {
            let (value, lease) = match then {
                Some(then) => (Some(self.past.value(then)?), self.lease_for(then.lease).await?),
                None => (None, 0),
            };
            let mod_revision = now.map_or(0, |now| now.mod_revision);
            writes.push(GuardedWrite { key: key.clone(), mod_revision, value, lease });
        }
        Ok(writes)
    }

    async fn lease_for(&mut self, old: i64) -> Result<i64> {
        if old == 0 {
            return Ok(0);
        }
        if let Some(&live) = self.leases.get(&old) {
            return Ok(live);
        }
        let is_alive = self.etcd.is_lease_alive(old).await?;
        let live = if is_alive { old } else { self.etcd.grant_lease(self.past.ttl(old)?).await? };
        self.leases.insert(old, live);
        Ok(live)
    }

    async fn forget_if_ended(&mut self, old: i64) -> Result<()> {
        if let Some(&live) = self.leases.get(&old)
            && !self.etcd.is_lease_alive(live).await?
        {
            self.leases.remove(&old);
        }
        Ok(())
    }
}
