//! Deciding and checking, with no I/O, clock or chance. The operator and the simulator both run this code.
//!
//! Start at [`pass`], which is the whole of what happens to a cluster:
//!
//! ```text
//! observe ─▶ Observation ─ plan ─▶ Step ─ guard ─▶ Approved ─ act ─▶ Outcome ─▶ report
//! ```

pub mod guard;
pub mod model;
pub mod pass;
pub mod plan;
pub mod policy;
pub mod record;
pub mod report;
mod situation;
#[cfg(test)]
mod testing;
pub mod text;
mod words;

/// Seconds since 1970-01-01 UTC.
pub type Timestamp = u64;

/// Labels, annotations and the like.
pub type Pairs = std::collections::BTreeMap<String, String>;

/// How many of so many voters make a majority.
pub fn quorum(voters: usize) -> usize {
    voters / 2 + 1
}
