//! Loads one spec of one EtcdPolicy, and keeps its status true.
//!
//! A spec takes effect whole, once its module has compiled and accepted its settings. Until then the last good one
//! stays in force.

use super::backoff::Backoff;
use super::catalog::Catalog;
use super::entry::{Entry, Loaded, Version};
use super::failure::{Failure, Reason};
use super::module_cache::{ModuleCache, Origin};
use super::obtain::{Obtained, obtain};
use super::shadow::Score;
use super::source::Sources;
use super::spec::Spec;
use super::status::{self, Findings, Shard};
use crate::cache::Caches;
use crate::conditions;
use crate::kubernetes::{dynamic, timely};
use crate::metrics::Metrics;
use crate::trust::Trust;
use crate::wakeups::Wakeups;
use futures::StreamExt;
use kube::ResourceExt;
use kube::api::DynamicObject;
use quorate_api::EtcdPolicy;
use quorate_api::policy::{EtcdPolicyStatus, Failing, Mode, ShadowStatus};
use quorate_core::policy::Policy;
use quorate_core::report::Condition;
use quorate_core::text::printable;
use quorate_sandbox::metadata;
use serde::Deserialize;
use std::{sync::Arc, time::Duration};
use tokio::sync::oneshot;
use tokio::time::sleep;

const FIRST_RETRY: Duration = Duration::from_secs(2);
const LONGEST_RETRY: Duration = Duration::from_secs(60);
const STATUS_AT_MOST_EVERY: Duration = Duration::from_secs(1);
/// Leaves room in a condition's message to say what the failure means.
const LONGEST_CAUSE: usize = 600;
const LONGEST_NAME: usize = 64;

/// What the loaders read and change.
pub struct Environment {
    pub client: kube::Client,
    pub sources: Sources,
    pub modules: ModuleCache,
    pub trust: Trust,
    pub shard: Shard,
    pub caches: Arc<Caches>,
    pub catalog: Arc<Catalog>,
    pub metrics: Arc<Metrics>,
    pub wakeups: Arc<Wakeups>,
}

/// Where a module that has loaded came from.
pub enum Provenance {
    /// From its source, or from the cache where that cannot differ.
    AsSpecified,
    /// From the cache, because of this trouble with its source.
    CacheInstead(Failure),
}

pub struct Loader {
    environment: Arc<Environment>,
    name: String,
    version: Version,
    /// Or why it is invalid.
    spec: Result<Spec, String>,
    /// The status as this loader found it, with the digest and the resolved reference of what it has loaded since.
    status: EtcdPolicyStatus,
    /// Whether this loader has put that digest in force.
    has_loaded: bool,
    /// Whether its source has given this loader a module.
    has_fetched: bool,
    /// Where the same spec and module were failing when the last operator stopped.
    failing_before_restart: Option<Failing>,
    /// What the Ready condition calls the module that is in force.
    title: String,
    /// Why the module that is in force could not be cached.
    caching_problem: Option<String>,
    /// What this loader last put in the status.
    written: Option<Findings>,
}

impl Loader {
    pub fn new(environment: Arc<Environment>, object: &DynamicObject) -> Self {
        Self {
            environment,
            name: object.name_any(),
            version: Version::of(object),
            spec: Spec::parse(object),
            status: stored_status(object),
            has_loaded: false,
            has_fetched: false,
            failing_before_restart: None,
            title: String::new(),
            caching_problem: None,
            written: None,
        }
    }

    /// False if its source was already failing before a restart, and nothing served. It would only hold up repairs.
    pub fn is_worth_waiting_for(&self) -> bool {
        !status::was_never_fetched(&self.status, self.version.generation)
    }

    /// Loads the module, and again whenever it may have changed. Never returns.
    pub async fn run(mut self, first_attempt: oneshot::Sender<()>) {
        let mut changes = match &self.spec {
            Ok(spec) => self.environment.sources.changes(&spec.module),
            Err(_) => futures::stream::pending().boxed(),
        };
        let mut result = self.load().await;
        let mut ready = self.conclude(&result);
        // Nobody waits for this, except at start-up.
        let _ = first_attempt.send(());
        let mut retry_after = FIRST_RETRY;
        loop {
            let source_may_return = match &result {
                Ok(Provenance::AsSpecified) => false,
                Ok(Provenance::CacheInstead(failure)) | Err(failure) => failure.is_transient(),
            };
            let is_worth_retrying = source_may_return || self.caching_problem.is_some();
            tokio::select! {
                _ = changes.next() => {}
                () = sleep(retry_after), if is_worth_retrying => {}
                () = self.keep_status(&ready) => {}
            }
            retry_after = if is_worth_retrying { (retry_after * 2).min(LONGEST_RETRY) } else { FIRST_RETRY };
            result = self.load().await;
            ready = self.conclude(&result);
        }
    }

