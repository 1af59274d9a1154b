//! Servers that end with their test, and the files that an agent's Pod would have.

use quorate_api::agent::{Etcd, Origin};
use quorate_api::location::{Location, Pvc};
use quorate_archive::Mounts;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};
use tempfile::TempDir;

pub const VERSION: &str = "3.6.17";
pub const S3_USER: &str = "tester";
pub const S3_PASSWORD: &str = "tester-s3cret";
/// Generous, since it only ends a test that has failed.
const PATIENCE: Duration = Duration::from_secs(180);

pub fn in_cache(path: &str) -> PathBuf {
    Path::new(&std::env::var_os("QUORATE_CACHE").expect("QUORATE_CACHE is not set: run this with `make test`"))
        .join(path)
}

/// A loopback address that no other server has, so that a server can come back on the same port.
pub fn loopback() -> String {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    let number = TAKEN.fetch_add(1, Relaxed);
    format!("127.{}.{}.{}", 1 + std::process::id() % 250, number / 250, 1 + number % 250)
}

/// Polls until there is a value.
pub async fn found<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = look().await {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "timed out waiting until {what}");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
}

#[track_caller]
pub fn contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "expected `{expected}` in:\n{text}");
}

pub struct Daemon(pub Child);

impl Daemon {
    pub fn spawn(command: &mut Command) -> Self {
        let quiet = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        Self(quiet.spawn().unwrap_or_else(|error| panic!("run {quiet:?}: {error}")))
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// An etcd cluster of one.
pub struct Member {
    pub host: String,
    pub version: String,
    pub folder: TempDir,
    pub process: Option<Daemon>,
}

impl Member {
    /// One that has not started. Its data goes in `data` in its folder.
    pub fn new(version: &str) -> Self {
        Self { host: loopback(), version: version.into(), folder: tempfile::tempdir().unwrap(), process: None }
    }

    pub async fn start(version: &str) -> Self {
        let mut member = Self::new(version);
        member.resume(&[]).await;
        member
    }

    pub fn address(&self) -> String {
        format!("{}:2379", self.host)
    }

    /// The flags that name it, which etcd and `etcdutl snapshot restore` share.
    pub fn identity(&self) -> [String; 4] {
        [
            "--name=only".into(),
            format!("--data-dir={}/data", self.folder.path().display()),
            format!("--initial-cluster=only=http://{}:2380", self.host),
            format!("--initial-advertise-peer-urls=http://{}:2380", self.host),
        ]
    }

    pub async fn resume(&mut self, flags: &[&str]) {
        let mut etcd = Command::new(in_cache(&format!("etcd/{}/etcd", self.version)));
        etcd.args(self.identity()).args(["--heartbeat-interval=10", "--election-timeout=100"]).args(flags);
        etcd.arg(format!("--listen-peer-urls=http://{}:2380", self.host));
        etcd.args(
            ["--listen-client-urls", "--advertise-client-urls"].map(|flag| format!("{flag}=http://{}", self.address())),
        );
        self.process = Some(Daemon::spawn(&mut etcd));
        // With authentication on, a refusal shows that it serves.
        let serves = |answer: Result<_, etcd_client::Error>| match answer {
            Ok(_) => true,
            Err(error) => error.to_string().contains("user name is empty"),
        };
        found("etcd serves", async || serves(self.client().await.get("key", None).await).then_some(())).await;
    }

    pub async fn client(&self) -> etcd_client::Client {
        etcd_client::Client::connect([self.address()], None).await.unwrap()
    }

    /// What the operator would tell an agent. Authentication must be off.
    pub async fn target(&self) -> Etcd {
        let cluster_id = self.client().await.status().await.unwrap().header().unwrap().cluster_id();
        Etcd { address: self.address(), server_name: None, cluster_id }
    }
}

/// MinIO, with the bucket `backups`.
pub struct Minio {
    pub address: String,
    pub folder: TempDir,
    pub process: Option<Daemon>,
}

impl Minio {
    pub async fn start() -> Self {
        let mut minio = Self::new();
        minio.resume(&[]).await;
        minio
    }

    /// One that has not started.
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("backups")).unwrap();
        Self { address: format!("{}:9000", loopback()), folder, process: None }
    }

    pub async fn resume(&mut self, environment: &[(&str, &str)]) {
        let data = self.folder.path();
        let mut minio = Command::new(in_cache("servers/bin/minio"));
        minio.arg("server").arg(data).arg("--certs-dir").arg(data.join(".certs")).args(["--address", &self.address]);
        minio.envs([("MINIO_ROOT_USER", S3_USER), ("MINIO_ROOT_PASSWORD", S3_PASSWORD)]);
        minio.envs([("MINIO_BROWSER", "off"), ("MINIO_UPDATE", "off")]).envs(environment.iter().copied());
        self.process = Some(Daemon::spawn(&mut minio));
        let mut curl = Command::new("curl");
        let scheme = if data.join(".certs/public.crt").exists() { "https" } else { "http" };
        curl.args(["--noproxy", "*", "-fsk", &format!("{scheme}://{}/minio/health/cluster", self.address)]);
        found("MinIO serves", async || curl.output().unwrap().status.success().then_some(())).await;
    }

    /// Also gives the Pod the credentials.
    pub fn location(&self, pod: &Pod) -> Location {
        std::fs::write(pod.mounts.store.join("AWS_ACCESS_KEY_ID"), S3_USER).unwrap();
        std::fs::write(pod.mounts.store.join("AWS_SECRET_ACCESS_KEY"), S3_PASSWORD).unwrap();
        let s3 = serde_json::json!({
            "endpoint": format!("http://{}", self.address),
            "bucket": "backups",
            "key": "demo",
            "forcePathStyle": true,
            "credentialsSecretRef": {"name": "s3"},
        });
        Location { s3: serde_json::from_value(s3).unwrap(), ..Location::default() }
    }
}

/// The folders of an agent's Pod, all empty.
pub struct Pod {
    pub root: TempDir,
    pub mounts: Mounts,
}

impl Pod {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let mounts = Mounts::under(root.path());
        for folder in [&*mounts.store, &mounts.credentials, &mounts.scratch, mounts.identity.parent().unwrap()] {
            std::fs::create_dir(folder).unwrap();
        }
        Self { root, mounts }
    }
}

/// The folder `demo` in a Pod's `mounts.store`.
pub fn volume() -> Location {
    Location { pvc: Some(Pvc { claim_name: "shelf".into(), sub_path: "demo".into() }), ..Location::default() }
}

pub fn origin(incarnation: &str) -> Origin {
    Origin { cluster: "shop/demo".into(), incarnation: incarnation.into(), ..Origin::default() }
}
