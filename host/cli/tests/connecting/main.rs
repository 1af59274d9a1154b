//! Reaching the API server as kubectl does: through proxies, and with tokens from OIDC or from a plugin.

#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod servers;

use serde_json::{Value, json};
use servers::{HOST, REFRESHED, Server};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use tempfile::TempDir;

const EXPIRED: &str = "e30.eyJleHAiOjF9.expired";
const VALID: &str = "e30.eyJleHAiOjk5OTk5OTk5OTl9.valid";

/// A folder that is both the working directory and the whole of PATH, with a kubeconfig for the API server.
struct Workstation {
    folder: TempDir,
    api: Server,
}

impl Workstation {
    fn new() -> Self {
        let (api, certificate) = servers::api_server();
        let workstation = Self { folder: TempDir::new().unwrap(), api };
        workstation.write("ca.crt", &certificate);
        workstation.configure("kubeconfig", json!({}), json!({}));
        workstation
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.folder.path().join(name);
        std::fs::write(&path, text).unwrap();
        std::fs::set_permissions(&path, PermissionsExt::from_mode(0o700)).unwrap();
    }

    /// Puts a script on PATH. It is a link to the shell, since a file that was just written may be too busy to run.
    fn install(&self, program: &str, first_argument: &str, script: &str) {
        std::os::unix::fs::symlink("/bin/sh", self.folder.path().join(program)).unwrap();
        self.write(first_argument, script);
    }

    fn url(&self) -> String {
        format!("https://{HOST}:{}", self.api.port)
    }

    fn configure(&self, file: &str, mut cluster: Value, user: Value) {
        cluster["server"] = json!(self.url());
        cluster["certificate-authority"] = json!("ca.crt");
        let config = json!({
            "current-context": "work",
            "contexts": [{"name": "work", "context": {"cluster": "work", "user": "me", "namespace": "mine"}}],
            "clusters": [{"name": "work", "cluster": cluster}],
            "users": [{"name": "me", "user": user}],
        });
        self.write(file, &config.to_string());
    }

    fn configure_oidc(&self, file: &str, token: &str) {
        let config = json!({
            "idp-issuer-url": self.url(), "client-id": "id", "client-secret": "secret",
            "id-token": token, "refresh-token": "once",
        });
        self.configure(file, json!({}), json!({"auth-provider": {"name": "oidc", "config": config}}));
    }

    /// Gives its standard error.
    fn run(&self, arguments: &str, variables: &[(&str, &str)]) -> String {
        let folder = self.folder.path();
        let mut command = Command::new(env!("CARGO_BIN_EXE_quorate"));
        command.args(arguments.split(' ')).current_dir(folder).env_clear().envs(variables.iter().copied());
        command.env("PATH", folder).env("HOME", folder).env("KUBECONFIG", folder.join("kubeconfig"));
        String::from_utf8(command.env("SSL_CERT_FILE", "ca.crt").output().unwrap().stderr).unwrap()
    }

    /// Gives what the API server was asked.
    #[track_caller]
    fn status(&self, variables: &[(&str, &str)]) -> String {
        contains(&self.run("status", variables), "Quorate is not installed");
        self.api.asked()
    }
}

#[track_caller]
fn contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "expected `{expected}` in:\n{text}");
}

fn url_of(proxy: &Server) -> String {
    format!("http://127.0.0.1:{}", proxy.port)
}

#[test]
fn every_command_and_the_operator_go_through_the_proxy() {
    let workstation = Workstation::new();
    let proxy = servers::http_proxy(workstation.api.port);
    let module = concat!(env!("CARGO_MANIFEST_DIR"), "/../../policies/compiled/rollout.wasm");
    std::fs::copy(module, workstation.folder.path().join("policy.wasm")).unwrap();
    let push = format!("policy push policy.wasm {HOST}:{}/policy:v1", workstation.api.port);
    let commands = [
        "status",
        "explain demo",
        "decisions demo",
        "backup now demo",
        "restore demo",
        "adopt statefulset/demo",
        "policy list",
        "run",
        &push,
    ];
    for command in commands {
        let error = workstation.run(command, &[("HTTPS_PROXY", &url_of(&proxy))]);
        assert!(proxy.asked().contains(&format!("CONNECT {HOST}:{} ", workstation.api.port)), "{command}: {error}");
        assert_ne!(workstation.api.asked(), "", "{command}: {error}");
    }
}

