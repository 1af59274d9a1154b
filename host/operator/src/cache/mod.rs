//! Watch caches. They let a cluster at rest cost the API server nothing, and are never the ground for a write.

mod caches;
mod kinds;
mod other_clusters;
mod platform;
mod store;
#[cfg(test)]
mod tests;
mod topology;
mod watches;

pub use caches::Caches;
pub use watches::{check_installed, follow_all};
