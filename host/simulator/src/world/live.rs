//! Loading the world from an observation of a real cluster.

use super::cert_manager::Issued;
use super::{Api, Disk, Fault, Machine, Process, World};
use crate::raft::{Link, Peer};
use quorate_core::model::{
    Alarm, Chain, Credentials, Fingerprint, Ledger, Member, Observation, Phase, Probe, Progress, Purpose, Role, Side,
    Surroundings, Template, TemplateHash, Usage,
};
use std::collections::BTreeMap;

/// Seconds for which links that are up are taken to have been so.
const LONG_ENOUGH: u64 = 60;

/// What the model cannot work out of a real cluster, and is told.
#[derive(Clone, Debug, Default)]
pub struct Real {
    pub surroundings: Surroundings,
    /// By member, for those that were adopted.
    pub claims: BTreeMap<String, String>,
    /// The CA of each of cert-manager's issuers.
    pub issuers: BTreeMap<String, Fingerprint>,
    /// Why the API server would not take a Pod of each template.
    pub refusals: BTreeMap<TemplateHash, String>,
    /// What a member's Pod counts for under a quota.
    pub usage: Usage,
    /// The size of the database when it is full, and once it has been compacted and defragmented.
    pub full_size: u64,
    pub least_size: u64,
    /// The members that are down, with the template that they fail on, and how.
    failing: BTreeMap<String, (TemplateHash, Phase)>,
}

impl Real {
    /// A member that is down is taken to stay down for as long as it has that template.
    pub(super) fn lasting_trouble(&self, member: &str, template: &Template) -> Option<Phase> {
        let (hash, phase) = self.failing.get(member)?;
        (*hash == template.hash()).then_some(*phase)
    }
}

impl World {
    /// `ledger` is that of the observation.
    pub fn load(observed: &Observation, ledger: &Ledger) -> Self {
        let mut real = Real { surroundings: observed.surroundings.clone(), ..Real::default() };
        real.surroundings.places.clear();
        real.surroundings.unused_incarnation = "new".into();
        let mut world = Self { now: observed.now, api: load_objects(observed), ..Self::new() };
        world.last_stored = Some(ledger.clone());
        world.manifest.storage = ledger.goal.storage.clone();
        world.agents.shipping = observed.shipping.clone().and_then(Result::ok);
        world.load_nodes(observed);
        world.load_certificates(&observed.credentials, &mut real);
        world.load_etcd(observed, ledger);
        world.load_database(observed, ledger, &mut real);
        real.usage = world.api.pods.values().next().map(|pod| pod.usage.clone()).unwrap_or_default();
        for member in &ledger.members {
            real.claims.insert(member.name.clone(), ledger.data_path(&member.name).claim);
            let machine = world.load_machine(observed, ledger, member, &mut real);
            world.machines.insert(member.name.clone(), machine);
        }
        world.real = Some(real);
        world
    }

    fn load_nodes(&mut self, observed: &Observation) {
        let in_use = observed.pods.values().filter_map(|pod| pod.node.as_ref());
        let of_volumes = observed.volumes.values().filter_map(|volume| volume.node.as_ref());
        for node in in_use.chain(of_volumes).chain(&observed.surroundings.places) {
            self.nodes.shared.insert(node.name.clone(), node.clone());
        }
        // Whether a volume can follow its Pod to another node is not known, so it is taken to.
        for volume in self.api.volumes.values_mut() {
            volume.node.take_if(|node| node.cordoned);
        }
    }

    fn load_certificates(&mut self, credentials: &Credentials, real: &mut Real) {
        let supplied = credentials.supplied.values().chain(&credentials.cert_manager.application).flatten();
        for chain in credentials.installed.content.chains.values().chain(supplied) {
            self.certificates.import(chain);
        }
        for authority in credentials.authorities.content.values() {
            authority.newest.iter().chain(&authority.previous).for_each(|ca| self.certificates.import_certificate(ca));
        }
        for (&purpose, object) in &credentials.cert_manager.secrets {
            let name = self.api.cluster.names.tls_secret(purpose);
            let Some(Ok(certificate)) = credentials.cert_manager.certificates.get(&name) else { continue };
            let Some(chain) = issued_chain(credentials, purpose).cloned() else { continue };
            let order = certificate.order.clone();
            real.issuers.extend(chain.signed_by.clone().map(|ca| (order.issuer.to_string(), ca)));
            self.api.issued.insert(order.secret.clone(), Issued { object: object.clone(), order, chain });
        }
    }

    fn load_etcd(&mut self, observed: &Observation, ledger: &Ledger) {
        let etcd = &mut self.etcd;
        let probes = || observed.probes.values();
        let newest = probes().filter(|probe| probe.read).max_by_key(|probe| probe.term);
        etcd.id = ledger.cluster_id.unwrap_or_default();
        etcd.raft.leader = newest.and_then(|probe| probe.leader);

        etcd.root_password = observed.credentials.installed.content.passwords.current.map(|(password, _)| password);

        let oldest = ledger.members.iter().filter_map(|member| member.version).min().unwrap_or_default();
        let downgrading_to = probes().filter_map(|probe| probe.downgrading_to).min();
        etcd.downgrading = downgrading_to.is_some();
        etcd.minor = downgrading_to.unwrap_or(oldest.minor);

        let peer = |id, url, learner, started| Peer { id, url, learner, started, matched: started, link: Link::Down };
        if let Some(membership) = &observed.membership {
            for listed in &membership.peers {
                let url = listed.urls.first().cloned().unwrap_or_default();
                etcd.raft.peers.push(peer(listed.id, url, listed.learner, listed.started));
            }
            return;
        }
        for member in ledger.members.iter().filter(|member| matches!(member.role, Role::Learner | Role::Voter)) {
            let url = ledger.peer_url(&observed.cluster.names, &member.name);
            etcd.raft.peers.extend(member.id.map(|id| peer(id, url, member.role == Role::Learner, member.started)));
        }
    }

