//! `--wait`: following a request in `status.requests` until it has ended, or will not.

use super::record::{Recorded, stored_time};
use crate::cluster::{Cluster, NoOperator, shown, stalled};
use crate::waiting::{Narrator, Waiter};
use anyhow::{Result, anyhow, bail};
use jiff::SignedDuration;
use quorate_api::requests::{Phase, RequestStatus};
use std::time::{Duration, Instant};

const POLL_INTERVAL: Duration = Duration::from_millis(500);
const LOOK_FOR_OPERATOR_EVERY: Duration = Duration::from_secs(5);
/// Longer than it takes a standby to take over, or the operator to be upgraded.
const LONGEST_SILENCE: SignedDuration = SignedDuration::from_secs(60);
/// After this, a running operator has seen the request, and any stall that it cures is over.
const TIME_TO_REACT: Duration = Duration::from_secs(30);

/// An end after which the request is no longer in force.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Ended(String);

/// Gives the operator's last words on it.
pub async fn until_done(recorded: &Recorded, waiter: &Waiter) -> Result<String> {
    waiter.wait(follow(recorded)).await.map_err(|error| {
        if error.is::<Ended>() {
            return error;
        }
        let kind = recorded.work.kind();
        anyhow!("{error:#}. The request is still recorded, and goes ahead when it can. Removing spec.requests.{kind} cancels it")
    })
}

async fn follow(recorded: &Recorded) -> Result<String> {
    let started = Instant::now();
    let mut narrator = Narrator::default();
    let mut next_look = started;
    loop {
        match recorded.cluster.read_again().await {
            Ok(Some(cluster)) if cluster.object.metadata.deletion_timestamp.is_none() => {
                let had_time = started.elapsed() > TIME_TO_REACT;
                if let Some(message) = outcome(recorded, &cluster, had_time)? {
                    return Ok(message);
                }
                narrator.say(progress(recorded, &cluster, had_time));
                if Instant::now() >= next_look {
                    check_operator(&cluster).await?;
                    next_look = Instant::now() + LOOK_FOR_OPERATOR_EVERY;
                }
            }
            Ok(_) => bail!(Ended(format!("{} has been deleted", recorded.cluster.name))),
            Err(failure) if failure.may_pass => narrator.say(failure.to_string()),
            Err(failure) => bail!(failure),
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

/// None until the operator has reported on this very request.
fn reported<'a>(recorded: &Recorded, cluster: &'a Cluster) -> Option<&'a RequestStatus> {
    if !cluster.current {
        return None;
    }
    let is_ours = |request: &&RequestStatus| request.kind == recorded.work.kind() && request.at.0 == recorded.at;
    cluster.status.requests.iter().find(is_ours)
}

/// None while it is worth waiting.
fn outcome(recorded: &Recorded, cluster: &Cluster, had_time: bool) -> Result<Option<String>> {
    let kind = recorded.work.kind();
    match stored_time(cluster, kind) {
        Some(at) if at == recorded.at => {}
        Some(at) => bail!(Ended(format!("the request was superseded: spec.requests.{kind} now has the time {at}"))),
        None => bail!(Ended(format!("the request was cancelled: someone has removed spec.requests.{kind}"))),
    }
    if let Some(request) = reported(recorded, cluster) {
        match request.phase {
            Phase::Done => return Ok(Some(request.message.clone())),
            Phase::Refused => bail!(Ended(format!("the operator refused: {}", shown(&request.message)))),
            Phase::Scheduled | Phase::InProgress => {}
        }
    }
    let may_be_the_cure = recorded.cluster.status.is_true("Stalled") && !had_time;
    if let Some(stalled) = stalled(&cluster.status)
        && cluster.current
        && !may_be_the_cure
    {
        bail!("{} is Stalled ({}): {}", cluster.name, shown(&stalled.reason), shown(&stalled.message));
    }
    Ok(None)
}

/// Empty if there is nothing to say.
fn progress(recorded: &Recorded, cluster: &Cluster, had_time: bool) -> String {
    let Some(request) = reported(recorded, cluster) else {
        let doubt =
            "The operator has not taken the request up. Is it running, and of a release that has spec.requests?";
        return if had_time { doubt.into() } else { String::new() };
    };
    let mut text = format!("{:?}: {}.", request.phase, request.message);
    for hold in &cluster.status.holds {
        let until = hold.until.as_ref().map(|until| format!(" until {}", until.0)).unwrap_or_default();
        text += &format!(" The gate {} holds {} ({}){until}: {}.", hold.gate, hold.change, hold.change_id, hold.reason);
    }
    if cluster.is_paused() {
        text += " The cluster has been paused.";
    }
    text
}

async fn check_operator(cluster: &Cluster) -> Result<(), NoOperator> {
    match cluster.operator().await {
        Err(NoOperator::Stopped { silent_for: Some(silence), .. }) if silence < LONGEST_SILENCE => Ok(()),
        Err(stopped @ NoOperator::Stopped { .. }) => Err(stopped),
        Ok(_) | Err(NoOperator::Unknown(_)) => Ok(()),
    }
}
