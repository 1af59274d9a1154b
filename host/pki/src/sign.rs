//! Making keys and certificates.

use crate::pem::KeyPair;
use quorate_core::Timestamp;
use quorate_core::model::{LOOPBACK, Subject};
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer,
    KeyUsagePurpose,
};
use std::{ops::RangeInclusive, time::Duration};

pub fn new_ca(subject: &Subject, validity: RangeInclusive<Timestamp>) -> Result<KeyPair, rcgen::Error> {
    let mut params = parameters(subject, validity)?;
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let key = new_key()?;
    Ok(KeyPair { certificate: params.self_signed(&key)?.pem(), key: key.serialize_pem() })
}

pub fn new_leaf(ca: &KeyPair, subject: &Subject, validity: RangeInclusive<Timestamp>) -> Result<KeyPair, rcgen::Error> {
    let is_for_server = !subject.hosts.is_empty();
    let mut subject = subject.clone();
    if is_for_server {
        subject.hosts.extend(LOOPBACK.map(String::from));
    }
    let mut params = parameters(&subject, validity)?;
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    params.use_authority_key_identifier_extension = true;
    // A server is a client too: etcd's HTTP gateway dials its own gRPC port with that certificate.
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
    if is_for_server {
        params.extended_key_usages.push(ExtendedKeyUsagePurpose::ServerAuth);
    }
    let issuer = Issuer::from_ca_cert_pem(&ca.certificate, rcgen::KeyPair::from_pem(&ca.key)?)?;
    let key = new_key()?;
    Ok(KeyPair { certificate: params.signed_by(&key, &issuer)?.pem(), key: key.serialize_pem() })
}

/// rcgen's default is P-384, which makes each handshake cost etcd and its clients several times as much.
fn new_key() -> Result<rcgen::KeyPair, rcgen::Error> {
    rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)
}

fn parameters(subject: &Subject, validity: RangeInclusive<Timestamp>) -> Result<CertificateParams, rcgen::Error> {
    let date = |seconds: &Timestamp| rcgen::date_time_ymd(1970, 1, 1) + Duration::from_secs(*seconds);
    let mut params = CertificateParams::new(Vec::from_iter(subject.hosts.clone()))?;
    params.distinguished_name = DistinguishedName::new();
    if subject.common_name.is_empty() {
        // Some TLS libraries refuse a certificate that says nothing at all of its holder.
        params.distinguished_name.push(DnType::OrganizationName, "etcd clients");
    } else {
        params.distinguished_name.push(DnType::CommonName, &subject.common_name);
    }
    params.not_before = date(validity.start());
    params.not_after = date(validity.end());
    Ok(params)
}
