//! The latest samples of every cluster, which each scrape writes out.
//!
//! They are not kept in the library's metric families, where each series would have its own copy of its cluster's
//! namespace and name. A pass replaces all of its cluster's samples at once, so a scrape never sees half of them.

use super::census::{Census, Served};
use super::labels::labels;
use super::samples::{Gauge, Sample, gauge};
use parking_lot::Mutex;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, MetricEncoder};
use prometheus_client::metrics::MetricType;
use quorate_api::cluster_status::ServingPolicy;
use quorate_core::model::Names;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

const POLICY_CLUSTERS: Gauge = gauge("policy_clusters", "How many clusters a policy serves");

#[derive(Debug, Default)]
pub struct Clusters {
    samples: Mutex<BTreeMap<Names, Arc<[Sample]>>>,
    census: Census,
}

/// The series that one cluster has now. Dropping this removes them.
#[derive(Default)]
pub struct Series {
    /// None until the cluster's first pass.
    kept_in: Option<(Arc<Clusters>, Names)>,
    served: Served,
}

impl Drop for Series {
    fn drop(&mut self) {
        if let Some((clusters, names)) = &self.kept_in {
            clusters.samples.lock().remove(names);
        }
    }
}

impl Clusters {
    pub fn update(
        self: &Arc<Self>,
        series: &mut Series,
        names: &Names,
        samples: Vec<Sample>,
        serving: &[ServingPolicy],
    ) {
        series.kept_in.get_or_insert_with(|| (self.clone(), names.clone()));
        self.samples.lock().insert(names.clone(), samples.into());
        self.census.update(&mut series.served, serving);
    }

    fn encode_samples(&self, encoder: &mut DescriptorEncoder) -> fmt::Result {
        // A copy, so that no pass waits for a scrape.
        let clusters = self.samples.lock().clone();
        let mut by_gauge: BTreeMap<&Gauge, Vec<(&Names, &Sample)>> = BTreeMap::new();
        for (names, samples) in &clusters {
            for sample in samples.iter() {
                by_gauge.entry(sample.gauge).or_default().push((names, sample));
            }
        }
        for (gauge, samples) in by_gauge {
            let mut family = begin_family(encoder, gauge)?;
            for (names, sample) in samples {
                let cluster = [("namespace", names.namespace.as_str()), ("cluster", names.cluster.as_str())];
                family.encode_family(&(cluster, sample.labels.as_slice()))?.encode_gauge(&sample.value)?;
            }
        }
        Ok(())
    }

    fn encode_census(&self, encoder: &mut DescriptorEncoder) -> fmt::Result {
        let counts = self.census.counts();
        if counts.is_empty() {
            return Ok(());
        }
        let mut family = begin_family(encoder, &POLICY_CLUSTERS)?;
        for (policy, clusters) in counts {
            let labels = labels(&[("hook", &policy.hook), ("policy", &policy.name), ("digest", &policy.digest)]);
            family.encode_family(&labels)?.encode_gauge(&(clusters as i64))?;
        }
        Ok(())
    }
}

impl Collector for Clusters {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        self.encode_samples(&mut encoder)?;
        self.encode_census(&mut encoder)
    }
}

/// The help gets a full stop, as the registry gives one to that of every other metric.
fn begin_family<'a>(encoder: &'a mut DescriptorEncoder, gauge: &Gauge) -> Result<MetricEncoder<'a>, fmt::Error> {
    encoder.encode_descriptor(gauge.name, &format!("{}.", gauge.help), None, MetricType::Gauge)
}
