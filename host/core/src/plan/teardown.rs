//! Deleting a cluster. This needs no etcd, no policy and no new object, so nothing can block it.

use super::Pass;
use crate::situation::Standing;
use crate::step::{Step, Write};

impl Pass<'_> {
    pub(super) fn tear_down(&mut self) {
        let situation = self.situation;
        let (seen, cluster) = (situation.seen, &situation.seen.cluster);
        if !cluster.finalizer {
            return;
        }
        let members =
            || seen.members.values().filter(|it| !situation.is_foreign(&it.object) || situation.is_fenced(&it.object));
        // The garbage collector may have finished orphaning before we look, leaving only its effect to go by.
        let objects = || members().map(|member| &member.object);
        let orphaned = objects().all(|member| member.owner.is_none())
            && objects().any(|member| situation.standing(member) == Standing::Orphan && !member.deleting);
        let mut writes = Vec::new();
        if !cluster.orphaning && !orphaned {
            let pods = seen.pods.values().map(|pod| &pod.object);
            // Until a takeover is finished, the source may still want its volumes.
            let asked = cluster.spec.delete_volumes && !situation.ledger.is_adopting();
            let unwanted = |bound: bool| asked || !situation.ledger.formed && !bound;
            let volumes = seen.volumes.values().filter(|it| !it.borrowed && unwanted(it.capacity.is_some()));
            let doomed = volumes.map(|volume| &volume.object).chain(pods).chain(objects());
            writes.extend(doomed.filter(|it| !it.deleting && !situation.is_foreign(it)).map(Write::delete));
        }
        if !writes.is_empty() {
            return self.propose(Step::new("delete the members", writes));
        }
        let held = members().filter(|member| member.finalizer);
        let writes = held.map(|member| Write::ReleaseMember(member.object.clone())).chain([Write::ReleaseCluster]);
        self.propose(Step::new("release the cluster", writes));
    }
}
