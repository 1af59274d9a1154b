//! Which policy serves each hook of each cluster, and swapping them while the operator runs.

mod backoff;
mod loader;
pub mod registry;
mod shadow;
mod source;

pub(crate) use loader::Loaders;

use crate::cache::Caches;
use anyhow::{Context, Result};
use backoff::Backoff;
use kube::ResourceExt;
use kube::core::{Selector, SelectorExt};
use parking_lot::{Mutex, RwLock};
use quorate_api::cluster_status::ServingPolicy;
use quorate_core::decision::Hook;
use quorate_core::observation::Cluster;
use quorate_core::plan::{Plan, Planner};
use quorate_core::policy::{Lineup, Policy};
use quorate_sandbox::{Builtins, Limits, LoadError, Module, Sandbox};
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

/// A module given on the command line, which takes a built-in policy's place for every cluster.
pub struct Override {
    pub hook: Hook,
    pub name: String,
    pub bytes: Vec<u8>,
}

pub(crate) struct Catalog {
    sandbox: Sandbox,
    builtins: Builtins,
    /// What serves where no EtcdPolicy does.
    base: Lineup,
    entries: RwLock<BTreeMap<String, Entry>>,
    /// By digest. Held while compiling, so that only one compilation at a time takes memory and a core.
    modules: Mutex<BTreeMap<String, Weak<Module>>>,
    /// Rung when an EtcdPolicy object changes.
    pub changed: tokio::sync::Notify,
}

/// One EtcdPolicy, as it was when it last loaded.
#[derive(Clone)]
struct Entry {
    hook: Hook,
    clusters: Selector,
    namespaces: Selector,
    priority: i32,
    fall_back: bool,
    /// Set for a shadow policy.
    shadow: Option<Arc<shadow::Score>>,
    /// Or why it is not in force: it has never loaded.
    policy: Result<Arc<dyn Policy>, String>,
}

/// The policies of one cluster, for one pass.
pub(crate) struct Assignment {
    pub planner: Planner,
    shadows: Vec<shadow::Shadow>,
    /// By hook, a policy that would serve it if it had ever loaded.
    passed_over: BTreeMap<Hook, String>,
}

impl Catalog {
    pub fn new(overrides: &[Override]) -> Result<Self> {
        let sandbox = Sandbox::new()?;
        let builtins = Builtins::load(&sandbox)?;
        let mut base = builtins.lineup();
        for Override { hook, name, bytes } in overrides {
            let module = sandbox.compile(bytes, Limits::default());
            let policy = module.and_then(|it| it.policy(*hook, name, serde_json::json!({}), Limits::default()));
            let policy = policy.with_context(|| format!("load the {hook} policy {name}"))?;
            builtins.substitute(&mut base, *hook, Arc::new(Backoff::new(policy, None)), false);
        }
        let (entries, modules, changed) = Default::default();
        Ok(Self { sandbox, builtins, base, entries, modules, changed })
    }

    /// Blocks while it compiles.
    fn compile(&self, bytes: &[u8], limits: Limits) -> Result<Arc<Module>, LoadError> {
        let mut modules = self.modules.lock();
        modules.retain(|_, module| module.strong_count() > 0);
        let known = modules.get(&quorate_sandbox::digest(bytes)).and_then(Weak::upgrade);
        if let Some(module) = known.filter(|module| module.size <= limits.module_bytes) {
            return Ok(module);
        }
        let module = Arc::new(self.sandbox.compile(bytes, limits)?);
        modules.insert(module.digest.clone(), Arc::downgrade(&module));
        Ok(module)
    }

    pub fn assign(&self, caches: &Caches, cluster: &Cluster) -> Assignment {
        let namespace =
            caches.namespaces.get("", &cluster.names.namespace).map(|it| it.labels().clone()).unwrap_or_default();
        let entries = self.entries.read();
        let mut selecting: Vec<_> = entries
            .iter()
            .filter(|(_, it)| it.clusters.matches(&cluster.labels) && it.namespaces.matches(&namespace))
            .collect();
        // The winner comes last, and so replaces the others: the highest priority, and of those the first by name.
        selecting.sort_by_key(|(name, entry)| (entry.priority, std::cmp::Reverse(*name)));
        let planner = Planner { policies: self.base.clone(), ..Planner::default() };
        let mut assignment = Assignment { planner, shadows: Vec::new(), passed_over: BTreeMap::new() };
        for (name, entry) in selecting {
            match (entry.policy.clone(), entry.shadow.clone()) {
                (Ok(policy), Some(score)) => {
                    assignment.shadows.push(shadow::Shadow { hook: entry.hook, policy, score })
                }
                (Ok(policy), None) => {
                    assignment.passed_over.remove(&entry.hook);
                    self.builtins.substitute(&mut assignment.planner.policies, entry.hook, policy, entry.fall_back);
                }
                (Err(why), None) => {
                    assignment
                        .passed_over
                        .insert(entry.hook, format!("{name} selects this cluster but has never loaded: {why}"));
                }
                (Err(_), Some(_)) => {}
            }
        }
        assignment
    }
}

impl Assignment {
    pub fn status(&self, plan: &Plan) -> Vec<ServingPolicy> {
        let serving = self.planner.policies.iter().filter_map(|(hook, chain)| Some((hook, chain.first()?.identity())));
        let status = serving.map(|(hook, policy)| {
            let mut asked = plan.consultations.iter().filter(|asked| asked.hook == *hook);
            let problem = asked.find_map(|asked| asked.problem()).or_else(|| self.passed_over.get(hook).cloned());
            ServingPolicy { hook: hook.to_string(), name: policy.name.clone(), digest: policy.digest.clone(), problem }
        });
        status.collect()
    }
}
