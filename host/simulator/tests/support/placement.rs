//! Replacements and drains, many times over.

use crate::support::builtin;
use quorate_simulator::story;

/// Plays these lines, of which none may go wrong, and gives what they led to.
fn tell(lines: &[String]) -> String {
    let told = story::retell(&lines.join("\n"), &builtin());
    assert!(!told.contains("VIOLATION") && !told.contains("cannot play"), "{told}");
    told
}

/// How many members each node holds, at each `show nodes`.
fn layouts(told: &str, nodes: &[&str]) -> Vec<Vec<usize>> {
    let is_of_a_node = |line: &&str| nodes.iter().any(|node| line.starts_with(&format!("{node}:")));
    let counts: Vec<_> = told.lines().filter(is_of_a_node).map(|line| line.matches("demo-").count()).collect();
    counts.chunks(nodes.len()).map(<[usize]>::to_vec).collect()
}

#[test]
fn twenty_replacements_each_leave_the_members_balanced() {
    let nodes = ["a1", "b1", "c1"];
    for (replicas, balanced) in [(3, [1, 1, 1]), (5, [1, 2, 2])] {
        let mut lines = vec![format!("cluster nodes={} replicas={replicas}", nodes.join(","))];
        for member in 0..20 {
            lines.extend([format!("mark demo-{member}"), "settle".into(), "show nodes".into()]);
        }
        let layouts = layouts(&tell(&lines), &nodes);
        assert_eq!(layouts.len(), 20);
        for mut layout in layouts {
            layout.sort();
            assert_eq!(layout, balanced);
        }
    }
}

#[test]
fn draining_every_node_in_turn_finishes_at_any_size() {
    for fields in ["medium=memory", "rebalance=true", "tls=true"] {
        for replicas in 1..=5 {
            let mut lines = vec![format!("cluster nodes=a1,b1,c1 replicas={replicas} {fields}")];
            for node in ["a1", "b1", "c1", "a1", "b1", "c1"] {
                lines.extend([format!("drain {node}"), "drained".into(), format!("uncordon {node}"), "settle".into()]);
            }
            tell(&lines);
        }
    }
}

/// The operator has decided on a step, and the drain gets in before its write does.
#[test]
fn no_drain_races_a_restart_or_a_retirement_into_a_lost_quorum() {
    for (replicas, change) in [
        ("3", "edit flags=1"),
        ("5", "edit flags=1"),
        ("2", "mark demo-0"),
        ("4", "mark demo-0"),
        ("3 spare=false", "mark demo-1"),
        ("3", "edit replicas=2"),
    ] {
        for node in ["a1", "b1", "c1"] {
            // etcd refuses the first few attempts to retire a member.
            for step in 1..=8 {
                let lines = [
                    format!("cluster nodes=a1,b1,c1 replicas={replicas}"),
                    change.into(),
                    format!("drain {node} at step {step}"),
                    "run 90".into(),
                    format!("uncordon {node}"),
                    "settle".into(),
                ];
                tell(&lines);
            }
        }
    }
}
