//! The role that each EtcdPolicy has for one cluster. Both planning and status go by this, so they cannot disagree.

use super::entry::{Entry, Offer};
use super::scope::Labels;
use quorate_api::policy::Mode;
use quorate_core::model::Hook;
use std::cmp::Reverse;
use std::collections::BTreeMap;

pub struct Selected<'a> {
    pub name: &'a str,
    pub offer: Offer<'a>,
    pub role: Role<'a>,
}

#[derive(Clone, Copy)]
pub enum Role<'a> {
    /// Every enforcing gate does, and for each other hook the highest priority and then the first by name.
    Serves,
    Shadows,
    SupersededBy(&'a str),
    /// It would serve if it had ever loaded.
    PassedOver {
        why: &'a str,
    },
}

/// The policies that select the cluster, from the highest priority down.
pub fn select<'a>(entries: &'a BTreeMap<String, Entry>, labels: &Labels) -> Vec<Selected<'a>> {
    let mut offers = Vec::new();
    for (name, entry) in entries {
        offers.extend(entry.offers(labels).map(|offer| (name.as_str(), offer)));
    }
    offers.sort_by_key(|(name, offer)| (Reverse(offer.scope().priority), *name));

    let mut winners: BTreeMap<Hook, &str> = BTreeMap::new();
    let mut selected = Vec::new();
    for (name, offer) in offers {
        let scope = offer.scope();
        let role = if scope.mode == Mode::Shadow {
            Role::Shadows
        } else if scope.hook == Hook::Gate {
            Role::Serves
        } else if let Some(winner) = winners.get(&scope.hook) {
            Role::SupersededBy(winner)
        } else if let Offer::Nothing { why, .. } = offer {
            Role::PassedOver { why }
        } else {
            winners.insert(scope.hook, name);
            Role::Serves
        };
        selected.push(Selected { name, offer, role });
    }
    selected
}
