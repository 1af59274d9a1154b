//! Reaching etcd with the credentials that the Pod has now. They are read anew each time, since they are rotated.

use crate::Mounts;
use anyhow::{Context, Result, ensure};
use quorate_api::agent::Etcd;
use quorate_core::model::{EtcdId, Probe};
use quorate_etcd::{Connection, Error, ErrorKind, Session, Tls};

/// A member of the right cluster, which has every write that was acknowledged before now. The connection stays with that
/// member: once it has ended, every call fails.
pub async fn connect(etcd: &Etcd, mounts: &Mounts) -> Result<(Connection, Probe)> {
    let Etcd { address, server_name, cluster_id } = etcd;
    let tls = server_name.clone().map(|host| Tls {
        host,
        ca: secret(mounts, "server-ca.crt").unwrap_or_default(),
        identity: secret(mounts, "operator.crt").zip(secret(mounts, "operator.key")),
    });
    let mut found = tokio::net::lookup_host(address).await.with_context(|| format!("find {address}"))?;
    let first = found.next().with_context(|| format!("{address} has no IP address"))?;
    let connection = Connection::pinned(first, tls, Session::default())?;
    let login = log_in(&connection, mounts).await;
    let probe = match (connection.probe().await, login) {
        (Err(refusal), Err(cause)) if refusal.needs_login() => return Err(cause).context("log in to etcd"),
        (probe, _) => probe.with_context(|| format!("reach {address}"))?,
    };
    let expected = EtcdId(*cluster_id);
    ensure!(probe.cluster_id == expected, "{address} is in the cluster {}, and not in {expected}", probe.cluster_id);
    ensure!(probe.read, "{address} has no quorum");
    Ok((connection, probe))
}

/// Makes a call, and logs in again if it has to. A token ends with time, and with a change to users.
pub async fn logged_in<T, Call>(connection: &Connection, mounts: &Mounts, call: impl Fn() -> Call) -> Result<T, Error>
where
    Call: Future<Output = Result<T, Error>>,
{
    match call().await {
        Err(refusal) if refusal.needs_login() => {}
        answer => return answer,
    }
    let login = log_in(connection, mounts).await;
    match (call().await, login) {
        (Err(refusal), Err(cause)) if refusal.needs_login() => Err(cause),
        (answer, _) => answer,
    }
}

/// After a failure there is no token, so etcd goes by the client certificate, which may be enough.
async fn log_in(connection: &Connection, mounts: &Mounts) -> Result<(), Error> {
    let Some(password) = secret(mounts, "password") else { return Ok(()) };
    let Err(error) = connection.log_in(&password).await else { return Ok(()) };
    connection.log_out();
    if error.kind() == ErrorKind::AuthNotEnabled { Ok(()) } else { Err(error) }
}

fn secret(mounts: &Mounts, name: &str) -> Option<String> {
    std::fs::read_to_string(mounts.credentials.join(name)).ok()
}
