//! The things that users do with a cluster. Between them they need every kind of write.
//!
//! A campaign plays each with faults between its lines, and a test with a crash at each of its writes.

use quorate_core::model::WriteKind::{self, *};

pub struct Scenario {
    pub name: &'static str,
    pub opening: &'static str,
    /// None of them demands that the cluster converges, so each can follow a fault that has not ended.
    pub events: &'static [&'static str],
    /// The writes that show that it has done what it is named for.
    pub writes: &'static [WriteKind],
    /// Events that a campaign mixes into this scenario alone.
    pub variations: &'static [&'static str],
}

pub const ALL: &[Scenario] = &[
    Scenario {
        name: "form",
        opening: "create",
        events: &["wait"],
        writes: &[StoreLedger, CreateConfigMap, CreateMember, CreateVolume, TryPod, CreatePod, Serve, StoreMemo],
        variations: &[],
    },
    Scenario {
        name: "scale",
        opening: "cluster",
        events: &["edit replicas=5", "wait", "edit replicas=2", "wait"],
        writes: &[UpdateConfigMap, AddLearner, Promote, Disown, Remove, Delete, ReleaseMember, UpdateBudget],
        variations: &[],
    },
    Scenario {
        name: "rollout",
        opening: "cluster class=expandable",
        events: &["edit size=2 label=team", "wait"],
        writes: &[GrowVolume, Relabel, MoveLeader],
        variations: &[],
    },
    Scenario {
        name: "downgrade that is taken back",
        opening: "cluster version=3.7.4",
        events: &["edit version=3.6.17", "run 3", "edit version=3.7.4", "wait"],
        writes: &[EnableDowngrade, CancelDowngrade],
        variations: &[],
    },
    Scenario {
        name: "maintenance",
        opening: "cluster",
        events: &["fill", "wait"],
        writes: &[Compact, Defragment, Disarm],
        variations: &[],
    },
    Scenario {
        name: "services",
        opening: "cluster",
        events: &["tamper service", "delete budget", "wait", "delete service", "wait"],
        writes: &[UpdateService, CreateBudget, CreateService],
        variations: &[],
    },
    Scenario {
        name: "move to TLS",
        opening: "cluster",
        events: &["edit tls=true client-tls=true", "wait"],
        writes: &[UpdatePeer, Publish],
        variations: &["edit tls=false", "edit client-tls=false", "edit issuer=secret"],
    },
    Scenario {
        name: "change of CA",
        opening: "cluster tls=true client-tls=true lifetime=900",
        events: &["edit ca-generation=1", "wait", "run 600"],
        writes: &[StoreAuthorities, Install],
        variations: &["edit ca-generation=2", "edit ca-generation=3"],
    },
    Scenario {
        name: "move to cert-manager",
        opening: "cluster tls=true client-tls=true",
        events: &["edit issuer=cert-manager", "wait", "move-ca", "wait"],
        writes: &[OrderCertificate, Install],
        variations: &["move-ca", "renew", "edit issuer=secret", "edit issuer=managed"],
    },
    Scenario {
        name: "password rotation",
        opening: "cluster",
        events: &[
            "edit password=1",
            "wait",
            "edit password=2",
            "run 1",
            "edit password=3",
            "wait",
            "edit password=none",
            "wait",
        ],
        writes: &[EnableAuth, DisableAuth],
        variations: &["edit password=1", "edit password=4", "edit password=none"],
    },
    Scenario {
        name: "backups",
        opening: "cluster",
        events: &["snapshot manual", "edit backup=2", "run 200", "wait"],
        writes: &[CreateSnapshot, StartSave, DeleteAgent, StartPrune, DeleteSnapshot],
        variations: &["break store", "delete agent", "edit backup=1", "edit backup=none", "snapshot another"],
    },
    Scenario {
        name: "restore",
        opening: "cluster volumes=delete",
        events: &["snapshot manual", "wait", "delete cluster", "wait", "recreate restore=manual", "wait"],
        writes: &[StartRestore, Promote],
        variations: &["break store", "delete agent"],
    },
    Scenario {
        name: "recovery from a survivor",
        opening: "cluster",
        events: &["lose majority", "wait", "approve", "wait"],
        writes: &[StartRestore, Promote],
        variations: &["approve", "delete agent"],
    },
    Scenario {
        name: "recovery from a backup",
        opening: "cluster",
        events: &["snapshot manual", "wait", "lose all", "wait", "approve from backup", "wait"],
        writes: &[StartRestore, Promote],
        variations: &["approve", "break store", "delete agent"],
    },
    Scenario {
        name: "takeover",
        opening: "adopt",
        events: &["run 1", "wait", "edit flags=1", "wait"],
        writes: &[Adopt, ReleaseSourceObject, DeleteSourceObject],
        variations: &[],
    },
    Scenario {
        name: "teardown",
        opening: "cluster volumes=delete",
        events: &["delete cluster", "wait"],
        writes: &[Delete, ReleaseMember, ReleaseCluster],
        variations: &[],
    },
];
