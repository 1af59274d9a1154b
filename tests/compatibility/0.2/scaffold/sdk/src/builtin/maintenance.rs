//! Defragments one member at a time, the leader last. Clears NOSPACE by compacting, defragmenting and, once there is
//! room, disarming. If asked, it keeps the leader off cordoned nodes.

use crate::maintenance::{Action, Decision, Policy};
use crate::{Member, Snapshot};
use serde::Deserialize;

/// With fewer voters, the cluster has no quorum while one is defragmented.
const FEWEST_TO_SPARE_ONE: usize = 3;
/// The least that the guard takes as a reason to defragment. Any less counts against the hour's disruptions.
const LOOSE_MEBIBYTES: u64 = 1;
const LOOSE_PERCENT: u64 = 10;

/// The built-in maintenance policy. It reads the same settings as `module: {builtin: {}}`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Maintenance {
    /// A member is defragmented when that would free this much, and this share of its file.
    min_free_mebibytes: u64,
    min_free_percent: u64,
    /// The share of the quota that must be free on every member before NOSPACE is disarmed.
    headroom_percent: u64,
    /// Moves leadership off a cordoned node, so that draining it costs no election.
    leader_avoids_cordoned_nodes: bool,
}

impl Default for Maintenance {
    fn default() -> Self {
        Self {
            min_free_mebibytes: 100,
            min_free_percent: 50,
            headroom_percent: 10,
            leader_avoids_cordoned_nodes: false,
        }
    }
}

impl Policy for Maintenance {
    fn decide(&self, snapshot: &Snapshot) -> Decision {
        if !snapshot.cluster.membership_confirmed || snapshot.healthy_voters().count() < snapshot.members.len() {
            return Action::Wait.because("databases are left alone until every member is a healthy voter");
        }
        let care = self.care_for_databases(snapshot);
        let Some(heir) = self.heir_to_cordoned_leader(snapshot) else { return care };
        if snapshot.cluster.disruptions_left > 0 {
            Action::TransferLeadership(heir.name.clone()).because("the leader's node is cordoned")
        } else if care.action == Action::Wait {
            Action::Wait.because("the leader's node is cordoned, but this hour's disruptions are spent")
        } else {
            care
        }
    }

    fn validate(&self) -> Result<(), String> {
        if !(1..=1_000_000).contains(&self.min_free_mebibytes) {
            return Err("minFreeMebibytes: it must be from 1 to 1000000".into());
        }
        if !(10..=100).contains(&self.min_free_percent) {
            return Err("minFreePercent: it must be from 10 to 100".into());
        }
        if !(1..=90).contains(&self.headroom_percent) {
            return Err("headroomPercent: it must be from 1 to 90".into());
        }
        Ok(())
    }
}

impl Maintenance {
    fn care_for_databases(&self, snapshot: &Snapshot) -> Decision {
        let full = snapshot.voters().find(|voter| voter.has_alarm("NOSPACE"));
        let voters = snapshot.voters().count();
        if let Some(full) = full {
            if snapshot.voters().all(|voter| self.has_headroom(voter)) {
                return Action::Disarm(full.name.clone()).because("every member has room again");
            }
            if snapshot.voters().any(|voter| voter.revision > snapshot.cluster.compacted_revision) {
                return Action::Compact.because("the database is full");
            }
            if voters < FEWEST_TO_SPARE_ONE && snapshot.desired() >= FEWEST_TO_SPARE_ONE {
                return Action::Wait.because("no member can be spared for defragmenting until there are three voters");
            }
        } else if voters < FEWEST_TO_SPARE_ONE {
            return Action::Wait.because("so small a cluster is defragmented only when it is full");
        }
        let due = snapshot.voters().filter(|voter| self.needs_defragmenting(snapshot, voter));
        match due.min_by_key(|voter| voter.leader) {
            Some(next) if !next.leader || voters == 1 => {
                Action::Defragment(next.name.clone()).because("it has space to free")
            }
            Some(leader) => self.hand_over(snapshot, leader),
            None if full.is_some() => {
                Action::Wait.because("the database is full of live data: delete keys, or raise the quota")
            }
            None => Action::Wait.because("no database needs care"),
        }
    }

    /// Handing over to a member that will itself have to hand over counts against the hour's disruptions.
    fn hand_over(&self, snapshot: &Snapshot, leader: &Member) -> Decision {
        let costs_a_disruption = |heir: &Member| heir.is_due() || is_loose(heir);
        let followers = snapshot.voters().filter(|voter| !voter.leader);
        match followers.min_by_key(|heir| (costs_a_disruption(heir), self.avoids(snapshot, heir))) {
            Some(heir) if !costs_a_disruption(heir) || snapshot.cluster.disruptions_left > 0 => {
                Action::TransferLeadership(heir.name.clone()).because(format!("{} is defragmented next", leader.name))
            }
            _ => Action::Wait.because("the leader is due, but this hour's disruptions are spent"),
        }
    }

