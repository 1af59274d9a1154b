//! Saving a snapshot: it streams from a member to the store, and is checked on the way.
//!
//! Nothing is read back, so credentials that can only write will do.

use super::revision::RevisionFinder;
use crate::Mounts;
use crate::chain::{Runs, Snapshots};
use crate::checker::Checker;
use crate::connect::connect;
use crate::format::{self, Codec, Description, Millis, SnapshotRecord};
use crate::store::{Store, Upload};
use anyhow::{Context, Result, anyhow, ensure};
use futures::{StreamExt, TryStreamExt};
use parking_lot::Mutex;
use quorate_api::agent::{Etcd, Origin};
use quorate_api::location::Location;
use quorate_core::model::{Artifact, Incarnation, MEMBER_FAILED};
use quorate_etcd::Connection;
use sha2::{Digest, Sha256};
use std::{io::Write, sync::Arc, time::Duration};
use tokio::time::timeout;

const LONGEST_SILENCE: Duration = Duration::from_secs(60);
/// Unrelated incarnations in the same archive, which the report names so that the operator can warn of them.
const MOST_OTHERS: usize = 5;
const LONGEST_SEARCH_FOR_OTHERS: Duration = Duration::from_secs(10);
/// No incarnation is longer, since it is a label's value. A longer name could overfill the report.
const LONGEST_INCARNATION: usize = 63;

/// What is known of a snapshot once it has passed its check.
struct Streamed {
    revision: u64,
    time: Millis,
    database_bytes: u64,
    size_bytes: u64,
    checksum: String,
}

/// The encoder's output. The encoder owns its writer, so this is how bytes get out of it before the end.
#[derive(Clone, Default)]
struct Encoded(Arc<Mutex<Vec<u8>>>);

/// The file as it is stored.
struct Output<'a> {
    upload: &'a mut Upload,
    size: u64,
    hash: Sha256,
}

/// If an earlier try has stored a snapshot of this name, that is the result.
pub async fn save(
    etcd: &Etcd,
    origin: Origin,
    destination: &Location,
    name: &str,
    mounts: &Mounts,
) -> Result<Artifact> {
    let store = Store::open(destination, mounts)?;
    let folder = format::snapshots_folder(&origin.incarnation);
    let record_path = format!("{folder}/{name}{}", SnapshotRecord::SUFFIX);
    let record = match earlier_record(&store, &folder, &record_path).await? {
        Some(record) => record,
        None => {
            let codec = Codec::for_snapshots(destination)?;
            let record = store_snapshot(etcd, origin.clone(), &store, &codec, name, mounts).await?;
            store.put(&record_path, serde_json::to_vec_pretty(&record)?.into()).await?;
            record
        }
    };
    Ok(Artifact {
        uri: store.uri(&format!("{folder}/{}", record.file)),
        size_bytes: record.size_bytes.try_into()?,
        checksum: record.checksum,
        revision: record.revision.try_into()?,
        time: Some(format::seconds(record.time)),
        others: other_incarnations(&store, &origin).await,
        incarnation: Some(origin.incarnation.into()),
    })
}

async fn earlier_record(store: &Store, folder: &str, path: &str) -> Result<Option<SnapshotRecord>> {
    // A refusal may only mean that the credentials cannot read.
    let Ok(Some(_)) = store.size(path).await else { return Ok(None) };
    let unusable = || format!("{} exists, and is never replaced: delete it, or use another name", store.uri(path));
    let record = SnapshotRecord::parse(&store.get(path).await?).with_context(unusable)?;
    let size = store.size(&format!("{folder}/{}", record.file)).await?;
    ensure!(size == Some(record.size_bytes), "{}: its snapshot is missing or altered", unusable());
    Ok(Some(record))
}

async fn store_snapshot(
    etcd: &Etcd,
    origin: Origin,
    store: &Store,
    codec: &Codec,
    name: &str,
    mounts: &Mounts,
) -> Result<SnapshotRecord> {
    // Read first, so that nothing that is stored meanwhile can seem to be ahead of etcd.
    let inherited = last_inherited_revision(store, &origin).await;
    let (connection, probe) = connect(etcd, mounts).await.map_err(member_failed)?;
    if let Some(inherited) = inherited {
        check_not_behind_archive(&connection, inherited).await?;
    }
    // Read first, so that a change to users in between can only cause a snapshot too many.
    let auth = connection.auth_status().await.context("ask about authentication").map_err(member_failed)?;
    let file = codec.file_name(name);
    let mut upload = store.upload(&format!("{}/{file}", format::snapshots_folder(&origin.incarnation))).await?;
    let streamed = match stream(&connection, codec, &mut upload).await {
        Ok(streamed) => streamed,
        Err(error) => {
            upload.abort().await;
            return Err(error);
        }
    };
    upload.finish().await?;
    Ok(SnapshotRecord {
        description: Description::new(origin, probe.version.to_string(), auth.enabled),
        file,
        revision: streamed.revision,
        time: streamed.time,
        auth_revision: auth.revision,
        size_bytes: streamed.size_bytes,
        checksum: streamed.checksum,
        database_bytes: streamed.database_bytes,
    })
}

