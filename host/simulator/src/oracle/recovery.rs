//! A cluster starts again only when a person says so, from the data that they chose, and without its old members.

use super::{Verdict, insist};
use crate::world::{Data, World};
use quorate_core::model::Ledger;

pub(super) fn is_approved(world: &World, next: &Ledger) -> Verdict {
    let is_allowed = !world.starts_again(next) || world.recovery.approved.is_some();
    insist(is_allowed, || "the cluster was started again, and nobody had approved that".into())
}

/// Judges the data that an agent is about to put on the founder's volume.
pub fn judge_restored_data(world: &World, founder: &str, data: Data) -> Verdict {
    let has_voted = world.machines.get(founder).is_some_and(|machine| machine.has_voted);
    insist(!has_voted, || format!("a restore overwrote the data of {founder}"))?;
    for name in &world.recovery.fenced {
        let is_running = world.machines.get(name).is_some_and(|machine| machine.process.is_some());
        insist(!is_running, || format!("data was restored while the old member {name} was running"))?;
    }
    let is_as_asked = world.recovery.expected.is_none_or(|expected| data.includes(expected));
    insist(is_as_asked, || "other data was restored than was asked for".into())
}

/// From the moment when the data that takes the place of theirs is there.
pub(super) fn old_members_serve_nobody(world: &World) -> Verdict {
    if world.recovery.expected.is_some() {
        return Ok(());
    }
    for name in &world.recovery.fenced {
        let gets_clients = world.api.pods.get(name).is_some_and(|pod| world.api.routes_clients_to(pod));
        insist(!gets_clients, || format!("the client Service selects the old member {name}"))?;
    }
    Ok(())
}
