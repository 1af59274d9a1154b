//! A segment of the change log: whole revisions, one after another, with none left out.
//!
//! Its first line is its record. The rest is length-delimited [`Change`]s, compressed and perhaps encrypted. Its name has
//! its checksum, so a listing describes the log, and two agents that ship at once never replace each other's files.

use super::{Codec, Description, Encoder, Identities, Millis, record};
use anyhow::{Context, Result, ensure};
use prost::Message;
use quorate_api::agent::Origin;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::fmt;
use std::io::{BufRead, BufReader, Read, Write};

const SUFFIX: &str = ".log";
/// How much of the file's SHA-256 is in its name.
const CHECKSUM_BYTES: usize = 16;
/// A few compressed bytes can unpack to a change of any size. etcd takes 1.5 MiB by default, and warns above 10.
const MOST_CHANGE_BYTES: usize = 128 << 20;

/// etcd's own record of a key, as a watch carries it and as its database holds it.
#[derive(Clone, PartialEq, Message)]
pub struct KeyValue {
    #[prost(bytes = "vec", tag = "1")]
    pub key: Vec<u8>,
    #[prost(uint64, tag = "2")]
    pub create_revision: u64,
    #[prost(uint64, tag = "3")]
    pub mod_revision: u64,
    #[prost(uint64, tag = "4")]
    pub version: u64,
    #[prost(bytes = "vec", tag = "5")]
    pub value: Vec<u8>,
    #[prost(int64, tag = "6")]
    pub lease: i64,
}

/// What one revision did to one key.
#[derive(Clone, PartialEq, Message)]
pub struct Change {
    /// A deletion has only the key and the mod revision.
    #[prost(message, required, tag = "1")]
    pub entry: KeyValue,
    #[prost(bool, tag = "2")]
    pub deleted: bool,
    /// The seconds that its lease was granted for.
    #[prost(int64, tag = "3")]
    pub lease_ttl: i64,
    /// etcd records no time. The revision is known to have been written between these two.
    #[prost(uint64, tag = "4")]
    pub earliest: Millis,
    #[prost(uint64, tag = "5")]
    pub latest: Millis,
}

/// Names sort by their first revision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SegmentName {
    pub first: u64,
    pub last: u64,
    /// The `latest` of its last revision.
    pub time: Millis,
    checksum: [u8; CHECKSUM_BYTES],
}

#[derive(Serialize, Deserialize)]
struct SegmentRecord {
    #[serde(flatten)]
    description: Description,
    encrypted: bool,
}

/// A change that no segment can hold.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error(
    "a key and its value in revision {revision} take {bytes} bytes, and the log's limit is {} MiB, so only a snapshot \
     can hold them",
    MOST_CHANGE_BYTES >> 20
)]
pub struct TooLarge {
    pub revision: u64,
    bytes: usize,
}

/// A whole file.
pub struct Segment {
    pub name: SegmentName,
    pub bytes: Vec<u8>,
}

pub struct SegmentWriter {
    encoder: Encoder<Vec<u8>>,
    /// None until it has a change.
    written: Option<Written>,
    raw_bytes: usize,
}

/// The revisions that a writer has so far, and the time of the last.
#[derive(Clone, Copy)]
struct Written {
    first: u64,
    last: u64,
    time: Millis,
}

pub struct SegmentReader<'a> {
    name: SegmentName,
    body: BufReader<Box<dyn Read + 'a>>,
    /// Those of the last change that was read.
    revision: Option<u64>,
    time: Millis,
}

impl Change {
    pub fn revision(&self) -> u64 {
        self.entry.mod_revision
    }

    pub fn check_size(&self) -> Result<(), TooLarge> {
        let bytes = self.encoded_len();
        if bytes > MOST_CHANGE_BYTES { Err(TooLarge { revision: self.revision(), bytes }) } else { Ok(()) }
    }
}

impl SegmentName {
    /// None for a file that is no segment.
    pub fn parse(file_name: &str) -> Option<Self> {
        let parts: Vec<_> = file_name.strip_suffix(SUFFIX)?.split('-').collect();
        let [first, last, time, checksum] = parts[..] else { return None };
        let name = Self {
            first: first.parse().ok()?,
            last: last.parse().ok()?,
            time: time.parse().ok()?,
            checksum: hex::decode(checksum).ok()?.try_into().ok()?,
        };
        let is_in_order = 0 < name.first && name.first <= name.last && i64::try_from(name.last).is_ok();
        (is_in_order && name.to_string() == file_name).then_some(name)
    }

    /// Within the archive.
    pub fn path(&self, incarnation: &str) -> String {
        format!("{}/{self}", super::log_folder(incarnation))
    }
}

impl fmt::Display for SegmentName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:020}-{:020}-{}-{}{SUFFIX}", self.first, self.last, self.time, hex::encode(self.checksum))
    }
}

