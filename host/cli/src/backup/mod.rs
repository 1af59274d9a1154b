//! `quorate backup`, and what it shares with `quorate restore`.
//!
//! The operator never reads a store. So these commands read it themselves, or else start the agent in a Pod, with their
//! user's own rights.

pub mod address;
mod archive;
mod list;
mod local;
pub mod moment;
pub mod now;
pub mod pods;
pub mod subject;
#[cfg(test)]
mod tests;
mod verify;

use crate::cluster::shown;
use crate::output::{self, Verdict};
use anyhow::Result;
use quorate_core::model::Restored;

#[derive(clap::Subcommand)]
pub enum Command {
    Now(Box<now::Now>),
    List(Box<list::List>),
    Verify(Box<verify::Verify>),
}

impl Command {
    pub async fn run(self) -> Result<Verdict> {
        match self {
            Self::Now(command) => command.run().await,
            Self::List(command) => command.run().await,
            Self::Verify(command) => command.run().await,
        }
    }
}

/// An error of the agent's, without the advice that fits only spec.bootstrap.restore.
fn for_a_command(why: &str) -> String {
    shown(&why.replace(", or set optional to start empty", ""))
}

/// Which data a restore brings, as indented lines.
pub fn describe_data(restored: &Restored) -> String {
    let mut text = match restored.revision {
        0 => "  revision:     not known until the file is read\n".into(),
        revision => format!("  revision:     {revision}\n"),
    };
    if let Some(time) = restored.time {
        text += &format!("  time:         {}\n", output::time(time));
    }
    if let Some(incarnation) = restored.lineage.first() {
        text += &format!("  incarnation:  {}\n", shown(incarnation.as_str()));
    }
    text += &format!("  snapshot:     {}\n", shown(&restored.snapshot));
    text + &format!("  from the log: {} revisions\n", restored.applied)
}
