//! A stand-in for cert-manager in one namespace, with the habits of the real one.
//!
//! It writes the leaf and only its issuer's CA straight into the Secret, which it owns. It issues again when that is
//! changed or deleted, or the spec differs. It never notices that an issuer's CA has changed. Of two Certificates for
//! one Secret it serves the one that it served before, and says so only in the other's status.

use super::api::{self, ApiError, Objects};
use super::{Ca, Space, Value, items, json, merged, text};
use rcgen::ExtendedKeyUsagePurpose::ServerAuth;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

const VERSION: &str = "cert-manager.io/v1";
const ISSUED_FOR: &str = "cert-manager.io/certificate-name";
const UP_TO_DATE: &str = "Certificate is up to date";
const POLL: Duration = Duration::from_millis(400);

/// By name. One with no CA is `selfSigned`.
type Issuers = Arc<Mutex<BTreeMap<String, Option<Ca>>>>;

pub struct CertManager {
    pub certificates: Objects,
    issuers: Issuers,
    stop: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

struct Condition {
    kind: &'static str,
    holds: bool,
    message: String,
}

impl Condition {
    fn ready(holds: bool, message: &str) -> Self {
        Self { kind: "Ready", holds, message: message.into() }
    }

    fn issuing(message: &str) -> Self {
        Self { kind: "Issuing", holds: true, message: message.into() }
    }
}

struct Controller {
    certificates: Objects,
    requests: Objects,
    secrets: Objects,
    issuers: Issuers,
    /// For each Secret, what it was issued for and the data that it was given.
    issued: BTreeMap<String, (Value, Value)>,
}

impl CertManager {
    pub fn start(space: &Space) -> Self {
        let certificates = api::define_with_status(VERSION, "Certificate", space);
        let issuers = Issuers::default();
        let stop = Arc::new(AtomicBool::new(false));
        let mut controller = Controller {
            certificates: certificates.clone(),
            requests: api::define_with_status(VERSION, "CertificateRequest", space),
            secrets: space.of("Secret"),
            issuers: issuers.clone(),
            issued: BTreeMap::new(),
        };
        let is_stopped = stop.clone();
        let thread = std::thread::spawn(move || {
            while !is_stopped.load(Relaxed) {
                controller.serve_all();
                std::thread::sleep(POLL);
            }
        });
        Self { certificates, issuers, stop, thread: Some(thread) }
    }

    /// Creates an issuer, or gives it another CA.
    pub fn set_issuer(&self, name: &str, ca: Option<Ca>) {
        self.issuers.lock().unwrap().insert(name.into(), ca);
    }

    /// How often a Certificate has been issued.
    pub fn revision(&self, name: &str) -> u64 {
        self.certificates.get(name)["status"]["revision"].as_u64().unwrap_or(0)
    }
}

impl Drop for CertManager {
    fn drop(&mut self) {
        self.stop.store(true, Relaxed);
        let ended_well = self.thread.take().unwrap().join().is_ok();
        assert!(ended_well || std::thread::panicking(), "the stand-in for cert-manager has failed");
    }
}

impl Controller {
    fn serve_all(&mut self) {
        let certificates = self.certificates.list("");
        let secrets: BTreeMap<_, _> =
            self.secrets.list("").into_iter().map(|secret| (api::name(&secret), secret)).collect();
        for certificate in certificates.iter().filter(|one| one["metadata"]["deletionTimestamp"].is_null()) {
            let secret_name = &certificate["spec"]["secretName"];
            let secret = secrets.get(&text(secret_name)).unwrap_or(&Value::Null);
            let served = &secret["metadata"]["annotations"][ISSUED_FOR];
            let is_served =
                |other: &Value| other["metadata"]["name"] == *served && other["spec"]["secretName"] == *secret_name;
            if !is_served(certificate) && certificates.iter().any(is_served) {
                self.report(certificate, &[Condition::ready(false, &format!("Secret was issued for {served}"))]);
            } else {
                self.serve(certificate, secret);
            }
        }
    }

