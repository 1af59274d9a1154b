//! Policies that do not run: one that keeps failing on a cluster, and one that lacks its module or its facts.

use parking_lot::Mutex;
use quorate_core::Timestamp;
use quorate_core::model::{Input, Uid, WantedFacts};
use quorate_core::policy::{Answer, Identity, Policy};
use quorate_sandbox::Module;
use std::{collections::BTreeMap, sync::Arc};

/// The failure in a row that earns the first pause, of one second. Each further one doubles it.
const FIRST_PAUSE_AT: u32 = 3;
const LONGEST_PAUSE_SECONDS: u64 = 60;
/// How long after its pause has ended a streak is dropped, since its cluster is probably gone.
const FORGET_AFTER_SECONDS: u64 = 10 * LONGEST_PAUSE_SECONDS;
/// How often such streaks are looked for. A policy may be failing on every cluster of a fleet.
const SWEEP_EVERY_SECONDS: u64 = 60;

/// Repeats a policy's last failure, for ever longer, instead of spending its fuel again.
///
/// Each cluster is counted apart, since what makes a policy fail is usually in one cluster's view.
pub struct Backoff<P> {
    policy: P,
    failing: Mutex<Streaks>,
    /// Keeps the module's entry in the cache alive for as long as it serves.
    _module: Option<Arc<Module>>,
}

#[derive(Default)]
struct Streaks {
    by_cluster: BTreeMap<Uid, Streak>,
    next_sweep: Timestamp,
}

/// Failures in a row on one cluster.
struct Streak {
    failures: u32,
    /// When the pause ends.
    until: Timestamp,
    why: String,
}

impl<P> Backoff<P> {
    pub fn new(policy: P, module: Option<Arc<Module>>) -> Self {
        Self { policy, failing: Mutex::default(), _module: module }
    }
}

impl<P: Policy> Policy for Backoff<P> {
    fn identity(&self) -> &Arc<Identity> {
        self.policy.identity()
    }

    fn wanted_facts(&self) -> &[WantedFacts] {
        self.policy.wanted_facts()
    }

    fn decide_aside(&self, input: &Input) -> Answer {
        self.policy.decide(input)
    }

    fn decide(&self, input: &Input) -> Answer {
        let cluster = &input.view.cluster.uid;
        let now = input.view.now;
        if let Some(streak) = self.failing.lock().by_cluster.get(cluster)
            && now < streak.until
        {
            return Answer::failed(streak.why.clone());
        }
        let answer = self.policy.decide(input);
        match &answer.decision {
            Ok(_) => _ = self.failing.lock().by_cluster.remove(cluster),
            Err(why) => self.failing.lock().add_failure(cluster, why, now),
        }
        answer
    }
}

impl Streaks {
    fn add_failure(&mut self, cluster: &Uid, why: &str, now: Timestamp) {
        let failures = self.by_cluster.get(cluster).map_or(0, |streak| streak.failures) + 1;
        let streak = Streak { failures, until: now + pause_seconds(failures), why: why.into() };
        self.by_cluster.insert(cluster.clone(), streak);
        if now >= self.next_sweep {
            self.by_cluster.retain(|_, streak| now < streak.until + FORGET_AFTER_SECONDS);
            self.next_sweep = now + SWEEP_EVERY_SECONDS;
        }
    }
}

fn pause_seconds(failures: u32) -> u64 {
    if failures < FIRST_PAUSE_AT {
        return 0;
    }
    2_u64.saturating_pow(failures - FIRST_PAUSE_AT).min(LONGEST_PAUSE_SECONDS)
}

/// Fails in the place of a policy that cannot be asked, so that nothing goes ahead without it.
pub struct StandIn {
    pub identity: Arc<Identity>,
    pub why: String,
}

impl Policy for StandIn {
    fn identity(&self) -> &Arc<Identity> {
        &self.identity
    }

    fn decide(&self, _: &Input) -> Answer {
        Answer::failed(self.why.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use quorate_core::model::{ClusterView, View, example};

    struct Broken(Arc<Identity>);

    impl Policy for Broken {
        fn identity(&self) -> &Arc<Identity> {
            &self.0
        }

        fn decide(&self, _: &Input) -> Answer {
            Answer { fuel: 1, ..Answer::failed("it trapped".into()) }
        }
    }

    #[test]
    fn a_failing_policy_is_called_ever_more_rarely_for_that_cluster_alone() {
        let policy = Backoff::new(Broken(Arc::default()), None);
        let called = |uid: &str, now| {
            let cluster = ClusterView { uid: uid.into(), ..example::cluster() };
            policy.decide(&Input::new(View { now, cluster, ..example::view() })).fuel > 0
        };
        let calls: Vec<_> = (0..200).filter(|now| called("a", *now)).collect();
        assert_eq!(calls, [0, 1, 2, 3, 5, 9, 17, 33, 65, 125, 185]);
        assert!(called("b", 199));
    }
}
