//! What is planned from one observation. The simulator tests what takes a sequence of them.

mod aliases;
mod answers;
mod authentication;
mod backups;
mod cert_manager;
mod certificates;
mod diagnosis;
mod gates;
mod gitops;
mod http_clients;
mod ledger;
mod placement;
mod pods;
mod released;
mod resizing;
mod restore;
mod retries;
mod services;
mod settings;
mod shipping;
mod snapshots;
mod takeover;
mod users;
mod warnings;

use crate::model::*;
use crate::testing::{NEW_PASSWORD, settled};

/// A plan with no steps.
const NOTHING: [&str; 0] = [];

/// With something to do for each concern.
fn neglected() -> Observation {
    let mut observed = settled();
    observed.ask_for_managed(Side::Peer, 0);
    observed.ask_for_password(NEW_PASSWORD);
    observed.schedule("@daily", 1);
    observed.services.remove("demo");
    observed.pods.remove("demo-2");
    observed.probes.remove("demo-2");
    observed.member("demo-1").metadata_mut().labels.remove("app.kubernetes.io/name");
    observed
}

#[test]
fn a_settled_cluster_needs_nothing() {
    assert_eq!(settled().steps(), NOTHING);
    assert!(settled().report(Ok(())).ready.holds);
}

#[test]
fn a_pause_holds_every_write() {
    let mut observed = neglected();
    let kinds: Vec<_> = observed.writes().iter().map(Write::kind).collect();
    use WriteKind::*;
    for kind in [StoreAuthorities, CreateService, Relabel, CreatePod, Install, CreateSnapshot] {
        assert!(kinds.contains(&kind), "{kind} is not among {kinds:?}");
    }
    observed.cluster.spec.paused = true;
    assert_eq!(observed.steps(), NOTHING);
}

#[test]
fn a_plan_from_caches_only_asks_for_live_reads() {
    let mut observed = neglected();
    observed.reads = Reads::Cached;
    assert_eq!(observed.steps(), NOTHING);
    assert!(observed.plan().needs_live_reads);

    let mut observed = settled();
    observed.reads = Reads::Cached;
    assert!(!observed.plan().needs_live_reads);
}
