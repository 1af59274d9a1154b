//! Volumes that grow only when they are next mounted.

use super::Situation;
use crate::model::Volume;

/// Seconds. A volume that can grow while in use says the same until the kubelet gets to it, within about 90.
const TIME_TO_GROW_IN_USE: u64 = 120;

impl<'a> Situation<'a> {
    /// The member's volume, if it waits for a restart. One is all that it gets: a second would do no more.
    pub(super) fn volume_awaiting_restart(self, member: &str) -> Option<&'a Volume> {
        let volume = self.volume(member)?;
        let pending_since = volume.resize_pending_since?;
        let is_too_small = volume.capacity < Some(self.ledger.goal.storage.bytes);
        let has_had_time = self.observed.since(pending_since) >= TIME_TO_GROW_IN_USE;
        let was_mounted_before = self.staying_pod(member)?.object.created <= pending_since;
        let is_to_stay = !self.is_misfit(volume);
        // Release 0.1 recorded no birth, so its clusters have that of the upgrade, which must restart nothing.
        let is_of_our_asking = self.ledger.born.is_some_and(|born| born <= pending_since);
        if is_too_small && has_had_time && was_mounted_before && is_to_stay && is_of_our_asking {
            Some(volume)
        } else {
            None
        }
    }
}
