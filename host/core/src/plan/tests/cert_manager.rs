//! What is asked of cert-manager, and what is made of its answers. The stories follow whole changes of issuer.

use super::NOTHING;
use crate::model::*;
use crate::testing::{LIFETIME, chain, issuer, object, settled, with_cert_manager};

const SERVER: &str = "demo-server-tls";
const APPLICATIONS: &str = "demo-client-tls";

fn stalled(observed: &Observation) -> String {
    let report = observed.report(Ok(()));
    assert!(!report.ready.holds);
    assert_eq!(report.stalled.reason, "BadCredentials");
    report.stalled.message
}

fn client_leaves(observed: &mut Observation) -> Vec<Purpose> {
    observed.installed().chains[&Side::Client].leaves.keys().copied().collect()
}

#[test]
fn nothing_is_issued_into_the_secret_that_applications_mount() {
    let mut observed = with_cert_manager();
    assert_eq!(observed.certificate(APPLICATIONS).order.secret, "demo-client-tls-issued");
    let installed = observed.installed().leaf(Purpose::Application).unwrap().fingerprint.clone();
    assert_eq!(observed.credentials.published.content.as_ref().unwrap().certificate, Some(installed));
    assert_eq!(observed.steps(), NOTHING);
    assert!(observed.report(Ok(())).ready.holds);
}

#[test]
fn an_extra_name_comes_and_goes_and_one_that_was_added_by_hand_stays() {
    let mut observed = with_cert_manager();
    observed.certificate(SERVER).order.subject.hosts.insert("by-hand.example".into());
    assert_eq!(observed.steps(), NOTHING);
    let before = observed.certificate(SERVER).order.clone();

    observed.credentials_spec().extra_hosts.insert("etcd.corp.example".into());
    assert_eq!(observed.write_secrets(), ["write the Certificate demo-server-tls"]);
    assert!(observed.certificate(SERVER).order.subject.covers("etcd.corp.example"));
    let ready = observed.report(Ok(())).ready;
    assert_eq!(
        (ready.holds, &*ready.message),
        (false, "no server certificate has been issued for etcd.corp.example yet")
    );

    observed.credentials_spec().extra_hosts.clear();
    observed.write_secrets();
    assert_eq!(observed.certificate(SERVER).order, before);
}

#[test]
fn what_a_certificates_status_says_is_reported() {
    let now = settled().now;
    let long_ago = now - 3600;
    let underway = |since, is_renewal| Issuance::Underway { since, is_renewal, why: "no such issuer".into() };
    for (issuance, words) in [
        (underway(long_ago, false), "demo-server-tls from the ClusterIssuer corporate: no such issuer"),
        (underway(long_ago, true), "has not renewed the Certificate demo-server-tls: no such issuer"),
        (Issuance::Failed("denied by policy".into()), "denied by policy"),
        (Issuance::Idle { since: long_ago, why: "it differs".into() }, "it differs"),
    ] {
        let mut observed = with_cert_manager();
        observed.certificate(SERVER).issuance = issuance;
        assert!(stalled(&observed).contains(words), "{}", stalled(&observed));
    }
    for (issuance, is_ready) in
        [(underway(now, false), false), (Issuance::Outdated, false), (underway(now, true), true)]
    {
        let mut observed = with_cert_manager();
        observed.certificate(SERVER).issuance = issuance;
        let report = observed.report(Ok(()));
        assert_eq!((report.ready.holds, report.stalled.holds), (is_ready, false));
    }
}

#[test]
fn a_certificate_with_no_status_is_judged_by_its_secret() {
    let mut observed = with_cert_manager();
    observed.certificate(SERVER).issuance = Issuance::Unseen;
    assert!(observed.report(Ok(())).ready.holds);

    let annotations = [(ISSUED_BY.into(), "earlier".into())].into();
    let secret = object(Kind::Secret, SERVER, Metadata { annotations, ..Metadata::default() });
    observed.credentials.cert_manager.secrets.insert(Purpose::Server, secret);
    assert!(stalled(&observed).ends_with("see that cert-manager is running"));
}

#[test]
fn the_operators_certificate_is_renewed_while_the_applications_cannot_be_had() {
    let mut observed = with_cert_manager();
    observed.credentials.cert_manager.application = Some(Err("it is lost".into()));
    observed.now += 1;
    observed.issue(Purpose::Operator, "ca");
    assert_eq!(observed.write_secrets(), ["write the Secret demo-credentials"]);
    assert_eq!(client_leaves(&mut observed), [Purpose::Operator, Purpose::Application]);
    assert!(stalled(&observed).ends_with("it is lost"));
}

#[test]
fn a_change_of_ca_waits_for_the_applications_certificate_until_the_operators_runs_out() {
    let mut observed = with_cert_manager();
    observed.credentials.cert_manager.application = Some(Err("it is lost".into()));
    observed.issue(Purpose::Operator, "new");
    assert_eq!(observed.write_secrets(), NOTHING);

    observed.now += LIFETIME - 1;
    observed.write_secrets();
    assert_eq!(observed.installed().chains[&Side::Client].trust.len(), 2);
}

#[test]
fn of_two_client_certificates_from_different_cas_the_older_is_renewed() {
    for (newer, older) in [(Purpose::Operator, APPLICATIONS), (Purpose::Application, "demo-operator-client-tls")] {
        let mut observed = with_cert_manager();
        observed.now += 1;
        observed.issue(newer, "new");
        assert_eq!(observed.steps(), [format!("renew the Certificate {older}")]);

        observed.certificate(older).issuance = Issuance::Failed("denied".into());
        assert_eq!(observed.steps(), NOTHING);
    }
}

