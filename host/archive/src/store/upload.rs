//! A large file on its way to the store. One part is filled while the one before it is sent, and no more is held.

use super::Store;
use anyhow::{Result, ensure};
use object_store::MultipartUpload;
use std::time::Duration;
use tokio::task::JoinSet;

/// S3 takes 10,000 parts of at least 5 MiB.
const PART: usize = 8 << 20;
/// The store may be the reason for giving up, and then that should not take as long again.
const TIME_TO_ABORT: Duration = Duration::from_secs(5);

pub struct Upload {
    store: Store,
    path: String,
    parts: Box<dyn MultipartUpload>,
    filling: Vec<u8>,
    /// One part at most.
    sending: JoinSet<object_store::Result<()>>,
    has_lost_part: bool,
}

impl Upload {
    pub(super) fn new(store: Store, path: &str, parts: Box<dyn MultipartUpload>) -> Self {
        Self { store, path: path.into(), parts, filling: Vec::new(), sending: JoinSet::new(), has_lost_part: false }
    }

    pub async fn write(&mut self, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            let room = PART - self.filling.len();
            let (fitting, rest) = bytes.split_at(room.min(bytes.len()));
            self.filling.reserve_exact(room);
            self.filling.extend_from_slice(fitting);
            bytes = rest;
            if self.filling.len() == PART {
                self.send_part().await?;
            }
        }
        Ok(())
    }

    /// Gives the file its name. If that fails, the upload is aborted.
    pub async fn finish(mut self) -> Result<()> {
        let completed = self.complete().await;
        if completed.is_err() {
            self.abort().await;
        }
        completed
    }

    /// Parts that stay behind are no file, but they take space.
    pub async fn abort(mut self) {
        self.sending.shutdown().await;
        _ = tokio::time::timeout(TIME_TO_ABORT, self.parts.abort()).await;
    }

    async fn complete(&mut self) -> Result<()> {
        if !self.filling.is_empty() {
            self.send_part().await?;
        }
        self.wait_until_sent().await?;
        self.parts.complete().await.map(drop).map_err(|error| self.store.failure("write", &self.path, &error))
    }

    async fn send_part(&mut self) -> Result<()> {
        self.wait_until_sent().await?;
        self.sending.spawn(self.parts.put_part(std::mem::take(&mut self.filling).into()));
        Ok(())
    }

    async fn wait_until_sent(&mut self) -> Result<()> {
        ensure!(!self.has_lost_part, "write {}: a part of it was not stored", self.store.uri(&self.path));
        let Some(sent) = self.sending.join_next().await else { return Ok(()) };
        self.has_lost_part = !matches!(sent, Ok(Ok(())));
        sent?.map_err(|error| self.store.failure("write", &self.path, &error))
    }
}
