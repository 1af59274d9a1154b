//! The revision of a snapshot, from one pass over its stream.
//!
//! The file is a bbolt database: B+ trees of little-endian pages, in no order. etcd keys its `key` bucket by revision, so
//! the answer is that tree's last key. The highest revision in the file will not do: the member goes on writing to free
//! pages while it streams, so they can hold later revisions than the snapshot does.
//!
//! So this notes the little that it may need of each page, and follows the tree at the end. Most of what it notes is
//! from free pages, or from values that look like pages, but the tree never leads to those.

use anyhow::{Context, Result, bail, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

const HEADER: usize = 16;
const ELEMENT: usize = 16;
const BUCKET_HEADER: usize = 16;
// The flags of a page, and of a leaf's element.
const BRANCH: usize = 1;
const LEAF: usize = 2;
const IS_BUCKET: usize = 1;
// Where fields lie in a meta page.
const PAGE_SIZE_OFFSET: usize = HEADER + 8;
const ROOT_OFFSET: usize = HEADER + 16;
const META_BYTES: usize = ROOT_OFFSET + 8;

const PAGE_SIZES: RangeInclusive<usize> = 512..=1 << 20;
/// The revision, `_`, the place within the revision, and `t` for a deletion.
const REVISION_KEY_BYTES: RangeInclusive<usize> = 17..=18;
const MOST_LEVELS: usize = 64;

type PageId = usize;

#[derive(Default)]
pub struct RevisionFinder {
    /// The snapshot is known to hold this revision, which spares noting nearly every leaf.
    at_least: u64,
    /// From the start of the page `next`.
    unread: Vec<u8>,
    next: PageId,
    page_size: usize,
    /// The page at the top of the tree of buckets, and its children. etcd has too few buckets for a third level.
    top: Vec<PageId>,
    key_buckets: BTreeMap<PageId, KeyBucket>,
    last_children: BTreeMap<PageId, PageId>,
    last_revisions: BTreeMap<PageId, u64>,
    /// The offsets in the file of last keys that have yet to pass, as a leaf with large values takes many pages.
    awaited: BTreeSet<(usize, PageId)>,
}

#[derive(Clone, Copy)]
enum KeyBucket {
    Root(PageId),
    /// A small bucket lies within its parent's value. This is its last revision.
    Inline(u64),
}

/// A page's bytes, and perhaps more. Whatever lies outside them is None.
#[derive(Clone, Copy)]
struct Page<'a>(&'a [u8]);

/// Where a leaf has a key, which its value follows.
struct Key {
    at: usize,
    length: usize,
    is_bucket: bool,
}

impl RevisionFinder {
    pub fn new(at_least: u64) -> Self {
        Self { at_least, ..Self::default() }
    }

    pub fn add(&mut self, bytes: &[u8]) -> Result<()> {
        self.unread.extend_from_slice(bytes);
        if self.top.is_empty() {
            if self.unread.len() < META_BYTES {
                return Ok(());
            }
            // In a snapshot, both meta pages name the same root.
            let meta = Page(&self.unread);
            self.page_size = meta.number(PAGE_SIZE_OFFSET, 4).unwrap_or_default();
            ensure!(PAGE_SIZES.contains(&self.page_size), "the snapshot is not a database");
            self.top.extend(meta.number(ROOT_OFFSET, 8));
        }
        // With the next page in sight, a key or a leaf of buckets may run over the end of its own.
        self.read_pages(2 * self.page_size);
        Ok(())
    }

    pub fn finish(mut self) -> Result<u64> {
        ensure!(!self.top.is_empty(), "the snapshot is empty");
        self.read_pages(self.page_size);
        let bucket = self.top.iter().find_map(|page| self.key_buckets.get(page));
        let mut page = match *bucket.context("the snapshot has no bucket of keys")? {
            KeyBucket::Inline(revision) => return Ok(revision.max(self.at_least)),
            KeyBucket::Root(page) => page,
        };
        for _ in 0..MOST_LEVELS {
            match self.last_children.get(&page) {
                Some(child) => page = *child,
                None => return Ok(self.last_revisions.get(&page).copied().unwrap_or(self.at_least)),
            }
        }
        bail!("the snapshot's tree is deeper than any database's")
    }

    fn read_pages(&mut self, in_sight: usize) {
        let mut unread = std::mem::take(&mut self.unread);
        let mut start = 0;
        while let Some(bytes) = unread.get(start..start + in_sight) {
            self.note_page(Page(bytes));
            self.note_awaited_keys(Page(bytes));
            self.next += 1;
            start += self.page_size;
        }
        unread.drain(..start);
        self.unread = unread;
    }

    /// None if it is no page of a tree.
    fn note_page(&mut self, page: Page) -> Option<()> {
        let id = self.next;
        if page.id()? != id {
            return None;
        }
        let last = page.count()?.checked_sub(1)?;
        match page.flags()? {
            BRANCH if self.top.first() == Some(&id) => self.top.extend((0..=last).filter_map(|n| page.child(n))),
            BRANCH => _ = self.last_children.insert(id, page.child(last)?),
            LEAF => {
                let key = page.key(last)?;
                if key.is_bucket {
                    self.key_buckets.insert(id, page.key_bucket()?);
                } else if REVISION_KEY_BYTES.contains(&key.length) {
                    self.awaited.insert((id * self.page_size + key.at, id));
                }
            }
            _ => {}
        }
        Some(())
    }

    fn note_awaited_keys(&mut self, page: Page) {
        let start = self.next * self.page_size;
        while let Some(&(offset, leaf)) = self.awaited.first()
            && offset < start + self.page_size
        {
            self.awaited.pop_first();
            if let Some(revision) = page.revision(offset - start)
                && revision > self.at_least
            {
                self.last_revisions.insert(leaf, revision);
            }
        }
    }
}

impl Page<'_> {
    fn number(self, at: usize, length: usize) -> Option<usize> {
        Some(self.0.get(at..at + length)?.iter().rev().fold(0, |number, byte| number << 8 | usize::from(*byte)))
    }

    fn id(self) -> Option<PageId> {
        self.number(0, 8)
    }

    fn flags(self) -> Option<usize> {
        self.number(8, 2)
    }

    fn count(self) -> Option<usize> {
        self.number(10, 2)
    }

    /// A branch's element is its key's position and length, and then its child.
    fn child(self, index: usize) -> Option<PageId> {
        self.number(HEADER + index * ELEMENT + 8, 8)
    }

    /// A leaf's element is its flags, and then its key's position and length.
    fn key(self, index: usize) -> Option<Key> {
        let element = HEADER + index * ELEMENT;
        Some(Key {
            is_bucket: self.number(element, 4)? == IS_BUCKET,
            at: element + self.number(element + 4, 4)?,
            length: self.number(element + 8, 4)?,
        })
    }

    fn revision(self, at: usize) -> Option<u64> {
        Some(u64::from_be_bytes(*self.0.get(at..)?.first_chunk()?))
    }

    fn key_bucket(self) -> Option<KeyBucket> {
        let mut keys = (0..self.count()?).map_while(|index| self.key(index));
        let name = keys.find(|key| self.0.get(key.at..key.at + key.length) == Some(b"key"))?;
        let value = name.at + name.length;
        let root = self.number(value, 8)?;
        if root != 0 {
            return Some(KeyBucket::Root(root));
        }
        let inline = Page(self.0.get(value + BUCKET_HEADER..)?);
        Some(KeyBucket::Inline(match inline.count()?.checked_sub(1) {
            Some(last) => inline.revision(inline.key(last)?.at)?,
            None => 0,
        }))
    }
}
