//! One file, in S3 or on a volume. In both, a file gets its name only once it is whole.

use anyhow::{Context, Result, anyhow};
use object_store::aws::AmazonS3Builder;
use object_store::{
    Certificate, ClientOptions, ObjectStore, ObjectStoreExt, RetryConfig, local::LocalFileSystem, path::Path,
};
use quorate_api::agent::STORE;
use quorate_api::snapshot::{Location, S3};
use std::time::Duration;

pub struct File {
    pub store: Box<dyn ObjectStore>,
    pub path: Path,
    pub uri: String,
}

impl File {
    pub fn open(location: &Location) -> Result<Self> {
        let store: Box<dyn ObjectStore> = match &location.s3 {
            Some(s3) => Box::new(bucket(s3)?.build()?),
            None => Box::new(LocalFileSystem::new_with_prefix(STORE)?.with_fsync(true)),
        };
        Ok(Self { store, path: Path::parse(location.path())?, uri: location.uri() })
    }

    /// One that is in this Pod already.
    pub fn local(path: &std::path::Path) -> Result<Self> {
        let uri = path.display().to_string();
        let path = Path::from_filesystem_path(path).map_err(|_| anyhow!("there is no file {uri}"))?;
        Ok(Self { store: Box::new(LocalFileSystem::new()), path, uri })
    }

    pub async fn prune(&self, size: u64) -> Result<()> {
        match self.store.head(&self.path).await {
            Ok(file) if file.size == size => {
                self.store.delete(&self.path).await.map_err(|error| self.failure("delete", error))
            }
            Ok(_) | Err(object_store::Error::NotFound { .. }) => Ok(()),
            Err(error) => Err(self.failure("find", error)),
        }
    }

    /// A store's own answer to bad credentials can quote them, so it is never passed on.
    pub fn failure(&self, verb: &str, error: object_store::Error) -> anyhow::Error {
        use object_store::Error::{NotFound, PermissionDenied, Unauthenticated};
        let why = match error {
            PermissionDenied { .. } | Unauthenticated { .. } => "access is denied: check the credentials".into(),
            NotFound { .. } => "there is no such file or bucket".into(),
            other => {
                anyhow::Error::from(other).root_cause().to_string().split('<').next().unwrap_or_default().to_owned()
            }
        };
        anyhow!("{verb} {}: {why}", self.uri)
    }
}

fn bucket(s3: &S3) -> Result<AmazonS3Builder> {
    let secret = |key: &str| {
        let text = std::fs::read_to_string(format!("{STORE}/{key}"));
        text.map(|text| text.trim().to_owned())
            .with_context(|| format!("the Secret {} has no key {key}", s3.credentials_secret_ref.name))
    };
    // The usual limit is on a whole request, which a large download would exceed.
    let mut client =
        ClientOptions::new().with_allow_http(true).with_timeout_disabled().with_read_timeout(Duration::from_secs(60));
    for certificate in secret("ca.crt").map_or(Ok(Vec::new()), |pem| Certificate::from_pem_bundle(pem.as_bytes()))? {
        client = client.with_root_certificate(certificate);
    }
    let endpoint = s3.endpoint.trim_end_matches('/');
    Ok(AmazonS3Builder::new()
        .with_endpoint(if s3.force_path_style {
            endpoint.into()
        } else {
            endpoint.replacen("://", &format!("://{}.", s3.bucket), 1)
        })
        .with_virtual_hosted_style_request(!s3.force_path_style)
        .with_bucket_name(&s3.bucket)
        .with_region(s3.region.as_deref().unwrap_or("us-east-1"))
        .with_access_key_id(secret("AWS_ACCESS_KEY_ID")?)
        .with_secret_access_key(secret("AWS_SECRET_ACCESS_KEY")?)
        .with_client_options(client)
        .with_retry(RetryConfig { max_retries: 6, retry_timeout: Duration::from_secs(60), ..RetryConfig::default() }))
}
