//! Members whose etcd is well, but whose Pod something else keeps out of the client Service.

use super::Situation;
use crate::model::{MemberView, Ownership, Replace};

impl Situation<'_> {
    /// Each member would pass its trial, and the rollout would go on until the Service had none left. So while one that is
    /// up to date is kept out, those that serve stay as they are, unless their certificates would expire.
    pub(super) fn halt_rollout_that_empties_the_service(self, members: &mut [MemberView]) {
        let is_kept_out =
            |member: &MemberView| self.staying_pod(&member.name).is_some_and(|pod| pod.unready_for.is_some());
        let is_up_to_date = |member: &MemberView| member.ownership == Ownership::Owned && !member.outdated;
        let one_is_kept_out = members.iter().any(|member| is_up_to_date(member) && is_kept_out(member));
        if !one_is_kept_out || self.is_rollout_urgent() {
            return;
        }
        for member in members {
            if !member.outdated || !member.is_healthy() || is_kept_out(member) {
                continue;
            }
            member.restartable = false;
            let rolls_by_replacement = matches!(member.replace, Some(Replace::Memory | Replace::StopHook));
            if rolls_by_replacement && member.ownership == Ownership::Owned && !self.spec().asks_to_stop() {
                member.replace = None;
            }
        }
    }
}
