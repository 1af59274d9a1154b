//! `quorate adopt`. The operator surveys each source and does the adopting. This command shows the plan, and keeps
//! the source's own operator out of the way.

mod predecessor;
mod rights;
mod target;
#[cfg(test)]
mod tests;

use crate::cluster::{Access, Operator};
use crate::document;
use crate::output::{Output, Verdict, note, usage};
use anyhow::{Context, Result, anyhow, bail};
use k8s_openapi::api::coordination::v1::Lease;
use kube::api::ListParams;
use kube::{Api, Client};
use predecessor::Predecessor;
use quorate_api::cluster::SourceKind;
use quorate_core::model::keys;
use quorate_operator::kubernetes::{describe, timely};
use serde_json::json;
use std::{path::PathBuf, pin::pin, time::Duration};
use target::Target;

/// An operator that has not renewed its Lease for this long counts as stopped.
const LEASE_STALE_SECONDS: i64 = 60;

/// Takes over running etcd clusters in place. Prints the plan and the manifests, and changes nothing without --apply.
#[derive(clap::Args)]
pub struct Adopt {
    /// statefulset/NAME, legacy/NAME (etcd.aenix.io) or cozystack/NAME. With --all, just the kind.
    #[arg(value_name = "KIND/NAME", required_unless_present = "abort")]
    sources: Vec<String>,
    /// Adopts every cluster of that operator, in all namespaces.
    #[arg(long)]
    all: bool,
    /// Carries the plan out. After an interruption, run it again to resume.
    #[arg(long)]
    apply: bool,
    /// Starts the old operator again after a run that was killed, and withdraws the adoptions that have not begun.
    #[arg(long, conflicts_with = "apply")]
    abort: bool,
    /// The old operator's Deployment. Default: the one whose role lets it write the status of that kind.
    #[arg(long, value_name = "NAMESPACE/NAME")]
    legacy_operator: Option<String>,
    /// A YAML file with fields of the spec to set otherwise.
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
    /// How long to wait for each step, in seconds.
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    timeout: u64,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    output: Output,
}

impl Adopt {
    pub async fn run(self) -> Result<Verdict> {
        let named = target::parse(&self.sources, self.all)?;
        let changes = self.spec.as_deref().map(document::mapping).transpose()?.unwrap_or(json!({}));
        let client = self.access.client().await?;
        if self.abort {
            return abort(&client).await;
        }
        let Some((kind, names)) = named else { return abort(&client).await };
        let mut targets = Target::select(&client, kind, &names).await?;
        let operators = operators(&client).await?;
        for target in &mut targets {
            target
                .survey(&operators, &changes)
                .await
                .with_context(|| format!("{target} cannot be adopted, and nothing has been changed"))?;
        }
        let predecessor = match kind {
            SourceKind::StatefulSet => None,
            SourceKind::Legacy | SourceKind::Cozystack => {
                let is_required = targets.iter().any(Target::is_new);
                Predecessor::find(&client, kind, self.legacy_operator.as_deref(), is_required).await?
            }
        };
        if !self.apply {
            let plans: Vec<_> = targets.iter().filter_map(|target| target.findings.as_ref()).collect();
            let stopping = predecessor
                .iter()
                .map(|operator| format!("# The operator {operator} is scaled to zero, and stays there.\n"));
            let text: Result<String> = stopping.map(Ok).chain(targets.iter().map(Target::plan)).collect();
            let text = text? + "# Nothing has been changed. Add --apply to do this.";
            let json = json!({"stops": predecessor.map(|operator| operator.to_string()), "clusters": plans});
            return self.output.emit(&json, || text).map(|()| Verdict::Yes);
        }
        match (self.carry_out(&targets, predecessor.as_ref()).await, predecessor) {
            (Ok(()), Some(predecessor)) => predecessor.dismiss().await?,
            (Ok(()), None) => {}
            (Err(error), predecessor) => {
                if let Err(not_undone) = undo(&targets, predecessor.as_slice()).await {
                    bail!("{error:#}\nThe undo failed too, so run `quorate adopt --abort`: {not_undone:#}");
                }
                return Err(error);
            }
        }
        let adopted: Vec<_> = targets.iter().map(ToString::to_string).collect();
        self.output
            .emit(&json!({"adopted": adopted}), || format!("Adopted {}.", adopted.join(", ")))
            .map(|()| Verdict::Yes)
    }

    /// A signal or --timeout cuts short only the waits: a write that was abandoned could land after the undo.
    async fn carry_out(&self, targets: &[Target], predecessor: Option<&Predecessor>) -> Result<()> {
        let mut interruption = pin!(crate::run::interruption()?);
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

/// Each shard that is running.
async fn operators(client: &Client) -> Result<Vec<Operator>> {
    let leases = timely(Api::<Lease>::all(client.clone()).list(&ListParams::default().labels(keys::OPERATOR))).await;
    let leases = leases.map_err(|error| anyhow!("look for a Quorate operator: {}", describe(&error)))?;
    let is_held = |lease: &&Lease| {
        let renewed = lease.spec.as_ref().and_then(|spec| spec.renew_time.as_ref());
        renewed.is_some_and(|time| jiff::Timestamp::now().duration_since(time.0).as_secs() < LEASE_STALE_SECONDS)
    };
    let operators: Vec<_> = leases.iter().filter(is_held).filter_map(|lease| Operator::of(client, lease)).collect();
    if operators.is_empty() {
        bail!("no Quorate operator is running, so nothing would run these clusters afterwards: install it first");
    }
    Ok(operators)
}

/// The old operator is started last, so that it never meets an adoption that has yet to begin.
async fn undo(targets: &[Target], predecessors: &[Predecessor]) -> Result<()> {
    let withdrawn = futures::future::join_all(targets.iter().map(Target::withdraw)).await;
    if let Some(error) = withdrawn.into_iter().find_map(Result::err) {
        for predecessor in predecessors {
            note(format!("the operator {predecessor} stays at zero, since an adoption could not be withdrawn"));
        }
        return Err(error);
    }
    for predecessor in predecessors {
        predecessor.restore().await?;
    }
    Ok(())
}

async fn abort(client: &Client) -> Result<Verdict> {
    let targets = Target::pending(client).await?;
    let predecessors = Predecessor::stopped(client).await?;
    if targets.is_empty() && predecessors.is_empty() {
        note("no adoption is under way");
    }
    undo(&targets, &predecessors).await.map(|()| Verdict::Yes)
}

/// Unless the API server refused it, a write that failed may still land, too late for the undo to see it.
fn describe_write(error: &kube::Error) -> String {
    let was_refused = matches!(error, kube::Error::Api(status) if status.code < 500);
    if was_refused {
        describe(error)
    } else {
        format!("{}. It may yet take effect: run the command again, or `quorate adopt --abort`", describe(error))
    }
}
