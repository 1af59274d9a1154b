//! Proofs that have been damaged, and where the cache keeps them. What cosign really writes is in `signed`.

use crate::fake_api::FakeApi;
use crate::policies::ModuleCache;
use crate::policies::module_cache::Origin;
use crate::trust::{Keys, Proof, Signature};
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use base64::{Engine, prelude::BASE64_STANDARD};
use quorate_sandbox::digest;
use serde_json::{Value, json};
use std::collections::BTreeSet;

const MODULE: &[u8] = b"a module";
const SEEDS: u64 = 2000;

struct Signed {
    keys: Keys,
    manifest: String,
    bundle: Vec<u8>,
}

impl Signed {
    fn new() -> Self {
        let pair = Ed25519KeyPair::from_seed_unchecked(&[7; 32]).unwrap();
        let public = BASE64_STANDARD.encode(pair.public_key().as_der().unwrap().as_ref());
        let mut keys = Keys::default();
        keys.add(&format!("-----BEGIN PUBLIC KEY-----\n{public}\n-----END PUBLIC KEY-----")).unwrap();
        let manifest = json!({
            "schemaVersion": 2,
            "config": {"mediaType": oci_wasm::WASM_MANIFEST_CONFIG_MEDIA_TYPE, "digest": digest(b"{}"), "size": 2},
            "layers": [{"mediaType": "application/wasm", "digest": digest(MODULE), "size": MODULE.len()}],
        });
        let manifest = manifest.to_string();
        let subject = json!({"digest": {"sha256": digest(manifest.as_bytes()).replace("sha256:", "")}});
        let statement =
            json!({"subject": [subject], "predicateType": "https://sigstore.dev/cosign/sign/v1"}).to_string();
        let signature =
            pair.sign(format!("DSSEv1 28 application/vnd.in-toto+json {} {statement}", statement.len()).as_bytes());
        let envelope = json!({
            "payloadType": "application/vnd.in-toto+json",
            "payload": BASE64_STANDARD.encode(statement),
            "signatures": [{"sig": BASE64_STANDARD.encode(signature)}],
        });
        Self { keys, manifest, bundle: json!({"dsseEnvelope": envelope}).to_string().into_bytes() }
    }

    fn proof(&self) -> Proof {
        Proof::new(&self.manifest, Signature::from_bundle(&self.bundle).unwrap())
    }
}

/// Changes, drops or repeats a few of the bytes.
fn mutated(bytes: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..bytes.len());
        let span = start..bytes.len().min(start + random.usize(1..9));
        match random.u8(..4) {
            0 => bytes[start] = random.u8(..),
            1 => bytes[start] = random.alphanumeric() as u8,
            2 => _ = bytes.drain(span),
            _ => _ = bytes.splice(start..start, bytes[span].repeat(random.usize(1..200))),
        }
    }
    bytes
}

#[test]
fn no_damage_to_a_bundle_or_a_stored_proof_panics_or_proves_anything_new() {
    let signed = Signed::new();
    let stored = serde_json::to_vec(&signed.proof()).unwrap();
    let original: Value = serde_json::from_slice(&stored).unwrap();
    let mut refused = 0;
    for seed in 0..SEEDS {
        let mut random = fastrand::Rng::with_seed(seed);
        let from_registry = Signature::from_bundle(&mutated(&signed.bundle, &mut random));
        let from_registry = from_registry.map(|signature| Proof::new(&signed.manifest, signature));
        let from_cache = serde_json::from_slice(&mutated(&stored, &mut random)).ok();
        for proof in [from_registry, from_cache].into_iter().flatten() {
            let is_intact = json!(proof) == original;
            assert_eq!(proof.vouches_for(&digest(MODULE), &signed.keys), is_intact, "seed {seed}");
            refused += u64::from(!is_intact);
        }
    }
    assert!(refused > SEEDS / 4, "only {refused} got as far as being verified");
}

#[tokio::test]
async fn a_proof_is_kept_in_both_places_and_leaves_them_with_its_module() {
    let signed = Signed::new();
    let api = FakeApi::default();
    let folder = tempfile::tempdir().unwrap();
    let cache = ModuleCache::new(api.client(), "system", "quorate", Some(folder.path()));
    let keep = async |module: &[u8], proof: Option<&Proof>| {
        let origin = Origin { source: "host/a:v1".into(), digest: digest(module), manifest_digest: None };
        cache.keep(module, proof, origin, true, BTreeSet::new).await.unwrap();
    };
    let folder_alone = ModuleCache::new(FakeApi::default().client(), "system", "quorate", Some(folder.path()));
    let config_maps_alone = ModuleCache::new(api.client(), "system", "quorate", None);

    keep(MODULE, Some(&signed.proof())).await;
    keep(b"a later module", None).await;
    for place in [&folder_alone, &config_maps_alone] {
        assert!(place.proof(&digest(MODULE), &signed.keys).await.is_some());
    }

    for number in 0..16 {
        keep(&[number], None).await;
    }
    assert!(cache.proof(&digest(MODULE), &signed.keys).await.is_none());
}
