use super::NOTHING;
use crate::model::*;
use crate::testing::settled;

#[test]
fn a_service_is_put_back_unless_it_is_someone_elses() {
    let mut observed = settled();
    observed.service("demo").routing.ports.push(Port { name: None, port: 80, target_port: None });
    assert_eq!(observed.steps(), NOTHING);
    observed.service("demo").routing.selector.remove(keys::ROLE);
    assert_eq!(observed.steps(), ["update Service demo"]);
    observed.service("demo").object.give_away();
    assert!(observed.writes().iter().all(|write| write.kind() != WriteKind::UpdateService));
}

#[test]
fn the_budget_keeps_a_majority_of_the_larger_of_the_voters_and_the_target() {
    let min_available = |replicas| {
        let mut observed = settled();
        observed.wanted().replicas = replicas;
        observed.ledger_mut().goal.replicas = replicas;
        observed.budget().min_available = None;
        observed.writes().into_iter().find_map(|write| match write {
            Write::UpdateBudget { min_available, .. } => Some(min_available),
            _ => None,
        })
    };
    assert_eq!([1, 3, 5].map(min_available), [Some(2), Some(2), Some(3)]);
}

#[test]
fn a_label_that_the_spec_drops_comes_off_and_other_peoples_stay() {
    let mut observed = settled();
    let relabel = |observed: &mut Observation, labels: &[(&str, &str)]| {
        observed.wanted().labels = labels.iter().map(|&(key, value)| (key.into(), value.into())).collect();
        observed.ledger_mut().goal.labels = observed.wanted().labels.clone();
        for write in observed.writes() {
            let Write::Relabel { object, patch } = write else { panic!("{write:?}") };
            if object.kind == Kind::Pod {
                patch.apply(observed.pod(&object.name).object.metadata_mut());
            }
        }
    };
    observed.pod("demo-0").object.set_label("theirs", "yes");
    let before = observed.pod("demo-0").object.clone();
    relabel(&mut observed, &[("team", "storage")]);
    assert_eq!(observed.pod("demo-0").object.label("team"), Some("storage"));
    relabel(&mut observed, &[]);
    assert_eq!(observed.pod("demo-0").object, before);
}
