//! What an operator can see of the world.

use super::etcd::QUOTA;
use super::{Api, World};
use quorate_core::model::facts::Facts;
use quorate_core::model::{
    Alarm, CLIENT_PORT, CertificateSource, Chain, Cluster, Credentials, Endpoint, Membership, Observation, Peer, Probe,
    ProbeError, Reads, SAVE_ATTEMPTS, Snapshot, Surroundings,
};
use std::collections::BTreeSet;
use std::net::{Ipv4Addr, SocketAddr};

/// The size of a database with no old revisions and no free space.
const LIVE_DATA: u64 = 50 << 20;
/// The last minor version of etcd that reports neither its storage version nor a downgrade.
const LAST_TERSE_MINOR: u32 = 5;

impl World {
    /// Reads `api`, which may be an old copy, and then probes the members as they are now.
    pub fn observe(&self, api: &Api, reads: Reads) -> Observation {
        let cluster = if api.cluster.gone { Cluster::gone(api.cluster.names.clone()) } else { api.cluster.clone() };
        let mut observed = Observation {
            members: api.members.clone(),
            pods: api.pods.clone(),
            volumes: api.volumes.clone(),
            config_map: api.config_map.clone(),
            services: api.services.clone(),
            budget: api.budget.clone(),
            alias_slices: api.alias_slices.clone(),
            network_policy: api.network_policy.clone(),
            credentials: read_credentials(api),
            snapshots: api.snapshots.values().map(|snapshot| with_pods(api, snapshot)).collect(),
            restore_pod: api.agents.get(&cluster.names.restore_pod()).cloned(),
            check_pod: api.agents.get(&cluster.names.check_pod()).cloned(),
            verify_pod: api.agents.get(&cluster.names.verify_pod()).cloned(),
            shipper_pod: api.agents.get(&cluster.names.shipper_pod()).cloned(),
            shipping: self.agents.shipping.clone().map(Ok),
            defragmented: self.etcd.defragmented.clone(),
            source_objects: api.source_objects.clone(),
            surroundings: Surroundings {
                unused_incarnation: self.unused_incarnation(),
                dns_domain: "cluster.local".into(),
                agent_image: Some("agent".into()),
                facts: Facts { latency: self.latency.clone(), ..Facts::default() },
                ..Surroundings::default()
            },
            ..Observation::new(self.now, reads, cluster)
        };
        observed.recall_ledger();
        if let Some(real) = &self.real {
            observed.surroundings = real.surroundings.clone();
        }
        let shared_zones = self.nodes.shared.values().map(|node| &node.zone);
        let zones: BTreeSet<_> = shared_zones.chain(&self.nodes.zones).flatten().cloned().collect();
        if self.real.is_none() {
            observed.surroundings.facts.zones = zones.into_iter().collect();
        }
        if !self.nodes.shared.is_empty() && observed.needs_places() {
            observed.surroundings.places = self.nodes.shared.values().filter(|node| !node.cordoned).cloned().collect();
        }
        let to_restore = observed.cluster.snapshot_to_restore();
        observed.snapshot_to_restore = to_restore.and_then(|name| api.snapshots.get(name)).cloned();
        if observed.cluster.needs_survey() {
            observed.survey = Some(self.survey());
        }
        let names: Vec<_> = observed.pods_to_probe().map(|pod| pod.object.name.clone()).collect();
        for name in names {
            if let Some(probe) = self.probe(&name, &observed.credentials) {
                observed.endpoints.insert(name.clone(), self.endpoint(&name));
                observed.probes.insert(name, probe);
            } else {
                let error = match self.dial(&name, &observed.credentials).err().unwrap_or("request timed out") {
                    words if words.contains("password") => ProbeError::Login(words.into()),
                    words if words.contains("certificate") => ProbeError::Certificate(words.into()),
                    words => ProbeError::Silence(words.into()),
                };
                observed.probe_errors.insert(name, error);
            }
        }
        observed.credentials.doubted_password_works = self.try_doubted_password(&observed);
        let recorded = observed.credentials.installed.content.passwords.current.map(|(password, _)| password);
        let etcd_answers = observed.probes.values().any(|probe| probe.read);
        observed.credentials.recorded_password_fails =
            etcd_answers && recorded.is_some() && recorded != self.etcd.root_password;
        observed.users = Ok(self.observe_users(api, etcd_answers));
        observed
    }

