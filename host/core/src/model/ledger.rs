//! What the operator must never forget about a cluster.
//!
//! The ledger is one JSON annotation on the EtcdCluster. It is outside status so that it survives backup tools, and
//! in one piece so that it changes by compare-and-swap: of two operators that plan from the same ledger, only one
//! gets to act. Later releases must read every ledger that this one writes.
//!
//! Anyone who may edit the cluster can write it, and it travels through Git and backups. So it is
//! [checked](Ledger::check) as it is read, and [a newer one wins](super::Observation::recall_ledger).

use super::bounds::{MOST_ANCESTORS, is_name};
use super::{
    Action, Age, ChangeCause, EtcdId, Incarnation, Intent, MoveAttempt, Names, PEER_PORT, Role, Source, TakenRequests,
    Template, TemplateHash, Uid, Version, service_of, url,
};
use crate::words::words;
use crate::{Pairs, Timestamp};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Not;

const FORMAT: u32 = 1;
const HOUR: u64 = 3600;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ledger {
    pub format: u32,
    /// `namespace/name`. A ledger that was copied to another cluster along with its manifest is ignored there.
    pub cluster: String,
    pub incarnation: Incarnation,
    /// When this incarnation began. Of two that have held data, the later one supersedes the other.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub born: Option<Timestamp>,
    /// How often it has been stored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub serial: Option<u64>,
    /// Once true, true for good: the permission to form is spent.
    pub formed: bool,
    #[serde(default, rename = "clusterID", skip_serializing_if = "Option::is_none")]
    pub cluster_id: Option<EtcdId>,
    /// The number of the next member. No number is used twice.
    pub next: u32,
    #[serde(rename = "seats")]
    pub members: Vec<Member>,
    pub goal: Goal,
    /// The Pod templates that the goal and the members name.
    pub templates: BTreeMap<TemplateHash, Template>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub intent: Option<Intent>,
    /// When each recent disruption that the spec did not ask for was made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disruptions: Vec<Timestamp>,
    /// When each member that was recently down was disowned. These have an allowance of their own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repairs: Vec<Timestamp>,
    /// The revision up to which the maintenance hook last compacted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compacted: Option<u64>,
    /// Since when etcd has refused writes for lack of space.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub full_since: Option<Timestamp>,
    /// When the cluster was last started again, after it had been scaled to zero.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scaled_up_from_zero: Option<Timestamp>,
    /// etcd's downgrade has been seen enabled, and is not known to be over. etcd 3.5 does not report it.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub downgrading: bool,
    /// What the cluster was taken over from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// The names of the members that it had then, which stay in DNS. Release 0.1 recorded none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub adopted: Vec<String>,
    /// Its one founder starts from restored data, which is not in place yet.
    #[serde(default, rename = "seeding", skip_serializing_if = "Not::not")]
    pub restoring: bool,
    /// The revision of that data, if an attempt to restore it has found out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restoring_revision: Option<u64>,
    /// A hash of the `spec.bootstrap.restore` that its data came from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub restored_from: Option<String>,
    /// The incarnation that lost its quorum, and that this one recovers from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fenced: Option<Fenced>,
    /// The incarnations whose place this one has taken, by a recovery or a restore, the latest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ancestors: Vec<Incarnation>,
    /// The change of minor version that a cluster with backups has been asked for, and has not begun.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upgrade: Option<Upgrade>,
    /// The last move of a member to a better place, until the members lie otherwise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved: Option<MoveAttempt>,
    #[serde(default, skip_serializing_if = "TakenRequests::is_empty")]
    pub requests: TakenRequests,
    /// When the goal, a member or a request last changed.
    pub progressed: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Upgrade {
    pub minor: u32,
    pub since: Timestamp,
    /// A gate has held it since then, so the snapshot that was taken for it may be old.
    #[serde(default, rename = "held", skip_serializing_if = "Not::not")]
    pub was_held: bool,
}

/// Why a stored ledger cannot be used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LedgerError {
    #[error("it has format {0}, from a newer release than this one. Upgrade the operator again")]
    NewerFormat(u32),
    #[error("{0}. Restore it, or remove it to have it rebuilt from the members")]
    Invalid(String),
}

/// One member, as the ledger records it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Member {
    pub name: String,
    pub created: Timestamp,
    pub role: Role,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<EtcdId>,
    /// It has run, so it must never start on an empty disk.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub started: bool,
    /// Tells a member that was disowned from one that lost its owner reference in a restore.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub disowned: bool,
    /// Why, for the gates that are asked before it is retired. Release 0.1 recorded none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub disowned_for: Option<ChangeCause>,
    /// The template that its Pod is made from. Only a guarded restart changes this, so a Pod that is merely deleted
    /// comes back as it was.
    #[serde(rename = "revision")]
    pub template: TemplateHash,
    /// The last template that is not to blame for its health.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trusted: Option<TemplateHash>,
    /// The etcd version that last ran on its data.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<Version>,
    /// History has been compacted since it was last defragmented.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub compacted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

