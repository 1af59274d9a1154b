//! The steps while the cluster is still the operator's: have members replaced, pause it, and mark it as released.

use super::stage::Stage;
use super::state::State;
use super::write::Write;
use super::{Step, refusals};
use crate::cluster::{shown, stalled};
use anyhow::{Context, Result, bail};
use kube::ResourceExt;
use quorate_core::model::{Ledger, Role, keys};
use quorate_manifests::read::{self, ReadCluster};
use quorate_manifests::release::{self, Numbering, Resource};
use serde_json::json;

pub fn next_step(state: &State) -> Result<Step> {
    refusals::check(state)?;
    let cluster = state.cluster().context("the EtcdCluster has been deleted")?;
    let read = read::cluster(cluster);
    let record = state.record_to_be()?;
    let edit = |summary: &str, patch| Ok(Step::Write(Write::patch(summary, Resource::Cluster, cluster, patch)));
    if Stage::of(cluster).is_none() {
        return edit("begin the release", Stage::patch(Some(Stage::Begun)));
    }
    // A cluster's passes follow one another, so once its status tells of a pause, the last one to act has ended.
    if !is_current(&read) {
        return Ok(Step::Wait("the operator has yet to see the spec".into()));
    }
    if let Some(why) = unsettled(state, &read, &record.ledger) {
        return settle(state, &read, why);
    }
    if let Some(name) = Numbering::of(&state.names, &record.ledger).to_replace.first() {
        if let Some(write) = resume(state) {
            return Ok(Step::Write(write));
        }
        let member = state.find(Resource::Member, name).with_context(|| format!("{name} has no EtcdMember"))?;
        let patch = json!({"metadata": {"annotations": {keys::REPLACE: "true"}}});
        let summary = format!("ask for {name} to be replaced");
        return Ok(Step::Write(Write::patch(summary, Resource::Member, member, patch)));
    }
    if !read.cluster.spec.paused {
        let mut patch = Stage::patch(Some(Stage::Paused));
        patch["spec"]["paused"] = true.into();
        return edit("pause the cluster", patch);
    }
    let config_map = state.config_map().context("the cluster's ConfigMap is missing")?;
    let patch = release::commit_patch(config_map, &record);
    Ok(Step::Write(Write::patch("mark the cluster as released", Resource::ConfigMap, config_map, patch)))
}

/// Ends the release's own pause, if there is one.
pub fn resume(state: &State) -> Option<Write> {
    let cluster = state.cluster().filter(|cluster| Stage::of(cluster) == Some(Stage::Paused))?;
    let mut patch = Stage::patch(Some(Stage::Begun));
    patch["spec"]["paused"] = false.into();
    Some(Write::patch("unpause the cluster", Resource::Cluster, cluster, patch))
}

/// The next write that takes back a release which has not marked the cluster. None once there is no trace of it.
pub fn abandon(state: &State) -> Option<Write> {
    let cluster = state.cluster().filter(|cluster| Stage::of(cluster).is_some())?;
    let forget = || Write::patch("abandon the release", Resource::Cluster, cluster, Stage::patch(None));
    Some(resume(state).unwrap_or_else(forget))
}

/// Lets the operator finish what it has begun.
fn settle(state: &State, read: &ReadCluster, why: String) -> Result<Step> {
    if let Some(write) = resume(state) {
        return Ok(Step::Write(write));
    }
    if let Some(stalled) = stalled(&read.status) {
        bail!("{}, and the cluster is stalled: {}", shown(&why), shown(&stalled.message));
    }
    Ok(Step::Wait([vec![why], read.status.waiting_for.clone()].concat().join("; ")))
}

fn is_current(read: &ReadCluster) -> bool {
    read.status.observed_generation == Some(read.cluster.generation)
}

/// Why the cluster is not at rest. Status lags behind the ledger and the annotations, so those are looked at too.
pub fn unsettled(state: &State, read: &ReadCluster, ledger: &Ledger) -> Option<String> {
    if !is_current(read) {
        return Some("the operator has yet to see the spec".into());
    }
    if !read.status.is_true("Ready") {
        return Some(read.status.condition("Ready").map_or("it has no status".into(), |ready| ready.message.clone()));
    }
    if let Some(intent) = &ledger.intent {
        return Some(format!("a step is under way ({})", intent.action()));
    }
    for member in &ledger.members {
        let name = &member.name;
        let object = state.find(Resource::Member, name);
        let is_to_be_replaced = object.is_some_and(|object| object.annotations().contains_key(keys::REPLACE));
        let has_pod = state.find(Resource::Pod, name).is_some_and(|pod| pod.metadata.deletion_timestamp.is_none());
        let is_running_voter = member.role == Role::Voter && object.is_some() && has_pod;
        if is_to_be_replaced || member.disowned {
            return Some(format!("{name} is being replaced"));
        } else if !is_running_voter {
            return Some(format!("{name} is not a running voter"));
        } else if member.template != ledger.goal.template {
            return Some(format!("{name} runs an older spec"));
        }
    }
    let is_complete = u32::try_from(ledger.members.len()) == Ok(ledger.goal.replicas);
    if is_complete { None } else { Some("it is being scaled".into()) }
}
