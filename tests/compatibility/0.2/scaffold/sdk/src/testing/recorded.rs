//! A record from `quorate decisions`, as the input of a unit test.

use crate::adoption::{Candidate, Claim, Reference};
use crate::gate::{Change, Field};
use crate::{Cluster, Health, Member, Ownership, Role, Snapshot};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::collections::BTreeMap;

/// The format of the records that this reads.
const FORMAT: u64 = 1;

/// What a policy was asked in a real cluster.
#[derive(Clone, Debug)]
pub struct Recorded {
    pub snapshot: Snapshot,
    record: Value,
}

/// Loads one decision record, and panics if the text is anything else.
///
/// ```
/// let surprise = recorded(include_str!("surprise.json"));
/// let decision = surprise.settings::<MyPolicy>().decide(&surprise.snapshot);
/// ```
#[track_caller]
pub fn recorded(json: &str) -> Recorded {
    const FIX: &str = "save one with `quorate decisions CLUSTER --hook HOOK --last 1`";
    let values = serde_json::Deserializer::from_str(json.trim_start_matches('\u{feff}')).into_iter::<Value>();
    let mut records = Vec::new();
    for value in values {
        match value {
            Ok(Value::Array(array)) => records.extend(array),
            Ok(record) => records.push(record),
            Err(error) => panic!("this is no decision record ({error}): {FIX}"),
        }
    }
    let record = match <[Value; 1]>::try_from(records) {
        Ok([record]) => record,
        Err(records) => panic!("there are {} decision records here: {FIX}", records.len()),
    };
    match record["format"].as_u64() {
        Some(FORMAT) => Recorded { snapshot: snapshot(&record["input"]), record },
        Some(format) => {
            panic!("the record has format {format}, and this SDK reads {FORMAT}: run `quorate policy upgrade`")
        }
        None => panic!("this is no decision record: {FIX}"),
    }
}

impl Recorded {
    /// Your policy, with the settings that were in force.
    #[track_caller]
    pub fn settings<P: DeserializeOwned>(&self) -> P {
        super::settings(&self.record["policy"]["settings"].to_string())
    }

    /// For the discovery hook.
    pub fn subject(&self) -> Option<&str> {
        self.record["input"]["subject"].as_str()
    }

    /// For the adoption hook. Panics if the record has none.
    #[track_caller]
    pub fn claim(&self) -> Claim {
        let claim = self.question("claim");
        let candidate = &claim["candidate"];
        let candidate = Candidate {
            kind: get(candidate, "kind"),
            name: get(candidate, "name"),
            labels: pairs(candidate, "labels"),
            owner: get::<Option<Value>>(candidate, "owner").as_ref().map(reference),
            owner_exists: get(candidate, "ownerExists"),
            incarnation: get(candidate, "incarnation"),
            member: get(candidate, "member"),
            from_source: get(candidate, "fromSource"),
        };
        Claim { claimant: reference(&claim["claimant"]), candidate }
    }

    /// For a gate. Panics if the record has none.
    #[track_caller]
    pub fn change(&self) -> Change {
        let change = self.question("change");
        let field = |field: &Value| Field {
            name: get(field, "name"),
            before: get(field, "before"),
            after: get(field, "after"),
        };
        Change {
            id: get(change, "id"),
            kind: get(change, "kind"),
            member: get(change, "member"),
            cause: get(change, "cause"),
            edit: get(change, "edit"),
            fields: get::<Vec<Value>>(change, "fields").iter().map(field).collect(),
        }
    }

    #[track_caller]
    fn question(&self, key: &str) -> &Value {
        let question = &self.record["input"][key];
        assert!(question.is_object(), "this record of the hook {} has no {key}", self.record["hook"]);
        question
    }
}

fn get<T: DeserializeOwned>(object: &Value, key: &str) -> T {
    T::deserialize(&object[key]).unwrap_or_else(|error| panic!("the record's `{key}`: {error}"))
}

fn pairs(object: &Value, key: &str) -> Vec<(String, String)> {
    get::<BTreeMap<String, String>>(object, key).into_iter().collect()
}

fn reference(reference: &Value) -> Reference {
    Reference { kind: get(reference, "kind"), name: get(reference, "name"), uid: get(reference, "uid") }
}

fn snapshot(input: &Value) -> Snapshot {
    let members = get::<Vec<Value>>(input, "members").iter().map(member).collect();
    Snapshot { now: get(input, "now"), cluster: cluster(&input["cluster"]), members, facts: pairs(input, "facts") }
}

fn cluster(cluster: &Value) -> Cluster {
    Cluster {
        namespace: get(cluster, "namespace"),
        name: get(cluster, "name"),
        uid: get(cluster, "uid"),
        incarnation: get(cluster, "incarnation"),
        labels: pairs(cluster, "labels"),
        annotations: pairs(cluster, "annotations"),
        replicas: get(cluster, "replicas"),
        version: get(cluster, "version"),
        formed: get(cluster, "formed"),
        available_since: get(cluster, "availableSince"),
        membership_confirmed: get(cluster, "membershipConfirmed"),
        room_for_spare: get(cluster, "roomForSpare"),
        disruptions_left: get(cluster, "disruptionsLeft"),
        compacted_revision: get(cluster, "compactedRevision"),
    }
}

fn member(member: &Value) -> Member {
    let id = |hexadecimal: String| {
        u64::from_str_radix(&hexadecimal, 16).unwrap_or_else(|error| panic!("the record's `id`: {error}"))
    };
    Member {
        name: get(member, "name"),
        id: get::<Option<String>>(member, "id").map(id),
        created: get(member, "created"),
        labels: pairs(member, "labels"),
        annotations: pairs(member, "annotations"),
        role: match get::<String>(member, "role").as_str() {
            "pending" => Role::Pending,
            "learner" => Role::Learner,
            "voter" => Role::Voter,
            "removed" => Role::Removed,
            other => panic!("the record's `role` cannot be {other}"),
        },
        ownership: match get::<String>(member, "ownership").as_str() {
            "owned" => Ownership::Owned,
            "disowned" => Ownership::Disowned,
            "foreign" => Ownership::Foreign,
            other => panic!("the record's `ownership` cannot be {other}"),
        },
        leader: get(member, "leader"),
        health: match get::<String>(member, "health").as_str() {
            "healthy" => Health::Healthy,
            "unhealthy" => Health::Unhealthy,
            "unknown" => Health::Unknown,
            other => panic!("the record's `health` cannot be {other}"),
        },
        health_since: get(member, "healthSince"),
        problem: get(member, "problem"),
        outdated: get(member, "outdated"),
        replace: get(member, "replace"),
        on_trial: get(member, "onTrial"),
        restartable: get(member, "restartable"),
        node: get(member, "node"),
        zone: get(member, "zone"),
        version: get(member, "version"),
        raft_lag: get(member, "raftLag"),
        revision: get(member, "revision"),
        db_size: get(member, "dbSize"),
        db_size_in_use: get(member, "dbSizeInUse"),
        db_quota: get(member, "dbQuota"),
        compacted: get(member, "compacted"),
        alarms: get(member, "alarms"),
    }
}
