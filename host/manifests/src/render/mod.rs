//! The objects to create and the patches to send, each a function of one write.

mod agent;
mod config_map;
mod credentials;
mod member;
mod metadata;
mod patch;
mod pod;
mod pod_parts;
mod security;
mod services;
mod snapshot;

pub use crate::location::render as location;
pub use agent::{agent_pod, rehearsal_pod, task_pod};
pub use config_map::config_map;
pub(crate) use config_map::{LEDGER_KEY, PEERS_SUFFIX, STATE_KEY};
pub use credentials::{cert_manager_certificate, secret};
pub use member::{member, volume};
pub use patch::{boot_patch, budget_patch, metadata_patch, routing_patch, size_patch};
pub use pod::pod;
pub use services::{budget, service};
pub use snapshot::{artifact_patch, snapshot};
