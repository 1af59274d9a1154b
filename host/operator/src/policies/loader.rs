//! One task per EtcdPolicy, which loads its module and keeps its status true.
//!
//! A spec takes effect whole, once its module has compiled and accepted its settings. Until then the last good one
//! stays in force.

use super::backoff::{Backoff, Unloaded};
use super::{Entry, shadow::Score, source};
use crate::kubernetes::{dynamic, timely};
use crate::{Context, status};
use futures::StreamExt;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::ResourceExt;
use kube::api::DynamicObject;
use quorate_api::policy::{EtcdPolicySpec, EtcdPolicyStatus, Mode, OnFailure};
use quorate_api::{EtcdPolicy, Quantity};
use quorate_core::policy::{Identity, Policy};
use quorate_core::report::Condition;
use quorate_core::text::printable;
use quorate_sandbox::{Limits, LoadError};
use serde::Deserialize;
use std::{collections::BTreeMap, sync::Arc, time::Duration};
use tokio::sync::oneshot;
use tokio::task::{AbortHandle, JoinSet};

/// How long clusters wait at start-up for the policies to load. After that, those still loading hold their hooks.
const START_UP: Duration = Duration::from_secs(20);
const LONGEST_RETRY: Duration = Duration::from_secs(60);
const STATUS_AT_MOST_EVERY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Loaders {
    /// By name, the object that each task works on.
    running: BTreeMap<String, (DynamicObject, AbortHandle)>,
    tasks: JoinSet<()>,
}

impl Loaders {
    pub async fn start(&mut self, context: &Arc<Context>) {
        let attempts = futures::future::join_all(self.sync(context));
        let _ = tokio::time::timeout(START_UP, attempts).await;
    }

    /// Starts and stops tasks to match the objects. Gives, for each new task, word of its first attempt.
    pub fn sync(&mut self, context: &Arc<Context>) -> Vec<oneshot::Receiver<()>> {
        let objects: BTreeMap<_, _> = context.caches.policies.all().into_iter().map(|it| (it.name_any(), it)).collect();
        self.running.retain(|name, (was, task)| {
            let object = objects.get(name).filter(|object| object.uid() == was.uid());
            if object.is_none() {
                context.catalog.entries.write().remove(name);
                context.metrics.policy_ready(name, None);
                context.fleet.wake_all();
            }
            let current = object.is_some_and(|object| object.metadata.generation == was.metadata.generation);
            if !current {
                task.abort();
            }
            current
        });
        while self.tasks.try_join_next().is_some() {}
        let mut attempts = Vec::new();
        for (name, object) in objects {
            self.running.entry(name).or_insert_with(|| {
                let (attempted, attempt) = oneshot::channel();
                attempts.push(attempt);
                (object.clone(), self.tasks.spawn(Loader::new(context.clone(), object).run(attempted)))
            });
        }
        attempts
    }
}

struct Loader {
    context: Arc<Context>,
    object: DynamicObject,
    status: EtcdPolicyStatus,
    /// The spec, and its entry without a policy yet.
    parsed: Result<(EtcdPolicySpec, Entry, Limits), String>,
    /// The digest that this task has put in force.
    loaded: Option<String>,
}

