//! Reaching etcd with the credentials that the Pod has now. They are read anew each time, since they are rotated.

use crate::Mounts;
use anyhow::{Context, Result, ensure};
use quorate_api::agent::Etcd;
use quorate_core::model::{EtcdId, Probe};
use quorate_etcd::{Connection, ErrorKind, Session, Tls};

/// A member of the right cluster, which has every write that was acknowledged before now.
pub async fn connect(etcd: &Etcd, mounts: &Mounts) -> Result<(Connection, Probe)> {
    let secret = |name: &str| std::fs::read_to_string(mounts.credentials.join(name)).ok();
    let tls = etcd.server_name.clone().map(|host| Tls {
        host,
        ca: secret("server-ca.crt").unwrap_or_default(),
        identity: secret("operator.crt").zip(secret("operator.key")),
    });
    let mut addresses =
        tokio::net::lookup_host(&etcd.address).await.with_context(|| format!("find {}", etcd.address))?;
    let connection = Connection::new(addresses.next().context("it has no address")?, tls, Session::default())?;
    if let Some(password) = secret("password") {
        match connection.log_in(&password).await {
            Err(error) if error.kind() != ErrorKind::AuthNotEnabled => return Err(error).context("log in to etcd"),
            Ok(()) | Err(_) => {}
        }
    }
    let probe = connection.probe().await.with_context(|| format!("reach {}", etcd.address))?;
    let expected = EtcdId(etcd.cluster_id);
    ensure!(
        probe.cluster_id == expected,
        "{} is in the cluster {}, and not in {expected}",
        etcd.address,
        probe.cluster_id
    );
    ensure!(probe.read, "{} has no quorum", etcd.address);
    Ok((connection, probe))
}
