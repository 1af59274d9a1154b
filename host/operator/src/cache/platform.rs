//! The platform team's own facts, from a ConfigMap in the operator's namespace.
//!
//! One that cannot be used changes no fact. It is a problem until it is mended or deleted.

use super::kinds::Cached;
use super::store::Cache;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::api::ObjectMeta;
use kube::{Api, Client, Resource};
use parking_lot::RwLock;
use quorate_core::Pairs;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const NAME: &str = "quorate-facts";
/// Of keys and values together. Each fact is copied into every call of a policy, and into every record of one.
const MOST_BYTES: usize = 16 * 1024;
const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Default)]
pub struct PlatformFacts {
    pub(super) config_map: Cache<FactsConfigMap>,
    state: RwLock<State>,
}

#[derive(Clone, Default, PartialEq)]
struct State {
    last_good: Pairs,
    problem: Option<String>,
}

/// A type of its own, since this ConfigMap must not seem to be gone when it cannot be decoded.
#[derive(Resource, Clone, Debug, Default, Serialize, Deserialize)]
#[resource(inherit = ConfigMap)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct FactsConfigMap {
    metadata: ObjectMeta,
    data: Pairs,
    /// Where kubectl puts a file that is not UTF-8.
    binary_data: BTreeMap<String, ByteString>,
    is_placeholder: bool,
}

impl Cached for FactsConfigMap {
    fn placeholder(metadata: ObjectMeta) -> Option<Self> {
        Some(Self { metadata, is_placeholder: true, ..Self::default() })
    }
}

impl PlatformFacts {
    pub fn last_good(&self) -> Pairs {
        self.state.read().last_good.clone()
    }

    pub fn problem(&self) -> Option<String> {
        self.state.read().problem.clone()
    }

    /// Never returns. `changed` is called when the facts or the problem differ from before.
    pub(super) async fn follow(&self, client: &Client, namespace: &str, changed: impl Fn()) {
        let api = Api::namespaced(client.clone(), namespace);
        let follow = self.config_map.follow_named(api, NAME, |change| {
            if self.update(namespace, change.new.unwrap_or_default()) {
                changed();
            }
        });
        follow.await;
    }

    /// Gives whether anything has changed.
    fn update(&self, namespace: &str, config_map: FactsConfigMap) -> bool {
        let mut state = self.state.write();
        match facts_in(config_map) {
            Ok(facts) => {
                let new = State { last_good: facts, problem: None };
                let is_change = *state != new;
                *state = new;
                is_change
            }
            Err(why) => {
                let problem = format!("the ConfigMap {namespace}/{NAME} {why}");
                if state.problem.as_ref() == Some(&problem) {
                    return false;
                }
                tracing::warn!("{problem}. Until then, gates hold and other policies get the facts that it last had");
                state.problem = Some(problem);
                true
            }
        }
    }
}

fn facts_in(config_map: FactsConfigMap) -> Result<Pairs, String> {
    if config_map.is_placeholder {
        return Err("cannot be decoded: delete it and create it again".into());
    }
    let mut facts = config_map.data;
    for (key, ByteString(bytes)) in config_map.binary_data {
        let Ok(text) = String::from_utf8(bytes) else {
            return Err(format!("has the key {key}, which is not text: save its file as UTF-8, or remove the key"));
        };
        facts.insert(key, text);
    }
    for value in facts.values_mut() {
        *value = value.trim_start_matches(BYTE_ORDER_MARK).trim_end_matches(['\r', '\n']).into();
    }
    let bytes: usize = facts.iter().map(|(key, value)| key.len() + value.len()).sum();
    if bytes > MOST_BYTES {
        return Err(format!("has {bytes} bytes of keys and values: shorten them to {MOST_BYTES} or fewer"));
    }
    Ok(facts)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake_api::replaying;
    use serde_json::{Value, from_value, json};
    use std::time::Duration;
    use tokio::sync::Notify;

    fn update(platform: &PlatformFacts, config_map: Value) -> bool {
        platform.update("ops", from_value(config_map).unwrap())
    }

    #[test]
    fn a_value_is_read_as_an_editor_saves_it() {
        let platform = PlatformFacts::default();
        let data = json!({"unix": "on\n", "windows": "\u{feff}on\r\n", "lines": " a\nb \n", "empty": ""});
        update(&platform, json!({"data": data, "binaryData": {"encoded": "b24K"}}));
        let expected = json!({"unix": "on", "windows": "on", "lines": " a\nb ", "empty": "", "encoded": "on"});
        assert_eq!(json!(platform.last_good()), expected);
    }

    #[test]
    fn a_config_map_that_cannot_be_used_is_one_problem_and_changes_no_fact() {
        let too_long = json!({"data": {"k": "x".repeat(MOST_BYTES)}});
        let utf16 = json!({"binaryData": {"incident": "//5vAG4A"}});
        let cases = [(too_long, "has 16385 bytes of keys and values"), (utf16, "has the key incident, which is not")];
        for (bad, cause) in cases {
            let platform = PlatformFacts::default();
            let good = json!({"data": {"k": "x".repeat(MOST_BYTES - 1)}});
            assert!(update(&platform, good.clone()));
            assert!(!update(&platform, good.clone()));

            assert!(update(&platform, bad.clone()));
            assert!(!update(&platform, bad));
            assert!(platform.problem().unwrap().starts_with(&format!("the ConfigMap ops/quorate-facts {cause}")));
            assert_eq!(json!(platform.last_good()), good["data"]);

            assert!(update(&platform, good));
            assert_eq!(platform.problem(), None);
        }
    }

    /// Follows a ConfigMap that has one fact, until the one event that comes after that.
    async fn after(event: &str, more_metadata: Value) -> PlatformFacts {
        let mut config_map = json!({"metadata": {"name": NAME, "resourceVersion": "1"}, "data": {"incident": "yes"}});
        let listing = json!({"metadata": {"resourceVersion": "1"}, "items": [config_map]}).to_string();
        json_patch::merge(&mut config_map["metadata"], &more_metadata);
        let client = replaying([listing, format!("{{\"type\":\"{event}\",\"object\":{config_map}}}\n")]);

        let platform = PlatformFacts::default();
        let changes = parking_lot::Mutex::new(0);
        let changed_twice = Notify::new();
        let follow = platform.follow(&client, "ops", || {
            *changes.lock() += 1;
            if *changes.lock() == 2 {
                changed_twice.notify_one();
            }
        });
        tokio::select! {
            () = follow => panic!("the watch ended"),
            heard = tokio::time::timeout(Duration::from_secs(20), changed_twice.notified()) => heard.unwrap(),
        }
        platform
    }

    #[tokio::test]
    async fn a_config_map_that_cannot_be_decoded_is_not_taken_for_a_deleted_one() {
        let spoiled = after("MODIFIED", json!({"deletionTimestamp": "9999-12-31T23:59:59Z"})).await;
        assert!(spoiled.problem().unwrap().contains("cannot be decoded"));
        assert_eq!(spoiled.last_good()["incident"], "yes");

        let deleted = after("DELETED", json!({})).await;
        assert_eq!((deleted.problem(), deleted.last_good()), (None, Pairs::new()));
    }
}
