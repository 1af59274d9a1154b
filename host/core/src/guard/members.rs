//! The rules for writes to a member's objects.

use super::{Check, Review, Verdict};
use crate::model::{
    Action, Boot, Incarnation, Kind, Marks, Member, MetadataPatch, Object, Phase, PodOrder, Role, gitops, keys,
};
use crate::situation::Stop;

impl Review<'_> {
    /// Adoption is the one way in.
    pub(super) fn ours(self, object: &Object) -> Verdict {
        let is_ours = !self.situation.is_foreign(object);
        self.require(Check::ObjectIsOurs, is_ours, format_args!("{object} is not this cluster's"))
    }

    /// The operator's finalizer keeps a deleted object from taking a Pod along.
    pub(super) fn release(self, object: &Object) -> Verdict {
        let cluster = &self.situation.observed.cluster;
        if self.situation.is_fenced(object) {
            return Ok(());
        }
        if object.kind == Kind::Member && !cluster.gone {
            self.ours(object)?;
        }
        let goes_with_cluster = cluster.is_deleting() && !cluster.gone;
        let why = format_args!("{object} is not being deleted");
        self.require(Check::OnlyDeletedAreReleased, object.deleting || goes_with_cluster, why)
    }

    pub(super) fn configure(self, boot: &Boot) -> Verdict {
        let may_form = !self.situation.ledger.formed;
        self.require(Check::PermissionToFormStaysSpent, boot.existing || may_form, "permission to form is spent")
    }

    pub(super) fn take_back(self, object: &Object) -> Verdict {
        let why = format_args!("{object} is not the cluster's to take");
        self.require(Check::TakesBackOnlyItsOwn, self.situation.may_take_back(object), why)
    }

    /// A volume that is so marked is never started again.
    pub(super) fn supersede(self, object: &Object, by: &Incarnation) -> Verdict {
        let volume = self.situation.observed.volumes.get(&object.name);
        let is_earlier = volume.is_some_and(|volume| self.situation.supersedes(volume));
        let why = format_args!("no later data has taken the place of {object}");
        self.require(Check::OnlyEarlierAreSuperseded, is_earlier && *by == self.situation.ledger.incarnation, why)
    }

    pub(super) fn create_member(self, name: &str) -> Verdict {
        let is_recorded = self.situation.ledger.member(name).is_some();
        self.require(Check::MemberIsRecorded, is_recorded, format_args!("the ledger must record {name} first"))
    }

    pub(super) fn create_volume(self, member: &str) -> Verdict {
        let is_blank = self.situation.ledger.member(member).is_some_and(Member::is_blank);
        self.require(Check::EmptyVolumeOnlyForBlankMember, is_blank, "a known member is never given an empty volume")
    }

    pub(super) fn create_pod(self, order: &PodOrder) -> Verdict {
        let ledger = self.situation.ledger;
        let member = ledger.member(&order.member);
        let is_recorded_template = member.is_some_and(|member| member.template == order.hash);
        let is_as_recorded = is_recorded_template && order.data == ledger.data_path(&order.member);
        let why = "a Pod has the template and the data that the ledger records";
        self.require(Check::PodIsAsRecorded, is_as_recorded, why)?;

        let is_safe = member.is_none_or(|member| !member.started || self.situation.is_sealed(member));
        let why = "a member that has run must be unable to start on an empty disk";
        self.require(Check::PodCannotStartBlank, is_safe, why)?;

        let has_volume = member.is_none_or(|member| self.situation.data_volume(member).is_some());
        let why = format_args!("{} is not the volume of {}", order.data.claim, order.member);
        self.require(Check::PodHasItsOwnVolume, has_volume || ledger.goal.storage.memory, why)?;
        if order.serving { self.serve(&order.member) } else { Ok(()) }
    }

    /// The action has been judged, and the write matches it.
    pub(super) fn adopt(self, object: &Object, marks: &Marks) -> Verdict {
        let is_unproven = object.incarnation().is_none() && !self.situation.is_from_source(object);
        let is_someone_elses = object.kind == Kind::Volume && is_unproven && self.step.action() == Some(&Action::Adopt);
        let why = format_args!("{object} must be marked as borrowed, since nothing proves that it is this cluster's");
        self.require(Check::UnprovenVolumeIsBorrowed, !is_someone_elses || marks.borrowed, why)
    }

    pub(super) fn disown(self, object: &Object) -> Verdict {
        self.ours(object)?;
        let holder = self.situation.member_object(object.member().unwrap_or_default());
        let is_spared = object.kind == Kind::Pod && holder.is_some_and(|holder| holder.deleting);
        let is_judged = self.step.action().is_some();
        let why = format_args!("no action gives up {object}");
        self.require(Check::OnlySparedPodsAreDisowned, is_judged || is_spared, why)
    }

    pub(super) fn serve(self, name: &str) -> Verdict {
        let member = self.situation.ledger.member(name);
        let may_serve = member.is_some_and(|member| member.role == Role::Voter && self.situation.is_sealed(member));
        let why = format_args!("{name} is not a voter that is unable to start on an empty disk");
        self.require(Check::OnlySealedVotersServe, may_serve, why)
    }

    pub(super) fn grow(self, object: &Object, bytes: u64) -> Verdict {
        self.ours(object)?;
        let volume = self.situation.observed.volumes.get(&object.name);
        let grows = volume.is_some_and(|volume| bytes > volume.capacity.unwrap_or(volume.requested));
        self.require(Check::VolumeOnlyGrows, grows, format_args!("{object} would not grow"))
    }

    pub(super) fn relabel(self, object: &Object, patch: &MetadataPatch) -> Verdict {
        let protection = MetadataPatch { annotations: gitops::missing_protection(object), ..MetadataPatch::default() };
        if *patch == protection && self.situation.unowned_to_protect().any(|unowned| unowned.uid == object.uid) {
            return Ok(());
        }
        self.ours(object)?;
        let cluster = &self.situation.names().cluster;
        let label_is_harmless = |(key, value): (&String, &Option<String>)| {
            !key.starts_with(keys::PREFIX) || (key == keys::CLUSTER && value.as_ref() == Some(cluster))
        };
        let annotation_is_harmless = |key: &String| {
            !key.starts_with(keys::PREFIX)
                || [keys::ADDED_KEYS, keys::CERTIFICATES, keys::SETTINGS].contains(&key.as_str())
        };
        let keys_are_harmless =
            patch.labels.iter().all(label_is_harmless) && patch.annotations.keys().all(annotation_is_harmless);
        let keeps_owners = patch.owners.is_none() && patch.finalizers.is_none();
        let why = format_args!("it would change what says whose {object} is");
        self.require(Check::RelabelLeavesIdentity, keys_are_harmless && keeps_owners, why)
    }

    pub(super) fn delete(self, object: &Object) -> Verdict {
        if self.situation.is_fenced(object) {
            return Ok(());
        }
        self.ours(object)?;
        if object.kind == Kind::Volume {
            let why = "its member is not confirmed removed from a quorate cluster";
            return self.require(Check::DeletedVolumeIsUnneeded, self.is_volume_unneeded(object), why);
        }
        if let Some(Action::Restart(member)) = self.step.action() {
            let may_race_a_drain = self.situation.way_to_stop(self.view(), member) != Stop::Delete;
            let is_its_pod = object.kind == Kind::Pod && object.name == *member;
            let why = "only an eviction keeps a drain from taking another member at the same moment";
            self.require(Check::RestartSharesTheBudget, !(is_its_pod && may_race_a_drain), why)?;
        }
        let is_judged_restart = self.step.action().is_some();
        let cluster_is_deleted = self.situation.observed.cluster.is_deleting();
        let may_stop =
            is_judged_restart || cluster_is_deleted || self.is_of_removed_member(object) || self.is_idle_pod(object);
        self.require(Check::StoppedIsNotNeeded, may_stop, format_args!("{object} is needed"))
    }

    fn is_of_removed_member(self, object: &Object) -> bool {
        let member = object.member().and_then(|name| self.situation.ledger.member(name));
        member.is_some_and(|member| member.role == Role::Removed)
    }

    fn is_volume_unneeded(self, object: &Object) -> bool {
        let cluster = &self.situation.observed.cluster;
        let Some(volume) = self.situation.observed.volumes.get(&object.name) else { return false };
        let never_used = !self.situation.ledger.formed && !volume.is_bound();
        let removal_is_confirmed = self.is_of_removed_member(object) && self.situation.membership().is_some();
        let user_asked = cluster.is_deleting() && cluster.spec.delete_volumes;
        !volume.is_borrowed() && (never_used || removal_is_confirmed || user_asked)
    }

    fn is_idle_pod(self, object: &Object) -> bool {
        let ledger = self.situation.ledger;
        let Some(pod) = self.situation.pod(&object.name).filter(|pod| pod.object.uid == object.uid) else {
            return false;
        };
        let cluster_is_stopping = ledger.goal.replicas == 0;
        let never_ran = !ledger.formed && pod.phase != Phase::Running;
        pod.phase == Phase::Finished || cluster_is_stopping || never_ran
    }
}
