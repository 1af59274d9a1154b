//! The format, and restores from it, with no server.

#![allow(clippy::unwrap_used)]

mod bolt;
mod damage;
mod descent;
mod emptiness;
mod files;
mod later_releases;
mod model;
mod moments;
mod property;
mod shelf;
mod suitability;
