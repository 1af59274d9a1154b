//! Shadow policies: asked what the policy in force was asked, after the fact, and never acted on.

use crate::clock;
use crate::journal::{Journal, Part, fault, was_called};
use crate::metrics::Metrics;
use parking_lot::Mutex;
use quorate_api::policy::{Difference, ShadowStatus};
use quorate_core::guard::Guard;
use quorate_core::model::{Action, Hook, Input, Names};
use quorate_core::policy::{Consultation, Gate, Policy};
use quorate_core::record::{Effect, Record};
use std::sync::Arc;
use tokio::sync::Notify;

/// How many of the latest differences a status shows.
const MOST_EXAMPLES: usize = 5;

#[derive(Clone)]
pub struct Shadow {
    pub hook: Hook,
    pub policy: Arc<dyn Policy>,
    pub score: Arc<Score>,
}

#[derive(Clone)]
pub struct ShadowGate {
    pub gate: Gate,
    pub score: Arc<Score>,
}

/// How a shadow policy compares, over all its clusters.
#[derive(Default)]
pub struct Score {
    status: Mutex<ShadowStatus>,
    changed: Notify,
}

/// Where the comparisons for one cluster are written down.
pub struct Recorder<'a> {
    pub journal: &'a Journal,
    pub metrics: &'a Metrics,
    pub names: &'a Names,
}

impl Shadow {
    /// Gives its own answer.
    pub fn compare(&self, recorder: &Recorder, enforced: &Consultation) -> Consultation {
        let candidate = Consultation::new(self.hook, self.policy.as_ref(), &enforced.input, Guard::default());
        let enforced_answer = Record::new(enforced, Effect::Noted, None).answer();
        self.score.count(recorder, &candidate, enforced_answer, chose_alike(&candidate, enforced));
        candidate
    }
}

impl ShadowGate {
    /// Compares it with the enforced gates taken together. Gives its own answer, unless the change is not its to hold.
    pub fn compare(&self, recorder: &Recorder, question: &Input, enforced: &[Consultation]) -> Option<Consultation> {
        let candidate = self.gate.ask(question)?;
        let is_same_question = |asked: &&Consultation| {
            asked.input.change == question.change && asked.input.is_hypothetical() == question.is_hypothetical()
        };
        let holds = |asked: &&Consultation| asked.allowed().is_none_or(|decision| decision.action != Action::Allow);
        let (action, reason) = match enforced.iter().filter(is_same_question).find(holds) {
            Some(holder) => (Action::Hold, format!("the gate {} holds it", holder.policy.name)),
            None => (Action::Allow, "no gate holds it".into()),
        };
        let agreed = candidate.allowed().is_some_and(|decision| decision.action == action);
        self.score.count(recorder, &candidate, format!("{}: {reason}", question.describe(&action)), agreed);
        Some(candidate)
    }
}

/// Their reasons may differ. Two that both failed have not agreed.
fn chose_alike(one: &Consultation, other: &Consultation) -> bool {
    match (&one.answer.decision, &other.answer.decision) {
        (Ok(one), Ok(other)) => one.action == other.action,
        (Err(_), _) | (_, Err(_)) => false,
    }
}

impl Score {
    pub fn starting_from(status: ShadowStatus) -> Self {
        Self { status: Mutex::new(status), changed: Notify::new() }
    }

    pub fn status(&self) -> ShadowStatus {
        self.status.lock().clone()
    }

    /// Returns at once if the score has changed since this last returned.
    pub async fn changed(&self) {
        self.changed.notified().await;
    }

