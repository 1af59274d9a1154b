//! `approval`: a person has listed the change's ID, on the cluster or in the platform team's ConfigMap.

use crate::names;
use crate::objection::Objection;
use crate::only::Only;
use quorate_policy::Snapshot;
use quorate_policy::gate::Change;
use serde::de::value::MapAccessDeserializer;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use std::fmt;

const DEFAULT_ANNOTATION: &str = "etcd.quorate.dev/approve";

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Approval {
    annotation: Option<String>,
    /// The key in the platform team's ConfigMap.
    fact: Option<String>,
}

impl Approval {
    pub fn objection(&self, snapshot: &Snapshot, change: &Change, only: &Only) -> Option<Objection> {
        let list = match &self.fact {
            Some(key) => snapshot.platform_fact(key),
            None => snapshot.cluster.annotation(self.annotation()),
        };
        let is_approved = |id: &str| list.unwrap_or_default().split(',').any(|listed| listed.trim() == id);
        // A gate that is not asked about edits is there to ask about each step.
        let edit = if only.includes_edits() { change.edit.as_deref() } else { None };
        if is_approved(&change.id) || edit.is_some_and(is_approved) {
            return None;
        }
        let id = edit.unwrap_or(&change.id);
        let reason = match &self.fact {
            Some(key) => format!("it needs approval: add {id} to the key {key} of the ConfigMap quorate-facts"),
            None => {
                // The command replaces the list, and must not withdraw the approval of an edit that is under way.
                let edit_under_way = change.edit.clone().or_else(|| Some(snapshot.pending_edit()?.id));
                let ids = match edit_under_way {
                    Some(edit) if is_approved(&edit) => format!("{edit},{id}"),
                    Some(_) | None => id.into(),
                };
                let namespace = &snapshot.cluster.namespace;
                let name = &snapshot.cluster.name;
                let key = self.annotation();
                format!("it needs approval: kubectl -n {namespace} annotate --overwrite qcluster {name} {key}={ids}")
            }
        };
        Some(Objection::new(reason, format!("it needs approval of the ID {id}")))
    }

    fn annotation(&self) -> &str {
        self.annotation.as_deref().unwrap_or(DEFAULT_ANNOTATION)
    }

    pub fn check(&self) -> Result<(), String> {
        match (&self.annotation, &self.fact) {
            (Some(_), Some(_)) => Err("approval: give annotation or fact, and not both".into()),
            (Some(key), None) if !names::is_key(key) => {
                Err(format!("approval.annotation: `{key}` is not an annotation's key, such as example.com/approve"))
            }
            (None, Some(key)) if !names::is_config_map_key(key) => {
                Err(format!("approval.fact: `{key}` is not a ConfigMap's key, such as approved"))
            }
            _ => Ok(()),
        }
    }
}

/// Reads `true`, `false` or the rule's own settings.
pub fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Approval>, D::Error> {
    struct FlagOrSettings;

    impl<'de> Visitor<'de> for FlagOrSettings {
        type Value = Option<Approval>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("true, {}, {annotation: KEY} or {fact: KEY}")
        }

        fn visit_bool<E>(self, is_on: bool) -> Result<Self::Value, E> {
            Ok(is_on.then(Approval::default))
        }

        fn visit_map<M: MapAccess<'de>>(self, map: M) -> Result<Self::Value, M::Error> {
            Approval::deserialize(MapAccessDeserializer::new(map)).map(Some)
        }
    }

    deserializer.deserialize_any(FlagOrSettings)
}

#[cfg(test)]
mod tests {
    use crate::tests::*;

    const EVERYTHING: &str = r#"{"approval": {}}"#;
    const EACH_DISOWNING: &str = r#"{"approval": true, "only": {"kinds": ["disown"]}}"#;

    fn approving(ids: &str) -> Snapshot {
        cluster(3).annotated("etcd.quorate.dev/approve", ids)
    }

    fn asks_for(ids: &str) -> Decision {
        let command = "kubectl -n default annotate --overwrite qcluster demo etcd.quorate.dev/approve";
        Action::Hold.because(format!("it needs approval: {command}={ids}"))
    }

    #[test]
    fn holds_until_the_very_id_is_listed() {
        let answer = |snapshot| decide(EVERYTHING, &snapshot, &changes::disown("demo-1"));
        assert_eq!(answer(cluster(3)), asks_for("disown-demo-1"));
        assert_eq!(answer(approving("disown-demo-10,demo-1,")), asks_for("disown-demo-1"));
        assert_eq!(answer(approving("edit-0, disown-demo-1\n")).action, Action::Allow);
    }

    #[test]
    fn one_approval_covers_a_whole_edit() {
        let step = changes::disown("demo-2").part_of(&changes::scale(3, 1));
        assert_eq!(decide(EVERYTHING, &cluster(3), &step), asks_for("edit-1"));
        assert_eq!(decide(EVERYTHING, &approving("edit-1"), &step).action, Action::Allow);
    }

    #[test]
    fn a_gate_for_disownings_asks_about_each_one_of_an_edit() {
        let step = changes::disown("demo-2").part_of(&changes::scale(3, 1));
        assert_eq!(decide(EACH_DISOWNING, &approving("disown-demo-1"), &step), asks_for("disown-demo-2"));
        assert_eq!(decide(EACH_DISOWNING, &approving("edit-1"), &step), asks_for("edit-1,disown-demo-2"));
    }

    #[test]
    fn its_command_keeps_the_approval_of_an_edit_under_way() {
        let snapshot = approving("edit-0,edit-1").with_pending_edit(&changes::upgrade("3.7.4"), 60);
        let decision = decide(EVERYTHING, &snapshot, &changes::defragment("demo-1"));
        assert_eq!(decision, asks_for("edit-1,defragment-demo-1"));
    }

    #[test]
    fn reads_only_the_annotation_that_is_named() {
        let settings = r#"{"approval": {"annotation": "example.com/dba"}}"#;
        let answer = |snapshot| decide(settings, &snapshot, &changes::upgrade("3.7.4"));
        assert!(answer(approving("edit-1")).reason.ends_with(" example.com/dba=edit-1"));
        assert_eq!(answer(cluster(3).annotated("example.com/dba", "edit-1")).action, Action::Allow);
    }

    #[test]
    fn a_tenant_cannot_give_the_platforms_approval() {
        let answer = |snapshot| decide(r#"{"approval": {"fact": "approved"}}"#, &snapshot, &changes::upgrade("3.7.4"));
        let reason = "it needs approval: add edit-1 to the key approved of the ConfigMap quorate-facts";
        assert_eq!(answer(approving("edit-1").annotated("approved", "edit-1")), Action::Hold.because(reason));
        assert_eq!(answer(cluster(3).with_platform_fact("approved", "other,edit-1")).action, Action::Allow);
    }
}
