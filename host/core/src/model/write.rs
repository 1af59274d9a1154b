//! Every change that the operator can make.
//!
//! A write is the whole request: whoever carries it out looks nothing up and chooses nothing. Certificates and
//! passwords are named by ID, and stand for the very bytes that were observed.

use super::{
    Account, AgentOrder, AgentTask, Aliases, Artifact, AuthRequest, AuthorityName, AuthorityOrder, Boot, Budget,
    CertManagerCertificate, CertManagerOrder, ConfigMap, DataPath, Fields, Incarnation, Ingress, InstallOrder, Kind,
    Ledger, Location, Memo, Metadata, MetadataPatch, Object, Placement, Published, Reference, Request, Routing,
    SecretTarget, Service, SettingsPatch, SourceObject, Stamp, Storage, Template, TemplateHash, Usage, UserRequest,
    UserSecretOrder, keys,
};
use crate::Pairs;
use crate::words::words;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub enum Write {
    /// Stores the ledger and the finalizer on the EtcdCluster.
    StoreLedger {
        cluster: Object,
        ledger: Box<Ledger>,
    },
    /// Drops the operator's finalizer from the EtcdCluster.
    ReleaseCluster(Object),
    /// Drops the operator's finalizer from an EtcdMember.
    ReleaseMember(Object),

    CreateConfigMap {
        name: String,
        metadata: Metadata,
        boot: Boot,
        ledger: Option<Arc<str>>,
    },
    UpdateConfigMap {
        existing: ConfigMap,
        boot: Boot,
        ledger: Option<Arc<str>>,
    },
    /// Makes the ConfigMap, a Service or the disruption budget the cluster's again, with no policy asked.
    TakeBack {
        object: Object,
        owner: Reference,
        marks: Marks,
    },
    CreateMember {
        name: String,
        metadata: Metadata,
        claim: String,
    },
    CreateVolume {
        member: String,
        metadata: Metadata,
        storage: Storage,
    },
    /// Asks the API server whether it would take this Pod. `replaces` is the usage of one that has its name now.
    TryPod {
        order: Box<PodOrder>,
        replaces: Option<Usage>,
    },
    CreatePod(Box<PodOrder>),
    /// Makes `owner` the object's, and marks the object as this incarnation's.
    Adopt {
        object: Object,
        owner: Reference,
        marks: Marks,
    },
    /// Drops the object's controller reference, and no other.
    Disown(Object),
    /// Puts a Pod behind the client Service.
    Serve(Object),
    GrowVolume {
        volume: Object,
        bytes: u64,
    },
    StoreMemo {
        volume: Object,
        memo: Memo,
    },
    /// Marks a volume of an earlier incarnation.
    Supersede {
        volume: Object,
        by: Incarnation,
    },
    /// Changes labels and annotations.
    Relabel {
        object: Object,
        patch: MetadataPatch,
    },
    /// Deletes a member's Pod, if the API server finds that the disruption budget allows it.
    Evict(Object),
    /// Deletes a member's Pod, volume or EtcdMember.
    Delete {
        object: Object,
        force: bool,
    },

    /// `inherited` is the rest of its spec, if it was the source's.
    CreateService {
        name: String,
        metadata: Metadata,
        routing: Routing,
        inherited: Option<serde_json::Value>,
        fields: Fields,
    },
    UpdateService {
        existing: Service,
        routing: Routing,
    },
    CreateBudget {
        name: String,
        metadata: Metadata,
        selector: Pairs,
        min_available: usize,
    },
    UpdateBudget {
        existing: Budget,
        selector: Pairs,
        min_available: usize,
    },
    /// Gives the client Service or the disruption budget the spec's settings.
    Configure {
        object: Object,
        patch: SettingsPatch,
    },
    /// Creates an EndpointSlice, or replaces the `existing` one.
    StoreAliases {
        name: String,
        existing: Option<Object>,
        metadata: Metadata,
        aliases: Aliases,
    },
    StoreNetworkPolicy {
        name: String,
        existing: Option<Object>,
        metadata: Metadata,
        ingress: Ingress,
    },
    /// Deletes an EndpointSlice, the NetworkPolicy or the disruption budget.
    DeleteUnwanted(Object),

    StoreAuthorities {
        secret: SecretTarget,
        authorities: BTreeMap<AuthorityName, AuthorityOrder>,
    },
    Install {
        secret: SecretTarget,
        order: InstallOrder,
    },
    Publish {
        secret: SecretTarget,
        content: Published,
    },
    /// Creates or corrects a Certificate of cert-manager's.
    OrderCertificate {
        name: String,
        owner: Reference,
        order: CertManagerOrder,
    },
    /// Has cert-manager issue it again now.
    RenewCertificate {
        certificate: Box<CertManagerCertificate>,
        at: crate::Timestamp,
    },
    /// cert-manager can be set to make a Certificate its Secret's owner. With `keep_secret`, the Secret stays even so.
    DeleteCertificate {
        certificate: Box<CertManagerCertificate>,
        keep_secret: bool,
    },

    /// Creates an EtcdSnapshot. It has no owner, since a backup must outlive its cluster.
    CreateSnapshot {
        name: String,
        metadata: Metadata,
        destination: Location,
    },
    /// Deletes an EtcdSnapshot, and leaves its file.
    DeleteSnapshot(Object),
    /// Keeps what is known of an EtcdSnapshot's file in an annotation.
    RecordSnapshot {
        snapshot: Object,
        artifact: Artifact,
        destination: Location,
    },
    StartAgent {
        agent: Box<AgentOrder>,
        task: AgentTask,
    },
    /// Asks the API server whether it would take this Pod. `replaces` is the usage of one that makes way for it.
    TryAgent {
        agent: Box<AgentOrder>,
        task: AgentTask,
        replaces: Option<Usage>,
    },
    /// Has the kubelet stop what still runs in the Pod, which stays, with its result.
    StopAgent(Object),
    DeleteAgent {
        pod: Object,
        force: bool,
    },

    /// Leaves one of the source's own objects with just these finalizers.
    ReleaseSourceObject {
        object: SourceObject,
        finalizers: Vec<String>,
    },
    /// Deletes one of the source's own objects, and none of its dependents.
    DeleteSourceObject(SourceObject),

    /// A request to the member `via`, and to no other.
    Etcd {
        via: String,
        request: Request,
    },
    EtcdAuth {
        via: String,
        request: AuthRequest,
    },
    EtcdUser {
        via: String,
        account: Account,
        request: UserRequest,
    },
    /// The only write that may be in another namespace than the cluster's.
    StoreUserSecret {
        namespace: String,
        secret: SecretTarget,
        order: Box<UserSecretOrder>,
    },
}

