//! Approving a rollback, and following it. The operator does all the work, so it goes on if this command ends.

use super::plan::{Approval, Plan, recovery};
use super::{Backup, Restore};
use crate::backup::pods::Pods;
use crate::backup::subject::Subject;
use crate::cluster::failure::{describe, may_pass};
use crate::cluster::{shown, stalled};
use crate::output::{Verdict, note};
use crate::waiting::{Narrator, Waiter};
use anyhow::{Context, Result, anyhow, bail, ensure};
use kube::api::{DynamicObject, Patch, PatchParams};
use kube::{Api, ResourceExt};
use quorate_api::EtcdCluster;
use quorate_api::agent::Task;
use quorate_api::cluster::Medium;
use quorate_core::model::{Incarnation, Restored, keys};
use quorate_manifests::read::{self, ReadCluster};
use quorate_operator::kubernetes::{dynamic, timely};
use serde_json::{Value, json};

/// Each attempt to withdraw fails if the operator has written its ledger meanwhile.
const WITHDRAWAL_ATTEMPTS: usize = 5;

/// A rollback that this command has approved.
pub struct Approved<'a> {
    pub uid: &'a str,
    /// That of the spec with the approval in it.
    pub generation: i64,
    pub approval: &'a str,
    pub old: &'a Incarnation,
}

#[derive(Debug, PartialEq)]
pub enum Stage {
    /// With what it waits for.
    Underway(String),
    /// With the new incarnation.
    Done(String),
    Refused(String),
}

pub async fn run(command: &Restore, subject: &Subject, mut backup: Backup) -> Result<Verdict> {
    let name = &subject.name;
    ensure!(
        subject.spec.storage.medium != Medium::Memory,
        "{name} keeps its data in Memory, so there is no volume to restore it on: use --prefix, or restore into a new \
         cluster with volumes"
    );
    subject.ensure_not_paused()?;
    let incarnation = subject.ledger()?.incarnation.clone();
    let now = jiff::Timestamp::now().as_second().unsigned_abs();
    let approval = Approval::for_cluster(&subject.status, &incarnation, now)?;
    // A source that spec.recovery cannot name is refused before a Pod is started for it.
    recovery(&backup, &approval)?;

    let waiter = Waiter::new(&command.timeout)?;
    let check = Task::Check { restoration: subject.restoration(backup.source.clone())? };
    let pods = Pods::of(subject, command.agent_image.clone())?;
    let checked = pods.run(&check, backup.source.location(), &waiter).await.context("nothing has been changed")?;
    let restored = checked.report::<Option<Restored>>()?.context("the archive holds nothing")?;
    backup.pin_to(&restored)?;
    let quorum_lost = matches!(approval, Approval::QuorumLost(_));
    let plan =
        Plan { cluster: name.clone(), incarnation, quorum_lost, restored, recovery: recovery(&backup, &approval)? };
    let text = plan.text(&subject.status)?;
    let mut result = json!(plan);
    result["applied"] = json!(command.apply);
    if !command.apply {
        let text = || text + "\nNothing has been changed. Add --apply to do this.";
        return command.output.emit(&result, text).map(|()| Verdict::Yes);
    }

    command.output.preface(&text)?;
    waiter.go_on().await?;
    let clusters = dynamic::<EtcdCluster>(&subject.client, Some(&subject.cluster.names.namespace));
    let approved = approve(&clusters, subject.cluster.uid().as_str(), &plan).await?;
    if command.no_wait {
        let text = || format!("\nThe rollback is approved. `quorate status {name}` shows how it goes.");
        return command.output.emit(&result, text).map(|()| Verdict::Yes);
    }
    let new = follow(&clusters, name, &approved, &waiter).await?;
    result["newIncarnation"] = json!(new);
    let revision = plan.restored.revision;
    let text =
        || format!("\n{name} is Ready with the data of revision {revision}, as the incarnation {}.", shown(&new));
    command.output.emit(&result, text).map(|()| Verdict::Yes)
}

/// A merge patch would keep the source or the target of an earlier recovery.
async fn approve<'a>(clusters: &Api<DynamicObject>, uid: &'a str, plan: &'a Plan) -> Result<Approved<'a>> {
    let operations = json!([
        {"op": "test", "path": "/metadata/uid", "value": uid},
        {"op": "add", "path": "/spec/recovery", "value": plan.recovery},
    ]);
    let patched = patch(clusters, &plan.cluster, operations).await.map_err(|error| {
        let doubt = if may_pass(&error) { ". It may have taken effect: see `quorate status`" } else { "" };
        anyhow!("set spec.recovery: {}{doubt}", describe(&error))
    })?;
    let generation = patched.metadata.generation.unwrap_or_default();
    Ok(Approved { uid, generation, approval: &plan.recovery.approval, old: &plan.incarnation })
}

