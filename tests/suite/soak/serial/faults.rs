//! One life cycle, under each fault of the API server, the network and the operator.

use crate::soak::recorder::Recorder;
use crate::support::*;

/// Bootstrap, scaling, replacement and rollout, under clients whose history is checked. `disturb` is called after each
/// edit. Gives the objects that are left, and what the operator created and deleted.
fn life_cycle(disturb: &mut dyn FnMut(&Cluster)) -> (Vec<String>, Vec<String>) {
    let space = Space::new("campaign");
    let demo = space.create("demo", json!({}));
    let mut settle = |members: &[u32]| {
        disturb(&demo);
        demo.ready_with(members);
    };
    settle(&[0, 1, 2]);
    let writer = demo.writer();
    let recorder = Recorder::start(&demo);
    demo.edit(json!({"replicas": 4}));
    settle(&[0, 1, 2, 3]);
    // Paused, so that the operator learns of the mark and of the new size at once.
    demo.change(json!({"paused": true}));
    demo.mark("demo-0");
    demo.edit(json!({"replicas": 3, "paused": false}));
    disturb(&demo);
    until("it has shrunk", || {
        demo.members().len() == 3 && !demo.members().contains(&"demo-0".into()) && demo.holds("Ready")
    });
    let survivors = demo.members();
    demo.mark(&survivors[0]);
    disturb(&demo);
    until("it is replaced", || !demo.members().contains(&survivors[0]) && demo.holds("Ready"));
    demo.edit(json!({"options": {"snapshotCount": 99}}));
    disturb(&demo);
    demo.ready();
    writer.finish();
    recorder.finish();
    until("the old volumes are gone", || demo.children("PersistentVolumeClaim").len() == 3);
    let state = ["EtcdMember", "Pod", "PersistentVolumeClaim", "Service"]
        .iter()
        .flat_map(|kind| demo.uids(kind).into_keys())
        .collect();
    let mut writes = space.writes();
    writes.retain(|write| (write.starts_with("create") || write.starts_with("delete")) && !write.contains(" events/"));
    writes.sort();
    (state, writes)
}

#[test]
fn no_fault_changes_what_the_operator_does() {
    let (expected_state, expected_writes) = life_cycle(&mut |_| {});
    println!("undisturbed: {} creates and deletes", expected_writes.len());
    let same = |what: &str, disturb: &mut dyn FnMut(&Cluster)| {
        let (state, writes) = life_cycle(disturb);
        assert_eq!(state, expected_state, "{what}");
        assert_eq!(writes, expected_writes, "{what}");
        println!("{what}: the same");
    };
    same("the API server restarts", &mut |_| drop(run(&format!("{} restart-api", in_checkout("tests/lab/lab")))));
    same("a node is cut off for 15 s", &mut |_| {
        let node = if operator::leader()["spec"]["nodeName"] == "node-1" { "node-2" } else { "node-1" };
        run(&format!("ip link set {node} down"));
        std::thread::sleep(std::time::Duration::from_secs(15));
        run(&format!("ip link set {node} up"));
    });

    let _stopped = operator::stop();
    let relay = Relay::start(true);
    println!("{} kills", relay.with_a_dying_operator(|| same("the operator is killed at each write", &mut |_| {})));
    let start = |name: u32| {
        Daemon::start(
            &format!("quorate run -n quorate --pod-name local-{name} --kubeconfig {}", relay.kubeconfig),
            "local-operator",
        )
    };
    let mut leader = start(0);
    let mut generation = 0;
    relay.delay_watches(3);
    same("its watches are 3 s behind", &mut |_| {});
    relay.delay_watches(0);
    same("the leader freezes in mid-step", &mut |demo| {
        let before = demo.space.writes().len();
        until("it has begun", || demo.space.writes().len() > before);
        leader.signal("STOP");
        generation += 1;
        let mut frozen = std::mem::replace(&mut leader, start(generation));
        until("the standby leads", || operator::lease()["spec"]["holderIdentity"] == format!("local-{generation}"));
        frozen.signal("CONT");
        frozen.0.wait().unwrap();
    });
    drop(leader);
    operator::free_lease();
}
