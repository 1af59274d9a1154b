//! Azurite, Microsoft's emulator of Azure Storage, over TLS and with the container `backups`.

use super::openssl::{certify, digest, token_to_sign};
use super::{curl, location, output, pod_with};
use crate::support::{Daemon, Pod, found, in_cache, loopback};
use base64::{Engine, prelude::BASE64_STANDARD};
use quorate_api::location::Location;
use serde_json::{Value, json};
use std::process::Command;
use tempfile::TempDir;

const ACCOUNT: &str = "tester";
const KEY: &str = "tester-s3cret";
const API_VERSION: &str = "2022-11-02";

pub struct Azurite {
    pub process: Option<Daemon>,
    endpoint: String,
    authority: String,
    folder: TempDir,
}

pub fn account_key() -> String {
    BASE64_STANDARD.encode(KEY)
}

/// Azurite checks a token's issuer, audience and times, and not its signature.
pub fn bearer_token() -> String {
    format!("{}.unsigned", token_to_sign("https://sts.windows.net/tenant/", "https://storage.azure.com"))
}

impl Azurite {
    pub async fn start() -> Self {
        let host = loopback();
        let folder = tempfile::tempdir().unwrap();
        let authority = certify(folder.path(), &host);
        let mut azurite = Command::new(in_cache("checkers/bin/node"));
        azurite.arg(in_cache("azurite/node_modules/.bin/azurite-blob")).current_dir(&folder);
        azurite.args(["--disableTelemetry", "--inMemoryPersistence", "--blobHost", &host, "--blobPort", "10000"]);
        azurite.args(["--oauth", "basic", "--cert", "public.crt", "--key", "private.key"]);
        let process =
            Daemon::spawn(azurite.env_clear().env("AZURITE_ACCOUNTS", format!("{ACCOUNT}:{}", account_key())));
        found("Azurite listens", async || std::net::TcpStream::connect((host.as_str(), 10000)).ok()).await;

        let endpoint = format!("https://{host}:10000/{ACCOUNT}");
        let mut create = curl(&format!("{endpoint}/backups?restype=container"));
        create.current_dir(&folder).args(["-XPUT", "--cacert", "ca.crt", "--oauth2-bearer", &bearer_token()]);
        output(create.args(["-H", &format!("x-ms-version: {API_VERSION}")]));
        Self { process: Some(process), endpoint, authority, folder }
    }

    pub fn location(&self, changes: Value) -> Location {
        let fields = json!({
            "endpoint": self.endpoint, "account": ACCOUNT, "container": "backups", "key": "demo",
            "credentialsSecretRef": {"name": "azure"},
        });
        location("azure", fields, changes)
    }

    /// Its Secret also has ca.crt.
    pub fn pod_with(&self, secret: &[(&str, &str)]) -> Pod {
        pod_with(&[secret, &[("ca.crt", &self.authority)]].concat())
    }

    /// A shared access signature for the container, as the portal shows it.
    pub fn sas_token(&self, permissions: &str) -> String {
        let expiry = "2099-01-01T00:00:00Z";
        let signed =
            format!("{permissions}\n\n{expiry}\n/blob/{ACCOUNT}/backups\n\n\n\n{API_VERSION}\nc\n\n\n\n\n\n\n");
        let signature = BASE64_STANDARD.encode(digest(self.folder.path(), &format!("-sha256 -hmac {KEY}"), &signed));
        let signature = signature.replace('+', "%2B").replace('/', "%2F").replace('=', "%3D");
        format!("?sp={permissions}&se={expiry}&sv={API_VERSION}&sr=c&sig={signature}")
    }
}
