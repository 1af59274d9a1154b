//! Asking a question again at other times and with other values, which costs far less than another history.
//!
//! Only a failure counts, since nothing is carried out: a policy must give some answer whatever the day.

use super::Key;
use super::history::any_day;
use crate::told::{EVERY_MEMBER, Told};
use fastrand::Rng;
use quorate_core::guard::Guard;
use quorate_core::model::{Hook, Input, View};
use quorate_core::policy::{Consultation, Policy};
use quorate_core::text::rfc3339;
use std::sync::Arc;

const VARIANTS: usize = 4;
const DAY: u64 = 86_400;

/// The first variant of this question to which the policy gives no answer, and how it differs.
pub(super) fn failing(
    hook: Hook,
    policy: &dyn Policy,
    input: &Input,
    keys: &[Key],
    dice: &mut Rng,
) -> Option<(Consultation, String)> {
    (0..VARIANTS).find_map(|_| {
        let mut variant = input.clone();
        let view: &mut View = Arc::make_mut(&mut variant.view);
        // Never earlier, or things would have happened in the future.
        view.now = view.now.max(any_day(dice)) + dice.u64(..DAY);
        let mut differences = format!("at {}", rfc3339(view.now));
        let mut told = Told::default();
        if let Some(key) = dice.choice(keys) {
            let event = key.place.event(EVERY_MEMBER, &key.name, Some(key.any_value(dice)));
            told.change(&event);
            differences += &format!(" and after `{event}`");
        }
        let asked = Consultation::new(hook, policy, &told.apply(&variant), Guard::default());
        asked.answer.decision.is_err().then_some((asked, differences))
    })
}
