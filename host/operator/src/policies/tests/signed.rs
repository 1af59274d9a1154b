//! An operator that requires signatures, with a real registry and real cosign 2 and 3.
//!
//! Plain `cargo test` leaves these out, since they need those programs. `make test` runs them.

use super::operator::{HOOK, Operator, assert_not_ready, version};
use super::tools::{Registry, Signer};
use crate::artifact::parse_reference;
use crate::policies::registry::{self};
use crate::trust::Trust;
use oci_client::secrets::RegistryAuth;
use quorate_api::policy::EtcdPolicyStatus;
use quorate_core::model::{Hook, Input, example};
use quorate_sandbox::{Builtins, digest, metadata::Metadata};
use serde_json::{Value, json};

const STILL_SERVING: &str = "The last good module is still serving";
const LOST: &str = "for its clusters it counts as failing until it loads";
const CONFIG_MAPS: &str = "/api/v1/namespaces/system/configmaps";

struct Pushed {
    manifest_digest: String,
    /// With that digest.
    reference: String,
}

async fn push(registry: &Registry, tag: &str, module: &[u8]) -> Pushed {
    let reference = parse_reference(&format!("{}/policy:{tag}", registry.host)).unwrap();
    let client = registry::Registry::new(reference, RegistryAuth::Anonymous, None, true).unwrap();
    let manifest_digest = client.push(module.into(), &Metadata::default()).await.unwrap();
    Pushed { reference: client.at(&manifest_digest).whole(), manifest_digest }
}

fn spec(registry: &Registry, tag: &str) -> Value {
    json!({"module": {"oci": {"reference": format!("{}/policy:{tag}", registry.host), "plainHTTP": true}}})
}

fn trust(signers: &[&Signer]) -> Trust {
    let mut trust = Trust::default();
    for signer in signers {
        trust.keys.add(&std::fs::read_to_string(signer.public_key()).unwrap()).unwrap();
    }
    trust
}

#[track_caller]
fn assert_serves(operator: &Operator, module: &[u8]) {
    assert_eq!(operator.serving().identity().digest, digest(module));
    assert!(operator.serving().decide(&Input::new(example::view())).decision.is_ok());
}

fn is_ready(status: &EtcdPolicyStatus) -> bool {
    status.conditions[0].status == "True"
}

async fn refuses_with_the_cause_and_keeps_the_last_good_module(cosign: u8) {
    let registry = Registry::start();
    let ours = Signer::new(cosign);
    let theirs = Signer::new(cosign);
    let mut operator = Operator::trusting(trust(&[&ours]));
    let good = push(&registry, "good", &version(0)).await;
    ours.sign(&good.reference);
    let status = operator.apply("freeze", spec(&registry, "good")).await;
    assert_eq!(status.conditions[0].message, "the signed module has accepted its settings");

    push(&registry, "unsigned", &version(1)).await;
    theirs.sign(&push(&registry, "foreign", &version(2)).await.reference);
    let forged = push(&registry, "forged", &version(3)).await;
    registry.copy_signatures("policy", &good.manifest_digest, &forged.manifest_digest);
    ours.sign(&push(&registry, "swapped", &version(4)).await.reference);
    std::fs::write(registry.stored(&digest(&version(4))), version(5)).unwrap();
    ours.sign(&push(&registry, "moved", &version(6)).await.reference);
    push(&registry, "moved", &version(7)).await;
    // Were this compiled first, it would be refused as invalid.
    push(&registry, "invalid", b"\0asm\x01\0\0\0").await;

    for (tag, reason, cause) in [
        ("unsigned", "Unsigned", "the module is unsigned"),
        ("foreign", "SignedByAnotherKey", "the module is signed by another key"),
        ("forged", "AlteredAfterSigning", "is by a trusted key, but of another manifest"),
        ("swapped", "AlteredAfterSigning", "the registry gave bytes that do not have the digest"),
        ("moved", "Unsigned", "was pushed again after it was signed"),
        ("invalid", "Unsigned", "the module is unsigned"),
    ] {
        let status = operator.apply("freeze", spec(&registry, tag)).await;
        assert_not_ready(&status, reason, STILL_SERVING);
        assert!(status.conditions[0].message.contains(cause), "{}", status.conditions[0].message);
        assert_eq!(status.digest, Some(digest(&version(0))));
        assert_serves(&operator, &version(0));
    }

    // A second signature is enough, and takes no edit.
    let status = operator.apply("freeze", spec(&registry, "foreign")).await;
    let advised = status.conditions[0].message.split_once("--key KEY ").unwrap().1.split_once('`').unwrap().0;
    ours.sign(advised);
    operator.status_when("freeze", is_ready).await;
    assert_serves(&operator, &version(2));
}

