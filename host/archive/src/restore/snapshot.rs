//! A snapshot's file in a store: what a few small reads tell of it, and fetching the whole.

use super::bolt::{ReadAt, Reader};
use super::database::{self, Facts};
use super::{WRITE_VOLUME, blocking};
use crate::checker::{self, Checker};
use crate::format::{self, Codec, Identities, SnapshotRecord};
use crate::store::Store;
use anyhow::{Context, Result, anyhow, bail, ensure};
use bytes::{Buf, Bytes};
use futures::{StreamExt, TryStreamExt, stream::BoxStream};
use sha2::{Digest, Sha256};
use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::Path;
use std::sync::Arc;
use tokio::runtime::Handle;

/// Enough for an age header with the most recipients that a destination may have.
pub const HEAD_BYTES: u64 = 16 << 10;
const COPY_BUFFER_BYTES: usize = 256 << 10;
const CORRUPT: &str = "the snapshot is corrupt";

#[derive(Clone)]
pub struct Snapshot {
    pub store: Store,
    pub path: String,
    pub record: Option<SnapshotRecord>,
    /// The checksum in its EtcdSnapshot.
    pub saved_as: Option<String>,
}

/// The store failed, which says nothing about the file.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
struct StoreFailure(anyhow::Error);

/// Lets code that blocks read parts of a file in a store.
struct Ranges {
    store: Store,
    path: String,
    runtime: Handle,
}

/// Lets code that blocks read a whole file from a store.
struct Download {
    chunks: BoxStream<'static, Result<Bytes>>,
    chunk: Bytes,
    runtime: Handle,
    /// Left out for a plain file, whose checksum the [`Checker`] gives.
    hash: Option<Sha256>,
    failure: Option<anyhow::Error>,
}

impl Snapshot {
    pub fn without_record(store: &Store, path: &str) -> Self {
        Self { store: store.clone(), path: path.into(), record: None, saved_as: None }
    }

    pub fn uri(&self) -> String {
        self.store.uri(&self.path)
    }

    /// Its revision, or None if it is not a plain snapshot that can be read.
    pub async fn revision(&self, size: u64) -> Result<Option<u64>> {
        if !Codec::is_plain(&self.path) {
            return Ok(None);
        }
        match self.read_pages(size).await {
            Ok(facts) => Ok(Some(facts.revision)),
            Err(error) if error.is::<StoreFailure>() => Err(error),
            Err(_) => Ok(None),
        }
    }

    /// All that can be known without fetching it. Of a compressed or encrypted file, that is what its record says.
    pub async fn inspect(&self, identities: &Identities) -> Result<Facts> {
        let uri = self.uri();
        let size = self.store.size(&self.path).await?;
        let size = size.with_context(|| format!("read {uri}: there is no such file or bucket"))?;
        let facts = if Codec::is_plain(&self.path) {
            self.read_pages(size).await
        } else {
            self.read_head(size, identities).await
        };
        let facts = facts.with_context(|| format!("check {uri}"))?;
        if let Some(record) = &self.record {
            let recorded = record.size_bytes;
            ensure!(
                size == recorded,
                "{uri} is cut short or replaced: it has {size} bytes, and its record says {recorded}"
            );
            self.check_checksum(&record.checksum)?;
        }
        Ok(self.with_recorded_version(facts))
    }

    /// Decodes it into a file, and checks it against its own hash and all that is recorded of it.
    pub async fn fetch(&self, identities: &Arc<Identities>, into: &Path) -> Result<Facts> {
        let chunks = self.store.download(&self.path).await?.fuse().boxed();
        let hash = if Codec::is_plain(&self.path) { None } else { Some(Sha256::new()) };
        let mut download = Download { chunks, chunk: Bytes::new(), runtime: Handle::current(), hash, failure: None };
        let snapshot = self.clone();
        let identities = identities.clone();
        let into = into.to_owned();
        blocking(move || {
            let checking = || format!("check {}", snapshot.uri());
            let copied = decode(&snapshot.path, &mut download, &identities, &into);
            if let Some(failure) = download.failure {
                return Err(failure);
            }
            let decoded = copied.and_then(Checker::finish).with_context(checking)?;
            let stored = download.hash.map(format::checksum);
            snapshot.check_checksum(&stored.unwrap_or(decoded))?;
            let size = into.metadata()?.len();
            let facts = database::open(&into).and_then(|database| Facts::read(&database, size));
            Ok(snapshot.with_recorded_version(facts.context(CORRUPT).with_context(checking)?))
        })
        .await
    }

