//! The actuator: the only code that changes Kubernetes or etcd, status, events and the Lease aside.
//!
//! It takes the guard's permit and makes that write. It has no caches and no observation, so it can look nothing up.
//! `clippy.toml` forbids the methods that write in the rest of this crate, and only the agent's Pods reach a store.

#![expect(clippy::disallowed_methods, reason = "this is the actuator")]

mod requests;

use crate::dialer::Dialer;
use k8s_openapi::api::core::v1::Pod;
use quorate_core::Pairs;
use quorate_core::guard::Permit;
use quorate_core::model::{
    AgentOrder, AgentTask, AuthRequest, MetadataPatch, Names, Object, PodOrder, SecretTarget, Usage, Write, WriteError,
};
use quorate_etcd::Connection;
use quorate_manifests::render;
use quorate_pki::Keyring;
use requests::{Requests, Written, failed};

pub struct Actuator<'a> {
    pub client: &'a kube::Client,
    pub names: &'a Names,
    pub dialer: &'a Dialer,
    /// The bytes that the write's fingerprints and password IDs stand for.
    pub keyring: &'a Keyring,
}

impl Actuator<'_> {
    pub async fn write(&self, permit: Permit<'_>) -> Written {
        let names = self.names;
        let api = self.api();
        match permit.write() {
            Write::StoreLedger { cluster, ledger } => {
                self.patch_metadata(cluster, &MetadataPatch::store_ledger(cluster, ledger).map_err(failed)?).await
            }
            Write::ReleaseCluster(object) | Write::ReleaseMember(object) => {
                self.patch_metadata(object, &MetadataPatch::release(object)).await
            }

            Write::CreateConfigMap { name, metadata, boot, ledger } => {
                api.create(render::config_map(name, metadata, boot, ledger.as_deref())).await
            }
            Write::UpdateConfigMap { existing, boot, ledger } => {
                api.patch(&existing.object, render::boot_patch(existing, boot, ledger.as_deref())).await
            }
            Write::CreateMember { name, metadata, claim } => {
                api.create(render::member(names, name, metadata, claim)).await
            }
            Write::CreateVolume { member, metadata, storage } => {
                api.create(render::volume(member, metadata, storage)).await
            }
            Write::TryPod { order, replaces } => try_pod(self.client, names, order, replaces.as_ref()).await,
            Write::CreatePod(order) => api.create_pod(render::pod(names, order).map_err(rejected)?).await,
            Write::Adopt { object, owner, marks } | Write::TakeBack { object, owner, marks } => {
                self.patch_metadata(object, &MetadataPatch::adopt(object, owner, marks)).await
            }
            Write::Disown(object) => self.patch_metadata(object, &MetadataPatch::disown(object)).await,
            Write::Serve(pod) => self.patch_metadata(pod, &MetadataPatch::serve()).await,
            Write::GrowVolume { volume, bytes } => api.patch(volume, render::size_patch(*bytes)).await,
            Write::StoreMemo { volume, memo } => self.patch_metadata(volume, &MetadataPatch::store_memo(memo)).await,
            Write::Supersede { volume, by } => self.patch_metadata(volume, &MetadataPatch::supersede(by)).await,
            Write::Relabel { object, patch } => self.patch_metadata(object, patch).await,
            Write::Evict(pod) => api.evict(pod).await,
            Write::Delete { object, force } => api.delete(object, *force).await,

            Write::CreateService { name, metadata, routing, inherited, fields } => {
                let service = render::service(name, metadata, routing, inherited.as_ref()).map_err(failed)?;
                api.create(render::with_fields(service, fields).map_err(failed)?).await
            }
            Write::UpdateService { existing, routing } => {
                api.patch(&existing.object, render::routing_patch(existing, routing)).await
            }
            Write::CreateBudget { name, metadata, selector, min_available } => {
                api.create(render::budget(name, metadata, selector, *min_available)).await
            }
            Write::UpdateBudget { existing, selector, min_available } => {
                api.patch(&existing.object, render::budget_patch(existing, selector, *min_available)).await
            }
            Write::Configure { object, patch } => api.patch(object, render::settings_patch(patch)).await,
            Write::StoreAliases { name, existing, metadata, aliases } => {
                api.store(render::alias_slice(name, existing.as_ref(), metadata, aliases)).await
            }
            Write::StoreNetworkPolicy { name, existing, metadata, ingress } => {
                api.store(render::network_policy(name, existing.as_ref(), metadata, ingress).map_err(failed)?).await
            }
            Write::DeleteUnwanted(object) => api.delete(object, false).await,

            Write::StoreAuthorities { secret, authorities } => {
                self.store_secret(secret, self.keyring.write_authorities(authorities)).await
            }
            Write::Install { secret, order } => self.store_secret(secret, self.keyring.write_installed(order)).await,
            Write::Publish { secret, content } => {
                self.store_secret(secret, self.keyring.write_published(content)).await
            }
            Write::OrderCertificate { name, owner, order } => {
                api.apply_certificate(render::cert_manager_certificate(name, owner, order)).await
            }
            Write::RenewCertificate { certificate, at } => {
                api.patch_certificate_status(&certificate.name, render::renewal_patch(certificate, *at)).await
            }
            Write::DeleteCertificate { certificate, keep_secret } => {
                api.delete_certificate(certificate, *keep_secret).await
            }

            Write::CreateSnapshot { name, metadata, destination } => {
                api.create(render::snapshot(names, name, metadata, destination).map_err(failed)?).await
            }
            Write::DeleteSnapshot(snapshot) => api.delete(snapshot, false).await,
            Write::RecordSnapshot { snapshot, artifact, destination } => {
                api.patch(snapshot, render::artifact_patch(snapshot, artifact, destination).map_err(failed)?).await
            }
            Write::StartAgent { agent, task } => api.create_pod(self.agent_pod(agent, task)?).await,
            Write::TryAgent { agent, task, replaces } => {
                api.try_pod(self.agent_pod(agent, task)?, replaces.as_ref()).await
            }
            Write::StopAgent(pod) => api.patch(pod, render::stop_patch()).await,
            Write::DeleteAgent { pod, force } => api.delete(pod, *force).await,

            Write::ReleaseSourceObject { object, finalizers } => api.release_source_object(object, finalizers).await,
            Write::DeleteSourceObject(object) => api.delete_source_object(object).await,

            Write::Etcd { via, request } => self.member(via)?.request(request).await.map_err(failed),
            Write::EtcdAuth { via, request: AuthRequest::Enable(password) } => {
                let password = self.keyring.password(*password).map_err(failed)?;
                self.member(via)?.enable_auth(password).await.map_err(failed)
            }
            Write::EtcdAuth { via, request: AuthRequest::Disable } => {
                self.member(via)?.disable_auth().await.map_err(failed)
            }
            Write::EtcdUser { via, account, request } => {
                let member = self.member(via)?;
                let password = match request.password() {
                    Some(id) => self.keyring.password(id).map_err(failed)?,
                    None => "",
                };
                member.change_user(account, request, password).await.map_err(failed)
            }
            Write::StoreUserSecret { namespace, secret, order } => {
                let data = self.keyring.write_user(order).map_err(failed)?;
                Requests { namespace, ..api }.store(render::secret(secret, data)).await
            }
        }
    }

    fn api(&self) -> Requests<'_> {
        Requests { client: self.client, namespace: &self.names.namespace }
    }

    async fn patch_metadata(&self, object: &Object, patch: &MetadataPatch) -> Written {
        self.api().patch(object, render::metadata_patch(patch)).await
    }

    /// One that cannot be rendered has settings that the user must change.
    fn agent_pod(&self, agent: &AgentOrder, task: &AgentTask) -> Result<Pod, WriteError> {
        render::agent_pod(self.names, agent, task).map_err(rejected)
    }

    async fn store_secret(&self, target: &SecretTarget, data: Result<Pairs, String>) -> Written {
        self.api().store(render::secret(target, data.map_err(failed)?)).await
    }

    fn member(&self, name: &str) -> Result<&Connection, WriteError> {
        self.dialer.connection(name).ok_or_else(|| failed(format!("{name} is not reachable")))
    }
}

/// A dry run changes nothing, and so takes no permit.
pub async fn try_pod(client: &kube::Client, names: &Names, order: &PodOrder, replaces: Option<&Usage>) -> Written {
    let pod = render::pod(names, order).map_err(rejected)?;
    Requests { client, namespace: &names.namespace }.try_pod(pod, replaces).await
}

/// A Pod that cannot be rendered now never will be.
fn rejected(why: serde_json::Error) -> WriteError {
    WriteError::Rejected(why.to_string())
}
