use crate::model::WarningReason::{self, *};
use crate::model::*;
use crate::testing::settled;

fn warnings(change: impl FnOnce(&mut Observation)) -> Vec<WarningReason> {
    let mut observed = settled();
    change(&mut observed);
    observed.report(Ok(())).warnings.iter().map(|warning| warning.reason).collect()
}

fn template(observed: &mut Observation) -> &mut Template {
    observed.ledger_mut().templates.values_mut().next().unwrap()
}

#[test]
fn what_has_no_effect_or_is_a_risk_is_said() {
    assert_eq!(warnings(|_| {}), []);
    assert_eq!(warnings(|observed| template(observed).quota = Some(8 << 30)), [QuotaExceedsVolume]);
    let recovery = Recovery { approval: "this-1".into(), from: RecoverySource::Survivor("demo-0".into()) };
    assert_eq!(warnings(|observed| observed.cluster.spec.recovery = Some(recovery)), [UnusedApproval]);
    let restore = RestoreSource::Snapshot("nightly".into());
    assert_eq!(warnings(|observed| observed.cluster.spec.restore = Some(restore)), [UnusedBootstrap]);
}

#[test]
fn a_cluster_of_the_first_release_is_at_risk_until_its_next_rollout() {
    let mut observed = settled();
    template(&mut observed).log_entries = None;
    assert_eq!(observed.steps(), super::NOTHING);
    assert_eq!(observed.report(Ok(())).warnings[0].reason, LogCanFillVolume);

    observed.wanted().template.version.patch += 1;
    observed.roll_out();
    assert_eq!(observed.report(Ok(())).warnings, []);
}
