use crate::model::*;
use crate::situation::Situation;
use crate::testing::{HOUR, NOW, settled};

/// demo-1's volume has waited so many seconds for its file system to grow.
fn pending_for(seconds: u64) -> Observation {
    let mut observed = settled();
    observed.pods.get_mut("demo-1").unwrap().object.created = NOW - HOUR;
    observed.ledger_mut().born = Some(NOW - HOUR);
    let volume = observed.volume("demo-1");
    volume.capacity = Some(1);
    volume.resize_pending_since = Some(NOW - seconds);
    observed
}

fn outdated(observed: &Observation) -> Vec<String> {
    let view = Situation { observed, ledger: observed.ledger() }.view();
    view.members.into_iter().filter(|member| member.outdated).map(|member| member.name).collect()
}

#[test]
fn a_volume_that_does_not_grow_in_use_has_its_member_restarted() {
    assert_eq!(outdated(&pending_for(119)), [""; 0]);
    assert_eq!(outdated(&pending_for(120)), ["demo-1"]);
}

#[test]
fn a_restart_that_did_not_help_is_not_repeated() {
    let mut observed = pending_for(600);
    observed.pods.get_mut("demo-1").unwrap().object.created = NOW - 480;
    assert_eq!(outdated(&observed), [""; 0]);
}

#[test]
fn growth_that_the_spec_did_not_ask_for_restarts_nothing() {
    let mut observed = pending_for(600);
    observed.volume("demo-1").capacity = Some(observed.ledger().goal.storage.bytes);
    assert_eq!(outdated(&observed), [""; 0]);
}

#[test]
fn a_gate_is_told_that_the_restart_is_for_the_size() {
    let observed = pending_for(600);
    let change = Situation { observed: &observed, ledger: observed.ledger() }.restart_for_edit("demo-1");
    let names: Vec<_> = change.fields.iter().map(|field| field.name.as_str()).collect();
    assert_eq!((change.cause, names), (ChangeCause::Spec, vec!["storage.size"]));
}

#[test]
fn growth_that_was_pending_at_an_upgrade_or_an_adoption_restarts_nothing() {
    let mut observed = pending_for(600);
    observed.ledger_mut().born = Some(NOW - 300);
    assert_eq!(outdated(&observed), [""; 0]);
}
