//! Disowns a member when too many are owned, when one has died, or to make way for its replacement.

#[macro_use]
extern crate quorate_policy;

use quorate_policy::disowning::{Action, Decision, Policy};
use quorate_policy::{Duration, Health, Member, Snapshot};
use serde::Deserialize;
use std::cmp::Reverse;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Disowning {
    /// How long a member may be unhealthy before it is replaced.
    unhealthy_after: Duration,
}

impl Default for Disowning {
    fn default() -> Self {
        Self { unhealthy_after: Duration::minutes(5) }
    }
}

export!(disowning: Disowning);

impl Policy for Disowning {
    fn decide(&self, snapshot: &Snapshot) -> Decision {
        let disown = |member: &Member, why: String| Action::Disown(member.name.clone()).because(why);
        let (owned, desired) = (snapshot.owned().count(), snapshot.desired());
        if !snapshot.cluster.membership_confirmed {
            return Action::Wait.because("nobody is disowned without a quorum");
        }
        // Not `==`: a stale cache or a restored owner reference can leave any number too many.
        if owned > desired
            && let Some(member) = self.least_wanted(snapshot, |_| true)
        {
            return disown(member, format!("{owned} members are owned and {desired} wanted"));
        }
        if let Some(member) = self.least_wanted(snapshot, |member| self.is_dead(snapshot, member)) {
            if member.replace.is_none() && snapshot.cluster.disruptions_left == 0 {
                return Action::Wait.because(format!("{} is dead, but this hour's disruptions are spent", member.name));
            }
            return disown(member, format!("it is dead ({})", member.problem.as_deref().unwrap_or("unhealthy")));
        }
        let Some(member) = self.least_wanted(snapshot, |member| member.replace.is_some()) else {
            return Action::Wait.because("every owned member is wanted");
        };
        let settled = snapshot.disowned().count() == 0 && snapshot.owned().all(|m| m.is_voter() && m.is_healthy());
        if owned >= desired && settled {
            disown(member, format!("it must be replaced ({})", member.replace.as_deref().unwrap_or_default()))
        } else {
            Action::Wait.because(format!("{} is replaced once the other members have settled", member.name))
        }
    }
}

impl Disowning {
    fn is_dead(&self, snapshot: &Snapshot, member: &Member) -> bool {
        // Time spent in an outage of the majority is not held against a member.
        let since = member.health_since.max(snapshot.cluster.available_since.unwrap_or(snapshot.now));
        let overdue = snapshot.seconds_since(since) >= self.unhealthy_after.seconds;
        // When a new spec may be what broke it, a successor would break too. Keep its data for the revert.
        let blameless = member.on_trial
            && match member.problem.as_deref() {
                Some("node-lost" | "volume-missing" | "corrupt") => false,
                Some("crash-loop" | "unreachable") => member.outdated || snapshot.healthy_voters().all(|m| m.outdated),
                _ => true,
            };
        let hopeless = member.has_problem("data-lost") || member.replace.is_some();
        let between_pods = member.has_problem("no-pod") || member.has_problem("stopping");
        member.health == Health::Unhealthy && (hopeless || overdue && !blameless && !between_pods)
    }

    fn least_wanted<'a>(&self, snapshot: &'a Snapshot, among: impl Fn(&Member) -> bool) -> Option<&'a Member> {
        // Of equals the last one wins, which is the youngest.
        snapshot.owned().filter(|member| among(member)).max_by_key(|member| {
            let zone_size = snapshot.owned().filter(|other| other.zone == member.zone).count();
            let ailing = (self.is_dead(snapshot, member), !member.is_voter(), !member.is_healthy());
            (member.replace.is_some(), ailing, Reverse(member.leader), member.outdated, zone_size)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use quorate_policy::testing::*;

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

    #[test]
    #[should_panic(expected = "unknown field `unhealthyAftr`")]
    fn names_a_misspelt_setting() {
        settings::<Disowning>(r#"{"unhealthyAftr": "1m"}"#);
    }
}
