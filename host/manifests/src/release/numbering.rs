//! Which members one StatefulSet can run, and which must be replaced first.
//!
//! A StatefulSet's Pods have consecutive numbers, and differ in nothing but their names. No number is used twice, so
//! successors get the ledger's next ones, and only an unbroken run of members that leads up to those can stay.

use super::OWN_NAME;
use quorate_core::model::{Ledger, Names};

#[derive(Debug, PartialEq)]
pub struct Numbering {
    /// The number of the StatefulSet's first Pod.
    pub start: u32,
    /// Its Pods, of which some may be successors yet to come.
    pub members: Vec<String>,
    /// As few as can be.
    pub to_replace: Vec<String>,
    pub(super) layout: Layout,
}

/// What members must have in common.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Layout {
    /// The data's folder on the volume, with a variable in place of the member's name.
    pub folder: String,
    /// What follows the member's name in its host.
    pub domain: String,
}

impl Numbering {
    pub fn of(names: &Names, ledger: &Ledger) -> Self {
        let replicas = ledger.goal.replicas;
        let fits = |number: &u32, layout: &Layout| {
            let name = names.member(*number);
            let stays = ledger.member(&name).is_some_and(|member| !member.disowned);
            let has_usual_claim = Names::is_volume_of(&ledger.data_path(&name).claim, &name);
            stays && has_usual_claim && Layout::of(names, ledger, &name) == *layout
        };
        let starting_at = |start: u32, layout: Layout| {
            let members: Vec<_> = (start..start.saturating_add(replicas)).map(|number| names.member(number)).collect();
            let present = ledger.members.iter().map(|member| member.name.clone());
            let to_replace = present.filter(|name| !members.contains(name)).collect();
            Self { start, members, to_replace, layout }
        };

        // If the members are an unbroken run already, all of them stay.
        if let Some(lowest) = ledger.members.iter().filter_map(|member| names.number(&member.name)).min() {
            let layout = Layout::of(names, ledger, &names.member(lowest));
            if (lowest..lowest.saturating_add(replicas)).all(|number| fits(&number, &layout)) {
                return starting_at(lowest, layout);
            }
        }
        // Otherwise only those stay whose numbers lead up to their successors'.
        let of_successors = Layout::of(names, ledger, &names.member(ledger.next));
        let latest_first = (ledger.next.saturating_sub(replicas)..ledger.next).rev();
        let lowest_to_stay = latest_first.take_while(|number| fits(number, &of_successors)).last();
        starting_at(lowest_to_stay.unwrap_or(ledger.next), of_successors)
    }
}

impl Layout {
    fn of(names: &Names, ledger: &Ledger, member: &str) -> Self {
        let host = ledger.host(names, member);
        let domain = host.split_once('.').map_or("", |(_, domain)| domain);
        Self { folder: ledger.data_path(member).folder.replacen(member, OWN_NAME, 1), domain: domain.into() }
    }
}
