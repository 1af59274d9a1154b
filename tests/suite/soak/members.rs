//! Changes that reach several members in turn.

use crate::support::*;
use crate::together::rollouts::upgrade_and_downgrade;

#[test]
fn three_members_hold_the_same_data_after_upgrades_and_a_downgrade() {
    let space = Space::new("versions");
    let demo = upgrade_and_downgrade(&space, 3);
    let hashes = found("all members are at one revision", || {
        let all: Value = serde_json::from_str(&demo.etcdctl("endpoint hashkv -w json").exited(0)).unwrap();
        let field =
            |pointer| items(&all).iter().map(|object| object.pointer(pointer).cloned().unwrap()).collect::<Vec<_>>();
        field("/HashKV/header/revision").windows(2).all(|pair| pair[0] == pair[1]).then(|| field("/HashKV/hash"))
    });
    assert_eq!(hashes, vec![hashes[0].clone(); 3]);
    contains(&demo.answers(), "is the last outdated member");
}

#[test]
fn a_downgrade_and_a_new_member_in_one_edit_both_finish() {
    let space = Space::new("down-and-out");
    space.roll_briskly();
    let demo = space.demo(json!({"replicas": 1, "version": "3.7.4"}));
    let writer = demo.writer();
    demo.change(json!({"replicas": 2, "version": "3.6.17"}));
    let statuses: Value = serde_json::from_str(&demo.etcdctl("endpoint status -w json").exited(0)).unwrap();
    let running: Vec<_> = items(&statuses).iter().map(|status| text(&status["Status"]["version"])).collect();
    assert_eq!(running, ["3.6.17", "3.6.17"]);
    writer.finish();
}

#[test]
fn a_deleted_pod_returns_as_it_was_after_kubectl_replace_with_a_bad_flag() {
    let space = Space::new("replace-flag");
    let demo = space.demo(json!({}));
    let writer = demo.writer();
    let has_the_flag = |member: &str| space.of("Pod").get(member)["spec"].to_string().contains("--no-such-flag");
    let members = demo.members();

    demo.replace(json!({"extraArgs": ["--no-such-flag"]}));
    let broken = found("the rollout has reached a member", || members.iter().find(|member| has_the_flag(member)));
    let second = members.iter().find(|member| *member != broken).unwrap();
    demo.delete_pod(second);
    assert!(!has_the_flag(second), "{second} came back with the flag that crashes etcd");
    demo.client().put("key", "the quorum is back");
    writer.finish();
}
