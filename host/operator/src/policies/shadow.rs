//! Shadow policies: asked what the policy in force was asked, after the fact, and never acted on.

use crate::clock;
use crate::journal::{Journal, Part, was_called};
use crate::metrics::Metrics;
use parking_lot::Mutex;
use quorate_api::policy::{Difference, ShadowStatus};
use quorate_core::guard::Guard;
use quorate_core::model::{Hook, Names};
use quorate_core::policy::{Consultation, Policy};
use quorate_core::record::{Effect, Record};
use std::sync::Arc;
use tokio::sync::Notify;

/// How many of the latest differences a status shows.
const EXAMPLES: usize = 5;

pub struct Shadow {
    pub hook: Hook,
    pub policy: Arc<dyn Policy>,
    pub score: Arc<Score>,
}

/// How a shadow policy compares, over all its clusters.
#[derive(Default)]
pub struct Score {
    status: Mutex<ShadowStatus>,
    changed: Notify,
}

impl Shadow {
    pub fn compare(&self, journal: &Journal, metrics: &Metrics, names: &Names, enforced: &Consultation) {
        let candidate = Consultation::new(self.hook, self.policy.as_ref(), &enforced.input, Guard::default());
        if !was_called(&candidate) {
            return;
        }
        let record = Record::new(&candidate, Effect::Shadow, None);
        let enforced_answer = Record::new(enforced, Effect::Noted, None).answer();
        let is_news = journal.add(names, &record, Part::Shadow { against: &enforced_answer });
        if !is_news {
            // Counting repeats would write status at rest.
            return;
        }
        let agreed = chose_alike(&candidate, enforced);
        metrics.compared(self.hook, &record.policy.name, agreed);
        if agreed {
            self.score.add_agreement();
        } else {
            self.score.add_difference(Difference {
                time: clock::time(record.time),
                enforced: enforced_answer,
                shadow: candidate.problem().unwrap_or_else(|| record.answer()),
                cluster: record.cluster,
            });
        }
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

    fn add_agreement(&self) {
        self.status.lock().agreements += 1;
        self.changed.notify_one();
    }

    fn add_difference(&self, difference: Difference) {
        let mut status = self.status.lock();
        status.differences += 1;
        status.examples.insert(0, difference);
        status.examples.truncate(EXAMPLES);
        self.changed.notify_one();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use quorate_core::model::{Action, Decision, Input, example};
    use quorate_core::policy::{Answer, Identity};

    /// Always decides the same.
    struct Fixed(Arc<Identity>, Action);

    impl Policy for Fixed {
        fn identity(&self) -> &Arc<Identity> {
            &self.0
        }

        fn decide(&self, _: &Input) -> Answer {
            Answer { decision: Ok(Decision { action: self.1.clone(), reason: "why".into() }), fuel: 1, memory: 0 }
        }
    }

    #[test]
    fn each_change_of_the_enforced_answer_is_counted_once() {
        let hook = Hook::Membership;
        let trial = Arc::new(Identity { name: "trial".into(), ..Identity::default() });
        let shadow = Shadow { hook, policy: Arc::new(Fixed(trial, Action::Wait)), score: Arc::default() };
        let journal = Journal::default();
        let metrics = Metrics::default();
        let input = Input::new(example::view());

        for action in [Action::Wait, Action::AddLearner, Action::Promote("demo-1".into())] {
            let enforced = Consultation::new(hook, &Fixed(Arc::default(), action), &input, Guard::default());
            for _pass in 0..3 {
                shadow.compare(&journal, &metrics, &Names::new("default", "demo"), &enforced);
            }
        }

        let status = shadow.score.status();
        assert_eq!((status.agreements, status.differences), (1, 2));
        assert_eq!(status.examples[0].enforced, "promote demo-1: why");
        assert!(metrics.encode().unwrap().contains("policy=\"trial\",result=\"difference\"} 2\n"));
    }
}
