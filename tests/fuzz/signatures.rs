//! A module's signature as a registry gives it, and the keys and registries that an installation trusts.

use crate::harness::{MIB, Target};
use crate::mutate::{self, a_few, one_in};
use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use base64::prelude::{BASE64_STANDARD, Engine};
use fastrand::Rng;
use quorate_operator::trust::{Keys, Proof, SIGNING_PREDICATE, Signature, Trust};
use quorate_sandbox::digest;
use serde_json::{Value, json};
use std::fmt;

const IN_TOTO: &str = "application/vnd.in-toto+json";

struct Case {
    manifest: String,
    statement: String,
    /// A Sigstore bundle, as from cosign 3. Or else the bare signature of cosign 2.
    envelope: String,
    is_bundle: bool,
    /// The signature is of some other statement.
    is_forged: bool,
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "manifest: {}\nstatement: {}\nenvelope: {}", self.manifest, self.statement, self.envelope)
    }
}

/// Ed25519 signs alike each time, as a seeded case needs.
fn key() -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&[7; 32]).unwrap()
}

fn public_pem() -> String {
    let der = BASE64_STANDARD.encode(key().public_key().as_der().unwrap().as_ref());
    format!("-----BEGIN PUBLIC KEY-----\n{der}\n-----END PUBLIC KEY-----\n")
}

#[test]
fn envelopes() {
    let mut keys = Keys::default();
    keys.add(&public_pem()).unwrap();
    let parse = |case: &Case| {
        let signature = if case.is_bundle {
            Signature::from_bundle(case.envelope.as_bytes())
        } else {
            Signature::from_simple_signing(case.statement.clone().into(), &case.envelope)
        };
        let Some(signature) = signature else { return false };
        let vouches = Proof::new(&case.manifest, signature).vouches_for(&digest(b"module"), &keys);
        assert!(!(vouches && case.is_forged), "a signature of another statement was accepted");
        vouches
    };
    Target { test: "signatures::envelopes", cases: 1000, memory: 16 * MIB, work: 16 * MIB }.fuzz(damaged, parse);
}

#[test]
fn trusted_keys_and_registries() {
    let seeds = [public_pem(), "registry.example.com:5000/team-1/policies".into(), "docker.io/team".into()];
    let mutate = |dice: &mut Rng| {
        let mut text = mutate::pick(dice, &seeds).clone();
        a_few(dice).for_each(|_| mutate::text(dice, &mut text));
        text
    };
    let parse = |text: &String| {
        let trust = Trust { registries: text.parse().into_iter().collect(), ..Trust::default() };
        _ = trust.check_reference(&format!("{text}/gate:v1"));
        Keys::default().add(text).is_ok() || !trust.registries.is_empty()
    };
    let test = "signatures::trusted_keys_and_registries";
    Target { test, cases: 2000, memory: 128 * MIB, work: 256 * MIB }.fuzz(mutate, parse);
}

/// A damaged manifest is named by the statement, and a damaged statement is signed.
fn damaged(dice: &mut Rng) -> Case {
    let layer = json!({"mediaType": "application/wasm", "digest": digest(b"module"), "size": 6});
    let config = json!({"mediaType": "application/vnd.wasm.config.v0+json", "digest": digest(b"{}"), "size": 2});
    let manifest = sometimes_damaged(dice, json!({"schemaVersion": 2, "config": config, "layers": [layer]}));
    let subject = digest(manifest.as_bytes());
    let is_bundle = dice.bool();
    let statement = if is_bundle {
        json!({"predicateType": SIGNING_PREDICATE, "subject": [{"digest": {"sha256": subject.strip_prefix("sha256:")}}]})
    } else {
        json!({"critical": {"type": "cosign container image signature", "image": {"docker-manifest-digest": subject}}})
    };
    let statement = sometimes_damaged(dice, statement);
    let is_forged = one_in(dice, 10);
    let signed = if is_forged { format!("{statement} ") } else { statement.clone() };
    let sign = |message: &str| BASE64_STANDARD.encode(key().sign(message.as_bytes()));
    let envelope = if is_bundle {
        let signatures =
            json!([{"sig": sign(&format!("DSSEv1 {} {IN_TOTO} {} {signed}", IN_TOTO.len(), signed.len()))}]);
        let envelope =
            json!({"payloadType": IN_TOTO, "payload": BASE64_STANDARD.encode(&statement), "signatures": signatures});
        sometimes_damaged(dice, json!({"dsseEnvelope": envelope}))
    } else {
        let mut signature = sign(&signed);
        if one_in(dice, 3) {
            mutate::text(dice, &mut signature);
        }
        signature
    };
    Case { manifest, statement, envelope, is_bundle, is_forged }
}

fn sometimes_damaged(dice: &mut Rng, document: Value) -> String {
    if one_in(dice, 3) { mutate::json_text(dice, &[document], |_| ()) } else { document.to_string() }
}
