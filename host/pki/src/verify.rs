//! Whether etcd would accept a certificate, in all but its names.

use crate::pem::{KeyPair, describe};
use quorate_core::Timestamp;
use quorate_core::model::{Fingerprint, Purpose};
use rustls::client::{WebPkiServerVerifier, danger::ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject};
use rustls::server::WebPkiClientVerifier;
use rustls::{CertificateError, RootCertStore};
use std::collections::{BTreeMap, BTreeSet};
use std::{net::Ipv4Addr, sync::Arc, time::Duration};

const UNTRUSTED: &str = "it was not issued by a CA in ca.crt";

/// The CA by which all the leaves are good at this time, or why there is none.
pub fn issuer<'a>(
    trust: &'a BTreeSet<String>,
    leaves: &BTreeMap<Purpose, KeyPair>,
    time: Timestamp,
) -> Result<&'a String, String> {
    let mut problem = UNTRUSTED.to_owned();
    for ca in trust {
        match leaves.iter().try_for_each(|(purpose, leaf)| verify(leaf, *purpose, ca, time)) {
            Ok(()) => return Ok(ca),
            Err(why) if why == UNTRUSTED => {}
            Err(why) => problem = why,
        }
    }
    Err(problem)
}

/// Why a member that trusts these CAs for clients would turn the leaf down.
pub fn problem_as_client(leaf: KeyPair, trust: &BTreeSet<String>, time: Timestamp) -> Option<String> {
    let why = issuer(trust, &BTreeMap::from([(Purpose::Application, leaf)]), time).err()?;
    Some(if why == UNTRUSTED { "it is from another CA than the clients'".into() } else { why })
}

fn verify(leaf: &KeyPair, purpose: Purpose, ca: &str, time: Timestamp) -> Result<(), String> {
    let (chain, key) = leaf.parse()?;
    let at = UnixTime::since_unix_epoch(Duration::from_secs(time));
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(CertificateDer::from_pem_slice(ca.as_bytes()));
    let roots = Arc::new(roots);
    let unusable = |_| "ca.crt holds no usable certificate";
    let is_shown_by_server = matches!(purpose, Purpose::Peer | Purpose::Server);
    let is_shown_by_client = purpose != Purpose::Server;
    if is_shown_by_server {
        let verifier = WebPkiServerVerifier::builder_with_provider(roots.clone(), provider.clone());
        let verifier = verifier.build().map_err(unusable)?;
        let any_name = ServerName::from(Ipv4Addr::LOCALHOST);
        let verdict = verifier.verify_server_cert(&chain[0], &chain[1..], &any_name, &[], at);
        explain(verdict.map(drop), "serverAuth")?;
    }
    if is_shown_by_client {
        let verifier = WebPkiClientVerifier::builder_with_provider(roots, provider.clone());
        let verdict = verifier.build().map_err(unusable)?.verify_client_cert(&chain[0], &chain[1..], at);
        explain(verdict.map(drop), "clientAuth")?;
    }
    if describe(ca, Fingerprint::default()).not_after < time {
        return Err("its CA has expired".into());
    }
    match rustls::sign::CertifiedKey::from_der(chain, key, &provider) {
        Ok(_) => Ok(()),
        Err(_) => Err("tls.key is not the key of tls.crt".into()),
    }
}

fn explain(verdict: Result<(), rustls::Error>, usage: &str) -> Result<(), String> {
    use CertificateError::*;
    use rustls::Error::InvalidCertificate;
    match verdict {
        // Names are checked last, and apart from this.
        Ok(()) | Err(InvalidCertificate(NotValidForName | NotValidForNameContext { .. })) => Ok(()),
        Err(InvalidCertificate(UnknownIssuer | BadSignature)) => Err(UNTRUSTED.into()),
        Err(InvalidCertificate(Expired | ExpiredContext { .. })) => Err("it has expired".into()),
        Err(InvalidCertificate(NotValidYet | NotValidYetContext { .. })) => Err("it is not valid yet".into()),
        Err(InvalidCertificate(InvalidPurpose | InvalidPurposeContext { .. })) => {
            Err(format!("it lacks the usage {usage}"))
        }
        Err(other) => Err(other.to_string()),
    }
}
