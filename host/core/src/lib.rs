//! Deciding and checking, with no I/O, clock or chance. The operator and the simulator both run this code.
//!
//! ```text
//! Observation ─ learn ─▶ Ledger ─ view ─▶ Snapshot ─ policies ─▶ Action ─┐
//!      └───────────────── upkeep ─────────────────────────────▶ Step ◀───┘
//!                                                                └─ guard ─▶ Approved
//! ```
//!
//! Start at [`plan::Planner`].

pub mod agenda;
pub mod decision;
pub mod guard;
mod learn;
pub mod ledger;
pub mod names;
pub mod observation;
pub mod plan;
pub mod policy;
pub mod record;
pub mod report;
mod situation;
pub mod snapshot;
pub mod step;
pub mod text;
pub mod version;
mod view;
pub mod wait;

/// Seconds since 1970-01-01 UTC.
pub type Timestamp = u64;

/// Labels, annotations and the like.
pub type Pairs = std::collections::BTreeMap<String, String>;

/// How many of so many voters make a majority.
pub fn quorum(voters: usize) -> usize {
    voters / 2 + 1
}
