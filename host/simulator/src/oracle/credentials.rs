//! Members and the operator never distrust each other, nothing expires, and the operator is never locked out.

use super::{Verdict, insist};
use crate::world::{Issuer, PASSWORD_SET_BY_HAND, Process, World};
use quorate_core::Timestamp;
use quorate_core::model::{PeerMode, Pod, Purpose, Side};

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

/// Whether the operator keeps the applications' Secret, has a certificate for them, and has time to be careful.
pub fn applications_are_owed_access(world: &World) -> bool {
    let installed = &world.api.credentials.installed.content;
    let mut all = installed.chains.values().flat_map(|chain| chain.leaves.values().chain(chain.trust.values()));
    let is_urgent = all.any(|certificate| certificate.is_running_out(world.now));
    let is_kept = world.manifest.client_tls && world.api.credentials.published.object.is_some();
    let is_served = processes(world).any(|(_, process)| process.trust.contains_key(&Side::Client));
    let has_theirs = installed.leaves().any(|(purpose, _)| *purpose == Purpose::Application);
    is_kept && world.manifest.issuer != Issuer::Secret && is_served && has_theirs && !is_urgent
}

/// With what their Secret holds now, to each member that runs and to any that starts.
pub fn applications_can_connect(world: &World) -> bool {
    let credentials = &world.api.credentials;
    let chains = &credentials.installed.content.chains;
    let Some(published) = &credentials.published.content else { return false };
    let Some(theirs) = published.certificate.as_ref().and_then(|leaf| world.certificates.find(leaf)) else {
        return false;
    };
    let to_be_loaded = chains.get(&Side::Client).map(|chain| chain.trust.keys().cloned().collect());
    let loaded = processes(world).filter_map(|(_, process)| process.trust.get(&Side::Client));
    let mut presented = chains.get(&Side::Server).into_iter().flat_map(|chain| chain.leaves.values());
    loaded.chain(&to_be_loaded).all(|trust| world.certificates.is_vouched_for(theirs, trust))
        && presented.all(|leaf| world.certificates.is_vouched_for(leaf, &published.trust))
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
