//! What can happen next, as lines of a story.

use crate::Simulation;
use crate::story::propose;
use crate::world::{Fault, World};

const ACTIONS_ON_A_MEMBER: [&str; 7] = ["disown", "promote", "retire", "transfer", "restart", "defragment", "disarm"];
const ACTIONS_ON_THE_CLUSTER: [&str; 2] = ["add-learner", "compact"];

/// Long enough for a Pod to stop or start, for a member to be back and trusted, and for each timeout to pass.
const WAITS: [&str; 3] = ["idle 2", "idle 10", "idle 130"];
/// Most of a search is spent on last moves. This wait includes the shortest, and the longest would double the cost.
const LAST_WAIT: &str = "idle 10";

const FAULTS_OF_A_MEMBER: [&str; 8] =
    ["stop", "cut", "hide", "lose", "wipe", "delete pod", "delete member", "delete volume"];
/// The operator's absence is too long for it to try a step again, and too short for the step to lapse.
const FAULTS_OF_THE_CLUSTER: [&str; 3] = ["delete ledger", "delete config", "sleep 15"];

/// Each answer that the guard allows. One that it refuses holds its hook, and so comes to the same as `answer wait`.
pub(super) fn answers(simulation: &Simulation) -> Vec<String> {
    let guard = simulation.operator().setup.planner.guard;
    let questions = simulation.fork().answer(&["wait"]).unwrap_or_default();
    let mut moves = Vec::new();
    for (asked, input) in &questions {
        let mut answers: Vec<_> = ACTIONS_ON_THE_CLUSTER.iter().map(|verb| vec![*verb]).collect();
        for member in &input.view.members {
            answers.extend(ACTIONS_ON_A_MEMBER.map(|verb| vec![verb, &member.name]));
        }
        for words in answers {
            let (hook, action) = propose::parse(&words).expect("these are all actions");
            if hook == *asked && guard.judge(hook, input, &action).is_ok() {
                moves.push(format!("answer {}", words.join(" ")));
            }
        }
    }
    moves.push("answer wait".into());
    moves
}

pub(super) fn waits(is_last_move: bool) -> Vec<String> {
    if is_last_move { vec![LAST_WAIT.into()] } else { WAITS.map(String::from).into() }
}

/// Whether each can be survived is left to whoever plays it.
pub(super) fn faults(world: &World) -> Vec<String> {
    let mut faults = Vec::from(FAULTS_OF_THE_CLUSTER.map(String::from));
    for member in world.api.members.keys() {
        faults.extend(FAULTS_OF_A_MEMBER.map(|fault| format!("{fault} {member}")));
    }
    faults
}

pub(super) fn can_heal(world: &World) -> bool {
    world.machines.values().any(|machine| machine.fault.is_some() && !machine.has(Fault::Lost))
}