#[test]
fn no_proxy_is_obeyed_in_either_case_even_if_it_is_untidy() {
    let workstation = Workstation::new();
    let proxy = servers::http_proxy(workstation.api.port);
    let url = url_of(&proxy);
    workstation.status(&[("HTTPS_PROXY", &url), ("NO_PROXY", ".svc, 0.0.0.0/8,")]);
    workstation.status(&[("https_proxy", &url), ("no_proxy", HOST)]);
    assert_eq!(proxy.asked(), "");
    contains(&workstation.status(&[("https_proxy", &url), ("no_proxy", ".svc,,10.0.0.0/8")]), "/namespaces/mine/");
    contains(&proxy.asked(), "CONNECT");
}

#[test]
fn the_kubeconfig_may_name_a_socks_proxy_which_no_variable_overrides() {
    let workstation = Workstation::new();
    let proxy = servers::socks_proxy(workstation.api.port);
    workstation.configure("kubeconfig", json!({"proxy-url": format!("socks5://127.0.0.1:{}", proxy.port)}), json!({}));
    workstation.status(&[("HTTPS_PROXY", &url_of(&servers::refusing_proxy())), ("NO_PROXY", "*")]);
    assert_eq!(proxy.asked(), format!("port {}", workstation.api.port));
}

#[test]
fn a_password_goes_to_the_proxy_and_into_no_message() {
    let workstation = Workstation::new();
    let with_password = |proxy: &Server| format!("me:hunter2@127.0.0.1:{}", proxy.port);
    let proxy = servers::http_proxy(workstation.api.port);
    let at_the_api_server = workstation.status(&[("HTTPS_PROXY", &with_password(&proxy))]);
    contains(&proxy.asked(), "Proxy-Authorization: Basic bWU6aHVudGVyMg==");
    assert!(!at_the_api_server.contains("Basic"));

    let error = workstation.run("status", &[("HTTPS_PROXY", &with_password(&servers::refusing_proxy()))]);
    contains(&error, "the proxy failed");
    assert!(!error.contains("hunter2"), "{error}");
}

#[test]
fn a_plugin_is_told_the_cluster_and_gives_the_token() {
    let workstation = Workstation::new();
    let version = "client.authentication.k8s.io/v1";
    let credential = json!({"apiVersion": version, "kind": "ExecCredential", "status": {"token": "from-plugin"}});
    workstation.install("login", "token", &format!("echo \"$KUBERNETES_EXEC_INFO\" >told; echo '{credential}'"));
    let plugin = json!({
        "apiVersion": version, "command": "login", "args": ["token"],
        "provideClusterInfo": true, "interactiveMode": "Never",
    });
    workstation.configure("kubeconfig", json!({}), json!({"exec": plugin}));
    contains(&workstation.status(&[]), "Bearer from-plugin");
    contains(&std::fs::read_to_string(workstation.folder.path().join("told")).unwrap(), &workstation.url());
}

#[test]
fn an_oidc_token_is_refreshed_by_kubectl_and_only_once_it_has_expired() {
    let workstation = Workstation::new();
    workstation.configure_oidc("refreshed", &format!("{VALID}-by-kubectl"));
    workstation.install("kubectl", "get", "/bin/cp refreshed kubeconfig");
    workstation.configure_oidc("kubeconfig", VALID);
    contains(&workstation.status(&[]), &format!("Bearer {VALID}\r\n"));

    workstation.configure_oidc("kubeconfig", EXPIRED);
    let asked = workstation.status(&[]);
    contains(&asked, &format!("Bearer {VALID}-by-kubectl"));
    assert!(!asked.contains("POST /token"), "{asked}");
}

#[test]
fn an_oidc_token_is_refreshed_without_kubectl_too() {
    let workstation = Workstation::new();
    workstation.configure_oidc("kubeconfig", EXPIRED);
    contains(&workstation.status(&[]), &format!("Bearer {REFRESHED}"));
}
