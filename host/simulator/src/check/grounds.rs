//! A disruption is no harm if the policy has grounds for it, such as a slow disk or a person's annotation. To tell, it
//! is asked again without them.

use super::Harm;
use quorate_core::Pairs;
use quorate_core::model::{Input, View};
use std::sync::Arc;

/// The input without what could be grounds for this harm. `modelled` is the same before policies were told anything.
///
/// What a real cluster had from the `start` stays, as do backups and zones: those are conditions, and call for no step.
pub(super) fn without(mut input: Input, modelled: &Input, start: Option<&View>, harm: Harm) -> Input {
    let view: &mut View = Arc::make_mut(&mut input.view);
    for (member, modelled) in view.members.iter_mut().zip(&modelled.view.members) {
        member.labels = modelled.labels.clone();
        member.annotations = modelled.annotations.clone();
    }
    view.facts.retain(|key, _| !key.starts_with("member.") || key.ends_with(".node.ready"));

    // These are mistakes in the choice of a member, so an approval is no ground for them, and only naming one is.
    let is_wrong_choice = matches!(harm, Harm::WorseSpread | Harm::BadSpecDisowning);
    let members = &modelled.view.members;
    let is_ground = |key: &String, value: &String, at_start: Option<&Pairs>| {
        let names_a_member = members.iter().any(|member| key.contains(&member.name) || value.contains(&member.name));
        let is_new = at_start.and_then(|pairs| pairs.get(key)) != Some(value);
        is_new && (names_a_member || !is_wrong_choice)
    };
    let cluster = start.map(|start| &start.cluster);
    view.cluster.labels.retain(|key, value| !is_ground(key, value, cluster.map(|cluster| &cluster.labels)));
    view.cluster.annotations.retain(|key, value| !is_ground(key, value, cluster.map(|cluster| &cluster.annotations)));
    view.facts.retain(|key, value| {
        let is_from_people = key.starts_with("platform.") || key.starts_with("namespace.label.");
        !is_from_people || !is_ground(key, value, start.map(|start| &start.facts))
    });
    input
}
