//! The two things for which this program talks to etcd itself.

use super::Call;
use super::members::Member;
use super::tunnel::{Tunnel, relay};
use crate::backup::subject::Subject;
use crate::cluster::shown;
use crate::output::{emit, file_beside, usage};
use crate::waiting::interruption;
use anyhow::{Context, Result, bail};
use futures::TryStreamExt;
use quorate_archive::Checker;
use quorate_etcd::{Connection, ErrorKind, Session};
use std::{io::Write, net::Ipv4Addr, path::Path, pin::pin, time::Duration};
use tokio::{net::TcpListener, time::timeout};

const LONGEST_SILENCE: Duration = Duration::from_secs(60);

/// False too if etcd cannot be asked.
pub async fn accepts(subject: &Subject, member: &Member, password: &str) -> bool {
    let Ok(connection) = connect(subject, member).await else { return false };
    connection.accepts_password(password).await == Ok(true)
}

/// Writes what `etcdctl snapshot save` would. The file appears only once it is whole.
pub async fn save_snapshot(call: &Call, path: &Path) -> Result<()> {
    let [member] = &call.members[..] else { return Err(usage("a snapshot is of one member: leave --cluster out")) };
    if call.arguments.has_own_login {
        return Err(usage("with no etcdctl on this machine, a snapshot is taken as root: leave --user out"));
    }
    let interrupted = interruption()?;
    let mut file = file_beside(path)?;
    tokio::select! {
        () = interrupted => bail!("interrupted"),
        saved = download(call, member, &mut file) => saved.with_context(|| format!("take a snapshot of {}", member.name))?,
    }
    let name = shown(&path.to_string_lossy());
    file.as_file().sync_all().with_context(|| format!("write {name}"))?;
    file.persist(path).map_err(|failed| failed.error).with_context(|| format!("write {name}"))?;
    emit(format_args!("Snapshot saved at {name}"))
}

async fn download(call: &Call, member: &Member, file: &mut impl Write) -> Result<()> {
    let connection = connect(&call.subject, member).await?;
    if let Some(password) = &call.password
        && let Err(error) = connection.log_in(&password.text).await
        && error.kind() != ErrorKind::AuthNotEnabled
    {
        return Err(error).context("log in as root");
    }
    let mut chunks = pin!(connection.snapshot().await?);
    let mut checker = Checker::default();
    while let Some(chunk) = timeout(LONGEST_SILENCE, chunks.try_next()).await.context("it has stopped sending")?? {
        checker.add(&chunk);
        file.write_all(&chunk)?;
    }
    checker.finish().map(drop)
}

/// The port on loopback takes one connection, and adds no credentials to it.
async fn connect(subject: &Subject, member: &Member) -> Result<Connection> {
    let stream = Tunnel::to(subject, member, None).open().await?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.context("listen on loopback")?;
    let address = listener.local_addr()?;
    tokio::spawn(async move {
        let accepted = listener.accept().await;
        drop(listener);
        if let Ok((client, _)) = accepted {
            relay(client, stream).await;
        }
    });
    Ok(Connection::pinned(address, member.tls.clone(), Session::default())?)
}
