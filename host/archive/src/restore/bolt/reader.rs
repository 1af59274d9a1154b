//! Reading a database a page at a time. A damaged one gives an error, in bounded time.

use super::page::{BUCKET_HEADER, Entry, META_BYTES, Meta, Node, PAGE_SIZES, number};
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::fs::FileExt;

const MOST_LEVELS: usize = 32;
/// Far more than a few of etcd's largest values, which is what one node holds at most.
const MOST_NODE_BYTES: u64 = 1 << 30;
const MOST_BUCKETS: usize = 1000;
const TOO_DEEP: &str = "its tree is deeper than any database's";

pub trait ReadAt {
    fn read_at(&self, offset: u64, length: u64) -> Result<Vec<u8>>;
}

pub struct Reader<F> {
    file: F,
    meta: Meta,
    buckets: BTreeMap<Vec<u8>, Bucket>,
}

#[derive(Default)]
pub struct Bucket {
    root: u64,
    pub sequence: u64,
    /// A small bucket's only leaf lies inside its parent's value.
    inline: Vec<u8>,
}

type Visitor<'a> = dyn FnMut(Entry) -> Result<()> + 'a;

impl ReadAt for File {
    fn read_at(&self, offset: u64, length: u64) -> Result<Vec<u8>> {
        let mut bytes = vec![0; usize::try_from(length)?];
        self.read_exact_at(&mut bytes, offset)?;
        Ok(bytes)
    }
}

impl<F: ReadAt> Reader<F> {
    pub fn open(file: F, size: u64) -> Result<Self> {
        let meta = current_meta(&file, size)?;
        ensure!(meta.pages <= size / meta.page_size, "it is shorter than its first page says");
        let root = Bucket { root: meta.root, ..Bucket::default() };
        let mut reader = Self { file, meta, buckets: BTreeMap::new() };
        let mut buckets = BTreeMap::new();
        reader.walk(&root, &mut |entry| {
            ensure!(entry.is_bucket && buckets.len() < MOST_BUCKETS, "its root is not a list of etcd's buckets");
            let root = number(entry.value, 0, 8)?;
            let sequence = number(entry.value, 8, 8)?;
            buckets.insert(entry.key.to_vec(), Bucket { root, sequence, inline: entry.value[BUCKET_HEADER..].into() });
            Ok(())
        })?;
        reader.buckets = buckets;
        Ok(reader)
    }

    pub fn page_size(&self) -> u64 {
        self.meta.page_size
    }

    /// In order of name.
    pub fn buckets(&self) -> &BTreeMap<Vec<u8>, Bucket> {
        &self.buckets
    }

    /// None also if there is no such bucket.
    pub fn get(&self, bucket: &[u8], key: &[u8]) -> Result<Option<Vec<u8>>> {
        let Some(bucket) = self.buckets.get(bucket) else { return Ok(None) };
        let leaf = self.descend(bucket, |first_key| first_key <= key)?;
        for index in 0..leaf.count {
            let entry = leaf.entry(index)?;
            if entry.key == key {
                return Ok(Some(entry.value.into()));
            }
        }
        Ok(None)
    }

    pub fn last_key(&self, bucket: &Bucket) -> Result<Option<Vec<u8>>> {
        let leaf = self.descend(bucket, |_| true)?;
        let Some(last) = leaf.count.checked_sub(1) else { return Ok(None) };
        Ok(Some(leaf.entry(last)?.key.into()))
    }

    /// Visits each key and value, in order.
    pub fn for_each(&self, bucket: &Bucket, mut visit: impl FnMut(&[u8], &[u8]) -> Result<()>) -> Result<()> {
        self.walk(bucket, &mut |entry| {
            ensure!(!entry.is_bucket, "it has a bucket within a bucket, as no database of etcd's does");
            visit(entry.key, entry.value)
        })
    }

    fn walk(&self, bucket: &Bucket, visit: &mut Visitor) -> Result<()> {
        let mut previous = Vec::new();
        let mut in_order = |entry: Entry| {
            ensure!(entry.key > &previous[..], "its keys are out of order");
            entry.key.clone_into(&mut previous);
            visit(entry)
        };
        let mut bytes_left = self.meta.pages * self.meta.page_size;
        self.walk_node(&self.root(bucket)?, MOST_LEVELS, &mut bytes_left, &mut in_order)
    }

    /// Pages or entries that share their bytes could make a small file seem vast, so each is counted.
    fn walk_node(&self, node: &Node, levels_left: usize, bytes_left: &mut u64, visit: &mut Visitor) -> Result<()> {
        ensure!(levels_left > 0, TOO_DEEP);
        *bytes_left = bytes_left.checked_sub(node.size()).context("its tree leads to one page twice")?;
        let mut bytes_in_entries = 0;
        for index in 0..node.count {
            if node.is_branch {
                self.walk_node(&self.node(node.child(index)?.1)?, levels_left - 1, bytes_left, visit)?;
            } else {
                let entry = node.entry(index)?;
                bytes_in_entries += (entry.key.len() + entry.value.len()) as u64;
                ensure!(bytes_in_entries <= node.size(), "the entries of one of its pages overlap");
                visit(entry)?;
            }
        }
        Ok(())
    }

    /// Goes down to a leaf, each time to the last child whose first key is accepted, or else to the first child.
    fn descend(&self, bucket: &Bucket, accepts: impl Fn(&[u8]) -> bool) -> Result<Node> {
        let mut node = self.root(bucket)?;
        for _ in 0..MOST_LEVELS {
            if !node.is_branch {
                return Ok(node);
            }
            let mut page = node.child(0)?.1;
            for index in 1..node.count {
                let (first_key, child) = node.child(index)?;
                if accepts(first_key) {
                    page = child;
                }
            }
            node = self.node(page)?;
        }
        bail!(TOO_DEEP)
    }

    fn root(&self, bucket: &Bucket) -> Result<Node> {
        if bucket.root == 0 { Node::parse(bucket.inline.clone()) } else { self.node(bucket.root) }
    }

    fn node(&self, page: u64) -> Result<Node> {
        let Meta { page_size, pages, .. } = self.meta;
        ensure!(page < pages, "it points to page {page}, and has only {pages}");
        let mut bytes = self.file.read_at(page * page_size, page_size)?;
        ensure!(number(&bytes, 0, 8)? == page, "page {page} has another page's number");
        let overflow = number(&bytes, 12, 4)?;
        ensure!(page + overflow < pages && overflow * page_size < MOST_NODE_BYTES, "page {page} is too long");
        if overflow > 0 {
            bytes.extend(self.file.read_at((page + 1) * page_size, overflow * page_size)?);
        }
        Node::parse(bytes)
    }
}

/// A member that lost power may have left either meta page torn. If it is the first, the second has to be looked for.
fn current_meta(file: &impl ReadAt, size: u64) -> Result<Meta> {
    let read = |offset: u64| -> Result<Option<Meta>> {
        let is_within = offset + META_BYTES as u64 <= size;
        Ok(if is_within { Meta::parse(&file.read_at(offset, META_BYTES as u64)?) } else { None })
    };
    if let Some(first) = read(0)? {
        return Ok(read(first.page_size)?.filter(|second| second.transaction > first.transaction).unwrap_or(first));
    }
    for page_size in PAGE_SIZES {
        if let Some(second) = read(page_size)? {
            return Ok(second);
        }
    }
    bail!("it does not begin as etcd's database does")
}
