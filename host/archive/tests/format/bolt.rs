//! Just enough of bbolt to make snapshots and to check them. It shares no code with the product.

use sha2::{Digest, Sha256};
use std::collections::BTreeMap;

pub const PAGE: usize = 4096;

pub type Bucket = BTreeMap<Vec<u8>, Vec<u8>>;
pub type Buckets = BTreeMap<Vec<u8>, Bucket>;

/// Each bucket is one leaf, inline if it is small, and otherwise with as many overflow pages as it takes.
pub fn write(buckets: &Buckets) -> Vec<u8> {
    let mut file = vec![0; 2 * PAGE];
    let mut root = Bucket::new();
    for (name, bucket) in buckets {
        let leaf = leaf(bucket, 0);
        let header = |page: u64| [page.to_le_bytes(), [0; 8]].concat();
        let value = if leaf.len() < PAGE / 4 { [header(0), leaf].concat() } else { header(append(&mut file, leaf)) };
        root.insert(name.clone(), value);
    }
    let root = append(&mut file, leaf(&root, 1));
    let pages = (file.len() / PAGE) as u64;
    for page in 0..2 {
        let mut meta = [0xED0C_DAED, 2, PAGE as u32, 0].map(u32::to_le_bytes).concat();
        meta.extend([root, 0, u64::MAX, pages, 7 - page as u64].map(u64::to_le_bytes).concat());
        meta.extend(fnv(&meta).to_le_bytes());
        let header = [page as u64, 4].map(u64::to_le_bytes).concat();
        file[page * PAGE..][..80].copy_from_slice(&[header, meta].concat());
    }
    with_hash(file)
}

pub fn with_hash(mut database: Vec<u8>) -> Vec<u8> {
    database.extend(Sha256::digest(&database));
    database
}

/// Also asserts what bbolt and etcdutl rely on.
pub fn read(file: &[u8]) -> Buckets {
    let (database, hash) = file.split_at(file.len() - 32);
    assert_eq!(Sha256::digest(database)[..], *hash);
    for meta in [&database[16..], &database[PAGE + 16..]] {
        assert_eq!(number(meta, 56, 8) as u64, fnv(&meta[..56]));
    }
    let mut used = vec![0, 1];
    let freelist = number(database, 48, 8);
    if freelist != usize::MAX {
        assert_eq!((number(database, freelist * PAGE + 8, 2), number(database, freelist * PAGE + 10, 2)), (0x10, 0));
        used.push(freelist);
    }
    let mut buckets = Buckets::new();
    for (name, header) in read_page(database, number(database, 32, 8), &mut used) {
        let entries = match number(&header, 0, 8) {
            0 => read_node(database, &header[16..], &mut used),
            page => read_page(database, page, &mut used),
        };
        assert!(entries.is_sorted_by(|a, b| a.0 < b.0));
        buckets.insert(name, entries.into_iter().collect());
    }
    used.sort();
    assert_eq!(used, (0..number(database, 56, 8)).collect::<Vec<_>>(), "each page is used once");
    buckets
}

fn read_page(database: &[u8], page: usize, used: &mut Vec<usize>) -> Vec<(Vec<u8>, Vec<u8>)> {
    let start = &database[page * PAGE..];
    assert_eq!(number(start, 0, 8), page);
    let pages = 1 + number(start, 12, 4);
    used.extend(page..page + pages);
    read_node(database, &start[..pages * PAGE], used)
}

fn read_node(database: &[u8], node: &[u8], used: &mut Vec<usize>) -> Vec<(Vec<u8>, Vec<u8>)> {
    let is_branch = number(node, 8, 2) == 1;
    let count = number(node, 10, 2);
    assert!(!is_branch || count >= 2, "a branch has two children at least");
    let mut entries = Vec::new();
    for element in (0..count).map(|index| &node[16 + 16 * index..]) {
        if is_branch {
            let below = read_page(database, number(element, 8, 8), used);
            assert_eq!(below[0].0, element[number(element, 0, 4)..][..number(element, 4, 4)]);
            entries.extend(below);
        } else {
            let (key, rest) = element[number(element, 4, 4)..].split_at(number(element, 8, 4));
            entries.push((key.into(), rest[..number(element, 12, 4)].into()));
        }
    }
    entries
}

fn leaf(bucket: &Bucket, flags: u32) -> Vec<u8> {
    let mut node = [&[0; 8][..], &[2, 0], &u16::try_from(bucket.len()).unwrap().to_le_bytes(), &[0; 4]].concat();
    let mut data = Vec::new();
    for (index, (key, value)) in bucket.iter().enumerate() {
        let position = 16 * (bucket.len() - index) + data.len();
        node.extend([flags, position as u32, key.len() as u32, value.len() as u32].map(u32::to_le_bytes).concat());
        data.extend_from_slice(key);
        data.extend_from_slice(value);
    }
    [node, data].concat()
}

fn append(file: &mut Vec<u8>, mut node: Vec<u8>) -> u64 {
    let page = (file.len() / PAGE) as u64;
    node.resize(node.len().next_multiple_of(PAGE), 0);
    let overflow = (node.len() / PAGE - 1) as u32;
    node[..8].copy_from_slice(&page.to_le_bytes());
    node[12..16].copy_from_slice(&overflow.to_le_bytes());
    file.extend(node);
    page
}

pub fn number(bytes: &[u8], at: usize, width: usize) -> usize {
    bytes[at..at + width].iter().rev().fold(0, |number, byte| number << 8 | usize::from(*byte))
}

fn fnv(bytes: &[u8]) -> u64 {
    bytes.iter().fold(14695981039346656037, |hash, byte| (hash ^ u64::from(*byte)).wrapping_mul(1099511628211))
}
