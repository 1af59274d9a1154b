//! Certificates with the CAs that vouch for them: checking them, and changing CA without a moment of distrust.

use quorate_core::Timestamp;
use rustls::RootCertStore;
use rustls::client::{WebPkiServerVerifier, danger::ServerCertVerifier};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime, pem::PemObject};
use rustls::server::WebPkiClientVerifier;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::{sync::Arc, time::Duration};

const END: &str = "-----END CERTIFICATE-----";

/// What a certificate is for. The words name its files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Purpose {
    Peer,
    Server,
    Operator,
    Application,
}

/// A certificate and its key, in PEM. It has no `Debug`, so that it cannot end up in a log.
#[derive(Clone, PartialEq)]
pub struct Leaf {
    pub certificate: String,
    pub key: String,
}

#[derive(Clone, PartialEq)]
pub struct Chain {
    /// One certificate in PEM each.
    pub trust: BTreeSet<String>,
    /// All of them have the same issuer.
    pub leaves: BTreeMap<Purpose, Leaf>,
}

/// What is read from a certificate.
pub struct Facts {
    pub common_name: String,
    pub hosts: BTreeSet<String>,
    pub not_before: Timestamp,
    pub not_after: Timestamp,
}

impl Purpose {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Peer => "peer",
            Self::Server => "server",
            Self::Operator => "operator",
            Self::Application => "application",
        }
    }
}

pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::aws_lc_rs::default_provider())
}

/// The certificates of a bundle, each spelt the same however the file was.
pub fn split(bundle: &str) -> BTreeSet<String> {
    let blocks = bundle.split_inclusive(END).filter_map(|block| Some(&block[block.find("-----BEGIN CERTIFICATE")?..]));
    blocks.map(|block| block.lines().map(|line| format!("{}\n", line.trim())).collect()).collect()
}

pub fn facts(pem: &str) -> Option<Facts> {
    let der = CertificateDer::from_pem_slice(pem.as_bytes()).ok()?;
    let (_, certificate) = x509_parser::parse_x509_certificate(&der).ok()?;
    let names =
        certificate.subject_alternative_name().ok()?.map(|it| it.value.general_names.clone()).unwrap_or_default();
    let host = |name: &_| {
        if let x509_parser::extensions::GeneralName::DNSName(host) = name { Some(host.to_string()) } else { None }
    };
    let common_name = certificate.subject().iter_common_name().next().and_then(|name| name.as_str().ok());
    Some(Facts {
        common_name: common_name.unwrap_or_default().into(),
        hosts: names.iter().filter_map(host).collect(),
        not_before: certificate.validity().not_before.timestamp().max(0).unsigned_abs(),
        not_after: certificate.validity().not_after.timestamp().max(0).unsigned_abs(),
    })
}

pub fn roots<'a>(trust: impl IntoIterator<Item = &'a String>) -> Arc<RootCertStore> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(
        trust.into_iter().filter_map(|pem| CertificateDer::from_pem_slice(pem.as_bytes()).ok()),
    );
    Arc::new(roots)
}

impl Leaf {
    /// An error never quotes the key.
    pub fn parse(&self) -> Result<(Vec<CertificateDer<'static>>, PrivateKeyDer<'static>), String> {
        let chain = CertificateDer::pem_slice_iter(self.certificate.as_bytes()).collect::<Result<Vec<_>, _>>().ok();
        let chain = chain.filter(|chain| !chain.is_empty()).ok_or("tls.crt holds no certificate in PEM")?;
        Ok((
            chain,
            PrivateKeyDer::from_pem_slice(self.key.as_bytes()).map_err(|_| "tls.key holds no private key in PEM")?,
        ))
    }

    pub fn is_for(&self, host: &str) -> bool {
        let check = || {
            let der = CertificateDer::from_pem_slice(self.certificate.as_bytes()).ok()?;
            let parsed = rustls::server::ParsedCertificate::try_from(&der).ok()?;
            rustls::client::verify_server_name(&parsed, &ServerName::try_from(host).ok()?).ok()
        };
        check().is_some()
    }

