//! Members and the operator never distrust each other, nothing expires, and the operator is never locked out.

use super::{Verdict, insist};
use crate::world::{PASSWORD_SET_BY_HAND, Process, World};
use quorate_core::Timestamp;
use quorate_core::model::{PeerMode, Pod};

/// Seconds that the operator gets to renew what expired while it was kept from working.
const TIME_TO_RENEW: u64 = 60;

/// Without any that an earlier cluster of this name has left on a node that is cut off.
fn processes(world: &World) -> impl Iterator<Item = (&String, &Process)> {
    let is_left_over = |pod: &Pod| pod.object.deleting && pod.object.created < world.api.cluster.object.created;
    let running = world.machines.iter().filter_map(|(name, machine)| Some((name, machine.process.as_ref()?)));
    running.filter(move |(name, _)| !world.api.pods.get(*name).is_some_and(is_left_over))
}

/// Every member, and the operator, shows the leaf that is installed. A member checks it against the CAs that it
/// started with.
pub(super) fn members_trust_each_other(world: &World) -> Verdict {
    if world.is_deleted() {
        return Ok(());
    }
    let installed = &world.api.credentials.installed.content;
    for (name, process) in processes(world) {
        for (side, trust) in &process.trust {
            let chain = installed.chains.get(side).ok_or_else(|| format!("{name} has lost its {side} certificates"))?;
            for (purpose, leaf) in &chain.leaves {
                let is_trusted = world.certificates.is_vouched_for(leaf, trust);
                insist(is_trusted, || format!("{name} does not trust the {purpose} certificate"))?;
            }
        }
        for (other, its_process) in processes(world) {
            let can_talk = can_dial(process.security.peer, its_process.security.peer);
            insist(can_talk, || format!("{name} cannot talk to {other}"))?;
        }
    }
    Ok(())
}

fn can_dial(from: PeerMode, to: PeerMode) -> bool {
    use PeerMode::{Auto, Dialing, Mutual, Plain, Presenting};
    match (from, to) {
        // These listen in plaintext.
        (_, Plain | Dialing) => true,
        // This one has nothing to dial with.
        (Plain, Mutual | Presenting | Auto) => false,
        // One that verifies its peers takes no certificate that a member has signed for itself.
        (Dialing | Mutual, Auto) | (Auto, Mutual) => false,
        (Dialing | Mutual | Presenting, Mutual | Presenting) | (Presenting, Auto) | (Auto, Presenting | Auto) => true,
    }
}

pub(super) fn nothing_expires(world: &World, unattended: Timestamp) -> Verdict {
    if world.now - unattended < TIME_TO_RENEW {
        return Ok(());
    }
    for (side, chain) in &world.api.credentials.installed.content.chains {
        for (purpose, leaf) in &chain.leaves {
            let is_used = || processes(world).any(|(_, process)| process.trust.contains_key(side));
            let fails = world.certificates.has_expired(leaf, world.now) && is_used();
            insist(!fails, || format!("the {purpose} certificate has expired"))?;
        }
    }
    Ok(())
}

pub(super) fn operator_can_log_in(world: &World) -> Verdict {
    let Some(password) = world.etcd.root_password else { return Ok(()) };
    if password == PASSWORD_SET_BY_HAND {
        return Ok(());
    }
    let recorded = world.api.credentials.installed.content.passwords;
    let known = [recorded.current.map(|(current, _)| current), recorded.next, world.manifest.password];
    insist(known.contains(&Some(password)) || world.is_deleted(), || "the operator has lost root's password".into())
}