#[tokio::test]
#[ignore = "needs a registry and cosign"]
async fn with_cosign_2_a_refusal_names_its_cause_and_the_last_good_module_serves() {
    refuses_with_the_cause_and_keeps_the_last_good_module(2).await;
}

#[tokio::test]
#[ignore = "needs a registry and cosign"]
async fn with_cosign_3_a_refusal_names_its_cause_and_the_last_good_module_serves() {
    refuses_with_the_cause_and_keeps_the_last_good_module(3).await;
}

#[tokio::test]
#[ignore = "needs a registry and cosign"]
async fn with_the_registry_down_the_cache_serves_only_what_a_present_key_has_signed() {
    for cosign in [2, 3] {
        let mut registry = Registry::start();
        let old = Signer::new(cosign);
        let new = Signer::new(cosign);
        let pushed = push(&registry, "v1", &version(1)).await;
        old.sign(&pushed.reference);
        let mut operator = Operator::trusting(trust(&[&old]));
        operator.apply("freeze", spec(&registry, "v1")).await;

        let mut operator = operator.restart_trusting("freeze", trust(&[&new]));
        assert_not_ready(&operator.next_status("freeze").await, "SignedByAnotherKey", LOST);
        new.sign(&pushed.reference);
        let mut operator = operator.restart("freeze");
        assert!(is_ready(&operator.next_status("freeze").await));

        registry.stop();
        let mut operator = operator.restart_trusting("freeze", trust(&[&old, &new]));
        operator.start().await;
        assert_serves(&operator, &version(1));

        let mut operator = operator.restart_trusting("freeze", trust(&[&old]));
        operator.start().await;
        assert_not_ready(&operator.status_when("freeze", |status| !is_ready(status)).await, "FetchFailed", LOST);
    }
}

#[tokio::test]
#[ignore = "needs a registry and cosign"]
async fn a_module_that_was_cached_unsigned_does_not_come_back_by_any_route() {
    let mut registry = Registry::start();
    let signer = Signer::new(3);
    let unsigned = push(&registry, "unsigned", &version(1)).await;
    signer.sign(&push(&registry, "signed", &version(2)).await.reference);
    let mut operator = Operator::new();
    operator.apply("freeze", spec(&registry, "unsigned")).await;

    let mut operator = operator.restart_trusting("freeze", trust(&[&signer]));
    assert_not_ready(&operator.next_status("freeze").await, "Unsigned", LOST);
    operator.apply("freeze", spec(&registry, "signed")).await;

    // The signed module's proof is good, and is not of this module.
    let proof_of = |module: &[u8]| format!("{CONFIG_MAPS}/quorate-proof-{}", digest(module).replace("sha256:", ""));
    operator.api.put(&proof_of(&version(1)), operator.api.get(&proof_of(&version(2))).unwrap());
    registry.stop();
    let mut by_manifest = spec(&registry, "unsigned");
    by_manifest["module"]["oci"]["reference"] = unsigned.reference.into();
    let mut by_digest = spec(&registry, "signed");
    by_digest["module"]["digest"] = digest(&version(1)).into();
    for spec in [spec(&registry, "unsigned"), by_manifest, by_digest] {
        assert_not_ready(&operator.apply("freeze", spec).await, "FetchFailed", STILL_SERVING);
        assert_serves(&operator, &version(2));
    }
}

