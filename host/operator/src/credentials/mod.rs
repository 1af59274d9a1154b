//! Keeping a cluster's certificates and root password, and saying what its Pods should look like for them.
//!
//! Nothing here restarts anything. A change that needs a restart changes the Pod template, and the rollout policy and
//! the guard take it from there.

#![expect(clippy::disallowed_methods, reason = "these writes do not go through the actuator")]

mod authority;
mod chain;
mod installed;
mod password;
mod sources;
mod vault;

pub use installed::Installed;

use crate::context::Context;
use crate::observe::Objects;
use crate::render::{PeerMode, Security};
use chain::Purpose;
use installed::Side;
use quorate_api::cluster::EtcdClusterSpec;
use quorate_core::Timestamp;
use quorate_core::decision::Reference;
use quorate_core::ledger::Ledger;
use quorate_core::names::Names;
use quorate_core::wait::Wait;
use sources::{Source, Subject};
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};
use vault::{Own, Vault};

/// How often Secrets are read, when all is well and when not.
const LOOK_EVERY: (Duration, Duration) = (Duration::from_secs(15), Duration::from_secs(2));

/// What a worker knows of its cluster's credentials.
#[derive(Default)]
pub struct Keeper {
    pub installed: Installed,
    pub expiries: BTreeMap<&'static str, Timestamp>,
    /// Changes with any certificate that members mount.
    pub fingerprint: String,
    secret: Own,
    stages: BTreeMap<Side, String>,
    /// The password that the spec asks for. None while that is not known.
    password: Option<Option<String>>,
    problems: Vec<String>,
    /// When it last looked, and at which version of the spec and which Pods.
    looked: Option<(Instant, Circumstances)>,
    /// When the next certificate falls due. A short-lived one could expire before the next regular look.
    renewal: Option<Timestamp>,
}

#[derive(PartialEq)]
struct Circumstances {
    spec: (Option<String>, Option<i64>),
    running: BTreeSet<Security>,
    hosts: Vec<String>,
}

/// How each member runs, and how each would if its Pod were made again.
fn running(objects: &Objects) -> BTreeSet<Security> {
    let templates =
        objects.ledger().into_iter().flat_map(|it| it.seats.iter().filter_map(|seat| it.templates.get(&seat.revision)));
    templates
        .map(Security::of)
        .chain(objects.pods.iter().filter_map(|pod| Security::of_pod(pod, objects.ledger())))
        .collect()
}

impl Keeper {
    /// Reads the Secrets if it is time, and takes the certificates one stage on. A failure becomes a wait.
    pub async fn refresh(&mut self, context: &Context, objects: &Objects) {
        let (names, metadata, blank) = (objects.names(), &objects.cluster.metadata, Ledger::default());
        let (ledger, spec) = (objects.ledger().unwrap_or(&blank), objects.spec.as_ref().ok());
        let founders = spec
            .filter(|it| ledger.seats.is_empty() && it.adopts().is_none())
            .map_or(0, |it| it.replicas.unsigned_abs());
        let members =
            ledger.seats.iter().map(|seat| seat.name.clone()).chain((0..founders).map(|number| names.member(number)));
        let hosts = members.map(|member| ledger.host(&names, &member)).collect();
        let now = Circumstances { spec: (metadata.uid.clone(), metadata.generation), running: running(objects), hosts };
        let is_idle = self.secret.data.is_empty() && self.problems.is_empty() && self.password == Some(None);
        let period = if self.problems.is_empty() { LOOK_EVERY.0 } else { LOOK_EVERY.1 };
        let is_current = |(at, then): &(Instant, Circumstances)| {
            if is_idle { then.spec == now.spec } else { *then == now && at.elapsed() < period }
        };
        let is_due = self.renewal.take_if(|due| *due <= objects.time).is_some();
        if metadata.deletion_timestamp.is_some() || !is_due && self.looked.as_ref().is_some_and(is_current) {
            return;
        }
        let (vault, cluster) = (Vault::new(&context.client, &names.namespace), objects.reference());
        let (client, domain) = (&context.client, &context.options.cluster_domain);
        let subject = Subject {
            client,
            vault: &vault,
            names: &names,
            cluster: &cluster,
            ledger,
            hosts: now.hosts.clone(),
            domain,
            now: objects.time,
        };
        self.problems.clear();
        if let Err(problem) = self.update(&subject, spec, &now.running).await {
            self.problems.push(problem);
        }
        self.looked = Some((Instant::now(), now));
        self.renewal = authority::next_renewal(self.installed.leaves().map(|(_, leaf)| leaf), objects.time);
    }

    /// Cuts a pause short, so that it ends when a certificate falls due.
    pub fn limit(&self, pause: Duration) -> Duration {
        self.renewal.map_or(pause, |due| pause.min(Duration::from_secs(due.saturating_sub(crate::clock::now()))))
    }

