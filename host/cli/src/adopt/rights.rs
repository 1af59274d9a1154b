//! Which Deployment is the operator of a kind, by its RBAC. Many may read or edit a resource. Only its operator is
//! given the right to write its status, by a rule that names the API group.

use crate::cluster::failure::{describe, is_forbidden};
use anyhow::{Result, anyhow};
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::rbac::v1::{ClusterRole, ClusterRoleBinding, PolicyRule, Role, RoleBinding, RoleRef, Subject};
use kube::api::ListParams;
use kube::{Api, Client, Resource, ResourceExt};
use quorate_api::cluster::SourceKind;
use quorate_operator::kubernetes::timely;
use serde::de::DeserializeOwned;
use std::fmt::Debug;

pub struct Rights {
    cluster_roles: Vec<ClusterRole>,
    roles: Vec<Role>,
    bindings: Vec<Binding>,
}

/// A RoleBinding, or with no namespace a ClusterRoleBinding.
struct Binding {
    namespace: Option<String>,
    role: RoleRef,
    subjects: Vec<Subject>,
}

impl Rights {
    /// As far as the user may list them.
    pub async fn read(client: &Client) -> Result<Self> {
        let mut bindings = Vec::new();
        for ClusterRoleBinding { role_ref, subjects, .. } in list(client).await? {
            bindings.push(Binding { namespace: None, role: role_ref, subjects: subjects.unwrap_or_default() });
        }
        for RoleBinding { metadata, role_ref, subjects } in list(client).await? {
            let subjects = subjects.unwrap_or_default();
            bindings.push(Binding { namespace: metadata.namespace, role: role_ref, subjects });
        }
        Ok(Self { cluster_roles: list(client).await?, roles: list(client).await?, bindings })
    }

    pub fn let_it_run(&self, deployment: &Deployment, kind: SourceKind) -> bool {
        let (api_version, _) = kind.resource();
        let group = api_version.split('/').next().unwrap_or_default();
        let own_bindings = self.bindings.iter().filter(|binding| binding.is_for(deployment));
        own_bindings.filter_map(|binding| self.rules(binding)).flatten().any(|rule| writes_status(rule, group))
    }

    fn rules(&self, binding: &Binding) -> Option<&Vec<PolicyRule>> {
        let name = &binding.role.name;
        if binding.role.kind == "ClusterRole" {
            return self.cluster_roles.iter().find(|role| role.name_any() == *name)?.rules.as_ref();
        }
        let is_bound = |role: &&Role| role.name_any() == *name && role.namespace() == binding.namespace;
        self.roles.iter().find(is_bound)?.rules.as_ref()
    }
}

impl Binding {
    fn is_for(&self, deployment: &Deployment) -> bool {
        let pod = deployment.spec.as_ref().and_then(|spec| spec.template.spec.as_ref());
        let account = pod.and_then(|pod| pod.service_account_name.as_deref()).unwrap_or("default");
        self.subjects.iter().any(|subject| {
            let namespace = subject.namespace.as_ref().or(self.namespace.as_ref());
            let is_same_namespace = namespace == deployment.metadata.namespace.as_ref();
            subject.kind == "ServiceAccount" && subject.name == account && is_same_namespace
        })
    }
}

fn writes_status(rule: &PolicyRule, group: &str) -> bool {
    let names_group = rule.api_groups.iter().flatten().any(|named| named == group);
    let names_status = rule.resources.iter().flatten().any(|resource| resource == "etcdclusters/status");
    let may_write = rule.verbs.iter().any(|verb| matches!(verb.as_str(), "update" | "patch" | "*"));
    names_group && names_status && may_write
}

async fn list<K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned>(client: &Client) -> Result<Vec<K>> {
    match timely(Api::<K>::all(client.clone()).list(&ListParams::default())).await {
        Ok(listed) => Ok(listed.items),
        Err(error) if is_forbidden(&error) => Ok(Vec::new()),
        Err(error) => Err(anyhow!("look for the old operator's rights: {}", describe(&error))),
    }
}
