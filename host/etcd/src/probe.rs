//! A member's account of itself.

use crate::proto::{self, kv_client::KvClient, maintenance_client::MaintenanceClient};
use crate::{Connection, Error, READ_DEADLINE, within};
use quorate_core::observation::Probe;
use quorate_core::snapshot::EtcdId;

impl Connection {
    pub async fn probe(&self) -> Result<Probe, Error> {
        let mut maintenance = MaintenanceClient::new(self.service());
        let (status, read) = tokio::join!(
            within(READ_DEADLINE, maintenance.status(proto::Empty {})),
            within(READ_DEADLINE, self.read())
        );
        let status = status?;
        let read = match read {
            Err(error) if error.needs_login() => return Err(error),
            other => other.is_ok(),
        };
        let header = status.header.unwrap_or_default();
        let minor = |version: &str| version.split('.').nth(1)?.parse().ok();
        let size = |bytes: i64| u64::try_from(bytes).unwrap_or(0);
        Ok(Probe {
            cluster_id: EtcdId(header.cluster_id),
            id: EtcdId(header.member_id),
            learner: status.learner,
            read,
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

    /// A linearizable read. When a new leader takes over, every member fails the reads that it has under way, all at
    /// once. That is a quorum at work, and must not be reported as the loss of one.
    async fn read(&self) -> tonic::Result<tonic::Response<impl Sized>> {
        let mut kv = KvClient::new(self.service());
        loop {
            match kv.range(proto::RangeRequest { key: "health".into(), count_only: true }).await {
                Err(status) if status.message() == "etcdserver: leader changed" => {}
                answer => return answer,
            }
        }
    }
}

/// Reads `memberID:1 alarm:NOSPACE`. Listing alarms properly would write a raft entry at every probe.
fn alarm(error: &str) -> Option<(EtcdId, String)> {
    let field = |name| error.split_whitespace().find_map(|word| word.strip_prefix(name));
    Some((EtcdId(field("memberID:")?.parse().ok()?), field("alarm:")?.into()))
}
