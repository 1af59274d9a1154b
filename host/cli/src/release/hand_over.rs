//! The steps once the cluster is marked as released. They need neither the operator nor the EtcdCluster.
//!
//! No object is left with an owner that is then deleted, no selector is ever without its Pods, and no Pod restarts.

use super::Step;
use super::stage::Stage;
use super::state::State;
use super::write::{Request, Write, in_words};
use anyhow::{Context, Result, bail, ensure};
use k8s_openapi::api::apps::v1::{StatefulSet, StatefulSetUpdateStrategy};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::ResourceExt;
use kube::api::DynamicObject;
use quorate_core::model::{Ledger, Role, keys};
use quorate_manifests::release::{self, Record, Remembered, Resource, SELECTOR};
use serde_json::json;

/// The label by which a StatefulSet knows that a Pod is up to date.
const REVISION: &str = "controller-revision-hash";
/// The update strategy under which a StatefulSet restarts no Pod.
const ON_DELETE: &str = "OnDelete";

struct HandOver<'a> {
    state: &'a State,
    record: &'a Record,
    /// The StatefulSet that is to run the Pods.
    wanted: StatefulSet,
}

pub fn next_step(state: &State, record: &Record) -> Result<Step> {
    if record.finished {
        // A backup may have brought them back, and they would keep the StatefulSet from making Pods.
        return Ok(delete_in_turn(members(state, record)).unwrap_or(Step::Done));
    }
    let config_map = state.config_map().context("the cluster's ConfigMap is missing")?;
    let hand_over = HandOver { state, record, wanted: release::stateful_set(&state.names, record)? };
    hand_over.check_that_nothing_is_lost()?;
    let preliminary = hand_over
        .fence_operator(config_map)
        .or_else(|| hand_over.hand_over_secrets())
        .or_else(|| hand_over.label_pods())
        .or_else(|| hand_over.switch_selectors())
        .or_else(|| hand_over.hand_over_claims());
    if let Some(write) = preliminary {
        return Ok(Step::Write(write));
    }
    let Some(set) = state.stateful_set() else { return Ok(Step::Write(hand_over.create_stateful_set())) };
    ensure!(
        Remembered::of(set).is_some(),
        "something else has made a StatefulSet {}: stop that, and delete it with --cascade=orphan",
        set.name_any()
    );
    let step = hand_over
        .give_pods_to(set)
        .or_else(|| hand_over.delete_operators_objects())
        .or_else(|| hand_over.allow_rollouts(set));
    let finish = || Write::patch("finish the release", Resource::ConfigMap, config_map, release::finish_patch(record));
    Ok(step.unwrap_or_else(|| Step::Write(finish())))
}

