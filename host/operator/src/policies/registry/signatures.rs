//! Finding the signatures that cosign has put beside a manifest.
//!
//! cosign 2 keeps them under the tag `sha256-DIGEST.sig`. cosign 3 makes each a referrer of the manifest, and where the
//! registry has no referrers API, lists those under the tag `sha256-DIGEST`. None of that is signed, so it only says
//! where to look.

use super::Registry;
use super::errors::{Absent, cause};
use crate::trust::{Keys, Proof, Refusal, SIGNING_PREDICATE, Signature};
use anyhow::{Result, bail};
use oci_client::Reference;
use oci_client::manifest::{ImageIndexEntry, OciDescriptor, OciImageManifest, OciManifest};
use quorate_sandbox::digest;
use std::collections::BTreeMap;

const SIMPLE_SIGNING_LAYER: &str = "application/vnd.dev.cosign.simplesigning.v1+json";
const SIGNATURE_ANNOTATION: &str = "dev.cosignproject.cosign/signature";
/// A version follows.
const BUNDLE_LAYER: &str = "application/vnd.dev.sigstore.bundle";
const PREDICATE_ANNOTATION: &str = "dev.sigstore.bundle.predicateType";
/// For the signatures under one tag, and for the referrers. The last ones in each list are read.
const MOST_SIGNATURES: usize = 100;
const MOST_SIGNATURE_BYTES: u64 = 128 << 10;

/// A search for one good signature, and what has come of it so far.
struct Search<'a> {
    registry: &'a Registry,
    manifest: &'a str,
    keys: &'a Keys,
    refusal: Refusal,
    /// The first lookup that failed. It may have hidden a good signature, so it outweighs the refusal.
    error: Option<anyhow::Error>,
}

impl Registry {
    pub(super) async fn proof(&self, manifest: &str, keys: &Keys) -> Result<Proof> {
        let manifest_digest = digest(manifest.as_bytes());
        let subject = self.at(&manifest_digest);
        let tag = manifest_digest.replace(':', "-");
        let refusal = Refusal::Unsigned(subject.whole());
        let mut search = Search { registry: self, manifest, keys, refusal, error: None };
        if let Some(proof) = search.look_in(&self.tagged(format!("{tag}.sig"))).await {
            return Ok(proof);
        }
        let referrers = search.found(self.referrers(&subject, tag).await).unwrap_or_default();
        let candidates = referrers.iter().rev().filter(|referrer| !is_attestation(&referrer.annotations));
        for referrer in candidates.take(MOST_SIGNATURES).collect::<Vec<_>>() {
            if let Some(proof) = search.look_in(&self.at(&referrer.digest)).await {
                return Ok(proof);
            }
        }
        match search.error {
            Some(error) => bail!("read its signatures: {error:#}"),
            None => bail!(search.refusal),
        }
    }

    /// The client turns to the tag by itself, but only after a 404.
    async fn referrers(&self, subject: &Reference, tag: String) -> Result<Vec<ImageIndexEntry>> {
        match self.client.pull_referrers(subject, None).await.map_err(cause) {
            Err(error) if error.is::<Absent>() => match self.manifest(&self.tagged(tag)).await?.parsed {
                OciManifest::ImageIndex(index) => Ok(index.manifests),
                OciManifest::Image(_) => Ok(Vec::new()),
            },
            result => Ok(result?.manifests),
        }
    }

    /// None for a layer that holds anything else.
    async fn signature(&self, layer: &OciDescriptor) -> Result<Option<Signature>> {
        if layer.size.unsigned_abs() > MOST_SIGNATURE_BYTES {
            return Ok(None);
        }
        if layer.media_type.starts_with(BUNDLE_LAYER) {
            return Ok(Signature::from_bundle(&self.blob(layer).await?));
        }
        match layer.annotations.as_ref().and_then(|annotations| annotations.get(SIGNATURE_ANNOTATION)) {
            Some(signature) if layer.media_type == SIMPLE_SIGNING_LAYER => {
                Ok(Signature::from_simple_signing(self.blob(layer).await?, signature))
            }
            Some(_) | None => Ok(None),
        }
    }

    fn tagged(&self, tag: String) -> Reference {
        Reference::with_tag(self.reference.registry().into(), self.reference.repository().into(), tag)
    }
}

impl Search<'_> {
    async fn look_in(&mut self, reference: &Reference) -> Option<Proof> {
        let manifest = self.found(self.registry.manifest(reference).await)?;
        let OciManifest::Image(OciImageManifest { layers, annotations, .. }) = manifest.parsed else { return None };
        if is_attestation(&annotations) {
            return None;
        }
        for layer in layers.iter().rev().take(MOST_SIGNATURES) {
            let Some(Some(signature)) = self.found(self.registry.signature(layer).await) else { continue };
            let proof = Proof::new(self.manifest, signature);
            match proof.verify(self.keys) {
                Ok(()) => return Some(proof),
                Err(flaw) => self.refusal.note(flaw),
            }
        }
        None
    }

    /// Remembers a failure, unless it only says that there is no such thing.
    fn found<T>(&mut self, result: Result<T>) -> Option<T> {
        match result {
            Ok(value) => return Some(value),
            Err(error) if error.is::<Absent>() => {}
            Err(error) => _ = self.error.get_or_insert(error),
        }
        None
    }
}

/// This only saves a download. What counts is the predicate type that is signed.
fn is_attestation(annotations: &Option<BTreeMap<String, String>>) -> bool {
    let predicate = annotations.as_ref().and_then(|annotations| annotations.get(PREDICATE_ANNOTATION));
    predicate.is_some_and(|predicate| predicate != SIGNING_PREDICATE)
}
