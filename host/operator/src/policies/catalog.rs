//! Every policy that the operator has, and which of them serve a given cluster.
//!
//! The catalog looks at the cache of EtcdPolicies each time that it is asked. So a gate is in force from the moment that
//! it is cached, whether or not its loader has started.

use super::assignment::Assignment;
use super::backoff::Backoff;
use super::census::{Census, Count};
use super::entry::{Entry, Loaded, Offer, Version, not_loaded};
use super::scope::{Labels, Scope};
use super::selection::{Role, Selected, select};
use super::shadow::{Score, Shadow, ShadowGate};
use crate::cache::Caches;
use crate::options::Override;
use anyhow::{Context, Result};
use kube::ResourceExt;
use kube::core::{ObjectMeta, SelectorExt};
use parking_lot::{Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};
use quorate_api::policy::Failing;
use quorate_core::Pairs;
use quorate_core::model::{Hook, Names, WantedFacts};
use quorate_core::plan::Planner;
use quorate_core::policy::{Consultation, Gate};
use quorate_sandbox::{Builtins, Limits, LoadError, Module, Sandbox};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Weak};
use tokio::sync::watch;

pub struct Catalog {
    sandbox: Sandbox,
    builtins: Builtins,
    /// What serves where no EtcdPolicy does: the built-in policies, and those from the command line.
    base: Planner,
    entries: RwLock<Entries>,
    census: Mutex<Census>,
    /// Told whenever a policy's count may have changed.
    changed: watch::Sender<()>,
    /// By digest. Held while compiling, so that only one compilation at a time takes memory and a core.
    modules: Mutex<BTreeMap<String, Weak<Module>>>,
}

#[derive(Default)]
struct Entries {
    by_name: BTreeMap<String, Entry>,
    /// The cached objects that they were made from.
    made_from: Vec<Arc<str>>,
}

#[derive(Deserialize)]
struct OnlyMetadata {
    metadata: ObjectMeta,
}

impl Catalog {
    pub fn new(overrides: &[Override]) -> Result<Self> {
        let sandbox = Sandbox::new()?;
        let builtins = Builtins::load(&sandbox)?;
        Self::of_builtins(sandbox, builtins).with(overrides)
    }

    pub(super) fn of_builtins(sandbox: Sandbox, builtins: Builtins) -> Self {
        Self {
            sandbox,
            base: Planner { policies: builtins.lineup(), builtins: builtins.lineup(), ..Planner::default() },
            builtins,
            entries: RwLock::default(),
            census: Mutex::default(),
            changed: watch::Sender::default(),
            modules: Mutex::default(),
        }
    }

    pub(super) fn with(mut self, overrides: &[Override]) -> Result<Self> {
        for replacement in overrides {
            let Override { hook, name, .. } = replacement;
            self.add_to_base(replacement).with_context(|| format!("load the {hook} policy {name}"))?;
        }
        Ok(self)
    }

    fn add_to_base(&mut self, Override { hook, name, bytes }: &Override) -> Result<(), LoadError> {
        let module = self.sandbox.compile(bytes, Limits::default())?;
        let policy = module.policy(*hook, name, serde_json::json!({}), Limits::default())?;
        let policy = Arc::new(Backoff::new(policy, None));
        if *hook == Hook::Gate {
            self.base.gates.push(Gate::new(policy));
        } else {
            let fall_back = false;
            self.builtins.substitute(&mut self.base.policies, *hook, policy, fall_back);
        }
        Ok(())
    }

    /// False while the cluster's policies depend on the labels of a namespace that is not in the cache.
    pub fn can_assign(&self, caches: &Caches, namespace: &str, labels: &Pairs) -> bool {
        if caches.namespaces.contains("", namespace) {
            return true;
        }
        let entries = self.entries(caches);
        let depends_on_namespace = |scope: &Scope| !scope.namespaces.selects_all() && scope.clusters.matches(labels);
        !entries.by_name.values().flat_map(Entry::scopes).any(depends_on_namespace)
    }

    /// The policies that serve the cluster now, and those that shadow them.
    pub fn assign(&self, caches: &Caches, namespace: &str, labels: &Pairs) -> Assignment {
        let labels = labels_of(caches, namespace, labels);
        let mut assignment = Assignment { planner: self.base.clone(), ..Assignment::default() };
        for selected in select(&self.entries(caches).by_name, &labels) {
            self.add_to_assignment(&mut assignment, selected);
        }
        assignment.planner.gates.sort_by(|one, other| one.policy.identity().name.cmp(&other.policy.identity().name));
        Assignment { labels, ..assignment }
    }

    fn add_to_assignment(&self, assignment: &mut Assignment, Selected { name, offer, role }: Selected) {
        let hook = offer.scope().hook;
        let gate = || Gate { holds_repairs: offer.scope().holds_repairs, ..Gate::new(offer.policy(name)) };
        match role {
            Role::Serves if hook == Hook::Gate => {
                assignment.planner.gates.push(gate());
                if let Offer::Failure { why, .. } = offer {
                    assignment.unavailable_gates.insert(name.into(), not_loaded(why));
                }
            }
            Role::Serves => {
                let lineup = &mut assignment.planner.policies;
                self.builtins.substitute(lineup, hook, offer.policy(name), offer.falls_back());
            }
            Role::Shadows => {
                let Offer::Module(Loaded { policy, score: Some(score), .. }) = offer else { return };
                if hook == Hook::Gate {
                    assignment.shadow_gates.push(ShadowGate { gate: gate(), score: score.clone() });
                } else {
                    assignment.shadows.push(Shadow { hook, policy: policy.clone(), score: score.clone() });
                }
            }
            Role::PassedOver { why } => {
                let message = format!("{name} selects this cluster but has never loaded: {why}");
                assignment.passed_over.entry(hook).or_insert(message);
            }
            Role::SupersededBy(_) => {}
        }
    }

