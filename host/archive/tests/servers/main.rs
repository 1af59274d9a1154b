//! The agent's tasks against real etcd and real stores, each a process on loopback. They need no lab.

#![allow(clippy::unwrap_used)]

mod backup;
mod bench;
mod restore;
mod stores;
mod support;
