//! One module per hook, each with its `Policy` trait, `Action` and `Decision`.

use std::marker::PhantomData;

/// Adapts a `Policy` to the generated interface of its hook.
pub struct Exported<P>(PhantomData<P>);

/// Defines a hook's bindings and trait. `$extra` is what its `decide` takes besides the snapshot.
macro_rules! hook {
    ($hook:ident, $world:literal, $export:literal $(, $extra:ident: $owned:ty => $borrowed:ty = $borrow:expr)?) => {
        #[doc(hidden)]
        pub mod bindings {
            wit_bindgen::generate!({
                world: $world,
                with: { "quorate:policy/types@1.0.0": crate::snapshot::types },
                additional_derives: [PartialEq, Eq],
                pub_export_macro: true,
                export_macro_name: $export,
            });
        }
        use bindings::exports::quorate::policy::$hook as generated;
        pub use generated::{Action, Decision};

        /// A policy for this hook. The implementing type holds its settings, read from JSON before each call.
        pub trait Policy: serde::de::DeserializeOwned {
            /// Chooses one action, with a reason for people to read.
            fn decide(&self, snapshot: &crate::Snapshot $(, $extra: $borrowed)?) -> Decision;

            /// Checks what the types of the settings cannot, before the policy serves.
            fn validate(&self) -> Result<(), String> {
                Ok(())
            }
        }

        impl Action {
            /// Makes a decision of this action.
            pub fn because(self, reason: impl Into<String>) -> Decision {
                Decision { action: self, reason: reason.into() }
            }
        }

        impl<P: Policy> generated::Guest for super::Exported<P> {
            fn decide(snapshot: crate::Snapshot, $($extra: $owned,)? settings: String) -> Decision {
                crate::panics::keep_messages();
                let policy: P = crate::settings::parse(&settings).unwrap_or_else(|error| panic!("settings: {error}"));
                crate::probe::begin(&snapshot);
                let mut decision = policy.decide(&snapshot $(, $borrow)?);
                crate::log::append_to(&mut decision.reason);
                decision
            }

            fn validate_settings(settings: String) -> Result<(), String> {
                crate::panics::keep_messages();
                crate::settings::parse::<P>(&settings)?.validate()
            }
        }
    };
}

/// May this member or cluster use this existing object?
pub mod adoption {
    hook!(adoption, "adoption-policy", "adoption", claim: Claim => &Claim = &claim);
    pub use generated::{Candidate, Claim, Reference};
}

/// Which members may be asked about membership?
pub mod discovery {
    hook!(discovery, "discovery-policy", "discovery", subject: Option<String> => Option<&str> = subject.as_deref());
}

/// Which member should stop counting as a replica?
pub mod disowning {
    hook!(disowning, "disowning-policy", "disowning");
}

/// What is the next membership change?
pub mod membership {
    hook!(membership, "membership-policy", "membership");
}

/// Which member restarts next?
pub mod rollout {
    hook!(rollout, "rollout-policy", "rollout");
}

/// Does a database need care?
pub mod maintenance {
    hook!(maintenance, "maintenance-policy", "maintenance");
}
