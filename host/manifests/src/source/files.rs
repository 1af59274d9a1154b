//! Tracing a path in a source's container to its volume, and to the key of a Secret.

use super::process::Process;
use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::{KeyToPath, Pod, Volume, VolumeProjection};
use kube::ResourceExt;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The names of the keys that each Secret has.
pub type SecretKeys = BTreeMap<String, BTreeSet<String>>;

/// One key of one Secret.
#[derive(Debug, PartialEq)]
pub struct SecretKey {
    pub secret: String,
    pub key: String,
}

/// The Secrets that are projected whole beside other sources. Only their keys can tell which of them gives a file.
pub fn secrets_in_doubt(pod: &Pod) -> BTreeSet<String> {
    let volumes = pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten());
    let mut names = BTreeSet::new();
    for sources in volumes.map(projections).filter(|sources| sources.len() > 1) {
        let secrets = sources.iter().filter_map(|source| source.secret.as_ref());
        names.extend(secrets.filter(|secret| items(&secret.items).is_empty()).map(|secret| secret.name.clone()));
    }
    names
}

fn projections(volume: &Volume) -> &[VolumeProjection] {
    volume.projected.as_ref().and_then(|projected| projected.sources.as_deref()).unwrap_or_default()
}

fn items(items: &Option<Vec<KeyToPath>>) -> &[KeyToPath] {
    items.as_deref().unwrap_or_default()
}

/// The key that becomes this file. With no items, each key becomes a file of its name.
fn key_of(file: &str, items: &[KeyToPath]) -> Option<String> {
    if items.is_empty() {
        return Some(file.into());
    }
    let item = items.iter().find(|item| Path::new(item.path.trim_start_matches("./")) == Path::new(file))?;
    Some(item.key.clone())
}

