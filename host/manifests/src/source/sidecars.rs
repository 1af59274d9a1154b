//! The containers beside etcd, with their volumes.
//!
//! They come from the source's template, never from a Pod: a webhook that injected one there will do so again.

use super::plain_secrets::spells_out_secret;
use super::process::Process;
use crate::render::DATA_VOLUME;
use k8s_openapi::api::core::v1::{Container, PodSpec, Volume};
use quorate_api::pod_template::RESERVED_VOLUMES;
use quorate_core::model::METRICS_PORT;
use std::collections::BTreeSet;

const TERMINATION_LOG: &str = "/dev/termination-log";
const MEMBERSHIP_COMMANDS: [&str; 3] = ["member add", "member remove", "member update"];

#[derive(Default)]
pub struct Sidecars {
    pub containers: Vec<Container>,
    pub init_containers: Vec<Container>,
    pub volumes: Vec<Volume>,
    pub losses: BTreeSet<String>,
}

/// One member's Pod, and the template that it was made from.
struct Origin<'a> {
    process: &'a Process<'a>,
    template: &'a PodSpec,
    /// What the source calls the volume with etcd's data.
    data_volume: Option<&'a str>,
}

pub fn carry(process: &Process, template: &PodSpec) -> Sidecars {
    let origin = Origin { process, template, data_volume: process.data_volume() };
    let mut sidecars = Sidecars::default();
    for running in process.spec.containers.iter().filter(|container| container.name != process.container.name) {
        let carried = sidecars.add(&origin, &running.name, &template.containers, false);
        sidecars.containers.extend(carried);
    }
    let declared = template.init_containers.as_deref().unwrap_or_default();
    for running in process.spec.init_containers.iter().flatten() {
        let runs_before_etcd = running.restart_policy.as_deref() != Some("Always");
        let carried = sidecars.add(&origin, &running.name, declared, runs_before_etcd);
        sidecars.init_containers.extend(carried);
    }
    sidecars
}

impl Sidecars {
    pub fn all(&self) -> impl Iterator<Item = &Container> {
        self.containers.iter().chain(&self.init_containers)
    }

    pub fn mount_data(&self) -> bool {
        self.all().flat_map(mounted_volumes).any(|name| name == DATA_VOLUME)
    }

    /// Records its volumes, or else why it is lost.
    fn add(
        &mut self,
        origin: &Origin,
        name: &str,
        declared: &[Container],
        runs_before_etcd: bool,
    ) -> Option<Container> {
        let Some(container) = declared.iter().find(|container| container.name == name) else {
            self.add_loss(name, "is not in the source's template: a webhook that injected it will do so again");
            return None;
        };
        if let Some(why) = origin.objection(container, runs_before_etcd) {
            self.add_loss(name, why);
            return None;
        }
        for volume in mounted_volumes(container).filter_map(|name| origin.volume(name)) {
            let volume = Volume { name: origin.new_name(&volume.name), ..volume.clone() };
            if volume.name != DATA_VOLUME && !self.volumes.contains(&volume) {
                self.volumes.push(volume);
            }
        }
        Some(origin.adapt(container.clone()))
    }

    fn add_loss(&mut self, container: &str, why: &str) {
        self.losses.insert(format!("the container {container}, which {why}"));
    }
}

fn mounted_volumes(container: &Container) -> impl Iterator<Item = &str> {
    let devices = container.volume_devices.iter().flatten().map(|device| device.name.as_str());
    container.volume_mounts.iter().flatten().map(|mount| mount.name.as_str()).chain(devices)
}

impl Origin<'_> {
    fn volume(&self, name: &str) -> Option<&Volume> {
        self.template.volumes.iter().flatten().find(|volume| volume.name == name)
    }

    fn is_data(&self, volume: &str) -> bool {
        self.data_volume == Some(volume)
    }

    /// Why it would not work, or would do harm, in a Pod of the operator's.
    fn objection(&self, container: &Container, runs_before_etcd: bool) -> Option<&'static str> {
        let words: Vec<_> = container.command.iter().chain(&container.args).flatten().map(String::as_str).collect();
        let script = words.join(" ");
        let mut mounts = container.volume_mounts.iter().flatten();
        let may_write_data = mounts.any(|mount| self.is_data(&mount.name) && mount.read_only != Some(true));
        let runs_etcds_image = container.image == self.process.container.image;
        let changes_membership = MEMBERSHIP_COMMANDS.iter().any(|command| script.contains(command));
        let has_own_claim = mounted_volumes(container).any(|name| !self.is_data(name) && self.volume(name).is_none());
        let mut ports = container.ports.iter().flatten();
        let takes_metrics_port = ports.any(|port| port.container_port == i32::from(METRICS_PORT));
        if runs_before_etcd && (may_write_data || runs_etcds_image) {
            Some("prepares the old etcd or its data: the operator does that, and fsGroup sets the volume's owner")
        } else if changes_membership {
            Some("changes the membership: the operator does that")
        } else if has_own_claim {
            Some("has a claim of its own in each Pod: a member has only one")
        } else if takes_metrics_port {
            Some("listens on the port that etcd's metrics move to")
        } else if self.may_hold_secret(container) {
            Some("may hold a password in plain text: move that to a Secret, and add the container to spec.podTemplate")
        } else {
            None
        }
    }

    fn may_hold_secret(&self, container: &Container) -> bool {
        let known = self.process.setting("root-password");
        // Only a driver's options are free text.
        let mut options = mounted_volumes(container).filter_map(|name| self.volume(name)).flat_map(|volume| {
            let of_csi = volume.csi.iter().flat_map(|csi| csi.volume_attributes.iter().flatten());
            of_csi.chain(volume.flex_volume.iter().flat_map(|flex| flex.options.iter().flatten()))
        });
        // That one names a class, and is how secrets are meant to be mounted.
        let is_secret = |(name, value): (&String, &String)| {
            name != "secretProviderClass" && spells_out_secret(&format!("{name}={value}"), known)
        };
        spells_out_secret(container, known) || options.any(is_secret)
    }

    /// The data volume has the operator's name for it. Any other makes way for the operator's own.
    fn new_name(&self, volume: &str) -> String {
        if self.is_data(volume) {
            DATA_VOLUME.into()
        } else if RESERVED_VOLUMES.contains(&volume) {
            format!("adopted-{volume}")
        } else {
            volume.into()
        }
    }

    fn adapt(&self, mut container: Container) -> Container {
        for mount in container.volume_mounts.iter_mut().flatten() {
            // Only etcd may write to its data.
            if self.is_data(&mount.name) {
                mount.read_only = Some(true);
            }
            mount.name = self.new_name(&mount.name);
        }
        for device in container.volume_devices.iter_mut().flatten() {
            device.name = self.new_name(&device.name);
        }
        self.keep_user(&mut container);
        // The API server wrote these defaults, and will again.
        container.termination_message_path.take_if(|path| path == TERMINATION_LOG);
        container.termination_message_policy.take_if(|policy| policy == "File");
        container.resources.take_if(|resources| *resources == Default::default());
        container
    }

    /// etcd's user becomes the whole Pod's, and unless that is root, the Pod forbids root.
    fn keep_user(&self, container: &mut Container) {
        let pods_user = self.template.security_context.as_ref().and_then(|context| context.run_as_user);
        let mut context = container.security_context.take().unwrap_or_default();
        if pods_user != self.process.user().run_as_user {
            context.run_as_user = context.run_as_user.or(pods_user);
        }
        if context.run_as_user == Some(0) {
            context.run_as_non_root = Some(false);
        }
        if context != Default::default() {
            container.security_context = Some(context);
        }
    }
}
