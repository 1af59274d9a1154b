//! The commands for everyday work, against a stand-in for the API server and the operator.

#![allow(clippy::unwrap_used)]

mod errors;
mod report;
mod requests;
#[path = "../stand_in/mod.rs"]
mod stand_in;
mod status;
mod usage;
mod world;