/// All that a member's Pod is rendered from.
#[derive(Clone, Debug, PartialEq)]
pub struct PodOrder {
    pub member: String,
    /// Its EtcdMember, or while there is none to be had, its cluster.
    pub owner: Option<Reference>,
    pub stamp: Stamp,
    pub hash: TemplateHash,
    pub template: Template,
    pub serving: bool,
    /// Its name in DNS.
    pub host: String,
    pub data: DataPath,
    pub placement: Placement,
}

/// What adoption records on an object.
#[derive(Clone, Debug, PartialEq)]
pub struct Marks {
    /// The labels that say which cluster and incarnation it is of.
    pub labels: Pairs,
    /// For a Pod that does not say so itself: the template that describes it.
    pub template: Option<TemplateHash>,
    /// For a volume: nothing proves that it was made for this cluster.
    pub borrowed: bool,
}

/// Why a write did not succeed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum WriteError {
    /// The world has moved on since it was observed. Not a fault: observe again.
    #[error("it was overtaken by another change")]
    Overtaken,
    /// The API server will not take this as it is.
    #[error("{0}")]
    Rejected(String),
    /// Anything else. The write may or may not have happened.
    #[error("{0}")]
    Failed(String),
}

words!(
    /// The kinds of write, to count them by.
    WriteKind {
        StoreLedger = "store-ledger",
        ReleaseCluster = "release-cluster",
        ReleaseMember = "release-member",
        CreateConfigMap = "create-config-map",
        UpdateConfigMap = "update-config-map",
        TakeBack = "take-back",
        CreateMember = "create-member",
        CreateVolume = "create-volume",
        TryPod = "try-pod",
        CreatePod = "create-pod",
        Adopt = "adopt",
        Disown = "disown",
        Serve = "serve",
        GrowVolume = "grow-volume",
        StoreMemo = "store-memo",
        Supersede = "supersede",
        Relabel = "relabel",
        Evict = "evict",
        Delete = "delete",
        CreateService = "create-service",
        UpdateService = "update-service",
        CreateBudget = "create-budget",
        UpdateBudget = "update-budget",
        Configure = "configure",
        StoreAliases = "store-aliases",
        StoreNetworkPolicy = "store-network-policy",
        DeleteUnwanted = "delete-unwanted",
        StoreAuthorities = "store-authorities",
        Install = "install",
        Publish = "publish",
        OrderCertificate = "order-certificate",
        RenewCertificate = "renew-certificate",
        DeleteCertificate = "delete-certificate",
        CreateSnapshot = "create-snapshot",
        DeleteSnapshot = "delete-snapshot",
        StartSave = "start-save",
        StartPrune = "start-prune",
        StartRestore = "start-restore",
        StartShipper = "start-shipper",
        StartCheck = "start-check",
        StartRehearsal = "start-rehearsal",
        TryAgent = "try-agent",
        RecordSnapshot = "record-snapshot",
        StopAgent = "stop-agent",
        DeleteAgent = "delete-agent",
        ReleaseSourceObject = "release-source-object",
        DeleteSourceObject = "delete-source-object",
        AddLearner = "add-learner",
        Promote = "promote",
        Remove = "remove",
        MoveLeader = "move-leader",
        EnableDowngrade = "enable-downgrade",
        CancelDowngrade = "cancel-downgrade",
        UpdatePeer = "update-peer",
        Defragment = "defragment",
        Compact = "compact",
        Disarm = "disarm",
        EnableAuth = "enable-auth",
        DisableAuth = "disable-auth",
        ChangeUser = "change-user",
        StoreUserSecret = "store-user-secret",
    }
);