impl SegmentWriter {
    pub fn new(description: Description, codec: &Codec) -> Result<Self> {
        let mut head = serde_json::to_vec(&SegmentRecord { description, encrypted: codec.encrypts() })?;
        head.push(b'\n');
        Ok(Self { encoder: codec.encoder(head)?, written: None, raw_bytes: 0 })
    }

    /// Refuses a change that would leave a revision out, or go back.
    pub fn push(&mut self, change: &Change) -> Result<()> {
        let revision = change.revision();
        let first = self.written.map_or(revision, |written| written.first);
        let last = self.written.map_or(revision, |written| written.last);
        ensure!(revision == last || revision == last + 1, "revision {revision} came after revision {last}");
        change.check_size()?;
        let bytes = change.encode_length_delimited_to_vec();
        self.encoder.write_all(&bytes)?;
        self.raw_bytes += bytes.len();
        self.written = Some(Written { first, last: revision, time: change.latest });
        Ok(())
    }

    /// What it holds so far, before compression.
    pub fn raw_bytes(&self) -> usize {
        self.raw_bytes
    }

    /// The caller must have pushed the whole of the last revision. None if it pushed nothing.
    pub fn finish(self) -> Result<Option<Segment>> {
        let Some(Written { first, last, time }) = self.written else { return Ok(None) };
        let bytes = self.encoder.finish()?;
        Ok(Some(Segment { name: SegmentName { first, last, time, checksum: checksum(&bytes) }, bytes }))
    }
}

impl<'a> SegmentReader<'a> {
    /// Refuses a file that is not the one that its name describes, or not of this incarnation.
    pub fn open(name: SegmentName, bytes: &'a [u8], incarnation: &str, identities: &Identities) -> Result<Self> {
        ensure!(checksum(bytes) == name.checksum, "it is cut short or altered: it does not match its checksum");
        let (record, body) = split(bytes)?;
        let owner = &record.description.origin.incarnation;
        ensure!(owner == incarnation, "it belongs to the incarnation {owner}");
        let body = identities.decode(body, record.encrypted, true)?;
        Ok(Self { name, body: BufReader::new(body), revision: None, time: 0 })
    }

    /// Whose segment it is, from its first bytes.
    pub fn origin(head: &[u8]) -> Result<Origin> {
        Ok(split(head)?.0.description.origin)
    }

    /// Whether it could be decrypted, from its first bytes.
    pub fn try_identity(head: &[u8], identities: &Identities) -> Result<()> {
        let (record, body) = split(head)?;
        identities.decode(body, record.encrypted, false).map(drop)
    }

    /// None at the end. It is an error if the revisions are not exactly those in the name.
    pub fn read(&mut self) -> Result<Option<Change>> {
        let other_revisions = "it holds other revisions than its name says";
        if self.body.fill_buf()?.is_empty() {
            ensure!(self.revision == Some(self.name.last), other_revisions);
            ensure!(self.time == self.name.time, "it ends at another time than its name says");
            return Ok(None);
        }
        let length = self.read_length()?;
        let most = MOST_CHANGE_BYTES >> 20;
        ensure!(
            length <= MOST_CHANGE_BYTES,
            "a key and its value take {length} bytes, and the log's limit is {most} MiB"
        );
        let mut bytes = Vec::with_capacity(length.min(self.body.capacity()));
        (&mut self.body).take(length as u64).read_to_end(&mut bytes)?;
        ensure!(bytes.len() == length, "it ends within a change");
        let change = Change::decode(&bytes[..])?;
        let follows = match self.revision {
            Some(last) => change.revision() == last || change.revision() == last + 1,
            None => change.revision() == self.name.first,
        };
        ensure!(follows && change.revision() <= self.name.last, other_revisions);
        self.revision = Some(change.revision());
        self.time = change.latest;
        Ok(Some(change))
    }

    /// A varint, whose last byte alone has its high bit clear.
    fn read_length(&mut self) -> Result<usize> {
        let mut varint = [0; 10];
        for byte in &mut varint {
            self.body.read_exact(std::slice::from_mut(byte))?;
            if *byte < 0x80 {
                break;
            }
        }
        Ok(prost::decode_length_delimiter(&varint[..])?)
    }
}

fn split(bytes: &[u8]) -> Result<(SegmentRecord, &[u8])> {
    let end_of_record = bytes.iter().position(|byte| *byte == b'\n').context("it has no record")?;
    Ok((record::parse(&bytes[..end_of_record])?, &bytes[end_of_record + 1..]))
}

fn checksum(bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut start = [0; CHECKSUM_BYTES];
    start.copy_from_slice(&Sha256::digest(bytes)[..CHECKSUM_BYTES]);
    start
}
