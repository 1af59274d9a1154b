//! Loads one spec of one EtcdPolicy, and keeps its status true.
//!
//! A spec takes effect whole, once its module has compiled and accepted its settings. Until then the last good one
//! stays in force.

use super::backoff::{Backoff, Unloaded};
use super::catalog::{Catalog, Entry, State};
use super::failure::{Failure, Reason};
use super::shadow::Score;
use super::source::{Fetched, Sources};
use super::spec::Spec;
use crate::cache::Caches;
use crate::conditions;
use crate::kubernetes::{dynamic, timely};
use crate::metrics::Metrics;
use crate::wakeups::Wakeups;
use futures::StreamExt;
use kube::ResourceExt;
use kube::api::DynamicObject;
use quorate_api::EtcdPolicy;
use quorate_api::policy::{EtcdPolicyStatus, Mode, ShadowStatus};
use quorate_core::policy::{Identity, Policy};
use quorate_core::report::Condition;
use quorate_core::text::printable;
use serde::Deserialize;
use std::{sync::Arc, time::Duration};
use tokio::sync::oneshot;
use tokio::time::sleep;

const FIRST_RETRY: Duration = Duration::from_secs(2);
const LONGEST_RETRY: Duration = Duration::from_secs(60);
const STATUS_AT_MOST_EVERY: Duration = Duration::from_secs(1);
/// Leaves room in a condition's message to say what the failure means.
const LONGEST_CAUSE: usize = 600;

/// What the loaders read and change.
pub struct Environment {
    pub client: kube::Client,
    pub sources: Sources,
    pub caches: Arc<Caches>,
    pub catalog: Arc<Catalog>,
    pub metrics: Arc<Metrics>,
    pub wakeups: Arc<Wakeups>,
}

pub struct Loader {
    environment: Arc<Environment>,
    name: String,
    uid: Option<String>,
    generation: Option<i64>,
    /// Or why it is invalid.
    spec: Result<Spec, String>,
    status: EtcdPolicyStatus,
    /// The digest that this loader has put in force.
    loaded: Option<String>,
}

impl Loader {
    /// Fills the policy's place in the catalog at once, before any cluster can be planned without it.
    pub fn new(environment: Arc<Environment>, object: &DynamicObject) -> Self {
        let loader = Self {
            environment,
            name: object.name_any(),
            uid: object.uid(),
            generation: object.metadata.generation,
            spec: Spec::parse(object),
            status: EtcdPolicyStatus::deserialize(&object.data["status"]).unwrap_or_default(),
            loaded: None,
        };
        loader.stand_in("it is still loading");
        loader
    }

    /// Loads the module, and again whenever it may have changed. Never returns.
    pub async fn run(mut self, first_attempt: oneshot::Sender<()>) {
        let mut changes = match &self.spec {
            Ok(spec) => self.environment.sources.changes(&spec.module),
            Err(_) => futures::stream::pending().boxed(),
        };
        let mut result = self.load().await;
        // Nobody waits for this, except at start-up.
        let _ = first_attempt.send(());
        let mut retry_after = FIRST_RETRY;
        loop {
            let is_worth_retrying = result.as_ref().is_err_and(Failure::is_transient);
            self.conclude(result);
            tokio::select! {
                _ = changes.next() => {}
                () = sleep(retry_after), if is_worth_retrying => {}
                () = self.keep_status() => {}
            }
            retry_after = if is_worth_retrying { (retry_after * 2).min(LONGEST_RETRY) } else { FIRST_RETRY };
            result = self.load().await;
        }
    }

    /// Fetches and compiles the module, and puts it in force. A failure changes nothing.
    pub async fn load(&mut self) -> Result<(), Failure> {
        let spec = self.spec.clone().map_err(|why| Failure::new(Reason::InvalidSpec, why))?;
        let fetched = self.environment.sources.fetch(&spec, self.status.resolved.as_ref()).await;
        let Fetched { bytes, resolved } = fetched.map_err(Failure::of_fetch)?;
        let digest = quorate_sandbox::digest(&bytes);
        if let Some(pinned) = &spec.module.digest
            && *pinned != digest
        {
            let message = format!("the module has the digest {digest}, and module.digest pins {pinned}");
            return Err(Failure::new(Reason::WrongDigest, message));
        }
        if self.loaded.as_ref() == Some(&digest) {
            return Ok(());
        }

        let policy = self.compile(spec.clone(), bytes).await?;
        let score = self.take_stored_score(&digest);
        self.enter(&spec, State::Loaded(policy), score);
        tracing::info!("the {} policy {} is loaded: {digest}", spec.scope.hook, self.name);
        self.status.digest = Some(digest.clone());
        self.status.resolved = resolved;
        self.loaded = Some(digest);
        Ok(())
    }

