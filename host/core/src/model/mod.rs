//! The nouns: what is observed of a cluster, what is remembered about it, and what can be done to it.
//!
//! docs/architecture.md has the glossary.

mod certificates;
mod credentials;
mod decision;
pub mod disk;
mod etcd;
pub mod example;
mod ids;
mod intent;
pub mod keys;
mod ledger;
mod members;
mod names;
mod object;
mod observation;
mod patch;
mod services;
mod snapshots;
mod source;
mod spec;
mod stamp;
mod step;
mod template;
mod version;
mod view;
mod wait;
mod write;

pub use certificates::*;
pub use credentials::*;
pub use decision::*;
pub use etcd::*;
pub use ids::*;
pub use intent::*;
pub use ledger::*;
pub use members::*;
pub use names::*;
pub use object::*;
pub use observation::*;
pub use patch::*;
pub use services::*;
pub use snapshots::*;
pub use source::*;
pub use spec::*;
pub use stamp::*;
pub use step::*;
pub use template::*;
pub use version::*;
pub use view::*;
pub use wait::*;
pub use write::*;