    fn count(&self, recorder: &Recorder, candidate: &Consultation, enforced_answer: String, agreed: bool) {
        if !was_called(candidate) {
            return;
        }
        let record = Record::new(candidate, Effect::Shadow, None);
        let is_news = recorder.journal.add(recorder.names, &record, Part::Shadow { against: &enforced_answer });
        if !is_news {
            // Counting repeats would write status at rest.
            return;
        }
        recorder.metrics.compared(candidate.hook, &record.policy.name, agreed);
        if agreed {
            self.add_agreement();
        } else {
            self.add_difference(Difference {
                time: clock::time(record.time),
                enforced: enforced_answer,
                shadow: fault(candidate).unwrap_or_else(|| record.answer()),
                cluster: record.cluster,
            });
        }
    }

    fn add_agreement(&self) {
        self.status.lock().agreements += 1;
        self.changed.notify_one();
    }

    fn add_difference(&self, difference: Difference) {
        let mut status = self.status.lock();
        status.differences += 1;
        status.examples.insert(0, difference);
        status.examples.truncate(MOST_EXAMPLES);
        self.changed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use quorate_core::model::{ChangeCause, Decision, ProposedChange, example};
    use quorate_core::policy::{Answer, Identity};

    /// Always decides the same.
    struct Fixed(Arc<Identity>, Action);

    impl Policy for Fixed {
        fn identity(&self) -> &Arc<Identity> {
            &self.0
        }

        fn decide(&self, _: &Input) -> Answer {
            Answer { fuel: 1, ..Answer::of(Decision::new(self.1.clone(), "why")) }
        }
    }

    #[test]
    fn each_change_of_the_enforced_answer_is_counted_once() {
        let hook = Hook::Membership;
        let trial = Arc::new(Identity { name: "trial".into(), ..Identity::default() });
        let shadow = Shadow { hook, policy: Arc::new(Fixed(trial, Action::Wait)), score: Arc::default() };
        let journal = Journal::default();
        let metrics = Metrics::default();
        let recorder = Recorder { journal: &journal, metrics: &metrics, names: &Names::new("default", "demo") };
        let input = Input::new(example::view());

        for action in [Action::Wait, Action::AddLearner, Action::Promote("demo-1".into())] {
            let enforced = Consultation::new(hook, &Fixed(Arc::default(), action), &input, Guard::default());
            for _pass in 0..3 {
                shadow.compare(&recorder, &enforced);
            }
        }

        let status = shadow.score.status();
        assert_eq!((status.agreements, status.differences), (1, 2));
        assert_eq!(status.examples[0].enforced, "promote demo-1: why");
        assert!(metrics.encode().unwrap().contains("policy=\"trial\",result=\"difference\"} 2\n"));
    }

    #[test]
    fn a_shadow_gate_is_compared_with_all_the_enforced_gates_together() {
        let gate = |name: &str, action| {
            Gate::new(Arc::new(Fixed(Arc::new(Identity { name: name.into(), ..Identity::default() }), action)))
        };
        let question = |id: &str, cause| {
            let change = ProposedChange { id: id.into(), cause, ..example::change() };
            Input { change: Some(change), ..Input::new(example::view()) }
        };
        let shadow = ShadowGate { gate: gate("trial", Action::Hold), score: Arc::default() };
        let journal = Journal::default();
        let recorder =
            Recorder { journal: &journal, metrics: &Metrics::default(), names: &Names::new("default", "demo") };
        let held = question("held", ChangeCause::Spec);
        let free = question("free", ChangeCause::Spec);
        let repair = question("repair", ChangeCause::Repair);
        let enforced = [gate("a", Action::Allow), gate("b", Action::Hold)].map(|gate| gate.ask(&held).unwrap());

        for _pass in 0..3 {
            let was_asked =
                [&held, &free, &repair].map(|question| shadow.compare(&recorder, question, &enforced).is_some());
            assert_eq!(was_asked, [true, true, false]);
        }

        let status = shadow.score.status();
        assert_eq!((status.agreements, status.differences), (1, 1));
        assert_eq!(status.examples[0].enforced, "allow the edit of the spec: no gate holds it");
        assert_eq!(status.examples[0].shadow, "hold the edit of the spec: why");
    }
}
