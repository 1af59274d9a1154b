use crate::model::*;
use crate::testing::settled;

fn taking_over() -> Observation {
    let mut observed = settled();
    observed.take_over();
    observed
}

#[test]
fn the_sources_objects_go_in_order_and_then_the_takeover_ends() {
    let mut observed = taking_over();
    for step in ["delete ConfigMap legacy", "delete StatefulSet legacy"] {
        assert_eq!(observed.steps(), [step]);
        observed.source_objects.remove(0);
    }
    assert_eq!(observed.steps(), ["finish adopting the source"]);
}

#[test]
fn the_sources_finalizers_come_off_before_it_is_deleted() {
    let mut observed = taking_over();
    observed.source_objects[0].finalizers = vec!["theirs".into(), ORPHAN.into()];
    let object = observed.source_objects[0].clone();
    assert_eq!(observed.writes(), [Write::ReleaseSourceObject { object, finalizers: vec![ORPHAN.into()] }]);
}

#[test]
fn the_source_stays_until_the_cluster_has_a_budget_of_its_own() {
    let mut observed = taking_over();
    observed.budget = None;
    assert_eq!(observed.steps(), ["create PodDisruptionBudget demo"]);
}

#[test]
fn a_source_that_is_made_again_is_reported_and_left_alone() {
    let mut observed = taking_over();
    observed.ledger_mut().source.as_mut().unwrap().parts.clear();
    assert_eq!(observed.writes(), []);
    assert_eq!(observed.report(Ok(())).stalled.reason, "SourceReappeared");
}
