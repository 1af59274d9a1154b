//! No backup that someone counts on is deleted, and no file is left that nothing accounts for.

use super::{Moment, Verdict, insist};
use crate::world::World;
use quorate_core::model::{AgentTask, LogCut, Request, Snapshot, SnapshotPhase, keys};

/// Seconds for which a full database may be left so, for the sake of its log.
const SHIPPING_TIME: u64 = 60;

pub(super) fn judge_task(world: &World, then: &Moment, task: &AgentTask) -> Verdict {
    let AgentTask::Prune { destination, path, log, .. } = task else { return Ok(()) };
    let uri = destination.join(path).uri();
    let is_stored_there = |snapshot: &&Snapshot| snapshot.artifact.as_ref().is_some_and(|file| file.uri == uri);
    for snapshot in world.api.snapshots.values().filter(is_stored_there) {
        let name = &snapshot.object.name;
        insist(is_scheduled(snapshot), || format!("the manual snapshot {name} was pruned"))?;
        let Some(file) = world.store.file_of(snapshot) else { continue };
        let is_anothers =
            then.is_current(world) && world.ledger().is_some_and(|own| own.incarnation != file.incarnation);
        insist(!is_anothers, || format!("{name} was pruned by another incarnation"))?;
        insist(is_outlived(world, snapshot), || format!("{name} was pruned, and was to be retained"))?;
    }
    log.iter().try_for_each(|log| keeps_chains(world, log))
}

fn keeps_chains(world: &World, cut: &LogCut) -> Verdict {
    for snapshot in world.api.snapshots.values().filter(|snapshot| is_scheduled(snapshot)) {
        let Some(file) = world.store.file_of(snapshot) else { continue };
        let loses_its_chain = file.incarnation == cut.incarnation && file.data.revision < cut.through;
        let name = &snapshot.object.name;
        insist(!loses_its_chain || is_outlived(world, snapshot), || format!("the log after {name} was pruned"))?;
    }
    Ok(())
}

pub(super) fn judge_request(world: &World, then: &Moment, via: &str, request: &Request) -> Verdict {
    if !then.is_current(world) {
        return Ok(());
    }
    if *request == Request::Defragment {
        let is_streaming = world.agents.streams().any(|member| member == via);
        return insist(!is_streaming, || format!("{via} was defragmented while it streamed a snapshot"));
    }
    let (Request::Compact { revision }, Some(ledger)) = (request, world.ledger()) else { return Ok(()) };
    let is_continuous = world.manifest.continuous && world.manifest.retention.is_some();
    // The log begins after the first snapshot, so there is none until something has been written since.
    let first_snapshot = world.store.newest_file(&ledger.incarnation).map(|(_, file)| file.data.revision);
    let is_shipped = world.store.end_of_log(&ledger.incarnation).or(first_snapshot) >= Some(*revision);
    let has_waited = world.etcd.full_since.is_none_or(|since| world.now >= since + SHIPPING_TIME);
    insist(!is_continuous || is_shipped || has_waited, || "history was compacted before it was shipped".into())
}

/// An agent whose EtcdSnapshot has gone runs on until the garbage collector deletes it.
pub(super) fn one_stream_at_a_time(world: &World) -> Verdict {
    let started = world.api.snapshots.values().filter(|snapshot| snapshot.phase == SnapshotPhase::Started).count();
    insist(world.agents.streams().count().min(started) <= 1, || "several snapshots were streamed at once".into())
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

pub(super) fn is_for_a_slot(snapshot: &Snapshot) -> bool {
    snapshot.object.label(keys::SCHEDULED) == Some("true")
}

/// Whether it is a scheduled one, and its own incarnation has stored as many newer ones, reaching as far back, as the
/// user has ever been content with.
fn is_outlived(world: &World, snapshot: &Snapshot) -> bool {
    let Some(artifact) = &snapshot.artifact else { return false };
    let is_newer_backup = |other: &&Snapshot| {
        let Some(file) = world.store.file_of(other) else { return false };
        let is_newer =
            file.data.revision.cast_signed() >= artifact.revision && other.object.name != snapshot.object.name;
        is_for_a_slot(other) && artifact.incarnation.as_ref() == Some(&file.incarnation) && is_newer
    };
    let newer: Vec<_> = world.api.snapshots.values().filter(is_newer_backup).collect();
    let are_enough = world.manifest.least_retention.is_some_and(|retention| newer.len() >= retention);
    let reach_back = newer.iter().any(|other| world.now - other.taken() >= world.manifest.least_retain_for);
    is_scheduled(snapshot) && are_enough && reach_back
}
