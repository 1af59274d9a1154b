//! Growing through learners, and shrinking through disowning.

use crate::support::*;

#[test]
fn scales_up_through_learners_and_down_through_disowning() {
    let space = Space::new("scale");
    let demo = space.demo(json!({"replicas": 1}));
    let writer = demo.writer();
    run(&format!("kubectl -n {} scale qcluster/demo --replicas 3", space.name));
    demo.ready_with(&[0, 1, 2]);
    assert_eq!(space.of("PodDisruptionBudget").get("demo")["spec"]["minAvailable"], 2);
    assert_eq!(space.of("EtcdCluster").get("demo/scale")["status"]["replicas"], 3);
    demo.change(json!({"replicas": 1}));
    assert_eq!(demo.etcdctl("member list").exited(0).lines().count(), 1);
    until("the retired members' volumes are gone", || demo.children("PersistentVolumeClaim").len() == 1);
    writer.finish();
    // A promotion that had to be sent twice has no policy's reason in its event. A disowning is a single write.
    for step in ["Promoted: promote demo-1", "(disowning policy builtin: 3 members are owned and 1 wanted)"] {
        until(&format!("an event says `{step}`"), || space.events().contains(step));
    }
    contains(&demo.answers(), "membership promote demo-1: it has caught up");
    contains(&demo.quorate("explain").exited(0), "membership policy builtin: retire demo-");
}

#[test]
fn discovery_never_asks_a_learner_even_when_its_pod_restarts() {
    let space = Space::new("learner");
    let demo = space.demo(json!({"replicas": 1}));
    // Stops the new member short of joining, to have time to forbid its promotion.
    let no_join = space.hold("adoption");
    demo.edit(json!({"replicas": 2}));
    demo.waits_for("refuses PersistentVolumeClaim data-demo-1");
    let no_promotion = space.hold("membership");
    api::all("EtcdPolicy").delete(&no_join);
    let is_learner = |health: &str| {
        let member = demo.member("demo-1");
        member["role"] == "learner" && member["health"] == health
    };
    until("the learner has caught up", || is_learner("healthy"));
    let id = demo.member("demo-1")["memberID"].take();

    demo.delete_pod("demo-1");
    api::all("EtcdPolicy").delete(&no_promotion);
    demo.ready_with(&[0, 1]);
    assert_eq!(demo.member("demo-1")["memberID"], id);
    let about_learner: Vec<_> =
        demo.decisions().into_iter().filter(|record| record.input.subject.as_deref() == Some("demo-1")).collect();
    assert!(about_learner.iter().all(|record| !record.answer().contains("demo-1")));
    assert_eq!(demo.serving("discovery")["problem"], Value::Null);
}

#[test]
fn disowning_keeps_members_bounded_when_an_owner_reference_is_put_back() {
    let space = Space::new("reown");
    let demo = space.demo(json!({}));
    let members = space.of("EtcdMember");
    let writer = demo.writer();
    let owner = api::owner(&demo.object());
    // Stops the replacement half-way, with a successor named and the old member not yet retired.
    let no_join = space.hold("adoption");
    demo.mark("demo-1");
    until("a successor is named", || demo.members().len() == 4);
    for _ in 0..3 {
        until("demo-1 is disowned", || items(&members.get("demo-1")["metadata"]["ownerReferences"]).is_empty());
        members.patch("demo-1", json!({"metadata": {"ownerReferences": owner}}));
    }
    api::all("EtcdPolicy").delete(&no_join);
    demo.ready_with(&[0, 2, 3]);
    writer.finish();
    contains(&demo.answers(), "disowning disown demo-1: 4 members are owned and 3 wanted");
    assert_eq!(space.writes().iter().filter(|write| write.starts_with("create etcdmembers")).count(), 4);
}