impl Process<'_> {
    /// Where the file that a setting names comes from, if that is set.
    pub fn secret_behind(&self, setting: &str) -> Result<Option<SecretKey>> {
        self.setting(setting).map(|path| self.secret_at(path)).transpose()
    }

    /// Where a file comes from. A path with a variable in it differs from member to member, and so is not traced.
    pub fn secret_at(&self, path: &str) -> Result<SecretKey> {
        let found = if path.contains('$') { None } else { self.in_secret(path) };
        found.with_context(|| format!("{path} in {} is not one key of a Secret", self.pod.name_any()))
    }

    fn in_secret(&self, path: &str) -> Option<SecretKey> {
        let (volume, file) = self.locate(path)?;
        if file.contains('$') {
            return None;
        }
        match &volume.secret {
            Some(source) => {
                Some(SecretKey { secret: source.secret_name.clone()?, key: key_of(&file, items(&source.items))? })
            }
            None => self.in_projection(projections(volume), &file),
        }
    }

    /// Where two sources give one file, the kubelet writes the later one.
    fn in_projection(&self, sources: &[VolumeProjection], file: &str) -> Option<SecretKey> {
        for source in sources.iter().rev() {
            if let Some(secret) = &source.secret
                && let Some(key) = key_of(file, items(&secret.items))
            {
                let is_only_candidate = sources.len() == 1 || !items(&secret.items).is_empty();
                let has_key = self.secret_keys.get(&secret.name).is_some_and(|keys| keys.contains(&key));
                if is_only_candidate || has_key {
                    return Some(SecretKey { secret: secret.name.clone(), key });
                }
            }
            if let Some(map) = &source.config_map
                && let Some(key) = key_of(file, items(&map.items))
                && self.config_map(&map.name).is_some_and(|data| data.contains_key(&key))
            {
                return None;
            }
        }
        None
    }

    /// The volume that a path in the container is on, and the path within that volume. That may hold variables.
    pub fn locate(&self, path: &str) -> Option<(&Volume, String)> {
        let path = Path::new(path);
        let above = self.container.volume_mounts.iter().flatten().filter(|mount| path.starts_with(&mount.mount_path));
        let mount = above.max_by_key(|mount| mount.mount_path.len())?;
        let volume = self.spec.volumes.iter().flatten().find(|volume| volume.name == mount.name)?;
        let below_mount = path.strip_prefix(&mount.mount_path).ok()?;
        let sub_path = mount.sub_path.as_deref().or(mount.sub_path_expr.as_deref()).unwrap_or_default();
        let within = format!("{}/{}", sub_path.trim_end_matches('/'), below_mount.display());
        Some((volume, within.trim_matches('/').into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, from_value, json};

    /// Traces a path in a Pod that has this one volume. The Secrets `first` and `second` both have the key `shared`.
    fn trace(mut volume: Value, mut mount: Value, path: &str) -> Option<String> {
        volume["name"] = "files".into();
        mount["name"] = "files".into();
        let spec = json!({"containers": [{"name": "etcd", "volumeMounts": [mount]}], "volumes": [volume]});
        let pod: Pod = from_value(json!({"metadata": {"name": "etcd-0"}, "spec": spec})).unwrap();
        let mut keys: SecretKeys =
            from_value(json!({"first": ["a", "shared", "ca"], "second": ["b", "shared"]})).unwrap();
        keys.retain(|name, _| secrets_in_doubt(&pod).contains(name));
        let maps = [from_value(json!({"metadata": {"name": "bundle"}, "data": {"ca": ""}})).unwrap()];
        let found = Process::read(&pod, &maps, &keys).unwrap().secret_at(path).ok()?;
        Some(format!("{}/{}", found.secret, found.key))
    }

    fn projected(sources: Value, file: &str) -> Option<String> {
        trace(json!({"projected": {"sources": sources}}), json!({"mountPath": "/tls/"}), &format!("/tls/{file}"))
    }

    #[test]
    fn a_secret_with_items_gives_only_those() {
        let volume = json!({"secret": {"secretName": "server", "items": [{"key": "tls.crt", "path": "in/cert.pem"}]}});
        let at = |path| trace(volume.clone(), json!({"mountPath": "/tls"}), path);
        assert_eq!(at("/tls/in/cert.pem").unwrap(), "server/tls.crt");
        assert_eq!([at("/tls/tls.crt"), at("/elsewhere/in/cert.pem")], [None, None]);
    }

    #[test]
    fn a_projection_of_one_secret_gives_all_its_keys() {
        assert_eq!(projected(json!([{"secret": {"name": "etcd"}}]), "password").unwrap(), "etcd/password");
    }

    #[test]
    fn items_tell_the_sources_of_a_projection_apart() {
        let source = |name, path| json!({"secret": {"name": name, "items": [{"key": "tls.crt", "path": path}]}});
        let sources = json!([source("server", "server.pem"), source("peer", "./peer.pem")]);
        assert_eq!(projected(sources.clone(), "server.pem").unwrap(), "server/tls.crt");
        assert_eq!(projected(sources.clone(), "peer.pem").unwrap(), "peer/tls.crt");
        assert_eq!(projected(sources, "tls.crt"), None);
    }

    #[test]
    fn of_whole_sources_the_last_that_has_the_key_gives_the_file() {
        let sources =
            json!([{"secret": {"name": "first"}}, {"secret": {"name": "second"}}, {"configMap": {"name": "bundle"}}]);
        let found = ["a", "b", "shared", "ca", "none"].map(|file| projected(sources.clone(), file));
        assert_eq!(json!(found), json!(["first/a", "second/b", "second/shared", null, null]));
    }

    #[test]
    fn a_file_may_be_mounted_alone_unless_each_member_has_its_own() {
        let volume = json!({"projected": {"sources": [{"secret": {"name": "etcd"}}]}});
        let alone = json!({"mountPath": "/key.pem", "subPath": "jwt"});
        assert_eq!(trace(volume.clone(), alone, "/key.pem").unwrap(), "etcd/jwt");
        let own = json!({"mountPath": "/key.pem", "subPathExpr": "$(POD_NAME).key"});
        assert_eq!(trace(volume.clone(), own, "/key.pem"), None);
        assert_eq!(trace(volume, json!({"mountPath": "/tls"}), "/tls/$(POD_NAME).key"), None);
    }
}