async fn patch(clusters: &Api<DynamicObject>, name: &str, operations: Value) -> kube::Result<DynamicObject> {
    let patch = Patch::<()>::Json(serde_json::from_value(operations).map_err(kube::Error::SerdeError)?);
    timely(clusters.patch(name, &PatchParams::default(), &patch)).await
}

/// Gives the new incarnation.
async fn follow(clusters: &Api<DynamicObject>, name: &str, approved: &Approved<'_>, waiter: &Waiter) -> Result<String> {
    let mut narrator = Narrator::default();
    let outcome = |object: &DynamicObject| match approved.stage(object) {
        Stage::Underway(waits) => {
            narrator.say(waits);
            Ok(None)
        }
        Stage::Done(incarnation) => Ok(Some(Ok(incarnation))),
        Stage::Refused(why) => Ok(Some(Err(shown(&why)))),
    };
    let ending = waiter.poll(clusters, name, outcome).await.inspect_err(|_| {
        note(format!(
            "note: the rollback goes on, and `quorate status {name}` shows how. Until the members stop, removing \
             spec.recovery calls it off"
        ));
    });
    let why = match ending? {
        Ok(incarnation) => return Ok(incarnation),
        Err(why) => why,
    };
    match withdraw(clusters, name, approved).await {
        Ok(true) => bail!("{why}\nThe approval is withdrawn, and {name} keeps its data."),
        Ok(false) => {
            bail!("{why}\nThe old members are stopped, so the operator goes on trying. Keep the approval in place.")
        }
        Err(error) => bail!("{why}\nRemove spec.recovery, or the rollback happens once that is mended: {error:#}"),
    }
}

/// False if it is too late: a rollback that has begun needs its spec.recovery.
async fn withdraw(clusters: &Api<DynamicObject>, name: &str, approved: &Approved<'_>) -> Result<bool> {
    let mut failure = String::new();
    for _ in 0..WITHDRAWAL_ATTEMPTS {
        let object = timely(clusters.get(name)).await.map_err(|error| anyhow!(describe(&error)))?;
        if approved.has_begun(&object) {
            return Ok(false);
        }
        if !approved.is_in(&object) {
            return Ok(true);
        }
        let ledger = format!("/metadata/annotations/{}", keys::LEDGER.replace('/', "~1"));
        let operations = json!([
            {"op": "test", "path": ledger, "value": object.annotations().get(keys::LEDGER)},
            {"op": "test", "path": "/spec/recovery/approval", "value": approved.approval},
            {"op": "remove", "path": "/spec/recovery"},
        ]);
        match patch(clusters, name, operations).await {
            Ok(_) => return Ok(true),
            Err(error) => failure = describe(&error),
        }
    }
    bail!(failure)
}

impl Approved<'_> {
    pub fn stage(&self, object: &DynamicObject) -> Stage {
        if object.metadata.uid.as_deref() != Some(self.uid) {
            return Stage::Refused("the EtcdCluster was deleted and created again".into());
        }
        let has_begun = self.has_begun(object);
        if !has_begun && !self.is_in(object) {
            return Stage::Refused("someone has changed spec.recovery, perhaps a GitOps tool: commit it there".into());
        }
        let ReadCluster { status, .. } = read::cluster(object);
        if status.observed_generation < Some(self.generation) {
            return Stage::Underway("waiting for the operator to see the approval".into());
        }
        let new = status.incarnation.as_ref().filter(|incarnation| *incarnation != self.old.as_str());
        if let Some(incarnation) = new
            && status.is_true("Ready")
        {
            return Stage::Done(incarnation.clone());
        }
        if let Some(stalled) = stalled(&status)
            && ["RestoreFailed", "Rejected"].contains(&stalled.reason.as_str())
        {
            return Stage::Refused(stalled.message.clone());
        }
        // The outage has ended meanwhile, or this machine's clock is wrong.
        if !has_begun && let Some(unused) = status.warnings.iter().find(|warning| warning.reason == "UnusedApproval") {
            return Stage::Refused(unused.message.clone());
        }
        Stage::Underway(status.waiting_for.join("; "))
    }

    /// The ledger says so before status does.
    fn has_begun(&self, object: &DynamicObject) -> bool {
        let is_same_cluster = object.metadata.uid.as_deref() == Some(self.uid);
        is_same_cluster && read::cluster(object).cluster.ledger.is_some_and(|ledger| ledger.incarnation != *self.old)
    }

    fn is_in(&self, object: &DynamicObject) -> bool {
        object.data["spec"]["recovery"]["approval"] == self.approval
    }
}
