//! The Spread condition, and what keeps a drain from finishing.

use super::Condition;
use crate::model::{Ownership, Role, View};
use crate::situation::{Domain, Majority, Situation};

/// None until the cluster has formed, and while it is stopped.
pub(super) fn spread(situation: Situation) -> Option<Condition> {
    if !situation.ledger.should_serve() {
        return None;
    }
    let Some(Majority { domain, name, voters, is_avoidable }) = situation.majority() else {
        return Some(Condition::new(true, "Spread", "no node or zone holds a majority of the voters"));
    };
    let (noun, reason) = match domain {
        Domain::Node => ("node", "NodeHoldsMajority"),
        Domain::Zone => ("zone", "ZoneHoldsMajority"),
    };
    let holds = format!("the {noun} {name} holds {voters} of {} voters", situation.staying_voters().count());
    if !is_avoidable {
        return Some(Condition::new(true, "NoBetterPlace", format!("{holds}, and no layout would avoid that")));
    }
    Some(Condition::new(false, reason, format!("{holds}, so losing it loses the quorum. {}", advice(situation))))
}

fn advice(situation: Situation) -> &'static str {
    let spec = situation.spec();
    let mut volumes = situation.staying_voters().filter_map(|voter| situation.volume(&voter.name));
    let is_complete = situation.staying_voters().count() == situation.ledger.members.len();
    if volumes.any(|volume| volume.is_bound() && volume.node.is_none()) {
        "Its volumes were bound before their Pods were placed: use a storage class with volumeBindingMode WaitForFirstConsumer"
    } else if !spec.rebalance {
        "Set spec.placement.rebalance to true, or replace one of those members"
    } else if !spec.room_for_spare {
        "Rebalancing needs spec.disruptions.roomForSpare"
    } else if situation.ledger.moved.is_some() && is_complete {
        "A member was moved, and the scheduler found it no better place. Make room, and then replace one of those members"
    } else {
        "A member is moved once all are healthy, if the hour's disruptions and the gates allow"
    }
}

/// The member that a drain waits for, if nothing is being done about it.
pub(super) fn blocked_drain(situation: Situation, view: &View) -> Option<String> {
    let is_changing = view.members.iter().any(|member| {
        member.role != Role::Voter || member.ownership == Ownership::Disowned || member.replace.is_some()
    });
    if is_changing {
        return None;
    }
    let blocker = situation.drain_blocker(&view.members)?;
    let cause = if situation.open_places().next().is_none() {
        "No other node can take a successor: add one, or uncordon it"
    } else if !situation.spec().room_for_spare {
        "Moving it needs spec.disruptions.roomForSpare"
    } else if situation.ledger.moved.is_some() {
        "Its last successor was put on a cordoned node too: make room on another, and replace it"
    } else {
        "It moves once every member is healthy and a successor can join"
    };
    let node = blocker.node.as_deref()?;
    Some(format!("the disruption budget keeps {node} from being drained, because of {}. {cause}", blocker.name))
}
