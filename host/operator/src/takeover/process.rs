//! How the etcd in someone else's Pod was started.

use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::{ConfigMap, Container, Pod, Volume};
use kube::ResourceExt;
use quorate_core::Pairs;
use quorate_core::ledger::DataPath;
use std::path::Path;

pub struct Process<'a> {
    pub pod: &'a Pod,
    pub container: &'a Container,
    /// Without their dashes. A flag with no value has `true`.
    pub flags: Pairs,
    /// Its `ETCD_*` variables, under the names of flags. Not all are etcd's: some are for an entrypoint script.
    pub variables: Pairs,
}

impl<'a> Process<'a> {
    pub fn read(pod: &'a Pod, config_maps: &[ConfigMap]) -> Result<Self> {
        let containers = pod.spec.as_ref().map_or(&[][..], |spec| &spec.containers);
        let container = containers
            .iter()
            .find(|it| it.name == crate::render::CONTAINER)
            .or(containers.first())
            .context("a Pod has no container")?;
        // Splitting at spaces also finds the flags in a shell script.
        let words = container.command.iter().chain(&container.args).flatten().flat_map(|word| word.split_whitespace());
        let (mut words, mut flags) = (words.filter(|word| *word != "\\").peekable(), Pairs::new());
        while let Some(word) = words.next() {
            let Some(flag) = word.strip_prefix("--") else { continue };
            let (name, value) = flag
                .split_once('=')
                .unwrap_or_else(|| (flag, words.next_if(|next| !next.starts_with('-')).unwrap_or("true")));
            flags.insert(name.into(), value.trim_matches(['"', '\'']).into());
        }
        let data = |name: &str| {
            config_maps.iter().find(|map| map.name_any() == name).and_then(|map| map.data.clone()).unwrap_or_default()
        };
        let inherited = container
            .env_from
            .iter()
            .flatten()
            .filter_map(|it| it.config_map_ref.as_ref())
            .flat_map(|map| data(&map.name));
        let direct = container.env.iter().flatten().map(|variable| {
            let reference = variable.value_from.as_ref().and_then(|it| it.config_map_key_ref.as_ref());
            (
                variable.name.clone(),
                variable.value.clone().or(reference.and_then(|it| data(&it.name).remove(&it.key))).unwrap_or_default(),
            )
        });
        let as_flag = |(name, value): (String, String)| {
            Some((name.strip_prefix("ETCD_")?.to_lowercase().replace('_', "-"), value))
        };
        Ok(Self { pod, container, flags, variables: inherited.chain(direct).filter_map(as_flag).collect() })
    }

    pub fn setting(&self, name: &str) -> Option<&str> {
        self.flags.get(name).or(self.variables.get(name)).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The volume that a path in the container is on, and the path within that volume.
    fn locate(&self, path: &str) -> Option<(&Volume, String)> {
        let mounts = self
            .container
            .volume_mounts
            .iter()
            .flatten()
            .filter_map(|it| Some((it, Path::new(path).strip_prefix(&it.mount_path).ok()?)));
        let (mount, rest) = mounts.max_by_key(|(mount, _)| mount.mount_path.len())?;
        let volume = self.pod.spec.as_ref()?.volumes.as_ref()?.iter().find(|volume| volume.name == mount.name)?;
        Some((
            volume,
            format!("{}/{}", mount.sub_path.as_deref().unwrap_or_default(), rest.display()).trim_matches('/').into(),
        ))
    }

    pub fn data(&self) -> Result<DataPath> {
        let name = self.pod.name_any();
        let path = self
            .setting("data-dir")
            .with_context(|| format!("{name} has no --data-dir or ETCD_DATA_DIR in its Pod's spec"))?;
        let path = ["$(POD_NAME)", "$(HOSTNAME)", "${HOSTNAME}"]
            .iter()
            .fold(path.to_owned(), |path, variable| path.replace(variable, &name));
        anyhow::ensure!(
            !path.contains('$') && self.setting("wal-dir").is_none(),
            "{name} has a --data-dir with a variable in it, or a --wal-dir"
        );
        let located = self.locate(&path).and_then(|(volume, folder)| {
            Some(DataPath { claim: volume.persistent_volume_claim.as_ref()?.claim_name.clone(), folder })
        });
        located.with_context(|| {
            format!("{name} keeps its data on no persistent volume: restore a snapshot into a new cluster instead")
        })
    }

    /// The Secret that a file is mounted from, and its key.
    pub fn secret_at(&self, path: &str) -> Result<(String, String)> {
        let found = self.locate(path).and_then(|(volume, file)| {
            let secret = volume.secret.as_ref()?;
            let renamed = secret.items.iter().flatten().find(|item| item.path == file);
            Some((secret.secret_name.clone()?, renamed.map_or(file, |item| item.key.clone())))
        });
        found.with_context(|| format!("{path} in {} is not mounted from a Secret", self.pod.name_any()))
    }

    /// Any command in a stop hook may remove the member, as that of older Bitnami charts does.
    pub fn leaves_on_stop(&self) -> bool {
        let command =
            self.container.lifecycle.as_ref().and_then(|it| it.pre_stop.as_ref()?.exec.as_ref()?.command.as_ref());
        command.is_some_and(|words| words.first().is_some_and(|program| !program.ends_with("sleep")))
    }
}
