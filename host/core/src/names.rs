//! Every name and URL that belongs to a cluster comes from here.

pub const CLIENT_PORT: u16 = 2379;
pub const PEER_PORT: u16 = 2380;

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
        (self.member(number) == member).then_some(number)
    }

    pub fn volume(member: &str) -> String {
        format!("data-{member}")
    }

    pub fn headless_service(&self) -> String {
        format!("{}-headless", self.cluster)
    }

    pub fn config_map(&self) -> String {
        format!("{}-cluster-state", self.cluster)
    }

    pub fn peer_url(&self, member: &str) -> String {
        self.url(member, PEER_PORT)
    }

    pub fn client_url(&self, member: &str) -> String {
        self.url(member, CLIENT_PORT)
    }

    /// The member that [`Self::peer_url`] makes this URL for, if any.
    pub fn member_at<'a>(&self, peer_url: &'a str) -> Option<&'a str> {
        let member = peer_url.split_once("://")?.1.split_once('.')?.0;
        (self.number(member).is_some() && self.peer_url(member) == peer_url).then_some(member)
    }

    fn url(&self, member: &str, port: u16) -> String {
        format!("http://{member}.{}.{}.svc:{port}", self.headless_service(), self.namespace)
    }
}

impl std::fmt::Display for Names {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}/{}", self.namespace, self.cluster)
    }
}
