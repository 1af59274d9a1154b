//! Which fields of the spec differ between two goals or templates, under the names that gates know them by.

use super::{FieldChange, Goal, Security, Template};
use std::collections::BTreeMap;

const SIZE: &str = "storage.size";

/// The first difference that is noted for a field stands.
#[derive(Default)]
pub struct Differences(BTreeMap<String, FieldChange>);

impl Differences {
    /// But for their templates.
    pub fn between_goals(&mut self, before: &Goal, after: &Goal) {
        self.compare("replicas", Some(before.replicas), Some(after.replicas));
        self.compare(SIZE, Some(before.storage.bytes), Some(after.storage.bytes));
        self.compare("storage.storageClassName", before.storage.class.as_ref(), after.storage.class.as_ref());
        if before.storage.access_modes != after.storage.access_modes {
            self.note("storage.accessModes");
        }
        if before.storage.labels != after.storage.labels {
            self.note("storage.labels");
        }
        if before.storage.annotations != after.storage.annotations {
            self.note("storage.annotations");
        }
        if before.labels != after.labels || before.annotations != after.annotations {
            self.note("additionalMetadata");
        }
        if before.authentication != after.authentication {
            self.note("auth");
        }
    }

    pub fn between_templates(&mut self, before: &Template, after: &Template) {
        self.compare("version", Some(before.version), Some(after.version));
        let keys =
            [before, after].into_iter().filter_map(|template| template.pod.as_object()).flat_map(|pod| pod.keys());
        for key in keys {
            let old = &before.pod[key];
            let new = &after.pod[key];
            if old == new {
                continue;
            }
            match key.as_str() {
                "image" => self.compare("image", old.as_str(), new.as_str()),
                // It comes and goes with options.quotaBackendBytes, which is a flag.
                "volumeBytes" if old.is_null() || new.is_null() => self.note("flags"),
                "volumeBytes" | "memoryBytes" => self.compare(SIZE, old.as_u64(), new.as_u64()),
                "security" => self.between_securities(&before.security(), &after.security()),
                "user" => self.note("securityContext"),
                same_as_in_spec => self.note(same_as_in_spec),
            }
        }
    }

    fn between_securities(&mut self, before: &Security, after: &Security) {
        let tls_of = |security: &Security| Security {
            stage: String::new(),
            jwt: None,
            token_key_changes: None,
            ..security.clone()
        };
        if tls_of(before) != tls_of(after) {
            self.note("tls");
        } else if before.stage != after.stage {
            self.note("certificates");
        }
        if before.jwt != after.jwt || before.token_key_changes != after.token_key_changes {
            self.note("auth");
        }
    }

    pub fn compare<T: PartialEq + ToString>(&mut self, name: &str, before: Option<T>, after: Option<T>) {
        if before != after {
            let before = before.map(|value| value.to_string());
            let after = after.map(|value| value.to_string());
            self.0.entry(name.into()).or_insert(FieldChange { name: name.into(), before, after });
        }
    }

    /// For a field whose values are not told, since they may be long or confidential.
    pub fn note(&mut self, name: &str) {
        self.0.entry(name.into()).or_insert(FieldChange { name: name.into(), before: None, after: None });
    }

    /// Sorted by name.
    pub fn into_fields(self) -> Vec<FieldChange> {
        self.0.into_values().collect()
    }
}
