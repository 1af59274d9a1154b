//! Version 1.0.0 of `quorate:policy`: the generated types, and the translation between them and the host's.
//!
//! A released interface never changes. A later one gets a module of its own beside this.

use crate::interface::{Call, Release};
use crate::reply::Reply;
use exports::quorate::policy::{adoption, discovery, disowning, maintenance, membership, rollout};
pub use quorate::policy::types;
use quorate_core::Pairs;
use quorate_core::model::{Action, Claim, Health, Hook, Input, MemberView, Ownership, Reference, Role, View};

wasmtime::component::bindgen!({
    path: "../../wit",
    inline: "
        package quorate:host;
        world every-hook {
            include quorate:policy/adoption-policy@1.0.0;
            include quorate:policy/discovery-policy@1.0.0;
            include quorate:policy/disowning-policy@1.0.0;
            include quorate:policy/maintenance-policy@1.0.0;
            include quorate:policy/membership-policy@1.0.0;
            include quorate:policy/rollout-policy@1.0.0;
        }",
});

pub const RELEASE: Release = Release { version: "1.0.0", hooks: &Hook::CHOOSERS, has_wanted_facts: false, decide };

fn decide(call: Call, hook: Hook, input: &Input, settings: &str) -> wasmtime::Result<Reply> {
    let snapshot = &snapshot(&input.view);
    let (action, reason) = match hook {
        Hook::Adoption => {
            let claim = claim(input.claim.clone().unwrap_or_default());
            let adoption::Decision { action, reason } = call.with((snapshot, claim, settings))?;
            (action.into(), reason)
        }
        Hook::Discovery => {
            let discovery::Decision { action, reason } = call.with((snapshot, input.subject.as_deref(), settings))?;
            (action.into(), reason)
        }
        Hook::Disowning => {
            let disowning::Decision { action, reason } = call.with((snapshot, settings))?;
            (action.into(), reason)
        }
        Hook::Membership => {
            let membership::Decision { action, reason } = call.with((snapshot, settings))?;
            (action.into(), reason)
        }
        Hook::Maintenance => {
            let maintenance::Decision { action, reason } = call.with((snapshot, settings))?;
            (action.into(), reason)
        }
        Hook::Rollout => {
            let rollout::Decision { action, reason } = call.with((snapshot, settings))?;
            (action.into(), reason)
        }
        Hook::Gate => wasmtime::bail!("version 1.0.0 has no gate hook"),
    };
    Ok(Reply { action, text: reason, until: None })
}

/// Converts each of a hook's actions to the host's action of the same name.
macro_rules! actions {
    ($hook:ident: $($case:ident $(($value:ident))?),+) => {
        impl From<$hook::Action> for Action {
            fn from(action: $hook::Action) -> Self {
                match action { $($hook::Action::$case $(($value))? => Self::$case $(($value))?),+ }
            }
        }
    };
}

actions!(adoption: Keep, Adopt, Refuse);
actions!(discovery: Dial(names), Wait);
actions!(disowning: Disown(name), Wait);
actions!(maintenance: Defragment(name), Compact, Disarm(name), TransferLeadership(name), Wait);
actions!(membership: AddLearner, Promote(name), Retire(name), TransferLeadership(name), Wait);
actions!(rollout: Restart(name), TransferLeadership(name), Wait);

fn pairs(pairs: Pairs) -> types::Pairs {
    pairs.into_iter().collect()
}

pub fn snapshot(view: &View) -> types::Snapshot {
    let View { now, cluster, members, facts } = view.clone();
    let cluster = types::Cluster {
        namespace: cluster.namespace,
        name: cluster.name,
        uid: cluster.uid.into(),
        incarnation: cluster.incarnation.into(),
        labels: pairs(cluster.labels),
        annotations: pairs(cluster.annotations),
        replicas: cluster.replicas,
        version: cluster.version,
        formed: cluster.formed,
        available_since: cluster.available_since,
        membership_confirmed: cluster.membership_confirmed,
        room_for_spare: cluster.room_for_spare,
        disruptions_left: cluster.disruptions_left,
        compacted_revision: cluster.compacted_revision,
    };
    types::Snapshot { now, cluster, members: members.into_iter().map(member).collect(), facts: pairs(facts) }
}

fn member(member: MemberView) -> types::Member {
    types::Member {
        name: member.name,
        id: member.id.map(|id| id.0),
        created: member.created,
        labels: pairs(member.labels),
        annotations: pairs(member.annotations),
        role: match member.role {
            Role::Pending => types::Role::Pending,
            Role::Learner => types::Role::Learner,
            Role::Voter => types::Role::Voter,
            Role::Removed => types::Role::Removed,
        },
        ownership: match member.ownership {
            Ownership::Owned => types::Ownership::Owned,
            Ownership::Disowned => types::Ownership::Disowned,
            Ownership::Foreign => types::Ownership::Foreign,
        },
        leader: member.leader,
        health: match member.health {
            Health::Healthy => types::Health::Healthy,
            Health::Unhealthy => types::Health::Unhealthy,
            Health::Unknown => types::Health::Unknown,
        },
        health_since: member.health_since,
        problem: member.problem.map(String::from),
        outdated: member.outdated,
        replace: member.replace.map(String::from),
        on_trial: member.on_trial,
        restartable: member.restartable,
        node: member.node,
        zone: member.zone,
        version: member.version,
        raft_lag: member.raft_lag,
        revision: member.revision,
        db_size: member.db_size,
        db_size_in_use: member.db_size_in_use,
        db_quota: member.db_quota,
        compacted: member.compacted,
        alarms: member.alarms.into_iter().map(String::from).collect(),
    }
}

fn claim(Claim { claimant, candidate }: Claim) -> adoption::Claim {
    let reference = |Reference { kind, name, uid }| adoption::Reference { kind, name, uid: uid.into() };
    let candidate = adoption::Candidate {
        kind: candidate.kind,
        name: candidate.name,
        labels: pairs(candidate.labels),
        owner: candidate.owner.map(reference),
        owner_exists: candidate.owner_exists,
        incarnation: candidate.incarnation.map(String::from),
        member: candidate.member,
        from_source: candidate.from_source,
    };
    adoption::Claim { claimant: reference(claimant), candidate }
}
