//! Defragments one member at a time, the leader last. Clears NOSPACE by compacting, defragmenting and, once there is
//! room, disarming.

#[macro_use]
extern crate quorate_policy;

use quorate_policy::maintenance::{Action, Decision, Policy};
use quorate_policy::{Member, Snapshot};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Maintenance {
    /// A member is defragmented when that would free this much, and this share of its file.
    min_free_mebibytes: u64,
    min_free_percent: u64,
    /// The share of the quota that must be free on every member before NOSPACE is disarmed.
    headroom_percent: u64,
}

impl Default for Maintenance {
    fn default() -> Self {
        Self { min_free_mebibytes: 100, min_free_percent: 50, headroom_percent: 10 }
    }
}

export!(maintenance: Maintenance);

impl Policy for Maintenance {
    fn decide(&self, snapshot: &Snapshot) -> Decision {
        let full = snapshot.voters().find(|voter| voter.has_alarm("NOSPACE"));
        let voters = snapshot.voters().count();
        if !snapshot.cluster.membership_confirmed || snapshot.healthy_voters().count() < snapshot.members.len() {
            return Action::Wait.because("databases are left alone until every member is a healthy voter");
        }
        if let Some(full) = full {
            if snapshot.voters().all(|voter| self.has_headroom(voter)) {
                return Action::Disarm(full.name.clone()).because("every member has room again");
            }
            if snapshot.voters().any(|voter| voter.revision > snapshot.cluster.compacted_revision) {
                return Action::Compact.because("the database is full");
            }
            if voters < 3 && snapshot.desired() >= 3 {
                return Action::Wait.because("no member can be spared for defragmenting until there are three voters");
            }
        } else if voters < 3 {
            return Action::Wait.because("so small a cluster is defragmented only when it is full");
        }
        let is_due = |member: &Member| member.compacted || self.is_worth_it(member, full.is_some());
        match snapshot.voters().filter(|voter| is_due(voter)).min_by_key(|voter| voter.leader) {
            Some(next) if !next.leader || voters == 1 => {
                Action::Defragment(next.name.clone()).because("it has space to free")
            }
            Some(leader) => {
                match snapshot.voters().find(|voter| !voter.leader && !voter.is_due() && !is_loose(voter)) {
                    Some(heir) => Action::TransferLeadership(heir.name.clone())
                        .because(format!("{} is defragmented next", leader.name)),
                    None => hand_over_at_a_price(snapshot, leader),
                }
            }
            None if full.is_some() => {
                Action::Wait.because("the database is full of live data: delete keys, or raise the quota")
            }
            None => Action::Wait.because("no database needs care"),
        }
    }

    fn validate(&self) -> Result<(), String> {
        match (self.min_free_mebibytes, self.min_free_percent, self.headroom_percent) {
            (1..=1_000_000, 10..=100, 1..=90) => Ok(()),
            _ => Err("minFreeMebibytes is from 1 to 1000000, minFreePercent from 10 to 100, and headroomPercent from 1 to 90".into()),
        }
    }
}

impl Maintenance {
    fn has_headroom(&self, member: &Member) -> bool {
        member
            .db_size
            .zip(member.db_quota)
            .is_some_and(|(size, quota)| size <= quota / 100 * (100 - self.headroom_percent))
    }

    fn is_worth_it(&self, member: &Member, full: bool) -> bool {
        if full { is_loose(member) } else { frees(member, self.min_free_mebibytes, self.min_free_percent) }
    }
}

fn frees(member: &Member, mebibytes: u64, percent: u64) -> bool {
    let enough = |(size, used): (u64, u64)| size.saturating_sub(used) >= (mebibytes << 20).max(size / 100 * percent);
    member.db_size.zip(member.db_size_in_use).is_some_and(enough)
}

/// The least that the guard takes as a reason to defragment. Any less counts against the hour's disruptions.
fn is_loose(member: &Member) -> bool {
    member.compacted || frees(member, 1, 10)
}

/// Handing over to a member that will itself have to hand over is such a disruption too.
fn hand_over_at_a_price(snapshot: &Snapshot, leader: &Member) -> Decision {
    match snapshot.voters().find(|voter| !voter.leader).filter(|_| snapshot.cluster.disruptions_left > 0) {
        Some(heir) => {
            Action::TransferLeadership(heir.name.clone()).because(format!("{} is defragmented next", leader.name))
        }
        None => Action::Wait.because("the leader is due, but this hour's disruptions are spent"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use quorate_policy::testing::*;

    fn answer(snapshot: &Snapshot) -> Action {
        Maintenance::default().decide(snapshot).action
    }

    fn full(size: u64, in_use: u64) -> Snapshot {
        cluster(3).with_all(|member| member.sized(size, in_use)).with("demo-1", |member| member.alarmed("NOSPACE"))
    }

    #[test]
    fn defragments_when_enough_is_freed_and_the_leader_last() {
        assert_eq!(answer(&cluster(3).with_all(|member| member.sized(500, 400))), Action::Wait);
        assert_eq!(answer(&cluster(3).with_all(|member| member.sized(500, 100))), Action::Defragment("demo-1".into()));
        let leader_only = cluster(3).with("demo-0", |member| member.sized(500, 100));
        assert_eq!(answer(&leader_only), Action::TransferLeadership("demo-1".into()));
    }

    #[test]
    fn leaves_databases_alone_while_a_member_is_down() {
        assert_eq!(answer(&full(1024, 10).with("demo-2", |member| member.down_for(1))), Action::Wait);
    }

    #[test]
    fn a_full_cluster_is_not_stalled_while_it_lacks_the_spare_voter_that_it_asks_for() {
        let mut snapshot = cluster(2).with_all(|member| member.sized(1024, 10).alarmed("NOSPACE"));
        snapshot.cluster.compacted_revision = Some(1000);
        assert_eq!(answer(&snapshot), Action::Defragment("demo-1".into()));
        snapshot.cluster.replicas = 3;
        assert_eq!(answer(&snapshot), Action::Wait);
    }

    #[test]
    fn compacts_then_defragments_then_disarms() {
        let mut snapshot = full(1024, 1024);
        assert_eq!(answer(&snapshot), Action::Compact);
        snapshot.cluster.compacted_revision = Some(1000);
        let compacted = snapshot.with_all(|member| Member { compacted: true, ..member });
        assert_eq!(answer(&compacted), Action::Defragment("demo-1".into()));
        assert_eq!(answer(&full(100, 100)), Action::Disarm("demo-1".into()));
    }

    #[test]
    fn says_when_the_data_is_live() {
        let mut snapshot = full(1000, 990);
        snapshot.cluster.compacted_revision = Some(1000);
        assert!(Maintenance::default().decide(&snapshot).reason.contains("full of live data"));
    }
}
