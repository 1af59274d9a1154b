//! A backup schedule that the release begins, and that its successor must carry on.

use crate::support::*;
use crate::together::backups::shelf;

pub struct Schedule<'a> {
    cluster: &'a Cluster<'a>,
    /// Stands in for the volume that holds the files.
    folder: String,
}

impl<'a> Schedule<'a> {
    pub fn begin(cluster: &'a Cluster<'a>) -> Self {
        cluster.client().put("key", "saved by the release");
        let (destination, folder) = shelf(cluster.space);
        // It keeps them all for now, so that whatever is pruned is pruned by the new operator.
        cluster.edit(json!({"backup": {"schedule": "*/20 * * * * *", "retention": 100, "destination": destination}}));
        Self { cluster, folder }
    }

    /// Waits until at least two snapshots are complete, and gives the names of all that are.
    pub fn completed(&self) -> Vec<String> {
        found("two snapshots are complete", || {
            let mut snapshots = self.cluster.space.of("EtcdSnapshot").list("");
            snapshots.retain(|snapshot| snapshot["status"]["phase"] == "Complete");
            if snapshots.len() < 2 { None } else { Some(snapshots.iter().map(api::name).collect()) }
        })
    }

    fn has_file(&self, snapshot: &str) -> bool {
        // The release puts its files at the top, and its successor in the incarnation's folder.
        archive::files(&self.folder).iter().any(|path| path.rsplit('/').next().unwrap().starts_with(snapshot))
    }

    pub fn takes_another_snapshot(&self) {
        let begun: Vec<_> = self.cluster.space.of("EtcdSnapshot").list("").iter().map(api::name).collect();
        until("a new snapshot is complete", || {
            !begun.contains(&text(&self.cluster.status()["lastBackup"]["snapshot"]))
        });
        assert!(self.has_file(&text(&self.cluster.status()["lastBackup"]["snapshot"])));
        self.cluster.reaches("BackedUp", "OnSchedule");
    }

    pub fn restores(&self, snapshot: &str) {
        let restore = json!({"source": {"snapshotRef": {"name": snapshot}}});
        let copy = self.cluster.space.create("copy", json!({"replicas": 1, "bootstrap": {"restore": restore}}));
        copy.ready();
        assert_eq!(copy.client().get("key").as_deref(), Some("saved by the release"));
    }

    /// They must be there until the retention is lowered, and then go, with their files.
    pub fn prunes(&self, snapshots: &[String]) {
        let exists = |snapshot: &String| !self.cluster.space.of("EtcdSnapshot").get(snapshot).is_null();
        for snapshot in snapshots {
            assert!(exists(snapshot) && self.has_file(snapshot), "{snapshot} was pruned too soon");
        }
        self.cluster.edit(json!({"backup": {"retention": 1}}));
        for snapshot in snapshots {
            until(&format!("{snapshot} is pruned"), || !exists(snapshot));
            assert!(!self.has_file(snapshot), "the file of {snapshot} is left");
        }
    }
}
