//! Changes that reach each of three members in turn.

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
