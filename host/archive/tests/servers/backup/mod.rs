//! Saving, shipping and pruning.

mod agent;
mod faults;
mod history;
mod needs;
mod prune;
mod relay;
mod save;
mod ship;

use crate::support::{Member, Pod, origin, volume};
use etcd_client::{Client, ConnectOptions};
use quorate_api::agent::Etcd;
use quorate_api::location::Location;
use quorate_archive::backup;
use std::path::PathBuf;

pub use agent::ask;

const VERSIONS: [&str; 3] = ["3.5.36", "3.6.17", "3.7.4"];
const INCARNATION: &str = "one";

/// A cluster of one, and where it is backed up to.
struct Setup {
    member: Member,
    client: Client,
    etcd: Etcd,
    pod: Pod,
    destination: Location,
}

impl Setup {
    /// Its destination is a volume.
    async fn start(version: &str, flags: &[&str]) -> Self {
        let mut member = Member::new(version);
        member.resume(flags).await;
        Self::of(member).await
    }

    async fn of(member: Member) -> Self {
        let client = member.client().await;
        let etcd = member.target().await;
        Self { member, client, etcd, pod: Pod::new(), destination: volume() }
    }

    async fn try_save(&self, name: &str) -> anyhow::Result<quorate_core::model::Artifact> {
        backup::save(&self.etcd, origin(INCARNATION), &self.destination, name, &self.pod.mounts).await
    }

    /// Gives the snapshot's revision.
    async fn save(&self, name: &str) -> u64 {
        self.try_save(name).await.unwrap().revision.unsigned_abs()
    }

    /// Gives the revision that it makes.
    async fn put(&mut self, key: &str, value: impl Into<Vec<u8>>) -> u64 {
        self.client.put(key, value, None).await.unwrap().header().unwrap().revision().unsigned_abs()
    }

    /// A path within the destination, if that is the volume.
    fn file(&self, path: &str) -> PathBuf {
        self.pod.mounts.store.join("demo").join(path)
    }

    async fn enable_authentication(&mut self, password: &str) {
        self.client.user_add("root", password, None).await.unwrap();
        self.client.role_add("root").await.unwrap();
        self.client.user_grant_role("root", "root").await.unwrap();
        self.client.auth_enable().await.unwrap();
        self.log_in(password).await;
    }

    async fn log_in(&mut self, password: &str) {
        let as_root = ConnectOptions::new().with_user("root", password);
        self.client = Client::connect([self.member.address()], Some(as_root)).await.unwrap();
    }

    fn mount_password(&self, password: &str) {
        std::fs::write(self.pod.mounts.credentials.join("password"), password).unwrap();
    }
}

/// Bytes that do not compress.
pub fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::fill(&mut bytes);
    bytes
}