    /// Who should take over from a leader on a cordoned node. Not one that would soon have to hand back.
    fn heir_to_cordoned_leader<'a>(&self, snapshot: &'a Snapshot) -> Option<&'a Member> {
        let leader = snapshot.voters().find(|voter| voter.leader && self.avoids(snapshot, voter))?;
        if is_full(snapshot) {
            return None;
        }
        let would_hand_back = |heir: &Member| {
            let restarts_first = heir.outdated && !leader.outdated;
            restarts_first || heir.replace.is_some() || self.needs_defragmenting(snapshot, heir)
        };
        let heirs = snapshot.owned().filter(|heir| !self.avoids(snapshot, heir) && !would_hand_back(heir));
        heirs.min_by_key(|heir| heir.outdated)
    }

    fn avoids(&self, snapshot: &Snapshot, member: &Member) -> bool {
        self.leader_avoids_cordoned_nodes && snapshot.is_on_cordoned_node(member)
    }

    fn has_headroom(&self, member: &Member) -> bool {
        let (Some(size), Some(quota)) = (member.db_size, member.db_quota) else { return false };
        size <= quota / 100 * (100 - self.headroom_percent)
    }

    fn needs_defragmenting(&self, snapshot: &Snapshot, member: &Member) -> bool {
        if is_full(snapshot) {
            return is_loose(member);
        }
        let is_worth_it = member.compacted || frees(member, self.min_free_mebibytes, self.min_free_percent);
        is_worth_it && snapshot.voters().count() >= FEWEST_TO_SPARE_ONE
    }
}

fn is_full(snapshot: &Snapshot) -> bool {
    snapshot.voters().any(|voter| voter.has_alarm("NOSPACE"))
}

fn frees(member: &Member, mebibytes: u64, percent: u64) -> bool {
    let (Some(size), Some(in_use)) = (member.db_size, member.db_size_in_use) else { return false };
    let free = size.saturating_sub(in_use);
    free >= mebibytes << 20 && free >= size / 100 * percent
}

fn is_loose(member: &Member) -> bool {
    member.compacted || frees(member, LOOSE_MEBIBYTES, LOOSE_PERCENT)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test;
    use crate::testing::*;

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

    #[test]
    fn names_the_setting_that_is_out_of_range() {
        let refusal = |json| settings::<Maintenance>(json).validate().unwrap_err();
        assert_eq!(refusal(r#"{"minFreeMebibytes": 0}"#), "minFreeMebibytes: it must be from 1 to 1000000");
        assert_eq!(refusal(r#"{"minFreePercent": 9}"#), "minFreePercent: it must be from 10 to 100");
        assert_eq!(refusal(r#"{"headroomPercent": 91}"#), "headroomPercent: it must be from 1 to 90");
    }

    fn avoiding(snapshot: &Snapshot) -> Action {
        settings::<Maintenance>(r#"{"leaderAvoidsCordonedNodes": true}"#).decide(snapshot).action
    }

    fn transfer(heir: &str) -> Action {
        Action::TransferLeadership(heir.into())
    }

    #[test]
    fn moves_the_leader_off_a_cordoned_node_only_if_asked() {
        let snapshot = cluster(3).with_node_cordoned("demo-0").with_node_cordoned("demo-1");
        assert_eq!(answer(&snapshot), Action::Wait);
        assert_eq!(avoiding(&snapshot), transfer("demo-2"));
        assert_eq!(avoiding(&cluster(2).with_node_cordoned("demo-0")), transfer("demo-1"));
    }

    #[test]
    fn leaves_a_cordoned_leader_that_has_no_lasting_heir() {
        let snapshot = || cluster(3).with_node_cordoned("demo-0").with_node_cordoned("demo-1");
        assert_eq!(avoiding(&snapshot().with_node_cordoned("demo-2")), Action::Wait);
        for unfit in [Member::outdated, Member::marked, Member::disowned, Member::learner] {
            assert_eq!(avoiding(&snapshot().with("demo-2", unfit)), Action::Wait);
        }
        assert_eq!(avoiding(&snapshot().with_all(Member::outdated)), transfer("demo-2"));
    }

    #[test]
    fn leaves_a_cordoned_leader_when_no_disruption_is_left() {
        let mut snapshot = cluster(3).with_node_cordoned("demo-0");
        snapshot.cluster.disruptions_left = 0;
        assert_eq!(avoiding(&snapshot), Action::Wait);
        let fragmented = snapshot.with("demo-2", |member| member.sized(500, 100));
        assert_eq!(avoiding(&fragmented), Action::Defragment("demo-2".into()));
    }

    #[test]
    fn lends_leadership_to_a_cordoned_node_just_long_enough_to_defragment() {
        let fragmented = cluster(3).with("demo-0", |member| member.sized(500, 100)).with_node_cordoned("demo-1");
        assert_eq!(avoiding(&fragmented), transfer("demo-2"));
        let no_other = fragmented.with_node_cordoned("demo-2");
        assert_eq!(avoiding(&no_other), transfer("demo-1"));
        let lent = no_other.with_all(|member| Member { leader: member.name == "demo-1", ..member });
        assert_eq!(avoiding(&lent), Action::Defragment("demo-0".into()));
        assert_eq!(avoiding(&lent.with("demo-0", |member| member.sized(100, 100))), transfer("demo-0"));
    }
}
