//! The layout of pages.

use anyhow::{Context, Result, ensure};

/// A page begins with its number (8 bytes), kind (2), count of elements (2) and count of overflow pages (4).
pub const HEADER: usize = 16;
pub const ELEMENT: usize = 16;

pub const BRANCH: u16 = 0x01;
pub const LEAF: u16 = 0x02;
pub const META: u16 = 0x04;
pub const FREELIST: u16 = 0x10;

/// The flag of a leaf's element whose value is a bucket: its root page and its sequence, and if that page is 0, a leaf.
pub const IS_BUCKET: u32 = 0x01;
pub const BUCKET_HEADER: usize = 16;

/// Each that a system might have, the usual one first.
pub const PAGE_SIZES: [u64; 8] = [4096, 16384, 65536, 8192, 32768, 2048, 1024, 512];

const MAGIC: u32 = 0xED0C_DAED;
const VERSION: u32 = 2;
const META_CHECKSUM_AT: usize = HEADER + 56;
pub const META_BYTES: usize = META_CHECKSUM_AT + 8;

/// One of the first two pages. The sound one with the later transaction counts.
pub struct Meta {
    pub page_size: u64,
    pub root: u64,
    pub freelist: u64,
    /// How many pages the database has.
    pub pages: u64,
    pub transaction: u64,
}

/// A branch or a leaf, with its overflow pages.
pub struct Node {
    bytes: Vec<u8>,
    pub is_branch: bool,
    pub count: usize,
}

pub struct Entry<'a> {
    pub key: &'a [u8],
    pub value: &'a [u8],
    pub is_bucket: bool,
}

impl Meta {
    pub fn parse(page: &[u8]) -> Option<Self> {
        let field = |at, width| number(page, HEADER + at, width).ok();
        let is_bolt = field(0, 4)? == u64::from(MAGIC) && field(4, 4)? == u64::from(VERSION);
        let is_whole = number(page, META_CHECKSUM_AT, 8).ok()? == fnv1a(page.get(HEADER..META_CHECKSUM_AT)?);
        let meta = Self {
            page_size: field(8, 4)?,
            root: field(16, 8)?,
            freelist: field(32, 8)?,
            pages: field(40, 8)?,
            transaction: field(48, 8)?,
        };
        (is_bolt && is_whole && PAGE_SIZES.contains(&meta.page_size)).then_some(meta)
    }

    /// What follows the page's header.
    pub fn encode(&self) -> Vec<u8> {
        let flags = 0;
        let sequence = 0;
        let mut bytes = [MAGIC, VERSION, self.page_size as u32, flags].map(u32::to_le_bytes).concat();
        bytes.extend([self.root, sequence, self.freelist, self.pages, self.transaction].map(u64::to_le_bytes).concat());
        bytes.extend(fnv1a(&bytes).to_le_bytes());
        bytes
    }
}

impl Node {
    pub fn parse(bytes: Vec<u8>) -> Result<Self> {
        let kind = number(&bytes, 8, 2)? as u16;
        let count = number(&bytes, 10, 2)? as usize;
        ensure!(kind == LEAF || (kind == BRANCH && count > 0), "a page in a tree is neither a branch nor a leaf");
        Ok(Self { bytes, is_branch: kind == BRANCH, count })
    }

    pub fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    /// A branch's element has its key's position and length, and the page whose first key that is.
    pub fn child(&self, index: usize) -> Result<(&[u8], u64)> {
        let element = HEADER + index * ELEMENT;
        let field = |at, width| number(&self.bytes, element + at, width);
        Ok((slice(&self.bytes, element as u64 + field(0, 4)?, field(4, 4)?)?, field(8, 8)?))
    }

    /// A leaf's element has flags, its key's position and length, and the length of the value that follows the key.
    pub fn entry(&self, index: usize) -> Result<Entry<'_>> {
        let element = HEADER + index * ELEMENT;
        let field = |at| number(&self.bytes, element + at, 4);
        let key_at = element as u64 + field(4)?;
        let key = slice(&self.bytes, key_at, field(8)?)?;
        let value = slice(&self.bytes, key_at + key.len() as u64, field(12)?)?;
        Ok(Entry { key, value, is_bucket: field(0)? & u64::from(IS_BUCKET) != 0 })
    }
}

pub fn number(bytes: &[u8], at: usize, width: usize) -> Result<u64> {
    let mut wide = [0; 8];
    wide[..width].copy_from_slice(slice(bytes, at as u64, width as u64)?);
    Ok(u64::from_le_bytes(wide))
}

fn slice(bytes: &[u8], at: u64, length: u64) -> Result<&[u8]> {
    bytes.get(usize::try_from(at)?..usize::try_from(at + length)?).context("a page points past its own end")
}

fn fnv1a(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3))
}
