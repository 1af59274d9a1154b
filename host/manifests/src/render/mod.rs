//! The objects to create, as functions of names and the ledger.

mod agent;
mod config_map;
mod member;
mod metadata;
mod pod;
mod pod_parts;
mod security;
mod services;

pub use agent::{Agent, Seed};
pub use config_map::{PEERS_SUFFIX, STATE_KEY, boot_data, config_map};
pub use member::{member, volume};
pub use metadata::owner_reference;
pub use pod::pod;
pub use services::{Maintained, budget, services};
