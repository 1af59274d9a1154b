//! A deterministic world for the operator's own planner, guard and compiled policies to run in.
//!
//! It models etcd's membership rules ([`raft`]), and Pods, volumes and garbage collection. A history is a list of
//! [story] lines: faults, spec edits and waits. The [campaign] makes histories from seeds, and shortens one
//! that fails. The oracles judge each write by what is true in the world, and share no code with the guard.

mod api;
pub mod campaign;
mod faults;
mod generate;
mod kubelet;
mod operator;
mod oracle;
pub mod raft;
pub mod story;
mod world;

pub use operator::{Cast, Simulation, Tally};