/// What a member of a cluster that was taken over keeps from whoever made that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    /// The host in its peer URL.
    pub host: String,
    pub data: DataPath,
    /// Its Pod, if that removes the member from etcd as it stops.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hooked_pod: Option<Uid>,
}

/// Where a member's data is: a claim, and a folder on its volume.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DataPath {
    pub claim: String,
    pub folder: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fenced {
    pub incarnation: Incarnation,
    /// By member. These are never deleted.
    pub data: BTreeMap<String, DataPath>,
    /// The one that it was given up on. Release 0.1 recorded none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<String>,
}

/// The last spec that was found safe to work towards.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    pub replicas: u32,
    #[serde(rename = "revision")]
    pub template: TemplateHash,
    pub storage: Storage,
    #[serde(default, skip_serializing_if = "Pairs::is_empty")]
    pub labels: Pairs,
    #[serde(default, skip_serializing_if = "Pairs::is_empty")]
    pub annotations: Pairs,
    /// Whether authentication is to be on.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub authentication: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Storage {
    pub bytes: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub memory: bool,
    /// For claims that have yet to be made. Empty for ReadWriteOnce.
    #[serde(default, rename = "accessModes", skip_serializing_if = "Vec::is_empty")]
    pub access_modes: Vec<AccessMode>,
    #[serde(default, skip_serializing_if = "Pairs::is_empty")]
    pub labels: Pairs,
    #[serde(default, skip_serializing_if = "Pairs::is_empty")]
    pub annotations: Pairs,
}

words!(
    /// Those with which etcd can write to a volume.
    AccessMode {
        ReadWriteOnce = "ReadWriteOnce",
        ReadWriteOncePod = "ReadWriteOncePod",
        ReadWriteMany = "ReadWriteMany",
    }
);

impl Ledger {
    /// The ledger of a cluster that has no members yet.
    pub fn new(names: &Names, incarnation: Incarnation, goal: Goal, template: Template, now: Timestamp) -> Self {
        Self {
            format: FORMAT,
            cluster: names.to_string(),
            incarnation,
            born: Some(now),
            templates: [(goal.template.clone(), template)].into(),
            goal,
            progressed: now,
            ..Self::default()
        }
    }

