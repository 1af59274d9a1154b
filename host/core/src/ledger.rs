//! What the operator must never forget about a cluster.
//!
//! The ledger is one JSON annotation on the EtcdCluster. It is outside status so that it survives backup tools, and
//! in one piece so that it changes by compare-and-swap: of two operators that plan from the same ledger, only one
//! gets to act. Later releases must read every ledger that this one writes.

use crate::decision::Action;
use crate::names::{Names, PEER_PORT, service_of, url};
use crate::snapshot::{EtcdId, Role};
use crate::version::Version;
use crate::{Pairs, Timestamp};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

pub const FORMAT: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ledger {
    pub format: u32,
    /// `namespace/name`. A ledger that was copied to another cluster along with its manifest is ignored there.
    pub cluster: String,
    /// A random ID that every object of this cluster carries. Also etcd's cluster token.
    pub incarnation: String,
    /// Once true, true for good: the permission to form is spent.
    pub formed: bool,
    #[serde(default, rename = "clusterID", skip_serializing_if = "Option::is_none")]
    pub cluster_id: Option<EtcdId>,
    /// The number of the next member. No number is used twice.
    pub next: u32,
    pub seats: Vec<Seat>,
    pub goal: Goal,
    /// The Pod templates that the goal and the seats name, by revision.
    pub templates: BTreeMap<String, Template>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub intent: Option<Intent>,
    /// When each recent disruption that the spec did not ask for was made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub disruptions: Vec<Timestamp>,
    /// The revision up to which the maintenance hook last compacted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compacted: Option<u64>,
    /// What the cluster was adopted from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// Its one founder starts from restored data, which is not in place yet.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub seeding: bool,
    /// The incarnation that lost its quorum, and that this one recovers from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fenced: Option<Fenced>,
    /// When the goal or a seat last changed.
    pub progressed: Timestamp,
}

/// One member's entry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Seat {
    pub name: String,
    pub created: Timestamp,
    pub role: Role,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<EtcdId>,
    /// It has run, so it must never start on an empty disk.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub started: bool,
    /// Tells a member that was disowned from one that lost its owner reference in a restore.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub disowned: bool,
    /// The template that its Pod is made from. Only a guarded restart changes this, so a Pod that is merely deleted
    /// comes back as it was.
    pub revision: String,
    /// The last template that is not to blame for its health.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trusted: Option<String>,
    /// The etcd version that last ran on its data.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<Version>,
    /// History has been compacted since it was last defragmented.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub compacted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

/// What a member of an adopted cluster keeps from whoever made that.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    /// The host in its peer URL.
    pub host: String,
    pub data: DataPath,
    /// The UID of its Pod, if that removes the member from etcd as it stops.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hooked_pod: Option<String>,
}

