//! The objects to create and the patches to send, each a function of one write.

mod agent;
mod cert_manager;
mod config_map;
mod credentials;
mod go_limits;
mod member;
mod metadata;
pub(crate) mod network;
mod patch;
mod placement;
mod pod;
mod pod_parts;
mod security;
mod services;
mod snapshot;

pub use crate::location::render as location;
pub(crate) use agent::RESTORE_STEPS;
pub use agent::{
    AGENT_CONTAINER, ETCDCTL_CONTAINER, agent_pod, etcd_image, etcdctl_command, etcdctl_pod, rehearsal_pod, task_pod,
};
pub use cert_manager::{cert_manager_certificate, renewal_patch};
pub use config_map::config_map;
pub(crate) use config_map::{LEDGER_KEY, PEERS_SUFFIX, STATE_KEY};
pub use credentials::secret;
pub use member::{member, volume};
pub use network::{alias_slice, network_policy};
pub use patch::{boot_patch, budget_patch, metadata_patch, routing_patch, settings_patch, size_patch, stop_patch};
pub use pod::pod;
pub(crate) use pod::{ETCD_PROGRAM, LIVENESS_PATH, READINESS_PATH, SECONDS_OF_SILENCE, SECONDS_TO_LOAD};
pub(crate) use pod_parts::{DATA_MOUNT, DATA_VOLUME, DEFAULT_REQUESTS, DEFAULT_USER};
pub(crate) use security::{JWT_MOUNT, TLS_MOUNT};
pub use services::{budget, service, with_fields};
pub use snapshot::{artifact_patch, snapshot};
