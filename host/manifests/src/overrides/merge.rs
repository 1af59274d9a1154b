//! Merging a template into a member's Pod, and the part of it that the agent's Pods inherit.

use super::Overrides;
use crate::CONTAINER;
use k8s_openapi::DeepMerge;
use k8s_openapi::api::core::v1::{Container, Pod, PodSpec};
use quorate_core::Pairs;
use quorate_core::model::Names;

impl Overrides {
    /// As a strategic merge patch does: a list that has a key is merged by it, and any other is replaced.
    pub fn merge_into_member(mut self, names: &Names, pod: &mut Pod) -> Result<(), String> {
        self.check_claims(names)?;
        let spec = pod.spec.get_or_insert_default();
        let is_etcd = |container: &&mut Container| container.name == CONTAINER;
        if let Some(given) = self.spec.containers.iter_mut().find(is_etcd)
            && let Some(rendered) = spec.containers.iter_mut().find(is_etcd)
        {
            prepare(rendered, given);
        }
        spec.merge_from(self.spec);
        // The operator's own keys win.
        add_missing(pod.metadata.labels.get_or_insert_default(), self.metadata.labels);
        add_missing(pod.metadata.annotations.get_or_insert_default(), self.metadata.annotations);
        Ok(())
    }

    /// What decides whether a Pod is admitted, where it runs, and whether it can reach the members and read their data.
    pub fn merge_into_agent(&self, spec: &mut PodSpec) {
        let given = &self.spec;
        spec.merge_from(PodSpec {
            scheduler_name: given.scheduler_name.clone(),
            runtime_class_name: given.runtime_class_name.clone(),
            service_account_name: given.service_account_name.clone().or(given.service_account.clone()),
            security_context: given.security_context.clone(),
            host_users: given.host_users,
            dns_policy: given.dns_policy.clone(),
            dns_config: given.dns_config.clone(),
            host_aliases: given.host_aliases.clone(),
            ..PodSpec::default()
        });
        let Some(etcd) = self.etcd() else { return };
        for container in spec.init_containers.iter_mut().flatten().chain(&mut spec.containers) {
            container.image_pull_policy.clone_from(&etcd.image_pull_policy);
            container.security_context.merge_from(etcd.security_context.clone());
        }
    }

    /// Every member would mount that one's volume, and keep it from being deleted.
    fn check_claims(&self, names: &Names) -> Result<(), String> {
        for volume in self.spec.volumes.iter().flatten() {
            let Some(claim) = volume.persistent_volume_claim.as_ref().map(|source| &source.claim_name) else {
                continue;
            };
            let member = claim.strip_prefix(&Names::volume(""));
            if member.is_some_and(|member| names.number(member).is_some()) {
                return Err(format!(
                    "podTemplate.spec.volumes: {claim} is one member's claim: mount the volume named data instead"
                ));
            }
        }
        Ok(())
    }
}

fn add_missing(pairs: &mut Pairs, given: Pairs) {
    for (key, value) in given {
        pairs.entry(key).or_insert(value);
    }
}

/// Sees to the two things that [`DeepMerge`] would get wrong.
fn prepare(rendered: &mut Container, given: &mut Container) {
    // It would leave a variable with both a value and a source, and ahead of those that it refers to.
    if let Some(variables) = &mut rendered.env {
        variables.retain(|variable| given.env.iter().flatten().all(|other| other.name != variable.name));
    }
    // It would take a handler with no port to have port 0. Any that has passed the checks is the operator's own.
    for probe in [&mut given.startup_probe, &mut given.liveness_probe, &mut given.readiness_probe].into_iter().flatten()
    {
        probe.http_get = None;
    }
}
