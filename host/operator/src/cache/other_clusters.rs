//! The `clusters.*` facts, for gates that wait for other clusters.
//!
//! They come from each cluster's status, which its users cannot write. Facts that may leave a cluster out always say so,
//! with `clusters.truncated`.

use super::store::Cache;
use crate::clock;
use crate::kubernetes::{describe, dynamic, timely};
use crate::raw::{RawObject, undecoded};
use anyhow::{Result, anyhow};
use kube::api::{DynamicObject, ListParams};
use kube::core::{Selector, SelectorExt};
use kube::{Client, ResourceExt};
use parking_lot::Mutex;
use quorate_api::EtcdCluster;
use quorate_api::cluster_status::EtcdClusterStatus;
use quorate_core::Pairs;
use quorate_core::model::Health;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

const MOST_CLUSTERS: usize = 100;
const TRUNCATED: &str = "clusters.truncated";
/// All the passes in this time share one reading.
const READ_EVERY: Duration = Duration::from_secs(5);
/// A listing is not believed for longer, if no later one succeeds.
const GOOD_FOR: Duration = Duration::from_secs(60);

/// A namespace, and the labels of the clusters wanted in it.
type Scope = (String, Pairs);

#[derive(Default)]
pub struct OtherClusters {
    readings: Mutex<BTreeMap<Scope, Arc<Mutex<Reading>>>>,
}

#[derive(Default)]
struct Reading {
    /// With the time at which they were asked for.
    facts: Option<(Arc<Pairs>, Instant)>,
    last_begun: Option<Instant>,
    is_under_way: bool,
}

impl OtherClusters {
    /// For a namespace of which the cache has every cluster.
    pub fn cached(&self, clusters: &Cache<DynamicObject>, namespace: &str, labels: &Pairs, now: Instant) -> Arc<Pairs> {
        let shared = self.reading(namespace, labels, now);
        let mut reading = shared.lock();
        if reading.begin_if_due(now) {
            let selector = Selector::from_iter(labels.clone());
            let matching = clusters.in_namespace(namespace).filter(|cluster| selector.matches(cluster.labels()));
            reading.finish(now, Some(facts_of(matching)));
        }
        reading.facts(now)
    }

    /// For any other namespace. This gives the latest listing, and has the next one made in the background.
    pub fn listed(&self, client: &Client, namespace: &str, labels: &Pairs, now: Instant) -> Arc<Pairs> {
        let shared = self.reading(namespace, labels, now);
        let mut reading = shared.lock();
        if reading.begin_if_due(now) {
            let client = client.clone();
            let namespace = namespace.to_owned();
            let selector = Selector::from_iter(labels.clone());
            let shared = shared.clone();
            tokio::spawn(async move {
                let listed = list(&client, &namespace, &selector).await;
                if let Err(error) = &listed {
                    tracing::warn!("list the EtcdClusters in {namespace} for a gate: {error}");
                }
                shared.lock().finish(now, listed.ok());
            });
        }
        reading.facts(now)
    }

    fn reading(&self, namespace: &str, labels: &Pairs, now: Instant) -> Arc<Mutex<Reading>> {
        let key = (namespace.to_owned(), labels.clone());
        let mut readings = self.readings.lock();
        if !readings.contains_key(&key) {
            readings.retain(|_, reading| {
                reading.lock().last_begun.is_none_or(|begun| now.duration_since(begun) < GOOD_FOR)
            });
        }
        readings.entry(key).or_default().clone()
    }
}

impl Reading {
    /// Gives whether it has begun.
    fn begin_if_due(&mut self, now: Instant) -> bool {
        let is_recent = self.last_begun.is_some_and(|begun| now.duration_since(begun) < READ_EVERY);
        if is_recent || self.is_under_way {
            return false;
        }
        self.is_under_way = true;
        self.last_begun = Some(now);
        true
    }

    fn finish(&mut self, begun: Instant, facts: Option<Pairs>) {
        self.is_under_way = false;
        if let Some(facts) = facts {
            self.facts = Some((Arc::new(facts), begun));
        }
    }

    fn facts(&self, now: Instant) -> Arc<Pairs> {
        match &self.facts {
            Some((facts, begun)) if now.duration_since(*begun) < GOOD_FOR => facts.clone(),
            _ => Arc::new([(TRUNCATED.into(), "true".into())].into()),
        }
    }
}

async fn list(client: &Client, namespace: &str, selector: &Selector) -> Result<Pairs> {
    let api = undecoded(&dynamic::<EtcdCluster>(client, Some(namespace)));
    let params = ListParams::default().labels_from(selector).limit(MOST_CLUSTERS as u32 + 1);
    let page = timely(api.list(&params)).await.map_err(|error| anyhow!(describe(&error)))?;
    let clusters: Vec<_> = page.items.iter().map(RawObject::decode).collect::<Result<_>>()?;
    let mut facts = facts_of(clusters.into_iter());
    let has_next_page = page.metadata.continue_.is_some_and(|token| !token.is_empty());
    if has_next_page {
        facts.insert(TRUNCATED.into(), "true".into());
    }
    Ok(facts)
}

