//! Certificates and keys as text.

use quorate_core::Pairs;
use quorate_core::model::{Certificate, Fingerprint, Subject};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, pem::PemObject};
use std::collections::BTreeSet;
use std::net::IpAddr;
use x509_parser::extensions::GeneralName;

const BEGIN: &str = "-----BEGIN CERTIFICATE";
const END: &str = "-----END CERTIFICATE-----";

/// A certificate, perhaps followed by its intermediates, and its key.
#[derive(Clone, PartialEq)]
pub struct KeyPair {
    pub certificate: String,
    pub key: String,
}

impl KeyPair {
    /// From the files `NAME.crt` and `NAME.key`.
    pub(crate) fn read(data: &Pairs, name: &str) -> Option<Self> {
        let certificate = data.get(&format!("{name}.crt"))?.clone();
        let key = data.get(&format!("{name}.key"))?.clone();
        Some(Self { certificate, key })
    }

    pub(crate) fn write(self, data: &mut Pairs, name: &str) {
        data.insert(format!("{name}.crt"), self.certificate);
        data.insert(format!("{name}.key"), self.key);
    }

    pub(crate) fn parse(&self) -> Result<(Vec<CertificateDer<'static>>, PrivateKeyDer<'static>), String> {
        let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(self.certificate.as_bytes()).collect();
        let chain = chain.ok().filter(|chain| !chain.is_empty()).ok_or("tls.crt holds no certificate in PEM")?;
        let key =
            PrivateKeyDer::from_pem_slice(self.key.as_bytes()).map_err(|_| "tls.key holds no private key in PEM")?;
        Ok((chain, key))
    }

    pub(crate) fn is_valid_for(&self, host: &str) -> bool {
        let Ok(der) = CertificateDer::from_pem_slice(self.certificate.as_bytes()) else { return false };
        let Ok(certificate) = rustls::server::ParsedCertificate::try_from(&der) else { return false };
        let Ok(name) = ServerName::try_from(host) else { return false };
        rustls::client::verify_server_name(&certificate, &name).is_ok()
    }
}

/// The certificates of a bundle, each spelt the same however the file was.
pub fn split(bundle: &str) -> BTreeSet<String> {
    let mut certificates = BTreeSet::new();
    for block in bundle.split_inclusive(END) {
        if let Some(start) = block.find(BEGIN) {
            certificates.insert(block[start..].lines().map(|line| format!("{}\n", line.trim())).collect());
        }
    }
    certificates
}

/// One that cannot be parsed has no names, and has long expired.
pub fn describe(pem: &str, fingerprint: Fingerprint) -> Certificate {
    let unparsed =
        Certificate { fingerprint, subject: Subject::default(), not_before: 0, not_after: 0, pem: "".into() };
    let Ok(der) = CertificateDer::from_pem_slice(pem.as_bytes()) else { return unparsed };
    let Ok((_, certificate)) = x509_parser::parse_x509_certificate(&der) else { return unparsed };
    let mut subject = Subject::default();
    if let Some(name) = certificate.subject().iter_common_name().next() {
        subject.common_name = name.as_str().unwrap_or_default().into();
    }
    if let Ok(Some(names)) = certificate.subject_alternative_name() {
        for name in &names.value.general_names {
            subject.hosts.extend(host(name));
        }
    }
    let seconds = |time: x509_parser::time::ASN1Time| time.timestamp().max(0).unsigned_abs();
    let validity = certificate.validity();
    Certificate {
        subject,
        not_before: seconds(validity.not_before),
        not_after: seconds(validity.not_after),
        ..unparsed
    }
}

fn host(name: &GeneralName) -> Option<String> {
    match *name {
        GeneralName::DNSName(host) => Some(host.into()),
        GeneralName::IPAddress(bytes) => {
            let v4 = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
            let address = v4.or_else(|_| <[u8; 16]>::try_from(bytes).map(IpAddr::from)).ok()?;
            Some(address.to_canonical().to_string())
        }
        _ => None,
    }
}
