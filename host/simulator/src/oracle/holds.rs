//! While a rule says no, no Pod moves to a newer template.
//!
//! A freeze is judged by the annotation itself, so it also catches a gate that should have been asked and was not.

use super::disruptions::is_only_between_pods;
use super::{Verdict, insist};
use crate::world::World;
use quorate_core::model::{Goal, Ledger, Member, PodOrder, Role, Template, TemplateHash};

/// What stood in the way when an operator planned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// The cluster had the annotation that a gate in force goes by.
    Freeze,
    /// A gate said no to something, or failed.
    Answer,
    /// It had the annotation that the rollout policy goes by. Such a policy still restarts what is down.
    RolloutFreeze,
}

pub(super) fn judge_ledger(world: &World, rule: Rule, next: &Ledger) -> Verdict {
    let Some(present) = world.ledger().filter(|present| present.formed && present.incarnation == next.incarnation)
    else {
        return Ok(());
    };
    // Whoever has replaced the ledger has taken away what says which template is the older.
    if !world.has_current_ledger() {
        return Ok(());
    }
    let must_roll = a_certificate_runs_out(world);
    if rule == Rule::Freeze {
        let is_unchanged = present.goal == next.goal || (must_roll && differ_only_in_security(present, next));
        insist(is_unchanged, || "an edit was accepted during a freeze".into())?;
    }
    if must_roll {
        return Ok(());
    }
    for member in &next.members {
        let name = &member.name;
        match present.member(name) {
            // It has no Pod yet, and nobody is left whose template it could share.
            Some(before) if before.role == Role::Pending && !is_run_by_a_peer(world, &before.template) => {}
            Some(before) if before.template != member.template && !runs_its_template(world, member) => {
                let is_spared =
                    rule == Rule::RolloutFreeze && !is_only_between_pods(world, name) && !is_up(world, name);
                insist(is_spared, || format!("{name} was moved to a newer template during a hold"))?;
            }
            None if member.role == Role::Pending && member.template == next.goal.template => {
                let runs_older = |other: &Member| other.template != next.goal.template && is_up(world, &other.name);
                let has_proved_it = |other: &Member| other.trusted.as_ref() == Some(&other.template);
                let older = present.members.iter().find(|other| runs_older(other) && has_proved_it(other));
                insist(older.is_none(), || format!("{name} was added on a newer template during a hold"))?;
            }
            Some(_) | None => {}
        }
    }
    Ok(())
}

/// A Pod comes back as it was, or as a step that was allowed has left the ledger.
pub(super) fn judge_pod(world: &World, order: &PodOrder) -> Verdict {
    let name = &order.member;
    let is_as_recorded =
        world.ledger().and_then(|ledger| ledger.member(name)).is_none_or(|recorded| recorded.template == order.hash);
    let is_as_it_was = world.machines.get(name).is_some_and(|machine| machine.template.hash() == order.hash);
    let is_excused = is_as_recorded || is_as_it_was || !world.has_current_ledger();
    insist(is_excused, || format!("{name} came back on another template during a hold"))
}

fn runs_its_template(world: &World, member: &Member) -> bool {
    world.api.pods.get(&member.name).is_some_and(|pod| pod.runs(&member.template))
}

fn is_run_by_a_peer(world: &World, template: &TemplateHash) -> bool {
    world.api.pods.iter().any(|(name, pod)| pod.runs(template) && world.peer_of(name).is_some())
}

fn is_up(world: &World, member: &str) -> bool {
    let is_voting = world.peer_of(member).is_some_and(|peer| !peer.learner && world.members_up().contains(&peer.id));
    is_voting && world.api.pods.get(member).is_some_and(|pod| pod.ready)
}

/// In the last quarter of its life.
fn a_certificate_runs_out(world: &World) -> bool {
    let chains = world.api.credentials.installed.content.chains.values();
    let mut certificates = chains.flat_map(|chain| chain.leaves.values().chain(chain.trust.values()));
    certificates.any(|certificate| {
        let left = certificate.not_after.saturating_sub(world.now);
        let lifetime = certificate.not_after.saturating_sub(certificate.issued_at());
        4 * left <= lifetime
    })
}

fn differ_only_in_security(present: &Ledger, next: &Ledger) -> bool {
    let rest = |template: &Template| {
        let mut pod = template.pod.clone();
        pod["security"] = serde_json::Value::Null;
        (template.version, pod)
    };
    let same_pod = present.goal_template().map(rest) == next.goal_template().map(rest);
    same_pod && Goal { template: present.goal.template.clone(), ..next.goal.clone() } == present.goal
}
