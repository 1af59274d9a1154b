//! Random inputs, most of them near a settled cluster, where the choosers have the most to decide.

use fastrand::Rng;
use quorate_core::model::{Health, Hook, Input, Ownership, ProposedChange, Role, example};
use serde_json::{Value, json};

pub fn random(dice: &mut Rng, hook: Hook) -> Input {
    let size = dice.usize(1..=5);
    let leader = dice.usize(..size);
    let is_full = dice.bool();
    let members: Vec<_> = (0..size).map(|number| member(dice, number, number == leader, is_full)).collect();
    let mut facts = json!({format!("member.demo-{}.node.cordoned", dice.usize(..size)): "true"});
    if dice.bool() {
        facts["operator.zone"] = json!("zóna-ç");
    }
    let cluster = json!({
        "replicas": if rarely(dice) { dice.usize(1..=5) } else { size },
        "incarnation": "this",
        "labels": {"d": "4"},
        "annotations": {"e": "5"},
        "membershipConfirmed": dice.u8(..20) > 0,
        "roomForSpare": dice.bool(),
        "disruptionsLeft": dice.u8(..2),
        "compactedRevision": dice.choice([None, Some(1000), Some(1000)]),
    });
    let mut input = json!({"cluster": cluster, "members": members, "facts": facts});
    if hook == Hook::Discovery && dice.bool() {
        input["subject"] = json!(format!("demo-{}", dice.usize(..size)));
    }
    if hook == Hook::Adoption {
        input["claim"] = claim(dice);
    }
    if hook == Hook::Gate {
        input["change"] = json!(change());
    }
    serde_json::from_value(input).unwrap()
}

pub fn change() -> ProposedChange {
    let fields = json!([{"name": "version", "before": "3.6.17", "after": "3.7.4"}, {"name": "image", "after": "new"}]);
    serde_json::from_value(json!({"kind": "restart", "member": "demo-0", "fields": fields})).unwrap()
}

fn rarely(dice: &mut Rng) -> bool {
    dice.u8(..6) == 0
}

fn member(dice: &mut Rng, number: usize, leader: bool, is_full: bool) -> Value {
    let problems = ["data-lost", "node-lost", "crash-loop", "image-pull", "no-pod"];
    let health = if rarely(dice) { *dice.choice(Health::ALL).unwrap() } else { Health::Healthy };
    json!({
        "name": format!("demo-{number}"),
        "id": format!("{:x}", dice.u64(..)),
        "leader": leader,
        "created": dice.u32(..),
        "labels": {"a": "1", "b": "2"},
        "annotations": {"c": "3"},
        "raftLag": dice.choice([None, Some(7)]),
        "role": if rarely(dice) && dice.bool() { *dice.choice(Role::ALL).unwrap() } else { Role::Voter },
        "ownership": if rarely(dice) { *dice.choice(Ownership::ALL).unwrap() } else { Ownership::Owned },
        "health": health,
        "healthSince": example::view().now - dice.choice([2, 100, 300, 9000, 9000]).unwrap(),
        "problem": if health == Health::Healthy { None } else { dice.choice(problems) },
        "outdated": dice.u8(..3) == 0,
        "replace": if rarely(dice) && dice.bool() { Some("requested") } else { None },
        "onTrial": dice.bool(),
        "restartable": !rarely(dice),
        "zone": dice.choice([None, Some("a"), Some("b"), Some("zóna-ç")]),
        "node": dice.choice(["one", "two"]),
        "revision": 1000,
        "dbSize": dice.choice([310, 310, 1000]).map(|mebibytes: u64| mebibytes << 20),
        "dbSizeInUse": dice.choice([200 << 20, 300 << 20]),
        "dbQuota": 1 << 30,
        "compacted": rarely(dice) && dice.bool(),
        "alarms": if is_full && dice.bool() { vec!["NOSPACE"] } else { vec![] },
    })
}

fn claim(dice: &mut Rng) -> Value {
    let reference = |kind, uid| json!({"kind": kind, "name": "demo-0", "uid": uid});
    let candidate = json!({
        "kind": "Pod",
        "name": "demo-0",
        "labels": {"app": "etcd"},
        "owner": dice.choice([None, Some("own"), Some("other")]).unwrap().map(|uid| reference("EtcdMember", uid)),
        "ownerExists": dice.bool(),
        "incarnation": dice.choice([None, Some("this"), Some("earlier")]),
        "member": dice.choice([None, Some("demo-0"), Some("demo-1")]),
        "fromSource": rarely(dice),
    });
    json!({"claimant": reference(dice.choice(["EtcdMember", "EtcdCluster"]).unwrap(), "own"), "candidate": candidate})
}
