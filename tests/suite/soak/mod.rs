//! Long runs on the real lab.

mod adoption;
mod cert_manager;
mod clients;
mod disks;
mod gitops;
mod growth;
mod history;
mod languages;
mod members;
mod monitoring;
mod placement;
mod plan;
mod pods;
mod policies;
mod recorder;
mod release;
mod tls;
mod users;

use crate::bench::{Process, mebibytes};
use crate::support::*;
use crate::together::backups::{ends, fill, round_trip, take};
use recorder::Recorder;

/// Bootstrap, scaling, replacement and rollout under clients whose history is checked, with `disturb` called after each edit.
/// Gives the end state, and how many of each kind the operator created and deleted.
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
    demo.edit(json!({"replicas": 3}));
    demo.mark("demo-0");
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
    let expected = life_cycle(&mut |_| {});
    println!("undisturbed: {} creates and deletes", expected.1.len());
    let same = |what: &str, disturb: &mut dyn FnMut(&Cluster)| {
        let (state, mut writes) = life_cycle(disturb);
        assert_eq!(state, expected.0, "{what}");
        expected.1.iter().for_each(|write| {
            drop(writes.iter().position(|made| made == write).map(|index| writes.remove(index)).expect(write))
        });
        assert_eq!(writes, [""; 0], "{what}");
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
        let frozen = std::mem::replace(&mut leader, start(generation));
        until("the standby leads", || operator::lease()["spec"]["holderIdentity"] == format!("local-{generation}"));
        frozen.signal("CONT");
        { frozen }.0.wait().unwrap();
    });
    drop(leader);
    operator::free_lease();
}

/// The most that any agent has had resident while the work ran.
fn agents_peak(work: impl FnOnce() + Send) -> u64 {
    std::thread::scope(|scope| {
        let worker = scope.spawn(work);
        let mut peak = 0;
        while !worker.is_finished() {
            peak = Process::all("quorate\0agent\0").iter().map(|agent| agent.memory("VmHWM")).fold(peak, u64::max);
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        peak
    })
}

#[test]
fn a_large_database_is_saved_and_restored_in_little_memory() {
    let space = Space::new("medium");
    let s3 = S3::start(&space, 9003);
    let demo = space.demo(json!({"replicas": 1}));
    fill(&mut demo.client(), 50);
    let small = agents_peak(|| {
        take(&space, "manual", s3.location("daily"));
        ends(&space, "manual", "Complete");
    });
    let space = Space::new("large");
    let s3 = S3::start(&space, 9004);
    let large = agents_peak(|| round_trip(&space, &s3, json!({"replicas": 1, "storage": {"size": "4Gi"}}), 500));
    println!("agent's peak: {} at 50 MB, {} at 500 MB (target 64 MiB)", mebibytes(small), mebibytes(large));
    assert!([small, large].iter().all(|peak| (1..64 << 20).contains(peak)));
}

#[test]
fn a_deleted_namespace_loses_at_most_five_seconds_of_writes() {
    crate::together::disaster::loses_its_namespace(Some(std::time::Duration::from_secs(5)));
}
