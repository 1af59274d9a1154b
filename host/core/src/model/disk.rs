//! How a member's volume is shared between etcd's database and its log.
//!
//! etcd deletes released files of its log only every 30 s, and no flag changes that. So these limits hold only while
//! what clients write in that time fits in the room that is left, which is about one quota.

const MIB: u64 = 1 << 20;
const ROOM_FOR_LOG: u64 = 384 * MIB;
const LARGEST_ADVISED_QUOTA: u64 = 8192 * MIB;
/// The largest write that etcd takes by default.
const LARGEST_ENTRY: u64 = 3 * MIB / 2;
/// etcd 3.6's own default.
const MOST_LOG_ENTRIES: u64 = 10_000;

/// On less than this, the log alone can fill the volume, however slowly it is written. Its files are 64 MB each: up to
/// three in use, one that waits to be deleted, and one that is allocated ahead.
pub const SMALLEST_SAFE_VOLUME: u64 = ROOM_FOR_LOG;

/// Seconds within which etcd has deleted the files that it has released.
pub const LOG_IS_PURGED_WITHIN: u64 = 32;

/// Whether a fast writer could fill this quota, twice or more, and with that the volume, between two purges of the log.
pub fn can_be_overrun(volume_bytes: u64, quota: u64) -> bool {
    const MOST_WRITTEN_BETWEEN_PURGES: u64 = 3072 * MIB;
    const MOST_FILLS_BETWEEN_PURGES: u64 = 8;
    let room = volume_bytes.saturating_sub(ROOM_FOR_LOG).saturating_sub(quota);
    room < quota.saturating_mul(MOST_FILLS_BETWEEN_PURGES).min(MOST_WRITTEN_BETWEEN_PURGES)
}

/// The largest database that leaves room for the log, and for the second copy that defragmenting makes.
pub fn largest_quota(volume_bytes: u64) -> u64 {
    let fits_twice = volume_bytes.saturating_sub(ROOM_FOR_LOG) / 2;
    let least_on_small_volume = volume_bytes / 4;
    fits_twice.max(least_on_small_volume)
}

/// The quota that a member gets unless the user names one.
pub fn quota_for(volume_bytes: u64) -> u64 {
    largest_quota(volume_bytes).min(LARGEST_ADVISED_QUOTA)
}

/// How many entries the log may hold between raft snapshots, if each were as large as can be.
pub fn log_entries_for(volume_bytes: u64) -> u64 {
    let room_for_entries = volume_bytes / 8;
    (room_for_entries / LARGEST_ENTRY).clamp(1, MOST_LOG_ENTRIES)
}

/// Whether defragmenting a file of this size would free a tenth of it, and a mebibyte.
pub fn is_worth_defragmenting(size: u64, in_use: u64) -> bool {
    const LEAST_PERCENT_FREED: u64 = 10;
    size.saturating_sub(in_use) >= (size / 100 * LEAST_PERCENT_FREED).max(MIB)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_quota_follows_the_volume() {
        assert_eq!([256, 1024, 8192, 102_400].map(|size| quota_for(size * MIB) / MIB), [64, 320, 3904, 8192]);
    }

    #[test]
    fn the_log_follows_the_volume_up_to_etcds_own_default() {
        assert_eq!([1, 1024, 8192, 1_048_576].map(|size| log_entries_for(size * MIB)), [1, 85, 682, 10_000]);
    }
}
