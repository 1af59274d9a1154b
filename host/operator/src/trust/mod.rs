//! Which modules an installation accepts: those that its keys have signed, from the registries that it allows.
//!
//! It is set on the operator's command line, so nothing that an EtcdPolicy says can loosen it. A built-in module is
//! always accepted. There is no I/O here.

mod keys;
mod prefix;
mod proof;

pub use keys::Keys;
pub use prefix::Prefix;
pub use proof::{Proof, SIGNING_PREDICATE, Signature};

use crate::artifact::parse_reference;
use proof::Flaw;
use quorate_api::policy::Module;

/// The default accepts every module.
#[derive(Clone, Default)]
pub struct Trust {
    /// With none, no signature is required.
    pub keys: Keys,
    /// With none, every registry is allowed.
    pub registries: Vec<Prefix>,
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    /// With the reference that pins its manifest.
    #[error(
        "the module is unsigned, or was pushed again after it was signed: to approve it, run `cosign sign --key KEY {0}`"
    )]
    Unsigned(String),
    #[error("the module is signed by another key than those trusted: to approve it, run `cosign sign --key KEY {0}`")]
    SignedByAnotherKey(String),
    #[error("the module was altered after signing: {0}. Find out who changed it, and push and sign it again")]
    Altered(String),
    #[error("the registry of {reference} is not allowed: push the module to {allowed}")]
    RegistryNotAllowed { reference: String, allowed: String },
    #[error(
        "the operator takes only {0}, and none from a ConfigMap or a file: push it with `quorate policy push`, and name \
         it in module.oci"
    )]
    SourceNotAllowed(&'static str),
}

impl Trust {
    /// Whether a module may be fetched from where this says. One that passes may still lack its signature.
    pub(super) fn check_source(&self, module: &Module) -> Result<(), Refusal> {
        if let Some(oci) = &module.oci {
            return self.check_reference(&oci.reference);
        }
        let is_builtin = module.config_map.is_none() && module.file.is_none();
        if is_builtin {
            Ok(())
        } else if !self.keys.is_empty() {
            Err(Refusal::SourceNotAllowed("signed modules from a registry"))
        } else if !self.registries.is_empty() {
            Err(Refusal::SourceNotAllowed("modules from the registries that it allows"))
        } else {
            Ok(())
        }
    }

    pub fn check_reference(&self, reference: &str) -> Result<(), Refusal> {
        let is_covered = |parsed| self.registries.iter().any(|prefix| prefix.covers(&parsed));
        if self.registries.is_empty() || parse_reference(reference).is_ok_and(is_covered) {
            return Ok(());
        }
        let allowed: Vec<_> = self.registries.iter().map(Prefix::to_string).collect();
        Err(Refusal::RegistryNotAllowed { reference: reference.into(), allowed: allowed.join(" or ") })
    }
}

impl Refusal {
    /// Takes in why one more signature does not count, and keeps the gravest cause.
    pub(super) fn note(&mut self, flaw: Flaw) {
        match (flaw, &*self) {
            (Flaw::OfAnotherManifest, _) => {
                *self = Self::Altered("the signature beside it is by a trusted key, but of another manifest".into());
            }
            (Flaw::UntrustedKey, Self::Unsigned(reference)) => *self = Self::SignedByAnotherKey(reference.clone()),
            (Flaw::UntrustedKey | Flaw::NotASignature, _) => {}
        }
    }
}
