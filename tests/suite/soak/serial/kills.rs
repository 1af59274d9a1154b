//! Long changes, with an operator that is killed on the way.

use crate::alone::takeover::{state_after, undisturbed_state};
use crate::support::*;
use crate::together::certificates::rotate_the_ca;
use crate::together::tls::secure;

#[test]
fn killing_the_operator_at_each_write_of_an_adoption_ends_in_the_same_state() {
    let expected = undisturbed_state();
    let killed = state_after("operator-killed", |source, flags| {
        let plan: Value = serde_json::from_str(&run(&source.command(&format!("{flags} -o json")))).unwrap();
        let _stopped = operator::stop();
        contains(&try_run(&source.command("--apply")).err, "no Quorate operator is running");
        source.space.of("EtcdCluster").create("etcd", plan["clusters"][0]["manifest"].clone());
        let kills = Relay::start(true).with_a_dying_operator(|| {
            until("it is adopted", || {
                assert_eq!(source.space.of("PodDisruptionBudget").list("").len(), 1);
                contains(&source.etcdctl("get key").err, "user name is empty");
                source.cluster().holds("Ready")
            });
        });
        assert!(kills > 20, "{kills}");
    });
    assert_eq!(killed, expected);
}

#[test]
fn the_ca_rotates_with_no_outage_even_when_the_operator_is_killed() {
    let space = Space::new("rotation");
    space.roll_briskly();
    let demo = space.demo(secure(&space, json!({"caOverlap": "5s"})));
    let since = demo.available_since();
    rotate_the_ca(&demo, || {
        for stage in 0..3 {
            until("a restart has begun", || demo.answers().contains("rollout restart"));
            operator::signal_container(&operator::leader(), "KILL");
            let before = demo.processes();
            until(&format!("stage {stage} has reached most members"), || {
                let now = demo.processes();
                let restarted = now.iter().filter(|(name, process)| before.get(*name) != Some(process)).count();
                now.len() == 3 && restarted >= 2 && demo.quorate("decisions").code == 0
            });
        }
    });
    assert_eq!(demo.available_since(), since);
    // A new Pod, whose next restart the kubelet does not put off.
    operator::restart();
}