    /// Fetches and compiles the module, and puts it in force. A failure changes nothing.
    pub async fn load(&mut self) -> Result<Provenance, Failure> {
        let spec = self.spec.clone().map_err(|why| Failure::new(Reason::InvalidSpec, why))?;
        let environment = self.environment.clone();
        let obtained =
            obtain(&environment.sources, &environment.modules, &environment.trust, &spec, &self.status).await?;
        let Obtained { bytes, digest, resolved, proof, source_problem } = obtained;
        // The cache has nothing to make up for while the module is in force. Someone should look at the source.
        if self.has_fetched
            && let Some(failure) = source_problem
        {
            return Err(failure);
        }
        let bytes = Arc::<[u8]>::from(bytes);
        let is_other_module = self.status.digest.as_ref() != Some(&digest);
        let is_to_be_installed = is_other_module || !self.has_loaded;
        if is_to_be_installed {
            let policy = self.compile(spec.clone(), bytes.clone()).await?;
            self.install(&spec, policy);
            self.title = title(&bytes, proof.is_some());
        }
        self.status.resolved = resolved.clone();
        self.has_fetched = source_problem.is_none();
        let is_to_be_cached = is_to_be_installed || self.caching_problem.is_some();
        if is_to_be_cached && let Some(origin) = Origin::new(&spec.module, &digest, resolved.as_ref()) {
            let in_use = || environment.catalog.digests_in_use(&environment.caches);
            let kept = environment.modules.keep(&bytes, proof.as_ref(), origin, is_other_module, in_use).await;
            self.caching_problem = kept.err().map(|error| format!("{error:#}"));
        }
        Ok(source_problem.map_or(Provenance::AsSpecified, Provenance::CacheInstead))
    }

    async fn compile(&self, spec: Spec, bytes: Arc<[u8]>) -> Result<Arc<dyn Policy>, Failure> {
        let catalog = self.environment.catalog.clone();
        let name = self.name.clone();
        let compile = move || -> Result<Arc<dyn Policy>, Failure> {
            let module = catalog.compile(&bytes, spec.limits)?;
            let policy = module.policy(spec.scope.hook, &name, spec.settings, spec.limits)?;
            Ok(Arc::new(Backoff::new(policy, Some(module))))
        };
        tokio::task::spawn_blocking(compile).await.map_err(|panic| Failure::new(Reason::InvalidModule, panic))?
    }

    /// What the status has counted goes on across an operator restart, and starts again for another module or spec.
    fn install(&mut self, spec: &Spec, policy: Arc<dyn Policy>) {
        let digest = policy.identity().digest.clone();
        let is_resumed = !self.has_loaded && status::has_loaded(&self.status, self.version.generation, &digest);
        let counted = if is_resumed { self.status.clone() } else { EtcdPolicyStatus::default() };
        self.failing_before_restart = self.environment.shard.failing_in(&counted);
        let score = match spec.scope.mode {
            Mode::Enforce => None,
            Mode::Shadow => Some(Arc::new(Score::starting_from(counted.shadow.unwrap_or_default()))),
        };
        self.edit_entry(|entry| {
            entry.loaded = Some(Loaded { scope: spec.scope.clone(), policy, score });
            entry.pending = None;
        });
        self.environment.wakeups.wake_all();
        tracing::info!("the {} policy {} is loaded: {digest}", spec.scope.hook, self.name);
        self.status.digest = Some(digest);
        self.has_loaded = true;
    }

