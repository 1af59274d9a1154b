//! What the API server and etcd do with each of the operator's writes.

use super::{Flaw, World};
use quorate_core::model::{
    AliasSlice, Budget, ConfigMap, Credentials, Family, Kind, Metadata, MetadataPatch, Names, NetworkPolicy, Object,
    Phase, Pod, PodOrder, SecretTarget, Service, Storage, Usage, Volume, Write, WriteError,
};

/// Seconds from a Pod's creation to the start of its container.
const POD_START: u64 = 2;

type Written = Result<(), WriteError>;

/// The existing object that a write changes. The write is conditional on its UID and version.
pub fn target(write: &Write) -> Option<&Object> {
    match write {
        Write::StoreLedger { cluster: object, .. }
        | Write::ReleaseCluster(object)
        | Write::ReleaseMember(object)
        | Write::UpdateConfigMap { existing: ConfigMap { object, .. }, .. }
        | Write::Adopt { object, .. }
        | Write::TakeBack { object, .. }
        | Write::Supersede { volume: object, .. }
        | Write::Disown(object)
        | Write::Serve(object)
        | Write::GrowVolume { volume: object, .. }
        | Write::StoreMemo { volume: object, .. }
        | Write::Relabel { object, .. }
        | Write::Evict(object)
        | Write::Delete { object, .. }
        | Write::UpdateService { existing: Service { object, .. }, .. }
        | Write::UpdateBudget { existing: Budget { object, .. }, .. }
        | Write::Configure { object, .. }
        | Write::DeleteUnwanted(object)
        | Write::DeleteSnapshot(object)
        | Write::StopAgent(object)
        | Write::RecordSnapshot { snapshot: object, .. }
        | Write::DeleteAgent { pod: object, .. } => Some(object),
        Write::StoreAuthorities { secret, .. } | Write::Install { secret, .. } | Write::Publish { secret, .. } => {
            secret.existing.as_ref()
        }
        Write::StoreAliases { existing, .. } | Write::StoreNetworkPolicy { existing, .. } => existing.as_ref(),
        Write::CreateConfigMap { .. }
        | Write::CreateMember { .. }
        | Write::CreateVolume { .. }
        | Write::TryPod { .. }
        | Write::CreatePod(_)
        | Write::CreateService { .. }
        | Write::CreateBudget { .. }
        | Write::OrderCertificate { .. }
        | Write::RenewCertificate { .. }
        | Write::DeleteCertificate { .. }
        | Write::CreateSnapshot { .. }
        | Write::StartAgent { .. }
        | Write::TryAgent { .. }
        | Write::ReleaseSourceObject { .. }
        | Write::DeleteSourceObject(_)
        | Write::Etcd { .. }
        | Write::EtcdAuth { .. }
        | Write::EtcdUser { .. }
        | Write::StoreUserSecret { .. } => None,
    }
}

