//! Whether a cluster could run on the data. What would otherwise show as a crash loop or a locked door is refused here.
//!
//! Data of an earlier version always passes: etcd 3.7 starts on a snapshot of 3.5, since a snapshot has no write-ahead log.

use super::database::Facts;
use crate::Mounts;
use anyhow::{Result, anyhow, bail, ensure};
use quorate_api::agent::Restoration;
use quorate_core::model::Version;
use std::io::ErrorKind;

const MIB: u64 = 1 << 20;
/// A hash of this cost takes a minute to try, and each step above it twice as long.
const HIGHEST_BCRYPT_COST: u32 = 20;

pub fn check(facts: &Facts, restoration: &Restoration, mounts: &Mounts) -> Result<()> {
    if let (Some(data), Some(version)) = (facts.version, &restoration.version) {
        let version: Version = version.parse().map_err(|why: String| anyhow!(why))?;
        let minor = data.minor;
        ensure!(
            minor <= version.minor,
            "the backup is of etcd 3.{minor}, and etcd {version} cannot run on that: set spec.version to a 3.{minor} \
             release, or restore a backup from before the upgrade"
        );
    }
    check_room(facts.bytes, restoration)?;
    if restoration.needs_password && facts.authentication {
        check_password(facts.root_hash.as_deref(), mounts)?;
    }
    Ok(())
}

/// etcdutl copies the snapshot.
pub fn check_room(database_bytes: u64, restoration: &Restoration) -> Result<()> {
    let needed = database_bytes.saturating_mul(2);
    match restoration.volume_bytes {
        Some(volume) if volume < needed => bail!(
            "a volume of {}Mi does not hold the database twice, as a restore needs: raise storage.size to {}Mi or more",
            volume / MIB,
            needed.div_ceil(MIB)
        ),
        Some(_) | None => Ok(()),
    }
}

fn check_password(root_hash: Option<&[u8]>, mounts: &Mounts) -> Result<()> {
    let fix = "set spec.auth to the root password that it had";
    let password = match std::fs::read(mounts.credentials.join("password")) {
        Ok(password) => password,
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!("the backup has authentication on, and the cluster has no password: {fix}")
        }
        Err(error) => bail!("read the root password: {error}"),
    };
    let Some(hash) = root_hash else { return Ok(()) };
    let hash = String::from_utf8_lossy(hash);
    ensure!(
        hash.parse::<bcrypt::HashParts>().is_ok_and(|parts| parts.get_cost() <= HIGHEST_BCRYPT_COST),
        "the backup has authentication on, and its root user has no password that can be used: give the cluster \
         client TLS, so that the operator logs in with a certificate"
    );
    ensure!(
        bcrypt::verify(password, &hash).unwrap_or(false),
        "the backup has authentication on, and its root password is not this cluster's: {fix}"
    );
    Ok(())
}
