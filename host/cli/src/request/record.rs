//! Writing a request into the spec.

use super::work::Work;
use crate::cluster::failure::{Failure, is_conflict};
use crate::cluster::{CLUSTERS, Cluster};
use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use kube::api::{Patch, PatchParams};
use quorate_api::EtcdCluster;
use quorate_operator::kubernetes::{dynamic, timely};
use serde_json::{Value, json};

const FIELD_MANAGER: &str = "quorate";
/// The operator writes to the object too, most often in a rollout.
const MOST_TRIES: usize = 10;
/// Seconds. A request that is put off for longer than this is said to be.
const NOTICEABLE_DELAY: i64 = 5;
const NOT_RECORDED: &str = "nothing was recorded";

pub struct Recorded {
    /// As the request left it.
    pub cluster: Cluster,
    pub work: Work,
    pub at: Timestamp,
    is_put_off: bool,
}

/// By compare-and-swap, so that of two people who replace a member each, neither takes the other's off the list.
pub async fn record(mut cluster: Cluster, asked: &Work, now: Timestamp) -> Result<Recorded> {
    let api = dynamic::<EtcdCluster>(&cluster.client, Some(&cluster.namespace));
    let params = PatchParams { field_manager: Some(FIELD_MANAGER.into()), ..PatchParams::default() };
    for _ in 0..MOST_TRIES {
        asked.check(&cluster).context(NOT_RECORDED)?;
        let work = asked.with_what_is_pending(&cluster);
        let at = time_for(&cluster, work.kind(), now)?;
        match timely(api.patch(&cluster.name, &params, &patch(&cluster, &work, at))).await {
            Ok(patched) => {
                let cluster = Cluster::new(&cluster.client, patched);
                let was_kept = stored_time(&cluster, work.kind()) == Some(at);
                ensure!(was_kept, "{NOT_RECORDED}: the API server dropped spec.requests. Upgrade Quorate and its CRDs");
                let is_put_off = at.as_second() - now.as_second() > NOTICEABLE_DELAY;
                return Ok(Recorded { cluster, work, at, is_put_off });
            }
            Err(error) if is_conflict(&error) => {}
            Err(error) => return Err(failed_write(&cluster, &error)),
        }
        let latest = cluster.read_again().await.context(NOT_RECORDED)?;
        cluster = latest.with_context(|| format!("{NOT_RECORDED}: {} has been deleted", cluster.name))?;
    }
    bail!("{NOT_RECORDED}: {} keeps changing. Try again", cluster.name)
}

/// It is JSON and not the API's own type, which leaves out the null that removes an earlier request's field.
fn patch(cluster: &Cluster, work: &Work, at: Timestamp) -> Patch<Value> {
    let mut request = work.fields();
    request["at"] = json!(at);
    Patch::Merge(json!({
        "metadata": {"resourceVersion": cluster.object.metadata.resource_version},
        "spec": {"requests": {work.kind(): request}},
    }))
}

fn failed_write(cluster: &Cluster, error: &kube::Error) -> anyhow::Error {
    let failure = Failure::new("patch", CLUSTERS, &cluster.namespace, error);
    let outcome = if failure.may_pass {
        format!("the request may or may not be recorded, as `quorate status {}` shows", cluster.name)
    } else {
        NOT_RECORDED.into()
    };
    anyhow::Error::new(failure).context(outcome)
}

/// Only a later time than the last asks again.
fn time_for(cluster: &Cluster, kind: &str, now: Timestamp) -> Result<Timestamp> {
    let after_the_last = stored_time(cluster, kind).map(|last| last.as_second() + 1);
    Ok(Timestamp::from_second(now.as_second().max(after_the_last.unwrap_or(0)))?)
}

pub fn stored_time(cluster: &Cluster, kind: &str) -> Option<Timestamp> {
    let stored: Timestamp = cluster.object.data["spec"]["requests"][kind]["at"].as_str()?.parse().ok()?;
    // Status has whole seconds.
    Timestamp::from_second(stored.as_second()).ok()
}

impl Recorded {
    pub fn json(&self) -> Value {
        let mut json = self.work.fields();
        json["namespace"] = json!(self.cluster.namespace);
        json["name"] = json!(self.cluster.name);
        json["kind"] = json!(self.work.kind());
        json["at"] = json!(self.at);
        json
    }

    pub fn sentence(&self) -> String {
        let asked = format!("Asked the operator to {}", self.work.describe(&self.cluster.name));
        if !self.is_put_off {
            return format!("{asked}.");
        }
        let kind = self.work.kind();
        format!("{asked} at {}, since spec.requests.{kind} had a time to come. Remove that to ask for now.", self.at)
    }
}
