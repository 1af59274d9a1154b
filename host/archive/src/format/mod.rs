//! The archive's files and their names. docs/archive.md describes the same for users, and every later release must read
//! what this one writes.
//!
//! ```text
//! NAME.db                                        a snapshot of release 0.1, with no record
//! INCARNATION/snapshots/NAME.db[.zst][.age]      a snapshot
//! INCARNATION/snapshots/NAME.json                its record, written last
//! INCARNATION/log/FIRST-LAST-TIME-CHECKSUM.log   a segment of the change log, with its record as its first line
//! ```

mod codec;
mod record;
mod segment;

pub use codec::{Codec, Encoder, Identities};
pub use record::{Description, SnapshotRecord};
pub use segment::{Change, KeyValue, Segment, SegmentName, SegmentReader, SegmentWriter, TooLarge};

use sha2::{Digest, Sha256};

/// Milliseconds since 1970.
pub type Millis = u64;

pub fn now() -> Millis {
    jiff::Timestamp::now().as_millisecond().max(0).unsigned_abs()
}

/// Rounded up, so that a restore to the second that is shown has what was written at this time.
pub fn seconds(time: Millis) -> u64 {
    time.div_ceil(1000)
}

/// As records and EtcdSnapshots give it.
pub fn checksum(hash: Sha256) -> String {
    format!("sha256:{}", hex::encode(hash.finalize()))
}

pub fn snapshots_folder(incarnation: &str) -> String {
    format!("{incarnation}/snapshots")
}

pub fn log_folder(incarnation: &str) -> String {
    format!("{incarnation}/log")
}
