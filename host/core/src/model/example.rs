//! A settled cluster, as in the SDK's test snapshots. It fills in what an input of `quorate policy eval` leaves out.
//!
//! Nothing that observes a real cluster may start from these: they say that all is well.

use super::{ChangeCause, ChangeKind, ClusterView, Health, MemberView, Ownership, ProposedChange, Role, View};
use crate::{Pairs, Timestamp};

/// Monday 2024-01-01, 12:00 UTC.
pub const NOW: Timestamp = 1_704_110_400;

/// With no members.
pub fn view() -> View {
    View { now: NOW, cluster: cluster(), members: Vec::new(), facts: Pairs::new() }
}

pub fn cluster() -> ClusterView {
    ClusterView {
        namespace: "default".into(),
        name: "demo".into(),
        uid: "uid-demo".into(),
        incarnation: "this".into(),
        labels: Pairs::new(),
        annotations: Pairs::new(),
        replicas: 3,
        version: "3.6.17".into(),
        formed: true,
        available_since: Some(0),
        membership_confirmed: true,
        room_for_spare: true,
        disruptions_left: 6,
        compacted_revision: None,
    }
}

/// A healthy voter with no name.
pub fn member() -> MemberView {
    let voter = MemberView::unknown(String::new(), Role::Voter, Ownership::Owned);
    MemberView { health: Health::Healthy, restartable: true, ..voter }
}

/// An edit that names no field.
pub fn change() -> ProposedChange {
    ProposedChange {
        id: "edit-1a2b3c4d".into(),
        kind: ChangeKind::Edit,
        member: None,
        cause: ChangeCause::Spec,
        edit: None,
        fields: Vec::new(),
    }
}
