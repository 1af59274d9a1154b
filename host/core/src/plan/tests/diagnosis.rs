use crate::model::*;
use crate::testing::{NOW, settled};

/// The reason and message of Stalled, once this has lasted for two minutes.
fn stalled(befall: impl FnOnce(&mut Observation)) -> (&'static str, String) {
    let mut observed = settled();
    observed.lose_quorum();
    observed.cluster.history.unavailable_since = Some(NOW - 120);
    befall(&mut observed);
    let stalled = observed.report(Ok(())).stalled;
    (stalled.reason, stalled.message)
}

#[test]
fn recovery_is_offered_for_no_quorum_and_for_nothing_that_can_be_mended() {
    assert_eq!(stalled(|_| {}).0, "QuorumLost");
    let causes =
        [(Phase::DiskFull, "DiskFull"), (Phase::RefusedFlag, "RefusedFlag"), (Phase::WrongVersion, "WrongVersion")];
    for (phase, reason) in causes {
        let (found, message) = stalled(|observed| {
            observed.pod("demo-1").phase = phase;
            observed.pod("demo-1").detail = Some("its last words".into());
        });
        assert_eq!(found, reason);
        assert!(message.contains("its last words"), "{message}");

        let (between_crashes, _) = stalled(|observed| {
            observed.pod("demo-1").phase = Phase::Running;
            observed.pod("demo-1").last_exit = Some(phase);
        });
        assert_eq!(between_crashes, reason);
    }
}

#[test]
fn full_volumes_that_cannot_grow_are_recovered_from_once_the_spec_asks_for_larger_ones() {
    let fill = |observed: &mut Observation| {
        for member in ["demo-1", "demo-2"] {
            observed.pod(member).phase = Phase::DiskFull;
            observed.volume(member).expandable = false;
        }
    };
    assert!(stalled(fill).1.contains("raise storage.size"));
    let (reason, _) = stalled(|observed| {
        fill(observed);
        observed.wanted().storage.bytes *= 2;
        observed.ledger_mut().goal.storage.bytes *= 2;
    });
    assert_eq!(reason, "QuorumLost");
}

#[test]
fn members_that_are_only_slow_have_not_lost_their_quorum() {
    let (reason, _) = stalled(|observed| {
        observed.pod("demo-0").ready = true;
        observed.all_report(|probe| probe.leader = Some(crate::testing::id(0)));
    });
    assert_eq!(reason, "Unreachable");
}

#[test]
fn a_pod_that_is_slow_to_start_is_given_time() {
    let starting_for = |seconds: u64| {
        stalled(|observed| {
            observed.pod("demo-1").phase = Phase::Starting;
            observed.pod("demo-1").object.created = NOW - seconds;
        })
    };
    assert_eq!([starting_for(90).0, starting_for(120).0], ["Progressing", "QuorumLost"]);
}

#[test]
fn a_refused_certificate_is_no_lost_quorum() {
    let (reason, _) = stalled(|observed| {
        observed.probe_errors.insert("demo-1".into(), ProbeError::Certificate("it has expired".into()));
    });
    assert_eq!(reason, "CannotLogIn");
}

#[test]
fn a_corruption_alarm_for_no_member_is_named() {
    let mut observed = settled();
    observed.all_report(|probe| probe.alarms.push((NOBODY, Alarm::Corrupt)));
    let report = observed.report(Ok(()));
    assert_eq!((report.available.holds, report.ready.holds, report.stalled.reason), (false, false, "Corrupt"));
}

#[test]
fn beside_a_held_member_only_one_that_has_long_been_unable_to_start_may_try_an_edit() {
    let is_restartable = |phase: Phase, down_since| {
        let mut observed = settled();
        let ledger = observed.ledger_mut();
        let edited = Template { version: Version { minor: 7, patch: 0 }, ..ledger.goal_template().unwrap().clone() };
        let hash = edited.hash();
        ledger.templates.insert(hash.clone(), edited);
        ledger.goal.template = hash.clone();
        observed.recorded("demo-0").template = hash;
        observed.crash("demo-0");
        let held = observed.pod("demo-0");
        held.object.deleting = true;
        held.forced = true;
        held.object.metadata_mut().finalizers.push("other.example/hold".into());
        observed.crash("demo-1");
        observed.pod("demo-1").phase = phase;
        observed.cluster.history.health.insert("demo-1".into(), (Health::Unhealthy, down_since));
        observed.situation().view().member("demo-1").unwrap().restartable
    };
    assert!(is_restartable(Phase::ImagePull, NOW - 600));
    assert!(!is_restartable(Phase::ImagePull, NOW - 5));
    assert!(!is_restartable(Phase::DiskFull, NOW - 600));
}
