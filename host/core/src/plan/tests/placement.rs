//! What the simulator's nodes do not show: autoscalers' taints, volumes that bind at once, and Pods that are not Ready.

use crate::model::*;
use crate::testing::settled;

fn node(name: &str) -> Node {
    Node { name: name.into(), ..Node::default() }
}

/// Puts the members on these nodes, with a fourth to spare.
fn on_nodes(names: [&str; 3]) -> Observation {
    let mut observed = settled();
    for (number, name) in names.into_iter().enumerate() {
        let member = format!("demo-{number}");
        observed.pod(&member).node = Some(node(name));
        observed.volume(&member).node = Some(node(name));
    }
    observed.surroundings.places = ["a", "b", "c", "d"].map(node).into();
    observed
}

fn marked(observed: &Observation) -> Vec<(String, Replace)> {
    let members = observed.situation().view().members.into_iter();
    members.filter_map(|member| Some((member.name, member.replace?))).collect()
}

#[test]
fn an_autoscalers_taint_counts_as_a_cordon() {
    for taint in ["karpenter.sh/disrupted:NoSchedule", "ToBeDeletedByClusterAutoscaler=1798177778:NoSchedule"] {
        let mut observed = on_nodes(["a", "b", "c"]);
        observed.pod("demo-1").node = Some(Node { taints: vec![taint.into()], ..node("b") });
        assert_eq!(marked(&observed), [], "the budget lets it be evicted");
        observed.budget().min_available = Some(3);
        assert_eq!(marked(&observed), [], "the budget is about to be corrected");
        observed.cluster.spec.budget.max_unavailable = Some(0);
        assert_eq!(marked(&observed), [("demo-1".into(), Replace::Cordoned)]);
        observed.budget = None;
        assert_eq!(marked(&observed), []);
    }
}

#[test]
fn members_whose_volumes_were_bound_at_once_are_not_rebalanced_and_status_says_why() {
    let mut observed = on_nodes(["a", "a", "b"]);
    observed.cluster.spec.rebalance = true;
    assert_eq!(marked(&observed), [("demo-1".into(), Replace::Rebalance)]);

    observed.volumes.values_mut().for_each(|volume| volume.node = None);
    assert_eq!(marked(&observed), []);
    let spread = observed.report(Ok(())).spread.unwrap();
    assert_eq!((spread.holds, spread.reason), (false, "NodeHoldsMajority"));
    assert!(spread.message.contains("WaitForFirstConsumer"), "{}", spread.message);
}

#[test]
fn a_cluster_that_is_spread_out_needs_no_list_of_nodes() {
    assert!(!on_nodes(["a", "b", "c"]).needs_places());
    assert!(on_nodes(["a", "a", "c"]).needs_places());
}

#[test]
fn a_restart_waits_for_the_budget_but_not_for_a_pod_that_is_never_ready() {
    use crate::situation::Stop;
    let way = |observed: &Observation| observed.situation().way_to_stop(&observed.situation().view(), "demo-1");
    let mut observed = settled();
    assert_eq!(way(&observed), Stop::Evict);

    observed.pod("demo-2").ready = false;
    observed.pod("demo-2").object.created = observed.now;
    observed.cluster.history.health.insert("demo-2".into(), (Health::Healthy, observed.now));
    assert_eq!(way(&observed), Stop::NotYet);
    observed.now += 60;
    assert_eq!(way(&observed), Stop::NotYet, "its Pod is as the spec asks, and so would the next be");
    observed.pod("demo-2").object.metadata_mut().annotations.insert(keys::TEMPLATE.into(), "older".into());
    assert_eq!(way(&observed), Stop::Delete);
}
