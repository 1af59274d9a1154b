//! Dialling a source's members, with the credentials in its own Secrets.

use super::live::typed;
use super::members::first_member_list;
use super::secrets::Secrets;
use crate::clock;
use crate::context::Context;
use crate::dialer::{self, Dialer, Route};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use quorate_core::model::{CertificateSource, Chain, Installed, Names, Purpose, Side};
use quorate_manifests::read;
use quorate_manifests::source::{self, Answers, LoginFailure, Surveying};
use quorate_pki::{Coverage, Keyring};
use std::collections::BTreeMap;

pub enum Failure {
    /// Other credentials would cure it.
    Login(LoginFailure),
    Other(String),
}

impl From<String> for Failure {
    fn from(why: String) -> Self {
        Self::Other(why)
    }
}

pub struct Access {
    keyring: Keyring,
    certificates: Installed,
    password: Option<String>,
    client_tls: bool,
}

pub async fn dial(context: &Context, names: &Names, surveying: &Surveying<'_>) -> Result<(Access, Answers), Failure> {
    let access = Access::read(context, names, surveying).await?;
    let routes = access.routes(context, names, surveying.pods())?;
    let answers = access.ask(routes).await?;
    Ok((access, answers))
}

/// What the operator had installed when the cluster was released.
async fn installed_chain(secrets: &mut Secrets, names: &Names, side: Side) -> Result<Chain, String> {
    let name = names.credentials_secret();
    let (_, data) = secrets.existing(&name).await?;
    let chain = secrets.keyring.read_installed(&data, clock::now()).chains.remove(&side);
    chain.ok_or_else(|| format!("the Secret {name} no longer has the {side} certificates"))
}

impl Access {
    pub fn admits_peer(&self, host: &str) -> bool {
        self.keyring.admits_peer(&self.certificates, host)
    }

    async fn read(context: &Context, names: &Names, surveying: &Surveying<'_>) -> Result<Self, Failure> {
        let spec = surveying.spec();
        let wanted = read::credentials(spec);
        let mut secrets = Secrets::new(typed(context, names));
        let mut password = None;
        if let Some(at) = &wanted.password {
            let id = secrets.password(at).await?;
            password = Some(secrets.keyring.password(id)?.to_owned());
        }
        // Only etcd can tell the members' names.
        let coverage = Coverage { names, member_hosts: &[], dns_domain: &context.options.cluster_domain };
        let mut certificates = Installed::default();
        for (&side, source) in &wanted.certificates {
            let keys = match source {
                CertificateSource::Secret(keys) => keys.clone(),
                CertificateSource::CertManager(source) => source.keys(names, side.supplied_purpose()),
                CertificateSource::Managed { .. } if surveying.was_released() => {
                    certificates.chains.insert(side, installed_chain(&mut secrets, names, side).await?);
                    continue;
                }
                CertificateSource::Managed { .. } => {
                    let why = "adopt it with the Secrets that it has, and change spec.tls afterwards";
                    return Err(Failure::Other(why.into()));
                }
            };
            let chain = match secrets.supplied(side, &keys, &coverage, clock::now()).await {
                Err(why) if side == Side::Client => return Err(Failure::Login(LoginFailure::WrongCertificate(why))),
                chain => chain?,
            };
            certificates.chains.insert(side, chain);
        }
        let client_tls = read::security_asked_for(spec).client_tls;
        Ok(Self { keyring: secrets.keyring, certificates, password, client_tls })
    }

    fn routes(&self, context: &Context, names: &Names, pods: &[Pod]) -> Result<BTreeMap<String, Route>, String> {
        let mut routes = BTreeMap::new();
        for pod in pods {
            let name = pod.name_any();
            let host = source::pod_host(names, pod);
            let server_names = names.server_names(&host, &context.options.cluster_domain);
            let tls = self.keyring.client_tls(&self.certificates, &server_names);
            if tls.is_some() != self.client_tls {
                return Err(format!("its server certificate is not valid for {host}"));
            }
            let route = Route::to(pod, tls).ok_or_else(|| format!("the Pod {name} is not running"))?;
            routes.insert(name, route);
        }
        Ok(routes)
    }

    async fn ask(&self, routes: BTreeMap<String, Route>) -> Result<Answers, Failure> {
        let mut dialer = Dialer::default();
        let probes = dialer.probe(routes, self.password.as_deref().as_slice()).await;
        let voters = dialer::voters(&probes);
        // Without a quorum no password is taken either. Then some member is silent, and that is the better cause.
        let errors: Vec<_> = probes.values().filter_map(|probe| probe.as_ref().err()).collect();
        if let Some(error) = errors.first()
            && voters.is_empty()
            && errors.iter().all(|error| error.needs_login())
        {
            return Err(Failure::Login(LoginFailure::Refused(error.to_string())));
        }
        // A user who may read is not yet one who may add a member.
        if let Some(connection) = voters.first().and_then(|voter| dialer.connection(voter))
            && let Err(error) = connection.check_is_root().await
            && error.needs_login()
        {
            return Err(Failure::Login(LoginFailure::WrongCertificate(error.to_string())));
        }
        let membership = first_member_list(&dialer, &voters).await;
        let probes = probes.into_iter().map(|(name, probe)| (name, probe.map_err(|error| error.to_string()))).collect();
        let server = self.certificates.leaves().find(|(purpose, _)| **purpose == Purpose::Server);
        let server_names = server.map(|(_, leaf)| leaf.subject.hosts.clone()).unwrap_or_default();
        Ok(Answers { probes, membership, server_names })
    }
}
