//! What a rollback would do, and the spec.recovery that does it. Nothing here does any I/O.

use super::Backup;
use crate::backup::describe_data;
use crate::cluster::{shown, stalled};
use crate::output::usage;
use anyhow::{Result, bail};
use k8s_openapi::api::core::v1::LocalObjectReference;
use quorate_api::agent::Source;
use quorate_api::backup::{Recovery, RestoreSource};
use quorate_api::cluster_status::EtcdClusterStatus;
use quorate_core::Timestamp;
use quorate_core::model::{self, Incarnation, Restored};
use serde::Serialize;
use serde_json::json;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub cluster: String,
    /// The one that is given up.
    pub incarnation: Incarnation,
    pub quorum_lost: bool,
    pub restored: Restored,
    pub recovery: Recovery,
}

#[derive(Debug, PartialEq)]
pub enum Approval {
    Rollback(String),
    /// The operator has offered it, for the present outage.
    QuorumLost(String),
}

impl Approval {
    pub fn for_cluster(status: &EtcdClusterStatus, incarnation: &Incarnation, now: Timestamp) -> Result<Self> {
        if status.is_true("Available") {
            return Ok(Self::Rollback(model::Recovery::approval_to_roll_back(incarnation, now)));
        }
        let stalled = stalled(status);
        let outage = stalled.filter(|stalled| stalled.reason == "QuorumLost");
        if let Some(approval) = outage.and_then(|stalled| offered(&stalled.message, incarnation)) {
            return Ok(Self::QuorumLost(approval.into()));
        }
        let cause = stalled.or(status.condition("Available")).map_or("it has no status", |cause| &cause.message);
        bail!(
            "the cluster does not serve, so no safety snapshot can be taken, and the operator offers no recovery from a \
             lost quorum, which can take it a minute: {}",
            shown(cause)
        )
    }
}

/// The approval that the message of the condition Stalled tells a person to set.
fn offered<'a>(message: &'a str, incarnation: &Incarnation) -> Option<&'a str> {
    let approval = message.split_once("{approval: ")?.1.split_once(',')?.0;
    let since = approval.strip_prefix(incarnation.as_str())?.strip_prefix('-')?;
    if since.parse::<Timestamp>().is_ok() { Some(approval) } else { None }
}

/// The backup as spec.recovery names it.
pub fn recovery(backup: &Backup, approval: &Approval) -> Result<Recovery> {
    let mut from = RestoreSource::default();
    let mut pinned = None;
    match (&backup.snapshot, &backup.source) {
        (Some((name, _)), _) => from.snapshot_ref = Some(LocalObjectReference { name: name.clone() }),
        (None, Source::Archive { archive, target, .. }) => {
            from.archive = Some(archive.clone());
            pinned = Some(target.clone());
        }
        (None, Source::File { file, .. }) => {
            let can_be_named = (file.s3.is_some() || file.pvc.is_some()) && !file.path().ends_with(".age");
            if !can_be_named {
                return Err(usage(
                    "spec.recovery can name a file only in S3 or on a volume, and not an encrypted one: give its \
                     archive as --from, with --revision",
                ));
            }
            from.s3 = file.s3.clone();
            from.pvc = file.pvc.clone();
        }
    }
    let (Approval::Rollback(approval) | Approval::QuorumLost(approval)) = approval;
    Ok(Recovery { approval: approval.clone(), from_member: None, from_snapshot: Some(from), target: pinned })
}

impl Plan {
    pub fn text(&self, status: &EtcdClusterStatus) -> Result<String> {
        let Self { cluster, restored, .. } = self;
        let mut text = format!("{cluster} goes back to:\n{}\n{}\n\n", describe_data(restored), self.loss(status));
        let mut steps = if self.quorum_lost {
            vec!["checks the restore, before it stops anything"]
        } else {
            vec![
                "rehearses the whole restore in scratch space, while the cluster serves",
                "takes a safety snapshot, which retention never deletes",
            ]
        };
        steps.extend([
            "stops the members, so that no client is served until the next step is done",
            "restores one member as a new incarnation, with a new cluster ID and a higher revision",
            "adds the other members",
        ]);
        text += "The operator:\n";
        for (place, step) in steps.iter().enumerate() {
            text += &format!("  {}. {step}\n", place + 1);
        }
        text += "The old volumes are kept until you delete them.\n\n";
        text += if self.quorum_lost {
            "This does it. Its approval holds for the present outage, and works once:\n"
        } else {
            "This does it, if it is applied within two hours. Its approval works once:\n"
        };
        let manifest = serde_saphyr::to_string(&json!({"spec": {"recovery": self.recovery}}))?;
        Ok(text + &manifest.lines().map(|line| format!("  {}\n", shown(line))).collect::<String>())
    }

    fn loss(&self, status: &EtcdClusterStatus) -> String {
        let revision = self.restored.revision;
        let mut text = if self.restored.lineage.first() == Some(&self.incarnation) {
            let shipped = status.continuous_backup.as_ref().map_or(0, |log| log.to.revision.unsigned_abs());
            match shipped.saturating_sub(revision) {
                0 => format!("It gives up every write after revision {revision}."),
                count => format!("It gives up every write after revision {revision}: {count} revisions or more."),
            }
        } else {
            format!("It gives up all that the present incarnation, {}, holds and this data lacks.", self.incarnation)
        };
        if self.quorum_lost {
            text += " The quorum is lost, so there is no safety snapshot, and a survivor may have more data.";
        }
        text
    }
}
