//! `quorate adopt`. The operator surveys each source and does the adopting. This command shows the plan, and keeps
//! the source's own operator out of the way.

mod predecessor;
mod rights;
mod sources;
mod target;
#[cfg(test)]
mod tests;

use crate::cluster::failure::{describe, was_refused};
use crate::cluster::{Access, Operator, clock};
use crate::document;
use crate::output::{Output, Verdict, note};
use crate::waiting::{interruption, seconds};
use anyhow::{Context, Result, anyhow, bail};
use k8s_openapi::api::coordination::v1::Lease;
use kube::api::ListParams;
use kube::{Api, Client};
use predecessor::Predecessor;
use quorate_api::cluster::SourceKind;
use quorate_core::model::keys;
use quorate_operator::kubernetes::timely;
use serde_json::{Value, json};
use sources::Sources;
use std::{path::PathBuf, pin::pin, time::Duration};
use target::Target;

/// An operator that has not renewed its Lease for this long counts as stopped.
const LEASE_STALE_SECONDS: i64 = 60;

/// Takes over running etcd clusters in place. Prints the plan and the manifests, and changes nothing without --apply.
#[derive(clap::Args)]
pub struct Adopt {
    /// What to adopt: statefulset/NAME, legacy/NAME (etcd.aenix.io) or cozystack/NAME. With --all, just the kind.
    #[arg(value_name = "KIND/NAME", required_unless_present = "abort")]
    sources: Vec<String>,
    /// Adopts every cluster of that operator, in all namespaces.
    #[arg(long)]
    all: bool,
    /// Carries the plan out. After an interruption, run it again to resume.
    #[arg(long)]
    apply: bool,
    /// Starts the old operator again after a run that was killed, and withdraws the adoptions that have not begun.
    ///
    /// It does so in all namespaces, whatever the arguments name.
    #[arg(long, conflicts_with = "apply")]
    abort: bool,
    /// The old operator's Deployment. Default: the one whose role lets it write the status of that kind.
    #[arg(long, value_name = "NAMESPACE/NAME")]
    legacy_operator: Option<String>,
    /// A YAML file with fields of the spec to set otherwise.
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
    /// How long to wait for each step, in seconds or with a unit, as in 10m.
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = seconds)]
    timeout: u64,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    output: Output,
}

/// What an undo has done. Each entry is a NAMESPACE/NAME.
#[derive(Default, serde::Serialize)]
struct Undone {
    /// The EtcdClusters that it has deleted.
    withdrawn: Vec<String>,
    /// The old operators' Deployments that it has scaled up.
    started: Vec<String>,
}

impl Adopt {
    pub async fn run(self) -> Result<Verdict> {
        let sources = Sources::parse(&self.sources, self.all)?;
        let changes = self.spec.as_deref().map(document::mapping).transpose()?.unwrap_or(json!({}));
        let client = self.access.client().await?;
        let sources = match sources {
            Some(sources) if !self.abort => sources,
            Some(_) | None => return self.output.emit_if_json(&abort(&client).await?).map(|()| Verdict::Yes),
        };
        let targets = survey(&client, &sources, &changes).await?;
        let predecessor = self.predecessor(&client, sources.kind, &targets).await?;
        if self.apply {
            self.apply(&targets, predecessor).await?;
        } else {
            self.print_plan(&targets, predecessor)?;
        }
        Ok(Verdict::Yes)
    }

    async fn predecessor(&self, client: &Client, kind: SourceKind, targets: &[Target]) -> Result<Option<Predecessor>> {
        match kind {
            SourceKind::StatefulSet => Ok(None),
            SourceKind::Legacy | SourceKind::Cozystack => {
                let is_required = targets.iter().any(Target::is_new);
                Predecessor::find(client, kind, self.legacy_operator.as_deref(), is_required).await
            }
        }
    }

    fn print_plan(&self, targets: &[Target], predecessor: Option<Predecessor>) -> Result<()> {
        let mut text = String::new();
        if let Some(operator) = &predecessor {
            text += &format!("# The operator {operator} is scaled to zero, and stays there.\n");
        }
        for target in targets {
            text += &target.plan()?;
        }
        text += "# Nothing has been changed. Add --apply to do this.";
        let plans: Vec<_> = targets.iter().filter_map(|target| target.findings.as_ref()).collect();
        let json = json!({"stops": predecessor.map(|operator| operator.to_string()), "clusters": plans});
        self.output.emit(&json, || text)
    }

