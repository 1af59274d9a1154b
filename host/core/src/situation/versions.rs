//! Walking to a version that etcd cannot reach in one rollout, by those that the spec names on the way.

use super::Situation;
use crate::model::{Version, Wanted};

impl Situation<'_> {
    /// The version to roll out now. It is the spec's own unless the versions on the way are needed, and lead there.
    pub fn next_version(self, wanted: &Wanted) -> Version {
        let target = wanted.template.version;
        if wanted.via.is_empty() {
            return target;
        }
        let ran: Vec<Version> = self.ledger.members_in_etcd().filter_map(|member| member.version).collect();

        let mut nearest_first: Vec<Version> = wanted.via.keys().copied().collect();
        if ran.iter().any(|version| *version < target) {
            nearest_first.reverse();
        }
        let mut lead_there = vec![target];
        for stop in nearest_first {
            if lead_there.iter().any(|next| stop.check_path(*next).is_ok()) {
                lead_there.push(stop);
            }
        }
        let is_in_reach = |stop: &Version| ran.iter().all(|version| version.check_path(*stop).is_ok());
        lead_there.into_iter().find(is_in_reach).unwrap_or(target)
    }

    /// None if the spec cannot be used.
    pub fn next_minor(self) -> Option<u32> {
        self.spec().wanted.as_ref().ok().map(|wanted| self.next_version(wanted).minor)
    }
}
