//! The rules for founding a cluster on a backup, and for giving one up for a backup.

use super::{Check, Review, Verdict};
use crate::model::{Ledger, PodOrder, Recovery, RestoreSource};
use crate::situation::CheckResult;

impl Review<'_> {
    /// An empty cluster in the place of a restored one would look well, and be written to.
    pub(super) fn found_on_backup(self, first: &Ledger) -> Verdict {
        let Some(source) = &self.situation.spec().restore else { return Ok(()) };
        let is_new = first.incarnation == self.situation.observed.surroundings.unused_incarnation;
        let starts_empty = is_new && !first.restoring && !first.formed;
        let is_optional = matches!(source, RestoreSource::Archive { optional: true, .. });
        let may_start_empty = is_optional && self.situation.check_result() == Some(CheckResult::Empty);
        let why = "the spec asks for a restore, and its archive is not known to be empty";
        self.require(Check::StartsEmptyOnlyIfArchiveIs, !starts_empty || may_start_empty, why)
    }

    pub(super) fn give_up_for_backup(self) -> Verdict {
        let situation = self.situation;
        let is_from_backup = situation.spec().recovery.as_ref().and_then(Recovery::backup).is_some();
        let is_checked = matches!(situation.check_result(), Some(CheckResult::Found(_)));
        self.require(Check::BackupIsCheckedFirst, !is_from_backup || is_checked, "the backup has not been checked")?;
        let is_saved = situation.safety_snapshots().iter().any(|snapshot| snapshot.is_complete());
        let why = "the cluster as it is has not been saved";
        self.require(Check::RollbackIsSavedFirst, !situation.is_rollback_approved() || is_saved, why)
    }

    pub(super) fn restore(self, founder: &PodOrder) -> Verdict {
        let ledger = self.situation.ledger;
        let has_no_data = ledger.restoring && !ledger.formed;
        let is_founders_folder =
            ledger.member(&founder.member).is_some() && founder.data == ledger.data_path(&founder.member);
        let why = "data is restored only into a cluster that has none";
        self.require(Check::RestoresOnlyIntoEmptyCluster, has_no_data && is_founders_folder, why)?;
        let why = "an old member may still be running";
        self.require(Check::RestoresOnlyOnceFenced, !self.situation.has_unfenced_pods(), why)
    }
}
