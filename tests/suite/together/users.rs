//! EtcdUsers, on real etcd. The simulator has the sequences.

use super::tls::secure;
use crate::support::*;
use std::process::Command;

/// An EtcdUser under test.
pub struct User<'a> {
    space: &'a Space,
    name: &'static str,
}

impl<'a> User<'a> {
    pub fn create(space: &'a Space, name: &'static str, spec: Value) -> Self {
        space.of("EtcdUser").create(name, json!({"spec": merged(json!({"clusterRef": {"name": "demo"}}), spec)}));
        Self { space, name }
    }

    pub fn object(&self) -> Value {
        self.space.of("EtcdUser").get(self.name)
    }

    /// Waits until its Ready condition has this reason, and gives the message.
    #[track_caller]
    pub fn is(&self, reason: &str) -> String {
        found(&format!("the user {} is {reason}", self.name), || {
            let ready = api::condition(&self.object(), "Ready");
            (ready["reason"] == reason).then(|| text(&ready["message"]))
        })
    }

    #[track_caller]
    fn change(&self, spec: Value) {
        self.space.of("EtcdUser").patch(self.name, json!({"spec": spec}));
        self.is("InPlace");
    }

    /// What its application would have, if it loaded the Secret now and never again.
    pub fn load(&self) -> Application {
        let secret = self.space.secret(&text(&self.object()["status"]["secretName"]));
        let folder = tempfile::tempdir().unwrap();
        secret.iter().for_each(|(key, value)| std::fs::write(folder.path().join(key), value).unwrap());
        Application { secret, folder }
    }
}

pub struct Application {
    secret: std::collections::BTreeMap<String, String>,
    folder: tempfile::TempDir,
}

impl Application {
    pub fn etcdctl(&self, words: &str) -> Ran {
        let mut command = Command::new("etcdctl");
        command.current_dir(&self.folder).args(["--dial-timeout=20s", "--command-timeout=20s"]);
        command.env("ETCDCTL_ENDPOINTS", &self.secret["endpoints"]);
        for (variable, file) in [("ETCDCTL_CACERT", "ca.crt"), ("ETCDCTL_CERT", "tls.crt"), ("ETCDCTL_KEY", "tls.key")]
        {
            if self.secret.contains_key(file) {
                command.env(variable, file);
            }
        }
        if let Some(password) = self.secret.get("password") {
            command.env("ETCDCTL_USER", format!("{}:{password}", self.secret["username"]));
        }
        command.args(words.split_whitespace()).into()
    }

    /// Logs in as APISIX and Patroni do, and gives the answer.
    fn log_in_over_http(&self) -> String {
        let login = json!({"name": self.secret["username"], "password": self.secret["password"]});
        std::fs::write(self.folder.path().join("login"), login.to_string()).unwrap();
        let mut command = Command::new("curl");
        command.current_dir(&self.folder).args(["-sS", "--noproxy", "*", "--cacert", "ca.crt", "--data", "@login"]);
        if self.secret.contains_key("tls.crt") {
            command.args(["--cert", "tls.crt", "--key", "tls.key"]);
        }
        Ran::from(command.arg(format!("{}/v3/auth/authenticate", self.secret["endpoints"]))).exited(0)
    }
}

fn may(prefix: &str, access: &str) -> Value {
    json!({"permissions": [{"prefix": prefix, "access": access}]})
}

#[track_caller]
fn is_denied(ran: Ran) {
    contains(&ran.err, "permission denied");
}

