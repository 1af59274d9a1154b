//! Restoring, with real etcd and etcdutl.

mod keys;
mod refusals;
mod revisions;

use crate::support::{Member, Pod, found, in_cache, loopback, origin, volume};
use quorate_api::agent::{Etcd, RESTORED, Restoration, SNAPSHOT, Source};
use quorate_api::backup::Target;
use quorate_api::location::Location;
use quorate_archive::{backup, restore};
use quorate_core::model::Restored;
use std::process::Command;

pub const BUMP: i64 = 1_000_000_000;

pub fn source(archive: &Location, revision: Option<i64>) -> Source {
    let target = Target { revision, ..Target::default() };
    Source::Archive { archive: archive.clone(), target, cluster: None, own: None, optional: false }
}

pub fn restoration(source: Source, version: &str) -> Restoration {
    Restoration { source, version: Some(version.into()), volume_bytes: None, needs_password: true }
}

/// Takes the three steps of a restore's Pod. The member has not started.
pub async fn restore_member(restoration: &Restoration, pod: &Pod) -> (Member, Restored) {
    let member = Member::new(restoration.version.as_ref().unwrap());
    let folder = member.folder.path().join("restore");
    restore::prepare(&folder, Some(restoration), None, &pod.mounts).await.unwrap();
    let mut etcdutl = Command::new(in_cache(&format!("etcd/{}/etcdutl", member.version)));
    etcdutl.args(["snapshot", "restore"]).arg(folder.join(SNAPSHOT)).args(member.identity());
    etcdutl.arg("--data-dir").arg(folder.join(RESTORED)).args([&format!("--bump-revision={BUMP}"), "--mark-compacted"]);
    let output = etcdutl.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let restored = restore::finish(&folder, &member.folder.path().join("data")).unwrap().unwrap();
    (member, restored)
}

async fn save(etcd: &Etcd, name: &str, pod: &Pod) -> i64 {
    backup::save(etcd, origin("one"), &volume(), name, &pod.mounts).await.unwrap().revision
}

/// Ships the log until the archive has the revision that the writes end with.
pub async fn ship_during(etcd: &Etcd, archive: &Location, pod: &Pod, writes: impl Future<Output = i64>) -> i64 {
    let mut last = 0;
    let stop = async {
        last = writes.await;
        let is_shipped = async || {
            let listing = restore::list(archive, &pod.mounts).await.unwrap();
            (listing.incarnations[0].windows[0].to.revision >= last as u64).then_some(())
        };
        found("the log is shipped", is_shipped).await;
    };
    let address = format!("{}:2382", loopback()).parse().unwrap();
    backup::ship_at(address, etcd.clone(), origin("one"), archive, 1, &pod.mounts, stop).await.unwrap();
    last
}
