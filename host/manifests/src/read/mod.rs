//! What a spec asks for and what an object says, in the planner's terms.

mod agent;
mod cert_manager;
mod cluster;
mod containers;
mod credentials;
mod last_words;
mod member;
mod mistakes;
mod namespace;
mod object;
mod pod;
mod quota;
mod scheduling;
mod services;
mod snapshot;
mod spec;
mod storage;

pub use crate::location::read as location;
pub(crate) use agent::STOP_AT_ONCE;
pub use agent::agent_pod;
pub use cert_manager::{cert_manager_certificate, request_underway};
pub use cluster::{ReadCluster, cluster};
pub use containers::etcd_container;
pub use credentials::{credentials, secret_data, security_asked_for};
pub(crate) use member::storage_bytes;
pub use member::{config_map, node, volume};
pub use namespace::{RANGE_ANNOTATIONS, assigned_user, with_advice};
pub use object::{controller, created, object, source_object};
pub use pod::pod;
pub use quota::fits_without;
pub use scheduling::NodeRequirements;
pub use services::{budget, service};
pub use snapshot::snapshot;
pub use spec::{spec, wanted};
