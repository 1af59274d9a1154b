//! Writing a new database from the leaves up, holding one unfinished node of each level in memory.

use super::page::{BRANCH, ELEMENT, FREELIST, HEADER, IS_BUCKET, LEAF, META, Meta};
use anyhow::{Result, ensure};
use std::fs::File;
use std::io::{BufWriter, Seek, Write};

const FREELIST_PAGE: u64 = 2;
/// bbolt panics when it deletes beneath a branch that has fewer.
const LEAST_CHILDREN: usize = 2;
/// A leaf grows by another page rather than leave more than one part in this many empty.
const MOST_WASTE: usize = 8;

pub struct Writer {
    pages: Pages,
    /// Each finished bucket's name, root page and sequence.
    buckets: Vec<(Vec<u8>, [u64; 2])>,
}

/// A bucket that is being written.
pub struct Tree<'a> {
    pages: &'a mut Pages,
    flags: u32,
    /// The lengths of each key and value in the unfinished leaf, and those keys and values one after another.
    lengths: Vec<(usize, usize)>,
    data: Vec<u8>,
    last_key: Vec<u8>,
    /// The children of each level's unfinished branch, from the lowest.
    branches: Vec<Vec<Child>>,
}

struct Child {
    first_key: Vec<u8>,
    page: u64,
}

struct Pages {
    file: BufWriter<File>,
    size: usize,
    next: u64,
}

impl Writer {
    pub fn new(file: File, page_size: u64) -> Result<Self> {
        let file = BufWriter::with_capacity(1 << 20, file);
        let mut pages = Pages { file, size: usize::try_from(page_size)?, next: 0 };
        // The meta pages are filled in at the end. No page is ever freed, so the freelist stays empty.
        for kind in [META, META, FREELIST] {
            pages.write(kind, 0, &[])?;
        }
        Ok(Self { pages, buckets: Vec::new() })
    }

    pub fn bucket(&mut self, name: &[u8], sequence: u64, fill: impl FnOnce(&mut Tree) -> Result<()>) -> Result<()> {
        let mut tree = Tree::new(&mut self.pages, 0);
        fill(&mut tree)?;
        self.buckets.push((name.into(), [tree.finish()?, sequence]));
        Ok(())
    }

    pub fn finish(mut self) -> Result<File> {
        self.buckets.sort();
        let mut tree = Tree::new(&mut self.pages, IS_BUCKET);
        for (name, header) in &self.buckets {
            tree.put(name, header.map(u64::to_le_bytes).as_flattened())?;
        }
        let root = tree.finish()?;
        let page_size = self.pages.size as u64;
        let pages = self.pages.next;
        self.pages.file.rewind()?;
        self.pages.next = 0;
        for transaction in [0, 1] {
            let meta = Meta { page_size, root, freelist: FREELIST_PAGE, pages, transaction };
            self.pages.write(META, 0, &[&meta.encode()])?;
        }
        Ok(self.pages.file.into_inner().map_err(|error| error.into_error())?)
    }
}

impl<'a> Tree<'a> {
    fn new(pages: &'a mut Pages, flags: u32) -> Self {
        Self { pages, flags, lengths: Vec::new(), data: Vec::new(), last_key: Vec::new(), branches: Vec::new() }
    }

    /// Each key must come after the one before it.
    pub fn put(&mut self, key: &[u8], value: &[u8]) -> Result<()> {
        ensure!(key > &self.last_key[..], "the keys to write are out of order");
        key.clone_into(&mut self.last_key);
        let used = HEADER + self.lengths.len() * ELEMENT + self.data.len();
        let room = used.next_multiple_of(self.pages.size);
        let fits = used + ELEMENT + key.len() + value.len() <= room;
        if !fits && (room - used) * MOST_WASTE <= room {
            let leaf = self.write_leaf()?;
            self.add_child(0, leaf)?;
        }
        self.lengths.push((key.len(), value.len()));
        self.data.extend_from_slice(key);
        self.data.extend_from_slice(value);
        Ok(())
    }

    /// Gives its root page.
    fn finish(mut self) -> Result<u64> {
        let mut top = self.write_leaf()?;
        for mut children in std::mem::take(&mut self.branches) {
            children.push(top);
            top = self.write_branch(children)?;
        }
        Ok(top.page)
    }

    /// The child stays in the unfinished branch, so that with the one that `finish` adds that has enough.
    fn add_child(&mut self, level: usize, child: Child) -> Result<()> {
        if level == self.branches.len() {
            self.branches.push(Vec::new());
        }
        let siblings = &mut self.branches[level];
        let bytes: usize = siblings.iter().chain([&child]).map(|child| ELEMENT + child.first_key.len()).sum();
        let is_full = HEADER + bytes > self.pages.size && siblings.len() >= LEAST_CHILDREN;
        if !is_full {
            siblings.push(child);
            return Ok(());
        }
        let full = std::mem::replace(siblings, vec![child]);
        let branch = self.write_branch(full)?;
        self.add_child(level + 1, branch)
    }

    fn write_leaf(&mut self) -> Result<Child> {
        let mut elements = Vec::new();
        // An element gives its key's position from the element itself.
        let mut position = self.lengths.len() * ELEMENT;
        for &(key, value) in &self.lengths {
            let fields = [self.flags, position.try_into()?, key.try_into()?, value.try_into()?];
            elements.extend_from_slice(fields.map(u32::to_le_bytes).as_flattened());
            position = position + key + value - ELEMENT;
        }
        let page = self.pages.write(LEAF, self.lengths.len(), &[&elements, &self.data])?;
        let first_key = self.data[..self.lengths.first().map_or(0, |(key, _)| *key)].into();
        self.lengths.clear();
        self.data.clear();
        Ok(Child { first_key, page })
    }

    fn write_branch(&mut self, mut children: Vec<Child>) -> Result<Child> {
        let mut elements = Vec::new();
        let mut keys = Vec::new();
        for (index, child) in children.iter().enumerate() {
            let position = (children.len() - index) * ELEMENT + keys.len();
            elements.extend(u32::try_from(position)?.to_le_bytes());
            elements.extend(u32::try_from(child.first_key.len())?.to_le_bytes());
            elements.extend(child.page.to_le_bytes());
            keys.extend_from_slice(&child.first_key);
        }
        let page = self.pages.write(BRANCH, children.len(), &[&elements, &keys])?;
        Ok(Child { first_key: children.swap_remove(0).first_key, page })
    }
}

impl Pages {
    /// Writes a page and as many overflow pages as it needs, and gives its number.
    fn write(&mut self, kind: u16, count: usize, body: &[&[u8]]) -> Result<u64> {
        let used = HEADER + body.iter().map(|part| part.len()).sum::<usize>();
        let pages = used.div_ceil(self.size);
        let number = self.next;
        self.file.write_all(&number.to_le_bytes())?;
        self.file.write_all(&kind.to_le_bytes())?;
        self.file.write_all(&u16::try_from(count)?.to_le_bytes())?;
        self.file.write_all(&u32::try_from(pages - 1)?.to_le_bytes())?;
        for part in body {
            self.file.write_all(part)?;
        }
        self.file.write_all(&vec![0; pages * self.size - used])?;
        self.next += pages as u64;
        Ok(number)
    }
}
