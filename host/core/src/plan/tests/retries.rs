//! Which member is asked again for a change of membership that etcd has refused.

use crate::model::*;
use crate::testing::settled;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

const EARLY: RangeInclusive<u64> = 0..=Intent::LINK_IS_NEW_FOR;
const LATE: RangeInclusive<u64> = Intent::LINK_IS_NEW_FOR + 1..=Intent::RETRY_FOR;

/// The members that get the request, at these numbers of seconds after the change was recorded.
fn asked(observed: &mut Observation, change: &Change, seconds: RangeInclusive<u64>) -> Vec<String> {
    let at = observed.now;
    observed.ledger_mut().intent = Some(Intent { change: change.clone(), at });
    let mut members = BTreeSet::new();
    for second in seconds {
        observed.now = at + second;
        for write in observed.writes() {
            if let Write::Etcd { via, .. } = write {
                members.insert(via);
            }
        }
    }
    members.into_iter().collect()
}

#[test]
fn a_join_that_the_leader_goes_on_refusing_is_put_to_each_voter() {
    let mut observed = settled();
    observed.add_member(Role::Pending);
    observed.wanted().replicas = 4;
    observed.ledger_mut().goal.replicas = 4;
    let join = Change::Join("demo-3".into());
    assert_eq!(asked(&mut observed, &join, EARLY), ["demo-0"]);
    assert_eq!(asked(&mut observed, &join, LATE), ["demo-0", "demo-1", "demo-2"]);
}

#[test]
fn a_removal_that_the_leader_goes_on_refusing_is_put_to_each_voter_that_stays() {
    let mut observed = settled();
    observed.add_member(Role::Voter);
    observed.disown("demo-2");
    observed.budget().min_available = Some(3);
    let retire = Change::Retire("demo-2".into());
    assert_eq!(asked(&mut observed, &retire, EARLY), ["demo-0"]);
    assert_eq!(asked(&mut observed, &retire, LATE), ["demo-0", "demo-1", "demo-3"]);
}
