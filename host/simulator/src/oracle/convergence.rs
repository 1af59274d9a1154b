//! Whether the world is as the user asked, whatever the operator's status says.

use super::backups::is_for_a_slot;
use super::{Verdict, insist, network, users};
use crate::world::{Issuer, OTHER_CONTROLLER, World, member_of_claim};
use quorate_core::model::{Kind, Object, PeerMode, Purpose, Side, SnapshotPhase, keys};

impl World {
    /// The first way in which the world differs from what the user asked for.
    pub fn shortfall(&self) -> Option<String> {
        if self.is_deleted() {
            return self.leftover();
        }
        let checks = [
            members,
            pods,
            volumes,
            services,
            network::names_last,
            network::is_as_asked,
            certificates,
            password,
            users::are_as_declared,
            backups,
            origins,
        ];
        checks.iter().find_map(|check| check(self).err())
    }

    /// What remains of a deleted cluster, and should not. A Pod on a lost node can only be asked to go.
    pub fn leftover(&self) -> Option<String> {
        if !self.api.cluster.gone {
            return Some("the EtcdCluster is still there".into());
        }
        let may_stay = |object: &Object| {
            let member = object.member().unwrap_or_default();
            let is_stuck = object.deleting && self.machines.get(member).is_some_and(|machine| machine.is_silent());
            let is_retained =
                object.kind == Kind::Volume && (!self.manifest.delete_volumes || self.recovery.fenced.contains(member));
            let is_backup = object.kind == Kind::Snapshot || self.api.agents.contains_key(&object.name);
            let was_taken = object.owner().is_some_and(|owner| owner.kind == OTHER_CONTROLLER);
            is_stuck || is_retained || is_backup || was_taken || self.planted.contains(&object.uid)
        };
        let left = self.api.objects().find(|object| !may_stay(object))?;
        Some(format!("{left} is left over"))
    }
}

fn members(world: &World) -> Verdict {
    let api = &world.api;
    insist(world.etcd.no_space.is_none(), || "the database is full".into())?;
    let wanted = world.manifest.replicas as usize;
    let is_owned = |member: &&Object| member.is_owned_by(api.cluster.uid());
    let is_unmarked = |member: &&Object| member.annotation(keys::REPLACE).is_none();
    let counts = [
        ("etcd members", world.etcd.raft.peers.len()),
        ("running voters", world.voters_up()),
        ("EtcdMembers", api.members.len()),
        ("owned EtcdMembers", api.members.values().filter(is_owned).count()),
        ("unmarked EtcdMembers", api.members.values().filter(is_unmarked).count()),
        ("Pods", api.pods.len()),
        ("serving Pods", api.pods.values().filter(|pod| pod.ready && api.routes_clients_to(pod)).count()),
    ];
    for (what, count) in counts {
        insist(count == wanted, || format!("there are {count} {what} and {wanted} are wanted"))?;
    }
    let scheme = if matches!(world.manifest.peers, PeerMode::Plain | PeerMode::Dialing) { "http:" } else { "https:" };
    for peer in &world.etcd.raft.peers {
        insist(peer.url.starts_with(scheme), || format!("{} has the wrong scheme", peer.url))?;
    }
    Ok(())
}

fn pods(world: &World) -> Verdict {
    let wanted = world.manifest.wanted();
    for (name, pod) in &world.api.pods {
        let is_as_asked = world.machines.get(name).is_some_and(|machine| {
            let running = &machine.template;
            let mut settings = wanted.template.pod.as_object().into_iter().flatten();
            let security = running.security();
            running.version == wanted.template.version
                && settings.all(|(key, value)| running.pod[key] == *value)
                && security.peer == world.manifest.peers
                && security.client_tls == world.manifest.client_tls
        });
        insist(is_as_asked, || format!("{} is not as the spec asks", pod.object))?;
        let mut added = pod.object.metadata.labels.clone();
        added.retain(|key, _| !key.contains('/') && key != "app");
        insist(added == world.manifest.labels, || format!("{} has the wrong labels", pod.object))?;
    }
    Ok(())
}

fn volumes(world: &World) -> Verdict {
    let storage = &world.manifest.storage;
    for (claim, volume) in &world.api.volumes {
        let member = member_of_claim(claim);
        if world.planted.contains(&volume.object.uid) || world.recovery.fenced.contains(member) {
            continue;
        }
        let is_used = world.api.pods.contains_key(member);
        let has_class = storage.class.is_none() || volume.class == storage.class;
        let fits = has_class && volume.capacity >= Some(storage.bytes);
        insist(is_used && fits, || format!("{} is not as the spec asks", volume.object))?;
    }
    Ok(())
}

