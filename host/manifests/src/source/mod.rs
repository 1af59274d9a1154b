//! Reading a running cluster that something else made, to adopt it in place.
//!
//! The caller lists objects and dials members. All the rest is here:
//!
//! ```text
//! Listed ─ Inventory::new ─▶ Inventory ─ Surveying::begin ─▶ Surveying ─ finish, with etcd's Answers ─▶ Surveyed
//! ```

mod credentials;
mod flags;
mod inventory;
mod losses;
mod members;
mod process;
mod settings;
mod survey;
mod takeover;

pub use inventory::{Inventory, Listed, child_resource};
pub use members::Answers;
pub use survey::{Findings, Question, Surveyed, Surveying, pod_host};
