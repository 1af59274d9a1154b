//! Disowns a member when too many are owned, when one has died, to make way for its replacement or, if asked, when
//! its disk is slow.

use crate::disowning::{Action, Decision, Policy};
use crate::{Duration, Health, Member, PreciseDuration, Snapshot};
use serde::Deserialize;

/// The built-in disowning policy. It reads the same settings as `module: {builtin: {}}`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Disowning {
    /// How long a member may be unhealthy before it is replaced.
    unhealthy_after: Duration,
    /// A member whose log syncs take longer is replaced, if those of all the others take at most half of this.
    slow_disk_above: Option<PreciseDuration>,
}

impl Default for Disowning {
    fn default() -> Self {
        Self { unhealthy_after: Duration::minutes(5), slow_disk_above: None }
    }
}

impl Policy for Disowning {
    fn decide(&self, snapshot: &Snapshot) -> Decision {
        if !snapshot.cluster.membership_confirmed {
            return Action::Wait.because("nobody is disowned without a quorum");
        }
        self.disown_surplus(snapshot)
            .or_else(|| self.replace_dead(snapshot))
            .or_else(|| self.replace_marked(snapshot))
            .or_else(|| self.replace_slow_disk(snapshot))
            .unwrap_or_else(|| Action::Wait.because("every owned member is wanted"))
    }

    fn validate(&self) -> Result<(), String> {
        if self.slow_disk_above.is_some_and(|limit| limit.0.is_zero()) {
            return Err("slowDiskAbove must be more than zero, such as 100ms".into());
        }
        Ok(())
    }
}

impl Disowning {
    fn disown_surplus(&self, snapshot: &Snapshot) -> Option<Decision> {
        let owned = snapshot.owned().count();
        let desired = snapshot.desired();
        // There may be more than one too many, after a stale cache or a restored owner reference.
        if owned <= desired {
            return None;
        }
        let member = self.least_wanted(snapshot, snapshot.owned())?;
        Some(disown(member, format!("{owned} members are owned and {desired} wanted")))
    }

    fn replace_dead(&self, snapshot: &Snapshot) -> Option<Decision> {
        let dead = snapshot.owned().filter(|member| self.is_dead(snapshot, member));
        let member = self.least_wanted(snapshot, dead)?;
        if member.replace.is_none() && snapshot.cluster.disruptions_left == 0 {
            return Some(
                Action::Wait.because(format!("{} is dead, but this hour's disruptions are spent", member.name)),
            );
        }
        Some(disown(member, format!("it is dead ({})", member.problem.as_deref().unwrap_or("unhealthy"))))
    }

    fn replace_marked(&self, snapshot: &Snapshot) -> Option<Decision> {
        let marked = snapshot.owned().filter(|member| member.replace.is_some());
        let member = self.least_wanted(snapshot, marked)?;
        if !is_settled(snapshot) {
            let why = format!("{} is replaced once the other members have settled", member.name);
            return Some(Action::Wait.because(why));
        }
        Some(disown(member, format!("it must be replaced ({})", member.replace.as_deref().unwrap_or_default())))
    }

    fn replace_slow_disk(&self, snapshot: &Snapshot) -> Option<Decision> {
        let limit = self.slow_disk_above?;
        let is_slow = |member: &Member| snapshot.latency_of(member).fsync.is_some_and(|fsync| fsync > limit.0);
        let is_fast = |member: &Member| snapshot.latency_of(member).fsync.is_some_and(|fsync| fsync <= limit.0 / 2);
        let slow = snapshot.owned().find(|member| is_slow(member))?;
        // Unless the others are fast, the load or the kind of disk may be to blame, and a successor no better.
        let others: Vec<_> = snapshot.voters().filter(|voter| voter.name != slow.name).collect();
        let stands_out = !others.is_empty() && others.into_iter().all(is_fast);
        if !stands_out || !is_settled(snapshot) {
            return None;
        }
        if snapshot.cluster.disruptions_left == 0 {
            let why = format!("{} has a slow disk, but this hour's disruptions are spent", slow.name);
            return Some(Action::Wait.because(why));
        }
        Some(disown(slow, format!("its disk is slow: syncs take over {limit}")))
    }

