//! Where modules come from, and what happens when that goes wrong.

use crate::support::*;

/// A real OCI registry on the lab's own network, with a private CA and a login.
pub struct Registry {
    pub host: String,
    pub ca: String,
    folder: tempfile::TempDir,
    _process: Daemon,
}

/// The user `lab` with the password `secret`, hashed by bcrypt.
const LOGIN: &str = "lab:$2b$04$EYTiLjO.hHnxQunfqKWGT.IRytryEn1QikxFq0./1zIUcrEvBKWXO";

impl Registry {
    pub fn start(port: u16) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let host = format!("10.88.0.1:{port}");
        let issued = rcgen::generate_simple_self_signed(["10.88.0.1".into()]).unwrap();
        let path = folder.path().display().to_string();
        let ca = issued.cert.pem();
        let config = json!({
            "version": "0.1",
            "storage": {"filesystem": {"rootdirectory": path}},
            "auth": {"htpasswd": {"realm": "lab", "path": format!("{path}/logins")}},
            "http": {"addr": host, "tls": {"certificate": format!("{path}/ca.pem"), "key": format!("{path}/key.pem")}},
        });
        let files = [("ca.pem", ca.clone()), ("key.pem", issued.signing_key.serialize_pem()), ("logins", LOGIN.into())];
        for (name, text) in
            files.into_iter().chain([("registry.json", config.to_string()), ("config.json", Self::login(&host))])
        {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let process = Daemon::start(
            &format!("{} serve {path}/registry.json", in_cache("registry/usr/bin/docker-registry")),
            "registry",
        );
        until("the registry listens", || std::net::TcpStream::connect(&host).is_ok());
        Self { host, ca, folder, _process: process }
    }

    fn login(host: &str) -> String {
        json!({"auths": {host: {"username": "lab", "password": "secret"}}}).to_string()
    }

    /// Gives the reference that pins what was pushed.
    pub fn push(&self, module: &str, tag: &str) -> String {
        let path = self.folder.path().display();
        let host = &self.host;
        run(&format!(
            "env DOCKER_CONFIG={path} quorate policy push {} {host}/policy:{tag} --ca-file {path}/ca.pem",
            compiled(module)
        ))
        .trim()
        .into()
    }

    /// The `module` of an EtcdPolicy.
    pub fn source(&self, reference: &str) -> Value {
        let name = format!("registry-{}", fastrand::u32(..));
        let secret = json!({"type": "kubernetes.io/dockerconfigjson", "stringData": {".dockerconfigjson": Self::login(&self.host)}});
        api::of("Secret", Some("quorate")).create(&name, secret);
        json!({"oci": {"reference": reference, "pullSecret": name, "caBundle": self.ca}})
    }
}

#[test]
fn a_tag_is_resolved_once_and_a_digest_pins() {
    let space = Space::new("registry");
    let registry = Registry::start(5001);
    let pinned = registry.push("same-zone", "v1");
    let policy =
        space.create_policy("discovery", json!({"module": registry.source(&format!("{}/policy:v1", registry.host))}));
    let policies = api::all("EtcdPolicy");
    let status = || api::all("EtcdPolicy").get(&policy)["status"].take();
    operator::policy_is(&policy, "Loaded");
    let first = status();
    assert!(pinned.ends_with(&text(&first["resolved"]["manifestDigest"])));

    let moved = registry.push("discovery", "v1");
    policies.patch(&policy, json!({"spec": {"priority": 1}}));
    operator::policy_is(&policy, "Loaded");
    assert_eq!(status()["digest"], first["digest"]);
    policies.patch(&policy, json!({"spec": {"module": {"oci": {"reference": moved}}}}));
    operator::policy_is(&policy, "Loaded");
    assert_ne!(status()["digest"], first["digest"]);

    let never_cached = registry.push("maintenance", "v2");
    for without in ["pullSecret", "caBundle"] {
        let module = merged(registry.source(&never_cached), json!({"oci": {without: null}}));
        operator::policy_is(&space.create_policy("discovery", json!({"module": module})), "FetchFailed");
    }
}

#[test]
fn a_mounted_file_is_followed() {
    let space = Space::new("file");
    let path = format!("shared/{}.wasm", space.name);
    std::fs::copy(compiled("rollout"), in_lab(&path)).unwrap();
    let policy = space.create_policy("rollout", json!({"module": {"file": {"path": format!("/{path}")}}}));
    operator::policy_is(&policy, "Loaded");
    std::fs::copy(compiled("change-freeze"), in_lab(&path)).unwrap();
    let digest = quorate_sandbox::digest(&std::fs::read(compiled("change-freeze")).unwrap());
    until("the new module is loaded", || api::all("EtcdPolicy").get(&policy)["status"]["digest"] == digest);
}

#[test]
fn a_bad_module_leaves_the_last_good_one_serving() {
    let space = Space::new("bad-module");
    let demo = space.demo(json!({"replicas": 1}));
    let policies = api::all("EtcdPolicy");
    let policy = space.policy("rollout", "change-freeze", json!({}));
    until("it serves", || demo.serving("rollout")["name"] == policy);
    let good = policies.get(&policy)["spec"].take();
    let serving = demo.serving("rollout");
    let stored = |name, bytes: &[u8]| json!({"module": space.store_module(name, bytes)});
    let dead_registry = json!({"configMap": null, "oci": {"reference": "10.88.0.1:9/policy:v1"}});
    for (change, reason, words) in [
        (stored("garbage", b"not a module"), "InvalidModule", "this is not WebAssembly"),
        (json!({"module": {"digest": format!("sha256:{}", "0".repeat(64))}}), "WrongDigest", "module.digest pins"),
        (
            stored("other-hook", &std::fs::read(compiled("discovery")).unwrap()),
            "WrongHook",
            "for discovery, not for rollout",
        ),
        (json!({"settings": {"anotation": "x"}}), "InvalidSettings", "unknown field `anotation`"),
        (json!({"limits": {"moduleSize": "1Ki"}}), "ModuleTooLarge", "the limit is 1024"),
        (json!({"module": dead_registry}), "FetchFailed", "Connection refused"),
    ] {
        policies.patch(&policy, json!([{"op": "replace", "path": "/spec", "value": merged(good.clone(), change)}]));
        let message = operator::policy_is(&policy, reason);
        [words, "The last good module is still serving"].iter().for_each(|words| contains(&message, words));
        // An edit, so that status is known to be from after the failure.
        demo.change(json!({"progressDeadlineSeconds": 600 + words.len() + reason.len() * 100}));
        assert_eq!(demo.serving("rollout"), serving);
    }
    space.of("EtcdCluster").patch("demo", json!({"metadata": {"annotations": {"example.com/freeze": "audit"}}}));
    demo.edit(json!({"options": {"snapshotCount": 9}}));
    demo.waits_for("changes are frozen: audit");
}
