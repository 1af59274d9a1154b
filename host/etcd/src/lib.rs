//! A connection to exactly one etcd member, with a deadline on every call.
//!
//! General clients balance over endpoints in no order and cannot ask for a linearizable member list. An operator needs
//! the opposite of both: to know who answered, and that the answer is current.

mod auth;
mod probe;
mod transport;

pub use auth::Session;
pub use transport::Tls;

use futures::{Stream, TryStreamExt};
use proto::cluster_client::ClusterClient;
use proto::kv_client::KvClient;
use proto::maintenance_client::MaintenanceClient;
use quorate_core::observation::Peer;
use quorate_core::snapshot::{CORRUPT, EtcdId};
use quorate_core::step::Request;
use std::{net::SocketAddr, time::Duration};
use tonic::service::interceptor::InterceptedService;
use transport::Channel;

mod proto {
    tonic::include_proto!("etcdserverpb");
}

/// A member that takes longer than this to answer a read is not counted on.
pub const READ_DEADLINE: Duration = Duration::from_secs(2);
/// Just over etcd's own, so that its account of a timeout arrives first.
const WRITE_DEADLINE: Duration = Duration::from_secs(8);
const TIMED_OUT: &str = "request timed out";

/// etcd's own words, or the transport's. After any error from a write, its outcome is unknown.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

#[derive(Clone)]
pub struct Connection {
    channel: Channel,
    session: Session,
}

impl Connection {
    pub fn new(address: SocketAddr, tls: Option<Tls>, session: Session) -> Result<Self, Error> {
        Ok(Self { channel: Channel::new(address, tls)?, session })
    }

    fn service(&self) -> InterceptedService<Channel, Session> {
        InterceptedService::new(self.channel.clone(), self.session.clone())
    }

    /// The cluster's ID and members, as a quorum has just confirmed them.
    pub async fn members(&self) -> Result<(EtcdId, Vec<Peer>), Error> {
        let mut cluster = ClusterClient::new(self.service());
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
        use proto::{alarm_request, downgrade_request::Action};
        let (mut cluster, mut maintenance) =
            (ClusterClient::new(self.service()), MaintenanceClient::new(self.service()));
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
                Request::UpdatePeer { id, peer_url } => {
                    cluster
                        .member_update(proto::MemberUpdateRequest { id: id.0, peer_urls: vec![peer_url.clone()] })
                        .await
                }
                Request::MoveLeader(id) => maintenance.move_leader(member(id)).await,
                Request::EnableDowngrade { minor } => {
                    maintenance.downgrade(downgrade(Action::Enable, format!("3.{minor}.0"))).await
                }
                Request::CancelDowngrade => maintenance.downgrade(downgrade(Action::Cancel, String::new())).await,
                Request::Defragment => maintenance.defragment(proto::Empty {}).await,
                Request::Compact { revision } => {
                    KvClient::new(self.service())
                        .compact(proto::CompactionRequest { revision: *revision, physical: true })
                        .await
                }
                Request::Disarm { id, alarm } => {
                    let kind =
                        if alarm == CORRUPT { alarm_request::Kind::Corrupt } else { alarm_request::Kind::NoSpace };
                    maintenance
                        .alarm(proto::AlarmRequest {
                            action: alarm_request::Action::Deactivate.into(),
                            member: id.0,
                            kind: kind.into(),
                        })
                        .await
                }
            }
        };
        match (within(WRITE_DEADLINE, call).await, request) {
            (Err(error), Request::Compact { .. }) if error.0.ends_with("required revision has been compacted") => {
                Ok(())
            }
            (result, _) => result.map(drop),
        }
    }

    /// The member's database file, followed by its SHA-256. The stream has no deadline.
    pub async fn snapshot(&self) -> Result<impl Stream<Item = Result<Vec<u8>, Error>> + use<>, Error> {
        let chunks = within(WRITE_DEADLINE, MaintenanceClient::new(self.service()).snapshot(proto::Empty {})).await?;
        Ok(chunks.map_ok(|chunk| chunk.bytes).map_err(Error::from))
    }
}

impl From<tonic::Status> for Error {
    fn from(status: tonic::Status) -> Self {
        // A failure to connect says only "transport error" until its last cause.
        let causes = std::iter::successors(std::error::Error::source(&status), |error| error.source());
        Self(
            causes
                .last()
                .map_or_else(|| status.message().trim_start_matches("etcdserver: ").into(), ToString::to_string),
        )
    }
}

async fn within<T>(
    deadline: Duration,
    call: impl Future<Output = tonic::Result<tonic::Response<T>>>,
) -> Result<T, Error> {
    Ok(tokio::time::timeout(deadline, call).await.map_err(|_| Error(TIMED_OUT.into()))??.into_inner())
}