    /// Checks all but its names, against one CA.
    fn verify(&self, purpose: Purpose, ca: &String, now: Timestamp) -> Result<(), String> {
        use rustls::CertificateError::*;
        let ((chain, key), time) = (self.parse()?, UnixTime::since_unix_epoch(Duration::from_secs(now)));
        let explain = |usage: &str, error| match error {
            rustls::Error::InvalidCertificate(NotValidForName | NotValidForNameContext { .. }) => Ok(()),
            rustls::Error::InvalidCertificate(UnknownIssuer | BadSignature) => Err(UNTRUSTED.into()),
            rustls::Error::InvalidCertificate(Expired | ExpiredContext { .. }) => Err("it has expired".into()),
            rustls::Error::InvalidCertificate(NotValidYet | NotValidYetContext { .. }) => {
                Err("it is not valid yet".into())
            }
            rustls::Error::InvalidCertificate(InvalidPurpose | InvalidPurposeContext { .. }) => {
                Err(format!("it lacks the usage {usage}"))
            }
            other => Err(other.to_string()),
        };
        let unusable = |_| "ca.crt holds no usable certificate";
        if matches!(purpose, Purpose::Peer | Purpose::Server) {
            let verifier =
                WebPkiServerVerifier::builder_with_provider(roots([ca]), provider()).build().map_err(unusable)?;
            let anyone = ServerName::from(std::net::Ipv4Addr::LOCALHOST);
            verifier
                .verify_server_cert(&chain[0], &chain[1..], &anyone, &[], time)
                .map(drop)
                .or_else(|it| explain("serverAuth", it))?;
        }
        if purpose != Purpose::Server {
            let verifier =
                WebPkiClientVerifier::builder_with_provider(roots([ca]), provider()).build().map_err(unusable)?;
            verifier
                .verify_client_cert(&chain[0], &chain[1..], time)
                .map(drop)
                .or_else(|it| explain("clientAuth", it))?;
        }
        if facts(ca).is_none_or(|ca| ca.not_after < now) {
            return Err("its CA has expired".into());
        }
        rustls::sign::CertifiedKey::from_der(chain, key, &provider())
            .map(drop)
            .map_err(|_| "tls.key is not the key of tls.crt".into())
    }
}

const UNTRUSTED: &str = "it was not issued by a CA in ca.crt";

impl Chain {
    /// The CA by which its certificates are good now, or why there is none.
    pub fn issuer(&self, now: Timestamp) -> Result<&String, String> {
        let mut problem = UNTRUSTED.to_owned();
        for ca in &self.trust {
            match self.leaves.iter().try_for_each(|(purpose, leaf)| leaf.verify(*purpose, ca, now)) {
                Ok(()) => return Ok(ca),
                Err(why) if why != UNTRUSTED => problem = why,
                Err(_) => {}
            }
        }
        Err(problem)
    }

    /// The CA that signed its certificates, even if they have expired, unless it has too. Members still trust that one.
    pub fn signer(&self, now: Timestamp) -> Option<&String> {
        let expiries = self.leaves.values().filter_map(|leaf| Some(facts(&leaf.certificate)?.not_after));
        let signer = self.issuer(expiries.fold(now, Timestamp::min)).ok()?;
        (facts(signer)?.not_after >= now).then_some(signer)
    }

    /// The next stage on the way to `wanted`. `settled` says that every member has loaded this one.
    ///
    /// etcd reads its certificate at each handshake, and its CAs only as it starts. So a change of CA has three
    /// stages, with a rollout after each: trust both, present the new, and drop the old.
    pub fn advance(&self, wanted: &Self, settled: bool, now: Timestamp) -> Self {
        // What has expired is trusted by nobody, so there is nothing to be careful of.
        let Ok(issuer) = self.issuer(now) else { return wanted.clone() };
        let same_issuer = wanted.issuer(now) == Ok(issuer);
        let may_move = settled && self.trust.is_superset(&wanted.trust);
        Self {
            trust: if may_move && same_issuer { wanted.trust.clone() } else { &self.trust | &wanted.trust },
            leaves: if may_move || same_issuer { wanted.leaves.clone() } else { self.leaves.clone() },
        }
    }

    pub fn bundle(&self) -> String {
        self.trust.iter().map(String::as_str).collect()
    }
}
