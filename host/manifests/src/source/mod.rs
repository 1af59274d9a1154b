//! Reading a running cluster that something else made, to adopt it in place.
//!
//! The caller lists objects and dials members. All the rest is here:
//!
//! ```text
//! Listed ─ Inventory::new ─▶ Inventory ─ Survey::begin ─▶ Survey ─ finish, with etcd's Answers ─▶ Adoption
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
pub use survey::{Adoption, Findings, Question, Survey, pod_host};
