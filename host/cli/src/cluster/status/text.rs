//! One cluster in full.

use super::figures::{age, backup_time, expiry, first_to_expire, seconds_since};
use super::reading::Reading;
use crate::cluster::shown;
use crate::cluster::summary::{summary, waits};
use crate::output::{size, table};
use quorate_api::cluster_status::{EtcdClusterStatus, Member};
use quorate_core::model::{Ownership, View};

const HEADER: [&str; 9] = ["MEMBER", "ROLE", "HEALTH", "VERSION", "NODE", "LAG", "DATABASE", "IN USE", "NOTES"];

pub fn text(reading: &Reading) -> String {
    let cluster = &reading.cluster;
    let status = &cluster.status;
    let mut text = summary(&cluster.name, status);
    if reading.is_stale {
        text += "The operator is not running, so this status may be stale.\n";
    }
    if cluster.is_paused() {
        text += "It is paused, so the operator changes and repairs nothing.\n";
    }
    if !cluster.current {
        text += "The operator has not yet seen the latest change to its spec.\n";
    }
    let rows = status.members.iter().map(|member| row(member, reading.view.as_ref()));
    let members = table([HEADER.map(String::from).into()].into_iter().chain(rows));
    let is_up_to_date = cluster.current && !reading.is_stale;
    let parts = [figures(reading), spread(status), backups(status), requests(status), waits(status, is_up_to_date)];
    format!("{text}\n{members}\n{}", parts.concat())
}

fn row(member: &Member, view: Option<&View>) -> Vec<String> {
    let Member { name, status } = member;
    let seen = view.and_then(|view| view.member(name));
    let cells = [
        Some(name.clone()),
        Some(if status.leader { "leader".into() } else { status.role.clone() }),
        Some(status.health.clone()),
        status.version.clone(),
        status.node.clone(),
        seen.and_then(|seen| seen.raft_lag).map(|lag| lag.to_string()),
        seen.and_then(|seen| seen.db_size).map(size),
        seen.and_then(|seen| seen.db_size_in_use).map(size),
        Some(notes(member)),
    ];
    cells.map(|cell| shown(cell.as_deref().unwrap_or("-"))).into()
}

/// What is unusual about a member.
fn notes(Member { status, .. }: &Member) -> String {
    let mut notes = Vec::from_iter(status.problem.as_deref());
    if status.ownership != Ownership::Owned.as_str() {
        notes.push(&status.ownership);
    }
    if status.outdated {
        notes.push("outdated");
    }
    notes.extend(status.alarms.iter().map(String::as_str));
    notes.join(", ")
}

fn figures(Reading { cluster, usage, .. }: &Reading) -> String {
    let backup = match backup_time(&cluster.status) {
        Some(time) => format!("{} old, from {time}", age(seconds_since(time))),
        None if cluster.status.condition("BackedUp").is_some() => "none yet".into(),
        None => "none is scheduled".into(),
    };
    let quota = match usage {
        Some(usage) => format!("{}% used, {} of {}", usage.percent(), size(usage.db_size), size(usage.db_quota)),
        None => "-".into(),
    };
    let certificate = match first_to_expire(&cluster.status) {
        Some(first) => format!("{} {}, at {}", shown(&first.name), expiry(first), first.not_after.0),
        None => "none".into(),
    };
    format!("Backup:       {backup}\nQuota:        {quota}\nCertificate:  {certificate}\n\n")
}

fn requests(status: &EtcdClusterStatus) -> String {
    if status.requests.is_empty() {
        return String::new();
    }
    let rows = status.requests.iter().map(|request| {
        let kind = format!("  {}", shown(&request.kind));
        vec![kind, request.at.0.to_string(), format!("{:?}", request.phase), shown(&request.message)]
    });
    format!("Requests:\n{}", table(rows))
}

/// Nothing while the members are as far apart as they can be.
fn spread(status: &EtcdClusterStatus) -> String {
    let crowded = status.condition("Spread").filter(|spread| spread.status == "False");
    crowded.map(|spread| format!("Spread is False: {}.\n", shown(&spread.message))).unwrap_or_default()
}

fn backups(status: &EtcdClusterStatus) -> String {
    let mut text = String::new();
    for condition in ["BackedUp", "BackupVerified"].into_iter().filter_map(|kind| status.condition(kind)) {
        let [state, reason, message] =
            [&condition.status, &condition.reason, &condition.message].map(|part| shown(part));
        text += &format!("{} is {state} ({reason}): {message}.\n", condition.type_);
    }
    if let Some(log) = &status.continuous_backup {
        text += &format!(
            "Any moment from {} (revision {}) to {} (revision {}) can be restored. The log lags by {}s.\n",
            log.from.time.0, log.from.revision, log.to.time.0, log.to.revision, log.lag_seconds
        );
    }
    text
}