fn services(world: &World) -> Verdict {
    let api = &world.api;
    for peer in &world.etcd.raft.peers {
        let service = api.services.get(peer.url.split('.').nth(1).unwrap_or_default());
        insist(service.is_some_and(|service| service.routing.headless), || format!("{} does not resolve", peer.url))?;
    }
    if world.manifest.network.has_no_budget {
        return insist(api.budget.is_none(), || "there is still a disruption budget".into());
    }
    let majority = api.pods.len() / 2 + 1;
    let asked_for = world.manifest.network.min_available.unwrap_or(0).min(api.pods.len());
    let keeps_majority =
        api.budget.as_ref().is_some_and(|budget| budget.min_available == Some(majority.max(asked_for)));
    let covers_all = api.pods.values().all(|pod| api.budget_covers(pod));
    insist(keeps_majority && covers_all, || "the disruption budget does not keep a majority".into())
}

fn certificates(world: &World) -> Verdict {
    let manifest = &world.manifest;
    let credentials = &world.api.credentials;
    let chains = &credentials.installed.content.chains;
    insist(chains.keys().eq(&manifest.sides()), || "other certificates are installed than the spec asks for".into())?;
    // One whose owner a backup tool has dropped could be anyone's, and so must stay.
    let mut certificates = credentials.cert_manager.certificates.values().flatten();
    let has_none_left = certificates.all(|certificate| certificate.controller.is_none());
    insist(has_none_left || matches!(manifest.issuer, Issuer::CertManager(_)), || "a Certificate is left".into())?;
    let generation = format!("generation {}", manifest.terms.generation);
    for (side, chain) in chains {
        insist(chain.trust.len() == 1, || format!("an old {side} CA is still trusted"))?;
        let is_as_asked = match manifest.issuer {
            Issuer::Managed => chain.trust.values().all(|ca| ca.subject.common_name.ends_with(&generation)),
            Issuer::Secret => world.api.outside_chains.get(side) == Some(chain),
            Issuer::CertManager(issuer) => side.purposes().iter().all(|purpose| {
                world.api.issued.get(&world.api.cluster.names.issued_secret(*purpose)).is_some_and(|issued| {
                    issued.order.issuer.name == issuer && issued.chain.leaves.get(purpose) == chain.leaves.get(purpose)
                })
            }),
        };
        insist(is_as_asked, || format!("the {side} certificates are not those that the spec asks for"))?;
        for (name, machine) in &world.machines {
            let loaded = machine.process.as_ref().and_then(|process| process.trust.get(side));
            let is_current = loaded.is_none_or(|loaded| loaded.iter().eq(chain.trust.keys()));
            insist(is_current, || format!("{name} still trusts an old {side} CA"))?;
        }
    }
    let Some(application) = chains.get(&Side::Client).and_then(|chain| chain.leaves.get(&Purpose::Application)) else {
        return Ok(());
    };
    let works = credentials.published.content.as_ref().is_some_and(|published| {
        let mut server_leaves = chains.get(&Side::Server).into_iter().flat_map(|chain| chain.leaves.values());
        let trusts_server = server_leaves.all(|leaf| world.certificates.is_vouched_for(leaf, &published.trust));
        published.certificate.as_ref() == Some(&application.fingerprint) && trusts_server
    });
    insist(works, || "applications have no certificate that works".into())
}

fn password(world: &World) -> Verdict {
    insist(world.etcd.root_password == world.manifest.password, || "root's password is not the spec's".into())
}

/// How many revisions the archive may be behind.
const SHIPPING_LAG: u64 = 10;

fn backups(world: &World) -> Verdict {
    let mut scheduled = 0;
    let is_own = |snapshot| world.store.file_of(snapshot).is_some_and(|file| file.data.cluster == world.etcd.id);
    for snapshot in world.api.snapshots.values() {
        match snapshot.phase {
            SnapshotPhase::Pending | SnapshotPhase::Started => return Err(format!("{} is not over", snapshot.object)),
            SnapshotPhase::Complete if is_for_a_slot(snapshot) && is_own(snapshot) => scheduled += 1,
            SnapshotPhase::Complete | SnapshotPhase::Failed => {}
        }
    }
    let Some(retention) = world.manifest.retention else { return Ok(()) };
    // One slot a minute, the one before the window, and one that is about to go.
    let most = if world.manifest.retain_for > 0 {
        retention.max(world.manifest.retain_for as usize / 60 + 3)
    } else {
        retention
    };
    insist((1..=most).contains(&scheduled), || format!("there are {scheduled} scheduled backups"))?;
    let newest = world.ledger().and_then(|ledger| world.store.newest_file(&ledger.incarnation));
    let restorable = newest.map_or(0, |(_, file)| world.store.end_of_chain(file));
    let is_current = restorable + SHIPPING_LAG >= world.etcd.data_up_to(world.etcd.committed).revision;
    insist(!world.manifest.continuous || is_current, || "the archive cannot restore the present".into())
}

fn origins(world: &World) -> Verdict {
    insist(world.recovery.expected.is_none(), || "the data has not been restored".into())?;
    insist(world.api.source_objects.is_empty(), || "the source's own objects are still there".into())
}
