//! A deterministic world for the operator's own [pass](quorate_core::pass) and compiled policies to run in.
//!
//! A history is a list of [story] lines: faults, spec edits and waits. A [campaign] makes histories from seeds, and
//! shortens one that fails. docs/simulator.md says what is modelled.
//!
//! | Module | Job |
//! |---|---|
//! | `world`, [`raft`] | What is true of Kubernetes, etcd and the nodes, and what each write does to that. |
//! | `operator` | The I/O of a pass, which can crash, freeze, lose replies and read stale caches. |
//! | `oracle`, `gates` | Judge each write and each second by what is true. They share no code with the guard. |
//! | `simulation` | Lets time pass. |
//! | `generate`, [`scenario`] | Choose a history's events. |
//! | [`check`], `told` | Judge one module's policies, with labels, annotations and facts that only they care about. |
//! | [`forecast`] | Plays an edit out on a world that has been loaded from a real cluster. |
//! | [`exhaustive`] | Tries every short history, where a campaign tries some long ones. |

pub mod campaign;
pub mod check;
pub mod exhaustive;
pub mod forecast;
mod gates;
mod generate;
mod operator;
mod oracle;
pub mod raft;
pub mod scenario;
mod simulation;
pub mod story;
mod tally;
mod told;
mod world;

pub use simulation::{Setup, Simulation};
pub use tally::Tally;
