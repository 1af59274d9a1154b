//! What can be asked for, and what can be told of it beforehand.

use super::record::stored_time;
use crate::cluster::{Cluster, shown};
use anyhow::{Context, Result, ensure};
use quorate_api::cluster_status::Member;
use quorate_api::requests::Phase;
use quorate_core::model::{Health, RequestKind, Role};
use serde_json::{Value, json};

#[derive(Clone)]
pub enum Work {
    Restart,
    MoveLeader { to: Option<String> },
    Defragment,
    Replace { members: Vec<String> },
}

impl Work {
    /// Its key in `spec.requests`.
    pub fn kind(&self) -> &'static str {
        let kind = match self {
            Self::Restart => RequestKind::Restart,
            Self::MoveLeader { .. } => RequestKind::MoveLeader,
            Self::Defragment => RequestKind::Defragment,
            Self::Replace { .. } => RequestKind::Replace,
        };
        kind.as_str()
    }

    /// Its fields but for the time. In a merge patch, a null takes an earlier request's field away.
    pub fn fields(&self) -> Value {
        match self {
            Self::Restart | Self::Defragment => json!({}),
            Self::MoveLeader { to } => json!({"to": to}),
            Self::Replace { members } => json!({"members": members}),
        }
    }

    pub fn describe(&self, cluster: &str) -> String {
        match self {
            Self::Restart => format!("restart {cluster}"),
            Self::MoveLeader { to: None } => format!("move the leader of {cluster}"),
            Self::MoveLeader { to: Some(member) } => format!("move the leader of {cluster} to {}", shown(member)),
            Self::Defragment => format!("defragment {cluster}"),
            Self::Replace { members } => format!("replace {}", shown(&members.join(", "))),
        }
    }

    /// The operator judges again as it acts. This only spares the user a wait for its refusal.
    pub fn check(&self, cluster: &Cluster) -> Result<()> {
        let name = &cluster.name;
        let spec = &cluster.object.data["spec"];
        ensure!(cluster.object.metadata.deletion_timestamp.is_none(), "{name} is being deleted");
        ensure!(!cluster.is_paused(), "{name} is paused, so the operator would do nothing: set spec.paused to false");
        ensure!(spec["replicas"] != 0, "{name} is stopped: raise spec.replicas to start it");
        ensure!(cluster.status.is_true("Initialized"), "{name} has not formed yet: see `quorate status {name}`");
        match self {
            Self::Restart | Self::Defragment => Ok(()),
            Self::MoveLeader { to } => {
                ensure!(voters(cluster) > 1, "{name} has one voter, so nobody can take over from it");
                to.as_ref().map_or(Ok(()), |to| check_can_lead(member(cluster, to)?))
            }
            Self::Replace { members } => members.iter().try_for_each(|wanted| member(cluster, wanted).map(drop)),
        }
    }

    /// With the members that an earlier request has yet to replace, since a new one takes its place.
    pub fn with_what_is_pending(&self, cluster: &Cluster) -> Self {
        let Self::Replace { members } = self else { return self.clone() };
        let stored = &cluster.object.data["spec"]["requests"][self.kind()];
        let is_over = cluster.status.requests.iter().any(|request| {
            let has_ended = matches!(request.phase, Phase::Done | Phase::Refused);
            request.kind == self.kind() && Some(request.at.0) == stored_time(cluster, self.kind()) && has_ended
        });
        let mut all: Vec<String> = Vec::new();
        if !is_over {
            let earlier = stored["members"].as_array().into_iter().flatten().filter_map(Value::as_str);
            all.extend(earlier.filter(|name| member(cluster, name).is_ok()).map(String::from));
        }
        for name in members {
            if !all.contains(name) {
                all.push(name.clone());
            }
        }
        Self::Replace { members: all }
    }

    pub fn outage(&self, cluster: &Cluster) -> Option<String> {
        let each_member = match self {
            Self::Restart => "restarts",
            Self::Defragment => "is defragmented",
            Self::MoveLeader { .. } | Self::Replace { .. } => return None,
        };
        let size = match voters(cluster) {
            1 => "one voter",
            2 => "two voters",
            _ => return None,
        };
        Some(format!("{} has {size}, so it has a short outage while each {each_member}", cluster.name))
    }
}

fn voters(cluster: &Cluster) -> usize {
    cluster.status.members.iter().filter(|member| member.status.role == Role::Voter.as_str()).count()
}

fn member<'a>(cluster: &'a Cluster, name: &str) -> Result<&'a Member> {
    let members = &cluster.status.members;
    members.iter().find(|member| member.name == name).with_context(|| {
        let names: Vec<_> = members.iter().map(|member| member.name.as_str()).collect();
        format!("{} has no member {}: it has {}", cluster.name, shown(name), shown(&names.join(", ")))
    })
}

fn check_can_lead(Member { name, status }: &Member) -> Result<()> {
    let name = shown(name);
    ensure!(status.role == Role::Voter.as_str(), "{name} is no voter, so it cannot lead: name another member");
    ensure!(!status.leader, "{name} is the leader already");
    ensure!(status.health == Health::Healthy.as_str(), "{name} is not healthy: name another member");
    Ok(())
}
