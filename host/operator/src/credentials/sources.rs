//! The certificates that the spec asks for: from the operator's CA, from the user's Secrets, or from cert-manager.

use super::authority::{Authority, Order, Terms};
use super::chain::{Chain, Leaf, Purpose, split};
use super::installed::{Installed, Side, server_names};
use super::vault::Vault;
use crate::kubernetes::{describe, foreign, timely};
use crate::render;
use kube::api::{DynamicObject, Patch, PatchParams};
use quorate_api::security::{CertificateRef, IssuerRef, Managed, Tls};
use quorate_core::Timestamp;
use quorate_core::decision::Reference;
use quorate_core::ledger::Ledger;
use quorate_core::names::Names;
use serde_json::json;
use std::collections::BTreeSet;

/// One cluster, as far as its certificates are concerned.
pub struct Subject<'a> {
    pub client: &'a kube::Client,
    pub vault: &'a Vault,
    pub names: &'a Names,
    pub cluster: &'a Reference,
    pub ledger: &'a Ledger,
    /// The members' names in DNS.
    pub hosts: Vec<String>,
    /// The Kubernetes cluster's DNS domain.
    pub domain: &'a str,
    pub now: Timestamp,
}

pub enum Source<'a> {
    Managed {
        terms: &'a Managed,
        application: &'a str,
    },
    /// With where the CAs are, if not in that Secret.
    Secret(&'a CertificateRef, &'a CertificateRef),
    CertManager(&'a IssuerRef),
}

impl<'a> Source<'a> {
    pub fn of(tls: &'a Tls, side: Side) -> Option<Self> {
        if side == Side::Peer {
            let peer = tls.peer.as_ref()?;
            return (peer.managed.as_ref().map(|terms| Self::Managed { terms, application: "" }))
                .or(peer.secret_ref.as_ref().map(|secret| Self::Secret(secret, secret)))
                .or(peer.cert_manager.as_ref().map(|it| Self::CertManager(&it.issuer_ref)));
        }
        let client = tls.client.as_ref()?;
        match (&client.managed, &client.server_secret_ref, &client.cert_manager, side) {
            (Some(it), ..) => Some(Self::Managed { terms: &it.managed, application: &it.client_name }),
            (_, Some(server), _, Side::Server) => Some(Self::Secret(server, server)),
            (_, Some(server), ..) => client
                .operator_client_secret_ref
                .as_ref()
                .map(|it| Self::Secret(it, if it.ca_name.is_some() { it } else { server })),
            (_, _, issuers, Side::Server) => issuers.as_ref().map(|it| Self::CertManager(&it.server_issuer_ref)),
            (_, _, issuers, _) => issuers.as_ref()?.operator_client_issuer_ref.as_ref().map(Self::CertManager),
        }
    }
}