    fn is_dead(&self, snapshot: &Snapshot, member: &Member) -> bool {
        if member.health != Health::Unhealthy {
            return false;
        }
        if member.has_problem("data-lost") || member.replace.is_some() {
            return true;
        }
        // Time spent in an outage of the majority is not held against a member.
        let since = member.health_since.max(snapshot.cluster.available_since.unwrap_or(snapshot.now));
        let is_overdue = snapshot.seconds_since(since) >= self.unhealthy_after.seconds;
        let is_between_pods = member.has_problem("no-pod") || member.has_problem("stopping");
        is_overdue && !is_between_pods && !may_be_the_spec(snapshot, member)
    }

    /// An earlier entry of the rank outweighs all the later ones. Of equals the last goes, which is the youngest.
    fn least_wanted<'a>(&self, snapshot: &Snapshot, among: impl Iterator<Item = &'a Member>) -> Option<&'a Member> {
        among.max_by_key(|member| {
            let in_its_zone = snapshot.owned().filter(|other| other.zone == member.zone).count();
            let on_its_node = snapshot.owned().filter(|other| other.node == member.node).count();
            (
                member.replace.is_some(),
                self.is_dead(snapshot, member),
                !member.is_voter(),
                !member.is_healthy(),
                !member.leader,
                member.outdated,
                in_its_zone,
                on_its_node,
            )
        })
    }
}

fn disown(member: &Member, why: String) -> Decision {
    Action::Disown(member.name.clone()).because(why)
}

fn is_settled(snapshot: &Snapshot) -> bool {
    let is_complete = snapshot.owned().count() >= snapshot.desired() && snapshot.disowned().count() == 0;
    is_complete && snapshot.owned().all(|member| member.is_voter() && member.is_healthy())
}

