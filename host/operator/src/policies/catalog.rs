//! Every policy that the operator has, and which of them serve a given cluster.

use super::assignment::Assignment;
use super::backoff::Backoff;
use super::shadow::{Score, Shadow};
use super::spec::Scope;
use crate::cache::Caches;
use crate::options::Override;
use anyhow::{Context, Result};
use kube::ResourceExt;
use kube::core::SelectorExt;
use parking_lot::{Mutex, RwLock};
use quorate_core::Pairs;
use quorate_core::plan::Planner;
use quorate_core::policy::{Lineup, Policy};
use quorate_sandbox::{Builtins, Limits, LoadError, Module, Sandbox};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

pub struct Catalog {
    sandbox: Sandbox,
    builtins: Builtins,
    /// What serves where no EtcdPolicy does.
    base: Lineup,
    /// By the EtcdPolicy's name.
    entries: RwLock<BTreeMap<String, Entry>>,
    /// By digest. Held while compiling, so that only one compilation at a time takes memory and a core.
    modules: Mutex<BTreeMap<String, Weak<Module>>>,
}

/// One EtcdPolicy, as it was when it last loaded.
pub struct Entry {
    pub scope: Scope,
    pub state: State,
    /// Set for a shadow policy.
    pub score: Option<Arc<Score>>,
}

pub enum State {
    Loaded(Arc<dyn Policy>),
    /// It served before the operator restarted, and has not loaded since. This fails in its place.
    Failing(Arc<dyn Policy>),
    /// It is not in force.
    NeverLoaded {
        why: String,
    },
}

impl Catalog {
    pub fn new(overrides: &[Override]) -> Result<Self> {
        let sandbox = Sandbox::new()?;
        let builtins = Builtins::load(&sandbox)?;
        let mut catalog = Self::of_builtins(sandbox, builtins);
        for replacement in overrides {
            let Override { hook, name, .. } = replacement;
            catalog.replace_builtin(replacement).with_context(|| format!("load the {hook} policy {name}"))?;
        }
        Ok(catalog)
    }

    pub(super) fn of_builtins(sandbox: Sandbox, builtins: Builtins) -> Self {
        Self { sandbox, base: builtins.lineup(), builtins, entries: RwLock::default(), modules: Mutex::default() }
    }

    fn replace_builtin(&mut self, Override { hook, name, bytes }: &Override) -> Result<(), LoadError> {
        let module = self.sandbox.compile(bytes, Limits::default())?;
        let policy = module.policy(*hook, name, serde_json::json!({}), Limits::default())?;
        let fall_back = false;
        self.builtins.substitute(&mut self.base, *hook, Arc::new(Backoff::new(policy, None)), fall_back);
        Ok(())
    }

    /// The policies that serve the cluster now, and those that shadow them.
    pub fn assign(&self, caches: &Caches, namespace: &str, labels: &Pairs) -> Assignment {
        let namespace = caches.namespaces.get("", namespace).unwrap_or_default();
        let selects = |scope: &Scope| scope.clusters.matches(labels) && scope.namespaces.matches(namespace.labels());
        let entries = self.entries.read();
        let mut selecting: Vec<_> = entries.iter().filter(|(_, entry)| selects(&entry.scope)).collect();
        // The winner comes last, and so replaces the others: the highest priority, and of those the first by name.
        selecting.sort_by_key(|(name, entry)| (entry.scope.priority, Reverse(*name)));

        let mut policies = self.base.clone();
        let mut shadows = Vec::new();
        let mut passed_over = BTreeMap::new();
        for (name, Entry { scope, state, score }) in selecting {
            match (state, score) {
                (State::Loaded(policy) | State::Failing(policy), None) => {
                    passed_over.remove(&scope.hook);
                    self.builtins.substitute(&mut policies, scope.hook, policy.clone(), scope.fall_back);
                }
                (State::Loaded(policy) | State::Failing(policy), Some(score)) => {
                    shadows.push(Shadow { hook: scope.hook, policy: policy.clone(), score: score.clone() });
                }
                (State::NeverLoaded { why }, None) => {
                    passed_over.insert(scope.hook, format!("{name} selects this cluster but has never loaded: {why}"));
                }
                (State::NeverLoaded { .. }, Some(_)) => {}
            }
        }
        Assignment {
            planner: Planner { policies, builtins: self.builtins.lineup(), ..Planner::default() },
            shadows,
            passed_over,
        }
    }

    /// Blocks while it compiles. Policies that have the same module share its code.
    pub(super) fn compile(&self, bytes: &[u8], limits: Limits) -> Result<Arc<Module>, LoadError> {
        let mut modules = self.modules.lock();
        modules.retain(|_, module| module.strong_count() > 0);
        let known = modules.get(&quorate_sandbox::digest(bytes)).and_then(Weak::upgrade);
        if let Some(module) = known
            && module.size <= limits.module_bytes
        {
            return Ok(module);
        }
        let module = Arc::new(self.sandbox.compile(bytes, limits)?);
        modules.insert(module.digest.clone(), Arc::downgrade(&module));
        Ok(module)
    }

    /// Gives whether it was inserted. `is_current` is asked under the lock that removal takes, so that a loader that is
    /// being stopped cannot bring a deleted policy back.
    pub(super) fn insert_if(&self, name: &str, entry: Entry, is_current: impl FnOnce() -> bool) -> bool {
        let mut entries = self.entries.write();
        if !is_current() {
            return false;
        }
        entries.insert(name.into(), entry);
        true
    }

    pub(super) fn remove(&self, name: &str) {
        self.entries.write().remove(name);
    }

    pub(super) fn is_loaded(&self, name: &str) -> bool {
        self.entries.read().get(name).is_some_and(|entry| matches!(entry.state, State::Loaded(_)))
    }

    /// None unless it is a shadow policy.
    pub(super) fn score(&self, name: &str) -> Option<Arc<Score>> {
        self.entries.read().get(name)?.score.clone()
    }
}
