//! Asking for etcd's member list outside a pass.

use crate::dialer::Dialer;
use quorate_core::model::{Membership, Reads};

/// Asks these members in turn, until one gives a list that a quorum has confirmed.
pub async fn first_member_list(dialer: &Dialer, members: &[String]) -> Option<Membership> {
    for member in members {
        if let Some(membership) = dialer.list_members(member, Reads::Live).await {
            return Some(membership);
        }
    }
    None
}