    /// What fills a database that has yet to be compacted is taken to be its history.
    fn load_database(&mut self, observed: &Observation, ledger: &Ledger, real: &mut Real) {
        let etcd = &mut self.etcd;
        let most = |figure: fn(&Probe) -> u64| observed.probes.values().map(figure).max().unwrap_or(0);
        etcd.acknowledged = most(|probe| probe.revision).max(1);
        etcd.committed = etcd.committed.max(etcd.acknowledged);

        let mut alarms = observed.probes.values().flat_map(|probe| &probe.alarms);
        etcd.no_space = alarms.find(|(_, alarm)| *alarm == Alarm::NoSpace).map(|(id, _)| *id);
        etcd.history_fills = etcd.no_space.is_some() && ledger.compacted < Some(etcd.acknowledged);
        real.full_size = most(|probe| probe.db_size);
        real.least_size = if etcd.history_fills { real.full_size / 2 } else { most(|probe| probe.db_size_in_use) };
    }

    fn load_machine(&self, observed: &Observation, ledger: &Ledger, member: &Member, real: &mut Real) -> Machine {
        let pod = observed.pods.get(&member.name);
        let hash = pod.and_then(|pod| pod.template()).unwrap_or(member.template.clone());
        let template = ledger.templates.get(&hash).or(ledger.goal_template()).cloned().unwrap_or_default();
        let folder = ledger.data_path(&member.name).folder;
        let hooked_pod = member.origin.as_ref().and_then(|origin| origin.hooked_pod.as_ref());
        let mut machine = Machine {
            has_stop_hook: pod.is_some_and(|pod| hooked_pod == Some(&pod.object.uid)),
            has_voted: member.started && member.role == Role::Voter,
            folder: folder.clone(),
            template,
            ..Machine::default()
        };
        let has_lost_its_data = pod.is_some_and(|pod| pod.phase == Phase::DataLost);
        if let Some(id) = member.id
            && member.started
            && !has_lost_its_data
        {
            let data = self.etcd.data_up_to(self.etcd.committed);
            let corrupt = pod.is_some_and(|pod| pod.phase == Phase::Corrupt);
            let is_full = pod.is_some_and(|pod| pod.phase == Phase::DiskFull);
            let fills =
                if is_full { observed.volume_of(&member.name).and_then(|volume| volume.capacity) } else { None };
            machine.disk = Some(Disk { id, folder, data, corrupt, bloated: self.etcd.no_space.is_some(), fills });
        }

        let Some(pod) = pod else { return machine };
        if observed.probes.contains_key(&member.name) {
            let security = machine.template.security();
            machine.process = Some(Process { trust: self.load_trust(&security).unwrap_or_default(), security });
            machine.linked = Some(self.now.saturating_sub(LONG_ENOUGH));
        } else if pod.node.as_ref().is_some_and(|node| node.lost) {
            machine.fault = Some((Fault::Lost, self.now.saturating_sub(LONG_ENOUGH)));
        } else {
            let is_young = observed.since(pod.object.created) < LONG_ENOUGH;
            let may_yet_start = is_young && matches!(pod.phase, Phase::Starting | Phase::Running);
            let can_be_mended = matches!(pod.phase, Phase::Finished | Phase::DiskFull) || pod.object.deleting;
            if !may_yet_start && !can_be_mended {
                let phase = if pod.phase == Phase::Running { Phase::CrashLoop } else { pod.phase };
                real.failing.insert(member.name.clone(), (machine.template.hash(), phase));
            }
        }
        machine
    }
}

fn load_objects(observed: &Observation) -> Api {
    let mut api = Api {
        cluster: observed.cluster.clone(),
        members: observed.members.clone(),
        volumes: observed.volumes.clone(),
        config_map: observed.config_map.clone(),
        services: observed.services.clone(),
        budget: observed.budget.clone(),
        alias_slices: observed.alias_slices.clone(),
        network_policy: observed.network_policy.clone(),
        credentials: observed.credentials.clone(),
        ..Api::new(observed.cluster.names.clone())
    };
    let members_pods = observed.pods.iter().filter(|(_, pod)| pod.object.member().is_some());
    api.pods = members_pods.map(|(name, pod)| (name.clone(), pod.clone())).collect();
    api.snapshots =
        observed.snapshots.iter().map(|snapshot| (snapshot.object.name.clone(), snapshot.clone())).collect();
    // The model cannot end a task that it has not begun, so the operator is left to begin those again.
    let ended =
        observed.verify_pod.iter().filter(|pod| matches!(pod.progress, Progress::Done(_) | Progress::Failed(_)));
    api.agents = ended.chain(&observed.shipper_pod).map(|pod| (pod.object.name.clone(), pod.clone())).collect();
    api
}

fn issued_chain(credentials: &Credentials, purpose: Purpose) -> Option<&Chain> {
    let found = match purpose {
        Purpose::Peer => credentials.supplied.get(&Side::Peer),
        Purpose::Server => credentials.supplied.get(&Side::Server),
        Purpose::Operator => credentials.supplied.get(&Side::Client),
        Purpose::Application => credentials.cert_manager.application.as_ref(),
    };
    found?.as_ref().ok()
}
