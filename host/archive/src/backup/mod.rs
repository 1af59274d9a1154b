//! Writing to the archive.
#![allow(unused_variables)]

use crate::Mounts;
use anyhow::Result;
use quorate_api::agent::{Etcd, LogCut, Origin};
use quorate_api::location::Location;
use quorate_core::model::Artifact;

pub async fn save(
    etcd: &Etcd,
    origin: Origin,
    destination: &Location,
    name: &str,
    mounts: &Mounts,
) -> Result<Artifact> {
    todo!()
}

pub async fn ship(
    etcd: Etcd,
    origin: Origin,
    destination: &Location,
    interval_seconds: u64,
    mounts: &Mounts,
    stop: impl Future<Output = ()>,
) -> Result<()> {
    todo!()
}

pub async fn prune(destination: &Location, path: &str, size: u64, log: Option<LogCut>, mounts: &Mounts) -> Result<()> {
    todo!()
}
