//! A real OCI registry on loopback, and real cosign. `scripts/install checks` installs both.
//!
//! The operator's tests and the command's both include this file.

#![allow(dead_code, reason = "each of them uses a part")]

use serde_json::{Value, json};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

/// The user `lab` with the password `secret`, hashed by bcrypt.
const LOGIN: &str = "lab:$2b$04$EYTiLjO.hHnxQunfqKWGT.IRytryEn1QikxFq0./1zIUcrEvBKWXO";

fn installed(path: &str) -> PathBuf {
    let path = Path::new(&std::env::var("QUORATE_CACHE").expect("source scripts/env.sh")).join(path);
    assert!(path.exists(), "{} is missing: run `scripts/install checks`", path.display());
    path
}

#[track_caller]
fn succeed(command: &mut Command) {
    let output = command.stdin(Stdio::null()).output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

/// It speaks plain HTTP, and has no referrers API.
pub struct Registry {
    pub host: String,
    folder: TempDir,
    process: Child,
}

impl Registry {
    pub fn start() -> Self {
        Self::start_with(|_folder| json!({}))
    }

    pub fn with_login() -> Self {
        Self::start_with(|folder| {
            std::fs::write(folder.join("logins"), LOGIN).unwrap();
            json!({"auth": {"htpasswd": {"realm": "lab", "path": folder.join("logins")}}})
        })
    }

    fn start_with(more_config: impl FnOnce(&Path) -> Value) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut config = more_config(folder.path());
        config["version"] = json!("0.1");
        config["log"] = json!({"level": "info", "formatter": "json"});
        config["storage"] = json!({"filesystem": {"rootdirectory": folder.path()}});
        config["http"] = json!({"addr": "127.0.0.1:0"});
        let config_path = folder.path().join("registry.json");
        std::fs::write(&config_path, config.to_string()).unwrap();
        let mut command = Command::new(installed("registry/usr/bin/docker-registry"));
        command.arg("serve").arg(config_path).env_clear().stdout(Stdio::null()).stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();

        let mut log = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let host = log.find_map(|line| Some(line.split_once("listening on ")?.1.split_once('"')?.0.to_owned()));
        std::thread::spawn(|| log.for_each(drop));
        Self { host: host.expect("the registry has ended"), folder, process }
    }

    pub fn stop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }

    /// The file that holds a manifest or a layer, for a test to read or to change behind the registry's back.
    pub fn stored(&self, digest: &str) -> PathBuf {
        let digits = digest.trim_start_matches("sha256:");
        self.folder.path().join(format!("docker/registry/v2/blobs/sha256/{}/{digits}/data", &digits[..2]))
    }

    pub fn json(&self, digest: &str) -> Value {
        serde_json::from_slice(&std::fs::read(self.stored(digest)).unwrap()).unwrap()
    }

    /// The digest that a tag stands for.
    pub fn resolve(&self, repository: &str, tag: &str) -> Option<String> {
        std::fs::read_to_string(self.tag_file(repository, tag)).ok()
    }

    pub fn tag(&self, repository: &str, tag: &str, digest: &str) {
        let file = self.tag_file(repository, tag);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, digest).unwrap();
    }

    /// Puts the signatures of one manifest beside another, in the places of both cosigns.
    pub fn copy_signatures(&self, repository: &str, from: &str, to: &str) {
        for suffix in ["", ".sig"] {
            if let Some(signatures) = self.resolve(repository, &(from.replace(':', "-") + suffix)) {
                self.tag(repository, &(to.replace(':', "-") + suffix), &signatures);
            }
        }
    }

    fn tag_file(&self, repository: &str, tag: &str) -> PathBuf {
        self.folder
            .path()
            .join(format!("docker/registry/v2/repositories/{repository}/_manifests/tags/{tag}/current/link"))
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        self.stop();
    }
}

/// One major version of cosign, with a pair of keys of its own.
pub struct Signer {
    version: u8,
    folder: TempDir,
}

impl Signer {
    /// With the keys that cosign makes.
    pub fn new(version: u8) -> Self {
        let signer = Self { version, folder: tempfile::tempdir().unwrap() };
        succeed(signer.cosign().arg("generate-key-pair"));
        signer
    }

    /// With a key that `openssl genpkey` makes from these arguments.
    pub fn importing(version: u8, arguments: &str) -> Self {
        let signer = Self { version, folder: tempfile::tempdir().unwrap() };
        let key = signer.folder.path().join("key.pem");
        succeed(Command::new("openssl").arg("genpkey").args(arguments.split(' ')).arg("-out").arg(key));
        succeed(signer.cosign().args(["import-key-pair", "--key=key.pem", "--output-key-prefix=cosign"]));
        signer
    }

    pub fn public_key(&self) -> PathBuf {
        self.folder.path().join("cosign.pub")
    }

    pub fn sign(&self, reference: &str) {
        succeed(self.offline("sign").arg(reference));
    }

    /// Says something about the module, and does not approve it.
    pub fn attest(&self, reference: &str) {
        std::fs::write(self.folder.path().join("scan.json"), r#"{"passed": false}"#).unwrap();
        succeed(self.offline("attest").args(["--type=https://example.com/scan", "--predicate=scan.json", reference]));
    }

    /// It asks no transparency log, and none of Sigstore's other services.
    fn offline(&self, verb: &str) -> Command {
        let mut command = self.cosign();
        command.args([verb, "--yes", "--key=cosign.key", "--tlog-upload=false", "--use-signing-config=false"]);
        command
    }

    fn cosign(&self) -> Command {
        let mut command = Command::new(installed(&format!("cosign/{}/bin/cosign", self.version)));
        command.current_dir(self.folder.path()).env_clear().env("HOME", self.folder.path()).env("COSIGN_PASSWORD", "");
        command
    }
}