/// A reason for the Ready condition, and a message.
type Failure = (&'static str, String);

impl Loader {
    fn new(context: Arc<Context>, object: DynamicObject) -> Self {
        let status = EtcdPolicyStatus::deserialize(&object.data["status"]).unwrap_or_default();
        let loader = Self { context, parsed: parse(&object), object, status, loaded: None };
        // Before any cluster can be planned without it.
        loader.stand_in("it is still loading");
        loader
    }

    async fn run(mut self, attempted: oneshot::Sender<()>) {
        let module = self.parsed.as_ref().map(|(spec, ..)| &spec.module);
        let mut changes =
            module.map_or(futures::stream::pending().boxed(), |module| source::changes(&self.context, module));
        let (mut attempted, mut retry) = (Some(attempted), Duration::from_secs(1));
        loop {
            let result = self.load().await;
            drop(attempted.take());
            let transient = matches!(result, Err(("FetchFailed", _)));
            retry = if transient { (retry * 2).min(LONGEST_RETRY) } else { Duration::from_secs(1) };
            self.conclude(result);
            tokio::select! {
                _ = changes.next() => {}
                () = tokio::time::sleep(retry), if transient => {}
                () = self.keep_status() => {}
            }
        }
    }

    async fn load(&mut self) -> Result<(), Failure> {
        let (spec, entry, limits) = self.parsed.clone().map_err(|why| ("InvalidSpec", why))?;
        let fetched =
            source::fetch(&self.context, entry.hook, &spec.module, limits.module_bytes, self.status.resolved.as_ref())
                .await;
        let (bytes, resolved) =
            fetched.map_err(|error| error.downcast().map_or_else(|it| ("FetchFailed", format!("{it:#}")), refusal))?;
        let digest = quorate_sandbox::digest(&bytes);
        if let Some(pinned) = spec.module.digest.as_ref().filter(|pinned| **pinned != digest) {
            return Err((
                "WrongDigest",
                format!("the module has the digest {digest}, and module.digest pins {pinned}"),
            ));
        }
        if self.loaded.as_ref() == Some(&digest) {
            return Ok(());
        }
        let (context, name, hook) = (self.context.clone(), self.object.name_any(), entry.hook);
        let compiled = tokio::task::spawn_blocking(move || {
            let module = context.catalog.compile(&bytes, limits)?;
            Ok(Backoff::new(module.policy(hook, &name, spec.settings.into(), limits)?, Some(module)))
        });
        let policy = compiled.await.map_err(|error| ("InvalidModule", error.to_string()))?.map_err(refusal)?;
        // A score goes on across an operator restart, and starts again for another module or spec.
        let same = self.status.digest.as_ref() == Some(&digest) && self.is_observed();
        let score =
            Score { status: self.status.shadow.take().filter(|_| same).unwrap_or_default().into(), ..Score::default() };
        let shadow = entry.shadow.as_ref().map(|_| Arc::new(score));
        self.enter(Entry { policy: Ok(Arc::new(policy)), shadow, ..entry });
        tracing::info!("the {hook} policy {} is loaded: {digest}", self.object.name_any());
        (self.status.digest, self.status.resolved, self.loaded) = (Some(digest.clone()), resolved, Some(digest));
        Ok(())
    }

    fn is_observed(&self) -> bool {
        self.status
            .conditions
            .iter()
            .any(|it| it.observed_generation == self.object.metadata.generation && it.status == "True")
    }

    fn conclude(&mut self, result: Result<(), Failure>) {
        let name = self.object.name_any();
        self.context.metrics.policy_ready(&name, Some(result.is_ok()));
        let ready = match result {
            Ok(()) => {
                Condition { holds: true, reason: "Loaded", message: "the module has accepted its settings".into() }
            }
            Err((reason, why)) => {
                let why = printable(&why, 600);
                tracing::warn!("load the policy {name}: {why}");
                let message = format!("{why}. {}", self.stand_in(&why));
                Condition { holds: false, reason, message }
            }
        };
        let ready = status::condition(&self.status.conditions, "Ready", &ready, self.object.metadata.generation);
        self.status.conditions = vec![ready];
    }

    /// Fills the policy's place while it has no module, and says what that means for its clusters.
    fn stand_in(&self, why: &str) -> &'static str {
        let name = self.object.name_any();
        let current = self.context.catalog.entries.read().get(&name).and_then(|entry| entry.policy.clone().ok());
        if current.is_some_and(|policy| !policy.identity().digest.is_empty()) {
            return "The last good module is still serving";
        }
        let Ok((_, entry, _)) = self.parsed.clone() else { return "It is not in force" };
        if self.status.digest.is_none() {
            self.enter(Entry { policy: Err(why.into()), ..entry });
            return "It has never loaded, so it is not in force";
        }
        let identity = Arc::new(Identity { name, ..Identity::default() });
        self.enter(Entry { policy: Ok(Arc::new(Unloaded { identity, why: why.into() }) as Arc<dyn Policy>), ..entry });
        "It served before the operator restarted, so for its clusters it counts as failing until it loads"
    }

    fn enter(&self, entry: Entry) {
        let (name, uid) = (self.object.name_any(), self.object.uid());
        let mut entries = self.context.catalog.entries.write();
        // Under the lock that removal takes, so that a task that is being stopped cannot bring a deleted policy back.
        let current = self.context.caches.policies.get("", &name);
        if current.is_some_and(|it| it.uid() == uid && it.metadata.generation == self.object.metadata.generation) {
            entries.insert(name, entry);
            self.context.fleet.wake_all();
        }
    }

    /// Writes the status, and again whenever a shadow's score changes. Never returns.
    async fn keep_status(&self) {
        let (api, name) = (dynamic::<EtcdPolicy>(&self.context.client, None), self.object.name_any());
        loop {
            let score = self.context.catalog.entries.read().get(&name).and_then(|entry| entry.shadow.clone());
            let status =
                EtcdPolicyStatus { shadow: score.as_ref().map(|it| it.status.lock().clone()), ..self.status.clone() };
            let written =
                async { status::update(&api, &timely(api.get(&name)).await?, serde_json::json!(status)).await };
            let written = written.await.inspect_err(|error| tracing::warn!("{error:#}")).unwrap_or(false);
            tokio::time::sleep(STATUS_AT_MOST_EVERY).await;
            match score {
                _ if !written => {}
                Some(score) => score.changed.notified().await,
                None => std::future::pending().await,
            }
        }
    }
}

