use super::NOTHING;
use crate::Pairs;
use crate::model::*;
use crate::testing::{object, settled};

const SYNC: &str = "argocd.argoproj.io/sync-options";
const COMPARE: &str = "argocd.argoproj.io/compare-options";
const FLUX: &str = "kustomize.toolkit.fluxcd.io/prune";
const PROTECTED: [Option<&str>; 3] = [Some("Prune=false,Delete=false"), Some("IgnoreExtraneous"), Some("disabled")];

fn protection(object: &Object) -> [Option<&str>; 3] {
    [SYNC, COMPARE, FLUX].map(|key| object.annotation(key))
}

fn strip(object: &mut Object) {
    object.metadata_mut().annotations.retain(|key, _| key.starts_with(keys::PREFIX));
}

fn annotate(object: &mut Object, key: &str, value: &str) {
    object.metadata_mut().annotations.insert(key.into(), value.into());
}

/// Each object that is relabelled, as that leaves it. Nothing else may be written.
fn relabelled(observed: &Observation) -> Vec<Object> {
    let result = |write| {
        let Write::Relabel { mut object, patch } = write else { panic!("{write:?}") };
        patch.apply(object.metadata_mut());
        object
    };
    observed.writes().into_iter().map(result).collect()
}

/// Sets `additionalMetadata.annotations`, and gives the claim of demo-0 once the operator has acted on that.
fn claim_with(observed: &mut Observation, annotations: &[(&str, &str)]) -> Object {
    let annotations: Pairs = annotations.iter().map(|&(key, value)| (key.into(), value.into())).collect();
    observed.wanted().annotations.clone_from(&annotations);
    observed.ledger_mut().goal.annotations = annotations;
    let is_claim = |object: &Object| object.name == "data-demo-0";
    observed.volume("demo-0").object = relabelled(observed).into_iter().find(is_claim).unwrap();
    assert!(!relabelled(observed).iter().any(is_claim), "it is relabelled for ever");
    observed.volume("demo-0").object.clone()
}

#[test]
fn the_children_of_an_earlier_release_are_protected_in_place() {
    let mut observed = settled();
    strip(observed.member("demo-0"));
    strip(&mut observed.pod("demo-0").object);
    strip(&mut observed.volume("demo-0").object);
    strip(&mut observed.service("demo").object);
    strip(&mut observed.config_map().object);
    strip(&mut observed.budget().object);

    let objects = relabelled(&observed);
    let kinds: Vec<_> = objects.iter().map(|object| object.kind).collect();
    assert_eq!(kinds, [Kind::Member, Kind::Volume, Kind::ConfigMap, Kind::Service, Kind::Budget]);
    objects.iter().for_each(|object| assert_eq!(protection(object), PROTECTED));
}

#[test]
fn additional_metadata_cannot_take_the_protection_off() {
    let mut observed = settled();
    let asked = [(SYNC, "Prune=confirm, ServerSideApply=true"), (COMPARE, ""), (FLUX, "enabled")];
    let expected = [Some("Prune=false,Delete=false,ServerSideApply=true"), PROTECTED[1], PROTECTED[2]];
    assert_eq!(protection(&claim_with(&mut observed, &asked)), expected);

    let new = observed.situation().stamp().volume_metadata(&Reference::default());
    assert_eq!(protection(&object(Kind::Volume, "new", new)), expected);

    assert_eq!(protection(&claim_with(&mut observed, &[])), PROTECTED);
}

#[test]
fn a_service_from_a_chart_keeps_its_options_and_outlives_its_release() {
    let mut observed = settled();
    let service = &mut observed.service("demo").object;
    strip(service);
    annotate(service, SYNC, "Delete=true,Replace=true");
    annotate(service, "meta.helm.sh/release-name", "demo");

    let service = relabelled(&observed).remove(0);
    assert_eq!(service.annotation(SYNC), Some("Prune=false,Delete=false,Replace=true"));
    assert_eq!(service.annotation("helm.sh/resource-policy"), Some("keep"));
    observed.service("demo").object = service;
    assert_eq!(observed.steps(), NOTHING);
}

#[test]
fn what_the_cluster_needs_and_does_not_own_is_protected_and_nothing_else() {
    let mut observed = settled();
    let track = |object: &mut Object| object.set_label("app.kubernetes.io/instance", "demo");
    track(&mut observed.add_scheduled("tracked", 60, SnapshotPhase::Complete).object);
    track(&mut observed.add_snapshot("from-git", 60, SnapshotPhase::Complete).object);
    observed.add_scheduled("untracked", 60, SnapshotPhase::Complete);
    let superseded = &mut observed.add_retained_volume("old", 7, |_| {}).object;
    strip(superseded);
    superseded.set_label(keys::SUPERSEDED_BY, "this");
    strip(&mut observed.add_retained_volume("unrelated", 8, |_| {}).object);
    observed.inherited_secrets.push(object(Kind::Secret, "password", Metadata::default()));

    let objects = relabelled(&observed);
    assert_eq!(Vec::from_iter(objects.iter().map(|object| &object.name)), ["data-demo-7", "tracked", "password"]);
    objects.iter().for_each(|object| assert_eq!(protection(object), PROTECTED));
}

#[test]
fn the_client_services_own_annotations_cannot_take_the_protection_off() {
    let mut observed = settled();
    let mut service_with = |annotations: &[(&str, &str)]| {
        observed.network().service.annotations =
            annotations.iter().map(|&(key, value)| (key.into(), value.into())).collect();
        let [Write::Configure { patch, .. }] = &observed.writes()[..] else { panic!("{:?}", observed.steps()) };
        patch.metadata.apply(observed.service("demo").object.metadata_mut());
        assert_eq!(observed.steps(), NOTHING);
        observed.service("demo").object.clone()
    };
    let expected = [Some("Prune=false,Delete=false,Replace=true"), PROTECTED[1], PROTECTED[2]];
    assert_eq!(protection(&service_with(&[(SYNC, "Replace=true"), (FLUX, "enabled")])), expected);
    assert_eq!(protection(&service_with(&[])), PROTECTED);
}
