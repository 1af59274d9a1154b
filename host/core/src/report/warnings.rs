//! Risks, and parts of the spec that have no effect. Nothing waits for these, so nothing else would tell of them.

use super::backups::{earlier_backups, invalid_schedule};
use super::spread::blocked_drain;
use crate::model::{Observation, RestoreSource, Side, Template, Volume, Warning, WarningReason, disk};
use crate::plan::Plan;
use crate::situation::Situation;

const MIB: u64 = 1 << 20;
/// How many entries etcd's log holds between raft snapshots if nothing is said, in 3.5 and after.
const ETCD_3_5_SNAPSHOT_COUNT: u64 = 100_000;
const ETCD_SNAPSHOT_COUNT: u64 = 10_000;

pub(super) fn all(observed: &Observation, plan: &Plan) -> Vec<Warning> {
    let mistakes = observed.cluster.spec.mistakes.clone();
    if observed.cluster.ledger.is_none() {
        return mistakes;
    }
    let situation = Situation { observed, ledger: &plan.ledger };
    let found = [
        (WarningReason::QuotaExceedsVolume, quota_exceeds_volume(situation)),
        (WarningReason::LogCanFillVolume, log_can_fill_volume(situation)),
        (WarningReason::DrainBlocked, blocked_drain(situation, &plan.view)),
        (WarningReason::UnusedVolumes, unused_volumes(situation)),
        (WarningReason::UnusedApproval, unused_approval(situation)),
        (WarningReason::UnusedBootstrap, unused_bootstrap(situation)),
        (WarningReason::EarlierBackups, earlier_backups(situation)),
        (WarningReason::InvalidSchedule, invalid_schedule(situation)),
        (WarningReason::HttpGateway, broken_gateway(situation)),
        (WarningReason::UnreadUsers, observed.users.as_ref().err().map(|why| format!("no EtcdUser is kept up: {why}"))),
        (WarningReason::PoliciesOverruled, policies_overruled(plan)),
    ];
    let found = found.into_iter().filter_map(|(reason, message)| Some(Warning { reason, message: message? }));
    found.chain(mistakes).collect()
}

fn policies_overruled(plan: &Plan) -> Option<String> {
    let message = "a certificate expires soon, so the built-in policies are making the rollout that prevents that, \
                   whatever gates say";
    if plan.rollout_is_urgent { Some(message.into()) } else { None }
}

/// Each member's template, with the size of what it has to keep its data on.
fn members_with_room(situation: Situation<'_>) -> impl Iterator<Item = (&Template, u64)> {
    let ledger = situation.ledger;
    ledger
        .remaining_members()
        .filter_map(move |member| ledger.templates.get(&member.template).zip(situation.room(member)))
}

fn quota_exceeds_volume(situation: Situation) -> Option<String> {
    members_with_room(situation).find_map(|(template, room)| {
        let quota = template.quota.filter(|quota| *quota > disk::largest_quota(room))?;
        Some(format!(
            "a volume of {}Mi can fill before the database reaches its quota of {}Mi, and etcd then dies. Raise \
             storage.size, or set options.quotaBackendBytes to {}Mi at most",
            room / MIB,
            quota / MIB,
            disk::largest_quota(room) / MIB
        ))
    })
}

fn log_can_fill_volume(situation: Situation) -> Option<String> {
    members_with_room(situation).find_map(|(template, room)| {
        let size = room / MIB;
        let at_risk = format_args!("the cluster is at risk: large writes can make etcd's log fill a volume of {size}Mi");
        if room < disk::SMALLEST_SAFE_VOLUME {
            return Some(format!("{at_risk}. Raise storage.size to {}Mi at least", disk::SMALLEST_SAFE_VOLUME / MIB));
        }
        let safe = disk::log_entries_for(room);
        let of_etcd = if template.version.minor == 5 { ETCD_3_5_SNAPSHOT_COUNT } else { ETCD_SNAPSHOT_COUNT };
        match template.snapshot_count() {
            Some(count) if count > safe => Some(format!("{at_risk}. Set options.snapshotCount to {safe} at most")),
            None if of_etcd > safe => Some(format!(
                "{at_risk}. Its next rollout brings safer defaults. To have one now, set options.snapshotCount to {safe}"
            )),
            Some(_) | None => None,
        }
    })
}

/// etcd's HTTP gateway dials its own gRPC port, and shows the server certificate there.
fn broken_gateway(situation: Situation) -> Option<String> {
    let why = situation.observed.credentials.installed.content.server_is_no_client.as_ref()?;
    if !situation.is_in_use(Side::Client) {
        return None;
    }
    Some(format!(
        "every call to etcd's HTTP gateway, which APISIX and Patroni use, fails: the gateway shows the server \
         certificate as a client's, and {why}. gRPC clients are not affected. Issue it with the usage clientAuth, \
         from a CA that signs clients"
    ))
}

/// A backup tool may bring the real data back only after GitOps has made an empty cluster.
fn unused_volumes(situation: Situation) -> Option<String> {
    let Situation { observed, ledger } = situation;
    let is_unrelated = |volume: &&Volume| {
        let Some(incarnation) = volume.object.incarnation_other_than(&ledger.incarnation) else {
            return false;
        };
        let is_accounted_for = ledger.parent() == Some(&incarnation) || observed.bar(&incarnation).is_some();
        volume.memo().is_some() && !volume.object.deleting && !is_accounted_for
    };
    let volume = &observed.volumes.values().find(is_unrelated)?.object;
    Some(format!(
        "{volume} holds the data of another cluster of this name. To run that one instead, delete the EtcdCluster and \
         create it again with spec.bootstrap.reuseVolumes set to \"{}\"",
        volume.incarnation()?
    ))
}

fn unused_approval(situation: Situation) -> Option<String> {
    let recovery = situation.spec().recovery.as_ref()?;
    let was_used = situation.ledger.parent().is_some_and(|parent| recovery.is_for(parent));
    if was_used || situation.is_about_to_start_again() {
        return None;
    }
    let is_for_rollback = recovery.rollback_approved_at(&situation.ledger.incarnation).is_some();
    let why = if is_for_rollback {
        "a rollback must be from a backup, and begin within two hours. Run `quorate restore` again"
    } else if situation.approval_to_recover().is_some() {
        "it is not the one that status offers for this outage"
    } else {
        "the cluster has not lost its quorum"
    };
    Some(format!("spec.recovery.approval \"{}\" has no effect, since {why}", recovery.approval))
}

fn unused_bootstrap(situation: Situation) -> Option<String> {
    let ledger = situation.ledger;
    let spec = situation.spec();
    let is_unused_restore = |source: &RestoreSource| {
        // That one is meant to stay in the manifest, for the day when it is needed.
        let is_optional = matches!(source, RestoreSource::Archive { optional: true, .. });
        !is_optional && !ledger.restoring && ledger.restored_from != Some(source.hash())
    };
    let names_other_volumes = spec.reuse_volumes.as_ref().is_some_and(|named| *named != ledger.incarnation);
    let field = if spec.restore.as_ref().is_some_and(is_unused_restore) {
        "restore"
    } else if names_other_volumes {
        "reuseVolumes"
    } else if spec.takes_over && ledger.members.iter().all(|member| member.origin.is_none()) {
        "adopt"
    } else {
        return None;
    };
    Some(format!("spec.bootstrap.{field} has no effect, since the cluster has members already. It can be removed"))
}
