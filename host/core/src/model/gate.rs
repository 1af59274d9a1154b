//! What gates are asked about, and the holds that come of it. `wit/1.1/gate.wit` documents each field.

use crate::words::words;
use crate::{Pairs, Timestamp};
use serde::{Deserialize, Serialize};
use std::fmt;

/// A change that waits for every gate's leave.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default = "super::example::change", deny_unknown_fields)]
pub struct ProposedChange {
    pub id: String,
    pub kind: ChangeKind,
    pub member: Option<String>,
    pub cause: ChangeCause,
    pub edit: Option<String>,
    pub fields: Vec<FieldChange>,
}

words!(ChangeKind {
    Edit = "edit",
    Restart = "restart",
    Disown = "disown",
    Retire = "retire",
    TransferLeadership = "transfer-leadership",
    Defragment = "defragment",
});

words!(ChangeCause { Spec = "spec", Request = "request", Policy = "policy", Repair = "repair" });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FieldChange {
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
}

/// How the spec differs from what runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub id: String,
    /// When it was first seen.
    pub since: Timestamp,
    pub fields: Vec<FieldChange>,
}

/// One gate's no.
#[derive(Clone, Debug, PartialEq)]
pub struct Hold {
    pub gate: String,
    pub change: ProposedChange,
    pub reason: String,
    pub until: Option<Timestamp>,
    /// The gate gave no answer, and `reason` says why.
    pub is_failure: bool,
}

/// Facts that are gathered only for a policy that asks.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum WantedFacts {
    Latency,
    /// Those in the namespace that have all these labels.
    Clusters {
        namespace: String,
        labels: Pairs,
    },
}

impl std::str::FromStr for WantedFacts {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "latency" {
            return Ok(Self::Latency);
        }
        let unknown = || format!("`{text}` is neither latency nor clusters:NAMESPACE:KEY=VALUE");
        let scope = text.strip_prefix("clusters:").ok_or_else(unknown)?;
        let (namespace, selector) = scope.split_once(':').unwrap_or((scope, ""));
        if !super::bounds::is_name(namespace) {
            return Err(unknown());
        }
        let mut labels = Pairs::new();
        for term in selector.split_terminator(',') {
            let (key, value) = term.split_once('=').ok_or_else(unknown)?;
            labels.insert(key.into(), value.into());
        }
        Ok(Self::Clusters { namespace: namespace.into(), labels })
    }
}

impl fmt::Display for ProposedChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let member = self.member.as_deref().unwrap_or("a member");
        match self.kind {
            ChangeKind::Edit => {
                let names: Vec<_> = self.fields.iter().map(|field| field.name.as_str()).collect();
                write!(f, "the edit of {}", if names.is_empty() { "the spec".into() } else { names.join(", ") })
            }
            ChangeKind::Restart => write!(f, "restarting {member}"),
            ChangeKind::Disown => write!(f, "disowning {member}"),
            ChangeKind::Retire => write!(f, "retiring {member}"),
            ChangeKind::TransferLeadership => write!(f, "transferring leadership to {member}"),
            ChangeKind::Defragment => write!(f, "defragmenting {member}"),
        }
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { gate, change, reason, .. } = self;
        if self.is_failure {
            return write!(f, "the gate {gate} holds {change}, since it failed: {reason}");
        }
        write!(f, "the gate {gate} holds {change}")?;
        if let Some(until) = self.until {
            write!(f, " until {}", crate::text::rfc3339(until))?;
        }
        write!(f, ": {reason}")
    }
}

#[cfg(test)]
mod tests {
    use super::WantedFacts;

    #[test]
    fn wanted_clusters_are_in_one_named_namespace() {
        let labels = [("example.com/tier".into(), "canary".into()), ("b".into(), String::new())].into();
        let wanted = WantedFacts::Clusters { namespace: "staging".into(), labels };
        assert_eq!("clusters:staging:example.com/tier=canary,b=".parse(), Ok(wanted));
        for text in ["clusters:", "clusters::a=b", "clusters:staging:tier", "clusters:../x", "weather"] {
            assert!(text.parse::<WantedFacts>().is_err(), "{text}");
        }
    }
}
