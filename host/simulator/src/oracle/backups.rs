//! No backup that someone counts on is deleted, and no file is left that nothing accounts for.

use super::{Verdict, insist};
use crate::world::World;
use quorate_core::model::{Snapshot, SnapshotPhase, keys};

pub(super) fn may_be_pruned(world: &World, path: &str) -> Verdict {
    let is_stored_there = |snapshot: &&Snapshot| snapshot.artifact.as_ref().is_some_and(|file| file.uri == path);
    for snapshot in world.api.snapshots.values().filter(is_stored_there) {
        let name = &snapshot.object.name;
        insist(is_scheduled(snapshot), || format!("the manual snapshot {name} was pruned"))?;
        insist(is_outlived(world, snapshot), || format!("{name} was pruned, and was to be retained"))?;
    }
    Ok(())
}

pub(super) fn leaves_no_file_behind(world: &World, name: &str) -> Verdict {
    let Some(snapshot) = world.api.snapshots.get(name) else { return Ok(()) };
    insist(is_scheduled(snapshot), || format!("the manual snapshot {name} was deleted"))?;
    insist(world.store.file_of(snapshot).is_none(), || format!("{name} was deleted before its file"))
}

/// The file of one that is being pruned goes a moment before the object does.
pub(super) fn complete_snapshots_have_files(world: &World) -> Verdict {
    for snapshot in world.api.snapshots.values().filter(|snapshot| snapshot.phase == SnapshotPhase::Complete) {
        let name = &snapshot.object.name;
        let recorded = snapshot.artifact.as_ref().map(|artifact| &artifact.checksum);
        match world.store.file_of(snapshot) {
            Some(file) => insist(recorded == Some(&file.checksum()), || format!("the file of {name} was replaced"))?,
            None => insist(is_outlived(world, snapshot), || format!("{name} is Complete, and has no file"))?,
        }
    }
    Ok(())
}

pub(super) fn is_scheduled(snapshot: &Snapshot) -> bool {
    snapshot.object.metadata.labels.contains_key(keys::SCHEDULED)
}

/// Whether it is a scheduled one, and as many newer ones are stored as the user has ever been content with.
fn is_outlived(world: &World, snapshot: &Snapshot) -> bool {
    let is_newer_backup = |other: &&Snapshot| {
        is_scheduled(other) && other.object.created > snapshot.object.created && world.store.file_of(other).is_some()
    };
    let newer = world.api.snapshots.values().filter(is_newer_backup).count();
    is_scheduled(snapshot) && world.manifest.least_retention.is_some_and(|retention| newer >= retention)
}
