//! Building an [`Observation`] from Kubernetes objects and etcd's answers. Nothing here writes.

mod cert_manager;
mod credentials;
mod facts;
pub mod http;
mod inherited;
mod last_reading;
mod latency;
mod live;
mod members;
mod network;
mod objects;
mod password;
mod secrets;
mod shipper;
mod source;
mod source_access;
mod translate;
mod users;

pub use facts::{fleet_facts, platform_facts_problem};
pub use latency::{Scrape, Window};
pub use members::first_member_list;
pub use objects::Statuses;
pub use source::answer;

use crate::clock;
use crate::context::Context;
use crate::dialer::{self, Dialer, Route};
use anyhow::Result;
use credentials::CredentialsReader;
use inherited::InheritedSecrets;
use k8s_openapi::api::core::v1::Pod;
use kube::api::DynamicObject;
use latency::LatencyWatch;
use objects::Objects;
use password::PasswordCheck;
use quorate_core::Timestamp;
use quorate_core::model::{Names, Observation, Reads, Request, Write};
use quorate_pki::Keyring;
use source::SourceWatch;
use std::collections::BTreeMap;
use std::time::Duration;
use users::{Sources, UsersReader};

/// How often a probe that is slow looks whether a Pod has gone.
const LOOK_FOR_PODS_EVERY: Duration = Duration::from_millis(100);

/// One cluster's connections, and what need not be read again at every pass.
#[derive(Default)]
pub struct Observer {
    pub dialer: Dialer,
    credentials: CredentialsReader,
    inherited: InheritedSecrets,
    latency: LatencyWatch,
    password: PasswordCheck,
    source: SourceWatch,
    users: UsersReader,
    /// It serves no pass, so it takes no turn to roll out and measures no latency.
    is_aside: bool,
    /// An EtcdCluster to go by in place of the stored one.
    pretended: Option<Box<DynamicObject>>,
    /// The member that last answered that it had been defragmented, and when.
    defragmented: Option<(String, Timestamp)>,
}

impl Observer {
    pub fn aside() -> Self {
        Self { is_aside: true, ..Self::default() }
    }

    /// One whose live reads see the cluster as if this edit of it had been stored.
    pub fn pretending(edited: DynamicObject) -> Self {
        Self { pretended: Some(Box::new(edited)), ..Self::aside() }
    }

    /// Everything but the member list. None if the cluster is another operator's.
    pub async fn observe(
        &mut self,
        context: &Context,
        names: &Names,
        reads: Reads,
    ) -> Result<Option<(Observation, Statuses)>> {
        loop {
            let Some((mut observed, objects)) = self.read(context, names, reads).await? else { return Ok(None) };
            let probed = observed.pods_to_probe().map(|pod| pod.object.name.clone()).collect();
            tokio::select! {
                biased;
                () = self.probe(&mut observed, &objects.pods) => {}
                // Its address may now swallow the probe, and its successor must not wait for that deadline.
                () = until_one_goes(context, names, probed) => continue,
            }
            let users = self.read_users(context, &mut observed).await;
            return Ok(Some((observed, Statuses { users, ..objects.statuses })));
        }
    }

    /// All that Kubernetes can tell.
    async fn read(&mut self, context: &Context, names: &Names, reads: Reads) -> Result<Option<(Observation, Objects)>> {
        // The steps that a cluster at rest skips are boxed, so that its passes need no room for them.
        let objects = match reads {
            Reads::Cached => Objects::cached(context, names).await?,
            Reads::Live => Box::pin(Objects::live(context, names, self.pretended.as_deref())).await?,
        };
        let Some(objects) = objects else { return Ok(None) };
        let mut observed = translate::observation(context, &objects, reads);
        observed.credentials = self.credentials.read(context, &observed).await;
        observed.source_objects = self.source.objects(context, &observed.cluster).await?;
        observed.inherited_secrets = self.inherited.unprotected(context, &observed.cluster).await;
        if let Some(spec) = &objects.spec
            && observed.cluster.needs_survey()
        {
            let survey = Box::pin(source::survey_for_spec(context, names, spec)).await;
            observed.survey = Some(survey.map_err(|why| format!("{why:#}")));
        }
        observed.defragmented = self.defragmented.clone();
        if self.pretended.is_some() {
            observed.surroundings.places = translate::nodes_for_spec(context, &observed);
        }
        if self.is_aside {
            return Ok(Some((observed, objects)));
        }
        observed.surroundings.queued = is_rolling(&observed) && !context.turns.reserve(names);
        let labels = &observed.cluster.object.metadata.labels;
        if context.catalog.wants_latency(&context.caches, &names.namespace, labels) {
            let pods = observed.pods_to_probe().filter_map(|pod| objects.pods.get(&pod.object.name));
            self.latency.follow(pods);
        } else {
            self.latency.stop();
        }
        observed.surroundings.facts.latency = self.latency.latest();
        Ok(Some((observed, objects)))
    }

