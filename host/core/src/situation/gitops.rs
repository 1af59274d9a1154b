//! What a cluster needs and does not own, and so has nothing but annotations to keep a GitOps tool from pruning.

use super::Situation;
use crate::model::{Object, gitops, keys};

impl<'a> Situation<'a> {
    pub fn unowned_to_protect(self) -> impl Iterator<Item = &'a Object> {
        let observed = self.observed;
        let is_superseded = move |volume: &&Object| {
            volume.label(keys::CLUSTER) == Some(&self.names().cluster) && volume.label(keys::SUPERSEDED_BY).is_some()
        };
        let volumes = observed.volumes.values().map(|volume| &volume.object).filter(is_superseded);
        // There may be a thousand, and hardly ever one that is tracked. One that a user applied is theirs to prune.
        let snapshots = observed.snapshots.iter().filter(|snapshot| {
            let is_operators = snapshot.is_scheduled() || snapshot.object.incarnation().is_some();
            is_operators && gitops::is_tracked(&snapshot.object)
        });
        volumes.chain(snapshots.map(|snapshot| &snapshot.object)).chain(&observed.inherited_secrets)
    }
}
