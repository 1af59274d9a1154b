//! The policies of one cluster, for one pass.

use super::shadow::Shadow;
use crate::blocking;
use crate::journal::Journal;
use crate::metrics::Metrics;
use quorate_api::cluster_status::ServingPolicy;
use quorate_core::model::{Hook, Names};
use quorate_core::plan::Planner;
use quorate_core::policy::Consultation;
use std::{collections::BTreeMap, sync::Arc};

pub struct Assignment {
    pub planner: Planner,
    pub(super) shadows: Vec<Shadow>,
    /// By hook, word of a policy that would serve it if it had ever loaded.
    pub(super) passed_over: BTreeMap<Hook, String>,
}

impl Assignment {
    /// Which policy serves each hook, and what is wrong with it.
    pub fn status(&self, consultations: &[Consultation]) -> Vec<ServingPolicy> {
        let mut status = Vec::new();
        for (hook, policies) in &self.planner.policies {
            let Some(serving) = policies.first() else { continue };
            let identity = serving.identity();
            let failure = consultations.iter().filter(|asked| asked.hook == *hook).find_map(Consultation::problem);
            status.push(ServingPolicy {
                hook: hook.to_string(),
                name: identity.name.clone(),
                digest: identity.digest.clone(),
                problem: failure.or_else(|| self.passed_over.get(hook).cloned()),
            });
        }
        status
    }

    /// Asks each shadow policy what the policy in force was asked, on the blocking threads.
    pub async fn run_shadows(
        self,
        journal: &Arc<Journal>,
        metrics: &Arc<Metrics>,
        names: &Names,
        enforced: &[Consultation],
    ) -> anyhow::Result<()> {
        if self.shadows.is_empty() {
            return Ok(());
        }
        let journal = journal.clone();
        let metrics = metrics.clone();
        let names = names.clone();
        let enforced = enforced.to_vec();
        let compare_all = move || {
            for shadow in &self.shadows {
                for asked in enforced.iter().filter(|asked| asked.hook == shadow.hook && !asked.fallback) {
                    shadow.compare(&journal, &metrics, &names, asked);
                }
            }
        };
        Ok(blocking::run(compare_all).await?)
    }
}
