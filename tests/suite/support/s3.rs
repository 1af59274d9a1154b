//! A real S3 server, on the lab's own network.

use super::*;
use std::path::Path;
use tokio::io::{AsyncReadExt, copy};
use tokio::net::{TcpListener, TcpStream};

const CREDENTIALS: [(&str, &str); 2] = [("AWS_ACCESS_KEY_ID", "lab"), ("AWS_SECRET_ACCESS_KEY", "lab-s3cret")];

pub struct S3 {
    port: u16,
    folder: tempfile::TempDir,
    process: Option<Daemon>,
}

impl S3 {
    /// Also gives the namespace the Secret `s3`.
    pub fn start(space: &Space, port: u16) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("backups")).unwrap();
        Self::admit(space);
        let mut s3 = Self { port, folder, process: None };
        s3.resume();
        s3
    }

    /// Gives a namespace the Secret `s3`.
    pub fn admit(space: &Space) {
        space.of("Secret").create("s3", json!({"stringData": Value::from_iter(CREDENTIALS)}));
    }

    /// Writes the files that a Pod would have of that Secret.
    pub fn write_credentials(folder: &Path) {
        std::fs::create_dir_all(folder).unwrap();
        CREDENTIALS.iter().for_each(|(name, value)| std::fs::write(folder.join(name), value).unwrap());
    }

    fn address(&self) -> String {
        with_port(&gateway(), self.port)
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    pub fn resume(&mut self) {
        let minio = in_cache("servers/bin/minio");
        let data = self.folder.path().display();
        let settings = "MINIO_ROOT_USER=lab MINIO_ROOT_PASSWORD=lab-s3cret MINIO_BROWSER=off MINIO_UPDATE=off";
        self.process = Some(Daemon::start(
            &format!("env {settings} {minio} server {data} --certs-dir {data}/.certs --address {}", self.address()),
            "s3",
        ));
        until("it serves", || {
            try_run(&format!("curl --noproxy * -fs http://{}/minio/health/cluster", self.address())).code == 0
        });
    }

    pub fn location(&self, key: &str) -> Value {
        let endpoint = format!("http://{}", self.address());
        json!({"s3": {"endpoint": endpoint, "bucket": "backups", "key": key, "forcePathStyle": true, "credentialsSecretRef": {"name": "s3"}}})
    }

    /// The objects under a folder of the bucket, in order, by their paths within it.
    pub fn files(&self, folder: &str) -> Vec<String> {
        let files = archive::files(self.folder.path().join("backups").join(folder));
        files.iter().filter_map(|file| file.strip_suffix("/xl.meta")).map(String::from).collect()
    }

    /// What `quorate backup list` says of an archive, with no Kubernetes to ask.
    #[track_caller]
    pub fn listing(&self, key: &str) -> Value {
        let credentials = CREDENTIALS.map(|(name, value)| format!("{name}={value}")).join(" ");
        archive::listing(try_run(&format!(
            "env -i {credentials} {} backup list --from s3://backups/{key} --endpoint http://{} -o json",
            binary(),
            self.address()
        )))
    }

    /// Has `upload` start on a location, and kills the server once a megabyte has reached it. The way there passes no
    /// more than that, so the upload cannot finish first.
    pub fn die_during(&mut self, key: &str, upload: impl FnOnce(Value)) {
        let gate = block_on(TcpListener::bind("10.88.0.1:0")).unwrap();
        upload(merged(
            self.location(key),
            json!({"s3": {"endpoint": format!("http://{}", gate.local_addr().unwrap())}}),
        ));
        let under_way = async {
            let mut links = tokio::task::JoinSet::new();
            loop {
                tokio::select! {
                    Ok((front, _)) = gate.accept() => drop(links.spawn(pass_a_megabyte(front, self.port))),
                    Some(passed) = links.join_next() => if passed.unwrap().unwrap_or(false) { break },
                }
            }
        };
        block_on(async { tokio::time::timeout(PATIENCE, under_way).await }).expect("nothing was uploaded");
        self.kill();
    }
}

/// False if the connection ends before that.
async fn pass_a_megabyte(mut front: TcpStream, port: u16) -> std::io::Result<bool> {
    let mut back = TcpStream::connect(("10.88.0.1", port)).await?;
    let (from_client, mut to_client) = front.split();
    let (mut from_server, mut to_server) = back.split();
    let mut from_client = from_client.take(1 << 20);
    tokio::select! {
        sent = copy(&mut from_client, &mut to_server) => Ok(sent? == 1 << 20),
        _ = copy(&mut from_server, &mut to_client) => Ok(false),
    }
}