impl World {
    /// `credentials` are those that the operator has read, and dials etcd with.
    pub fn apply(&mut self, write: &Write, credentials: &Credentials) -> Written {
        if let Some(target) = target(write) {
            self.require_unchanged(target)?;
        }
        match write {
            Write::StoreLedger { cluster, ledger } => self.store_ledger(cluster, ledger)?,
            Write::ReleaseCluster(object) | Write::ReleaseMember(object) => {
                self.patch(object, &MetadataPatch::release(object));
            }

            Write::CreateConfigMap { name, metadata, boot, ledger } => {
                let object = self.create(Kind::ConfigMap, name, metadata)?;
                self.api.config_map = Some(ConfigMap { object, boot: boot.clone(), ledger: ledger.clone() });
            }
            Write::UpdateConfigMap { existing, boot, ledger } => {
                self.api.config_map = Some(ConfigMap {
                    object: self.update(&existing.object)?,
                    boot: boot.clone(),
                    ledger: ledger.clone(),
                });
            }
            Write::CreateMember { name, metadata, .. } => {
                let object = self.create(Kind::Member, name, metadata)?;
                self.api.members.insert(name.clone(), object);
            }
            Write::CreateVolume { member, metadata, storage } => self.create_volume(member, metadata, storage)?,
            Write::TryPod { order, .. } => self.admit(order)?,
            Write::CreatePod(order) => self.create_pod(order)?,
            Write::Adopt { object, owner, marks } | Write::TakeBack { object, owner, marks } => {
                self.patch(object, &MetadataPatch::adopt(object, owner, marks))
            }
            Write::Disown(object) => self.patch(object, &MetadataPatch::disown(object)),
            Write::Serve(pod) => self.patch(pod, &MetadataPatch::serve()),
            Write::GrowVolume { volume, bytes } => {
                self.update(volume)?;
                self.api.volumes.entry(volume.name.clone()).and_modify(|volume| volume.requested = *bytes);
            }
            Write::StoreMemo { volume, memo } => self.patch(volume, &MetadataPatch::store_memo(memo)),
            Write::Supersede { volume, by } => self.patch(volume, &MetadataPatch::supersede(by)),
            Write::Relabel { object, patch } => self.patch(object, patch),
            Write::StopAgent(pod) => self.stop_agent(&pod.name),
            Write::Evict(pod) => self.evict(&pod.name)?,
            Write::Delete { object, force: true } if object.kind == Kind::Pod => self.end_pod(&object.name),
            Write::Delete { object, .. } | Write::DeleteSnapshot(object) | Write::DeleteAgent { pod: object, .. } => {
                self.delete(object.kind, &object.name);
            }

            Write::CreateService { name, metadata, routing, fields, .. } => {
                self.create_service(name, metadata, routing, fields)?
            }
            Write::UpdateService { existing, routing } => self.reroute(existing, routing)?,
            Write::CreateBudget { name, metadata, selector, min_available } => {
                let object = self.create(Kind::Budget, name, metadata)?;
                self.store_budget(object, selector, *min_available);
            }
            Write::UpdateBudget { existing, selector, min_available } => {
                let object = self.update(&existing.object)?;
                self.store_budget(object, selector, *min_available);
            }
            Write::Configure { object, patch } => self.configure(object, patch)?,
            Write::StoreAliases { name, existing, metadata, aliases } => {
                let object = self.store(Kind::EndpointSlice, name, existing.as_ref(), metadata)?;
                self.api
                    .alias_slices
                    .insert(Family::of(aliases.address), AliasSlice { object, aliases: Some(aliases.clone()) });
            }
            Write::StoreNetworkPolicy { name, existing, metadata, ingress } => {
                let object = self.store(Kind::NetworkPolicy, name, existing.as_ref(), metadata)?;
                self.api.network_policy = Some(NetworkPolicy { object, ingress: Some(ingress.clone()) });
            }
            Write::DeleteUnwanted(object) => _ = self.delete(object.kind, &object.name),

            Write::StoreAuthorities { secret, authorities } => {
                self.api.credentials.authorities.object = Some(self.write_secret(secret)?);
                self.api.credentials.authorities.content = self.certificates.make_authorities(authorities);
            }
            Write::Install { secret, order } => {
                self.api.credentials.installed.object = Some(self.write_secret(secret)?);
                self.api.credentials.installed.content = self.certificates.make_installed(order);
            }
            Write::Publish { secret, content } => {
                self.api.credentials.published.object = Some(self.write_secret(secret)?);
                self.api.credentials.published.content = Some(content.clone());
            }
            Write::OrderCertificate { name, owner, order } => self.order_certificate(name, Some(owner), order),
            Write::RenewCertificate { certificate, .. } => self.renew_certificate(certificate)?,
            Write::DeleteCertificate { certificate, .. } => self.delete_certificate(certificate)?,

            Write::CreateSnapshot { name, metadata, destination } => {
                self.create_snapshot(name, metadata, Some(destination.clone()))?;
            }
            Write::RecordSnapshot { snapshot, artifact, destination } => {
                self.record_snapshot(&snapshot.name, artifact, destination);
            }
            Write::StartAgent { agent, task } => self.start_agent(agent, task)?,
            Write::TryAgent { .. } => self.agents.admit()?,

            Write::ReleaseSourceObject { object, finalizers } => {
                self.update_source_object(object)?.finalizers.clone_from(finalizers);
            }
            Write::DeleteSourceObject(object) => self.delete_source_object(object)?,

            Write::Etcd { via, request } => self.request(via, credentials, request).map_err(failed)?,
            Write::EtcdAuth { via, request } => self.set_password(via, credentials, *request).map_err(failed)?,
            Write::EtcdUser { via, account, request } => {
                self.change_user(via, credentials, account, request).map_err(failed)?
            }
            Write::StoreUserSecret { secret, order, .. } => self.store_user_secret(secret, order)?,
        }
        Ok(())
    }

