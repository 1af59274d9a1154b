//! Whether a perfect operator, and a user who follows its advice, could still converge after an event.
//!
//! Destroying all the data proves nothing, and neither does a spec that admission would have refused.

use crate::Simulation;
use crate::world::{Fault, World};
use quorate_core::model::Volume;

pub(super) fn is_survivable(line: &str, simulation: &Simulation) -> bool {
    let world = &*simulation.world();
    let manifest = &world.manifest;
    let in_memory = manifest.storage.memory;
    let is_restoring = !world.to_recreate.is_empty() || world.recovery.expected.is_some();
    let is_calm = world.etcd.has_served() && !is_restoring && !world.recovery.is_needed && !simulation.is_frozen();
    let is_adopted = !world.source_members.is_empty();
    // Nothing makes the source's Pods again, since its operator has been stopped.
    let source_is_on_its_own = is_adopted && world.ledger().is_none();
    let has_doomed_volume = |name: &str| world.volume_of(name).is_some_and(is_doomed);
    let owns_config = world.api.config_map.as_ref().is_some_and(|map| map.object.is_owned_by(world.api.cluster.uid()));
    let members_are_owned = world.api.members.values().all(|member| member.has_controller());
    let can_lose_ledger_and_copy = || {
        let has_one_template = world.ledger().is_some_and(|ledger| ledger.templates.len() == 1);
        is_calm && !in_memory && !is_adopted && has_one_template && manifest.flaw.is_none() && members_are_owned
    };

    let words: Vec<_> = line.split_whitespace().collect();
    match words[..] {
        ["cluster" | "create" | "adopt" | "recreate" | "run" | "sleep" | "wait" | "recover" | "heal", ..] => true,
        ["crash" | "lose-reply" | "freeze" | "stale" | "tear", ..] => true,
        _ if world.is_deleted() => false,
        ["delete" | "finish" | "lose" | "wipe" | "corrupt" | "tamper", ..] if source_is_on_its_own => false,

        ["lose", "all"] => is_calm && has_manual_backup(world),
        ["lose", "majority"] => is_calm && (has_manual_backup(world) || has_survivor(world)),
        ["approve", ..] => world.recovery.is_needed,
        ["lose" | "wipe" | "corrupt", name] | ["delete", "volume", name] => is_calm && can_spare(world, name),
        ["finish", name] | ["delete", "pod", name] if in_memory || has_doomed_volume(name) => {
            is_calm && can_spare(world, name)
        }
        ["restore", ..] => {
            let pods_keep_data = !in_memory && !world.api.pods.keys().any(|name| has_doomed_volume(name));
            // With no owners left and an old ledger, it takes a person to say which volumes to start.
            let has_ledger = world.ledger().is_some() && world.has_current_ledger();
            is_calm && has_ledger && pods_keep_data && world.api.source_objects.is_empty()
        }
        // With the ledger and its copy both gone, the templates that members run are known nowhere.
        ["garble", "ledger"] => {
            world.ledger().is_some() && world.has_current_copy() && world.to_recreate.is_empty() && owns_config
        }
        ["delete" | "put-back", "ledger"] => (world.has_current_copy() && owns_config) || can_lose_ledger_and_copy(),
        ["delete" | "overwrite", "config"] if !world.has_current_ledger() => false,
        ["overwrite", "config"] => {
            is_calm && world.ledger().is_some_and(|ledger| ledger.cluster_id.is_some() && !ledger.is_taking_over())
        }
        ["renew", "for", "members"] => is_calm && world.shortfall().is_none(),
        ["copy", ..] => is_calm && !in_memory && world.shortfall().is_none(),
        ["lock-out" | "unlock" | "fill" | "hold" | "renew", ..] if source_is_on_its_own => false,
        // A restore needs the password as it was then, and this user keeps only the latest.
        ["lock-out"] if has_manual_backup(world) && manifest.password.is_some() => false,
        ["lock-out" | "unlock"] => {
            let is_rotating = world.api.credentials.installed.content.passwords.next.is_some();
            is_calm && !is_rotating && world.api.source_objects.is_empty()
        }
        ["fill", "disks"] => is_calm && world.api.volumes.values().all(|volume| volume.expandable),
        ["delete", "cluster"] => {
            // With no ledger to say which volumes are the cluster's, all of them are kept.
            let has_ledger = world.ledger().is_some() && (world.has_current_ledger() || world.has_current_copy());
            // A later cluster has no right to a ConfigMap that is someone else's by then.
            let config_is_taken =
                !owns_config && world.api.config_map.as_ref().is_some_and(|map| map.object.has_controller());
            // Members that a backup tool has left with no owner look orphaned on purpose, and are left running.
            is_calm && has_ledger && members_are_owned && !config_is_taken
        }
        ["plant", "volume", ..] => !in_memory,
        ["plant", ..] => world.to_recreate.is_empty(),

        // etcd takes no condition on a password, so the frozen operator could turn authentication on again.
        ["edit", "password=none"] => !simulation.is_frozen(),
        ["edit", "replicas=0"] => !in_memory && world.etcd.has_served(),
        ["edit", "replicas=1"] => manifest.room_for_spare,
        ["edit", "class=expandable" | "class=missing" | "class=local"] => !in_memory,
        ["edit", "paused=true"] => !manifest.has_short_lived_certificates(),
        ["edit", field] if field.starts_with("version") => world.ledger().is_some_and(|ledger| ledger.formed),
        _ => true,
    }
}

fn is_doomed(volume: &Volume) -> bool {
    volume.object.deleting
}

/// Whether the member has its data and its node, and is not about to lose them.
fn is_intact(world: &World, name: &str) -> bool {
    let keeps_storage = if world.manifest.storage.memory {
        world.staying_pod(name).is_some()
    } else {
        world.volume_of(name).is_some_and(|volume| !is_doomed(volume))
    };
    let has_data = world
        .machines
        .get(name)
        .is_some_and(|machine| machine.has_voted && machine.sound_disk().is_some() && !machine.has(Fault::Lost));
    keeps_storage && has_data
}

fn voters(world: &World) -> impl Iterator<Item = &str> {
    world.etcd.raft.voters().map(|peer| world.name_of(peer.id))
}

/// Whether a majority of voters would be intact without this member.
fn can_spare(world: &World, member: &str) -> bool {
    let others = voters(world).filter(|name| *name != member && is_intact(world, name));
    2 * others.count() > voters(world).count()
}

/// Whether a minority is left when a majority is lost, and any of it would do to start again from.
fn has_survivor(world: &World) -> bool {
    voters(world).count() >= 3 && world.api.members.keys().all(|name| is_intact(world, name))
}

/// One that nothing prunes.
fn has_manual_backup(world: &World) -> bool {
    world.api.snapshots.values().any(|snapshot| !snapshot.is_scheduled() && world.store.file_of(snapshot).is_some())
}
