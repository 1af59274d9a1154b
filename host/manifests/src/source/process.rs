//! How the etcd in someone else's Pod was started.

use super::files::SecretKeys;
use crate::{ETCD_IMAGE, read};
use anyhow::{Context, Result, ensure};
use k8s_openapi::api::core::v1::{ConfigMap, Container, EnvVar, Pod, PodSpec};
use kube::ResourceExt;
use quorate_api::cluster::User;
use quorate_core::Pairs;
use quorate_core::model::DataPath;

/// The ways in which a path says "this Pod's name".
const OWN_NAME: [&str; 4] = ["$(POD_NAME)", "$(MY_POD_NAME)", "$(HOSTNAME)", "${HOSTNAME}"];

pub struct Process<'a> {
    pub pod: &'a Pod,
    pub spec: &'a PodSpec,
    pub container: &'a Container,
    /// Without their dashes. A flag with no value has `true`.
    pub flags: Pairs,
    /// Its `ETCD_*` variables, under the names of flags. Not all are etcd's: some are for an entrypoint script.
    pub variables: Pairs,
    config_maps: &'a [ConfigMap],
    pub secret_keys: &'a SecretKeys,
}

impl<'a> Process<'a> {
    pub fn read(pod: &'a Pod, config_maps: &'a [ConfigMap], secret_keys: &'a SecretKeys) -> Result<Self> {
        let spec = pod.spec.as_ref().context("a Pod has no container")?;
        let container = read::etcd_container(spec).context("a Pod has no container")?;
        let variables = variables(container, config_maps);
        Ok(Self { pod, spec, container, flags: flags(container), variables, config_maps, secret_keys })
    }

    pub fn config_map(&self, name: &str) -> Option<&Pairs> {
        data_of(self.config_maps, name)
    }

    /// A flag, or else a variable. An empty one counts as unset.
    pub fn setting(&self, name: &str) -> Option<&str> {
        let value = self.flags.get(name).or(self.variables.get(name))?;
        if value.is_empty() { None } else { Some(value) }
    }

    pub fn data(&self) -> Result<DataPath> {
        let name = self.pod.name_any();
        let path = self.setting("data-dir");
        let path = path.with_context(|| format!("{name} has no --data-dir or ETCD_DATA_DIR in its Pod's spec"))?;
        let path = self.with_own_name(path);
        let data = self.on_claim(&path);
        let has_variable = path.contains('$') || data.as_ref().is_some_and(|data| data.folder.contains('$'));
        ensure!(
            !has_variable && self.setting("wal-dir").is_none(),
            "{name} has a --data-dir with a variable in it, or a --wal-dir"
        );
        data.with_context(|| {
            format!("{name} keeps its data on no persistent volume: restore a snapshot into a new cluster instead")
        })
    }

    /// The name of the volume that the data is on.
    pub fn data_volume(&self) -> Option<&str> {
        let (volume, _) = self.locate(&self.with_own_name(self.setting("data-dir")?))?;
        Some(&volume.name)
    }

    fn on_claim(&self, path: &str) -> Option<DataPath> {
        let (volume, folder) = self.locate(path)?;
        let claim = volume.persistent_volume_claim.as_ref()?.claim_name.clone();
        Some(DataPath { claim, folder: self.with_own_name(&folder) })
    }

    fn with_own_name(&self, path: &str) -> String {
        let name = self.pod.name_any();
        OWN_NAME.iter().fold(path.into(), |path, variable| path.replace(variable, &name))
    }

    /// Whoever owns the data. Where the Pod names nobody, that is its image's user.
    pub fn user(&self) -> User {
        let of_pod = self.spec.security_context.clone().unwrap_or_default();
        let of_container = self.container.security_context.clone().unwrap_or_default();
        User {
            run_as_user: of_container.run_as_user.or(of_pod.run_as_user),
            run_as_group: of_container.run_as_group.or(of_pod.run_as_group),
            fs_group: of_pod.fs_group,
        }
    }

    pub fn runs_etcds_own_image(&self) -> bool {
        self.container.image.as_ref().is_some_and(|image| image.starts_with(&format!("{ETCD_IMAGE}:")))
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

    static NO_KEYS: SecretKeys = SecretKeys::new();

    /// A Pod with a sidecar ahead of its etcd.
    fn pod(mut container: Value) -> Pod {
        container["name"] = "etcd".into();
        let volumes = json!([
            {"name": "disk", "persistentVolumeClaim": {"claimName": "claim"}},
            {"name": "scratch", "emptyDir": {}},
        ]);
        let spec = json!({"containers": [{"name": "sidecar"}, container], "volumes": volumes});
        from_value(json!({"metadata": {"name": "etcd-0"}, "spec": spec})).unwrap()
    }

    #[test]
    fn flags_are_found_in_a_shell_script() {
        let script = "exec etcd --name 'one' \\\n --enable-pprof \\\n --log-level=\"warn\" --max-wals 9";
        let pod = pod(json!({"command": ["sh", "-c"], "args": [script]}));
        let expected = json!({"name": "one", "enable-pprof": "true", "log-level": "warn", "max-wals": "9"});
        assert_eq!(json!(Process::read(&pod, &[], &NO_KEYS).unwrap().flags), expected);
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
        let maps = [map];
        let process = Process::read(&pod, &maps, &NO_KEYS).unwrap();
        let settings = ["a", "b", "max-wals", "c", "empty", "key"].map(|name| process.setting(name));
        assert_eq!(settings, [Some("flag"), Some("variable"), Some("map"), Some("picked"), None, None]);
    }

    fn data(arguments: &str) -> Result<DataPath> {
        let mounts = json!([
            {"name": "disk", "mountPath": "/var/etcd", "subPath": "sub"},
            {"name": "disk", "mountPath": "/own", "subPathExpr": "$(POD_NAME)"},
            {"name": "disk", "mountPath": "/unknown", "subPathExpr": "$(OTHER)"},
            {"name": "scratch", "mountPath": "/var"},
        ]);
        Process::read(&pod(json!({"args": [arguments], "volumeMounts": mounts})), &[], &NO_KEYS)?.data()
    }

    #[test]
    fn data_is_on_the_deepest_mount_above_it() {
        let found = data("--data-dir=/var/etcd/$(POD_NAME).etcd").unwrap();
        assert_eq!(found, DataPath { claim: "claim".into(), folder: "sub/etcd-0.etcd".into() });
        assert_eq!(data("--data-dir=/own/etcd").unwrap().folder, "etcd-0/etcd");
    }

    #[test]
    fn data_that_cannot_be_placed_on_a_claim_is_refused() {
        for (arguments, words) in [
            ("--name=one", "has no --data-dir"),
            ("--data-dir=/var/etcd/$OTHER", "with a variable in it"),
            ("--data-dir=/unknown", "with a variable in it"),
            ("--data-dir=/var/etcd --wal-dir=/var/etcd/wal", "or a --wal-dir"),
            ("--data-dir=/var/etcd-other", "on no persistent volume"),
        ] {
            let refusal = data(arguments).unwrap_err().to_string();
            assert!(refusal.contains(words), "{arguments}: {refusal}");
        }
    }

    #[test]
    fn any_stop_hook_but_sleep_may_remove_the_member() {
        for (program, leaves) in [("/opt/prestop.sh", true), ("/bin/sleep", false)] {
            let pod = pod(json!({"lifecycle": {"preStop": {"exec": {"command": [program]}}}}));
            assert_eq!(Process::read(&pod, &[], &NO_KEYS).unwrap().leaves_on_stop(), leaves, "{program}");
        }
    }
}
