//! Public keys, of the kinds that cosign makes or imports.

use anyhow::{Context, Result, bail, ensure};
use aws_lc_rs::signature::{self, ParsedPublicKey, VerificationAlgorithm};
use ed25519_dalek::{Digest, Sha512, VerifyingKey};
use rustls::pki_types::{SubjectPublicKeyInfoDer, pem::PemObject};

/// A key is tried with each of these that fits it. Earlier releases of cosign 2 hash with SHA-256 on every curve.
const ALGORITHMS: [&dyn VerificationAlgorithm; 7] = [
    &signature::ECDSA_P256_SHA256_ASN1,
    &signature::ECDSA_P384_SHA384_ASN1,
    &signature::ECDSA_P384_SHA256_ASN1,
    &signature::ECDSA_P521_SHA512_ASN1,
    &signature::ECDSA_P521_SHA256_ASN1,
    &signature::RSA_PKCS1_2048_8192_SHA256,
    &signature::ED25519,
];

#[derive(Clone, Default)]
pub struct Keys {
    verifiers: Vec<ParsedPublicKey>,
    /// cosign signs the hash of a message with an Ed25519 key, which AWS-LC's Rust interface cannot check.
    prehashed: Vec<VerifyingKey>,
}

impl Keys {
    /// Adds each key in the text, which must hold at least one. An error never quotes the text.
    pub fn add(&mut self, pem: &str) -> Result<()> {
        ensure!(!pem.contains("PRIVATE KEY"), "it holds a private key: give the public one, such as cosign.pub");
        // A key that was pasted into YAML may be indented, and files that were joined may each have a byte-order mark.
        let lines: Vec<_> = pem.lines().map(|line| line.trim_start_matches('\u{feff}').trim()).collect();
        let keys: Result<Vec<_>, _> = SubjectPublicKeyInfoDer::pem_slice_iter(lines.join("\n").as_bytes()).collect();
        let keys = keys.ok().context("its PEM is damaged: export it again with `cosign public-key`")?;
        ensure!(!keys.is_empty(), "it holds no `BEGIN PUBLIC KEY` block: give a file such as cosign.pub");
        keys.iter().try_for_each(|key| self.add_der(key))
    }

    fn add_der(&mut self, der: &[u8]) -> Result<()> {
        let verifiers: Vec<_> =
            ALGORITHMS.into_iter().filter_map(|algorithm| ParsedPublicKey::new(algorithm, der).ok()).collect();
        if verifiers.is_empty() {
            bail!("it holds a key that cannot be used: give one for ECDSA on P-256, P-384 or P-521, RSA or Ed25519");
        }
        self.verifiers.extend(verifiers);
        let is_ed25519 = ParsedPublicKey::new(&signature::ED25519, der).is_ok();
        if is_ed25519 && let Some(point) = der.last_chunk() {
            self.prehashed.push(VerifyingKey::from_bytes(point).ok().context("its Ed25519 key is damaged")?);
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.verifiers.is_empty()
    }

    pub(super) fn have_signed(&self, message: &[u8], signature: &[u8]) -> bool {
        if self.verifiers.iter().any(|key| key.verify_sig(message, signature).is_ok()) {
            return true;
        }
        let Ok(signature) = ed25519_dalek::Signature::from_slice(signature) else { return false };
        let hash = Sha512::new_with_prefix(message);
        self.prehashed.iter().any(|key| key.verify_prehashed_strict(hash.clone(), None, &signature).is_ok())
    }
}
