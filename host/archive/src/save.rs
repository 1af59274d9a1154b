//! From a member to the store.

use crate::bolt;
use crate::checker::Checker;
use crate::store::File;
use anyhow::{Context, Result};
use futures::TryStreamExt;
use object_store::{ObjectStoreExt, WriteMultipart};
use quorate_api::agent::CREDENTIALS;
use quorate_api::snapshot::{Artifact, Location};
use quorate_etcd::{Connection, Session, Tls};
use std::{net::SocketAddr, time::Duration};

/// S3 takes 10,000 parts of at least 5 MiB. One is filled while the one before it is sent.
const PART: usize = 8 << 20;
const MOST_PARTS_IN_FLIGHT: usize = 2;
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

pub async fn save(member: SocketAddr, host: Option<String>, location: &Location) -> Result<Artifact> {
    let file = File::open(location)?;
    let connection = connect(member, host).await?;
    let upload = file.store.put_multipart(&file.path).await.map_err(|error| file.failure("write", error))?;
    let mut upload = WriteMultipart::new_with_chunk_size(upload, PART);
    let (size, checksum) = match stream(&connection, &file, &mut upload).await {
        Ok(verified) => verified,
        Err(error) => {
            // Parts that stay behind are no file, but they take space.
            let _ = upload.abort().await;
            return Err(error);
        }
    };
    upload.finish().await.map_err(|error| file.failure("write", error))?;
    let revision = bolt::revision(&file).await.context("read the stored snapshot back")?;
    Ok(Artifact { uri: file.uri, size_bytes: size.try_into()?, checksum, revision: revision.try_into()? })
}

async fn connect(member: SocketAddr, host: Option<String>) -> Result<Connection> {
    let secret = |name: &str| std::fs::read_to_string(format!("{CREDENTIALS}/{name}")).ok();
    let tls = host.map(|host| Tls {
        host,
        ca: secret("server-ca.crt").unwrap_or_default(),
        identity: secret("operator.crt").zip(secret("operator.key")),
    });
    let connection = Connection::new(member, tls, Session::default())?;
    if let Some(password) = secret("password") {
        connection.log_in(&password).await.context("log in to etcd")?;
    }
    // The stream is a local read. This makes sure that it holds every write acknowledged before now.
    anyhow::ensure!(connection.probe().await.context("reach the member")?.read, "the member has no quorum");
    Ok(connection)
}

async fn stream(connection: &Connection, file: &File, upload: &mut WriteMultipart) -> Result<(u64, String)> {
    let mut chunks = std::pin::pin!(connection.snapshot().await.context("ask for the snapshot")?);
    let mut checker = Checker::default();
    while let Some(chunk) =
        tokio::time::timeout(LONGEST_SILENCE, chunks.try_next()).await?.context("receive the snapshot")?
    {
        checker.add(&chunk);
        upload.wait_for_capacity(MOST_PARTS_IN_FLIGHT).await.map_err(|error| file.failure("write", error))?;
        upload.write(&chunk);
    }
    Ok((checker.size, checker.finish()?))
}
