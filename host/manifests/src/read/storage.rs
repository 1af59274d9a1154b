//! `spec.storage`.

use crate::pairs;
use quorate_api::cluster::{self as api, AccessMode, Medium};
use quorate_core::model::Storage;

/// Kubernetes binds and provisions a claim by the annotations under these.
const KUBERNETES_PREFIXES: [&str; 3] = ["pv.kubernetes.io/", "volume.kubernetes.io/", "volume.beta.kubernetes.io/"];

pub(crate) fn binds_claims(annotation: &str) -> bool {
    KUBERNETES_PREFIXES.iter().any(|prefix| annotation.starts_with(prefix))
}

pub fn storage(storage: &api::Storage) -> Result<Storage, String> {
    // A claim that is refused would hold up every replacement.
    pairs::check(&storage.labels, &storage.annotations).map_err(|why| format!("storage.{why}"))?;
    if let Some(key) = storage.annotations.keys().find(|key| binds_claims(key)) {
        return Err(format!(
            "storage.annotations: Kubernetes binds claims by {key}: remove it. A class goes in storageClassName"
        ));
    }
    Ok(Storage {
        bytes: storage.size.units().map_err(|why| format!("storage.size: {why}"))?,
        class: storage.storage_class_name.clone(),
        memory: storage.medium == Medium::Memory,
        access_modes: access_modes(&storage.access_modes).map_err(|why| format!("storage.accessModes: {why}"))?,
        labels: storage.labels.clone(),
        annotations: storage.annotations.clone(),
    })
}

/// In one order, and empty for the default.
fn access_modes(given: &[AccessMode]) -> Result<Vec<quorate_core::model::AccessMode>, &'static str> {
    use quorate_core::model::AccessMode::{ReadWriteMany, ReadWriteOnce, ReadWriteOncePod};
    let mut modes = Vec::new();
    for mode in given {
        modes.push(match mode {
            AccessMode::ReadWriteOnce => ReadWriteOnce,
            AccessMode::ReadWriteOncePod => ReadWriteOncePod,
            AccessMode::ReadWriteMany => ReadWriteMany,
            AccessMode::ReadOnlyMany => return Err("etcd must write to its volume: remove ReadOnlyMany"),
        });
    }
    modes.sort();
    modes.dedup();
    if modes.len() > 1 && modes.contains(&ReadWriteOncePod) {
        return Err("Kubernetes allows no other mode beside ReadWriteOncePod: give it alone");
    }
    Ok(if modes == [ReadWriteOnce] { Vec::new() } else { modes })
}
