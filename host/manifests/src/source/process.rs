//! How the etcd in someone else's Pod was started.

use crate::CONTAINER;
use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::{ConfigMap, Container, EnvVar, Pod, PodSpec, Volume};
use kube::ResourceExt;
use quorate_core::Pairs;
use quorate_core::model::DataPath;
use std::path::Path;

/// The ways in which a path says "this Pod's name".
const OWN_NAME: [&str; 3] = ["$(POD_NAME)", "$(HOSTNAME)", "${HOSTNAME}"];

pub struct Process<'a> {
    pub pod: &'a Pod,
    pub spec: &'a PodSpec,
    pub container: &'a Container,
    /// Without their dashes. A flag with no value has `true`.
    pub flags: Pairs,
    /// Its `ETCD_*` variables, under the names of flags. Not all are etcd's: some are for an entrypoint script.
    pub variables: Pairs,
}

/// One key of one Secret.
#[derive(Debug, PartialEq)]
pub struct SecretKey {
    pub secret: String,
    pub key: String,
}

impl<'a> Process<'a> {
    pub fn read(pod: &'a Pod, config_maps: &[ConfigMap]) -> Result<Self> {
        let spec = pod.spec.as_ref().context("a Pod has no container")?;
        let named = spec.containers.iter().find(|container| container.name == CONTAINER);
        let container = named.or(spec.containers.first()).context("a Pod has no container")?;
        Ok(Self { pod, spec, container, flags: flags(container), variables: variables(container, config_maps) })
    }

    /// A flag, or else a variable. An empty one counts as unset.
    pub fn setting(&self, name: &str) -> Option<&str> {
        let value = self.flags.get(name).or(self.variables.get(name))?;
        if value.is_empty() { None } else { Some(value) }
    }

    pub fn data(&self) -> Result<DataPath> {
        let name = self.pod.name_any();
        let path = self.setting("data-dir");
        let mut path =
            path.with_context(|| format!("{name} has no --data-dir or ETCD_DATA_DIR in its Pod's spec"))?.to_owned();
        for variable in OWN_NAME {
            path = path.replace(variable, &name);
        }
        ensure!(
            !path.contains('$') && self.setting("wal-dir").is_none(),
            "{name} has a --data-dir with a variable in it, or a --wal-dir"
        );
        self.on_claim(&path).with_context(|| {
            format!("{name} keeps its data on no persistent volume: restore a snapshot into a new cluster instead")
        })
    }

    fn on_claim(&self, path: &str) -> Option<DataPath> {
        let (volume, folder) = self.locate(path)?;
        Some(DataPath { claim: volume.persistent_volume_claim.as_ref()?.claim_name.clone(), folder })
    }

    /// Where the file that a setting names comes from, if that is set.
    pub fn secret_behind(&self, setting: &str) -> Result<Option<SecretKey>> {
        self.setting(setting).map(|path| self.secret_at(path)).transpose()
    }

    /// Where a file comes from.
    pub fn secret_at(&self, path: &str) -> Result<SecretKey> {
        self.in_secret(path).with_context(|| format!("{path} in {} is not mounted from a Secret", self.pod.name_any()))
    }

    fn in_secret(&self, path: &str) -> Option<SecretKey> {
        let (volume, file) = self.locate(path)?;
        let source = volume.secret.as_ref()?;
        let renamed = source.items.iter().flatten().find(|item| item.path == file);
        Some(SecretKey { secret: source.secret_name.clone()?, key: renamed.map_or(file, |item| item.key.clone()) })
    }

    /// The volume that a path in the container is on, and the path within that volume.
    fn locate(&self, path: &str) -> Option<(&Volume, String)> {
        let path = Path::new(path);
        let above = self.container.volume_mounts.iter().flatten().filter(|mount| path.starts_with(&mount.mount_path));
        let mount = above.max_by_key(|mount| mount.mount_path.len())?;
        let volume = self.spec.volumes.iter().flatten().find(|volume| volume.name == mount.name)?;
        let below_mount = path.strip_prefix(&mount.mount_path).ok()?;
        let within = format!("{}/{}", mount.sub_path.as_deref().unwrap_or_default(), below_mount.display());
        Some((volume, within.trim_matches('/').into()))
    }

    /// Any command in a stop hook may remove the member, as that of older Bitnami charts does.
    pub fn leaves_on_stop(&self) -> bool {
        let hook = self.container.lifecycle.as_ref().and_then(|lifecycle| lifecycle.pre_stop.as_ref());
        let program = hook.and_then(|hook| hook.exec.as_ref()?.command.as_ref()?.first());
        program.is_some_and(|program| !program.ends_with("sleep"))
    }
}

fn flags(container: &Container) -> Pairs {
    let command_line = container.command.iter().chain(&container.args).flatten();
    // Splitting at spaces also finds the flags in a shell script.
    let mut words = command_line.flat_map(|part| part.split_whitespace()).filter(|word| *word != "\\").peekable();
    let mut flags = Pairs::new();
    while let Some(word) = words.next() {
        let Some(flag) = word.strip_prefix("--") else { continue };
        let (name, value) = match flag.split_once('=') {
            Some(pair) => pair,
            None => (flag, words.next_if(|next| !next.starts_with('-')).unwrap_or("true")),
        };
        flags.insert(name.into(), value.trim_matches(['"', '\'']).into());
    }
    flags
}

