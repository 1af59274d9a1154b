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
