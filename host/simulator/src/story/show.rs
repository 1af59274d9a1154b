//! `show`: printing a part of the world into the story.

use crate::Simulation;
use crate::raft::{Link, Peer};
use crate::world::World;
use quorate_core::model::{Family, Field, PasswordId, Pod, Service, Template, Volume, WarningReason, keys};
use quorate_core::report::{Report, Verified};

impl Simulation {
    pub(super) fn show(&mut self, topic: &[&str]) -> Option<()> {
        let world = self.world();
        let mut operator = self.operator();
        let lines = match *topic {
            [] => overview(&world, &operator.report),
            ["services"] => services(&world),
            ["nodes"] => nodes(&world, &operator.report),
            ["names"] => names(&world),
            ["settings"] => settings(&world),
            ["certificates"] => certificates(&world),
            ["users"] => users(&world, &operator.report),
            ["progress"] => progress(&operator.report),
            ["password"] => password(&world),
            ["backups"] => backups(&world, &operator.report),
            ["volumes"] => world.api.volumes.values().map(describe_volume).collect(),
            ["quota"] => world.api.pods.keys().map(|name| describe_quota(&world, name)).collect(),
            ["versions"] => vec![list("versions", world.api.pods.keys().map(|name| describe_version(&world, name)))],
            ["objects"] => world.api.objects().map(ToString::to_string).collect(),
            _ => return None,
        };
        operator.log.extend(lines);
        Some(())
    }
}

fn list(title: &str, items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().fold(format!("{title}:"), |line, item| line + " " + &item.to_string())
}

fn overview(world: &World, report: &Report) -> Vec<String> {
    let members = world.etcd.raft.peers.iter().map(|peer| describe_member(world, peer));
    let mut lines = vec![list("members", members), list("volumes", world.api.volumes.keys())];
    if world.api.cluster.gone {
        return lines;
    }
    let mut status = format!("status: {}, {}", report.available.reason, report.ready.reason);
    if report.stalled.holds {
        status += &format!(", stalled: {}", report.stalled.reason);
    }
    if report.held.holds {
        status += ", held";
    }
    lines.push(status);
    lines.extend(report.waits.iter().map(|wait| format!("waiting: {wait}")));
    lines
}

fn describe_member(world: &World, peer: &Peer) -> String {
    let mut text = world.name_of(peer.id).to_owned();
    if world.etcd.raft.leader == Some(peer.id) {
        text += "(leader)";
    }
    if peer.learner {
        text += "(learner)";
    }
    if peer.link == Link::Down {
        text += "(down)";
    }
    text
}

fn describe_volume(volume: &Volume) -> String {
    let superseded = volume.object.label(keys::SUPERSEDED_BY).map(|newer| format!(", superseded by {newer}"));
    format!("{}: {}Gi{}", volume.object.name, volume.capacity.unwrap_or(0) >> 30, superseded.unwrap_or_default())
}

fn describe_version(world: &World, member: &str) -> String {
    let version = world.machines.get(member).map(|machine| machine.template.version.to_string());
    format!("{member}={}", version.unwrap_or_default())
}

fn describe_quota(world: &World, member: &str) -> String {
    let template = world.machines.get(member).map(|machine| &machine.template);
    format!("{member} has the quota for {}Gi", template.and_then(Template::volume_bytes).unwrap_or(0) >> 30)
}

fn services(world: &World) -> Vec<String> {
    let api = &world.api;
    let pods = |is_selected: &dyn Fn(&Pod) -> bool| -> Vec<_> {
        api.pods.values().filter(|pod| is_selected(pod)).map(|pod| &pod.object.name).collect()
    };
    let min_available = api.budget.as_ref().and_then(|budget| budget.min_available).unwrap_or(0);
    vec![
        list("services", api.services.keys()),
        list("clients reach", pods(&|pod| api.routes_clients_to(pod))),
        list(&format!("evictions leave {min_available} of"), pods(&|pod| api.budget_covers(pod))),
    ]
}

fn nodes(world: &World, report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, node) in &world.nodes.shared {
        let title = if node.cordoned { format!("{name} (cordoned)") } else { name.clone() };
        lines.push(list(&title, world.pods_on(name)));
    }
    lines.extend(
        report.spread.iter().map(|spread| format!("spread: {}, {}: {}", spread.holds, spread.reason, spread.message)),
    );
    let blocked = report.warnings.iter().filter(|warning| warning.reason == WarningReason::DrainBlocked);
    lines.extend(blocked.map(|warning| format!("warning: {}", warning.message)));
    lines
}

