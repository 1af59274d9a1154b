//! The changes that a plan asks of etcd.

use crate::error::done_if;
use crate::{Connection, Error, ErrorKind, WRITE_DEADLINE, within};
use etcd_client::{AlarmAction, AlarmOptions, AlarmType, CompactionOptions, DowngradeOptions, MemberAddOptions};
use quorate_core::model::{Alarm, Request};

impl Connection {
    pub async fn request(&self, request: &Request) -> Result<(), Error> {
        within(WRITE_DEADLINE, self.send(request)).await
    }

    async fn send(&self, request: &Request) -> Result<(), Error> {
        match request {
            Request::AddLearner { peer_url } => {
                let as_learner = MemberAddOptions::new().with_is_learner();
                self.cluster().await?.member_add([peer_url.clone()], Some(as_learner)).await?;
            }
            Request::Promote(id) => {
                self.cluster().await?.member_promote(id.0).await?;
            }
            Request::Remove(id) => {
                self.cluster().await?.member_remove(id.0).await?;
            }
            Request::UpdatePeer { id, peer_url } => {
                self.cluster().await?.member_update(id.0, [peer_url.clone()]).await?;
            }
            Request::MoveLeader(id) => {
                self.maintenance().await?.move_leader(id.0).await?;
            }
            Request::EnableDowngrade { minor } => {
                self.maintenance().await?.downgrade(DowngradeOptions::Enable(format!("3.{minor}.0"))).await?;
            }
            Request::CancelDowngrade => {
                self.maintenance().await?.downgrade(DowngradeOptions::Cancel).await?;
            }
            Request::Defragment => {
                self.maintenance().await?.defragment().await?;
            }
            Request::Compact { revision } => {
                let revision = i64::try_from(*revision).map_err(|error| Error::new(error.to_string()))?;
                let physical = CompactionOptions::new().with_physical();
                let compacted = self.kv().await?.compact(revision, Some(physical)).await;
                done_if(ErrorKind::Compacted, compacted.map_err(Error::from))?;
            }
            Request::Disarm { id, alarm } => {
                let alarm = if *alarm == Alarm::Corrupt { AlarmType::Corrupt } else { AlarmType::Nospace };
                let mut options = AlarmOptions::new();
                options.with_member(id.0);
                self.maintenance().await?.alarm(AlarmAction::Deactivate, alarm, Some(options)).await?;
            }
        }
        Ok(())
    }
}