    /// The keys and passwords behind the latest observation's facts.
    pub fn keyring(&self) -> &Keyring {
        self.users.keyring().unwrap_or(self.credentials.keyring())
    }

    /// What was read may now be out of date.
    pub fn note_write(&mut self, write: &Write) {
        self.credentials.note_write();
        self.users.note_write(write);
    }

    pub fn note_success(&mut self, write: &Write) {
        if let Write::Etcd { via, request: Request::Defragment } = write {
            self.defragmented = Some((via.clone(), clock::now()));
        }
    }

    /// Gives the EtcdUsers as they were read.
    async fn read_users(&mut self, context: &Context, observed: &mut Observation) -> Vec<DynamicObject> {
        let mut voters = observed.probes.iter().filter(|(_, probe)| probe.read);
        let voter = voters.find_map(|(name, _)| self.dialer.connection(name));
        let sources = Sources { context, observed, keyring: self.credentials.keyring(), voter };
        let (users, objects) = self.users.read(sources).await;
        observed.users = users;
        objects
    }

    async fn probe(&mut self, observed: &mut Observation, pods: &BTreeMap<String, Pod>) {
        let keyring = self.credentials.keyring();
        let possible = observed.credentials.possible_passwords();
        let passwords: Vec<_> = possible.into_iter().filter_map(|password| keyring.password(password).ok()).collect();
        let (probes, shipping) = tokio::join!(
            self.dialer.probe(routes(observed, pods, keyring), &passwords),
            shipper::ask(pods.get(&observed.cluster.names.shipper_pod())),
        );
        observed.shipping = shipping;
        if let Some(Ok(password)) = observed.credentials.password_in_doubt().map(|doubted| keyring.password(doubted))
            && let Some(voter) = dialer::voters(&probes).first().and_then(|voter| self.dialer.connection(voter))
        {
            observed.credentials.doubted_password_works = Box::pin(voter.accepts_password(password)).await.ok();
        }
        if let Some((recorded, _)) = observed.credentials.installed.content.passwords.current
            && let Ok(password) = keyring.password(recorded)
            && let Some(voter) = dialer::voters(&probes).first().and_then(|voter| self.dialer.connection(voter))
        {
            observed.credentials.recorded_password_fails = Box::pin(self.password.fails(voter, password)).await;
        }
        for (name, probe) in probes {
            match probe {
                Ok(probe) => _ = observed.probes.insert(name, probe),
                Err(why) => {
                    tracing::debug!("probe {name}: {why}");
                    observed.probe_errors.insert(name, why.into());
                }
            }
        }
        observed.endpoints = self.dialer.endpoints();
    }
}

/// Ends once one of these Pods has left the cache.
async fn until_one_goes(context: &Context, names: &Names, mut pods: Vec<String>) {
    let is_cached = |pod: &String| context.caches.pods.contains(&names.namespace, pod);
    // A live read can be ahead of the cache.
    pods.retain(is_cached);
    while pods.iter().all(is_cached) {
        tokio::time::sleep(LOOK_FOR_PODS_EVERY).await;
    }
}

/// How to reach each member that may be probed. Each listens as its own Pod's template says.
fn routes(observed: &Observation, pods: &BTreeMap<String, Pod>, keyring: &Keyring) -> BTreeMap<String, Route> {
    let cluster = &observed.cluster;
    let mut routes = BTreeMap::new();
    let Some(ledger) = &cluster.ledger else { return routes };
    for pod in observed.pods_to_probe() {
        let name = &pod.object.name;
        let Some(security) = cluster.security_of(pod) else { continue };
        let mut tls = None;
        if security.client_tls {
            let host = ledger.host(&cluster.names, name);
            let server_names = cluster.names.server_names(&host, &observed.surroundings.dns_domain);
            tls = keyring.client_tls(&observed.credentials.installed.content, &server_names);
        }
        if let Some(route) = pods.get(name).and_then(|pod| Route::to(pod, tls)) {
            routes.insert(name.clone(), route);
        }
    }
    routes
}

fn is_rolling(observed: &Observation) -> bool {
    let Some(ledger) = &observed.cluster.ledger else { return false };
    ledger.requests.is_restarting() || ledger.members.iter().any(|member| member.template != ledger.goal.template)
}
