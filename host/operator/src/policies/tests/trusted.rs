//! Where an installation lets modules come from. What takes real signatures is in `signed`.

use super::operator::{Operator, assert_not_ready, version};
use super::registry::Registry;
use crate::trust::{Keys, Trust};
use quorate_sandbox::digest;
use quorate_sandbox::metadata::{Metadata, stamp};
use serde_json::json;

const STILL_SERVING: &str = "The last good module is still serving";
const PUBLIC_KEY: &str = "-----BEGIN PUBLIC KEY-----
MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEahWtPaNXjNlifBMi1dNq372f/DuD
baP21IDULtNJBFNPkJpzlD+PbkTqMS+lJStgnQdvsBb0zoYwDXNffeDzwA==
-----END PUBLIC KEY-----";

fn allowing(prefix: &str) -> Trust {
    Trust { registries: vec![prefix.parse().unwrap()], ..Trust::default() }
}

fn requiring_signatures() -> Trust {
    let mut trust = Trust::default();
    trust.keys.add(PUBLIC_KEY).unwrap();
    trust
}

#[tokio::test]
async fn with_keys_or_registries_a_built_in_module_serves_and_a_config_map_or_file_does_not() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, version(1)).unwrap();
    for trust in [requiring_signatures(), allowing("localhost")] {
        let mut operator = Operator::trusting(trust);
        let built_in = operator.apply("patient", json!({})).await;
        assert_eq!(built_in.conditions[0].status, "True");

        let mut beside_built_in = operator.config_map("module", &version(1));
        beside_built_in["builtin"] = json!({});
        for module in
            [operator.config_map("module", &version(1)), json!({"file": {"path": file.path()}}), beside_built_in]
        {
            assert_not_ready(
                &operator.apply("patient", json!({"module": module})).await,
                "SourceNotAllowed",
                STILL_SERVING,
            );
            assert_eq!(Some(&operator.serving().identity().digest), built_in.digest.as_ref());
        }
    }
}

#[tokio::test]
async fn a_registry_that_is_not_allowed_gives_nothing_even_through_the_cache() {
    let allowed = Registry::start().await;
    let other = Registry::start().await;
    allowed.push("v1", &version(1));
    let other_manifest = other.push("v2", &version(2));
    let mut operator = Operator::new();
    operator.apply("freeze", json!({"module": other.module(":v2")})).await;

    let mut operator = operator.restart_trusting("freeze", allowing(&allowed.address.to_string()));
    let status = operator.next_status("freeze").await;
    assert_not_ready(&status, "RegistryNotAllowed", "it counts as failing until it loads");
    assert!(status.conditions[0].message.contains(&format!("push the module to {}", allowed.address)));
    operator.apply("freeze", json!({"module": allowed.module(":v1")})).await;

    let mut by_digest = allowed.module(":missing");
    by_digest["digest"] = digest(&version(2)).into();
    for module in [by_digest, allowed.module(&format!("@{other_manifest}"))] {
        assert_not_ready(&operator.apply("freeze", json!({"module": module})).await, "FetchFailed", STILL_SERVING);
    }

    allowed.go_down();
    let status = operator.apply("freeze", json!({"module": allowed.module(":v1")})).await;
    assert_eq!((status.conditions[0].status.as_str(), status.digest), ("True", Some(digest(&version(1)))));
}

#[tokio::test]
async fn signatures_that_cannot_be_read_are_not_said_to_be_missing() {
    let registry = Registry::start().await;
    registry.push("v1", &version(1));
    registry.lose_referrers();
    let mut operator = Operator::trusting(requiring_signatures());

    let status = operator.apply("freeze", json!({"module": registry.module(":v1")})).await;

    assert_not_ready(&status, "FetchFailed", "so it is not in force");
    assert!(status.conditions[0].message.contains("read its signatures"));
}

#[tokio::test]
async fn the_ready_condition_names_the_module_and_damaged_metadata_does_no_harm() {
    let metadata = Metadata { name: Some("free\nze".into()), version: Some("1.2.0".into()), ..Metadata::default() };
    let mut module = stamp(&version(1), &metadata).unwrap();
    let mut operator = Operator::new();

    let status = operator.apply("freeze", json!({"module": operator.config_map("sound", &module)})).await;
    assert_eq!(status.conditions[0].message, r"the module free\nze 1.2.0 has accepted its settings");

    *module.last_mut().unwrap() = 0;
    let status = operator.apply("freeze", json!({"module": operator.config_map("damaged", &module)})).await;
    assert_eq!(status.conditions[0].message, "the module has accepted its settings");
}

#[test]
fn a_key_is_read_however_it_was_saved_and_nothing_else_is_taken_for_one() {
    let untidy = format!("\u{feff}  {}", PUBLIC_KEY.replace('\n', "\r\n  "));
    assert!(Keys::default().add(&untidy).is_ok());

    for (text, cause) in [
        (String::new(), "no `BEGIN PUBLIC KEY` block"),
        (PUBLIC_KEY.replace("PUBLIC", "ENCRYPTED SIGSTORE PRIVATE"), "it holds a private key"),
        (PUBLIC_KEY[..80].into(), "its PEM is damaged"),
        (PUBLIC_KEY.replace("MFkw", "AAAA"), "a key that cannot be used"),
    ] {
        let error = Keys::default().add(&text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
