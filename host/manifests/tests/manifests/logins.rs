//! Finding a source's credentials, and what the user is told when they do not let the operator in.

use crate::parse;
use crate::shapes::Shape;
use quorate_manifests::source::{LoginFailure, with_operator_certificate};
use serde_json::{Value, json};

fn spec(shape: &Shape) -> Value {
    shape.adopt().unwrap().findings.manifest["spec"].take()
}

fn advice(shape: &Shape, failure: fn(String) -> LoginFailure, working_secret: Option<&str>) -> String {
    failure("permission denied".into()).explain(&parse(spec(shape)), working_secret)
}

#[test]
fn certificates_are_traced_through_a_projected_volume() {
    let tls = &spec(&Shape::kamaji_with_cert_manager())["tls"];
    assert_eq!(tls["client"]["serverSecretRef"], json!({"name": "etcd-server-certs"}));
    assert_eq!(tls["peer"]["secretRef"], json!({"name": "etcd-peer-certs", "caName": "etcd-server-certs"}));
}

#[test]
fn the_plan_says_when_the_operator_borrows_the_servers_certificate() {
    let says_so =
        |shape: &Shape| shape.adopt().unwrap().findings.notes.iter().any(|note| note.contains("server's own"));
    let mut shape = Shape::kamaji();
    assert!(says_so(&shape));
    shape.changes = with_operator_certificate("etcd-root-client-certs");
    assert!(!says_so(&shape));
}

#[test]
fn a_secret_that_the_user_names_is_read_by_its_own_keys() {
    let mut shape = Shape::kamaji();
    shape.changes = with_operator_certificate("etcd-root-client-certs");
    let reference = json!({"name": "etcd-root-client-certs", "caName": "etcd-certs"});
    assert_eq!(spec(&shape)["tls"]["client"]["operatorClientSecretRef"], reference);
}

#[test]
fn a_failed_login_says_what_was_tried_and_what_to_pass() {
    assert_eq!(
        advice(&Shape::kamaji(), LoginFailure::Refused, Some("etcd-root-client-certs")),
        "the operator cannot log in to etcd as root with the server's own certificate and no password (permission \
         denied). The certificate in the Secret etcd-root-client-certs does log in. Add this to the spec, in a file that \
         you give to `quorate adopt` as --spec FILE: {tls: {client: {operatorClientSecretRef: {name: \
         etcd-root-client-certs}}}}"
    );
    let offers =
        |advice: String| ["operatorClientSecretRef", "rootCredentialsSecretRef"].map(|field| advice.contains(field));
    assert_eq!(offers(advice(&Shape::kamaji(), LoginFailure::Refused, None)), [true, true]);
    assert_eq!(offers(advice(&Shape::kamaji(), LoginFailure::WrongCertificate, None)), [true, false]);
    assert_eq!(offers(advice(&Shape::bitnami(), LoginFailure::Refused, None)), [false, true]);
}

#[test]
fn a_certificate_that_is_in_no_one_secret_is_the_users_to_name() {
    let mut shape = Shape::kamaji_with_cert_manager();
    shape.add_argument("--peer-key-file=/secrets/etcd-certs/server-key.pem");
    assert_eq!(
        shape.adopt().err().unwrap().to_string(),
        "its certificate is in the Secret etcd-peer-certs, and its key in etcd-server-certs. Put what all members are \
         to use into one Secret, and name that in a file that you give to `quorate adopt` as --spec FILE: {tls: {peer: \
         {secretRef: {name: SECRET}}}}"
    );
    shape.changes = json!({"tls": {"peer": {"secretRef": {"name": "mine"}}}});
    assert_eq!(spec(&shape)["tls"]["peer"], json!({"secretRef": {"name": "mine"}}));
}
