//! The revision of a snapshot or a stopped member's database, from the file itself, by reading a few of its pages.
//!
//! The file is a bbolt database: B+ trees of little-endian pages. etcd keys its `key` bucket by revision.

use crate::store::File;
use anyhow::{Context, Result, bail};
use object_store::ObjectStoreExt;

const HEADER: u64 = 16;
const ELEMENT: u64 = 16;
const BRANCH: u64 = 1;

// Where fields lie in a page's header.
const FLAGS_OFFSET: u64 = 8;
const COUNT_OFFSET: u64 = 10;
// In a meta page.
const PAGE_SIZE_OFFSET: u64 = HEADER + 8;
const ROOT_OFFSET: u64 = HEADER + 16;
const TRANSACTION_OFFSET: u64 = HEADER + 48;
// In an element. A leaf's has flags before its key's position and length, and a branch's has its child after them.
const LEAF_KEY_OFFSET: u64 = 4;
const CHILD_OFFSET: u64 = 8;

const BUCKET_HEADER: u64 = 16;
const MOST_KEY_BYTES: u64 = 64;
const MOST_LEVELS: usize = 32;

/// Pages go by their offset in the file.
struct Database<'a> {
    file: &'a File,
    page_size: u64,
}

/// The offset and length of a leaf's key, which its value follows.
struct Entry {
    at: u64,
    key_length: u64,
}

/// The revision of the last key in the file, which is the one that etcdutl raises.
pub async fn last_written(file: &File) -> Result<u64> {
    let (database, root) = Database::open(file).await?;
    database.last_written(root).await
}

pub async fn revision(file: &File) -> Result<u64> {
    let (database, root) = Database::open(file).await?;
    let written = database.last_written(root).await?;
    // If the last change was a deletion, compaction may have taken it.
    let meta = database.bucket(root, b"meta").await?.context("it has no meta bucket")?;
    let compacted = match database.seek(meta, Some(b"finishedCompactRev")).await? {
        Some(entry) => database.revision_at(entry.at + entry.key_length).await?,
        None => 0,
    };
    Ok(written.max(compacted))
}

impl<'a> Database<'a> {
    /// With its root page. Of the two meta pages, the current one has the later transaction.
    async fn open(file: &'a File) -> Result<(Self, u64)> {
        let mut database = Self { file, page_size: 0 };
        database.page_size = database.number(PAGE_SIZE_OFFSET, 4).await?;
        let first = database.number(TRANSACTION_OFFSET, 8).await?;
        let second = database.number(database.page_size + TRANSACTION_OFFSET, 8).await?;
        let meta = if second > first { database.page_size } else { 0 };
        let root = database.number(meta + ROOT_OFFSET, 8).await?.saturating_mul(database.page_size);
        Ok((database, root))
    }

    async fn last_written(&self, root: u64) -> Result<u64> {
        let keys = self.bucket(root, b"key").await?.context("it has no keys bucket")?;
        match self.seek(keys, None).await? {
            Some(last) => self.revision_at(last.at).await,
            None => Ok(1),
        }
    }

    async fn bytes(&self, at: u64, length: u64) -> Result<Vec<u8>> {
        let bytes = self.file.store.get_range(&self.file.path, at..at.saturating_add(length)).await;
        Ok(bytes.map_err(|error| self.file.failure("read", error))?.into())
    }

    async fn number(&self, at: u64, length: u64) -> Result<u64> {
        Ok(self.bytes(at, length).await?.iter().rev().fold(0, |number, byte| number << 8 | u64::from(*byte)))
    }

    async fn revision_at(&self, at: u64) -> Result<u64> {
        Ok(self.number(at, 8).await?.swap_bytes())
    }

    /// The root page of a bucket. A small one lies inside its parent's value.
    async fn bucket(&self, root: u64, name: &[u8]) -> Result<Option<u64>> {
        let Some(Entry { at, key_length }) = self.seek(root, Some(name)).await? else { return Ok(None) };
        Ok(Some(match self.number(at + key_length, 8).await? {
            0 => at + key_length + BUCKET_HEADER,
            page => page.saturating_mul(self.page_size),
        }))
    }

    /// The entry with this key, or with none the last.
    async fn seek(&self, mut page: u64, key: Option<&[u8]>) -> Result<Option<Entry>> {
        'descent: for _ in 0..MOST_LEVELS {
            let is_branch = self.number(page + FLAGS_OFFSET, 2).await? == BRANCH;
            let count = self.number(page + COUNT_OFFSET, 2).await?;
            for element in (0..count).rev().map(|index| page + HEADER + index * ELEMENT) {
                let place = self.number(element + if is_branch { 0 } else { LEAF_KEY_OFFSET }, 8).await?;
                let entry = Entry { at: element + (place & 0xffff_ffff), key_length: place >> 32 };
                let found = self.bytes(entry.at, entry.key_length.min(MOST_KEY_BYTES)).await?;
                if key.is_some_and(|key| *found > *key) {
                    continue;
                }
                if !is_branch {
                    return Ok(key.is_none_or(|key| found == key).then_some(entry));
                }
                page = self.number(element + CHILD_OFFSET, 8).await?.saturating_mul(self.page_size);
                continue 'descent;
            }
            return Ok(None);
        }
        bail!("its tree is deeper than any database's")
    }
}
