//! A folder in a bucket or on a volume. In both, a file gets its name only once it is whole.
//!
//! Paths here are within that folder. Every error names the file, and holds no secret.

use crate::Mounts;
use anyhow::{Result, anyhow};
use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use object_store::{ObjectStore, ObjectStoreExt, WriteMultipart, local::LocalFileSystem, path::Path};
use quorate_api::location::Location;
use std::{ops::Range, sync::Arc};

/// S3 takes 10,000 parts of at least 5 MiB. One is filled while the one before it is sent.
const PART: usize = 8 << 20;
const MOST_PARTS_IN_FLIGHT: usize = 2;

#[derive(Clone)]
pub struct Store {
    objects: Arc<dyn ObjectStore>,
    folder: String,
    /// Of the bucket or volume.
    root: String,
}

/// A file in a listing.
#[derive(Clone, Debug)]
pub struct Listed {
    pub name: String,
    pub size: u64,
    pub modified: crate::format::Millis,
}

/// A large file on its way to the store.
pub struct Upload {
    store: Store,
    path: String,
    parts: WriteMultipart,
}

impl Store {
    pub fn open(location: &Location, mounts: &Mounts) -> Result<Self> {
        let objects = Arc::new(LocalFileSystem::new_with_prefix(&mounts.store)?.with_fsync(true));
        Ok(Self { objects, folder: location.path().into(), root: location.root().unwrap_or_default() })
    }

    /// The folder of a location that names a file, and that file's name.
    pub fn open_file(file: &Location, mounts: &Mounts) -> Result<(Self, String)> {
        let (folder, name) = file.path().rsplit_once('/').unwrap_or(("", file.path()));
        Ok((Self::open(&file.at(folder), mounts)?, name.into()))
    }

    pub fn uri(&self, path: &str) -> String {
        format!("{}/{}", self.root, self.key(path))
    }

    pub async fn put(&self, path: &str, bytes: Bytes) -> Result<()> {
        let stored = self.objects.put(&self.locate(path)?, bytes.into()).await;
        stored.map(drop).map_err(|error| self.failure("write", path, error))
    }

    pub async fn upload(&self, path: &str) -> Result<Upload> {
        let begun = self.objects.put_multipart(&self.locate(path)?).await;
        let parts =
            WriteMultipart::new_with_chunk_size(begun.map_err(|error| self.failure("write", path, error))?, PART);
        Ok(Upload { store: self.clone(), path: path.into(), parts })
    }

    pub async fn get(&self, path: &str) -> Result<Bytes> {
        let location = self.locate(path)?;
        let read = async { self.objects.get(&location).await?.bytes().await };
        read.await.map_err(|error| self.failure("read", path, error))
    }

    pub async fn get_range(&self, path: &str, range: Range<u64>) -> Result<Bytes> {
        self.objects.get_range(&self.locate(path)?, range).await.map_err(|error| self.failure("read", path, error))
    }

    pub async fn download(&self, path: &str) -> Result<BoxStream<'static, Result<Bytes>>> {
        let found = self.objects.get(&self.locate(path)?).await.map_err(|error| self.failure("read", path, error))?;
        let (store, path) = (self.clone(), path.to_owned());
        Ok(found.into_stream().map_err(move |error| store.failure("read", &path, error)).boxed())
    }

    /// None if there is no such file.
    pub async fn size(&self, path: &str) -> Result<Option<u64>> {
        match self.objects.head(&self.locate(path)?).await {
            Ok(file) => Ok(Some(file.size)),
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(self.failure("find", path, error)),
        }
    }

    /// A file that is gone already is no failure.
    pub async fn delete(&self, path: &str) -> Result<()> {
        match self.objects.delete(&self.locate(path)?).await {
            Ok(()) | Err(object_store::Error::NotFound { .. }) => Ok(()),
            Err(error) => Err(self.failure("delete", path, error)),
        }
    }

    /// The files in a folder that has no folders, in any order. A missing folder is empty, and a missing bucket an error.
    pub fn list(&self, folder: &str) -> Result<BoxStream<'static, Result<Listed>>> {
        let files = self.objects.list(Some(&self.locate(folder)?)).map_ok(listed);
        let (store, folder) = (self.clone(), folder.to_owned());
        Ok(files.map_err(move |error| store.failure("list", &folder, error)).boxed())
    }

    /// The names of the folders at the top, and the files there.
    pub async fn list_top(&self) -> Result<(Vec<String>, Vec<Listed>)> {
        let top = self.objects.list_with_delimiter(Some(&self.locate("")?)).await;
        let top = top.map_err(|error| self.failure("list", "", error))?;
        let folders = top.common_prefixes.iter().filter_map(Path::filename).map(String::from).collect();
        Ok((folders, top.objects.into_iter().map(listed).collect()))
    }

    fn key(&self, path: &str) -> String {
        format!("{}/{path}", self.folder).trim_matches('/').into()
    }

    fn locate(&self, path: &str) -> Result<Path> {
        Ok(Path::parse(self.key(path))?)
    }

    fn failure(&self, verb: &str, path: &str, error: object_store::Error) -> anyhow::Error {
        use object_store::Error::{NotFound, PermissionDenied, Unauthenticated};
        let why = match error {
            PermissionDenied { .. } | Unauthenticated { .. } => "access is denied: check the credentials".into(),
            NotFound { .. } => "there is no such file or bucket".into(),
            other => {
                anyhow::Error::from(other).root_cause().to_string().split('<').next().unwrap_or_default().to_owned()
            }
        };
        anyhow!("{verb} {}: {why}", self.uri(path))
    }
}

impl Upload {
    pub async fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let room = self.parts.wait_for_capacity(MOST_PARTS_IN_FLIGHT).await;
        room.map_err(|error| self.store.failure("write", &self.path, error))?;
        self.parts.write(bytes);
        Ok(())
    }

    pub async fn finish(self) -> Result<()> {
        self.parts.finish().await.map(drop).map_err(|error| self.store.failure("write", &self.path, error))
    }

    /// Parts that stay behind are no file, but they take space.
    pub async fn abort(self) {
        _ = self.parts.abort().await;
    }
}

fn listed(file: object_store::ObjectMeta) -> Listed {
    Listed {
        name: file.location.filename().unwrap_or_default().into(),
        size: file.size,
        modified: file.last_modified.timestamp_millis().max(0).unsigned_abs(),
    }
}
