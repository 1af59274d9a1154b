//! Taking over a source changes none of its members, and its own objects go last.

use super::{Verdict, insist};
use crate::world::World;

/// For a write that restarts a member or asks something of etcd.
pub(super) fn changes_no_member(world: &World) -> Verdict {
    let is_over = world.api.source_objects.is_empty() || world.source_has_returned;
    insist(is_over, || "a member was changed before the takeover was finished".into())
}

/// For a write that lets one of the source's own objects go.
pub(super) fn is_finished(world: &World) -> Verdict {
    for object in world.api.objects() {
        let Some(owner) = &object.metadata.controller else { continue };
        let depends_on_source = world.api.source_objects.iter().any(|source| source.reference.uid == owner.uid);
        insist(!depends_on_source, || format!("the source was deleted while {object} depended on it"))?;
    }
    Ok(())
}