impl<'a> HandOver<'a> {
    /// The EtcdCluster that is being released, and not one that has been applied again since.
    fn cluster(&self) -> Option<&'a DynamicObject> {
        self.state.cluster().filter(|cluster| cluster.uid().as_deref() == Some(self.record.cluster_uid.as_str()))
    }

    fn pods(&self) -> impl Iterator<Item = &'a DynamicObject> {
        self.record.ledger.members.iter().filter_map(|member| self.state.find(Resource::Pod, &member.name))
    }

    /// The members' claims that still have the operator's labels. Claims that a recovery has left behind keep theirs.
    fn claims(&self) -> impl Iterator<Item = &'a DynamicObject> {
        let ledger = &self.record.ledger;
        ledger
            .members
            .iter()
            .filter_map(|member| self.state.find(Resource::Volume, &ledger.data_path(&member.name).claim))
    }

    /// A deletion of the EtcdCluster in the foreground takes what it still owns, whatever its finalizers.
    fn check_that_nothing_is_lost(&self) -> Result<()> {
        let names = &self.state.names;
        let headless = self.wanted.spec.as_ref().and_then(|spec| spec.service_name.clone());
        let credentials = release::secrets_of(&self.wanted).take(&names.credentials_secret());
        for (resource, name) in [(Resource::Service, headless), (Resource::Secret, credentials)] {
            let Some(name) = name else { continue };
            let found = self.state.find(resource, &name);
            if found.is_some_and(|object| object.metadata.deletion_timestamp.is_none()) {
                continue;
            }
            let kind = resource.api_version_and_kind().1;
            bail!(
                "the {kind} {name} has been deleted, and the StatefulSet needs it. The volumes are whole. Put it back, \
                 with the label {}={}{}",
                keys::CLUSTER,
                names.cluster,
                self.way_back_to_the_operator()
            );
        }
        Ok(())
    }

    /// While there is an EtcdCluster, only the mark on the ConfigMap keeps its deletion from taking the volumes.
    fn way_back_to_the_operator(&self) -> String {
        let ledger = &self.record.ledger;
        let config_map = self.state.names.config_map();
        if !self.has_all_its_claims(ledger) {
            String::new()
        } else if self.state.cluster().is_some() {
            format!(
                ". Or else, to start again from the volumes after an outage, delete the EtcdCluster with \
                 --cascade=foreground, keep the ConfigMap {config_map}, and run this again once the EtcdCluster has gone"
            )
        } else {
            format!(
                ". Or else delete the ConfigMap {config_map}, and make the EtcdCluster again with \
                 spec.bootstrap.reuseVolumes: {}",
                ledger.incarnation
            )
        }
    }

    fn hand_over(&self, resource: Resource, object: &DynamicObject) -> Option<Write> {
        let patch = release::hand_over_patch(&self.state.names, resource, object)?;
        Some(Write::patch(format!("hand over {}", in_words(resource, object)), resource, object, patch))
    }

    /// Someone may have unpaused the cluster just before it was marked. The operator records each step in the ledger
    /// first, by compare-and-swap. So either that is there by now, or this write makes it fail.
    fn fence_operator(&self, config_map: &DynamicObject) -> Option<Write> {
        let cluster = self.cluster()?;
        if Stage::of(cluster) == Some(Stage::HandingOver) {
            return None;
        }
        if let Some(present) = Record::of(cluster)
            && present.ledger != self.record.ledger
            && self.has_all_its_claims(&present.ledger)
        {
            let patch = release::withdrawal_patch(self.record);
            return Some(Write::patch("let the operator finish a step", Resource::ConfigMap, config_map, patch));
        }
        Some(Write::patch("begin the hand-over", Resource::Cluster, cluster, Stage::patch(Some(Stage::HandingOver))))
    }

    /// Once a claim has been handed over, no EtcdCluster knows it for its own, and the only way is forward.
    fn has_all_its_claims(&self, ledger: &Ledger) -> bool {
        let mut with_data = ledger.members.iter().filter(|member| member.started && member.role != Role::Removed);
        with_data.all(|member| self.state.find(Resource::Volume, &ledger.data_path(&member.name).claim).is_some())
    }

    fn hand_over_secrets(&self) -> Option<Write> {
        self.state.secrets().find_map(|secret| self.hand_over(Resource::Secret, secret))
    }

    /// They come after all that the Pods need. Until then, a deletion can be mended by starting again from them.
    fn hand_over_claims(&self) -> Option<Write> {
        self.claims().find_map(|claim| self.hand_over(Resource::Volume, claim))
    }

    fn label_pods(&self) -> Option<Write> {
        let cluster = &self.state.names.cluster;
        let pod = self.pods().find(|pod| pod.labels().get(SELECTOR) != Some(cluster))?;
        let patch = json!({"metadata": {"labels": {SELECTOR: cluster}}});
        Some(Write::patch(format!("label {}", in_words(Resource::Pod, pod)), Resource::Pod, pod, patch))
    }

    fn switch_selectors(&self) -> Option<Write> {
        self.state
            .network(&self.record.ledger)
            .into_iter()
            .find_map(|(resource, object)| self.hand_over(resource, object))
    }

    /// A StatefulSet rolls the Pods that it did not make, so it begins with rollouts turned off.
    fn create_stateful_set(&self) -> Write {
        let mut set = self.wanted.clone();
        let on_delete = StatefulSetUpdateStrategy { type_: Some(ON_DELETE.into()), rolling_update: None };
        set.spec.get_or_insert_default().update_strategy = Some(on_delete);
        let name = set.name_any();
        let summary = format!("create StatefulSet {name}");
        Write { summary, resource: Resource::StatefulSet, name, request: Request::Create(json!(set)) }
    }

    /// Straight from one owner to the next, since Argo CD prunes what has none.
    fn give_pods_to(&self, set: &DynamicObject) -> Option<Step> {
        let with_patch = |pod| Some((pod, release::hand_over_patch(&self.state.names, Resource::Pod, pod)?));
        let (pod, mut patch) = self.pods().find_map(with_patch)?;
        let (api_version, kind) = Resource::StatefulSet.api_version_and_kind();
        let owner = OwnerReference {
            api_version: api_version.into(),
            kind: kind.into(),
            name: set.name_any(),
            uid: set.uid().unwrap_or_default(),
            controller: Some(true),
            block_owner_deletion: None,
        };
        let owners = patch["metadata"]["ownerReferences"].as_array_mut()?;
        owners.retain(|other| other["uid"] != owner.uid);
        owners.push(json!(owner));
        let summary = format!("hand over {}", in_words(Resource::Pod, pod));
        Some(Step::Write(Write::patch(summary, Resource::Pod, pod, patch)))
    }

    /// While the EtcdMembers and the EtcdCluster are there, the chart's admission policies refuse the StatefulSet's Pods.
    fn delete_operators_objects(&self) -> Option<Step> {
        let is_agent = |pod: &&DynamicObject| {
            let is_of_cluster =
                pod.owner_references().iter().any(|owner| owner.uid == self.record.cluster_uid.as_str());
            is_of_cluster && pod.metadata.deletion_timestamp.is_none()
        };
        if let Some(agent) = self.state.all(Resource::Pod).iter().find(is_agent) {
            return Some(Step::Write(Write::delete(Resource::Pod, agent)));
        }
        let mut doomed = members(self.state, self.record);
        doomed.extend(self.cluster().map(|cluster| (Resource::Cluster, cluster)));
        delete_in_turn(doomed)
    }

    /// The Pods are what the StatefulSet would make. It must have seen them say so before it may roll any.
    fn allow_rollouts(&self, set: &DynamicObject) -> Option<Step> {
        if set.data["spec"]["updateStrategy"]["type"] != ON_DELETE {
            return None;
        }
        let status = &set.data["status"];
        let Some(revision) = status["updateRevision"].as_str() else {
            return Some(Step::Wait("Kubernetes has yet to see the StatefulSet".into()));
        };
        let seems_outdated = |pod: &&DynamicObject| pod.labels().get(REVISION).map(String::as_str) != Some(revision);
        if let Some(pod) = self.pods().find(seems_outdated) {
            let patch = json!({"metadata": {"labels": {REVISION: revision}}});
            let summary = format!("mark {} as up to date", in_words(Resource::Pod, pod));
            return Some(Step::Write(Write::patch(summary, Resource::Pod, pod, patch)));
        }
        if status["updatedReplicas"] != self.record.ledger.goal.replicas {
            return Some(Step::Wait("the StatefulSet does not count all its Pods yet".into()));
        }
        let patch = json!({"spec": {"updateStrategy": {"type": "RollingUpdate"}}});
        Some(Step::Write(Write::patch("let the StatefulSet roll out changes", Resource::StatefulSet, set, patch)))
    }
}

