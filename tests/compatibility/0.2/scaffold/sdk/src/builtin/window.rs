//! Weekly maintenance windows, in UTC.

use crate::{Duration, Timestamp};
use serde::Deserialize;

const DAY: u64 = 86_400;
const WEEK: u64 = 7 * DAY;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Window {
    /// The days on which it opens. None means every day.
    #[serde(default)]
    days: Vec<Day>,
    start: TimeOfDay,
    duration: Duration,
}

/// In the order of the Unix epoch's first week.
#[derive(Clone, Copy, Deserialize)]
enum Day {
    Thu,
    Fri,
    Sat,
    Sun,
    Mon,
    Tue,
    Wed,
}

/// Seconds after midnight.
#[derive(Deserialize)]
#[serde(try_from = "String")]
struct TimeOfDay(u64);

impl TryFrom<String> for TimeOfDay {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.split_once(':').map(|(hours, minutes)| (hours.parse::<u64>(), minutes.parse::<u64>())) {
            Some((Ok(hours @ 0..24), Ok(minutes @ 0..60))) => Ok(Self(hours * 3600 + minutes * 60)),
            _ => Err(format!("`{text}` is not a time of day in UTC such as 22:30")),
        }
    }
}

impl Window {
    pub fn contains(&self, now: Timestamp) -> bool {
        let opens_on = |day: &u64| self.days.is_empty() || self.days.iter().any(|listed| *listed as u64 == *day);
        (0..7).filter(opens_on).any(|day| {
            let opening_in_week = day * DAY + self.start.0;
            let since_it_last_opened = (now + WEEK - opening_in_week) % WEEK;
            since_it_last_opened < self.duration.seconds
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test;
    use crate::testing::*;

    #[test]
    fn stays_open_past_midnight() {
        let window: Window = settings(r#"{"days": ["Sun"], "start": "23:00", "duration": "14h"}"#);
        assert!(window.contains(NOW));
        assert!(!window.contains(NOW + 3600));
    }

    #[test]
    #[should_panic(expected = "`25:00` is not a time of day")]
    fn refuses_a_time_that_does_not_exist() {
        settings::<Window>(r#"{"start": "25:00", "duration": "1h"}"#);
    }
}
