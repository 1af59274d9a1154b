//! A member's account of itself and of its cluster.

use crate::{Connection, Error, ErrorKind, READ_DEADLINE, within};
use etcd_client::{GetOptions, Member, MemberListResponse, ResponseHeader, StatusResponse};
use quorate_core::model::{Alarm, EtcdId, Peer, Probe};

impl Connection {
    pub async fn probe(&self) -> Result<Probe, Error> {
        let (status, read) = tokio::join!(within(READ_DEADLINE, self.status()), within(READ_DEADLINE, self.read()));
        let status = status?;
        let read = match read {
            Err(error) if error.needs_login() => return Err(error),
            other => other.is_ok(),
        };
        let header = status.header();
        let downgrade = status.downgrade_info().filter(|downgrade| downgrade.enabled());
        Ok(Probe {
            cluster_id: EtcdId(header.map_or(0, ResponseHeader::cluster_id)),
            id: EtcdId(header.map_or(0, ResponseHeader::member_id)),
            learner: status.is_learner(),
            read,
            leader: (status.leader() != 0).then_some(EtcdId(status.leader())),
            term: status.raft_term(),
            committed: status.raft_index(),
            applied: status.raft_applied_index(),
            revision: unsigned(header.map_or(0, ResponseHeader::revision)),
            version: status.version().parse().map_err(Error::new)?,
            storage_minor: minor(status.storage_version()),
            downgrading_to: downgrade.and_then(|downgrade| minor(downgrade.target_version())),
            db_size: unsigned(status.db_size()),
            db_size_in_use: unsigned(status.raft_used_db_size()),
            db_quota: (status.db_size_quota() > 0).then_some(unsigned(status.db_size_quota())),
            alarms: status.errors().iter().filter_map(|error| alarm(error)).collect(),
        })
    }

    /// The cluster's revision at some moment during the call.
    pub async fn present_revision(&self) -> Result<u64, Error> {
        within(READ_DEADLINE, self.read()).await
    }

    /// The cluster's ID and members, as a quorum has just confirmed them.
    pub async fn members(&self) -> Result<(EtcdId, Vec<Peer>), Error> {
        let read_and_list = async {
            self.read().await?;
            self.members_as_of_last_read().await
        };
        within(READ_DEADLINE, read_and_list).await
    }

    /// The member's own copy of the list, which is all that etcd-client can ask for. It has every change that was
    /// committed before the member's last linearizable read began, such as a probe's.
    pub async fn members_as_of_last_read(&self) -> Result<(EtcdId, Vec<Peer>), Error> {
        let list = within(READ_DEADLINE, self.member_list()).await?;
        let cluster_id = EtcdId(list.header().map_or(0, ResponseHeader::cluster_id));
        Ok((cluster_id, list.members().iter().map(peer).collect()))
    }

    async fn member_list(&self) -> Result<MemberListResponse, Error> {
        Ok(self.cluster().await?.member_list().await?)
    }

    async fn status(&self) -> Result<StatusResponse, Error> {
        Ok(self.maintenance().await?.status().await?)
    }

    /// A linearizable read, for its revision. When a new leader takes over, every member fails the reads that it has
    /// under way, all at once. That is a quorum at work, and must not be reported as the loss of one.
    async fn read(&self) -> Result<u64, Error> {
        let mut kv = self.kv().await?;
        loop {
            let answer = kv.get("health", Some(GetOptions::new().with_count_only())).await;
            match answer.map_err(Error::from) {
                Err(error) if error.kind() == ErrorKind::LeaderChanged => {}
                answer => return Ok(unsigned(answer?.header().map_or(0, ResponseHeader::revision))),
            }
        }
    }
}

fn peer(member: &Member) -> Peer {
    Peer {
        id: EtcdId(member.id()),
        urls: member.peer_urls().to_vec(),
        learner: member.is_learner(),
        started: !member.client_urls().is_empty(),
    }
}

fn minor<Minor: std::str::FromStr>(version: &str) -> Option<Minor> {
    version.split('.').nth(1)?.parse().ok()
}

fn unsigned(number: i64) -> u64 {
    u64::try_from(number).unwrap_or(0)
}

/// Reads `memberID:1 alarm:NOSPACE`. Listing alarms properly would write a raft entry at every probe.
fn alarm(error: &str) -> Option<(EtcdId, Alarm)> {
    let field = |name| error.split_whitespace().find_map(|word| word.strip_prefix(name));
    // An ID of 0 is left out.
    let id = field("memberID:").map_or(Ok(0), str::parse).ok()?;
    Some((EtcdId(id), field("alarm:")?.to_owned().into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alarm_is_read_with_or_without_a_member() {
        assert_eq!(alarm("memberID:7 alarm:NOSPACE "), Some((EtcdId(7), Alarm::NoSpace)));
        assert_eq!(alarm("alarm:CORRUPT "), Some((EtcdId(0), Alarm::Corrupt)));
        assert_eq!(alarm("etcdserver: no leader"), None);
    }
}