/// If a new spec broke it, a successor would break too, and its data is needed for the revert.
fn may_be_the_spec(snapshot: &Snapshot, member: &Member) -> bool {
    if !member.on_trial {
        return false;
    }
    match member.problem.as_deref() {
        Some("node-lost" | "volume-missing" | "corrupt") => false,
        Some("crash-loop" | "unreachable") => {
            let another_runs_its_spec = !member.outdated && snapshot.healthy_voters().any(|voter| !voter.outdated);
            !another_runs_its_spec
        }
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test;
    use crate::testing::*;

    fn answer(snapshot: Snapshot) -> Action {
        Disowning::default().decide(&snapshot).action
    }

    fn disown(name: &str) -> Action {
        Action::Disown(name.into())
    }

    #[test]
    fn leaves_a_settled_cluster_alone() {
        assert_eq!(answer(cluster(3)), Action::Wait);
    }

    #[test]
    fn disowns_however_many_too_many_are_owned() {
        for owned in 4..=7 {
            assert_eq!(answer(cluster(owned).replicas(3).with("demo-1", Member::marked)), disown("demo-1"));
        }
    }

    #[test]
    fn replaces_one_member_at_a_time_and_the_leader_last() {
        let marked = cluster(3).with_all(Member::marked);
        assert_eq!(answer(marked.clone()), disown("demo-2"));
        assert_eq!(answer(marked.with("demo-2", Member::disowned).with("demo-3", |new| new)), Action::Wait);
    }

    #[test]
    fn prefers_the_sick_then_the_outdated_then_the_fullest_zone() {
        let crowded = cluster(5).replicas(4).with("demo-3", |m| m.in_zone("b")).with("demo-4", |m| m.in_zone("c"));
        assert_eq!(answer(crowded.clone()), disown("demo-2"));
        let outdated = crowded.with("demo-3", Member::outdated);
        assert_eq!(answer(outdated.clone()), disown("demo-3"));
        assert_eq!(answer(outdated.with("demo-1", |member| member.down_for(1))), disown("demo-1"));
    }

    #[test]
    fn gives_an_unhealthy_member_its_grace_time() {
        let down_for = |seconds| cluster(3).with("demo-1", |member| member.down_for(seconds));
        assert_eq!(answer(down_for(299)), Action::Wait);
        assert_eq!(answer(down_for(300)), disown("demo-1"));
        let impatient: Disowning = settings(r#"{"unhealthyAfter": "10s"}"#);
        assert_eq!(impatient.decide(&down_for(10)).action, disown("demo-1"));
    }

    #[test]
    fn starts_the_grace_time_when_quorum_returns() {
        let mut snapshot = cluster(3).with("demo-1", |member| member.down_for(3600));
        snapshot.cluster.available_since = Some(NOW - 10);
        assert_eq!(answer(snapshot), Action::Wait);
        assert_eq!(answer(cluster(3).unavailable()), Action::Wait);
    }

    #[test]
    fn keeps_a_member_that_a_new_spec_broke_unless_its_node_is_gone() {
        let rolling = || cluster(3).with("demo-0", Member::outdated).with("demo-2", Member::outdated);
        let failing = |problem| rolling().with("demo-1", |member| member.on_trial().failing(problem, 3600));
        assert_eq!(answer(failing("crash-loop").with("demo-2", |_| member("demo-2"))), disown("demo-1"));
        assert_eq!(answer(failing("crash-loop")), Action::Wait);
        assert_eq!(answer(failing("node-lost")), disown("demo-1"));
    }

    /// One member for each latency, in milliseconds.
    fn syncing_in(latencies: &[u64]) -> Snapshot {
        latencies.iter().enumerate().fold(cluster(latencies.len() as u32), |snapshot, (n, latency)| {
            snapshot.with_fsync_latency(&format!("demo-{n}"), std::time::Duration::from_millis(*latency))
        })
    }

    fn minding_disks(snapshot: Snapshot) -> Action {
        settings::<Disowning>(r#"{"slowDiskAbove": "100ms"}"#).decide(&snapshot).action
    }

    #[test]
    fn replaces_a_slow_disk_only_if_asked() {
        assert_eq!(answer(syncing_in(&[4, 101, 50])), Action::Wait);
        assert_eq!(minding_disks(syncing_in(&[4, 101, 50])), disown("demo-1"));
        assert_eq!(minding_disks(syncing_in(&[4, 100, 50])), Action::Wait);
    }

    #[test]
    fn keeps_a_slow_disk_unless_all_the_others_are_known_to_be_fast() {
        assert_eq!(minding_disks(syncing_in(&[4, 500, 51])), Action::Wait);
        assert_eq!(minding_disks(syncing_in(&[500])), Action::Wait);
        assert_eq!(
            minding_disks(syncing_in(&[4, 500]).replicas(3).with("demo-2", |unmeasured| unmeasured)),
            Action::Wait
        );
    }

    #[test]
    fn keeps_a_slow_disk_until_the_cluster_has_settled_and_a_disruption_is_left() {
        let mut snapshot = syncing_in(&[4, 500, 4]);
        assert_eq!(minding_disks(snapshot.clone().with("demo-2", |member| member.down_for(1))), Action::Wait);
        assert_eq!(minding_disks(snapshot.clone().replicas(5)), Action::Wait);
        snapshot.cluster.disruptions_left = 0;
        assert_eq!(minding_disks(snapshot), Action::Wait);
    }

    #[test]
    #[should_panic(expected = "unknown field `unhealthyAftr`")]
    fn names_a_misspelt_setting() {
        settings::<Disowning>(r#"{"unhealthyAftr": "1m"}"#);
    }
}
