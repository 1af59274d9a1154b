//! `quorate restart`, `move-leader`, `defrag` and `replace`.
//!
//! Each only writes to `spec.requests`, as a GitOps tool could. The operator does the work, past the gates and the guard.

mod follow;
mod record;
mod work;

use crate::cluster::{Access, NoOperator, clock, shown};
use crate::output::{Output, Verdict, note};
use crate::waiting::{Timeout, Waiter};
use anyhow::{Context, Result};
use work::Work;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Asks the operator to restart each member, one by one.
    Restart(Request),
    /// Asks the operator to make another member the leader.
    MoveLeader {
        #[command(flatten)]
        request: Request,
        /// The member that is to lead. Default: any other.
        member: Option<String>,
    },
    /// Asks the operator to defragment each voter, the leader last.
    Defrag(Request),
    /// Asks the operator to replace members with new ones, on new volumes.
    Replace {
        #[command(flatten)]
        request: Request,
        /// The members to replace, such as demo-1. Each one's volume is deleted with it.
        #[arg(required = true, value_name = "MEMBER")]
        members: Vec<String>,
    },
}

#[derive(clap::Args)]
pub struct Request {
    /// The name of the EtcdCluster.
    cluster: String,
    /// Waits until it is done, and exits 1 if it cannot be.
    #[arg(long)]
    wait: bool,
    #[command(flatten)]
    timeout: Timeout,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    output: Output,
}

impl Command {
    pub async fn run(self) -> Result<Verdict> {
        match self {
            Self::Restart(request) => request.run(Work::Restart).await,
            Self::MoveLeader { request, member } => request.run(Work::MoveLeader { to: member }).await,
            Self::Defrag(request) => request.run(Work::Defragment).await,
            Self::Replace { request, members } => request.run(Work::Replace { members }).await,
        }
    }
}

impl Request {
    async fn run(self, work: Work) -> Result<Verdict> {
        let cluster = self.access.cluster(&self.cluster).await?;
        match cluster.operator().await {
            Ok(_) => {}
            Err(unknown @ NoOperator::Unknown(_)) => note(format!("note: {unknown}")),
            // The request would lie in wait, and strike whenever the operator came back.
            Err(stopped @ NoOperator::Stopped { .. }) => return Err(stopped).context("nothing was recorded"),
        }
        // By a clock that lags, a restart would spare the Pods that were made a moment ago.
        let now = clock::now(&cluster.client).await.context("nothing was recorded")?;
        let recorded = record::record(cluster, &work, now).await?;
        let name = &recorded.cluster.name;
        if let Some(warning) = work.outage(&recorded.cluster) {
            note(format!("warning: {warning}"));
        }
        let mut json = recorded.json();
        if !self.wait {
            let text = || format!("{}\n`quorate status {name}` shows how it stands.", recorded.sentence());
            return self.output.emit(&json, text).map(|()| Verdict::Yes);
        }
        self.output.preface(&recorded.sentence())?;
        let message = follow::until_done(&recorded, &Waiter::new(&self.timeout)?).await?;
        json["phase"] = "Done".into();
        json["message"] = message.as_str().into();
        self.output.emit(&json, || format!("Done: {}.", shown(&message))).map(|()| Verdict::Yes)
    }
}
