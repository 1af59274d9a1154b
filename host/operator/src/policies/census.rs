//! This operator's clusters, and which policies are failing on each. An EtcdPolicy's status is counted from it.

use super::entry::{Entry, Offer, not_loaded};
use super::scope::Labels;
use super::selection::{Role, Selected, select};
use crate::journal::{fault, without_figures};
use quorate_api::policy::{Failing, Superseded};
use quorate_core::model::Names;
use quorate_core::policy::{Consultation, Identity};
use quorate_core::text::printable;
use std::{collections::BTreeMap, sync::Arc};

const MOST_EXAMPLES: usize = 3;
const MOST_RIVALS: usize = 5;
const LONGEST_FAULT: usize = 600;

#[derive(Default)]
pub struct Census {
    clusters: BTreeMap<Names, Cluster>,
}

#[derive(Default, PartialEq)]
struct Cluster {
    labels: Labels,
    /// False from the operator's start until the cluster's first pass.
    has_had_pass: bool,
    faults: Vec<Fault>,
}

#[derive(Clone, PartialEq)]
struct Fault {
    /// Compared by address, so that a policy that is loaded anew starts with no faults.
    policy: Arc<Identity>,
    message: String,
}

/// What came of one pass over one cluster.
pub struct Pass<'a> {
    pub labels: &'a Labels,
    /// Every policy that could have been asked.
    pub policies: Vec<Arc<Identity>>,
    pub answers: Vec<&'a Consultation>,
    /// Nothing is due, so there is nothing left for a policy that was not asked to fail at.
    pub is_idle: bool,
}

/// Where one policy stands, over some clusters.
#[derive(Clone, Default, PartialEq)]
pub struct Count {
    pub clusters: i64,
    pub superseded: Vec<Superseded>,
    pub failing: Option<Failing>,
}

impl Census {
    /// Counts a cluster ahead of its first pass, so that a restart does not take every count through zero.
    pub fn expect(&mut self, names: Names, labels: Labels) {
        self.clusters.entry(names).or_insert(Cluster { labels, ..Cluster::default() });
    }

    /// Gives whether anything has changed.
    pub fn note(&mut self, names: &Names, pass: &Pass) -> bool {
        let known = self.clusters.entry(names.clone()).or_default();
        let faults = pass.policies.iter().filter_map(|policy| known.next_fault(policy, pass)).collect();
        let cluster = Cluster { labels: pass.labels.clone(), has_had_pass: true, faults };
        let has_changed = *known != cluster;
        *known = cluster;
        has_changed
    }

    /// Gives whether it was counted.
    pub fn forget(&mut self, names: &Names) -> bool {
        self.clusters.remove(names).is_some()
    }

    /// `before_restart` is what the policy's status said. It stands until the clusters' first passes have told.
    pub fn count(&self, entries: &BTreeMap<String, Entry>, policy: &str, before_restart: Option<&Failing>) -> Count {
        let mut count = Count::default();
        let Some(entry) = entries.get(policy) else { return count };
        let mut awaits_first_passes = false;
        let mut earlier_example_may_still_fail = false;
        for (names, cluster) in &self.clusters {
            let selects_cluster = entry.offers(&cluster.labels).next().is_some();
            if !selects_cluster {
                continue;
            }
            let Some(selected) = selection_of(policy, entries, &cluster.labels) else { continue };
            match selected.role {
                Role::Serves | Role::Shadows => {
                    let fault = cluster.fault_of(selected.offer);
                    awaits_first_passes |= !cluster.has_had_pass;
                    if before_restart.is_some_and(|failing| failing.example == names.to_string()) {
                        earlier_example_may_still_fail = !cluster.has_had_pass || fault.is_some();
                    }
                    let failing = fault.map(|message| Failing { clusters: 1, example: names.to_string(), message });
                    count.add(Count { clusters: 1, failing, superseded: Vec::new() });
                }
                Role::SupersededBy(winner) => {
                    let here = Superseded { by: winner.into(), clusters: 1, examples: vec![names.to_string()] };
                    count.add(Count { superseded: vec![here], ..Count::default() });
                }
                Role::PassedOver { .. } => {}
            }
        }
        if awaits_first_passes && earlier_example_may_still_fail {
            count.failing = before_restart.cloned();
        }
        count.bounded()
    }
}

/// While an edit has not loaded, a policy can have two roles. Then the one in which it is failing tells more.
fn selection_of<'a>(policy: &str, entries: &'a BTreeMap<String, Entry>, labels: &Labels) -> Option<Selected<'a>> {
    let roles = select(entries, labels).into_iter().filter(|selected| selected.name == policy);
    roles.max_by_key(|selected| matches!(selected.offer, Offer::Failure { .. }))
}

impl Cluster {
    fn next_fault(&self, policy: &Arc<Identity>, pass: &Pass) -> Option<Fault> {
        let earlier = self.faults.iter().find(|fault| Arc::ptr_eq(&fault.policy, policy));
        let mut answers = pass.answers.iter().filter(|asked| Arc::ptr_eq(&asked.policy, policy)).peekable();
        let was_asked = answers.peek().is_some();
        if !was_asked {
            return if pass.is_idle { None } else { earlier.cloned() };
        }
        let message = printable(&answers.find_map(|asked| fault(asked))?, LONGEST_FAULT);
        match earlier {
            // A message that quotes the time would have status written in every pass.
            Some(earlier) if without_figures(&earlier.message) == without_figures(&message) => Some(earlier.clone()),
            Some(_) | None => Some(Fault { policy: policy.clone(), message }),
        }
    }

    fn fault_of(&self, offer: Offer) -> Option<String> {
        match offer {
            Offer::Module(loaded) => {
                let fault = self.faults.iter().find(|fault| Arc::ptr_eq(&fault.policy, loaded.policy.identity()))?;
                Some(fault.message.clone())
            }
            Offer::Failure { why, .. } | Offer::Nothing { why, .. } => Some(not_loaded(why)),
        }
    }
}

impl Count {
    /// Adds the count of other clusters. The first examples are kept.
    pub fn add(&mut self, other: Self) {
        self.clusters = self.clusters.saturating_add(other.clusters);
        match (&mut self.failing, other.failing) {
            (Some(failing), Some(more)) => failing.clusters = failing.clusters.saturating_add(more.clusters),
            (None, more) => self.failing = more,
            (Some(_), None) => {}
        }
        for more in other.superseded {
            let Some(known) = self.superseded.iter_mut().find(|known| known.by == more.by) else {
                self.superseded.push(more);
                continue;
            };
            known.clusters = known.clusters.saturating_add(more.clusters);
            known.examples.extend(more.examples);
            known.examples.truncate(MOST_EXAMPLES);
        }
    }

    /// With only the policies that supersede it most.
    pub fn bounded(mut self) -> Self {
        self.superseded.sort_by(|one, other| other.clusters.cmp(&one.clusters).then(one.by.cmp(&other.by)));
        self.superseded.truncate(MOST_RIVALS);
        self
    }
}