impl Write {
    pub(crate) fn delete(object: &Object) -> Self {
        Self::Delete { object: object.clone(), force: false }
    }

    pub fn kind(&self) -> WriteKind {
        match self {
            Self::StoreLedger { .. } => WriteKind::StoreLedger,
            Self::ReleaseCluster(_) => WriteKind::ReleaseCluster,
            Self::ReleaseMember(_) => WriteKind::ReleaseMember,
            Self::CreateConfigMap { .. } => WriteKind::CreateConfigMap,
            Self::UpdateConfigMap { .. } => WriteKind::UpdateConfigMap,
            Self::TakeBack { .. } => WriteKind::TakeBack,
            Self::CreateMember { .. } => WriteKind::CreateMember,
            Self::CreateVolume { .. } => WriteKind::CreateVolume,
            Self::TryPod { .. } => WriteKind::TryPod,
            Self::CreatePod(_) => WriteKind::CreatePod,
            Self::Adopt { .. } => WriteKind::Adopt,
            Self::Disown(_) => WriteKind::Disown,
            Self::Serve(_) => WriteKind::Serve,
            Self::GrowVolume { .. } => WriteKind::GrowVolume,
            Self::StoreMemo { .. } => WriteKind::StoreMemo,
            Self::Supersede { .. } => WriteKind::Supersede,
            Self::Relabel { .. } => WriteKind::Relabel,
            Self::Evict(_) => WriteKind::Evict,
            Self::Delete { .. } => WriteKind::Delete,
            Self::CreateService { .. } => WriteKind::CreateService,
            Self::UpdateService { .. } => WriteKind::UpdateService,
            Self::CreateBudget { .. } => WriteKind::CreateBudget,
            Self::UpdateBudget { .. } => WriteKind::UpdateBudget,
            Self::Configure { .. } => WriteKind::Configure,
            Self::StoreAliases { .. } => WriteKind::StoreAliases,
            Self::StoreNetworkPolicy { .. } => WriteKind::StoreNetworkPolicy,
            Self::DeleteUnwanted(_) => WriteKind::DeleteUnwanted,
            Self::StoreAuthorities { .. } => WriteKind::StoreAuthorities,
            Self::Install { .. } => WriteKind::Install,
            Self::Publish { .. } => WriteKind::Publish,
            Self::OrderCertificate { .. } => WriteKind::OrderCertificate,
            Self::RenewCertificate { .. } => WriteKind::RenewCertificate,
            Self::DeleteCertificate { .. } => WriteKind::DeleteCertificate,
            Self::CreateSnapshot { .. } => WriteKind::CreateSnapshot,
            Self::DeleteSnapshot(_) => WriteKind::DeleteSnapshot,
            Self::RecordSnapshot { .. } => WriteKind::RecordSnapshot,
            Self::StartAgent { task, .. } => match task {
                AgentTask::Save { .. } => WriteKind::StartSave,
                AgentTask::Ship { .. } => WriteKind::StartShipper,
                AgentTask::Prune { .. } => WriteKind::StartPrune,
                AgentTask::Check(_) => WriteKind::StartCheck,
                AgentTask::Rehearse(_) => WriteKind::StartRehearsal,
                AgentTask::Restore { .. } => WriteKind::StartRestore,
            },
            Self::TryAgent { .. } => WriteKind::TryAgent,
            Self::StopAgent(_) => WriteKind::StopAgent,
            Self::DeleteAgent { .. } => WriteKind::DeleteAgent,
            Self::ReleaseSourceObject { .. } => WriteKind::ReleaseSourceObject,
            Self::DeleteSourceObject(_) => WriteKind::DeleteSourceObject,
            Self::Etcd { request, .. } => match request {
                Request::AddLearner { .. } => WriteKind::AddLearner,
                Request::Promote(_) => WriteKind::Promote,
                Request::Remove(_) => WriteKind::Remove,
                Request::MoveLeader(_) => WriteKind::MoveLeader,
                Request::EnableDowngrade { .. } => WriteKind::EnableDowngrade,
                Request::CancelDowngrade => WriteKind::CancelDowngrade,
                Request::UpdatePeer { .. } => WriteKind::UpdatePeer,
                Request::Defragment => WriteKind::Defragment,
                Request::Compact { .. } => WriteKind::Compact,
                Request::Disarm { .. } => WriteKind::Disarm,
            },
            Self::EtcdAuth { request: AuthRequest::Enable(_), .. } => WriteKind::EnableAuth,
            Self::EtcdAuth { request: AuthRequest::Disable, .. } => WriteKind::DisableAuth,
            Self::EtcdUser { .. } => WriteKind::ChangeUser,
            Self::StoreUserSecret { .. } => WriteKind::StoreUserSecret,
        }
    }
}

impl PodOrder {
    pub fn metadata(&self) -> Metadata {
        let mut metadata = self.stamp.pod_metadata(&self.member, self.owner.clone());
        // The cluster only keeps it from outliving it. The place of the controller stays free for the EtcdMember.
        let cluster = metadata.controller.take_if(|owner| owner.kind == Kind::Cluster.as_str());
        if let Some(Reference { kind, name, uid }) = cluster {
            let owner = serde_json::json!({"apiVersion": keys::API_VERSION, "kind": kind, "name": name, "uid": uid});
            metadata.other_owners.push(owner);
        }
        metadata.annotations.insert(keys::TEMPLATE.into(), self.hash.to_string());
        let security = self.template.security();
        if !security.is_plain() {
            metadata.annotations.insert(keys::SECURITY.into(), serde_json::json!(security).to_string());
        }
        if self.serving {
            metadata.labels.insert(keys::ROLE.into(), keys::VOTER.into());
        }
        metadata
    }
}
