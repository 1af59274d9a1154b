//! The part of an EtcdPolicy's status that says where it serves.
//!
//! Operators that each run a shard of the clusters share that status. Each replaces its own entry in `shards`, and
//! writes the sums. None writes because another has, so they cannot keep each other writing.

use super::census::Count;
use super::failure::Reason;
use crate::conditions;
use kube::core::Selector;
use quorate_api::policy::{EtcdPolicyStatus, Failing, Resolved, ShadowStatus, ShardStatus};
use quorate_core::report::Condition;

const READY: &str = "Ready";
const SERVING: &str = "Serving";

/// The clusters that one operator runs. The default is all of them.
#[derive(Clone, Default, PartialEq)]
pub struct Shard {
    namespace: Option<String>,
    selector: Option<String>,
}

/// All that this operator has to say of a policy.
#[derive(Clone, PartialEq)]
pub struct Findings {
    pub generation: Option<i64>,
    pub ready: Condition,
    pub digest: Option<String>,
    pub resolved: Option<Resolved>,
    pub shadow: Option<ShadowStatus>,
    pub has_module: bool,
    pub count: Count,
}

impl Shard {
    pub fn new(namespace: Option<&str>, selector: &Selector) -> Self {
        let selector = if selector.selects_all() { None } else { Some(selector.to_string()) };
        Self { namespace: namespace.map(String::from), selector }
    }

    /// What this shard last wrote of the policy's failures.
    pub fn failing_in(&self, stored: &EtcdPolicyStatus) -> Option<Failing> {
        if self.is_whole() {
            return stored.failing.clone();
        }
        let is_own =
            |entry: &&ShardStatus| entry.namespace == self.namespace && entry.cluster_selector == self.selector;
        stored.shards.iter().find(is_own)?.failing.clone()
    }

    fn is_whole(&self) -> bool {
        *self == Self::default()
    }

    /// Shards must not overlap, so an entry that surely does is this shard's own, or from before shards were redrawn.
    fn replaces(&self, entry: &ShardStatus) -> bool {
        let covers = |one: &Option<String>, other: &Option<String>| one.is_none() || one == other;
        let covers_entry = covers(&self.namespace, &entry.namespace) && covers(&self.selector, &entry.cluster_selector);
        let is_within_entry =
            covers(&entry.namespace, &self.namespace) && covers(&entry.cluster_selector, &self.selector);
        covers_entry || is_within_entry
    }

    /// The status to put in the place of the stored one.
    pub fn compose(&self, stored: &EtcdPolicyStatus, findings: &Findings) -> EtcdPolicyStatus {
        let shards = self.shards(stored, findings);
        let count = if self.is_whole() { findings.count.clone() } else { sum(&shards) };
        let condition = |kind, new| conditions::condition(&stored.conditions, kind, new, findings.generation);
        EtcdPolicyStatus {
            conditions: vec![condition(READY, &findings.ready), condition(SERVING, &serving(&count, findings))],
            digest: findings.digest.clone(),
            resolved: findings.resolved.clone(),
            shadow: findings.shadow.clone(),
            clusters: count.clusters,
            superseded: count.superseded,
            failing: count.failing,
            shards,
        }
    }

    /// After an edit every shard that still runs counts again, so that is when the entries of any others are dropped.
    fn shards(&self, stored: &EtcdPolicyStatus, findings: &Findings) -> Vec<ShardStatus> {
        let is_same_spec =
            stored.conditions.iter().all(|condition| condition.observed_generation == findings.generation);
        let mut shards = if is_same_spec { stored.shards.clone() } else { Vec::new() };
        shards.retain(|entry| !self.replaces(entry));
        if !self.is_whole() && findings.count != Count::default() {
            let Count { clusters, superseded, failing } = findings.count.clone();
            let namespace = self.namespace.clone();
            let cluster_selector = self.selector.clone();
            shards.push(ShardStatus { namespace, cluster_selector, clusters, superseded, failing });
        }
        shards.sort_by_key(|entry| (entry.namespace.clone(), entry.cluster_selector.clone()));
        shards
    }
}

/// Whether the stored status says that this very spec has loaded this module.
pub fn has_loaded(stored: &EtcdPolicyStatus, generation: Option<i64>, digest: &str) -> bool {
    let ready = stored.conditions.iter().find(|condition| condition.type_ == READY);
    let is_same_spec = ready.is_some_and(|ready| ready.observed_generation == generation && ready.status == "True");
    is_same_spec && stored.digest.as_deref() == Some(digest)
}

