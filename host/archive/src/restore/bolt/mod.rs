//! bbolt, the format of etcd's database: B+ trees of little-endian pages, one tree for each bucket.
//!
//! [`Reader`] trusts nothing in a file, and [`Writer`] makes a new one from keys that come in order. Neither knows
//! buckets within buckets, which etcd does not use.

mod page;
mod reader;
mod writer;

pub use reader::{Bucket, ReadAt, Reader};
pub use writer::{Tree, Writer};
