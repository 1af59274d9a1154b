//! How many clusters each policy serves.
//!
//! Each cluster holds a reference to each of its policies, and the references are the count. So a cluster that has gone
//! cannot be left counted, and a policy's name is stored only once.

use parking_lot::Mutex;
use quorate_api::cluster_status::ServingPolicy;
use std::collections::BTreeSet;
use std::sync::Arc;

#[derive(Debug, Default)]
pub struct Census {
    policies: Mutex<BTreeSet<Arc<Policy>>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Policy {
    pub hook: String,
    pub name: String,
    pub digest: String,
}

/// The policies for which one cluster is counted, until this is dropped.
#[derive(Default)]
pub struct Served(Vec<Arc<Policy>>);

impl Census {
    pub fn update(&self, served: &mut Served, serving: &[ServingPolicy]) {
        let before = served.0.iter().map(|policy| (&policy.hook, &policy.name, &policy.digest));
        if before.eq(serving.iter().map(|policy| (&policy.hook, &policy.name, &policy.digest))) {
            return;
        }
        let mut policies = self.policies.lock();
        served.0.clear();
        for ServingPolicy { hook, name, digest, .. } in serving {
            let policy = Policy { hook: hook.clone(), name: name.clone(), digest: digest.clone() };
            let shared = policies.get(&policy).cloned().unwrap_or_else(|| Arc::new(policy));
            policies.insert(shared.clone());
            served.0.push(shared);
        }
        policies.retain(|policy| clusters_of(policy) > 0);
    }

    /// Of the policies that serve a cluster.
    pub fn counts(&self) -> Vec<(Policy, usize)> {
        let policies = self.policies.lock();
        let counts = policies.iter().map(|policy| (Policy::clone(policy), clusters_of(policy)));
        counts.filter(|(_, clusters)| *clusters > 0).collect()
    }
}

/// One reference is the census's own.
fn clusters_of(policy: &Arc<Policy>) -> usize {
    Arc::strong_count(policy) - 1
}
