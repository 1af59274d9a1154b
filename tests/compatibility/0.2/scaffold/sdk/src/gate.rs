//! May this change happen now?
//!
//! Every gate that selects a cluster is asked, and all must allow. One that fails holds.

use crate::hooks::Exported;
use crate::{Snapshot, Timestamp};
use std::fmt;

#[doc(hidden)]
pub mod bindings {
    wit_bindgen::generate!({
        path: "wit/1.1",
        world: "gate-policy",
        with: { "quorate:policy/types@1.0.0": crate::snapshot::types },
        additional_derives: [PartialEq, Eq],
        pub_export_macro: true,
        export_macro_name: "gate",
    });
}
use bindings::exports::quorate::policy1_1_0::gate as generated;
pub use generated::{Action, Change, Decision, Field};

/// A gate. The implementing type holds its settings, read from JSON before each call.
pub trait Policy: serde::de::DeserializeOwned {
    /// Allows or holds the change, with a reason for people to read. Keep the reason of a lasting hold constant.
    fn decide(&self, snapshot: &Snapshot, change: &Change) -> Decision;

    /// Checks what the types of the settings cannot, before the policy serves.
    fn validate(&self) -> Result<(), String> {
        Ok(())
    }

    /// The facts that it needs, of those that are gathered only on request. This runs once, after `validate`.
    fn wanted_facts(&self) -> Vec<WantedFacts> {
        Vec::new()
    }
}

impl Action {
    /// Makes a decision of this action.
    pub fn because(self, reason: impl Into<String>) -> Decision {
        Decision { action: self, reason: reason.into(), until: None }
    }
}

impl Decision {
    /// Says when a hold is expected to end. This is only shown, and the gate is asked again regardless.
    #[must_use]
    pub fn until(self, time: Timestamp) -> Self {
        Self { until: Some(time), ..self }
    }
}

/// What a change does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Takes the spec as the goal. It comes before any step towards it.
    Edit,
    Restart,
    Disown,
    Retire,
    TransferLeadership,
    Defragment,
    /// One that is newer than this SDK. The field `kind` has its name.
    Other,
}

/// Who or what wants a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// An edit asks for it.
    Spec,
    /// A person has asked for this very step.
    Request,
    /// Nobody has asked, and another hook's policy has chosen it.
    Policy,
    /// A member is down or losing its data, or the database is full. A gate sees these only with `holdsRepairs`.
    Repair,
    /// One that is newer than this SDK. The field `cause` has its name.
    Other,
}

impl Kind {
    /// The kind with this name in the contract, such as `transfer-leadership`, if this SDK knows it.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "edit" => Some(Self::Edit),
            "restart" => Some(Self::Restart),
            "disown" => Some(Self::Disown),
            "retire" => Some(Self::Retire),
            "transfer-leadership" => Some(Self::TransferLeadership),
            "defragment" => Some(Self::Defragment),
            _ => None,
        }
    }
}

impl Cause {
    /// The cause with this name in the contract, such as `repair`, if this SDK knows it.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "spec" => Some(Self::Spec),
            "request" => Some(Self::Request),
            "policy" => Some(Self::Policy),
            "repair" => Some(Self::Repair),
            _ => None,
        }
    }
}

impl Change {
    pub fn kind(&self) -> Kind {
        Kind::named(&self.kind).unwrap_or(Kind::Other)
    }

    pub fn cause(&self) -> Cause {
        Cause::named(&self.cause).unwrap_or(Cause::Other)
    }

    /// The part of the spec with this name, such as `version` or `storage.size`, if the change alters it.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }
}

/// Facts that are gathered only for a gate that asks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WantedFacts {
    /// For [`Snapshot::latency_of`].
    Latency,
    /// For [`Snapshot::other_clusters`]: the EtcdClusters in this namespace that have all these labels.
    Clusters { namespace: String, labels: Vec<(String, String)> },
}

/// As the host reads it.
impl fmt::Display for WantedFacts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Latency => f.write_str("latency"),
            Self::Clusters { namespace, labels } => {
                let terms: Vec<_> = labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
                write!(f, "clusters:{namespace}:{}", terms.join(","))
            }
        }
    }
}

impl<P: Policy> generated::Guest for Exported<P> {
    fn decide(snapshot: Snapshot, change: Change, settings: String) -> Decision {
        crate::probe::begin(&snapshot);
        let mut decision = validated::<P>(&settings).decide(&snapshot, &change);
        crate::log::append_to(&mut decision.reason);
        decision
    }

    fn validate_settings(settings: String) -> Result<(), String> {
        crate::panics::keep_messages();
        crate::settings::parse::<P>(&settings)?.validate()
    }

    fn wanted_facts(settings: String) -> Vec<String> {
        validated::<P>(&settings).wanted_facts().iter().map(ToString::to_string).collect()
    }
}

/// Reads settings that the host has already had validated.
fn validated<P: Policy>(settings: &str) -> P {
    crate::panics::keep_messages();
    crate::settings::parse(settings).unwrap_or_else(|error| panic!("settings: {error}"))
}

#[cfg(test)]
mod tests {
    use super::{Cause, Change, Kind, WantedFacts};
    use crate::test;
    use crate::testing::changes;

    #[test]
    fn words_from_a_newer_operator_are_other() {
        let change = Change { kind: "migrate".into(), cause: "weather".into(), ..changes::restart("demo-1") };
        assert_eq!((change.kind(), change.cause()), (Kind::Other, Cause::Other));
    }

    #[test]
    fn wanted_clusters_are_spelt_as_the_contract_says() {
        let labels = vec![("tier".into(), "canary".into()), ("team".into(), "a".into())];
        let wanted = WantedFacts::Clusters { namespace: "staging".into(), labels };
        assert_eq!(wanted.to_string(), "clusters:staging:tier=canary,team=a");
    }
}
