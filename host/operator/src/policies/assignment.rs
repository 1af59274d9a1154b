//! The policies of one cluster, for one pass.

use super::backoff::StandIn;
use super::census::Pass;
use super::scope::Labels;
use super::shadow::{Recorder, Shadow, ShadowGate};
use crate::blocking;
use crate::journal::{Journal, fault};
use crate::metrics::Metrics;
use quorate_api::cluster_status::ServingPolicy;
use quorate_core::Pairs;
use quorate_core::model::{Hook, Input, Names, WantedFacts};
use quorate_core::plan::Planner;
use quorate_core::policy::{Consultation, Gate, Identity};
use std::{collections::BTreeMap, sync::Arc};

#[derive(Default)]
pub struct Assignment {
    pub planner: Planner,
    pub(super) labels: Labels,
    pub(super) shadows: Vec<Shadow>,
    pub(super) shadow_gates: Vec<ShadowGate>,
    /// By hook, a message about a policy that would serve it if it had ever loaded.
    pub(super) passed_over: BTreeMap<Hook, String>,
    /// By name, why a gate will fail when it is next asked.
    pub(super) unavailable_gates: BTreeMap<String, String>,
}

impl Assignment {
    /// Gives each gate the facts that it wants about other clusters, which `gather` finds by namespace and labels.
    pub fn inform_gates(&mut self, gather: impl Fn(&str, &Pairs) -> Arc<Pairs>) {
        for gate in self.gates_mut() {
            for wanted in gate.policy.wanted_facts() {
                match wanted {
                    WantedFacts::Clusters { namespace, labels } => gate.facts.push(gather(namespace, labels)),
                    WantedFacts::Latency => {}
                }
            }
        }
    }

    /// Makes every gate fail, since what it would be told is incomplete.
    pub fn fail_gates(&mut self, why: &str) {
        for gate in self.gates_mut() {
            gate.policy = Arc::new(StandIn { identity: gate.policy.identity().clone(), why: why.into() });
        }
        for gate in &self.planner.gates {
            self.unavailable_gates.insert(gate.policy.identity().name.clone(), why.into());
        }
    }

    fn gates_mut(&mut self) -> impl Iterator<Item = &mut Gate> {
        self.planner.gates.iter_mut().chain(self.shadow_gates.iter_mut().map(|shadow| &mut shadow.gate))
    }

    /// Which policy serves each hook, then each gate, and what is wrong with it.
    pub fn status(&self, consultations: &[Consultation]) -> Vec<ServingPolicy> {
        let mut status = Vec::new();
        for (hook, policies) in &self.planner.policies {
            let Some(serving) = policies.first() else { continue };
            let failure = consultations.iter().filter(|asked| asked.hook == *hook).find_map(fault);
            let problem = failure.or_else(|| self.passed_over.get(hook).cloned());
            status.push(serving_policy(*hook, serving.identity(), problem));
        }
        for gate in &self.planner.gates {
            let identity = gate.policy.identity();
            let problem = match self.unavailable_gates.get(&identity.name) {
                Some(why) => Some(why.clone()),
                None => consultations.iter().filter(|asked| Arc::ptr_eq(&asked.policy, identity)).find_map(fault),
            };
            status.push(serving_policy(Hook::Gate, identity, problem));
        }
        status
    }

    /// Asks each shadow policy what was asked of those in force, on the blocking threads. Gives their answers.
    pub async fn run_shadows(
        &self,
        journal: &Arc<Journal>,
        metrics: &Arc<Metrics>,
        names: &Names,
        enforced: &[Consultation],
        questions: &[Input],
    ) -> anyhow::Result<Vec<Consultation>> {
        let has_work_for_gates = !self.shadow_gates.is_empty() && !questions.is_empty();
        if self.shadows.is_empty() && !has_work_for_gates {
            return Ok(Vec::new());
        }
        let shadows = self.shadows.clone();
        let shadow_gates = self.shadow_gates.clone();
        let journal = journal.clone();
        let metrics = metrics.clone();
        let names = names.clone();
        let enforced = enforced.to_vec();
        let questions = questions.to_vec();
        let compare_all = move || {
            let recorder = Recorder { journal: &journal, metrics: &metrics, names: &names };
            let mut answers = Vec::new();
            for shadow in &shadows {
                for asked in enforced.iter().filter(|asked| asked.hook == shadow.hook && !asked.fallback) {
                    answers.push(shadow.compare(&recorder, asked));
                }
            }
            for shadow in &shadow_gates {
                answers.extend(questions.iter().filter_map(|question| shadow.compare(&recorder, question, &enforced)));
            }
            answers
        };
        Ok(blocking::run(compare_all).await?)
    }

    /// What the census is told of a pass that these policies served.
    pub(super) fn pass<'a>(&'a self, answers: Vec<&'a Consultation>, is_idle: bool) -> Pass<'a> {
        let choosers = self.planner.policies.values().filter_map(|policies| policies.first());
        let gates = self.planner.gates.iter().map(|gate| &gate.policy);
        let shadows = self.shadows.iter().map(|shadow| &shadow.policy);
        let shadow_gates = self.shadow_gates.iter().map(|shadow| &shadow.gate.policy);
        let all = choosers.chain(gates).chain(shadows).chain(shadow_gates);
        Pass { labels: &self.labels, policies: all.map(|policy| policy.identity().clone()).collect(), answers, is_idle }
    }
}

fn serving_policy(hook: Hook, identity: &Identity, problem: Option<String>) -> ServingPolicy {
    ServingPolicy { hook: hook.to_string(), name: identity.name.clone(), digest: identity.digest.clone(), problem }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policies::backoff::Backoff;
    use quorate_core::policy::{Answer, Policy};

    struct Wanting(Arc<Identity>, Vec<WantedFacts>);

    impl Policy for Wanting {
        fn identity(&self) -> &Arc<Identity> {
            &self.0
        }

        fn wanted_facts(&self) -> &[WantedFacts] {
            &self.1
        }

        fn decide(&self, _: &Input) -> Answer {
            Answer::failed("it was not to be asked".into())
        }
    }

    #[test]
    fn each_gate_is_told_of_just_the_clusters_that_it_wants() {
        let gate = |wanted: &str| {
            Gate::new(Arc::new(Backoff::new(Wanting(Arc::default(), vec![wanted.parse().unwrap()]), None)))
        };
        let mut assignment = Assignment::default();
        assignment.planner.gates = vec![gate("clusters:staging"), gate("latency")];
        assignment.shadow_gates.push(ShadowGate { gate: gate("clusters:canary"), score: Arc::default() });
        let facts_of = |namespace: &str| Arc::new(Pairs::from([(namespace.into(), String::new())]));

        assignment.inform_gates(|namespace, _labels| facts_of(namespace));

        let told = Vec::from_iter(assignment.gates_mut().map(|gate| gate.facts.clone()));
        assert_eq!(told, [vec![facts_of("staging")], vec![], vec![facts_of("canary")]]);
    }
}