    fn endpoint(&self, member: &str) -> Endpoint {
        let number = self.api.cluster.names.number(member).unwrap_or_default();
        let address = Ipv4Addr::from_bits(Ipv4Addr::LOCALHOST.to_bits() + number);
        Endpoint { address: SocketAddr::from((address, CLIENT_PORT)), server_name: None }
    }

    fn probe(&self, name: &str, credentials: &Credentials) -> Option<Probe> {
        let etcd = &self.etcd;
        let id = self.dial(name, credentials).ok()?;
        // The client port serves nothing until the member has published itself through raft.
        let peer = etcd.raft.peer(id).filter(|peer| peer.started)?;
        let machine = self.machines.get(name)?;
        let disk = machine.disk.as_ref()?;
        let version = machine.template.version;
        let tells_versions = version.minor > LAST_TERSE_MINOR;
        let (full, least) = self.real.as_ref().map_or((QUOTA, LIVE_DATA), |real| (real.full_size, real.least_size));
        Some(Probe {
            cluster_id: etcd.id,
            id,
            learner: peer.learner,
            read: !peer.learner && etcd.raft.leader.is_some(),
            leader: etcd.raft.leader,
            term: etcd.raft.term,
            committed: disk.data.index,
            applied: disk.data.index,
            revision: etcd.acknowledged,
            version,
            storage_minor: if tells_versions && etcd.minor > LAST_TERSE_MINOR { Some(etcd.minor) } else { None },
            downgrading_to: if tells_versions && etcd.downgrading { Some(etcd.minor) } else { None },
            db_size: if disk.bloated { full } else { least },
            db_size_in_use: if etcd.history_fills { full } else { least },
            db_quota: None,
            alarms: etcd.no_space.iter().map(|id| (*id, Alarm::NoSpace)).collect(),
        })
    }

    /// Logging in takes a quorum.
    fn try_doubted_password(&self, observed: &Observation) -> Option<bool> {
        let doubted = observed.credentials.password_in_doubt()?;
        let etcd_answers = observed.probes.values().any(|probe| probe.read);
        if etcd_answers { Some(self.etcd.root_password == Some(doubted)) } else { None }
    }

    pub fn list_members(&mut self, member: &str, credentials: &Credentials) -> Option<Membership> {
        let via = self.dial(member, credentials).ok()?;
        if self.etcd.raft.peer(via).is_some_and(|peer| peer.learner) {
            self.violate(format!("the learner {member} was asked for the member list"));
        }
        let mut peers = Vec::new();
        for peer in self.etcd.raft.list(via).ok()? {
            peers.push(Peer {
                id: peer.id,
                urls: vec![peer.url.clone()],
                learner: peer.learner,
                started: peer.started,
            });
        }
        Some(Membership { cluster_id: self.etcd.id, from: member.into(), peers })
    }
}

fn read_credentials(api: &Api) -> Credentials {
    let mut credentials = api.credentials.clone();
    for (side, source) in api.cluster.spec.credentials.iter().flat_map(|spec| &spec.certificates) {
        let chain = match (source, api.outside_chains.get(side)) {
            (CertificateSource::Managed { .. }, _) => continue,
            // A real cluster's come with the verdict on them.
            (CertificateSource::Secret(_), _) if credentials.supplied.contains_key(side) => continue,
            (CertificateSource::CertManager(_), _) => {
                super::cert_manager::read_issued(api, *side, &mut credentials);
                continue;
            }
            (CertificateSource::Secret(_), Some(chain)) if covers_members(api, chain) => Ok(chain.clone()),
            (CertificateSource::Secret(_), Some(_)) => Err("it is not valid for every member".into()),
            (CertificateSource::Secret(_), None) => Err("its Secret does not exist".into()),
        };
        credentials.supplied.insert(*side, chain);
    }
    credentials
}

fn covers_members(api: &Api, chain: &Chain) -> bool {
    let mut listed = chain.leaves.values().map(|leaf| &leaf.subject.hosts).filter(|hosts| !hosts.is_empty());
    listed.all(|hosts| api.cluster.member_hosts().iter().all(|host| hosts.contains(host)))
}

fn with_pods(api: &Api, snapshot: &Snapshot) -> Snapshot {
    let attempts = 1..=SAVE_ATTEMPTS;
    Snapshot {
        save_pods: attempts.filter_map(|attempt| api.agents.get(&snapshot.save_pod_name(attempt)).cloned()).collect(),
        prune_pod: api.agents.get(&snapshot.prune_pod_name()).cloned(),
        ..snapshot.clone()
    }
}
