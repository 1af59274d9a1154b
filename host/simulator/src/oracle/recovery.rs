//! A cluster starts again only when a person says so, from the data that they chose, and without its old members.

use super::{Moment, Verdict, insist};
use crate::world::{Data, World};
use quorate_core::model::{Ledger, Wait};
use quorate_core::report::Report;

pub(super) fn is_approved(world: &World, next: &Ledger) -> Verdict {
    if !world.starts_again(next) {
        return Ok(());
    }
    insist(world.recovery.approved.is_some(), || "the cluster was started again, and nobody had approved that".into())?;
    let Some(present) = world.recovery.rollback else { return Ok(()) };
    let is_saved = world.store.files.values().any(|file| file.data.includes(present));
    insist(is_saved, || "the cluster was rolled back, and had not been saved".into())
}

/// Judges the data that an agent is about to put on the founder's volume.
pub fn judge_restored_data(world: &World, founder: &str, data: Data, bump: u64) -> Verdict {
    insist(data.revision + bump > world.highest_revision, || "a restore took the revision back".into())?;
    let has_voted = world.machines.get(founder).is_some_and(|machine| machine.has_voted);
    insist(!has_voted, || format!("a restore overwrote the data of {founder}"))?;
    for name in &world.recovery.fenced {
        let is_running = world.machines.get(name).is_some_and(|machine| machine.process.is_some());
        insist(!is_running, || format!("data was restored while the old member {name} was running"))?;
    }
    let is_as_asked = world.recovery.expected.is_none_or(|expected| data.includes(expected));
    insist(is_as_asked, || "other data was restored than was asked for".into())
}

/// A disk of another etcd cluster holds data that a recovery has left behind, or is a copy from another namespace.
pub(super) fn starts_present_data(world: &World, member: &str) -> Verdict {
    let disk = world.machines.get(member).and_then(|machine| machine.disk.as_ref());
    let is_of_another_cluster =
        disk.is_some_and(|disk| disk.data.cluster != world.etcd.id) && world.recovery.fenced.contains(member);
    insist(!is_of_another_cluster, || format!("{member} was started on data that is not this cluster's any more"))
}

/// Whoever follows this advice loses writes, so it is never given while the cluster serves.
pub fn judge_advice(world: &World, then: &Moment, report: &Report) -> Verdict {
    let offers_recovery = report.waits.iter().any(|wait| matches!(wait, Wait::QuorumLost { .. }));
    let serves = then.serves && then.is_current(world) && world.serves();
    insist(!(offers_recovery && serves), || "recovery was offered while the cluster served".into())
}

/// From the moment when the data that takes the place of theirs is there.
pub(super) fn old_members_serve_nobody(world: &World) -> Verdict {
    if world.recovery.expected.is_some() || world.recovery.is_needed {
        return Ok(());
    }
    for name in &world.recovery.fenced {
        let gets_clients = world.api.pods.get(name).is_some_and(|pod| world.api.routes_clients_to(pod));
        insist(!gets_clients, || format!("the client Service selects the old member {name}"))?;
    }
    Ok(())
}
