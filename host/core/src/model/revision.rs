//! How far a restore raises the revision.
//!
//! A client that sees the revision go back misses events in silence. What was served before may be recorded nowhere, so
//! restored data starts at a revision that the clock gives, and that rises faster than any cluster can write.

use crate::Timestamp;
use std::ops::RangeInclusive;

/// Twice what the fastest cluster writes. Revisions stay exact as JSON numbers for over two thousand years.
const REVISIONS_A_SECOND: u64 = 100_000;
/// For data that is ahead of the clock already, which only another tool's restore can have made it.
const LEAST_BUMP: u64 = 1_000_000_000;
/// How the agent begins its report when the data's revision is not what was assumed. The revision follows.
pub const OTHER_REVISION: &str = "the data is at revision ";

#[derive(Clone, Debug, PartialEq)]
pub struct Bump {
    pub by: u64,
    /// The agent goes on only if the data's revision is among these.
    pub assumes: Option<RangeInclusive<u64>>,
}

impl Bump {
    /// For data that is at about this revision.
    pub fn to_the_clock(revision: u64, now: Timestamp) -> Self {
        let assumes = revision.saturating_sub(REVISIONS_A_SECOND)..=revision.saturating_add(REVISIONS_A_SECOND);
        let behind = now.saturating_mul(REVISIONS_A_SECOND).checked_sub(revision).filter(|behind| *behind > 0);
        Self { by: behind.unwrap_or(LEAST_BUMP), assumes: Some(assumes) }
    }
}

/// The revision in an agent's report of failure, if that is what it failed on.
pub fn reported_revision(failure: &str) -> Option<u64> {
    failure.split_once(OTHER_REVISION)?.1.trim().parse().ok()
}
