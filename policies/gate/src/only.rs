//! `only`: which changes the rules apply to. A change must match one word of each list that is given.

use quorate_policy::gate::{Cause, Change, Kind};
use serde::Deserialize;

/// The names that a change's fields can have, and `storage` for all of its parts.
const FIELDS: [&str; 23] = [
    "additionalMetadata",
    "affinity",
    "auth",
    "certificates",
    "flags",
    "image",
    "imagePullSecrets",
    "nodeSelector",
    "podTemplate",
    "priorityClassName",
    "replicas",
    "resources",
    "securityContext",
    "storage",
    "storage.accessModes",
    "storage.annotations",
    "storage.labels",
    "storage.size",
    "storage.storageClassName",
    "tls",
    "tolerations",
    "topologySpreadConstraints",
    "version",
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Only {
    kinds: Vec<KnownKind>,
    causes: Vec<KnownCause>,
    fields: Vec<String>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct KnownKind(Kind);

impl TryFrom<String> for KnownKind {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        Kind::named(&word).map(Self).ok_or_else(|| {
            format!("`{word}` is not one of edit, restart, disown, retire, transfer-leadership and defragment")
        })
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct KnownCause(Cause);

impl TryFrom<String> for KnownCause {
    type Error = String;

    fn try_from(word: String) -> Result<Self, String> {
        Cause::named(&word).map(Self).ok_or_else(|| format!("`{word}` is not one of spec, request, policy and repair"))
    }
}

impl Only {
    pub fn applies_to(&self, change: &Change) -> bool {
        let has_field = self.fields.is_empty() || change.fields.iter().any(|field| self.includes_field(&field.name));
        self.includes_kind(change.kind()) && self.includes_cause(change.cause()) && has_field
    }

    pub fn includes_edits(&self) -> bool {
        self.includes_kind(Kind::Edit)
    }

    pub fn includes_versions(&self) -> bool {
        self.includes_cause(Cause::Spec) && self.includes_field("version")
    }

    fn includes_kind(&self, kind: Kind) -> bool {
        self.kinds.is_empty() || self.kinds.iter().any(|listed| listed.0 == kind)
    }

    fn includes_cause(&self, cause: Cause) -> bool {
        self.causes.is_empty() || self.causes.iter().any(|listed| listed.0 == cause)
    }

    fn includes_field(&self, name: &str) -> bool {
        let parent = name.split_once('.').map_or(name, |(parent, _)| parent);
        self.fields.is_empty() || self.fields.iter().any(|listed| listed == name || listed == parent)
    }

    /// Refuses what no change can match, since that would turn every rule off.
    pub fn check(&self) -> Result<(), String> {
        if let Some(unknown) = self.fields.iter().find(|name| !FIELDS.contains(&name.as_str())) {
            return Err(match unknown.as_str() {
                "options" | "extraArgs" => format!("only.fields: write flags for `{unknown}`"),
                _ => {
                    // The host cuts a long message short, so the parts of storage are not spelt out.
                    let whole: Vec<_> = FIELDS.into_iter().filter(|name| !name.contains('.')).collect();
                    format!("only.fields: `{unknown}` is not one of {}, or a part of storage", whole.join(", "))
                }
            });
        }
        let has_no_kind_but = |kind| !self.kinds.is_empty() && self.kinds.iter().all(|listed| listed.0 == kind);
        let needs_spec = !self.fields.is_empty() || has_no_kind_but(Kind::Edit);
        if needs_spec && !self.includes_cause(Cause::Spec) {
            return Err("only.causes: add spec, which is the cause of every edit and every change with fields".into());
        }
        if !self.fields.is_empty() && has_no_kind_but(Kind::Defragment) {
            return Err("only.fields: defragmenting changes no field: remove fields, or add other kinds".into());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::Only;
    use crate::tests::*;

    fn applies(only: &str, change: Change) -> bool {
        settings::<Only>(only).applies_to(&change)
    }

    #[test]
    fn applies_to_everything_by_default_even_what_it_does_not_know() {
        assert!(applies("{}", changes::defragment("demo-1")));
        assert!(applies(r#"{"kinds": []}"#, Change { kind: "migrate".into(), ..changes::restart("demo-1") }));
    }

    #[test]
    fn needs_one_word_of_each_list() {
        let only = r#"{"kinds": ["disown", "transfer-leadership"], "causes": ["request", "repair"]}"#;
        assert!(applies(only, changes::disown("demo-1").repair()));
        assert!(applies(only, changes::transfer_leadership("demo-1").requested()));
        assert!(!applies(only, changes::disown("demo-1")));
        assert!(!applies(only, changes::restart("demo-1").requested()));
    }

    #[test]
    fn a_field_matches_itself_and_its_parts() {
        let only = r#"{"fields": ["storage", "image"]}"#;
        assert!(applies(only, changes::edit(&["resources", "storage.size"])));
        assert!(applies(only, changes::restart("demo-1").part_of(&changes::edit(&["image"]))));
        assert!(!applies(only, changes::edit(&["imagePullSecrets"])));
        assert!(!applies(only, changes::restart("demo-1")));
        assert!(!applies(r#"{"fields": ["storage.size"]}"#, changes::edit(&["storage.storageClassName"])));
    }

    #[test]
    fn knows_every_field_that_the_contract_names() {
        let contract = include_str!("../../../wit/1.1/gate.wit");
        let (_, from_field) = contract.split_once("record field {").unwrap();
        let (comment, _) = from_field.split_once("name: string").unwrap();
        let quoted = comment.split('`').skip(1).step_by(2);
        let mut names: Vec<_> = quoted.filter(|name| !["options", "extraArgs"].contains(name)).collect();
        names.push("storage");
        names.sort();
        assert_eq!(names, super::FIELDS);
    }
}