    fn serve(&mut self, certificate: &Value, secret: &Value) {
        let spec = &certificate["spec"];
        let name = text(&spec["secretName"]);
        let asked =
            merged(json!({"name": api::name(certificate), "spec": spec}), json!({"spec": {"privateKey": null}}));
        let is_ready = self.issued.get(&name) == Some(&(asked.clone(), secret["data"].clone()));
        let is_issuing = items(&certificate["status"]["conditions"]).iter().any(|one| one["type"] == "Issuing");
        if is_ready && !is_issuing {
            return self.report(certificate, &[Condition::ready(true, UP_TO_DATE)]);
        }
        let Some(data) = self.sign(spec) else {
            let why = "Issuing certificate as Secret is not up to date";
            self.leave_request_pending(certificate);
            return self.report(certificate, &[Condition::ready(is_ready, why), Condition::issuing(why)]);
        };
        let annotations =
            json!({ISSUED_FOR: api::name(certificate), "cert-manager.io/issuer-name": spec["issuerRef"]["name"]});
        let content =
            merged(data, json!({"metadata": {"annotations": annotations, "ownerReferences": api::owner(certificate)}}));
        let written = if secret.is_null() {
            self.secrets.try_create(&name, merged(content, json!({"type": "kubernetes.io/tls"})), "")
        } else {
            self.secrets.send("PATCH", &format!("/{name}"), &content)
        };
        if let Some(written) = unless_overtaken(written) {
            self.issued.insert(name, (asked, written["data"].clone()));
            self.write_status(certificate, &[Condition::ready(true, UP_TO_DATE)], revision_of(certificate) + 1);
        }
    }

    /// None if the issuer does not exist.
    fn sign(&self, spec: &Value) -> Option<Value> {
        let hosts: Vec<_> = items(&spec["dnsNames"]).iter().chain(items(&spec["ipAddresses"])).map(text).collect();
        let common_name = text(&spec["commonName"]);
        let serves = items(&spec["usages"]).contains(&json!("server auth"));
        let as_asked = |params: &mut rcgen::CertificateParams| {
            params.extended_key_usages.retain(|usage| serves || *usage != ServerAuth);
            params.not_before = std::time::SystemTime::now().into();
        };
        Some(match self.issuers.lock().unwrap().get(&text(&spec["issuerRef"]["name"]))? {
            Some(ca) => ca.flawed(&common_name, &hosts, as_asked),
            None => Ca::self_signed_secret(&common_name, &hosts, as_asked),
        })
    }

    /// Only the request says that the issuer is missing.
    fn leave_request_pending(&self, certificate: &Value) {
        let name = format!("{}-{}", api::name(certificate), revision_of(certificate) + 1);
        let spec = json!({"issuerRef": certificate["spec"]["issuerRef"], "request": "AA=="});
        if unless_overtaken(self.requests.try_create(&name, json!({"spec": spec}), "")).is_some() {
            let pending = json!({"type": "Ready", "status": "False", "message": "Referenced \"Issuer\" not found"});
            let status = json!({"status": {"conditions": [{"type": "Approved", "status": "True"}, pending]}});
            self.requests.send("PATCH", &format!("/{name}/status"), &status).unwrap();
        }
    }

    fn report(&self, certificate: &Value, conditions: &[Condition]) {
        self.write_status(certificate, conditions, revision_of(certificate));
    }

    fn write_status(&self, certificate: &Value, conditions: &[Condition], revision: u64) {
        let present = &certificate["status"];
        let condition = |Condition { kind, holds, message }: &Condition| {
            let status = if *holds { "True" } else { "False" };
            let same = items(&present["conditions"]).iter().find(|one| one["type"] == *kind && one["status"] == status);
            let since =
                same.map_or(json!(format!("{:.0}", jiff::Timestamp::now())), |same| same["lastTransitionTime"].clone());
            let generation = &certificate["metadata"]["generation"];
            json!({"type": kind, "status": status, "message": message, "lastTransitionTime": since, "observedGeneration": generation})
        };
        let status = json!({"conditions": Vec::from_iter(conditions.iter().map(condition)), "revision": revision});
        if *present != status {
            let patch =
                json!({"metadata": {"resourceVersion": certificate["metadata"]["resourceVersion"]}, "status": status});
            unless_overtaken(self.certificates.send("PATCH", &format!("/{}/status", api::name(certificate)), &patch));
        }
    }
}

fn revision_of(certificate: &Value) -> u64 {
    certificate["status"]["revision"].as_u64().unwrap_or(0)
}

/// None if the object has come, changed or gone since it was listed.
fn unless_overtaken(result: Result<Value, ApiError>) -> Option<Value> {
    match result {
        Err(ApiError { code: 404 | 409, .. }) => None,
        other => Some(other.unwrap()),
    }
}
