//! Which policy serves each hook of each cluster, and swapping them while the operator runs.
//!
//! [`Loaders`] keeps a loader on each EtcdPolicy. A loader fetches and compiles the module, and enters it in the
//! [`Catalog`]. For each pass, the catalog gives a cluster its [`Assignment`], and afterwards notes how its
//! policies have answered. From that, each loader writes its EtcdPolicy's status.

mod assignment;
mod backoff;
mod catalog;
mod census;
mod entry;
mod failure;
mod loader;
mod loaders;
mod module_cache;
mod obtain;
pub mod registry;
mod scope;
mod selection;
mod shadow;
mod source;
mod spec;
mod status;
#[cfg(test)]
mod tests;

pub use crate::options::Override;
pub(crate) use assignment::Assignment;
pub(crate) use catalog::Catalog;
pub(crate) use loader::Environment;
pub(crate) use loaders::Loaders;
pub(crate) use module_cache::ModuleCache;
pub(crate) use source::Sources;
pub(crate) use status::Shard;
