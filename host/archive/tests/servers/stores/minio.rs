//! Sets MinIO up and looks into it with curl, which shares no code with the store.

use super::{curl, openssl::certify, output, pod_with};
use crate::support::{Minio, Pod, S3_PASSWORD, S3_USER, found};

pub const ACCESS_KEY: [(&str, &str); 2] = [("AWS_ACCESS_KEY_ID", S3_USER), ("AWS_SECRET_ACCESS_KEY", S3_PASSWORD)];

/// Credentials from MinIO's STS.
#[derive(Clone)]
pub struct Session {
    pub key_id: String,
    pub secret_key: String,
    pub token: String,
}

impl Session {
    pub fn keys(&self) -> [(&str, &str); 3] {
        [
            ("AWS_ACCESS_KEY_ID", &self.key_id),
            ("AWS_SECRET_ACCESS_KEY", &self.secret_key),
            ("AWS_SESSION_TOKEN", &self.token),
        ]
    }
}

pub fn pod_with_access_key() -> Pod {
    pod_with(&ACCESS_KEY)
}

impl Minio {
    /// Also gives the certificate of its CA.
    pub async fn start_with_tls() -> (Self, String) {
        let mut minio = Self::new();
        let folder = minio.folder.path().join(".certs");
        std::fs::create_dir(&folder).unwrap();
        let authority = certify(&folder, minio.address.split_once(':').unwrap().0);
        minio.resume(&[]).await;
        (minio, authority)
    }

    pub fn plain_url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Gives the answer's headers and body.
    pub fn ask(&self, path: &str, arguments: &[&str]) -> String {
        let mut curl = self.signed("s3", path);
        String::from_utf8(output(curl.args(["-iH", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]).args(arguments))).unwrap()
    }

    /// It may do only these things, in the bucket `backups`.
    pub async fn session(&self, actions: &[&str]) -> Session {
        let resources = ["arn:aws:s3:::backups", "arn:aws:s3:::backups/*"];
        let statement = serde_json::json!({"Effect": "Allow", "Action": actions, "Resource": resources});
        let policy = serde_json::json!({"Version": "2012-10-17", "Statement": [statement]});
        let mut curl = self.signed("sts", "");
        curl.args(["-d", "Action=AssumeRole&Version=2011-06-15", "--data-urlencode", &format!("Policy={policy}")]);
        self.wait_for_sts().await;
        let answer = String::from_utf8(output(&mut curl)).unwrap();
        let element = |name: &str| answer.split(&format!("<{name}>")).nth(1).unwrap().split('<').next().unwrap().into();
        Session {
            key_id: element("AccessKeyId"),
            secret_key: element("SecretAccessKey"),
            token: element("SessionToken"),
        }
    }

    /// It starts after MinIO has called itself healthy.
    pub async fn wait_for_sts(&self) {
        let mut curl = self.signed("sts", "");
        curl.args(["-d", "Action=AssumeRole&Version=2011-06-15"]);
        found("MinIO's STS serves", async || curl.output().unwrap().status.success().then_some(())).await;
    }

    fn signed(&self, service: &str, path: &str) -> std::process::Command {
        let mut curl = curl(&format!("{}/{path}", self.plain_url()));
        curl.args(["--aws-sigv4", &format!("aws:amz:us-east-1:{service}"), "-u", &format!("{S3_USER}:{S3_PASSWORD}")]);
        curl
    }
}
