//! Runs policies as WebAssembly components that can do nothing but answer.
//!
//! A module imports no function. Each call gets a fresh instance, with limits on fuel, memory, tables, stack and the
//! size of its answer. So a call's input is all that it knows, and the same input always gives the same answer.

mod builtin;
mod cache;
mod engine;
mod interface;
pub mod metadata;
mod module;
mod policy;
mod reply;
mod run;
pub mod unit_tests;
mod v1_0;
mod v1_1;

pub use builtin::Builtins;
pub use engine::{Limits, Sandbox};
pub use module::{LoadError, Module};
pub use policy::WasmPolicy;
pub use quorate_core::text::digest;
