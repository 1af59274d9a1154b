//! The annotations that keep Argo CD, Flux and Helm from deleting what a cluster needs.
//!
//! Argo CD prunes whatever has its tracking label and no owner. Flux and Helm prune whatever they once applied, whoever
//! owns it now. All three read these annotations from the live object just before.

use super::{Kind, Object, PairsPatch};
use crate::Pairs;

/// These two are lists, in which other people's options stay.
const ARGO_SYNC: &str = "argocd.argoproj.io/sync-options";
/// Without it, an Application that may not prune something is OutOfSync for ever.
const ARGO_COMPARE: &str = "argocd.argoproj.io/compare-options";
const FLUX_PRUNE: &str = "kustomize.toolkit.fluxcd.io/prune";
const HELM_POLICY: &str = "helm.sh/resource-policy";

const HELM_RELEASE: &str = "meta.helm.sh/release-name";
const TRACKING_LABELS: [&str; 3] =
    ["app.kubernetes.io/instance", "argocd.argoproj.io/instance", "kustomize.toolkit.fluxcd.io/name"];
const TRACKING_ANNOTATIONS: [&str; 2] = ["argocd.argoproj.io/tracking-id", HELM_RELEASE];

const PROTECTIONS: [(&str, &str); 4] = [
    (ARGO_SYNC, "Prune=false,Delete=false"),
    (ARGO_COMPARE, "IgnoreExtraneous"),
    (FLUX_PRUNE, "disabled"),
    (HELM_POLICY, "keep"),
];

/// For a new object.
pub fn protect(annotations: &mut Pairs) {
    let mut patch = PairsPatch::new();
    protect_in_patch(annotations, &mut patch);
    annotations.extend(patch.into_iter().filter_map(|(key, value)| Some((key, value?))));
}

/// Makes a patch leave these annotations protected, whatever it was going to do to them.
pub fn protect_in_patch(annotations: &Pairs, patch: &mut PairsPatch) {
    for (key, ours) in PROTECTIONS {
        if key == HELM_POLICY && !annotations.contains_key(HELM_RELEASE) {
            continue;
        }
        let present = annotations.get(key).map(String::as_str);
        let patched = patch.remove(key);
        let theirs = patched.as_ref().map_or(present, Option::as_deref).unwrap_or_default();
        if present == Some(ours) && theirs == ours {
            continue;
        }
        let is_list = key == ARGO_SYNC || key == ARGO_COMPARE;
        let wanted = if is_list { with_options(ours, theirs) } else { ours.into() };
        if present != Some(&wanted) {
            patch.insert(key.into(), Some(wanted));
        }
    }
}

/// Ours, and then those of theirs that are about something else.
fn with_options(ours: &str, theirs: &str) -> String {
    fn name(option: &str) -> &str {
        option.split_once('=').map_or(option, |(name, _)| name)
    }
    let is_other = |option: &&str| !option.is_empty() && ours.split(',').all(|own| name(own) != name(option));
    let others = theirs.split(',').map(str::trim).filter(is_other);
    ours.split(',').chain(others).collect::<Vec<_>>().join(",")
}

/// What protects an object that is there already. Empty if it is protected.
pub fn missing_protection(object: &Object) -> PairsPatch {
    let mut patch = PairsPatch::new();
    protect_in_patch(&object.metadata.annotations, &mut patch);
    patch
}

/// A Pod has an owner, no tool applies one of ours, and one that is deleted comes back.
pub fn needs_protection(kind: Kind) -> bool {
    kind != Kind::Pod
}

/// Whether one of the tools may take it for its own, and so delete it.
pub fn is_tracked(object: &Object) -> bool {
    TRACKING_LABELS.iter().any(|key| object.label(key).is_some())
        || TRACKING_ANNOTATIONS.iter().any(|key| object.annotation(key).is_some())
}
