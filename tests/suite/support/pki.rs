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
        let mut params = CertificateParams::new(hosts).unwrap();
        let key = KeyPair::generate().unwrap();
        params.distinguished_name.push(DnType::CommonName, common_name);
        params.extended_key_usages = vec![ServerAuth, ClientAuth];
        flaw(&mut params);
        json!({"stringData": {"tls.crt": params.signed_by(&key, &self.0).unwrap().pem(), "tls.key": key.serialize_pem(), "ca.crt": self.0.pem()}})
    }
}
