//! Write policies for the Quorate etcd operator.
//!
//! A policy is its settings: a type that serde can read, and that implements one hook's `Policy` trait.
//!
//! ```
//! #[macro_use]
//! extern crate quorate_policy;
//!
//! use quorate_policy::Snapshot;
//! use quorate_policy::rollout::{Action, Decision, Policy};
//!
//! #[derive(serde::Deserialize)]
//! #[serde(deny_unknown_fields)]
//! struct Never {}
//!
//! impl Policy for Never {
//!     fn decide(&self, _: &Snapshot) -> Decision {
//!         Action::Wait.because("restarts are done by hand here")
//!     }
//! }
//!
//! export!(rollout: Never);
//! ```
//!
//! `#[macro_use]` also replaces `#[test]` with [one](macro@test) that works on wasm32. See [`testing`].

#[cfg(all(target_arch = "wasm32", not(target_feature = "atomics")))]
mod arena;
mod hooks;
mod panics;
mod settings;
mod snapshot;
pub mod testing;

pub use hooks::{adoption, discovery, disowning, maintenance, membership, rollout};
pub use quorate_policy_macros::test;
pub use settings::Duration;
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

/// What the macros expand to. Not for direct use.
#[doc(hidden)]
pub mod __private {
    pub use crate::hooks::Exported;
    pub use crate::panics::run_test;
}