    /// Whether any policy that selects the cluster asks for its members' latency.
    pub fn wants_latency(&self, caches: &Caches, namespace: &str, labels: &Pairs) -> bool {
        if self.base.gates.iter().any(|gate| gate.policy.wanted_facts().contains(&WantedFacts::Latency)) {
            return true;
        }
        let entries = self.entries(caches);
        let loaded = entries.by_name.values().filter_map(|entry| entry.loaded.as_ref());
        let mut asking = loaded.filter(|loaded| loaded.wants_latency()).peekable();
        if asking.peek().is_none() {
            return false;
        }
        let labels = labels_of(caches, namespace, labels);
        asking.any(|loaded| loaded.scope.selects(&labels))
    }

    /// Takes in how a cluster's policies have answered in a pass. `is_idle` says that nothing was due.
    pub fn note(&self, names: &Names, assignment: &Assignment, answers: Vec<&Consultation>, is_idle: bool) {
        if self.census.lock().note(names, &assignment.pass(answers, is_idle)) {
            self.changed.send_replace(());
        }
    }

    /// The cluster is gone, or is another operator's.
    pub fn forget(&self, names: &Names) {
        if self.census.lock().forget(names) {
            self.changed.send_replace(());
        }
    }

    /// Counts the cached clusters, none of which has had a pass yet.
    pub(super) fn expect_clusters(&self, caches: &Caches) {
        let mut census = self.census.lock();
        // One at a time and without spec or status, since a whole fleet would take tens of MiB once decoded.
        for json in caches.clusters.texts() {
            let Ok(OnlyMetadata { metadata }) = serde_json::from_str(&json) else { continue };
            let names = Names::new(metadata.namespace.unwrap_or_default(), metadata.name.unwrap_or_default());
            let labels = labels_of(caches, &names.namespace, &metadata.labels.unwrap_or_default());
            census.expect(names, labels);
        }
    }

    pub(super) fn count(&self, caches: &Caches, name: &str, before_restart: Option<&Failing>) -> Count {
        let entries = self.entries(caches);
        self.census.lock().count(&entries.by_name, name, before_restart)
    }

    pub(super) fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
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

    /// Does nothing if the EtcdPolicy has been changed or deleted, so that a loader that is being stopped cannot bring
    /// an old spec back.
    pub(super) fn edit<T>(
        &self,
        caches: &Caches,
        name: &str,
        version: &Version,
        edit: impl FnOnce(&mut Entry) -> T,
    ) -> Option<T> {
        let mut entries = self.refreshed(caches);
        let entry = entries.by_name.get_mut(name)?;
        if entry.version != *version {
            return None;
        }
        let result = edit(entry);
        self.changed.send_replace(());
        Some(result)
    }

    pub(super) fn is_loaded(&self, name: &str) -> bool {
        self.entries.read().by_name.get(name).is_some_and(|entry| entry.loaded.is_some())
    }

    /// None unless a shadow policy has loaded.
    pub(super) fn score(&self, name: &str) -> Option<Arc<Score>> {
        self.entries.read().by_name.get(name)?.loaded.as_ref()?.score.clone()
    }

    /// Those of the modules that are loaded, or that an EtcdPolicy would want after a restart.
    pub(super) fn digests_in_use(&self, caches: &Caches) -> BTreeSet<String> {
        let mut digests = BTreeSet::new();
        for object in caches.policies.all() {
            let named = [&object.data["status"]["digest"], &object.data["spec"]["module"]["digest"]];
            digests.extend(named.into_iter().filter_map(|digest| digest.as_str()).map(String::from));
        }
        let entries = self.entries(caches);
        let loaded = entries.by_name.values().filter_map(|entry| entry.loaded.as_ref());
        digests.extend(loaded.map(|loaded| loaded.policy.identity().digest.clone()));
        digests
    }

    /// The entries, which are at least as new as the cache was when this was called.
    fn entries(&self, caches: &Caches) -> RwLockReadGuard<'_, Entries> {
        let entries = self.entries.read();
        if entries.made_from == caches.policies.texts() {
            return entries;
        }
        drop(entries);
        RwLockWriteGuard::downgrade(self.refreshed(caches))
    }

    /// Makes the entries match the cached objects.
    pub(super) fn refresh(&self, caches: &Caches) {
        drop(self.refreshed(caches));
    }

    fn refreshed(&self, caches: &Caches) -> RwLockWriteGuard<'_, Entries> {
        let mut entries = self.entries.write();
        // Read before the objects, so that a change in between leads to another refresh.
        let texts = caches.policies.texts();
        if entries.made_from == texts {
            return entries;
        }
        entries.made_from = texts;
        let mut earlier = std::mem::take(&mut entries.by_name);
        let mut has_new_spec = false;
        for object in caches.policies.all() {
            let name = object.name_any();
            let known = earlier.remove(&name);
            has_new_spec |= known.as_ref().is_none_or(|entry| entry.version != Version::of(&object));
            entries.by_name.insert(name, Entry::new(&object, known));
        }
        let some_were_deleted = !earlier.is_empty();
        if has_new_spec || some_were_deleted {
            self.changed.send_replace(());
        }
        entries
    }
}

fn labels_of(caches: &Caches, namespace: &str, labels: &Pairs) -> Labels {
    let namespace = caches.namespaces.get("", namespace).and_then(|namespace| namespace.metadata.labels);
    Labels { cluster: labels.clone(), namespace: namespace.unwrap_or_default() }
}
