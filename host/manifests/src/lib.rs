//! Translates between Kubernetes objects and the planner's model, with no I/O and no clock.
//!
//! - [`render`] gives the objects to create.
//! - [`read`] gives what a spec asks for, and what an object says.
//! - [`source`] reads a running cluster that something else made.
//!
//! `tests/compatibility` holds what each release has rendered, and fails if the same input renders otherwise.

mod flags;
pub mod read;
pub mod render;
mod security;
pub mod source;
mod stamp;
mod template;

pub use security::{PeerMode, Security};
pub use stamp::{MANAGER, Stamp};
pub use template::short_hash;

pub const API_VERSION: &str = "etcd.quorate.dev/v1alpha1";
/// The name of the container that runs etcd.
pub const CONTAINER: &str = "etcd";
/// The label that gives a node's zone.
pub const ZONE: &str = "topology.kubernetes.io/zone";

const METRICS_PORT: u16 = 2381;
/// etcd's own image, less the tag.
const ETCD_IMAGE: &str = "quay.io/coreos/etcd";