fn variables(container: &Container, config_maps: &[ConfigMap]) -> Pairs {
    let mut environment = Vec::new();
    for reference in container.env_from.iter().flatten().filter_map(|source| source.config_map_ref.as_ref()) {
        environment.extend(data_of(config_maps, &reference.name).cloned().unwrap_or_default());
    }
    for variable in container.env.iter().flatten() {
        environment.push((variable.name.clone(), value_of(variable, config_maps).cloned().unwrap_or_default()));
    }
    let mut variables = Pairs::new();
    for (name, value) in environment {
        if let Some(name) = name.strip_prefix("ETCD_") {
            variables.insert(name.to_lowercase().replace('_', "-"), value);
        }
    }
    variables
}

fn value_of<'a>(variable: &'a EnvVar, config_maps: &'a [ConfigMap]) -> Option<&'a String> {
    if let Some(value) = &variable.value {
        return Some(value);
    }
    let reference = variable.value_from.as_ref()?.config_map_key_ref.as_ref()?;
    data_of(config_maps, &reference.name)?.get(&reference.key)
}

fn data_of<'a>(config_maps: &'a [ConfigMap], name: &str) -> Option<&'a Pairs> {
    config_maps.iter().find(|map| map.name_any() == name)?.data.as_ref()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, from_value, json};

    /// A Pod with a sidecar ahead of its etcd.
    fn pod(mut container: Value) -> Pod {
        container["name"] = "etcd".into();
        let volumes = json!([
            {"name": "disk", "persistentVolumeClaim": {"claimName": "claim"}},
            {"name": "scratch", "emptyDir": {}},
            {"name": "tls", "secret": {"secretName": "server", "items": [{"key": "tls.crt", "path": "cert.pem"}]}},
        ]);
        let spec = json!({"containers": [{"name": "sidecar"}, container], "volumes": volumes});
        from_value(json!({"metadata": {"name": "etcd-0"}, "spec": spec})).unwrap()
    }

    #[test]
    fn flags_are_found_in_a_shell_script() {
        let script = "exec etcd --name 'one' \\\n --enable-pprof \\\n --log-level=\"warn\" --max-wals 9";
        let pod = pod(json!({"command": ["sh", "-c"], "args": [script]}));
        let expected = json!({"name": "one", "enable-pprof": "true", "log-level": "warn", "max-wals": "9"});
        assert_eq!(json!(Process::read(&pod, &[]).unwrap().flags), expected);
    }

    #[test]
    fn a_flag_beats_a_variable_which_beats_an_inherited_one() {
        let data = json!({"ETCD_A": "map", "ETCD_B": "map", "ETCD_MAX_WALS": "map", "key": "picked"});
        let map = from_value(json!({"metadata": {"name": "settings"}, "data": data})).unwrap();
        let pod = pod(json!({
            "args": ["--a=flag"],
            "envFrom": [{"configMapRef": {"name": "settings"}}],
            "env": [
                {"name": "ETCD_A", "value": "variable"},
                {"name": "ETCD_B", "value": "variable"},
                {"name": "ETCD_C", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": "key"}}},
                {"name": "ETCD_EMPTY", "value": ""},
            ],
        }));
        let process = Process::read(&pod, &[map]).unwrap();
        let settings = ["a", "b", "max-wals", "c", "empty", "key"].map(|name| process.setting(name));
        assert_eq!(settings, [Some("flag"), Some("variable"), Some("map"), Some("picked"), None, None]);
    }

    fn data(arguments: &str) -> Result<DataPath> {
        let mounts = json!([
            {"name": "disk", "mountPath": "/var/etcd", "subPath": "sub"},
            {"name": "scratch", "mountPath": "/var"},
        ]);
        Process::read(&pod(json!({"args": [arguments], "volumeMounts": mounts})), &[])?.data()
    }

    #[test]
    fn data_is_on_the_deepest_mount_above_it() {
        let found = data("--data-dir=/var/etcd/$(POD_NAME).etcd").unwrap();
        assert_eq!(found, DataPath { claim: "claim".into(), folder: "sub/etcd-0.etcd".into() });
    }

    #[test]
    fn data_that_cannot_be_placed_on_a_claim_is_refused() {
        for (arguments, words) in [
            ("--name=one", "has no --data-dir"),
            ("--data-dir=/var/etcd/$OTHER", "with a variable in it"),
            ("--data-dir=/var/etcd --wal-dir=/var/etcd/wal", "or a --wal-dir"),
            ("--data-dir=/var/etcd-other", "on no persistent volume"),
        ] {
            let refusal = data(arguments).unwrap_err().to_string();
            assert!(refusal.contains(words), "{arguments}: {refusal}");
        }
    }

    #[test]
    fn a_file_is_traced_to_its_key_in_a_secret() {
        let pod = pod(json!({"volumeMounts": [{"name": "tls", "mountPath": "/tls"}]}));
        let process = Process::read(&pod, &[]).unwrap();
        assert_eq!(
            process.secret_at("/tls/cert.pem").unwrap(),
            SecretKey { secret: "server".into(), key: "tls.crt".into() }
        );
        assert_eq!(
            process.secret_at("/a.pem").unwrap_err().to_string(),
            "/a.pem in etcd-0 is not mounted from a Secret"
        );
    }

    #[test]
    fn any_stop_hook_but_sleep_may_remove_the_member() {
        for (program, leaves) in [("/opt/prestop.sh", true), ("/bin/sleep", false)] {
            let pod = pod(json!({"lifecycle": {"preStop": {"exec": {"command": [program]}}}}));
            assert_eq!(Process::read(&pod, &[]).unwrap().leaves_on_stop(), leaves, "{program}");
        }
    }
}
