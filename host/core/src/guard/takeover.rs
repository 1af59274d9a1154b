//! The rule for deleting a source's own objects.

use super::{Check, Review, Verdict};
use crate::model::{Member, SourceObject};

impl Review<'_> {
    pub(super) fn delete_source_object(self, object: &SourceObject) -> Verdict {
        let situation = self.situation;
        let ledger = situation.ledger;
        let reference = &object.reference;
        // By UID: one that has been made again since is someone's new object.
        let is_listed = ledger.source.as_ref().is_some_and(|source| source.to_delete.contains(reference));
        let why = format_args!("{} {} is not of a takeover that is under way", reference.kind, reference.name);
        self.require(Check::SourceObjectIsListed, is_listed && ledger.is_taking_over(), why)?;

        let holds_its_own = |member: &Member| {
            let pod = situation.observed.pods.get(&member.name).map(|pod| &pod.object);
            let volume = situation.observed.volume_of(&member.name).map(|volume| &volume.object);
            pod.into_iter().chain(volume).all(|object| situation.is_own(object))
        };
        let members_are_own = ledger.remaining_members().all(holds_its_own);
        let rest_is_own = situation.observed.shared_objects().all(|object| situation.is_own(object));
        let why = "the source still holds objects that are needed";
        self.require(Check::EverythingIsTakenOver, members_are_own && rest_is_own, why)
    }
}
