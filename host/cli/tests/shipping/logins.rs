//! Docker's config, and its credential helpers.

use crate::Workstation;
use crate::tools::Registry;
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

impl Workstation {
    /// A helper that notes its question in the file `asked`.
    fn helper(&self, name: &str, answer: &str, exit_code: u8) {
        let program = format!("docker-credential-{name}");
        let script =
            format!("#!/bin/sh\nread -r server\necho \"$1 $server\" >asked\necho '{answer}'\nexit {exit_code}\n");
        self.write(&program, script);
        std::fs::set_permissions(self.path(&program), PermissionsExt::from_mode(0o755)).unwrap();
    }

    fn configure(&self, config: Value) {
        self.write("config.json", format!("\u{feff}{config}"));
    }
}

#[test]
fn a_login_comes_from_the_registrys_helper_then_the_store_and_then_the_config() {
    let registry = Registry::with_login();
    let host = registry.host.as_str();
    let workstation = Workstation::new();
    workstation.helper("right", r#"{"Username": "lab", "Secret": "secret"}"#, 0);
    workstation.helper("wrong", r#"{"Username": "lab", "Secret": "stale"}"#, 0);
    workstation.helper("empty", "credentials not found in native keychain", 1);
    let auths = json!({host: {"username": "lab", "password": "secret"}});
    let pull = format!("policy pull {host}/zonal:v1");

    workstation.configure(json!({"credHelpers": {host: "right"}, "credsStore": "wrong"}));
    workstation.succeed(&format!("policy push builtin:rollout {host}/zonal:v1"));
    assert_eq!(workstation.read("asked"), format!("get {host}\n").as_bytes());

    for config in [
        json!({"credHelpers": {"example.com": "wrong"}, "credsStore": "right", "auths": {host: {}}}),
        json!({"credHelpers": {host: ""}, "credsStore": "wrong", "auths": auths}),
        json!({"credsStore": "empty", "auths": auths}),
        json!({"credsStore": "not-installed", "auths": auths}),
    ] {
        workstation.configure(config);
        workstation.succeed(&pull);
    }
    workstation.configure(json!({"credsStore": "wrong", "auths": auths}));
    workstation.fail(&pull, 1, "wants a login");

    workstation.configure(json!({"credsStore": "right"}));
    workstation.fail(&format!("run --kubeconfig missing.yaml --policy rollout={host}/zonal:v1"), 1, "wants a login");
}

#[test]
fn a_helpers_name_is_never_a_path_and_its_output_is_never_shown() {
    let registry = Registry::with_login();
    let workstation = Workstation::new();
    let pull = format!("policy pull {}/zonal:v1", registry.host);
    std::fs::create_dir(workstation.path("docker-credential-folder")).unwrap();
    workstation.helper("folder/inner", "{}", 0);

    for name in ["folder/inner", "a; b", "$HOME"] {
        workstation.configure(json!({"credsStore": name}));
        workstation.fail(&pull, 2, "is not a credential helper's name");
    }
    assert!(!workstation.path("asked").exists());

    workstation.configure(json!({"credsStore": "broken"}));
    for (exit_code, cause) in [(0, "has printed no login"), (1, "has failed")] {
        workstation.helper("broken", r#""hunter2""#, exit_code);
        assert!(!workstation.fail(&pull, 1, cause).contains("hunter2"));
    }
}

/// A registry that holds nothing, and is its own token server. Gives its host, and each request as it was written.
fn token_server() -> (String, Arc<Mutex<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap().to_string();
    let challenge = format!("401 No\r\nwww-authenticate: Bearer realm=\"http://{host}/token\",service=\"shelf\"");
    let heard = Arc::new(Mutex::new(String::new()));
    let log = heard.clone();
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut reader = BufReader::new(stream.unwrap());
            let head: Vec<_> =
                reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            let mut body = String::new();
            reader.by_ref().take(length.unwrap_or(0)).read_to_string(&mut body).unwrap();
            *log.lock() += &format!("{}\n{body}\n", head.join("\n"));
            let (status, answer) = match head[0].as_str() {
                "GET /v2/ HTTP/1.1" => (challenge.as_str(), ""),
                "POST /token HTTP/1.1" => ("200 OK", r#"{"access_token": "granted"}"#),
                _ => ("404 No", "nothing here"),
            };
            write!(reader.get_mut(), "HTTP/1.1 {status}\r\nconnection: close\r\n\r\n{answer}").unwrap();
        }
    });
    (host, heard)
}

#[test]
fn an_identity_token_is_traded_for_one_that_the_registry_takes() {
    let (host, heard) = token_server();
    let workstation = Workstation::new();
    workstation.helper("cloud", r#"{"Username": "<token>", "Secret": "a&b"}"#, 0);
    let in_config = json!({"auths": {&host: {"auth": "MDA6", "identitytoken": "a&b"}}});

    for (config, command, actions) in
        [(in_config, "pull", "pull"), (json!({"credsStore": "cloud"}), "push builtin:rollout", "pull%2Cpush")]
    {
        workstation.configure(config);
        workstation.fail(&format!("policy {command} {host}/zonal:v1"), 1, "nothing here");

        let heard = std::mem::take(&mut *heard.lock());
        let grant = "grant_type=refresh_token&refresh_token=a%26b&client_id=quorate&service=shelf";
        assert!(heard.contains(&format!("\n{grant}&scope=repository%3Azonal%3A{actions}\n")), "{heard}");
        assert!(heard.contains("authorization: Bearer granted"), "{heard}");
    }
}
