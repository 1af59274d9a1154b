//! The cases that would stop a renewal, start a fight over a Secret, or lock applications out.

use super::case::*;
use crate::model::*;
use crate::testing::{chain, with_cert_manager};

fn delete(certificate: &CertManagerCertificate) -> Write {
    Write::DeleteCertificate { certificate: certificate.clone().into(), keep_secret: false }
}

pub fn certificate_is_ours() -> Vec<Case> {
    let order_over = |name, existing| {
        write(name, |observed| {
            let name = String::from("demo-peer-tls");
            observed.credentials.cert_manager.certificates.insert(name.clone(), existing);
            Write::OrderCertificate { name, owner: observed.cluster.reference(), order: CertManagerOrder::default() }
        })
    };
    let foreign = CertManagerCertificate { controller: Some("uid-other".into()), ..Default::default() };
    vec![
        order_over("the Certificate has another controller", Ok(foreign.clone())),
        order_over("the Certificate could not be read", Err("forbidden".into())),
        write("someone else's Certificate is renewed", |observed| Write::RenewCertificate {
            certificate: foreign.into(),
            at: observed.now,
        }),
        write("a user's Certificate is deleted", |_| delete(&CertManagerCertificate::default())),
    ]
}

pub fn wanted_certificate_stays() -> Vec<Case> {
    vec![
        write("the spec asks for the Certificate", |observed| {
            *observed = with_cert_manager();
            delete(observed.certificate("demo-server-tls"))
        }),
        write("the spec names the Certificate's Secret", |observed| {
            *observed = with_cert_manager();
            let source = CertificateSource::Secret(CertificateKeys::standard("demo-server-tls"));
            observed.ask_for_certificates(Side::Server, source);
            delete(observed.certificate("demo-server-tls"))
        }),
    ]
}

pub fn nothing_else_issues_there() -> Vec<Case> {
    vec![write("a Certificate still issues into the applications' Secret", |observed| {
        *observed = with_cert_manager();
        observed.certificate("demo-client-tls").order.secret = "demo-client-tls".into();
        let secret = observed.credentials.published.target("demo-client-tls".into(), &observed.cluster.reference());
        Write::Publish { secret, content: observed.situation().to_publish().unwrap() }
    })]
}

pub fn applications_come_first() -> Vec<Case> {
    vec![write("members present a CA that applications have not been given", |observed| {
        *observed = with_cert_manager();
        observed.installed().chains.insert(Side::Server, chain(&["ca", "new"], "ca"));
        observed.roll_out();
        install(observed, |order| _ = order.chains.insert(Side::Server, chain(&["ca", "new"], "new").unchanged()))
    })]
}