/// Whether the stored status says that the policy has never loaded, and that this very spec's source was failing.
pub fn was_never_fetched(stored: &EtcdPolicyStatus, generation: Option<i64>) -> bool {
    let Some(ready) = stored.conditions.iter().find(|condition| condition.type_ == READY) else { return false };
    let is_same_spec = ready.observed_generation == generation;
    is_same_spec && ready.reason == Reason::FetchFailed.as_str() && stored.digest.is_none()
}

fn sum(shards: &[ShardStatus]) -> Count {
    let mut sum = Count::default();
    for ShardStatus { clusters, superseded, failing, .. } in shards.iter().cloned() {
        sum.add(Count { clusters, superseded, failing });
    }
    sum.bounded()
}

fn serving(count: &Count, findings: &Findings) -> Condition {
    let not_serving = |reason, message| Condition { holds: false, reason, message };
    let rivals: Vec<_> = count.superseded.iter().map(|rival| rival.by.as_str()).collect();
    let rivals = rivals.join(", ");
    let served = clusters(count.clusters);
    if let Some(Failing { clusters, example, message }) = &count.failing {
        let message = format!("it is failing on {clusters} of {served}, such as {example}: {message}");
        return not_serving("Failing", message);
    }
    if count.clusters > 0 && findings.shadow.is_some() {
        return Condition { holds: true, reason: "Shadowing", message: format!("it shadows {served}, and never acts") };
    }
    if count.clusters > 0 {
        let elsewhere =
            if rivals.is_empty() { String::new() } else { format!(", and is superseded on others by {rivals}") };
        return Condition { holds: true, reason: "Serving", message: format!("it serves {served}{elsewhere}") };
    }
    if !findings.has_module {
        return not_serving("NotLoaded", "it has no module: the Ready condition says why".into());
    }
    if !rivals.is_empty() {
        let advice = "raise its priority, or write the rule as a gate, since all gates apply";
        return not_serving("Superseded", format!("every cluster that it selects is served by {rivals}: {advice}"));
    }
    not_serving("NoClusters", "it selects no cluster: check clusterSelector and namespaceSelector".into())
}

fn clusters(count: i64) -> String {
    if count == 1 { "1 cluster".into() } else { format!("{count} clusters") }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn findings(generation: i64, clusters: i64) -> Findings {
        Findings {
            generation: Some(generation),
            ready: Condition { holds: true, reason: "Loaded", message: String::new() },
            digest: None,
            resolved: None,
            shadow: None,
            has_module: true,
            count: Count { clusters, ..Count::default() },
        }
    }

    fn in_namespace(namespace: &str) -> Shard {
        Shard::new(Some(namespace), &Selector::default())
    }

    #[test]
    fn a_source_counts_as_never_fetched_only_for_the_same_spec_and_if_nothing_has_loaded() {
        let ready = Condition::new(false, Reason::FetchFailed.as_str(), "the registry is too slow");
        let stored = Shard::default().compose(&EtcdPolicyStatus::default(), &Findings { ready, ..findings(1, 0) });

        assert!(was_never_fetched(&stored, Some(1)));
        assert!(!was_never_fetched(&stored, Some(2)));
        assert!(!was_never_fetched(&EtcdPolicyStatus { digest: Some("sha256:0".into()), ..stored }, Some(1)));
        assert!(!was_never_fetched(&EtcdPolicyStatus::default(), Some(1)));
    }

    #[test]
    fn shards_add_up_and_leave_each_others_counts_alone() {
        let first = in_namespace("a").compose(&EtcdPolicyStatus::default(), &findings(1, 2));
        let both = in_namespace("b").compose(&first, &findings(1, 3));

        assert_eq!((both.clusters, both.conditions[1].message.as_str()), (5, "it serves 5 clusters"));
        assert_eq!(in_namespace("a").compose(&both, &findings(1, 2)), both);
        assert_eq!(in_namespace("empty").compose(&both, &findings(1, 0)), both);
        assert_eq!(in_namespace("b").compose(&both, &findings(1, 0)), first);
    }

    #[test]
    fn a_shard_that_is_gone_is_dropped_by_an_edit_or_by_an_operator_that_takes_its_clusters() {
        let stored = in_namespace("gone").compose(&EtcdPolicyStatus::default(), &findings(1, 2));

        assert_eq!(in_namespace("a").compose(&stored, &findings(2, 1)).clusters, 1);
        let whole = Shard::default().compose(&stored, &findings(1, 7));
        assert_eq!((whole.clusters, whole.shards), (7, Vec::new()));
        let part = Shard::new(Some("gone"), &Selector::from_iter([("shard", "a")]));
        assert_eq!(part.compose(&stored, &findings(1, 1)).clusters, 1);
    }
}
