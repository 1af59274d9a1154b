//! What clients find under the names that they know.

use super::{Verdict, insist};
use crate::world::{CLUSTER, World};
use quorate_core::model::{Aliases, Field};
use std::collections::BTreeSet;

/// A name that led to both a member and a Service would have that member's peers dial the Service.
pub(super) fn takes_no_members_name(world: &World, aliases: &Aliases) -> Verdict {
    let Some(incarnation) = world.ledger().map(|ledger| &ledger.incarnation) else { return Ok(()) };
    for name in &aliases.hostnames {
        let runs_here = world.api.pods.get(name).is_some_and(|pod| pod.object.is_of(incarnation));
        let host = format!("//{name}.{}.", aliases.service);
        let is_listed = world.etcd.raft.peers.iter().any(|peer| peer.url.contains(&host));
        insist(!(runs_here && is_listed), || format!("the name of the member {name} was made an alias"))?;
    }
    Ok(())
}

/// Each lasting name leads to its own member or to voters, and no alias leads anywhere else.
pub(super) fn names_last(world: &World) -> Verdict {
    let api = &world.api;
    let is_voter = |name: &str| world.peer_of(name).is_some_and(|peer| !peer.learner);
    let slices: Vec<_> = api.alias_slices.values().filter_map(|slice| slice.aliases.as_ref()).collect();
    for aliases in &slices {
        let reached: Vec<_> = api.behind(aliases.address).collect();
        let reaches_voters = !reached.is_empty() && reached.iter().all(|pod| is_voter(&pod.object.name));
        insist(reaches_voters, || format!("{} does not lead to voters", aliases.address))?;
        let is_published = api.services.get(&aliases.service).is_some_and(|service| service.routing.headless);
        insist(is_published, || format!("the aliases under {} do not resolve", aliases.service))?;
        takes_no_members_name(world, aliases)?;
    }
    // A ledger that was rebuilt from the volumes cannot know of the source's members that had gone by then.
    let remembers_source = world.ledger().is_some_and(|ledger| ledger.source.is_some());
    let adopted = if remembers_source { world.source_members.clone() } else { BTreeSet::new() };
    let numbered = (0..world.manifest.replicas).map(|number| format!("{CLUSTER}-{number}"));
    for name in numbered.chain(adopted).filter(|name| !is_voter(name)) {
        let families = slices.iter().filter(|aliases| aliases.hostnames.contains(&name)).count();
        insist(families == 2, || format!("{name} resolves in {families} of 2 families"))?;
    }
    Ok(())
}

pub(super) fn is_as_asked(world: &World) -> Verdict {
    let asked = &world.manifest.network;
    insist(world.api.network_policy.is_some() == asked.has_policy, || "the NetworkPolicy is not as asked".into())?;
    let ports = world.api.services.get(CLUSTER).and_then(|service| service.fields.get(&Field::Ports));
    let node_port = ports.and_then(|ports| ports[0]["nodePort"].as_u64());
    insist(node_port == asked.node_port.map(u64::from), || "the client Service is not as asked".into())
}
