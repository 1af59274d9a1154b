//! Writing to the archive: snapshots, the change log, and retention.

mod prune;
mod revision;
mod save;
mod ship;

pub use prune::prune;
pub use revision::RevisionFinder;
pub use save::save;
pub use ship::{ship, ship_at};