/// The last revision that an earlier EtcdCluster stored for this incarnation, until this one has a snapshot of its own.
///
/// None too if the archive cannot be read, as with credentials that only write. No log is shipped with those.
async fn last_inherited_revision(store: &Store, origin: &Origin) -> Option<u64> {
    let snapshots = Snapshots::read(store, &origin.incarnation).await.ok()?.whole;
    let newest = snapshots.last().filter(|newest| newest.description.origin.uid != origin.uid)?;
    let log_end = Runs::read(store, &origin.incarnation).await.ok()?.end();
    Some(log_end.map_or(newest.revision, |end| end.revision.max(newest.revision)))
}

async fn check_not_behind_archive(connection: &Connection, inherited: u64) -> Result<()> {
    let present = present_revision(connection).await?;
    ensure!(
        present >= inherited,
        "the archive has revision {inherited} of this cluster, whose volumes have been put back to revision {present}. \
         Name another destination, so that the two histories stay apart"
    );
    Ok(())
}

async fn present_revision(connection: &Connection) -> Result<u64> {
    connection.present_revision().await.context("read the revision").map_err(member_failed)
}

async fn stream(connection: &Connection, codec: &Codec, upload: &mut Upload) -> Result<Streamed> {
    // The stream is a local read. This makes sure that it holds every write acknowledged before now.
    let at_least = present_revision(connection).await?;
    let chunks = connection.snapshot().await.context("ask for the snapshot").map_err(member_failed)?;
    let mut chunks = std::pin::pin!(chunks);
    let mut checker = Checker::default();
    let mut finder = RevisionFinder::new(at_least);
    let encoded = Encoded::default();
    let mut encoder = codec.encoder(encoded.clone())?;
    let mut output = Output { upload, size: 0, hash: Sha256::new() };
    let mut began = None;
    loop {
        let next = timeout(LONGEST_SILENCE, chunks.try_next()).await;
        let next = next.map_err(|_| member_failed(anyhow!("it sent nothing for {LONGEST_SILENCE:?}")))?;
        let Some(chunk) = next.context("receive the snapshot").map_err(member_failed)? else { break };
        began.get_or_insert_with(format::now);
        checker.add(&chunk);
        finder.add(&chunk).map_err(member_failed)?;
        encoder.write_all(&chunk)?;
        output.write(&encoded.take()).await?;
    }
    let database_bytes = checker.size;
    checker.finish().map_err(member_failed)?;
    output.write(&encoder.finish()?.take()).await?;
    Ok(Streamed {
        revision: finder.finish().map_err(member_failed)?,
        time: began.unwrap_or_else(format::now),
        database_bytes,
        size_bytes: output.size,
        checksum: format::checksum(output.hash),
    })
}

/// Marks a failure as the member's, so that the operator can tell it from the store's.
fn member_failed(cause: anyhow::Error) -> anyhow::Error {
    anyhow!("{MEMBER_FAILED}{cause:#}")
}

/// As many as can be found soon. The snapshot is stored by now, so nothing here is a failure.
async fn other_incarnations(store: &Store, origin: &Origin) -> Vec<Incarnation> {
    let mut others = Vec::new();
    let search = async {
        let (folders, _) = store.list_top().await.unwrap_or_default();
        for folder in folders {
            let is_related = folder == origin.incarnation || origin.ancestors.contains(&folder);
            if !is_related && folder.len() <= LONGEST_INCARNATION && has_snapshot(store, &folder).await {
                others.push(folder.into());
            }
            if others.len() == MOST_OTHERS {
                break;
            }
        }
    };
    _ = timeout(LONGEST_SEARCH_FOR_OTHERS, search).await;
    others
}

async fn has_snapshot(store: &Store, incarnation: &str) -> bool {
    let Ok(mut files) = store.list(&format::snapshots_folder(incarnation)) else { return false };
    while let Some(Ok(file)) = files.next().await {
        if file.name.ends_with(SnapshotRecord::SUFFIX) {
            return true;
        }
    }
    false
}

impl Output<'_> {
    async fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.size += bytes.len() as u64;
        self.hash.update(bytes);
        self.upload.write(bytes).await
    }
}

impl Encoded {
    fn take(&self) -> Vec<u8> {
        std::mem::take(&mut self.0.lock())
    }
}

impl Write for Encoded {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