#[test]
fn users_get_just_their_keys_have_drift_put_back_and_are_revoked() {
    let space = Space::new("users");
    let app = User::create(&space, "app", may("/app/", "ReadWrite"));
    contains(&app.is("NoCluster"), "there is no EtcdCluster demo");
    let demo = space.demo(merged(secure(&space, json!({})), json!({"replicas": 1})));
    let root = |command: &str| demo.etcdctl(command).exited(0);
    let odd_ones = json!([
        {"prefix": "/web/é $(x)\n", "access": "Write"},
        {"key": "/web/", "access": "Read"},
        {"prefix": "/web/", "access": "ReadWrite"},
    ]);
    let web =
        User::create(&space, "web", json!({"credentials": "Password", "secretName": "login", "permissions": odd_ones}));
    app.is("InPlace");
    web.is("InPlace");
    let first_app = app.load();
    let first_web = web.load();
    assert!(!first_app.secret.contains_key("password"));
    first_app.etcdctl("put /app/key kept").exited(0);
    first_web.etcdctl("put /web/key value").exited(0);
    is_denied(first_app.etcdctl("get /web/key"));
    is_denied(first_web.etcdctl("get /app/key"));
    is_denied(first_web.etcdctl("user list"));
    contains(&first_web.log_in_over_http(), "\"token\"");

    // A new certificate changes nothing in etcd, so no request fails, and the old one lasts until it expires.
    let before = root("auth status");
    app.change(json!({"generation": 1}));
    assert_ne!(app.load().secret["tls.key"], first_app.secret["tls.key"]);
    app.load().etcdctl("get /app/key").exited(0);
    first_app.etcdctl("get /app/key").exited(0);
    assert_eq!(root("auth status"), before);

    web.change(json!({"generation": 1, "permissions": [odd_ones[1], {"prefix": "/web/", "access": "Read"}]}));
    contains(&first_web.etcdctl("get /web/key").err, "invalid user ID or password");
    contains(&web.load().etcdctl("get /web/key").exited(0), "value");
    is_denied(web.load().etcdctl("put /web/key other"));

    root("user add admin:by-hand");
    root("user grant-role admin root");
    root("user grant-role app root");
    root(&format!("role grant-permission quorate/{}/demo/app --from-key read /", space.name));
    root("user delete web");
    root("user add web:by-hand");
    let admin = User::create(&space, "admin", may("/x/", "Read"));
    admin.is("NameTaken");
    until("the drift is put back", || {
        web.load().etcdctl("get /web/key").code == 0 && first_app.etcdctl("get /web/key").code != 0
    });
    assert!(space.secret("admin-etcd").is_empty());

    // Another namespace needs consent, and has only the keys that the cluster allows it.
    let team = Space::new("users-team");
    let elsewhere = json!({"clusterRef": {"namespace": space.name}});
    let guest = User::create(&team, "app", merged(may("", "Read"), elsewhere));
    contains(&guest.is("NoCluster"), "auth.allowedNamespaces");
    demo.edit(json!({"auth": {"allowedNamespaces": [{"name": team.name, "prefixes": ["/team/"]}]}}));
    guest.is("NotAllowed");
    guest.change(may("/team/a/", "ReadWrite"));
    let guests_application = guest.load();
    guests_application.etcdctl("put /team/a/key value").exited(0);
    is_denied(guests_application.etcdctl("get /app/key"));
    demo.edit(json!({"auth": {"allowedNamespaces": null}}));
    guest.is("NoCluster");

    for name in ["app", "admin"] {
        space.of("EtcdUser").delete(name);
    }
    until("they are revoked", || root("user list") == "admin\nroot\nweb\n");
    assert_ne!(first_app.etcdctl("get /app/key").code, 0);
    contains(&root("get /app/key"), "kept");
    contains(&root("user get admin"), "root");
    until("its Secret has gone with it", || space.secret("app-etcd").is_empty());
}

#[test]
fn http_clients_get_in_with_a_certificate_that_has_no_name_or_with_none() {
    let space = Space::new("http");
    let nameless = json!({"replicas": 1, "tls": {"client": {"managed": {"clientName": ""}}}});
    let demo = space.demo(merged(secure(&space, json!({})), nameless));
    let web = User::create(&space, "web", merged(may("", "Read"), json!({"credentials": "Password"})));
    web.is("InPlace");
    let with_shared_certificate = web.load();
    for (file, pem) in space.secret("demo-client-tls") {
        std::fs::write(with_shared_certificate.folder.path().join(file), pem).unwrap();
    }
    demo.wait_for_route();
    contains(&with_shared_certificate.log_in_over_http(), "\"token\"");
    is_denied(demo.etcdctl("get key"));

    demo.change(json!({"tls": {"client": {"managed": {"clientCertificates": false}}}}));
    let plain = User::create(&space, "plain", may("/plain/", "ReadWrite"));
    plain.is("InPlace");
    assert_eq!(Vec::from_iter(plain.load().secret.keys()), ["ca.crt", "endpoints", "password", "username"]);
    demo.wait_for_route();
    contains(&plain.load().log_in_over_http(), "\"token\"");
    contains(&User::create(&space, "named", json!({"credentials": "Certificate"})).is("CannotIssue"), "Password");
}

#[test]
fn users_that_could_lock_root_out_or_make_no_sense_are_not_admitted() {
    let space = Space::new("user-names");
    let refusal = |name: &str, spec: Value| {
        let spec = merged(json!({"clusterRef": {"name": "demo"}}), spec);
        space.of("EtcdUser").try_create(name, json!({"spec": spec}), "&dryRun=All").unwrap_err().message
    };
    contains(&refusal("root", json!({})), "choose another name");
    contains(&refusal("server", json!({})), "choose another name");
    contains(&refusal("app", json!({"permissions": [{"access": "Read"}]})), "exactly one of prefix and key");
    contains(&refusal("app", json!({"secretName": "other/secret"})), "with no namespace");
}
