//! Certificates such as a user would bring.

use super::{Value, json};
use rcgen::ExtendedKeyUsagePurpose::{ClientAuth, ServerAuth};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};

pub struct Ca(CertifiedIssuer<'static, KeyPair>);

impl Ca {
    pub fn new() -> Self {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, format!("test CA {}", fastrand::u32(..)));
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    /// A Secret with a certificate for both usages.
    pub fn secret(&self, common_name: &str, hosts: &[String]) -> Value {
        self.flawed(common_name, hosts, |_| {})
    }

    pub fn flawed(&self, common_name: &str, hosts: &[String], flaw: impl FnOnce(&mut CertificateParams)) -> Value {
        let key = KeyPair::generate().unwrap();
        let leaf = parameters(common_name, hosts, flaw).signed_by(&key, &self.0).unwrap();
        secret(&leaf.pem(), &key, &self.0.pem())
    }

    /// A Secret whose certificate is its own CA.
    pub fn self_signed_secret(
        common_name: &str,
        hosts: &[String],
        change: impl FnOnce(&mut CertificateParams),
    ) -> Value {
        let key = KeyPair::generate().unwrap();
        let leaf = parameters(common_name, hosts, change).self_signed(&key).unwrap().pem();
        secret(&leaf, &key, &leaf)
    }
}

fn parameters(common_name: &str, hosts: &[String], change: impl FnOnce(&mut CertificateParams)) -> CertificateParams {
    let mut params = CertificateParams::new(hosts).unwrap();
    params.distinguished_name.push(DnType::CommonName, common_name);
    params.extended_key_usages = vec![ServerAuth, ClientAuth];
    change(&mut params);
    params
}

fn secret(leaf: &str, key: &KeyPair, ca: &str) -> Value {
    json!({"stringData": {"tls.crt": leaf, "tls.key": key.serialize_pem(), "ca.crt": ca}})
}
