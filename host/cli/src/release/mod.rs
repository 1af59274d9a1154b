//! `quorate release`: handing a running cluster to a plain StatefulSet.
//!
//! The command remembers nothing. It reads the objects, makes the one write that they call for, and reads them again. So
//! it can be killed at any moment, and any run can finish any other's work.

mod hand_over;
mod plan;
mod prepare;
mod refusals;
mod rights;
mod stage;
mod state;
#[cfg(test)]
mod tests;
mod write;

use crate::cluster::{Access, NoOperator, check_name, shown};
use crate::output::{Output, Verdict, note};
use crate::waiting::{Narrator, Timeout, Waiter};
use anyhow::{Context, Result, bail, ensure};
use kube::Client;
use plan::Plan;
use quorate_core::model::Names;
use state::State;
use std::collections::BTreeMap;
use std::time::Duration;
use write::Write;

const POLL_INTERVAL: Duration = Duration::from_millis(700);
/// How often one write is made before something is taken to be undoing it.
const MOST_REPEATS: u32 = 8;

/// Hands a running cluster to a plain StatefulSet. Prints the plan and the manifests, and changes nothing without --apply.
#[derive(clap::Args)]
pub struct Release {
    /// The name of the EtcdCluster.
    cluster: String,
    /// Carries the plan out. After an interruption, run it again to resume.
    #[arg(long)]
    apply: bool,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    output: Output,
}

enum Step {
    Write(Write),
    /// With what it waits for.
    Wait(String),
    Done,
}

impl Release {
    pub async fn run(self) -> Result<Verdict> {
        let client = self.access.client().await?;
        let names = Names::new(client.default_namespace(), &self.cluster);
        let state = self.check(&client, &names).await?;
        let mut plan = Plan::of(&state)?;
        if self.apply {
            if !plan.applied {
                note(plan.steps_in_words());
            }
            let waiter = Waiter::new(&self.timeout)?;
            if let Err(error) = carry_out(&client, &names, &waiter).await {
                bail!("{error:#}\n{}", leave_it_safe(&client, &names).await);
            }
            plan = Plan::of(&State::read(&client, &names).await?)?;
        }
        let text = plan.text()?;
        self.output.emit(&plan, || text).map(|()| Verdict::Yes)
    }

    /// Finds all that would stop the release, before anything is changed.
    async fn check(&self, client: &Client, names: &Names) -> Result<State> {
        let name = &names.cluster;
        check_name(name)?;
        let missing = rights::missing(client, names).await?;
        ensure!(!missing.keeps_from_reading(), "{missing}");
        let state = State::read(client, names).await?;
        let record = state.record()?;
        let is_finished = record.as_ref().is_some_and(|record| record.finished);
        if !missing.is_empty() && !is_finished {
            ensure!(!self.apply, "{missing}");
            note(format!("note: {missing}"));
        }
        if record.is_some() {
            return Ok(state);
        }
        // Only the operator can replace a member, or confirm that it has stopped acting. Where its Lease cannot be read,
        // the wait for that confirmation finds out.
        if let Err(stopped @ NoOperator::Stopped { .. }) = self.access.cluster(name).await?.operator().await {
            return Err(stopped).with_context(|| format!("{name} cannot be released"));
        }
        refusals::check(&state).with_context(|| format!("{name} cannot be released"))?;
        if missing.is_empty() {
            write::try_stateful_set(client, &state).await?;
        }
        Ok(state)
    }
}

fn next_step(state: &State) -> Result<Step> {
    match state.record()? {
        None => prepare::next_step(state),
        Some(record) => hand_over::next_step(state, &record),
    }
}

async fn carry_out(client: &Client, names: &Names, waiter: &Waiter) -> Result<()> {
    let mut repeats = BTreeMap::<String, u32>::new();
    while let Some(write) = waiter.wait(next_write(client, names)).await? {
        let made = repeats.entry(write.summary.clone()).or_default();
        *made += 1;
        ensure!(
            *made <= MOST_REPEATS,
            "{}: this does not last. Suspend whatever syncs the cluster from Git",
            shown(&write.summary)
        );
        note(shown(&write.summary));
        write.make(client, names).await?;
    }
    Ok(())
}

/// None once the release is finished.
async fn next_write(client: &Client, names: &Names) -> Result<Option<Write>> {
    let mut narrator = Narrator::default();
    loop {
        match next_step(&State::read(client, names).await?)? {
            Step::Write(write) => return Ok(Some(write)),
            Step::Done => return Ok(None),
            Step::Wait(what) => narrator.say(format!("waiting: {what}")),
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

/// After a failure, gives the cluster back to the operator unless it is too late. Says which.
async fn leave_it_safe(client: &Client, names: &Names) -> String {
    let attempt = async {
        for _ in 0..MOST_REPEATS {
            let state = State::read(client, names).await?;
            if state.record()?.is_some() {
                return Ok("The operator has let go, and a Pod that is lost may not come back: run the command again.");
            }
            let Some(write) = prepare::abandon(&state) else {
                return Ok("The cluster is still the operator's. Run the command again once it is Ready.");
            };
            write.make(client, names).await?;
        }
        bail!("the EtcdCluster keeps changing")
    };
    match attempt.await {
        Ok(outcome) => outcome.into(),
        Err(error) => format!("The cluster may be paused, so run the command again ({error:#})."),
    }
}