impl Subject<'_> {
    /// A chain that has passed every check.
    pub async fn wanted(
        &self,
        source: Source<'_>,
        side: Side,
        installed: &Installed,
        settled: bool,
    ) -> Result<Chain, String> {
        match source {
            Source::Managed { terms, application } => {
                self.issue(&Terms::new(terms)?, side, application, installed, settled).await
            }
            Source::Secret(leaf, ca) => self.load(side, leaf, ca).await,
            Source::CertManager(issuer) => {
                let orders = self.orders(side, "client");
                futures::future::try_join_all(orders.iter().map(|order| self.order(order, issuer))).await?;
                let secret = CertificateRef { name: self.secret_name(orders[0].purpose), ..CertificateRef::default() };
                self.load(side, &secret, &secret)
                    .await
                    .map_err(|why| format!("cert-manager has not issued a usable certificate: {why}"))
            }
        }
    }

    async fn load(&self, side: Side, secret: &CertificateRef, ca: &CertificateRef) -> Result<Chain, String> {
        let [certificate, key] = self
            .vault
            .read(
                &secret.name,
                [secret.cert_key.as_deref().unwrap_or("tls.crt"), secret.key_key.as_deref().unwrap_or("tls.key")],
            )
            .await?;
        let [bundle] = self
            .vault
            .read(ca.ca_name.as_ref().unwrap_or(&ca.name), [ca.ca_key.as_deref().unwrap_or("ca.crt")])
            .await?;
        let (leaf, purpose) = (Leaf { certificate, key }, self.orders(side, "")[0].purpose);
        let uncovered = self.hosts.iter().find(|host| match side {
            Side::Peer => !leaf.is_for(host),
            Side::Server => !server_names(self.names, host, self.domain).iter().any(|name| leaf.is_for(name)),
            Side::Client => false,
        });
        let chain = Chain { trust: split(&bundle), leaves: [(purpose, leaf.clone())].into() };
        let problem = chain.issuer(self.now).err().or(uncovered.map(|host| format!("it is not valid for {host}")));
        problem.map_or(Ok(chain), |why| {
            Err(format!("the certificate in the Secret {} cannot be used: {why}", secret.name))
        })
    }

    /// Peers have a CA of their own, so that no client's certificate lets it join.
    async fn issue(
        &self,
        terms: &Terms,
        side: Side,
        application: &str,
        installed: &Installed,
        settled: bool,
    ) -> Result<Chain, String> {
        let (name, mut secret) = (
            if side == Side::Peer { "peer" } else { "client" },
            self.vault.own(self.names.ca_secret(), self.cluster).await?,
        );
        let previous = format!("{name}-previous");
        let mut authority =
            Authority { newest: Leaf::read(&secret.data, name), previous: Leaf::read(&secret.data, &previous) };
        let signing: Vec<_> = installed.chains.values().filter_map(|chain| chain.signer(self.now)).collect();
        let failed = |error| format!("issue the {name} certificates: {error}");
        authority.rotate(&format!("quorate {name}"), terms, &signing, self.now).map_err(failed)?;
        let mut data = secret.data.clone();
        data.retain(|key, _| !key.starts_with(name));
        data.extend(
            authority
                .newest
                .iter()
                .flat_map(|ca| ca.files(name))
                .chain(authority.previous.iter().flat_map(|ca| ca.files(&previous))),
        );
        self.vault.store(&mut secret, data, self.cluster).await?;
        authority
            .issue(&self.orders(side, application), terms, installed.chains.get(&side), settled, self.now)
            .map_err(failed)
    }

    /// Creates or corrects a cert-manager Certificate.
    async fn order(&self, order: &Order, issuer: &IssuerRef) -> Result<(), String> {
        let (name, api) = (
            self.secret_name(order.purpose),
            foreign(self.client, "cert-manager.io/v1", "Certificate", Some(&self.names.namespace)),
        );
        let usages = if order.hosts.is_empty() {
            json!(["digital signature", "client auth"])
        } else {
            json!(["digital signature", "client auth", "server auth"])
        };
        let mut spec =
            json!({"secretName": name, "commonName": order.common_name, "usages": usages, "issuerRef": issuer});
        if !order.hosts.is_empty() {
            spec["dnsNames"] = json!(order.hosts);
        }
        let failed = |error| match error {
            kube::Error::Api(status) if status.code == 404 => "cert-manager is not installed".into(),
            error => format!("write the Certificate {name}: {}", describe(&error)),
        };
        let existing: Option<DynamicObject> = timely(api.get_opt(&name)).await.map_err(failed)?;
        let owners = existing.iter().flat_map(|it| it.metadata.owner_references.iter().flatten());
        if owners.clone().any(|owner| owner.controller == Some(true) && owner.uid != self.cluster.uid) {
            return Err(format!("the Certificate {name} belongs to something else"));
        }
        if existing.is_some_and(|it| crate::act::covers(&it.data["spec"], &spec)) {
            return Ok(());
        }
        let metadata = json!({"name": name, "ownerReferences": [render::owner_reference(self.cluster)]});
        let manifest =
            json!({"apiVersion": "cert-manager.io/v1", "kind": "Certificate", "metadata": metadata, "spec": spec});
        timely(api.patch(&name, &PatchParams::apply(crate::kubernetes::MANAGER).force(), &Patch::Apply(manifest)))
            .await
            .map(drop)
            .map_err(failed)
    }

    pub fn secret_name(&self, purpose: Purpose) -> String {
        let infix = match purpose {
            Purpose::Operator => "operator-client",
            Purpose::Application => "client",
            other => other.as_str(),
        };
        format!("{}-{infix}-tls", self.names.cluster)
    }

    /// Wildcards, so that adding a member changes no certificate.
    fn orders(&self, side: Side, application: &str) -> Vec<Order> {
        let (names, order) =
            (self.names, |purpose, name: &str, hosts| Order { purpose, common_name: name.into(), hosts });
        let in_full = |host: String| {
            if host.ends_with(".svc") { vec![format!("{host}.{}", self.domain), host] } else { vec![host] }
        };
        let hosts = self.hosts.iter().cloned().chain([self.ledger.host(names, "any")]);
        let members = hosts.filter_map(|host| Some(format!("*.{}", host.split_once('.')?.1))).flat_map(in_full);
        let services = self.ledger.source.iter().flat_map(|source| source.services.keys()).chain([&names.cluster]);
        let services = services.flat_map(|name| {
            [name.clone(), format!("{name}.{}", names.namespace), format!("{name}.{}.svc", names.namespace)]
        });
        match side {
            Side::Peer => vec![order(Purpose::Peer, "peer", members.collect())],
            Side::Server => vec![order(
                Purpose::Server,
                "server",
                members.chain(services.flat_map(in_full)).chain(["localhost".into()]).collect(),
            )],
            Side::Client => vec![
                order(Purpose::Operator, "root", BTreeSet::new()),
                order(Purpose::Application, application, BTreeSet::new()),
            ],
        }
    }
}