fn facts_of(mut clusters: impl Iterator<Item = DynamicObject>) -> Pairs {
    let mut facts = Pairs::new();
    for cluster in clusters.by_ref().take(MOST_CLUSTERS) {
        let prefix = format!("clusters.{}/{}", cluster.namespace().unwrap_or_default(), cluster.name_any());
        let status = EtcdClusterStatus::deserialize(&cluster.data["status"]).unwrap_or_default();
        let are_all_healthy = status.members.iter().all(|member| member.status.health == Health::Healthy.as_str());
        let is_healthy = !status.members.is_empty() && are_all_healthy;
        facts.insert(format!("{prefix}.healthy"), is_healthy.to_string());
        facts.insert(format!("{prefix}.version"), status.version.unwrap_or_default());
        if let Some(since) = status.version_since {
            facts.insert(format!("{prefix}.since"), clock::seconds(since.0).to_string());
        }
    }
    if clusters.next().is_some() {
        facts.insert(TRUNCATED.into(), "true".into());
    }
    facts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake_api::replaying;
    use serde_json::{Value, from_value, json};

    const TIME: &str = "1970-01-01T00:01:40Z";

    /// With a member for each health.
    fn cluster(namespace: &str, name: &str, tier: &str, healths: &[&str]) -> Value {
        let mut cluster = json!({"metadata": {"namespace": namespace, "name": name, "labels": {"tier": tier}}});
        let member = |health| {
            json!({"name": "", "role": "voter", "ownership": "owned", "leader": false, "outdated": false,
                   "health": health, "healthSince": TIME})
        };
        if !healths.is_empty() {
            let members: Vec<_> = healths.iter().map(member).collect();
            cluster["status"] = json!({"version": "3.6.1", "versionSince": TIME, "members": members});
        }
        cluster
    }

    fn canaries() -> Pairs {
        [("tier".into(), "canary".into())].into()
    }

    #[test]
    fn the_facts_are_of_the_clusters_in_that_namespace_with_those_labels() {
        let cache = Cache::default();
        for cluster in [
            cluster("staging", "well", "canary", &["healthy", "healthy"]),
            cluster("staging", "ill", "canary", &["healthy", "unknown"]),
            cluster("staging", "new", "canary", &[]),
            cluster("staging", "other", "batch", &["healthy"]),
            cluster("staging-2", "well", "canary", &["healthy"]),
        ] {
            cache.insert(from_value(cluster).unwrap());
        }
        let expected = json!({
            "clusters.staging/well.version": "3.6.1",
            "clusters.staging/well.since": "100",
            "clusters.staging/well.healthy": "true",
            "clusters.staging/ill.version": "3.6.1",
            "clusters.staging/ill.since": "100",
            "clusters.staging/ill.healthy": "false",
            "clusters.staging/new.version": "",
            "clusters.staging/new.healthy": "false",
        });
        assert_eq!(json!(*OtherClusters::default().cached(&cache, "staging", &canaries(), Instant::now())), expected);
    }

    #[test]
    fn a_reading_is_shared_for_a_moment_and_says_when_it_leaves_clusters_out() {
        let cache = Cache::default();
        let add = |name: &str| cache.insert(from_value(cluster("staging", name, "canary", &[])).unwrap());
        for number in 0..MOST_CLUSTERS {
            add(&number.to_string());
        }
        let others = OtherClusters::default();
        let facts_at = |now| others.cached(&cache, "staging", &Pairs::new(), now);
        let start = Instant::now();
        let first = facts_at(start);
        assert!(!first.contains_key(TRUNCATED));

        add("one-too-many");
        assert!(Arc::ptr_eq(&first, &facts_at(start + READ_EVERY / 2)));

        let second = facts_at(start + READ_EVERY);
        assert_eq!((second[TRUNCATED].as_str(), second.len()), ("true", first.len() + 1));
    }

    #[tokio::test]
    async fn another_shards_clusters_are_said_to_be_left_out_unless_they_were_lately_listed() {
        let listing = json!({"metadata": {}, "items": [cluster("staging", "well", "canary", &["healthy"])]});
        let client = replaying([listing.to_string()]);
        let others = OtherClusters::default();
        let facts_at = |now| json!(*others.listed(&client, "staging", &canaries(), now));
        let start = Instant::now();
        assert_eq!(facts_at(start), json!({TRUNCATED: "true"}));

        let listed = async {
            while facts_at(start).get(TRUNCATED).is_some() {
                tokio::task::yield_now().await;
            }
        };
        tokio::time::timeout(Duration::from_secs(20), listed).await.unwrap();
        assert_eq!(facts_at(start)["clusters.staging/well.healthy"], "true");

        // The API server answers no more.
        assert_eq!(facts_at(start + READ_EVERY)["clusters.staging/well.healthy"], "true");
        assert_eq!(facts_at(start + GOOD_FOR), json!({TRUNCATED: "true"}));
    }
}