/// What each name that DNS knows leads to, unless that is the member of that name.
fn names(world: &World) -> Vec<String> {
    let mut lines = Vec::new();
    for aliases in world.api.alias_slices.values().filter_map(|slice| slice.aliases.as_ref()) {
        let hosts = list(&format!("{} under {}", Family::of(aliases.address), aliases.service), &aliases.hostnames);
        let reached = world.api.behind(aliases.address).map(|pod| &pod.object.name);
        lines.push(list(&format!("{hosts}, leading to"), reached));
    }
    if lines.is_empty() { vec!["no aliases".into()] } else { lines }
}

fn settings(world: &World) -> Vec<String> {
    let describe = |service: &Service| {
        let kind = service.fields.get(&Field::Type).and_then(|kind| kind.as_str()).unwrap_or("ClusterIP");
        list(&format!("{}, {kind}", service.object), service.routing.ports.iter().map(|port| port.port))
    };
    let policy = world.api.network_policy.iter().map(|policy| policy.object.to_string());
    let budget = world.api.budget.iter().map(|budget| budget.object.to_string());
    world.api.services.values().map(describe).chain(policy).chain(budget).collect()
}

fn certificates(world: &World) -> Vec<String> {
    let mut lines = Vec::new();
    for (side, chain) in &world.api.credentials.installed.content.chains {
        let leaves = list(side.as_str(), chain.leaves.values().map(|leaf| &leaf.fingerprint));
        let signer = chain.signed_by.clone().unwrap_or_default();
        lines.push(format!("{leaves} from {signer}, {}", list("trusted", chain.trust.keys())));
    }
    if let Some(published) = &world.api.credentials.published.content {
        lines.push(format!("{}, {}", list("published", &published.certificate), list("trusted", &published.trust)));
    }
    let ordered = world.api.credentials.cert_manager.certificates.values().flatten();
    let secrets: Vec<_> = ordered.map(|certificate| &certificate.order.secret).collect();
    if !secrets.is_empty() {
        lines.push(list("cert-manager issues into", secrets));
    }
    lines
}

fn progress(report: &Report) -> Vec<String> {
    let mut lines = vec![format!("{}: {}", report.ready.reason, report.ready.message)];
    lines.extend(
        report.requests.iter().map(|request| format!("{}: {:?}, {}", request.kind, request.phase, request.message)),
    );
    lines
}

fn users(world: &World, report: &Report) -> Vec<String> {
    let store = world.auth_store();
    let mut lines = Vec::new();
    for (name, user) in &store.users {
        let permissions = user.roles.iter().filter_map(|role| store.roles.get(role)).flatten();
        let permissions = permissions.map(|(keys, access)| format!("{}={access}", keys.start.escape_ascii()));
        lines.push(format!("{}, {}", list(&format!("{name} in etcd"), &user.roles), list("may", permissions)));
    }
    for status in &report.users {
        // The report is that of the last pass, and a user may have been deleted since.
        let Some(user) = world.api.users.get(&status.name) else { continue };
        let held = &user.secret.content;
        let password = held.password.map(|password| format!("password-{}", password.0));
        let certificate =
            held.certificate.iter().map(|leaf| format!("{}({})", leaf.fingerprint, leaf.subject.common_name));
        let reason = status.ready.as_ref().map_or("unknown", |ready| ready.reason);
        lines.push(format!("{} is {reason}, {}", status.name, list("holds", password.into_iter().chain(certificate))));
    }
    lines
}

fn password(world: &World) -> Vec<String> {
    let recorded = world.api.credentials.installed.content.passwords;
    let number = |password: Option<PasswordId>| password.map_or("none".into(), |password| password.0.to_string());
    let in_etcd = number(world.etcd.root_password);
    let current = number(recorded.current.map(|(password, _)| password));
    vec![format!("password: {in_etcd} in etcd, {current} recorded, {} next", number(recorded.next))]
}

fn backups(world: &World, report: &Report) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, snapshot) in &world.api.snapshots {
        lines.push(format!("{name}: {:?}, {}", snapshot.phase, snapshot.message.as_deref().unwrap_or("no status")));
    }
    lines.push(format!("files: {}, agents: {}", world.store.files.len(), world.api.agents.len()));
    for (incarnation, runs) in &world.store.logs {
        let files = world.store.files.values().filter(|file| file.incarnation == *incarnation);
        let chains = files.filter(|file| Some(world.store.end_of_chain(file)) == world.store.end_of_log(incarnation));
        lines.push(format!(
            "log of {incarnation}: {} runs, and {} snapshots lead to its end",
            runs.len(),
            chains.count()
        ));
    }
    let earlier = report.warnings.iter().filter(|warning| warning.reason == WarningReason::EarlierBackups);
    lines.extend(earlier.map(|warning| format!("warning: {}", warning.message)));
    if let Some(Verified::Now(verified)) = report.backups.as_ref().map(|backups| &backups.verified) {
        lines.push(format!("verified: {}", verified.reason));
    }
    lines.extend(report.backups.iter().map(|backups| format!("backed up: {}", backups.backed_up.reason)));
    lines
}
