//! Deleting a cluster. This needs no etcd, no policy and no new object, so nothing can block it.

use super::Draft;
use crate::model::{Kind, ORPHAN, Object, Step, Write};
use crate::situation::{Situation, Standing};

impl Draft<'_> {
    pub(super) fn tear_down(&mut self) {
        let situation = self.situation;
        let cluster = &situation.observed.cluster.object;
        if !cluster.is_protected() {
            return;
        }
        let is_ours = |object: &&Object| !situation.is_foreign(object) || situation.is_fenced(object);
        let members: Vec<_> = situation.observed.members.values().filter(is_ours).collect();
        // The garbage collector may have finished orphaning before we look, leaving only its effect to go by.
        let was_orphaned = members.iter().all(|member| !member.has_controller())
            && members.iter().any(|member| situation.standing(member) == Standing::Orphan && !member.deleting);
        if !cluster.has_finalizer(ORPHAN) && !was_orphaned && !self.is_released() {
            let deletions = deletions(situation);
            if !deletions.is_empty() {
                return self.propose(Step::upkeep("delete the members", deletions));
            }
        }
        let held = members.into_iter().filter(|member| member.is_protected());
        let mut writes: Vec<_> = held.cloned().map(Write::ReleaseMember).collect();
        writes.push(Write::ReleaseCluster(cluster.clone()));
        self.propose(Step::upkeep("release the cluster", writes));
    }

    /// Lets deleted members go whose cluster is gone. Others stay as they are: a restore may be about to bring it back.
    pub(super) fn release_strays(&mut self) {
        for member in self.situation.observed.members.values() {
            if member.deleting && member.is_protected() {
                self.propose(Step::upkeep(format!("release {member}"), [Write::ReleaseMember(member.clone())]));
            }
        }
    }
}

fn deletions(situation: Situation) -> Vec<Write> {
    let Situation { observed, ledger } = situation;
    // Until a takeover is finished, the source may still want its volumes.
    let all_volumes_go = situation.spec().delete_volumes && !ledger.is_taking_over();
    let mut doomed = Vec::new();
    for volume in observed.volumes.values().filter(|volume| !volume.is_borrowed()) {
        let never_used = !ledger.formed && !volume.is_bound();
        if all_volumes_go || never_used {
            doomed.push(&volume.object);
        }
    }
    doomed.extend(observed.pods.values().map(|pod| &pod.object));
    doomed.extend(observed.members.values());
    doomed.extend(ownerless_shared_objects(situation));
    doomed.into_iter().filter(|object| !object.deleting && !situation.is_foreign(object)).map(Write::delete).collect()
}

/// The garbage collector will not take these. The ConfigMap comes last, since it may have the only copy of the ledger.
fn ownerless_shared_objects(situation: Situation<'_>) -> Vec<&Object> {
    let Situation { observed, ledger } = situation;
    // With no member to go by, they may have been orphaned on purpose.
    let has_a_member = observed.members.values().any(|member| !situation.is_foreign(member));
    if !has_a_member || ledger.is_taking_over() {
        return Vec::new();
    }
    let mut ownerless: Vec<_> =
        observed.shared_objects().filter(|object| situation.standing(object) == Standing::Orphan).collect();
    ownerless.sort_by_key(|object| object.kind == Kind::ConfigMap);
    ownerless
}
