//! The ledger's record of each member of a source. Every member must be a healthy voter, in one of the source's Pods.

use super::process::Process;
use crate::read;
use anyhow::{Context, Result, anyhow, bail, ensure};
use kube::ResourceExt;
use quorate_core::model::{EtcdId, Member, Membership, Origin, Probe, Role, Uid, Version, host_of};
use std::collections::{BTreeMap, BTreeSet};

const OLDEST_SUPPORTED: Version = Version { minor: 5, patch: 11 };

/// What etcd itself says.
pub struct Answers {
    /// By the name of the Pod.
    pub probes: BTreeMap<String, Result<Probe, String>>,
    /// From a member that passed a linearizable read, if any gave it.
    pub membership: Option<Membership>,
    /// The names and addresses in the server certificate, if there is one.
    pub server_names: BTreeSet<String>,
}

pub struct Members {
    pub cluster_id: EtcdId,
    pub records: Vec<Member>,
    /// What follows each member's name in its host.
    pub domain: String,
    /// The peer certificate is valid for the names of members yet to come.
    pub can_grow: bool,
}

/// `admits_peer` says whether the peer certificate, if there is one, is valid for a host.
pub fn check(processes: &[Process], answers: &Answers, admits_peer: &dyn Fn(&str) -> bool) -> Result<Members> {
    let membership = membership(answers, processes.len())?;
    let mut records = Vec::new();
    let mut domains = Vec::new();
    let mut can_grow = true;
    for process in processes {
        let name = process.pod.name_any();
        let probe = healthy_probe(answers, &name, membership.cluster_id)?;
        let host = peer_host(membership, &name, probe.id)?;
        ensure!(admits_peer(host), "its peer certificate is not valid for {host}");
        can_grow &= admits_peer(&host.replacen(&name, "any", 1));
        domains.extend(host.split_once('.').map(|(_, domain)| domain));
        records.push(record(process, probe, host)?);
    }
    ensure!(
        records.windows(2).all(|pair| pair[0].version == pair[1].version),
        "its members run different versions: finish that rollout first"
    );
    let domain = domains.first().copied().unwrap_or_default();
    ensure!(domains.iter().all(|other| *other == domain), "its members' names are not all under {domain}");
    Ok(Members { cluster_id: membership.cluster_id, records, domain: domain.into(), can_grow })
}

fn membership(answers: &Answers, pods: usize) -> Result<&Membership> {
    let Some(membership) = &answers.membership else {
        let cause = answers.probes.values().find_map(|probe| probe.as_ref().err()).map(|why| format!(" ({why})"));
        bail!("it has no quorum, or the operator cannot reach it{}", cause.unwrap_or_default());
    };
    if let Some(learner) = membership.peers.iter().find(|peer| peer.learner) {
        bail!("its member {} is a learner: promote or remove it", learner.id);
    }
    let members = membership.peers.len();
    ensure!(members == pods, "etcd has {members} members, and there are {pods} Pods");
    Ok(membership)
}

fn healthy_probe<'a>(answers: &'a Answers, name: &str, cluster_id: EtcdId) -> Result<&'a Probe> {
    let probe = match answers.probes.get(name).context("no answer")? {
        Ok(probe) => probe,
        Err(why) => return Err(anyhow!("{why}").context(format!("{name} is not healthy"))),
    };
    ensure!(probe.read && probe.cluster_id == cluster_id, "{name} is not a healthy member of this cluster");
    let version = probe.version;
    ensure!(version >= OLDEST_SUPPORTED, "{name} runs etcd {version}: upgrade to {OLDEST_SUPPORTED} or later first");
    Ok(probe)
}

fn peer_host<'a>(membership: &'a Membership, name: &str, id: EtcdId) -> Result<&'a str> {
    let peer = membership.peers.iter().find(|peer| peer.id == id);
    let urls = peer.map(|peer| peer.urls.as_slice()).unwrap_or_default();
    if let [url] = urls
        && let Some(host) = host_of(url)
        && host.starts_with(&format!("{name}."))
    {
        return Ok(host);
    }
    bail!("{name} must have one peer URL, with its Pod's DNS name and port 2380, but has {}", urls.join(", "))
}

fn record(process: &Process, probe: &Probe, host: &str) -> Result<Member> {
    let hooked_pod = if process.leaves_on_stop() { process.pod.uid().map(Uid::from) } else { None };
    Ok(Member {
        id: Some(probe.id),
        started: true,
        version: Some(probe.version),
        origin: Some(Origin { host: host.into(), data: process.data()?, hooked_pod }),
        ..Member::new(process.pod.name_any(), Role::Voter, read::created(&process.pod.metadata))
    })
}
