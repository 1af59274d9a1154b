//! `quorate backup verify`.

use super::address::names_a_file;
use super::archive::{Archive, ArchiveFlags, Reader};
use super::describe_data;
use super::moment::Moment;
use super::subject::source;
use crate::cluster::shown;
use crate::output::{Output, Verdict, usage};
use crate::waiting::{Timeout, Waiter};
use anyhow::{Context, Result, anyhow};
use quorate_api::agent::Restoration;
use quorate_archive::restore;
use quorate_core::model::{Restored, Version};
use serde_json::json;

/// Restores a backup into scratch space, and changes nothing else. Exits 1 if it cannot be restored.
#[derive(clap::Args)]
pub struct Verify {
    #[command(flatten)]
    archive: ArchiveFlags,
    #[command(flatten)]
    moment: Moment,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    output: Output,
}

impl Verify {
    pub async fn run(self) -> Result<Verdict> {
        let mut archive = self.archive.open().await?;
        let waiter = Waiter::new(&self.timeout)?;
        let restoration = restoration(&archive, &self.moment)?;
        self.moment.check_against(&restoration.source)?;
        if matches!(&archive.reader, Reader::Pod(pods) if pods.template.version == Version::default()) {
            let version = version_of_data(&archive, &self.moment, &waiter).await?;
            if let Reader::Pod(pods) = &mut archive.reader {
                pods.template.version = version;
            }
        }
        let restored: Option<Restored> = match &archive.reader {
            Reader::Pod(pods) => pods.rehearse(&restoration, &waiter).await?.report()?,
            Reader::Here(local) => {
                let folder = local.mounts.scratch.join("restoring");
                let prepared = restore::prepare(&folder, Some(&restoration), None, &local.mounts);
                local.translate(waiter.wait(prepared).await)?
            }
        };
        let restored = restored.context("the archive holds nothing")?;
        let ran_etcdutl = matches!(archive.reader, Reader::Pod(_));
        let conclusion = if ran_etcdutl {
            "Every checksum matches, and etcdutl has restored the data."
        } else {
            "Every checksum matches. etcdutl was not run, which takes a Pod: name a cluster for that."
        };
        let text = || format!("This can be restored:\n{}{conclusion}", describe_data(&restored));
        self.output.emit(&json!({"restored": restored, "ranEtcdutl": ran_etcdutl}), text).map(|()| Verdict::Yes)
    }
}

fn restoration(archive: &Archive, moment: &Moment) -> Result<Restoration> {
    let location = archive.location.clone();
    if let Some(subject) = &archive.subject {
        return subject.restoration(subject.source(location, moment.target()));
    }
    let source = source(location, moment.target(), archive.manifest_of.clone(), None);
    Ok(Restoration { source, version: None, volume_bytes: None, needs_password: false })
}

/// With no cluster and no manifest, only the archive can say which etcdutl to run. The newest reads every snapshot.
async fn version_of_data(archive: &Archive, moment: &Moment, waiter: &Waiter) -> Result<Version> {
    let no_record = || usage("nothing says which etcd version this is for: name a cluster, or a manifest with -f");
    if names_a_file(archive.location.path()) {
        return Err(no_record());
    }
    let mut incarnations = archive.list(waiter).await?.incarnations;
    let wanted = moment.target().incarnation;
    if incarnations.iter().any(|listed| Some(&listed.incarnation) == wanted.as_ref()) {
        incarnations.retain(|listed| Some(&listed.incarnation) == wanted.as_ref());
    }
    let snapshots = incarnations.iter().flat_map(|listed| &listed.snapshots);
    let versions = snapshots.filter_map(|snapshot| snapshot.etcd_version.parse().ok());
    versions.max().ok_or_else(|| anyhow!("{} holds no snapshot that has a record", shown(&archive.location.uri())))
}