    fn check_checksum(&self, found: &str) -> Result<()> {
        let uri = self.uri();
        let is_as_saved = self.saved_as.as_ref().is_none_or(|saved| saved == found);
        ensure!(is_as_saved, "{uri} is not the file that the EtcdSnapshot saved");
        let is_as_recorded = self.record.as_ref().is_none_or(|record| record.checksum == found);
        ensure!(is_as_recorded, "{uri} is not the file that the record beside it describes: its checksum is another");
        Ok(())
    }

    fn with_recorded_version(&self, facts: Facts) -> Facts {
        let recorded = self.record.as_ref().and_then(|record| record.description.etcd_version.parse().ok());
        Facts { version: facts.version.or(recorded), ..facts }
    }

    async fn read_pages(&self, size: u64) -> Result<Facts> {
        checker::check_size(size)?;
        let ranges = Ranges { store: self.store.clone(), path: self.path.clone(), runtime: Handle::current() };
        match blocking(move || Facts::read(&Reader::open(ranges, size)?, size)).await {
            Err(error) if !error.is::<StoreFailure>() => Err(error.context(CORRUPT)),
            other => other,
        }
    }

    async fn read_head(&self, size: u64, identities: &Identities) -> Result<Facts> {
        ensure!(size > 0, "the snapshot is cut short: it is empty");
        let head = self.store.get_range(&self.path, 0..size.min(HEAD_BYTES)).await?;
        identities.decode_file(&self.path, &head[..])?;
        let Some(record) = &self.record else { return Ok(Facts::default()) };
        Ok(Facts {
            revision: record.revision,
            authentication: record.description.authentication,
            bytes: record.database_bytes,
            ..Facts::default()
        })
    }
}

fn decode(name: &str, download: &mut Download, identities: &Identities, into: &Path) -> Result<Checker> {
    let mut file = File::create(into).context(WRITE_VOLUME)?;
    let mut stored = BufReader::new(download);
    let mut decoded = identities.decode_file(name, &mut stored)?;
    let mut checker = Checker::default();
    let mut buffer = vec![0; COPY_BUFFER_BYTES];
    loop {
        let bytes = match decoded.read(&mut buffer) {
            Ok(0) => break,
            Ok(length) => &buffer[..length],
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => bail!("the snapshot is cut short"),
            Err(error) => return Err(anyhow!(error).context(CORRUPT)),
        };
        checker.add(bytes);
        file.write_all(bytes).context(WRITE_VOLUME)?;
    }
    drop(decoded);
    // The checksum is of the whole file, whatever the decoder has left.
    io::copy(&mut stored, &mut io::sink())?;
    Ok(checker)
}

impl ReadAt for Ranges {
    fn read_at(&self, offset: u64, length: u64) -> Result<Vec<u8>> {
        let read = self.store.get_range(&self.path, offset..offset + length);
        Ok(self.runtime.block_on(read).map_err(StoreFailure)?.into())
    }
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() {
            match self.runtime.block_on(self.chunks.try_next()) {
                Ok(Some(chunk)) => self.chunk = chunk,
                Ok(None) => return Ok(0),
                Err(failure) => {
                    self.failure = Some(failure);
                    return Err(io::Error::other("the store failed"));
                }
            }
            if let Some(hash) = &mut self.hash {
                hash.update(&self.chunk);
            }
        }
        let length = buffer.len().min(self.chunk.len());
        self.chunk.copy_to_slice(&mut buffer[..length]);
        Ok(length)
    }
}
