//! Where the real scheduler puts members, through many replacements and drains.

use crate::alone::nodes::{Undo, drain, nodes_of};
use crate::support::*;

const NODES: [&str; 3] = ["node-1", "node-2", "node-3"];

#[test]
fn twenty_replacements_each_leave_a_member_on_every_node() {
    let space = Space::new("successors");
    let demo = space.demo(json!({}));
    let writer = demo.writer();
    assert_eq!(nodes_of(&demo), NODES);
    for oldest in 0..20 {
        demo.mark(&format!("demo-{oldest}"));
        demo.ready_with(&[oldest + 1, oldest + 2, oldest + 3]);
        assert_eq!(nodes_of(&demo), NODES, "after replacing demo-{oldest}");
        assert!(demo.holds("Spread"));
    }
    writer.finish();
}

#[test]
fn draining_every_node_in_turn_finishes_at_any_size() {
    let _undo = Undo(format!("kubectl uncordon {}", NODES.join(" ")));
    for replicas in [1, 2, 3, 5] {
        let space = Space::new("drains");
        let demo = space.demo(json!({"replicas": replicas}));
        let writer = demo.writer();
        let since = demo.available_since();
        for node in NODES {
            drain(node, 300).exited(0);
            run(&format!("kubectl uncordon {node}"));
            demo.reconcile();
            demo.ready();
        }
        assert_eq!(demo.available_since(), since, "with {replicas} members");
        writer.finish();
    }
}

#[test]
fn a_crowded_cluster_says_so_and_is_rebalanced_when_asked() {
    let space = Space::new("crowded");
    let undo = Undo("kubectl uncordon node-2 node-3".into());
    run("kubectl cordon node-2 node-3");
    let demo = space.demo(json!({}));
    let writer = demo.writer();
    demo.reaches("Spread", "NoBetterPlace");
    drop(undo);
    contains(&demo.reaches("Spread", "NodeHoldsMajority"), "node-1 holds 3 of 3 voters");
    contains(&demo.quorate("status").out, "Spread is False: the");

    demo.edit(json!({"placement": {"rebalance": true}}));
    until("every node has a member", || nodes_of(&demo) == NODES && demo.holds("Ready"));
    let members = demo.members();
    throughout(15, "nobody else moves", || demo.members() == members);
    assert!(demo.holds("Spread"));
    assert_eq!(members.last().unwrap(), "demo-4", "two moves were enough");
    writer.finish();
}
