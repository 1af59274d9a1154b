//! A real S3 server, on the lab's own network.

use super::*;

pub struct S3 {
    port: u16,
    folder: tempfile::TempDir,
    pub process: Option<Daemon>,
}

impl S3 {
    /// Also gives the namespace the Secret `s3`.
    pub fn start(space: &Space, port: u16) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("backups")).unwrap();
        space
            .of("Secret")
            .create("s3", json!({"stringData": {"AWS_ACCESS_KEY_ID": "lab", "AWS_SECRET_ACCESS_KEY": "lab-s3cret"}}));
        let mut s3 = Self { port, folder, process: None };
        s3.resume();
        s3
    }

    pub fn resume(&mut self) {
        let (minio, data) = (in_cache("servers/bin/minio"), self.folder.path().display());
        let settings = "MINIO_ROOT_USER=lab MINIO_ROOT_PASSWORD=lab-s3cret MINIO_BROWSER=off MINIO_UPDATE=off";
        self.process = Some(Daemon::start(
            &format!(
                "env {settings} {minio} server {data} --certs-dir {data}/.certs --address 10.88.0.1:{}",
                self.port
            ),
            "s3",
        ));
        until("it serves", || {
            try_run(&format!("curl --noproxy * -fs http://10.88.0.1:{}/minio/health/cluster", self.port)).code == 0
        });
    }

    pub fn location(&self, key: &str) -> Value {
        let endpoint = format!("http://10.88.0.1:{}", self.port);
        json!({"s3": {"endpoint": endpoint, "bucket": "backups", "key": key, "forcePathStyle": true, "credentialsSecretRef": {"name": "s3"}}})
    }

    /// The objects in a folder of the bucket.
    pub fn files(&self, folder: &str) -> Vec<String> {
        let entries = self.folder.path().join("backups").join(folder).read_dir().into_iter().flatten();
        entries
            .flatten()
            .filter(|entry| entry.path().join("xl.meta").exists())
            .map(|it| it.file_name().to_string_lossy().into())
            .collect()
    }

    pub fn is_receiving(&self) -> bool {
        self.folder.path().join(".minio.sys/multipart").read_dir().is_ok_and(|mut uploads| uploads.next().is_some())
    }
}