    /// Gives the Ready condition, and sets its metric.
    fn conclude(&self, result: &Result<Provenance, Failure>) -> Condition {
        self.environment.metrics.set_policy_ready(&self.name, result.is_ok());
        match result {
            Ok(provenance) => {
                let mut message = format!("{} has accepted its settings", self.title);
                if let Provenance::CacheInstead(problem) = provenance {
                    let why = printable(&problem.message, LONGEST_CAUSE);
                    message += &format!(". It came from the operator's cache: {why}");
                }
                if let Some(problem) = &self.caching_problem {
                    message += &format!(". It could not be cached: {problem}");
                }
                Condition { holds: true, reason: "Loaded", message }
            }
            Err(failure) => {
                let why = printable(&failure.message, LONGEST_CAUSE);
                tracing::warn!("load the policy {}: {why}", self.name);
                let consequence = self.note_failure(&why);
                Condition { holds: false, reason: failure.reason.as_str(), message: format!("{why}. {consequence}") }
            }
        }
    }

    /// Tells the policy's clusters why it has not loaded, and gives what that means for them.
    fn note_failure(&self, why: &str) -> &'static str {
        let consequence = self.edit_entry(|entry| {
            if let Some(pending) = &mut entry.pending
                && pending.why != why
            {
                pending.why = why.into();
                self.environment.wakeups.wake_all();
            }
            entry.consequence()
        });
        consequence.unwrap_or("It has been changed since")
    }

    fn edit_entry<T>(&self, edit: impl FnOnce(&mut Entry) -> T) -> Option<T> {
        self.environment.catalog.edit(&self.environment.caches, &self.name, &self.version, edit)
    }

    /// Writes the status whenever this operator has something new to say. Never returns.
    async fn keep_status(&mut self, ready: &Condition) {
        let mut changes = self.environment.catalog.changes();
        loop {
            changes.mark_unchanged();
            let score = self.environment.catalog.score(&self.name);
            let findings = self.findings(ready, score.as_deref());
            if self.written.as_ref() != Some(&findings) {
                // If this is cancelled, it is not known what the status says.
                self.written = None;
                match self.write_status(&findings).await {
                    Ok(true) => self.written = Some(findings),
                    Ok(false) => {}
                    Err(error) => tracing::warn!("{error:#}"),
                }
            }
            sleep(STATUS_AT_MOST_EVERY).await;
            let must_try_again = self.written.is_none();
            if must_try_again {
                continue;
            }
            let score_changed = async {
                match &score {
                    Some(score) => score.changed().await,
                    None => std::future::pending().await,
                }
            };
            tokio::select! {
                _ = changes.changed() => {}
                () = score_changed => {}
            }
        }
    }

    fn findings(&self, ready: &Condition, score: Option<&Score>) -> Findings {
        let Environment { catalog, caches, .. } = &*self.environment;
        let has_module = catalog.is_loaded(&self.name);
        let is_unloaded_shadow = !has_module && self.spec.as_ref().is_ok_and(|spec| spec.scope.mode == Mode::Shadow);
        Findings {
            generation: self.version.generation,
            ready: ready.clone(),
            digest: self.status.digest.clone(),
            resolved: self.status.resolved.clone(),
            shadow: if is_unloaded_shadow { Some(ShadowStatus::default()) } else { score.map(Score::status) },
            has_module,
            count: catalog.count(caches, &self.name, self.failing_before_restart.as_ref()),
        }
    }

    /// Gives false if the object has changed meanwhile.
    async fn write_status(&self, findings: &Findings) -> anyhow::Result<bool> {
        let api = dynamic::<EtcdPolicy>(&self.environment.client, None);
        let object = timely(api.get(&self.name)).await?;
        if Version::of(&object) != self.version {
            return Ok(false);
        }
        let status = self.environment.shard.compose(&stored_status(&object), findings);
        conditions::update(&api, &object, serde_json::json!(status)).await
    }
}

/// Such as "the signed module freeze 1.2.0". Metadata that cannot be read is left out.
fn title(module: &[u8], is_signed: bool) -> String {
    let mut title = String::from(if is_signed { "the signed module" } else { "the module" });
    let metadata = metadata::read(module).ok().flatten().unwrap_or_default();
    for word in [metadata.name, metadata.version].into_iter().flatten() {
        title += &format!(" {}", printable(&word, LONGEST_NAME));
    }
    title
}

fn stored_status(object: &DynamicObject) -> EtcdPolicyStatus {
    EtcdPolicyStatus::deserialize(&object.data["status"]).unwrap_or_default()
}
