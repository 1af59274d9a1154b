//! The format, and restores from it, with no server.

#![allow(clippy::unwrap_used)]
