//! Losing nodes, on purpose and not.

use crate::support::*;
use quorate_core::model::{Action, Decision};
use quorate_core::record::Record;

/// Undoes its command when the test ends, however it ends.
pub struct Undo(pub String);

impl Drop for Undo {
    fn drop(&mut self) {
        try_run(&self.0);
    }
}

/// Of the members' Pods alone, and for at most this many seconds.
pub fn drain(node: &str, patience: u32) -> Ran {
    try_run(&format!("kubectl drain {node} --pod-selector etcd.quorate.dev/cluster=demo --timeout {patience}s"))
}

/// Each member's, sorted.
pub fn nodes_of(demo: &Cluster) -> Vec<String> {
    let mut nodes: Vec<_> = items(&demo.status()["members"]).iter().map(|member| text(&member["node"])).collect();
    nodes.sort();
    nodes
}

#[test]
fn draining_the_leaders_node_never_breaks_quorum() {
    let space = Space::new("drain");
    let demo = space.demo(json!({}));
    let writer = demo.writer();
    let since = demo.available_since();
    let _undo = Undo("kubectl uncordon node-1 node-2 node-3".into());
    let first = text(&demo.leader()["node"]);
    let second = nodes_of(&demo).into_iter().find(|node| *node != first).unwrap();
    drain(&first, 120).exited(0);
    // The evicted member's volume is on that node, so it stays down, and the next node has to wait for it.
    until("the member is down", || demo.status()["readyMembers"] == 2);
    contains(&drain(&second, 1).err, "disruption budget");
    run("kubectl uncordon node-1 node-2 node-3");
    demo.ready_with(&[0, 1, 2]);
    assert_eq!(demo.available_since(), since);
    writer.finish();
}

#[test]
fn the_only_member_leaves_a_node_that_is_drained() {
    let space = Space::new("move");
    let demo = space.demo(json!({"replicas": 1}));
    let writer = demo.writer();
    let node = text(&demo.leader()["node"]);
    let _undo = Undo(format!("kubectl uncordon {node}"));
    drain(&node, 300).exited(0);
    demo.ready_with(&[1]);
    assert_ne!(nodes_of(&demo), [node]);
    writer.finish();
    contains(&demo.answers(), "disown demo-0: it must be replaced (cordoned)");
}

#[test]
fn the_leader_can_be_kept_off_a_cordoned_node() {
    let space = Space::new("cordon");
    space.policy("maintenance", "builtin", json!({"leaderAvoidsCordonedNodes": true}));
    let demo = space.demo(json!({}));
    let writer = demo.writer();
    let pods = demo.processes();
    let former = demo.leader();
    let node = text(&former["node"]);
    let _undo = Undo(format!("kubectl uncordon {node}"));
    run(&format!("kubectl cordon {node}"));
    until("the leader is on another node", || demo.leader()["node"] != node);
    writer.finish();
    assert_eq!(demo.processes(), pods);

    let is_transfer =
        |record: &Record| matches!(&record.decision, Some(Decision { action: Action::TransferLeadership(_), .. }));
    let transfer = found("the transfer is recorded", || demo.decisions().into_iter().rfind(is_transfer));
    assert_eq!(transfer.input.view.facts[&format!("member.{}.node.cordoned", text(&former["name"]))], "true");
}

#[test]
fn a_member_on_a_node_that_is_cut_off_for_good_is_replaced() {
    let space = Space::new("cut");
    let demo = space.demo(json!({}));
    let writer = demo.writer();
    let spared = operator::leader()["spec"]["nodeName"].take();
    let victim = demo.members().into_iter().find(|name| demo.member(name)["node"] != spared).unwrap();
    let node = text(&demo.member(&victim)["node"]);
    let undo = Undo(format!("ip link set {node} up"));
    run(&format!("ip link set {node} down"));
    until("the node is seen to be lost", || demo.member(&victim)["problem"] == "node-lost");
    demo.lose_patience_with(&victim);
    until("it is replaced", || demo.members().len() == 3 && !demo.members().contains(&victim) && demo.holds("Ready"));
    writer.finish();
    contains(&demo.answers(), &format!("disown {victim}: it is dead (node-lost)"));
    drop(undo);
    run(&format!("kubectl wait node/{node} --for condition=Ready --timeout 120s"));
}
