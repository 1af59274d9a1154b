//! Every test that needs more than cargo, in one binary. `scripts/test` runs it in parts.

#![allow(clippy::unwrap_used)]

/// Checks of what the whole run left behind.
mod afterwards;
/// Tests that disturb the operator or a node, and so run one at a time.
mod alone;
/// Tests of the policy tools, which need no lab but a wasm32 toolchain.
mod authoring;
mod bench;
/// Tests against etcd's own programs, which need no lab.
mod etcd_flags;
/// Installations on IPv6 and on a strict platform, each in a lab of its own.
mod platforms;
mod soak;
mod support;
/// Tests that keep to a namespace of their own.
mod together;
/// The upgrade from the last release, which needs a lab where no chart has been installed.
mod upgrade;