    /// The old operator stays stopped after success, and is started again after a failure.
    async fn apply(&self, targets: &[Target], predecessor: Option<Predecessor>) -> Result<()> {
        if let Err(error) = self.carry_out(targets, predecessor.as_ref()).await {
            if let Err(not_undone) = undo(targets, predecessor.as_slice()).await {
                bail!("{error:#}\nThe undo failed too, so run `quorate adopt --abort`: {not_undone:#}");
            }
            return Err(error);
        }
        if let Some(predecessor) = predecessor {
            predecessor.dismiss().await?;
        }
        let adopted: Vec<_> = targets.iter().map(ToString::to_string).collect();
        self.output.emit(&json!({"adopted": adopted}), || format!("Adopted {}.", adopted.join(", ")))
    }

    /// A signal or --timeout cuts short only the waits: a write that was abandoned could land after the undo.
    async fn carry_out(&self, targets: &[Target], predecessor: Option<&Predecessor>) -> Result<()> {
        let mut interruption = pin!(interruption()?);
        if let Some(predecessor) = predecessor {
            note(format!("stopping the operator {predecessor}"));
            predecessor.scale_to_zero().await?;
            self.wait_for(predecessor.until_stopped(), &mut interruption, "its Pods did not stop in time").await?;
        }
        for target in targets {
            target.begin().await?;
            self.wait_for(target.until_adopted(), &mut interruption, &format!("{target} was not adopted in time"))
                .await?;
        }
        Ok(())
    }

    async fn wait_for(
        &self,
        done: impl Future<Output = Result<()>>,
        interruption: impl Future<Output = ()>,
        too_late: &str,
    ) -> Result<()> {
        tokio::select! {
            biased;
            () = interruption => bail!("interrupted"),
            result = done => result,
            () = tokio::time::sleep(Duration::from_secs(self.timeout)) => bail!("{too_late}"),
        }
    }
}

/// Has an operator look at each source, which changes nothing.
async fn survey(client: &Client, sources: &Sources, changes: &Value) -> Result<Vec<Target>> {
    let mut targets = Target::select(client, sources).await?;
    let operators = operators(client).await?;
    for target in &mut targets {
        let surveyed = target.survey(&operators, changes).await;
        surveyed.with_context(|| format!("{target} cannot be adopted, and nothing has been changed"))?;
    }
    Ok(targets)
}

/// Each shard that is running.
async fn operators(client: &Client) -> Result<Vec<Operator>> {
    let leases = timely(Api::<Lease>::all(client.clone()).list(&ListParams::default().labels(keys::OPERATOR))).await;
    let leases = leases.map_err(|error| anyhow!("look for a Quorate operator: {}", describe(&error)))?;
    let now = clock::now(client).await?;
    let is_held = |lease: &&Lease| {
        let renewed = lease.spec.as_ref().and_then(|spec| spec.renew_time.as_ref());
        renewed.is_some_and(|time| now.duration_since(time.0).as_secs() < LEASE_STALE_SECONDS)
    };
    let operators: Vec<_> = leases.iter().filter(is_held).filter_map(|lease| Operator::of(client, lease)).collect();
    if operators.is_empty() {
        bail!("no Quorate operator is running, so nothing would run these clusters afterwards: install it first");
    }
    Ok(operators)
}

/// The old operator is started last, so that it never meets an adoption that has yet to begin.
async fn undo(targets: &[Target], predecessors: &[Predecessor]) -> Result<Undone> {
    let mut undone = Undone::default();
    let outcomes = futures::future::join_all(targets.iter().map(Target::withdraw)).await;
    for (target, outcome) in targets.iter().zip(outcomes) {
        match outcome {
            Ok(true) => undone.withdrawn.push(target.to_string()),
            Ok(false) => {}
            Err(error) => {
                for predecessor in predecessors {
                    note(format!("the operator {predecessor} stays at zero, since an adoption could not be withdrawn"));
                }
                return Err(error);
            }
        }
    }
    for predecessor in predecessors {
        if predecessor.restore().await? {
            undone.started.push(predecessor.to_string());
        }
    }
    Ok(undone)
}

async fn abort(client: &Client) -> Result<Undone> {
    let targets = Target::pending(client).await?;
    let predecessors = Predecessor::stopped(client).await?;
    if targets.is_empty() && predecessors.is_empty() {
        note("no adoption is under way");
    }
    undo(&targets, &predecessors).await
}

/// Unless the API server refused it, a write that failed may still land, too late for the undo to see it.
fn describe_write(error: &kube::Error) -> String {
    if was_refused(error) {
        describe(error)
    } else {
        format!("{}. It may yet take effect: run the command again, or `quorate adopt --abort`", describe(error))
    }
}
