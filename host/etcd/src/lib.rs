//! A connection to exactly one etcd member, with a deadline on every call.
//!
//! General clients balance over endpoints in no order and cannot ask for a linearizable member list. An operator needs
//! the opposite of both: to know who answered, and that the answer is current.

use proto::cluster_client::ClusterClient;
use proto::kv_client::KvClient;
use proto::maintenance_client::MaintenanceClient;
use quorate_core::observation::{Peer, Probe};
use quorate_core::snapshot::EtcdId;
use quorate_core::step::Request;
use std::{net::SocketAddr, time::Duration};
use tonic::transport::{Channel, Endpoint};

mod proto {
    tonic::include_proto!("etcdserverpb");
}

/// A member that takes longer than this to answer a read is not counted on.
const READ_DEADLINE: Duration = Duration::from_secs(2);
/// Just over etcd's own, so that its account of a timeout arrives first.
const WRITE_DEADLINE: Duration = Duration::from_secs(8);

/// etcd's own words, or the transport's. After any error from a write, its outcome is unknown.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

#[derive(Clone)]
pub struct Connection(Channel);

impl Connection {
    /// Connects at the first call, and again after a failure.
    pub fn new(address: SocketAddr) -> Result<Self, Error> {
        let endpoint = Endpoint::from_shared(format!("http://{address}")).map_err(|error| Error(error.to_string()))?;
        Ok(Self(endpoint.connect_timeout(READ_DEADLINE).connect_lazy()))
    }

    pub async fn probe(&self) -> Result<Probe, Error> {
        let (mut maintenance, mut kv) = (MaintenanceClient::new(self.0.clone()), KvClient::new(self.0.clone()));
        let (status, read) = tokio::join!(
            within(READ_DEADLINE, maintenance.status(proto::Empty {})),
            within(READ_DEADLINE, kv.range(proto::RangeRequest { key: "health".into(), count_only: true })),
        );
        let status = status?;
        let header = status.header.unwrap_or_default();
        let minor = |version: &str| version.split('.').nth(1)?.parse().ok();
        let size = |bytes: i64| u64::try_from(bytes).unwrap_or(0);
        Ok(Probe {
            cluster_id: EtcdId(header.cluster_id),
            id: EtcdId(header.member_id),
            learner: status.learner,
            read: read.is_ok(),
            leader: (status.leader != 0).then_some(EtcdId(status.leader)),
            term: status.term,
            committed: status.committed,
            applied: status.applied,
            revision: size(header.revision),
            version: status.version.parse().map_err(Error)?,
            storage_minor: minor(&status.storage_version),
            downgrading_to: status.downgrade.filter(|it| it.enabled).and_then(|it| minor(&it.target)),
            db_size: size(status.db_size),
            db_size_in_use: size(status.db_size_in_use),
            db_quota: (status.db_quota > 0).then(|| size(status.db_quota)),
            alarms: status.errors.iter().filter_map(|error| alarm(error)).collect(),
        })
    }

    /// The cluster's ID and members, as a quorum has just confirmed them.
    pub async fn members(&self) -> Result<(EtcdId, Vec<Peer>), Error> {
        let mut cluster = ClusterClient::new(self.0.clone());
        let list = within(READ_DEADLINE, cluster.member_list(proto::MemberListRequest { linearizable: true })).await?;
        let peers = list.members.into_iter().map(|member| Peer {
            id: EtcdId(member.id),
            urls: member.peer_urls,
            learner: member.learner,
            started: !member.client_urls.is_empty(),
        });
        Ok((EtcdId(list.header.unwrap_or_default().cluster_id), peers.collect()))
    }

    pub async fn request(&self, request: &Request) -> Result<(), Error> {
        use proto::downgrade_request::Action;
        let (mut cluster, mut maintenance) =
            (ClusterClient::new(self.0.clone()), MaintenanceClient::new(self.0.clone()));
        let member = |id: &EtcdId| proto::MemberRequest { id: id.0 };
        let downgrade = |action: Action, version| proto::DowngradeRequest { action: action.into(), version };
        let call = async {
            match request {
                Request::AddLearner { peer_url } => {
                    cluster
                        .member_add(proto::MemberAddRequest { peer_urls: vec![peer_url.clone()], learner: true })
                        .await
                }
                Request::Promote(id) => cluster.member_promote(member(id)).await,
                Request::Remove(id) => cluster.member_remove(member(id)).await,
                Request::MoveLeader(id) => maintenance.move_leader(member(id)).await,
                Request::EnableDowngrade { minor } => {
                    maintenance.downgrade(downgrade(Action::Enable, format!("3.{minor}.0"))).await
                }
                Request::CancelDowngrade => maintenance.downgrade(downgrade(Action::Cancel, String::new())).await,
            }
        };
        within(WRITE_DEADLINE, call).await.map(drop)
    }
}

async fn within<T>(
    deadline: Duration,
    call: impl Future<Output = tonic::Result<tonic::Response<T>>>,
) -> Result<T, Error> {
    match tokio::time::timeout(deadline, call).await {
        Ok(Ok(response)) => Ok(response.into_inner()),
        Ok(Err(status)) => Err(Error(status.message().trim_start_matches("etcdserver: ").into())),
        Err(_) => Err(Error("request timed out".into())),
    }
}

/// Reads `memberID:1 alarm:NOSPACE`. Listing alarms properly would write a raft entry at every probe.
fn alarm(error: &str) -> Option<(EtcdId, String)> {
    let field = |name| error.split_whitespace().find_map(|word| word.strip_prefix(name));
    Some((EtcdId(field("memberID:")?.parse().ok()?), field("alarm:")?.into()))
}
