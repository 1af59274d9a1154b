//! Every name and URL that belongs to a cluster comes from here.

use super::{Family, Incarnation, Purpose};

pub const CLIENT_PORT: u16 = 2379;
pub const PEER_PORT: u16 = 2380;
pub const METRICS_PORT: u16 = 2381;

const VOLUME_PREFIX: &str = "data-";

/// A cluster's place in Kubernetes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Names {
    pub namespace: String,
    pub cluster: String,
}

impl Names {
    pub fn new(namespace: impl Into<String>, cluster: impl Into<String>) -> Self {
        Self { namespace: namespace.into(), cluster: cluster.into() }
    }

    /// The name of a member, of its EtcdMember and of its Pod.
    pub fn member(&self, number: u32) -> String {
        format!("{}-{number}", self.cluster)
    }

    /// The number that [`Self::member`] makes this name from, if any does.
    pub fn number(&self, member: &str) -> Option<u32> {
        let number = member.rsplit_once('-')?.1.parse().ok()?;
        if self.member(number) == member { Some(number) } else { None }
    }

    pub fn volume(member: &str) -> String {
        [VOLUME_PREFIX, member].concat()
    }

    pub fn is_volume_of(claim: &str, member: &str) -> bool {
        claim.strip_prefix(VOLUME_PREFIX) == Some(member)
    }

    /// A folder of its own, so that a disk that comes with someone else's data is neither read nor overwritten.
    pub fn data_folder(member: &str, incarnation: &Incarnation) -> String {
        format!("{member}.{incarnation}")
    }

    pub fn headless_service(&self) -> String {
        format!("{}-headless", self.cluster)
    }

    /// The Service that aliases lead to.
    pub fn aliases_service(&self) -> String {
        format!("{}-aliases", self.cluster)
    }

    pub fn alias_slice(&self, family: Family) -> String {
        let suffix = match family {
            Family::V4 => "ipv4",
            Family::V6 => "ipv6",
        };
        format!("{}-aliases-{suffix}", self.cluster)
    }

    /// Not the cluster's own name, which a source's chart may have given to a policy of its own.
    pub fn network_policy(&self) -> String {
        format!("{}-members", self.cluster)
    }

    pub fn config_map(&self) -> String {
        format!("{}-cluster-state", self.cluster)
    }

    pub fn credentials_secret(&self) -> String {
        format!("{}-credentials", self.cluster)
    }

    pub fn ca_secret(&self) -> String {
        format!("{}-ca", self.cluster)
    }

    /// The Secret that applications use, and the Certificates that are ordered from cert-manager.
    pub fn tls_secret(&self, purpose: Purpose) -> String {
        let infix = match purpose {
            Purpose::Peer => "peer",
            Purpose::Server => "server",
            Purpose::Operator => "operator-client",
            Purpose::Application => "client",
        };
        format!("{}-{infix}-tls", self.cluster)
    }

    /// The Secret that cert-manager issues into. Only the operator reads it.
    pub fn issued_secret(&self, purpose: Purpose) -> String {
        let name = self.tls_secret(purpose);
        if purpose == Purpose::Application { format!("{name}-issued") } else { name }
    }

    /// Whether the cluster has, or may come to have, a Secret of this name.
    pub(crate) fn is_own_secret(&self, name: &str) -> bool {
        if !name.starts_with(&self.cluster) {
            return false;
        }
        let is_for = |purpose: &Purpose| name == self.tls_secret(*purpose) || name == self.issued_secret(*purpose);
        name == self.credentials_secret() || name == self.ca_secret() || Purpose::ALL.iter().any(is_for)
    }

    /// The client Service's name in DNS.
    pub fn service_host(&self) -> String {
        format!("{}.{}.svc", self.cluster, self.namespace)
    }

    /// The names of which a member's server certificate must have one.
    pub fn server_names(&self, member_host: &str, dns_domain: &str) -> [String; 4] {
        let service = self.service_host();
        [service.clone(), format!("{service}.{dns_domain}"), member_host.into(), format!("{member_host}.{dns_domain}")]
    }

    /// The Pod that restores data.
    pub fn restore_pod(&self) -> String {
        format!("{}-restore", self.cluster)
    }

    /// The Pod that finds out whether a restore would work.
    pub fn check_pod(&self) -> String {
        format!("{}-check", self.cluster)
    }

    /// The Pod that restores the latest backup into scratch space.
    pub fn verify_pod(&self) -> String {
        format!("{}-verify", self.cluster)
    }

    /// The Pod that ships the change log.
    pub fn shipper_pod(&self) -> String {
        format!("{}-shipper", self.cluster)
    }

    /// A member's name in DNS, unless it was adopted.
    pub fn host(&self, member: &str) -> String {
        format!("{member}.{}.{}.svc", self.headless_service(), self.namespace)
    }

    /// The member whose [`Self::host`] this URL has, if any.
    pub fn member_at<'a>(&self, peer_url: &'a str) -> Option<&'a str> {
        let host = host_of(peer_url)?;
        let member = host.split_once('.')?.0;
        if self.number(member).is_some() && self.host(member) == host { Some(member) } else { None }
    }
}

pub fn url(tls: bool, host: &str, port: u16) -> String {
    format!("{}://{host}:{port}", if tls { "https" } else { "http" })
}

/// The headless Service that gives a member this host.
pub fn service_of(host: &str) -> &str {
    host.split('.').nth(1).unwrap_or_default()
}

/// The host of a URL on the peer port.
pub fn host_of(peer_url: &str) -> Option<&str> {
    let (host, port) = peer_url.split_once("://")?.1.rsplit_once(':')?;
    if port.parse() == Ok(PEER_PORT) { Some(host) } else { None }
}

impl std::fmt::Display for Names {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.namespace, self.cluster)
    }
}