#[test]
fn an_upgrade_begins_no_change_of_ca() {
    let mut observed = with_cert_manager();
    observed.installed().chains.get_mut(&Side::Client).unwrap().leaves.remove(&Purpose::Application);
    let annotations = [(ISSUED_FOR.into(), APPLICATIONS.into())].into();
    observed.credentials.published.object =
        Some(object(Kind::Secret, APPLICATIONS, Metadata { annotations, ..Metadata::default() }));
    observed.now += 1;
    observed.issue(Purpose::Application, "new");
    assert_eq!(observed.steps(), NOTHING);
    assert!(stalled(&observed).contains("cmctl renew demo-operator-client-tls"));
}

#[test]
fn a_certificate_that_is_no_longer_wanted_is_deleted_unless_the_spec_names_its_secret() {
    let mut observed = with_cert_manager();
    observed.ask_for_certificates(Side::Server, CertificateSource::Secret(CertificateKeys::standard(SERVER)));
    observed.ask_for_certificates(Side::Client, CertificateSource::Secret(CertificateKeys::standard("mine")));
    observed.certificate(APPLICATIONS).order.secret = APPLICATIONS.into();
    let deleted = |observed: &Observation| {
        let mut deleted = Vec::new();
        for write in observed.writes() {
            if let Write::DeleteCertificate { certificate, keep_secret } = write {
                deleted.push((certificate.name, keep_secret));
            }
        }
        deleted
    };
    assert_eq!(deleted(&observed), [("demo-operator-client-tls".into(), false)], "nothing else would renew theirs");
    observed.ask_for_managed(Side::Client, 0);
    assert_eq!(deleted(&observed), [("demo-operator-client-tls".into(), false), (APPLICATIONS.into(), true)]);
}

#[test]
fn where_clients_need_no_certificate_they_get_the_cas_unless_the_name_is_taken() {
    let mut observed = settled();
    observed.ask_for_certificates(Side::Server, CertificateSource::CertManager(issuer()));
    observed.issue(Purpose::Server, "ca");
    observed.write_secrets();
    observed.roll_out();
    assert_eq!(
        observed.credentials.published.content,
        Some(Published { certificate: None, trust: ["ca".into()].into() })
    );

    observed.credentials.published.object = Some(object(Kind::Secret, APPLICATIONS, Metadata::default()));
    observed.credentials.published.content = None;
    assert_eq!(observed.steps(), NOTHING);
    assert!(observed.report(Ok(())).ready.holds);
}

#[test]
fn members_present_no_new_ca_until_applications_have_been_given_it() {
    let mut observed = with_cert_manager();
    let present = observed.installed().chains[&Side::Server].clone();
    observed.installed().chains.insert(Side::Server, Chain { leaves: present.leaves, ..chain(&["ca", "new"], "ca") });
    observed.issue(Purpose::Server, "new");
    observed.roll_out();
    assert!(!observed.report(Ok(())).ready.holds);
    let written = observed.write_secrets();
    assert_eq!(written, ["write the Secret demo-client-tls", "write the Secret demo-credentials"]);
}

#[test]
fn cozystacks_certificate_makes_way_once_it_is_an_orphan() {
    let mut observed = with_cert_manager();
    let api_version = "etcd-operator.cozystack.io/v1alpha2".into();
    let cozystack =
        SourceReference { api_version, kind: "EtcdCluster".into(), name: "demo".into(), uid: "theirs".into() };
    let domain = "demo-headless.default.svc".into();
    let source = Source { parts: Vec::new(), to_delete: vec![cozystack], services: Default::default(), domain };
    let certificates = &mut observed.credentials.cert_manager.certificates;
    let ours = certificates.remove(SERVER).unwrap().unwrap();
    let theirs = CertManagerCertificate { name: "demo-server".into(), controller: None, ..ours };
    certificates.insert(theirs.name.clone(), Ok(theirs));
    // In any other cluster, it is a user's.
    assert_eq!(observed.steps(), ["write the Certificate demo-server-tls"]);

    observed.ledger_mut().source = Some(source);
    observed.certificate("demo-server").controller = Some("theirs".into());
    assert_eq!(observed.steps(), NOTHING);

    observed.certificate("demo-server").controller = None;
    assert!(matches!(observed.writes()[..], [Write::DeleteCertificate { keep_secret: true, .. }]));
    assert_eq!(
        observed.write_secrets(),
        ["delete the Certificate demo-server", "write the Certificate demo-server-tls"]
    );
}

#[test]
fn a_released_certificate_that_someone_has_made_their_own_is_left_as_it_is() {
    let changes: [fn(&mut CertManagerCertificate); 2] =
        [|certificate| certificate.controller = None, |certificate| certificate.has_other_formats = true];
    for customise in changes {
        let mut observed = with_cert_manager();
        observed.certificate(APPLICATIONS).order.secret = APPLICATIONS.into();
        assert_eq!(observed.steps(), ["write the Certificate demo-client-tls"]);
        customise(observed.certificate(APPLICATIONS));
        assert_eq!(observed.steps(), NOTHING);
        assert!(stalled(&observed).contains("has been customised"));
    }
}