    async fn update(
        &mut self,
        subject: &Subject<'_>,
        spec: Option<&EtcdClusterSpec>,
        running: &BTreeSet<Security>,
    ) -> Result<(), String> {
        let (vault, cluster, now) = (subject.vault, subject.cluster, subject.now);
        let is_plain =
            spec.is_some_and(|it| it.tls.is_none() && !it.auth.enabled) && running.iter().all(Security::is_plain);
        // A cluster that needs no Secret is not held up by someone else's under that name.
        let secret = vault.own(subject.names.credentials_secret(), cluster).await;
        self.secret = if is_plain { secret.unwrap_or_default() } else { secret? };
        self.take_stock(now);
        let Some(spec) = spec.filter(|spec| !spec.paused) else { return Ok(()) };
        self.password =
            password::wanted(vault, &spec.auth).await.inspect_err(|why| self.problems.push(why.clone())).ok();
        let (tls, mut next) = (spec.tls.clone().unwrap_or_default(), self.installed.clone());
        let settled = running.iter().all(|security| Some(&security.stage) == self.stage(security).as_ref());
        for side in Side::ALL {
            let in_use = running.iter().any(|security| side.is_used_by(security));
            let Some(source) = Source::of(&tls, side) else {
                next.chains.retain(|it, _| *it != side || in_use);
                continue;
            };
            match (
                subject.wanted(source, side, &self.installed, settled).await,
                next.chains.get(&side).filter(|_| in_use),
            ) {
                (Ok(wanted), Some(chain)) => drop(next.chains.insert(side, chain.advance(&wanted, settled, now))),
                (Ok(wanted), None) => drop(next.chains.insert(side, wanted)),
                (Err(problem), _) => self.problems.push(problem),
            }
        }
        self.problems.dedup();
        self.install(vault, cluster, next).await?;
        self.publish(subject).await
    }

    async fn install(&mut self, vault: &Vault, cluster: &Reference, next: Installed) -> Result<(), String> {
        vault.store(&mut self.secret, next.files(), cluster).await.map(|()| self.take_stock(crate::clock::now()))
    }

    fn take_stock(&mut self, now: Timestamp) {
        let installed = Installed::read(&self.secret.data);
        if installed.chains != self.installed.chains {
            let mounted = [Purpose::Peer, Purpose::Server].into_iter().filter_map(|purpose| installed.leaf(purpose));
            let mounted: String = mounted.map(|leaf| leaf.certificate.as_str()).collect();
            self.fingerprint = if mounted.is_empty() { mounted } else { crate::render::short_hash(&mounted) };
            (self.stages, self.expiries) = (installed.stages(now), installed.expiries());
        }
        self.installed = installed;
    }

    /// Writes the Secret that applications use.
    async fn publish(&self, subject: &Subject<'_>) -> Result<(), String> {
        let (Some(leaf), Some(server)) =
            (self.installed.leaf(Purpose::Application), self.installed.chains.get(&Side::Server))
        else {
            return Ok(());
        };
        let data = leaf.files("tls").into_iter().chain([("ca.crt".into(), server.bundle())]).collect();
        let mut secret = subject.vault.own(subject.secret_name(Purpose::Application), subject.cluster).await?;
        subject.vault.store(&mut secret, data, subject.cluster).await
    }

    /// None if a certificate that it needs is not installed.
    fn stage(&self, security: &Security) -> Option<String> {
        let used = Side::ALL.into_iter().filter(|side| side.is_used_by(security));
        let stages: String = used.map(|side| self.stages.get(&side).cloned()).collect::<Option<_>>()?;
        Some(if stages.is_empty() { stages } else { crate::render::short_hash(&stages) })
    }

    /// How members should run next, on the way to what the spec asks for.
    pub fn security(&self, spec: &EtcdClusterSpec, objects: &Objects) -> Result<Security, String> {
        let mut wanted = Security::asked_for(spec);
        if let Some(founded_with) = objects.ledger().and_then(Ledger::founding_template) {
            wanted.peer = Security::of(founded_with).peer;
        }
        let security = Security {
            peer: PeerMode::next(wanted.peer, &running(objects).iter().map(|it| it.peer).collect())?,
            ..wanted
        };
        let stage = self
            .stage(&security)
            .ok_or_else(|| format!("its certificates are not ready: {}", self.problems.join("; ")))?;
        Ok(Security { stage, ..security })
    }

    pub fn waits(&self, ledger: Option<&Ledger>) -> Vec<Wait> {
        let pending =
            ledger.is_some_and(|ledger| ledger.formed && ledger.goal.replicas > 0 && self.is_password_due(ledger));
        let pending = pending.then(|| Wait::CredentialsPending("authentication does not match the spec yet".into()));
        self.problems.iter().cloned().map(Wait::BadCredentials).chain(pending).collect()
    }

    /// The credentials that a spec's own Secrets give, for a cluster that is not ours yet. Nothing is written.
    pub async fn borrow(
        context: &Context,
        names: &Names,
        spec: &EtcdClusterSpec,
        hosts: Vec<String>,
    ) -> Result<Self, String> {
        let (vault, cluster, ledger) =
            (Vault::new(&context.client, &names.namespace), Reference::default(), Ledger::default());
        let (client, domain) = (&context.client, &context.options.cluster_domain);
        let subject = Subject {
            client,
            vault: &vault,
            names,
            cluster: &cluster,
            ledger: &ledger,
            hosts,
            domain,
            now: crate::clock::now(),
        };
        let mut keeper = Self { password: Some(password::wanted(&vault, &spec.auth).await?), ..Self::default() };
        let tls = spec.tls.clone().unwrap_or_default();
        for (side, source) in Side::ALL.into_iter().filter_map(|side| Some((side, Source::of(&tls, side)?))) {
            let Source::Secret(..) = source else {
                return Err("adopt it with the Secrets that it has, and change spec.tls afterwards".into());
            };
            let chain = subject.wanted(source, side, &keeper.installed, false).await?;
            keeper.installed.chains.insert(side, chain);
        }
        Ok(keeper)
    }

    /// Whether the peers' certificate, if there is one, would do for a member with this name in DNS.
    pub fn admits_peer(&self, host: &str) -> bool {
        self.installed.leaf(Purpose::Peer).is_none_or(|leaf| leaf.is_for(host))
    }
}
