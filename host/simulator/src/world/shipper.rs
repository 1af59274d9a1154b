//! The agent that ships the change log, a revision a second.

use super::World;
use quorate_core::Timestamp;
use quorate_core::model::{DataSource, NeedCause, Shipping, SnapshotNeed};

/// How many revisions etcd's own compaction keeps.
const HISTORY_KEPT: u64 = 300;

impl World {
    /// One second's work. It keeps nothing that the archive does not have, so its death costs nothing.
    pub(super) fn ship(&mut self, source: &DataSource, since: Timestamp) {
        let incarnation = &source.incarnation;
        let mut shipping = self.agents.shipping.take().unwrap_or_default();
        shipping.incarnation = incarnation.clone();
        let is_served = self.etcd.id == source.cluster_id && self.etcd.raft.leader.is_some();
        shipping.problem = match self.store.reach() {
            Err(why) => Some(why),
            Ok(()) if !is_served => Some("etcd does not answer".into()),
            Ok(()) => None,
        };
        shipping.lag_millis = if shipping.problem.is_some() { shipping.lag_millis + 1000 } else { 0 };
        if shipping.problem.is_none() {
            self.catch_up(source, &mut shipping, since);
        }
        self.agents.shipping = Some(shipping);
    }

    fn catch_up(&mut self, source: &DataSource, shipping: &mut Shipping, since: Timestamp) {
        let incarnation = &source.incarnation;
        let Some(base) = self.store.newest_file(incarnation).map(|(_, file)| file.clone()) else {
            shipping.needs_snapshot = Some(SnapshotNeed { cause: NeedCause::First, since });
            return;
        };
        let present = self.etcd.data_up_to(self.etcd.committed).revision;
        let compacted = self.etcd.compacted.max(present.saturating_sub(HISTORY_KEPT));
        let mut starts = self.store.end_of_log(incarnation).into_iter().chain([base.data.revision]);
        let after = starts.find(|after| *after >= compacted).unwrap_or(present - 1);
        if after < present {
            self.store.append(incarnation, after + 1..=present);
        }
        shipping.shipped = Some(present);
        let end = self.store.end_of_chain(&base);
        let since = shipping.needs_snapshot.map_or(self.now, |need| need.since);
        let need =
            if end < present { Some(SnapshotNeed { cause: NeedCause::Gap { after: end }, since }) } else { None };
        if need != shipping.needs_snapshot {
            self.change();
        }
        shipping.needs_snapshot = need;
    }
}