    /// Reads a stored ledger. None means that it belongs to another cluster.
    pub fn parse(json: &str, names: &Names) -> Result<Option<Self>, LedgerError> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }
        let parsed = serde_json::from_str::<Self>(json);
        let format = match &parsed {
            Ok(ledger) => ledger.format,
            Err(_) => serde_json::from_str(json).map_or(FORMAT, |Versioned { format }| format),
        };
        if format > FORMAT {
            return Err(LedgerError::NewerFormat(format));
        }
        if format == 0 {
            return Err(LedgerError::Invalid("it has format 0, which no release has written".into()));
        }
        let ledger = parsed.map_err(|error| LedgerError::Invalid(error.to_string()))?;
        if ledger.cluster != names.to_string() {
            return Ok(None);
        }
        ledger.check(names).map_err(LedgerError::Invalid)?;
        Ok(Some(ledger))
    }

    /// Whether it was stored after the other, which is of the same incarnation.
    ///
    /// Release 0.1 drops `serial` whenever it writes, so the fields that it does keep come first.
    pub fn is_newer_than(&self, other: &Self) -> bool {
        (self.next, self.progressed, self.serial) > (other.next, other.progressed, other.serial)
    }

    /// The incarnation that it recovers from.
    pub fn parent(&self) -> Option<&Incarnation> {
        self.fenced.as_ref().map(|fenced| &fenced.incarnation)
    }

    /// Adds to its ancestors. The archive's own records lead on to any that there is no room for.
    pub(crate) fn descend_from(&mut self, lineage: impl IntoIterator<Item = Incarnation>) {
        for ancestor in lineage {
            let is_news = ancestor != self.incarnation && !self.ancestors.contains(&ancestor);
            if is_news && self.ancestors.len() < MOST_ANCESTORS && is_name(ancestor.as_str()) {
                self.ancestors.push(ancestor);
            }
        }
    }

    pub fn age(&self) -> Age {
        Age { born: self.born, next: self.next }
    }

    /// The members that etcd lists, or is about to.
    pub(crate) fn remaining_members(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.role != Role::Removed)
    }

    pub(crate) fn members_in_etcd(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.is_in_etcd())
    }

    pub(crate) fn voters(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.role == Role::Voter)
    }

    /// Whether the cluster has formed, and is not scaled to zero.
    pub(crate) fn should_serve(&self) -> bool {
        self.formed && self.goal.replicas > 0
    }

    /// That of the intent.
    pub(crate) fn action_underway(&self) -> Option<Action> {
        self.intent.as_ref().map(Intent::action)
    }

    /// The one member of a cluster whose restored data is not in place yet.
    pub(crate) fn founder_to_restore(&self) -> Option<&Member> {
        if self.restoring { self.members.first() } else { None }
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name == name)
    }

    pub fn member_with_id(&self, id: EtcdId) -> Option<&Member> {
        self.members.iter().find(|member| member.id == Some(id))
    }

    /// Whether objects are still being taken over from a source.
    pub fn is_taking_over(&self) -> bool {
        self.source.as_ref().is_some_and(|source| !source.parts.is_empty())
    }

    pub fn goal_template(&self) -> Option<&Template> {
        self.templates.get(&self.goal.template)
    }

    pub fn origin(&self, member: &str) -> Option<&Origin> {
        self.member(member)?.origin.as_ref()
    }

    pub fn data_path(&self, member: &str) -> DataPath {
        match self.origin(member) {
            Some(origin) => origin.data.clone(),
            None => DataPath { claim: Names::volume(member), folder: Names::data_folder(member, &self.incarnation) },
        }
    }

    /// A member's name in DNS.
    pub fn host(&self, names: &Names, member: &str) -> String {
        match (self.origin(member), &self.source) {
            (Some(origin), _) => origin.host.clone(),
            (None, Some(source)) => format!("{member}.{}", source.domain),
            (None, None) => names.host(member),
        }
    }

    /// The names of its Services, the one for clients included, but not the one for aliases.
    pub fn services(&self, names: &Names) -> BTreeSet<String> {
        let mut services = BTreeSet::from([names.cluster.clone(), names.headless_service()]);
        for origin in self.members.iter().filter_map(|member| member.origin.as_ref()) {
            services.insert(service_of(&origin.host).into());
        }
        if let Some(source) = &self.source {
            services.extend(source.services.keys().cloned());
        }
        services
    }

    /// The URL that the member should have in etcd's membership.
    pub fn peer_url(&self, names: &Names, member: &str) -> String {
        let template = self.member(member).and_then(|member| self.templates.get(&member.template));
        let tls = template.is_some_and(|template| template.peer_tls);
        url(tls, &self.host(names, member), PEER_PORT)
    }

    /// A copy in which the named member is changed.
    pub(crate) fn with_member(&self, name: &str, change: impl FnOnce(&mut Member)) -> Self {
        let mut ledger = self.clone();
        if let Some(member) = ledger.members.iter_mut().find(|member| member.name == name) {
            change(member);
        }
        ledger
    }

    /// Records a member under this number, on the goal's template.
    pub fn enrol(&mut self, number: u32, mut member: Member) {
        self.next = self.next.max(number.saturating_add(1));
        member.template = self.goal.template.clone();
        // On the member too, and so in its volume's memo, which outlives the ledger.
        if let (None, Some(source)) = (&member.origin, &self.source) {
            let host = format!("{}.{}", member.name, source.domain);
            member.origin = Some(Origin { host, data: self.data_path(&member.name), hooked_pod: None });
        }
        self.members.push(member);
    }

    /// In the last hour.
    pub(crate) fn disruptions_made(&self, now: Timestamp) -> u32 {
        of_last_hour(&self.disruptions, now).count() as u32
    }

    pub(crate) fn repairs_made(&self, now: Timestamp) -> u32 {
        of_last_hour(&self.repairs, now).count() as u32
    }

    pub(crate) fn spend(&mut self, allowance: Allowance, now: Timestamp) {
        let times = match allowance {
            Allowance::Disruptions => &mut self.disruptions,
            Allowance::Repairs => &mut self.repairs,
        };
        *times = of_last_hour(times, now).chain([now]).collect();
    }
}

/// What pays for a step that no edit has asked for. Each allows `disruptions.perHour`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Allowance {
    Disruptions,
    Repairs,
}

fn of_last_hour(times: &[Timestamp], now: Timestamp) -> impl Iterator<Item = Timestamp> {
    times.iter().copied().filter(move |at| now.saturating_sub(*at) < HOUR)
}

impl Member {
    /// One that has never run, and has no template until it is enrolled.
    pub fn new(name: String, role: Role, created: Timestamp) -> Self {
        Self {
            name,
            created,
            role,
            id: None,
            started: false,
            disowned: false,
            disowned_for: None,
            template: TemplateHash::default(),
            trusted: None,
            version: None,
            compacted: false,
            origin: None,
        }
    }

    pub(crate) fn is_in_etcd(&self) -> bool {
        matches!(self.role, Role::Learner | Role::Voter)
    }

    /// Whether etcd has never known it, so that an empty disk loses nothing.
    pub(crate) fn is_blank(&self) -> bool {
        self.id.is_none() && !self.started
    }
}
