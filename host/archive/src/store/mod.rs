//! A folder in a bucket or on a volume. In both, a file gets its name only once it is whole.
//!
//! Paths here are within that folder. Every error names the file, and holds no secret.

mod azure;
mod credentials;
mod failure;
mod http;
mod s3;
mod upload;

pub use upload::Upload;

use crate::Mounts;
use anyhow::{Context, Result, anyhow, bail, ensure};
use bytes::Bytes;
use credentials::Secret;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use object_store::{ObjectStore, ObjectStoreExt, local::LocalFileSystem, path::Path};
use quorate_api::location::Location;
use std::{ops::Range, path::PathBuf, sync::Arc};

/// In bytes, for S3 and Azure alike.
const LONGEST_KEY: usize = 1024;
/// A file system's own folder, which only root may read.
const LOST_AND_FOUND: &str = "lost+found";

#[derive(Clone)]
pub struct Store {
    objects: Arc<dyn ObjectStore>,
    folder: String,
    /// Of the bucket or volume.
    root: String,
    /// Where it is, if it is a volume.
    mount: Option<PathBuf>,
}

/// A file in a listing.
#[derive(Clone, Debug)]
pub struct Listed {
    pub name: String,
    pub size: u64,
    pub modified: crate::format::Millis,
}

impl Store {
    /// Sends nothing and writes nothing.
    pub fn open(location: &Location, mounts: &Mounts) -> Result<Self> {
        let root = location.root().unwrap_or_default();
        let secret = Secret { name: location.credentials_secret(), folder: &mounts.store };
        let mount = location.pvc.as_ref().map(|_| mounts.store.clone());
        let objects: Arc<dyn ObjectStore> = match (&location.s3, &location.azure, &mount) {
            (Some(s3), None, None) => Arc::new(s3::open(s3, &secret)?),
            (None, Some(azure), None) => Arc::new(azure::open(azure, &secret)?),
            (None, None, Some(mount)) => {
                check_mounted(&root, mount)?;
                Arc::new(LocalFileSystem::new_with_prefix(mount)?.with_fsync(true))
            }
            _ => bail!("give exactly one of s3, azure and pvc"),
        };
        Ok(Self { objects, folder: location.path().into(), root, mount })
    }

    /// The folder of a location that names a file, and that file's name.
    pub fn open_file(file: &Location, mounts: &Mounts) -> Result<(Self, String)> {
        let (folder, name) = file.path().rsplit_once('/').unwrap_or(("", file.path()));
        ensure!(!name.is_empty(), "{} names no file", file.uri());
        Ok((Self::open(&file.at(folder), mounts)?, name.into()))
    }

    pub fn uri(&self, path: &str) -> String {
        format!("{}/{}", self.root, self.key(path))
    }

    pub async fn put(&self, path: &str, bytes: Bytes) -> Result<()> {
        let stored = self.objects.put(&self.locate(path)?, bytes.into()).await;
        stored.map(drop).map_err(|error| self.failure("write", path, &error))
    }

    pub async fn upload(&self, path: &str) -> Result<Upload> {
        let begun = self.objects.put_multipart(&self.locate(path)?).await;
        Ok(Upload::new(self.clone(), path, begun.map_err(|error| self.failure("write", path, &error))?))
    }

    pub async fn get(&self, path: &str) -> Result<Bytes> {
        let location = self.locate(path)?;
        let read = async { self.objects.get(&location).await?.bytes().await };
        read.await.map_err(|error| self.failure("read", path, &error))
    }

    pub async fn get_range(&self, path: &str, range: Range<u64>) -> Result<Bytes> {
        self.objects.get_range(&self.locate(path)?, range).await.map_err(|error| self.failure("read", path, &error))
    }

    pub async fn download(&self, path: &str) -> Result<BoxStream<'static, Result<Bytes>>> {
        let found = self.objects.get(&self.locate(path)?).await.map_err(|error| self.failure("read", path, &error))?;
        let store = self.clone();
        let path = path.to_owned();
        Ok(found.into_stream().map_err(move |error| store.failure("read", &path, &error)).boxed())
    }

    /// None if there is no such file.
    pub async fn size(&self, path: &str) -> Result<Option<u64>> {
        let location = self.locate(path)?;
        let found = match self.objects.head(&location).await {
            // The answer to HEAD has no body, so it cannot tell a missing file from a missing bucket, or name any cause.
            Err(error) if failure::is_refusal_without_code(&error) => {
                self.objects.get(&location).await.map(|file| file.meta)
            }
            answer => answer,
        };
        match found {
            Ok(file) => Ok(Some(file.size)),
            Err(error) if failure::is_missing_file(&error) => Ok(None),
            Err(error) => Err(self.failure("find", path, &error)),
        }
    }

    /// A file that is gone already is no failure.
    pub async fn delete(&self, path: &str) -> Result<()> {
        match self.objects.delete(&self.locate(path)?).await {
            Ok(()) => Ok(()),
            Err(error) if failure::is_missing_file(&error) => Ok(()),
            Err(error) => Err(self.failure("delete", path, &error)),
        }
    }

    /// The files in a folder that has no folders, in any order. A missing folder is empty, and a missing bucket an error.
    pub fn list(&self, folder: &str) -> Result<BoxStream<'static, Result<Listed>>> {
        let files = self.objects.list(Some(&self.locate(folder)?)).map_ok(listed);
        let store = self.clone();
        let folder = folder.to_owned();
        Ok(files.map_err(move |error| store.failure("list", &folder, &error)).boxed())
    }

    /// The names of the folders at the top, and the files there.
    pub async fn list_top(&self) -> Result<(Vec<String>, Vec<Listed>)> {
        let top = self.objects.list_with_delimiter(Some(&self.locate("")?)).await;
        let top = top.map_err(|error| self.failure("list", "", &error))?;
        let folders = top.common_prefixes.iter().filter_map(Path::filename);
        let folders = folders.filter(|name| *name != LOST_AND_FOUND).map(String::from).collect();
        Ok((folders, top.objects.into_iter().map(listed).collect()))
    }

    fn key(&self, path: &str) -> String {
        format!("{}/{path}", self.folder).trim_matches('/').into()
    }

    fn locate(&self, path: &str) -> Result<Path> {
        if let Some(mount) = &self.mount {
            check_mounted(&self.root, mount)?;
        }
        let key = self.key(path);
        let uri = self.uri(path);
        ensure!(key.len() <= LONGEST_KEY, "{uri} is longer than {LONGEST_KEY} bytes: choose a shorter key");
        Path::parse(&key).ok().with_context(|| {
            format!("{uri:?} is not a path: it may have no control character, and no part that is empty, . or ..")
        })
    }

    fn failure(&self, verb: &str, path: &str, error: &object_store::Error) -> anyhow::Error {
        anyhow!("{verb} {}: {}", self.uri(path), failure::explain(error))
    }
}

/// Without this, a volume that is not there would pass for an empty one.
fn check_mounted(root: &str, mount: &std::path::Path) -> Result<()> {
    ensure!(mount.is_dir(), "{root} is not mounted: there is no folder {}", mount.display());
    Ok(())
}

fn listed(file: object_store::ObjectMeta) -> Listed {
    Listed {
        name: file.location.filename().unwrap_or_default().into(),
        size: file.size,
        modified: file.last_modified.timestamp_millis().max(0).unsigned_abs(),
    }
}