/// Where a member's data is: a claim, and a folder on its volume.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DataPath {
    pub claim: String,
    pub folder: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// The UIDs of the objects to take over. Empty once that is finished.
    pub parts: Vec<String>,
    /// What is deleted afterwards, in this order. The source's own object is last.
    pub remnants: Vec<Remnant>,
    /// The specs of its Services, by name. Members and clients know these names, so they are kept for good.
    pub services: BTreeMap<String, serde_json::Value>,
    /// What follows a member's name in its host. New members get it too, since certificates cover it.
    pub domain: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Remnant {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub uid: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fenced {
    pub incarnation: String,
    /// By member. These are never deleted.
    pub data: BTreeMap<String, DataPath>,
}

/// The last spec that was found safe to work towards.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Goal {
    pub replicas: u32,
    /// A hash of what the user asked of each Pod.
    pub revision: String,
    pub storage: Storage,
    #[serde(default, skip_serializing_if = "Pairs::is_empty")]
    pub labels: Pairs,
    #[serde(default, skip_serializing_if = "Pairs::is_empty")]
    pub annotations: Pairs,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Storage {
    pub bytes: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub memory: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Template {
    pub version: Version,
    /// Its peers reach it by TLS.
    #[serde(default, rename = "peerTLS", skip_serializing_if = "std::ops::Not::not")]
    pub peer_tls: bool,
    /// The limit on its database, which etcd 3.5 does not report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quota: Option<u64>,
    /// The rest, which only the code that renders Pods can read.
    pub pod: serde_json::Value,
}

/// A disruptive step that was recorded before it was taken, and has not been seen to finish.
///
/// Until it finishes or lapses no other is taken, by any operator. Its request may still be on its way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Intent {
    pub action: Action,
    pub at: Timestamp,
    /// What it does away with: a Pod's UID for a restart, the leader's name for a transfer, and the file's size for
    /// a defragmentation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ending: Option<String>,
}

impl Intent {
    /// Seconds for which the step is tried again. Covers the five for which etcd distrusts a new peer link.
    pub const RETRY_FOR: u64 = 10;
    /// Seconds after which no request can be in flight: the last try, its plan's shelf life, and etcd's own timeout.
    pub const LAPSES_AFTER: u64 = Self::RETRY_FOR + crate::guard::SHELF_LIFE + 10;
}

impl Ledger {
    pub fn seat(&self, name: &str) -> Option<&Seat> {
        self.seats.iter().find(|seat| seat.name == name)
    }

    /// Whether objects are still being taken over from a source.
    pub fn is_adopting(&self) -> bool {
        self.source.as_ref().is_some_and(|source| !source.parts.is_empty())
    }

    /// The goal's template, while a founder has yet to start. Founders derive their IDs from their peer URLs, so
    /// until then a spec is to be read with this template's scheme.
    pub fn founding_template(&self) -> Option<&Template> {
        self.goal_template().filter(|_| self.seats.iter().any(|seat| seat.role == Role::Voter && !seat.started))
    }

    pub fn goal_template(&self) -> Option<&Template> {
        self.templates.get(&self.goal.revision)
    }

    pub fn origin(&self, member: &str) -> Option<&Origin> {
        self.seat(member)?.origin.as_ref()
    }

    pub fn data_path(&self, member: &str) -> DataPath {
        // A folder of its own, so that a disk that comes with someone else's data is neither read nor overwritten.
        let standard = || DataPath { claim: Names::volume(member), folder: format!("{member}.{}", self.incarnation) };
        self.origin(member).map_or_else(standard, |origin| origin.data.clone())
    }

    pub fn host(&self, names: &Names, member: &str) -> String {
        match (self.origin(member), &self.source) {
            (Some(origin), _) => origin.host.clone(),
            (None, Some(source)) => format!("{member}.{}", source.domain),
            (None, None) => names.host(member),
        }
    }

    /// The names of all its Services, the one for clients included.
    pub fn services(&self, names: &Names) -> BTreeSet<String> {
        let of_members = self.seats.iter().filter_map(|seat| Some(service_of(&seat.origin.as_ref()?.host).into()));
        let inherited = self.source.iter().flat_map(|source| source.services.keys().cloned());
        of_members.chain(inherited).chain([names.cluster.clone(), names.headless_service()]).collect()
    }

    /// The URL that the member should have in etcd's membership.
    pub fn peer_url(&self, names: &Names, member: &str) -> String {
        let tls = self.seat(member).and_then(|seat| self.templates.get(&seat.revision)).is_some_and(|it| it.peer_tls);
        url(tls, &self.host(names, member), PEER_PORT)
    }

    /// A copy in which the named seat is changed.
    pub(crate) fn with_seat(&self, name: &str, change: impl FnOnce(&mut Seat)) -> Self {
        let mut ledger = self.clone();
        if let Some(seat) = ledger.seats.iter_mut().find(|seat| seat.name == name) {
            change(seat);
        }
        ledger
    }

    /// Adds a seat for member `number`, on the goal's template.
    pub(crate) fn enrol(&mut self, number: u32, seat: Seat) {
        self.next = self.next.max(number.saturating_add(1));
        // On the seat too, and so in its volume's memo, which outlives the ledger.
        let inherited = |source: &Source| Origin {
            host: format!("{}.{}", seat.name, source.domain),
            data: self.data_path(&seat.name),
            hooked_pod: None,
        };
        let origin = seat.origin.clone().or(self.source.as_ref().map(inherited));
        self.seats.push(Seat { revision: self.goal.revision.clone(), origin, ..seat });
    }

    pub(crate) fn recent_disruptions(&self, now: Timestamp) -> impl Iterator<Item = Timestamp> {
        self.disruptions.iter().copied().filter(move |at| now.saturating_sub(*at) < 3600)
    }

    /// Reads a stored ledger. None means that it belongs to another cluster.
    pub fn parse(json: &str, cluster: &str) -> Result<Option<Self>, String> {
        let ledger: Self = serde_json::from_str(json).map_err(|error| error.to_string())?;
        let mut revisions = ledger.seats.iter().map(|seat| &seat.revision).chain([&ledger.goal.revision]);
        if ledger.format != FORMAT {
            Err(format!("it has format {}, from a newer release than this one", ledger.format))
        } else if let Some(missing) = revisions.find(|revision| !ledger.templates.contains_key(*revision)) {
            Err(format!("it names the template {missing} but does not hold it"))
        } else {
            Ok((ledger.cluster == cluster).then(|| ledger.clone()))
        }
    }
}

impl Seat {
    pub(crate) fn is_in_etcd(&self) -> bool {
        matches!(self.role, Role::Learner | Role::Voter)
    }
}
