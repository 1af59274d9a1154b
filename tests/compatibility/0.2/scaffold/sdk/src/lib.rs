//! Write policies for the Quorate etcd operator.
//!
//! A policy is its settings: a type that serde can read, and that implements one hook's `Policy` trait.
//!
//! ```
//! #[macro_use]
//! extern crate quorate_policy;
//!
//! use quorate_policy::Snapshot;
//! use quorate_policy::gate::{Action, Change, Decision, Policy};
//!
//! #[derive(serde::Deserialize)]
//! #[serde(deny_unknown_fields)]
//! struct BackupFirst {}
//!
//! impl Policy for BackupFirst {
//!     fn decide(&self, snapshot: &Snapshot, change: &Change) -> Decision {
//!         if change.field("version").is_some() && snapshot.last_backup().is_none() {
//!             return Action::Hold.because("take a backup before you upgrade");
//!         }
//!         Action::Allow.because("nothing is at risk")
//!     }
//! }
//!
//! export!(gate: BackupFirst);
//! ```
//!
//! `#[macro_use]` also replaces `#[test]` with [one](macro@test) that works on wasm32. See [`testing`].

// The `test` attribute names this crate, and its own tests use that attribute.
#[cfg(test)]
extern crate self as quorate_policy;

#[cfg(all(target_arch = "wasm32", not(target_feature = "atomics")))]
mod arena;
pub mod builtin;
pub mod facts;
pub mod gate;
mod hooks;
mod log;
mod panics;
mod probe;
mod settings;
mod snapshot;
pub mod testing;

pub use hooks::{adoption, discovery, disowning, maintenance, membership, rollout};
pub use quorate_policy_macros::test;
pub use settings::{Duration, PreciseDuration};
pub use snapshot::{Cluster, Health, Member, Ownership, Role, Snapshot, Timestamp, quorum};

/// Exports a type as the policy for a hook: `export!(rollout: MyPolicy);`
#[macro_export]
macro_rules! export {
    ($hook:ident: $policy:ty) => {
        #[cfg(all(target_arch = "wasm32", not(test)))]
        const _: () = {
            type Exported = $crate::__private::Exported<$policy>;
    $crate::$hook::bindings::$hook!(Exported with_types_in $crate::$hook::bindings);
        };
        // Where nothing is exported, this keeps the policy from counting as dead code.
        const _: fn(&$policy) -> Result<(), String> = <$policy as $crate::$hook::Policy>::validate;
    };
}

/// Logs a line, with the arguments of `format!`. It shows in `quorate policy eval`, in tests and in the decision record.
///
/// The host keeps the first 50 lines of a call, and 4 KiB in all. They may change from call to call at no cost, unlike
/// the reason. Put no secret in one.
#[macro_export]
macro_rules! log {
    ($($arguments:tt)*) => {
        $crate::__private::log(::std::format_args!($($arguments)*))
    };
}

/// What the macros expand to. Not for direct use.
#[doc(hidden)]
pub mod __private {
    pub use crate::hooks::Exported;
    pub use crate::log::log;
    pub use crate::panics::run_test;
}
