//! Getting the module that a spec names, from its source or from the cache.
//!
//! The cache comes first where the answer cannot have changed, which is for a known manifest in a registry. Otherwise
//! it is only the way out when the source fails.
//!
//! Every module passes through here before it is compiled, and the installation's [`Trust`] holds for one from the cache
//! as it does for one from its source.

use super::failure::{Failure, Reason};
use super::module_cache::{ModuleCache, Origin, source_of};
use super::source::{Fetched, Sources};
use super::spec::Spec;
use crate::trust::{Proof, Trust};
use quorate_api::policy::{EtcdPolicyStatus, Module, Resolved};

pub struct Obtained {
    pub bytes: Vec<u8>,
    pub digest: String,
    /// What an OCI reference stood for.
    pub resolved: Option<Resolved>,
    /// That it is signed, if it had to be.
    pub proof: Option<Proof>,
    /// What was wrong with the source, if the cache has made up for it.
    pub source_problem: Option<Failure>,
}

pub async fn obtain(
    sources: &Sources,
    cache: &ModuleCache,
    trust: &Trust,
    spec: &Spec,
    status: &EtcdPolicyStatus,
) -> Result<Obtained, Failure> {
    trust.check_source(&spec.module)?;
    if let Some(obtained) = cached_by_manifest(cache, trust, &spec.module, status).await {
        return Ok(obtained);
    }
    let failure = match fetch(sources, trust, spec, status).await {
        Ok(obtained) => return Ok(obtained),
        Err(failure) => failure,
    };
    match cached_after_failure(cache, trust, &spec.module, status, failure.reason).await {
        Some(obtained) => Ok(Obtained { source_problem: Some(failure), ..obtained }),
        None => Err(failure),
    }
}

async fn fetch(sources: &Sources, trust: &Trust, spec: &Spec, status: &EtcdPolicyStatus) -> Result<Obtained, Failure> {
    let fetched = sources.fetch(spec, status.resolved.as_ref(), &trust.keys).await;
    let Fetched { bytes, resolved, proof } = fetched.map_err(Failure::of_fetch)?;
    let digest = quorate_sandbox::digest(&bytes);
    if let Some(pinned) = &spec.module.digest
        && *pinned != digest
    {
        let message = format!("the module has the digest {digest}, and module.digest pins {pinned}");
        return Err(Failure::new(Reason::WrongDigest, message));
    }
    Ok(Obtained { bytes, digest, resolved, proof, source_problem: None })
}

/// The manifest that the reference pins, or that its tag has been resolved to.
fn known_manifest(module: &Module, status: &EtcdPolicyStatus) -> Option<Resolved> {
    let reference = &module.oci.as_ref()?.reference;
    if let Some((_repository, manifest_digest)) = reference.split_once('@') {
        return Some(Resolved { reference: reference.clone(), manifest_digest: manifest_digest.into() });
    }
    status.resolved.clone().filter(|resolved| resolved.reference == *reference)
}

/// A manifest names its module by digest, so the registry could give no other.
async fn cached_by_manifest(
    cache: &ModuleCache,
    trust: &Trust,
    module: &Module,
    status: &EtcdPolicyStatus,
) -> Option<Obtained> {
    let resolved = known_manifest(module, status)?;
    let digest = if status.resolved.as_ref() == Some(&resolved) {
        status.digest.clone()?
    } else {
        cache.find(|origin| origin.manifest_digest.as_ref() == Some(&resolved.manifest_digest)).await?.digest
    };
    if module.digest.as_ref().is_some_and(|pinned| *pinned != digest) {
        return None;
    }
    cached(cache, trust, digest, Some(resolved)).await
}

/// The pinned module, or for a tag that cannot be resolved, the one that it last stood for.
async fn cached_after_failure(
    cache: &ModuleCache,
    trust: &Trust,
    module: &Module,
    status: &EtcdPolicyStatus,
    reason: Reason,
) -> Option<Obtained> {
    let source = source_of(module)?;
    let is_unreachable = reason == Reason::FetchFailed;
    let Some(pinned) = &module.digest else {
        let is_unresolved_tag = module.oci.is_some() && known_manifest(module, status).is_none();
        if !is_unreachable || !is_unresolved_tag {
            return None;
        }
        let latest = cache.find(|origin| origin.source == source).await?;
        // The tag may have moved since, so it stays to be resolved.
        return cached(cache, trust, latest.digest, None).await;
    };
    let origin = cache.find(|origin| origin.source == source && origin.digest == *pinned).await;
    // A pin that the source has never matched is a mistake, such as a new reference beside an old digest.
    let is_rollback = reason == Reason::WrongDigest && origin.is_some();
    if !is_unreachable && !is_rollback {
        return None;
    }
    cached(cache, trust, pinned.clone(), origin.as_ref().and_then(Origin::resolved)).await
}

/// The cache may have been filled before the operator had its present keys and registries.
async fn cached(cache: &ModuleCache, trust: &Trust, digest: String, resolved: Option<Resolved>) -> Option<Obtained> {
    if !trust.registries.is_empty() {
        let is_from_allowed_registry =
            |origin: &Origin| origin.digest == digest && trust.check_reference(&origin.source).is_ok();
        cache.find(is_from_allowed_registry).await?;
    }
    let proof = if trust.keys.is_empty() { None } else { Some(cache.proof(&digest, &trust.keys).await?) };
    Some(Obtained { bytes: cache.get(&digest).await?, digest, resolved, proof, source_problem: None })
}
