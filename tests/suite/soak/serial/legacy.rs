//! `quorate adopt` sees the legacy resources of every namespace, so two tests that have one cannot run at once.

use crate::support::*;
use crate::together::adoption::adopt;
use crate::together::release::{release, roll};

#[test]
fn adopted_members_that_fit_stay_once_their_pods_are_the_operators() {
    let space = Space::new("release-legacy");
    let source = Source::legacy(&space, 2);
    source.operator();
    adopt(&source);
    let etcd = source.cluster();
    let writer = Writer::start(source.client(), 100);
    contains(&etcd.quorate("release --apply").err, "quorate restart etcd --wait");
    etcd.quorate("restart --wait").exited(0);
    etcd.ready();
    release(&etcd);
    roll(&etcd);
    assert_eq!(Vec::from_iter(etcd.uids("Pod").into_keys()), source.members);
    writer.finish();
}
