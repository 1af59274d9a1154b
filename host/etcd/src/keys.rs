//! Reading and writing a user's keys, which only putting keys back from a backup does.

use crate::{Connection, Error, WRITE_DEADLINE, within};
use etcd_client::{Compare, CompareOp, GetOptions, PutOptions, Txn, TxnOp, TxnOpResponse};

/// It has no `Debug`, so that a value cannot end up in a log.
pub struct LiveKey {
    pub key: Vec<u8>,
    pub value: Vec<u8>,
    pub mod_revision: i64,
    pub lease: i64,
}

pub struct KeyPage {
    pub keys: Vec<LiveKey>,
    /// The revision that it was read at.
    pub revision: i64,
    pub has_more: bool,
}

/// A write that happens only if the key still has this mod revision, which is 0 for a key that is not there.
pub struct GuardedWrite {
    pub key: Vec<u8>,
    pub mod_revision: i64,
    /// None deletes the key.
    pub value: Option<Vec<u8>>,
    pub lease: i64,
}

impl Connection {
    /// The first keys from `from` and before `end`, at a revision or else at the present one.
    pub async fn read_keys(
        &self,
        from: &[u8],
        end: &[u8],
        revision: Option<i64>,
        limit: usize,
    ) -> Result<KeyPage, Error> {
        let limit = i64::try_from(limit).unwrap_or(i64::MAX);
        let options = GetOptions::new().with_range(end).with_limit(limit).with_revision(revision.unwrap_or(0));
        let mut kv = self.kv().await?.max_decoding_message_size(usize::MAX);
        let mut page = within(WRITE_DEADLINE, kv.get(from, Some(options))).await?;
        let revision = revision.or(page.header().map(|header| header.revision()));
        let revision = revision.ok_or_else(|| Error::new("the answer has no revision"))?;
        let live = |entry: etcd_client::KeyValue| {
            let mod_revision = entry.mod_revision();
            let lease = entry.lease();
            let (key, value) = entry.into_key_value();
            LiveKey { key, value, mod_revision, lease }
        };
        Ok(KeyPage { keys: page.take_kvs().into_iter().map(live).collect(), revision, has_more: page.more() })
    }

    /// Makes one transaction, in which each write has its own guard. Gives how many happened.
    pub async fn write_keys(&self, writes: Vec<GuardedWrite>) -> Result<u64, Error> {
        let guarded = |GuardedWrite { key, mod_revision, value, lease }| {
            let guard = Compare::mod_revision(key.clone(), CompareOp::Equal, mod_revision);
            let write = match value {
                Some(value) => TxnOp::put(key, value, Some(PutOptions::new().with_lease(lease))),
                None => TxnOp::delete(key, None),
            };
            TxnOp::txn(Txn::new().when([guard]).and_then([write]))
        };
        let all = Txn::new().and_then(writes.into_iter().map(guarded).collect::<Vec<_>>());
        let answers = within(WRITE_DEADLINE, self.kv().await?.txn(all)).await?.op_responses();
        let happened = |answer: &&TxnOpResponse| matches!(answer, TxnOpResponse::Txn(inner) if inner.succeeded());
        Ok(answers.iter().filter(happened).count() as u64)
    }

    /// One with less than a second left counts as ended.
    pub async fn is_lease_alive(&self, id: i64) -> Result<bool, Error> {
        let mut leases = self.client().await?.lease_client();
        Ok(within(WRITE_DEADLINE, leases.time_to_live(id, None)).await?.ttl() > 0)
    }

    pub async fn grant_lease(&self, ttl: i64) -> Result<i64, Error> {
        let mut leases = self.client().await?.lease_client();
        Ok(within(WRITE_DEADLINE, leases.grant(ttl, None)).await?.id())
    }
}