    async fn compile(&self, spec: Spec, bytes: Vec<u8>) -> Result<Arc<dyn Policy>, Failure> {
        let catalog = self.environment.catalog.clone();
        let name = self.name.clone();
        let compile = move || -> Result<Arc<dyn Policy>, Failure> {
            let module = catalog.compile(&bytes, spec.limits)?;
            let policy = module.policy(spec.scope.hook, &name, spec.settings, spec.limits)?;
            Ok(Arc::new(Backoff::new(policy, Some(module))))
        };
        tokio::task::spawn_blocking(compile).await.map_err(|panic| Failure::new(Reason::InvalidModule, panic))?
    }

    /// A score goes on across an operator restart, and starts again for another module or spec.
    fn take_stored_score(&mut self, digest: &str) -> ShadowStatus {
        let stored = self.status.shadow.take().unwrap_or_default();
        let is_same_module = self.status.digest.as_deref() == Some(digest);
        let is_same_spec = (self.status.conditions.iter())
            .any(|ready| ready.observed_generation == self.generation && ready.status == "True");
        if is_same_module && is_same_spec { stored } else { ShadowStatus::default() }
    }

    /// Sets the Ready condition and its metric.
    fn conclude(&mut self, result: Result<(), Failure>) {
        self.environment.metrics.set_policy_ready(&self.name, result.is_ok());
        let ready = match result {
            Ok(()) => {
                Condition { holds: true, reason: "Loaded", message: "the module has accepted its settings".into() }
            }
            Err(failure) => {
                let why = printable(&failure.message, LONGEST_CAUSE);
                tracing::warn!("load the policy {}: {why}", self.name);
                let consequence = self.stand_in(&why);
                Condition { holds: false, reason: failure.reason.as_str(), message: format!("{why}. {consequence}") }
            }
        };
        self.status.conditions = vec![conditions::condition(&self.status.conditions, "Ready", &ready, self.generation)];
    }

    /// Fills the policy's place while it has no module, and says what that means for its clusters.
    fn stand_in(&self, why: &str) -> &'static str {
        if self.environment.catalog.is_loaded(&self.name) {
            return "The last good module is still serving";
        }
        let Ok(spec) = &self.spec else { return "It is not in force" };
        let has_ever_loaded = self.status.digest.is_some();
        if !has_ever_loaded {
            self.enter(spec, State::NeverLoaded { why: why.into() }, ShadowStatus::default());
            return "It has never loaded, so it is not in force";
        }
        let identity = Arc::new(Identity { name: self.name.clone(), ..Identity::default() });
        let unloaded = Arc::new(Unloaded { identity, why: why.into() });
        self.enter(spec, State::Failing(unloaded), ShadowStatus::default());
        "It served before the operator restarted, so for its clusters it counts as failing until it loads"
    }

    /// Puts the policy in the catalog, unless it has been changed or deleted meanwhile.
    fn enter(&self, spec: &Spec, state: State, score: ShadowStatus) {
        let score = match spec.mode {
            Mode::Enforce => None,
            Mode::Shadow => Some(Arc::new(Score::starting_from(score))),
        };
        let entry = Entry { scope: spec.scope.clone(), state, score };
        if self.environment.catalog.insert_if(&self.name, entry, || self.is_current()) {
            self.environment.wakeups.wake_all();
        }
    }

    fn is_current(&self) -> bool {
        let Some(cached) = self.environment.caches.policies.get("", &self.name) else { return false };
        cached.uid() == self.uid && cached.metadata.generation == self.generation
    }

    /// Writes the status, and again whenever a shadow's score changes. Never returns.
    async fn keep_status(&self) {
        loop {
            let score = self.environment.catalog.score(&self.name);
            let is_stored = self.write_status(score.as_deref()).await.unwrap_or_else(|error| {
                tracing::warn!("{error:#}");
                false
            });
            sleep(STATUS_AT_MOST_EVERY).await;
            if !is_stored {
                continue;
            }
            match score {
                Some(score) => score.changed().await,
                None => std::future::pending().await,
            }
        }
    }

    async fn write_status(&self, score: Option<&Score>) -> anyhow::Result<bool> {
        let status = EtcdPolicyStatus { shadow: score.map(Score::status), ..self.status.clone() };
        let api = dynamic::<EtcdPolicy>(&self.environment.client, None);
        let stored = timely(api.get(&self.name)).await?;
        conditions::update(&api, &stored, serde_json::json!(status)).await
    }
}