/// The released cluster's EtcdMembers, and not those of an EtcdCluster that has adopted it since.
fn members<'a>(state: &'a State, record: &Record) -> Vec<(Resource, &'a DynamicObject)> {
    state.members_of(&record.ledger).map(|member| (Resource::Member, member)).collect()
}

/// None once all have gone.
fn delete_in_turn(doomed: Vec<(Resource, &DynamicObject)>) -> Option<Step> {
    for &(resource, object) in &doomed {
        if let Some(write) = take_finalizer_off(resource, object) {
            return Some(Step::Write(write));
        } else if object.metadata.deletion_timestamp.is_none() {
            return Some(Step::Write(Write::delete(resource, object)));
        }
    }
    let &(resource, object) = doomed.first()?;
    Some(Step::Wait(format!("{} has the finalizers {}", in_words(resource, object), object.finalizers().join(", "))))
}

/// None if it is off.
fn take_finalizer_off(resource: Resource, object: &DynamicObject) -> Option<Write> {
    let mut finalizers = object.finalizers().to_vec();
    finalizers.retain(|finalizer| finalizer != keys::FINALIZER);
    if finalizers == object.finalizers() {
        return None;
    }
    let summary = format!("take the finalizer off {}", in_words(resource, object));
    Some(Write::patch(summary, resource, object, json!({"metadata": {"finalizers": finalizers}})))
}
