//! `quorate decisions --now`: observing a cluster, and asking its policies what they would decide.
//!
//! It only reads. The answers reach neither the decision log, the metrics, a status nor a policy's back-off.

use crate::context::Context;
use crate::observe::{Observer, first_member_list};
use crate::{blocking, host};
use anyhow::{Context as _, Result, ensure};
use quorate_core::model::{Names, Reads};
use quorate_core::pass::MOST_ASKED;
use quorate_core::plan::Planner;
use quorate_core::policy::{Aside, Consultation};
use quorate_core::record::{Effect, Record};
use std::sync::Arc;
use tokio::sync::Semaphore;

/// Each makes new connections to the members and calls every policy, and repairs need the cores too.
static FEW_AT_A_TIME: Semaphore = Semaphore::const_new(2);

/// As JSON Lines.
pub async fn decisions(context: &Context, names: &Names) -> Result<String> {
    let _turn = FEW_AT_A_TIME.acquire().await?;
    let mut observer = Observer::aside();
    let observed = observer.observe(context, names, Reads::Live).await?;
    let (mut observed, _) = observed.context("the cluster is another operator's")?;
    ensure!(!observed.cluster.gone, "the cluster has been deleted");
    host::check_assignable(context, &observed)?;
    // It takes minutes to measure.
    observed.surroundings.facts.latency = context.journal.latency(names);

    let planner = aside(host::assign(context, &observed).planner);
    let (discovery, mut observed, planner) =
        blocking::run(move || (planner.discover(&observed), observed, planner)).await?;
    let answering = discovery.dial.iter().filter(|member| observed.probes.contains_key(*member));
    let to_ask: Vec<String> = answering.take(MOST_ASKED).cloned().collect();
    observed.membership = first_member_list(&observer.dialer, &to_ask).await;
    let answers = blocking::run(move || planner.answers(&observed, discovery)).await?;
    answers.iter().map(line).collect()
}

fn aside(mut planner: Planner) -> Planner {
    let choosers = planner.policies.values_mut().chain(planner.builtins.values_mut()).flatten();
    for policy in choosers.chain(planner.gates.iter_mut().map(|gate| &mut gate.policy)) {
        *policy = Arc::new(Aside(policy.clone()));
    }
    planner
}

fn line(asked: &Consultation) -> Result<String> {
    let outcome = if asked.allowed().is_some() { Effect::Noted } else { Effect::Held };
    Ok(serde_json::to_string(&Record::new(asked, outcome, None))? + "\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use quorate_core::model::{Hook, Input, example};
    use quorate_core::policy::{Answer, Gate, Identity, Policy};

    struct OnlyAside(Arc<Identity>);

    impl Policy for OnlyAside {
        fn identity(&self) -> &Arc<Identity> {
            &self.0
        }

        fn decide(&self, _: &Input) -> Answer {
            Answer::failed("this counts towards its back-off".into())
        }

        fn decide_aside(&self, _: &Input) -> Answer {
            Answer::failed("aside".into())
        }
    }

    #[test]
    fn choosers_and_gates_are_asked_aside() {
        let policy: Arc<dyn Policy> = Arc::new(OnlyAside(Arc::default()));
        let policies = [(Hook::Rollout, vec![policy.clone()])].into();
        let planner = aside(Planner { policies, gates: vec![Gate::new(policy)], ..Planner::default() });
        for policy in [&planner.policies[&Hook::Rollout][0], &planner.gates[0].policy] {
            assert_eq!(policy.decide(&Input::new(example::view())).decision, Err("aside".into()));
        }
    }
}
