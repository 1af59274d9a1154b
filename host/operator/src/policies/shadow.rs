//! Shadow policies: asked what the policy in force was asked, after the fact, and never acted on.

use super::Assignment;
use crate::journal::{Part, was_called};
use crate::{Context, time};
use parking_lot::Mutex;
use quorate_api::policy::{Difference, ShadowStatus};
use quorate_core::decision::Hook;
use quorate_core::guard::Guard;
use quorate_core::names::Names;
use quorate_core::policy::{Consultation, Policy};
use quorate_core::record::{Outcome, Record};
use std::sync::Arc;

const EXAMPLES: usize = 5;

pub struct Shadow {
    pub hook: Hook,
    pub policy: Arc<dyn Policy>,
    pub score: Arc<Score>,
}

#[derive(Default)]
pub struct Score {
    pub status: Mutex<ShadowStatus>,
    pub changed: tokio::sync::Notify,
}

impl Assignment {
    pub async fn run_shadows(
        self,
        context: &Arc<Context>,
        names: &Names,
        enforced: Vec<Consultation>,
    ) -> anyhow::Result<()> {
        if self.shadows.is_empty() {
            return Ok(());
        }
        let (context, names) = (context.clone(), names.clone());
        let compare_all = move || {
            for shadow in &self.shadows {
                let asked = enforced.iter().filter(|asked| asked.hook == shadow.hook && !asked.fallback);
                asked.for_each(|asked| shadow.compare(&context, &names, asked));
            }
        };
        Ok(tokio::task::spawn_blocking(compare_all).await?)
    }
}

impl Shadow {
    fn compare(&self, context: &Context, names: &Names, enforced: &Consultation) {
        let candidate = Consultation::new(self.hook, self.policy.as_ref(), &enforced.input, Guard::default());
        let action = |asked: &Consultation| asked.answer.decision.as_ref().ok().map(|it| it.action.clone());
        let agreed = action(&candidate).is_some() && action(&candidate) == action(enforced);
        let record = Record::new(&candidate, Outcome::Shadow, None);
        let enforced = Record::new(enforced, Outcome::Noted, None).answer();
        // The journal knows whether this pair of answers is news. Counting repeats would write status at rest.
        if !was_called(&candidate) || !context.journal.add(names, &record, Part::Shadow { against: &enforced }) {
            return;
        }
        context.metrics.compared(self.hook, &record.policy.name, agreed);
        let mut status = self.score.status.lock();
        if agreed {
            status.agreements += 1;
        } else {
            let shadow = candidate.problem().unwrap_or_else(|| record.answer());
            status.differences += 1;
            status
                .examples
                .insert(0, Difference { time: time(record.time), cluster: record.cluster, enforced, shadow });
            status.examples.truncate(EXAMPLES);
        }
        self.score.changed.notify_one();
    }
}