    fn require_unchanged(&mut self, observed: &Object) -> Written {
        match self.api.find(observed.kind, &observed.name) {
            Some(present) if present.uid == observed.uid && present.version == observed.version => Ok(()),
            Some(_) | None => Err(WriteError::Overtaken),
        }
    }

    /// An object for the caller to store, unless its name is taken.
    pub(super) fn create(&mut self, kind: Kind, name: &str, metadata: &Metadata) -> Result<Object, WriteError> {
        if self.api.find(kind, name).is_some() {
            return Err(WriteError::Overtaken);
        }
        Ok(self.new_object(kind, name, metadata.clone()))
    }

    /// The object at its next version.
    pub(super) fn update(&mut self, object: &Object) -> Result<Object, WriteError> {
        self.touch(object.kind, &object.name).cloned().ok_or(WriteError::Overtaken)
    }

    fn write_secret(&mut self, secret: &SecretTarget) -> Result<Object, WriteError> {
        self.store(Kind::Secret, &secret.name, secret.existing.as_ref(), &secret.metadata)
    }

    /// For an object that is written whole.
    fn store(
        &mut self,
        kind: Kind,
        name: &str,
        existing: Option<&Object>,
        metadata: &Metadata,
    ) -> Result<Object, WriteError> {
        match existing {
            Some(existing) => Ok(Object { metadata: metadata.clone().into(), ..self.update(existing)? }),
            None => self.create(kind, name, metadata),
        }
    }

    fn create_volume(&mut self, member: &str, metadata: &Metadata, storage: &Storage) -> Written {
        let name = Names::volume(member);
        let volume = Volume {
            object: self.create(Kind::Volume, &name, metadata)?,
            requested: storage.bytes,
            capacity: None,
            class: storage.class.clone(),
            expandable: matches!(storage.class.as_deref(), Some("expandable" | "stuck")),
            resize_pending_since: None,
            node: None,
        };
        self.api.volumes.insert(name, volume);
        self.machine(member).disk = None;
        Ok(())
    }

    fn admit(&self, order: &PodOrder) -> Written {
        if let Some(why) = self.real.as_ref().and_then(|real| real.refusals.get(&order.hash)) {
            return Err(WriteError::Rejected(why.clone()));
        }
        if Flaw::Rejected.is_in(&order.template) {
            Err(WriteError::Rejected("the Pod is invalid".into()))
        } else {
            Ok(())
        }
    }

    fn create_pod(&mut self, order: &PodOrder) -> Written {
        self.admit(order)?;
        let object = self.create(Kind::Pod, &order.member, &order.metadata())?;
        let usage = self.real.as_ref().map(|real| real.usage.clone()).unwrap_or_default();
        self.api.pods.insert(order.member.clone(), Pod { usage, ..unscheduled_pod(object) });
        if order.data.claim != self.claim_of(&order.member) {
            self.violate(format!("{} was given the claim {}", order.member, order.data.claim));
        }
        let due = self.now + POD_START;
        let machine = self.machine(&order.member);
        machine.template = order.template.clone();
        machine.folder = order.data.folder.clone();
        machine.placement = order.placement.clone();
        machine.due = due;
        Ok(())
    }

    fn store_budget(&mut self, object: Object, selector: &quorate_core::Pairs, min_available: usize) {
        let min_available = Some(min_available);
        let fields = self.api.budget.take().map(|budget| budget.fields).unwrap_or_default();
        self.api.budget =
            Some(Budget { object, min_available, selector: selector.clone(), has_other_terms: false, fields });
    }
}

pub(super) fn unscheduled_pod(object: Object) -> Pod {
    Pod {
        object,
        ready: false,
        unready_for: None,
        phase: Phase::Starting,
        is_kept_out_by_volume: false,
        last_exit: None,
        detail: None,
        forced: false,
        node: None,
        usage: Usage::new(),
    }
}

fn failed(why: impl ToString) -> WriteError {
    WriteError::Failed(why.to_string())
}