#[tokio::test]
#[ignore = "needs a registry and cosign"]
async fn an_unsigned_gate_holds_and_an_unsigned_shadow_is_never_asked() {
    let registry = Registry::start();
    let signer = Signer::new(3);
    push(&registry, "gate", Builtins::bytes(Hook::Gate)).await;
    push(&registry, "trial", Builtins::bytes(HOOK)).await;
    let mut operator = Operator::trusting(trust(&[&signer]));
    let mut gate = spec(&registry, "gate");
    gate["hook"] = "gate".into();
    let mut shadow = spec(&registry, "trial");
    shadow["mode"] = "Shadow".into();

    assert_not_ready(
        &operator.apply("freeze", gate).await,
        "Unsigned",
        "It holds changes to its clusters until it loads",
    );
    assert_not_ready(&operator.apply("trial", shadow).await, "Unsigned", "so it is not in force");

    let assignment = operator.assign("default", json!({}));
    assert!(assignment.unavailable_gates["freeze"].contains("the module is unsigned"));
    assert!(assignment.shadows.is_empty());
}

/// Gives a stand-in registry the module, and the referrers that cosign has made for it.
fn copy_with_referrers(
    real: &Registry,
    pushed: &Pushed,
    edit: impl Fn(&mut Value),
    stand_in: &super::registry::Registry,
) {
    let copy_layers = |manifest: &Value| {
        for layer in manifest["layers"].as_array().unwrap() {
            stand_in.put(&std::fs::read(real.stored(layer["digest"].as_str().unwrap())).unwrap());
        }
    };
    stand_in.put(&std::fs::read(real.stored(&pushed.manifest_digest)).unwrap());
    copy_layers(&real.json(&pushed.manifest_digest));
    let mut index = real.json(&real.resolve("policy", &pushed.manifest_digest.replace(':', "-")).unwrap());
    for entry in index["manifests"].as_array_mut().unwrap() {
        let mut referrer = real.json(entry["digest"].as_str().unwrap());
        copy_layers(&referrer);
        edit(&mut referrer);
        entry["digest"] = stand_in.put(referrer.to_string().as_bytes()).into();
    }
    stand_in.put_as(&format!("referrers/{}", pushed.manifest_digest), index.to_string().as_bytes());
}

#[tokio::test]
#[ignore = "needs a registry and cosign"]
async fn by_the_referrers_api_a_signature_counts_and_neither_an_attestation_nor_an_index_does() {
    let real = Registry::start();
    let stand_in = super::registry::Registry::start().await;
    let signer = Signer::new(3);
    let mut operator = Operator::trusting(trust(&[&signer]));
    let signed = push(&real, "signed", &version(1)).await;
    signer.sign(&signed.reference);
    signer.attest(&signed.reference);
    copy_with_referrers(&real, &signed, |_referrer| {}, &stand_in);
    let attested = push(&real, "attested", &version(2)).await;
    signer.attest(&attested.reference);
    let disguise = |referrer: &mut Value| {
        referrer["annotations"]["dev.sigstore.bundle.predicateType"] = crate::trust::SIGNING_PREDICATE.into();
    };
    copy_with_referrers(&real, &attested, disguise, &stand_in);
    let by_manifest = |manifest_digest: &str| json!({"module": stand_in.module(&format!("@{manifest_digest}"))});

    assert!(is_ready(&operator.apply("freeze", by_manifest(&signed.manifest_digest)).await));
    assert_not_ready(
        &operator.apply("freeze", by_manifest(&attested.manifest_digest)).await,
        "Unsigned",
        STILL_SERVING,
    );

    // An index of both, in which the one for this machine is the one that is not signed.
    let media_type = oci_wasm::WASM_MANIFEST_MEDIA_TYPE;
    let entry = |pushed: &Pushed, os: &str, architecture: &str| {
        let platform = json!({"os": os, "architecture": architecture});
        json!({"mediaType": media_type, "digest": pushed.manifest_digest, "size": 1, "platform": platform})
    };
    let entries =
        [entry(&signed, "wasip1", "wasm"), entry(&attested, "linux", "amd64"), entry(&attested, "linux", "arm64")];
    let index = stand_in.put(json!({"schemaVersion": 2, "manifests": entries}).to_string().as_bytes());
    assert_not_ready(&operator.apply("freeze", by_manifest(&index)).await, "Unsigned", STILL_SERVING);
    assert_serves(&operator, &version(1));
}
