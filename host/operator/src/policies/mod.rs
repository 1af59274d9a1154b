//! Which policy serves each hook of each cluster, and swapping them while the operator runs.
//!
//! [`Loaders`] keeps a loader on each EtcdPolicy. A loader fetches and compiles the module, and enters it in the
//! [`Catalog`]. For each pass, the catalog gives a cluster its [`Assignment`].

mod assignment;
mod backoff;
mod catalog;
mod failure;
mod loader;
mod loaders;
pub mod registry;
mod shadow;
mod source;
mod spec;
#[cfg(test)]
mod tests;

pub use crate::options::Override;
pub(crate) use assignment::Assignment;
pub(crate) use catalog::Catalog;
pub(crate) use loader::Environment;
pub(crate) use loaders::Loaders;
pub(crate) use source::Sources;
