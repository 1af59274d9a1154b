//! Keeps one task running for each EtcdPolicy. A new spec gets a new task.

use super::entry::Version;
use super::loader::{Environment, Loader};
use kube::ResourceExt;
use kube::api::DynamicObject;
use std::{collections::BTreeMap, sync::Arc, time::Duration};
use tokio::sync::oneshot;
use tokio::task::{AbortHandle, JoinSet};

/// How long clusters wait at start-up for the policies to load. After that, those still loading hold their hooks.
const START_UP: Duration = Duration::from_secs(20);

/// Dropping this stops the tasks.
pub struct Loaders {
    environment: Arc<Environment>,
    /// By the EtcdPolicy's name.
    running: BTreeMap<String, Running>,
    tasks: JoinSet<()>,
}

/// A task, and the spec that it works on.
struct Running {
    version: Version,
    task: AbortHandle,
}

impl Loaders {
    /// The caches must have been filled.
    pub fn new(environment: Environment) -> Self {
        environment.catalog.expect_clusters(&environment.caches);
        Self { environment: Arc::new(environment), running: BTreeMap::new(), tasks: JoinSet::new() }
    }

    /// Like `sync`, and then waits a while for each new task's first attempt.
    pub async fn start(&mut self) {
        let first_attempts = futures::future::join_all(self.replace_tasks());
        let _ = tokio::time::timeout(START_UP, first_attempts).await;
    }

    /// Starts and stops tasks to match the cached objects.
    pub fn sync(&mut self) {
        self.replace_tasks();
    }

    /// Gives the first attempts that are worth waiting for.
    fn replace_tasks(&mut self) -> Vec<oneshot::Receiver<()>> {
        let mut objects = self.environment.caches.policies.all();
        self.environment.catalog.refresh(&self.environment.caches);
        self.stop_outdated(&objects);
        objects.retain(|object| !self.running.contains_key(&object.name_any()));

        let mut first_attempts = Vec::new();
        for object in &objects {
            let loader = Loader::new(self.environment.clone(), object);
            let (attempted, first_attempt) = oneshot::channel();
            if loader.is_worth_waiting_for() {
                first_attempts.push(first_attempt);
            }
            let task = self.tasks.spawn(loader.run(attempted));
            self.running.insert(object.name_any(), Running { version: Version::of(object), task });
        }
        if !objects.is_empty() {
            // A policy can be in force before it has loaded.
            self.environment.wakeups.wake_all();
        }
        first_attempts
    }

    fn stop_outdated(&mut self, objects: &[DynamicObject]) {
        for (name, running) in std::mem::take(&mut self.running) {
            let object = objects.iter().find(|object| object.name_any() == name && object.uid() == running.version.uid);
            match object {
                Some(object) if object.metadata.generation == running.version.generation => {
                    self.running.insert(name, running);
                }
                // What it has loaded goes on serving until the new spec loads.
                Some(_) => running.task.abort(),
                None => {
                    running.task.abort();
                    self.environment.metrics.forget_policy(&name);
                    self.environment.wakeups.wake_all();
                }
            }
        }
        // The set keeps each task that has ended until it is joined.
        while self.tasks.try_join_next().is_some() {}
    }
}