fn parse(object: &DynamicObject) -> Result<(EtcdPolicySpec, Entry, Limits), String> {
    let spec: EtcdPolicySpec =
        serde_path_to_error::deserialize(&object.data["spec"]).map_err(|error| error.to_string())?;
    let selector = |field: &str, selector: &Option<LabelSelector>| {
        kube::core::Selector::try_from(selector.clone().unwrap_or_default()).map_err(|why| format!("{field}: {why}"))
    };
    let bytes =
        |field: &str, asked: &Option<Quantity>, default: u64, most: u64| match asked.as_ref().map(Quantity::units) {
            None => Ok(default),
            Some(Ok(bytes)) if bytes <= most => Ok(bytes),
            Some(_) => Err(format!("limits.{field} must be a size of at most {}Mi", most >> 20)),
        };
    let (default, most) = (Limits::default(), Limits::MOST);
    let limits = Limits {
        fuel: spec.limits.fuel.map_or(default.fuel, |fuel| fuel.unsigned_abs().min(most.fuel)),
        memory: bytes("memory", &spec.limits.memory, default.memory, most.memory)?,
        module_bytes: bytes("moduleSize", &spec.limits.module_size, default.module_bytes, most.module_bytes)?,
    };
    let entry = Entry {
        hook: spec.hook.parse()?,
        clusters: selector("clusterSelector", &spec.cluster_selector)?,
        namespaces: selector("namespaceSelector", &spec.namespace_selector)?,
        priority: spec.priority,
        fall_back: spec.on_failure == OnFailure::FallBack,
        shadow: (spec.mode == Mode::Shadow).then(Arc::default),
        policy: Err(String::new()),
    };
    Ok((spec, entry, limits))
}

fn refusal(error: LoadError) -> Failure {
    let reason = match error {
        LoadError::TooLarge { .. } => "ModuleTooLarge",
        LoadError::WrongHook { .. } => "WrongHook",
        LoadError::Settings(_) | LoadError::Failed(_) => "InvalidSettings",
        _ => "InvalidModule",
    };
    (reason, error.to_string())
}
