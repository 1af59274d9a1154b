//! The parts of a cluster's status that say how its backups stand.

use crate::clock::time;
use crate::conditions;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use quorate_api::backup::{self, ContinuousStatus};
use quorate_core::Timestamp;
use quorate_core::model::{Point, Shipping};
use quorate_core::report::{self, Backups, Verified};

const VERIFIED: &str = "BackupVerified";
/// Figures that always move are written only once they are this far out of date, or every pass would write status.
const WINDOW_STEP_SECONDS: i64 = 30;
const LAG_STEP_SECONDS: u64 = 5;

pub fn conditions(backups: &Backups, before: &[Condition], generation: Option<i64>) -> Vec<Condition> {
    let new = |kind, condition| conditions::condition(before, kind, condition, generation);
    let unverified = report::Condition::new(false, "NotVerifiedYet", "no backup has been restored yet");
    let verified = match (&backups.verified, before.iter().find(|condition| condition.type_ == VERIFIED)) {
        (Verified::NotAskedFor, _) => None,
        (Verified::Now(condition), _) => Some(new(VERIFIED, condition)),
        (Verified::AsBefore, Some(earlier)) => Some(Condition { observed_generation: generation, ..earlier.clone() }),
        (Verified::AsBefore, None) => Some(new(VERIFIED, &unverified)),
    };
    [new("BackedUp", &backups.backed_up)].into_iter().chain(verified).collect()
}

/// While the shipper does not answer, what it last said can still be restored.
pub fn continuous(
    shipping: Option<&Shipping>,
    before: Option<&ContinuousStatus>,
    now: Timestamp,
) -> Option<ContinuousStatus> {
    let Some(shipping) = shipping else { return before.cloned() };
    let Some(window) = shipping.window else {
        return if shipping.problem.is_some() { before.cloned() } else { None };
    };
    let lag_seconds = (shipping.lag_millis / 1000).cast_signed();
    let present = ContinuousStatus { from: point(window.from), to: point(window.to), lag_seconds };
    match before {
        Some(before) if is_near_enough(before, &present, now) => Some(before.clone()),
        Some(_) | None => Some(present),
    }
}

fn is_near_enough(before: &ContinuousStatus, present: &ContinuousStatus, now: Timestamp) -> bool {
    let end_is_recent = now.cast_signed() - before.to.time.0.as_second() < WINDOW_STEP_SECONDS;
    let has_grown = before.to.revision < present.to.revision;
    let end_will_do = before.to == present.to || (end_is_recent && has_grown);
    let lag_will_do = before.lag_seconds.abs_diff(present.lag_seconds) < LAG_STEP_SECONDS;
    before.from == present.from && end_will_do && lag_will_do
}

fn point(point: Point) -> backup::Point {
    backup::Point { revision: point.revision.cast_signed(), time: time(point.time) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use quorate_core::model::Window;

    #[test]
    fn a_window_that_keeps_growing_is_written_twice_a_minute() {
        let at = |now: u64, before: Option<&ContinuousStatus>| {
            let window = Window { from: Point { revision: 1, time: 0 }, to: Point { revision: now, time: now } };
            continuous(Some(&Shipping { window: Some(window), ..Shipping::default() }), before, now).unwrap()
        };
        let first = at(100, None);
        assert_eq!(at(129, Some(&first)), first);
        assert_eq!(at(130, Some(&first)).to.revision, 130);
        assert_eq!(continuous(None, Some(&first), 900), Some(first));
    }
}
