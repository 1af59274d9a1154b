//! When changes may happen: inside any of the `windows`, on a date that is not in `except`.

use crate::except::Dates;
use crate::objection::Objection;
use crate::window::Window;
use crate::zone::ZoneName;
use jiff::tz::TimeZone;
use quorate_policy::Timestamp;

pub struct Schedule<'a> {
    /// None means at any time of day.
    pub windows: &'a [Window],
    pub except: &'a [Dates],
    /// For windows that name none, and for the dates where there is no window.
    pub time_zone: Option<&'a ZoneName>,
}

impl Schedule<'_> {
    pub fn is_given(&self) -> bool {
        !self.windows.is_empty() || !self.except.is_empty()
    }

    pub fn objection(&self, now: Timestamp) -> Option<Objection> {
        let until = self.next_opening(now);
        if until == Some(now) {
            return None;
        }
        // One hold can run from a closed window into an excepted date, so the reason does not say which it is now.
        let reason = if self.windows.is_empty() {
            "nothing changes on an excepted date"
        } else if self.except.is_empty() {
            "no window is open"
        } else {
            "no window is open, or the date is excepted"
        };
        Some(Objection { until, ..Objection::new(reason, reason) })
    }

    /// The first moment at which it allows a change, from this one on. None beyond the end of the calendar.
    pub fn next_opening(&self, from: Timestamp) -> Option<Timestamp> {
        if !self.is_given() {
            return Some(from);
        }
        let from = jiff::Timestamp::from_second(from.try_into().ok()?).ok()?;
        let opening = if self.windows.is_empty() {
            self.next_opening_of(None, from)
        } else {
            self.windows.iter().filter_map(|window| self.next_opening_of(Some(window), from)).min()
        };
        opening?.as_second().try_into().ok()
    }

    fn next_opening_of(&self, window: Option<&Window>, mut from: jiff::Timestamp) -> Option<jiff::Timestamp> {
        let zone = match window.and_then(|window| window.time_zone.as_ref()).or(self.time_zone) {
            Some(name) => name.load().ok()?,
            None => TimeZone::UTC,
        };
        // Each round but the last gets past one entry of `except` for good.
        for _ in 0..=self.except.len() {
            let opening = window.map_or(Some(from), |window| window.next_opening(from, &zone))?;
            let date = zone.to_datetime(opening).date();
            match self.except.iter().find(|dates| dates.contains(date)) {
                Some(dates) => from = dates.end(&zone)?,
                None => return Some(opening),
            }
        }
        None
    }

    pub fn check(&self) -> Result<(), String> {
        if let Some(name) = self.time_zone {
            name.load().map_err(|error| format!("timeZone: {error}"))?;
        }
        for (index, window) in self.windows.iter().enumerate() {
            window.check().map_err(|error| format!("windows[{index}].{error}"))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use crate::tests::*;

    const OPEN: &str = "open";
    const OFFICE_HOURS: &str = r#"{
        "windows": [{"days": ["Mon", "Tue", "Wed", "Thu", "Fri"], "start": "09:00", "end": "17:00",
                     "timeZone": "Europe/Berlin"}],
        "except": ["2026-12-28..2026-12-31", "2027-01-01", "2026-12-25"]
    }"#;

    fn decide_at(settings: &str, time: &str) -> Decision {
        let now = time.parse::<jiff::Timestamp>().unwrap().as_second() as u64;
        decide(settings, &Snapshot { now, ..cluster(3) }, &changes::restart("demo-1"))
    }

    /// Each case is a time, and either `OPEN` or when the hold ends.
    #[track_caller]
    fn assert_opens(settings: &str, cases: &[(&str, &str)]) {
        for (time, expected) in cases {
            let decision = decide_at(settings, time);
            let answer = match decision.action {
                Action::Allow => None,
                Action::Hold => Some(jiff::Timestamp::from_second(decision.until.unwrap() as i64).unwrap()),
            };
            assert_eq!(answer, (*expected != OPEN).then(|| expected.parse().unwrap()), "at {time}");
        }
    }

    fn in_berlin(window: &str) -> String {
        format!(r#"{{"timeZone": "Europe/Berlin", "windows": [{{{window}}}]}}"#)
    }

    #[test]
    fn office_hours_follow_the_local_clocks() {
        assert_opens(
            OFFICE_HOURS,
            &[
                ("2026-01-05T07:59:59Z", "2026-01-05T08:00Z"),
                ("2026-01-05T08:00Z", OPEN),
                ("2026-01-05T15:59:59Z", OPEN),
                ("2026-01-05T16:00Z", "2026-01-06T08:00Z"),
                ("2026-03-27T16:00Z", "2026-03-30T07:00Z"),
                ("2026-07-06T15:00Z", "2026-07-07T07:00Z"),
                ("2060-07-05T07:00Z", OPEN),
            ],
        );
    }

    #[test]
    fn a_hold_over_the_holidays_keeps_its_reason_and_its_end() {
        let times = ["2026-12-24T17:00+01", "2026-12-25T10:00+01", "2026-12-27T10:00+01", "2027-01-01T10:00+01"];
        assert_opens(OFFICE_HOURS, &times.map(|time| (time, "2027-01-04T09:00+01")));
        for time in times {
            assert_eq!(decide_at(OFFICE_HOURS, time).reason, "no window is open, or the date is excepted");
        }
    }

    #[test]
    fn a_window_runs_past_midnight_and_is_in_utc_by_default() {
        for length in [r#""end": "02:00""#, r#""duration": "4h""#] {
            let settings = format!(r#"{{"windows": [{{"days": ["Sun"], "start": "22:00", {length}}}]}}"#);
            assert_opens(&settings, &[("2026-01-05T01:59Z", OPEN), ("2026-01-05T02:00Z", "2026-01-11T22:00Z")]);
        }
    }

    #[test]
    fn a_window_can_last_a_whole_day_or_several() {
        let sunday = in_berlin(r#""days": ["Sun"], "start": "00:00", "end": "24:00""#);
        assert_opens(&sunday, &[("2026-10-25T23:59+01", OPEN), ("2026-10-26T00:00+01", "2026-11-01T00:00+01")]);
        let long = in_berlin(r#""days": ["Thu"], "start": "23:30", "duration": "71h50m""#);
        assert_opens(&long, &[("2026-03-30T00:19+02", OPEN), ("2026-03-30T00:20+02", "2026-04-02T23:30+02")]);
    }

    #[test]
    fn an_excepted_date_cuts_into_a_window_at_local_midnight() {
        let settings = r#"{"timeZone": "Asia/Tokyo", "windows": [{"start": "22:00", "end": "02:00"}],
                           "except": ["2026-05-05"]}"#;
        assert_opens(settings, &[("2026-05-04T23:59+09", OPEN), ("2026-05-05T00:00+09", "2026-05-06T00:00+09")]);
    }

    #[test]
    fn each_window_has_its_own_zone_and_the_first_to_open_counts() {
        let settings = r#"{"timeZone": "Asia/Tokyo", "except": ["2026-05-05"], "windows": [
            {"start": "09:00", "end": "10:00"},
            {"start": "18:00", "end": "19:00", "timeZone": "America/Los_Angeles"}]}"#;
        assert_opens(
            settings,
            &[
                ("2026-05-05T09:00+09", "2026-05-04T18:00-07"),
                ("2026-05-04T18:00-07", OPEN),
                ("2026-05-04T19:00-07", "2026-05-06T09:00+09"),
            ],
        );
    }

    #[test]
    fn dates_alone_hold_for_whole_local_days() {
        // Santiago's clocks skip from midnight to 01:00 on 2026-09-06.
        let settings = r#"{"timeZone": "America/Santiago", "except": ["2026-09-04..2026-09-05"]}"#;
        assert_opens(settings, &[("2026-09-03T23:59-04", OPEN), ("2026-09-04T00:00-04", "2026-09-06T01:00-03")]);
    }

    /// Berlin's clocks skip from 02:00 to 03:00 on 2026-03-29.
    #[test]
    fn a_time_that_is_skipped_is_reached_when_the_clocks_jump() {
        let partly = in_berlin(r#""start": "02:30", "end": "03:15""#);
        assert_opens(
            &partly,
            &[("2026-03-29T01:59+01", "2026-03-29T03:00+02"), ("2026-03-29T03:15+02", "2026-03-30T02:30+02")],
        );
        let wholly = in_berlin(r#""days": ["Sun"], "start": "02:00", "end": "02:30""#);
        assert_opens(&wholly, &[("2026-03-22T02:30+01", "2026-04-05T02:00+02")]);
        let by_duration = in_berlin(r#""start": "02:00", "duration": "30m""#);
        assert_opens(&by_duration, &[("2026-03-29T03:29+02", OPEN)]);
    }

    /// Berlin's clocks go back from 03:00 to 02:00 on 2026-10-25.
    #[test]
    fn a_time_that_comes_twice_opens_a_window_once() {
        let within = in_berlin(r#""start": "02:00", "end": "02:30""#);
        assert_opens(&within, &[("2026-10-25T02:15+02", OPEN), ("2026-10-25T02:15+01", "2026-10-26T02:00+01")]);
        let by_the_clock = in_berlin(r#""start": "01:00", "end": "04:00""#);
        assert_opens(&by_the_clock, &[("2026-10-25T02:15+01", OPEN), ("2026-10-25T03:59+01", OPEN)]);
        let by_duration = in_berlin(r#""start": "01:00", "duration": "3h""#);
        assert_opens(&by_duration, &[("2026-10-25T03:00+01", "2026-10-26T01:00+01")]);
    }

    #[test]
    fn holds_with_no_end_when_the_calendar_runs_out() {
        let decision = decide_at(r#"{"except": ["2026-01-01..9999-12-31"]}"#, "2026-06-01T00:00Z");
        assert_eq!(decision, Action::Hold.because("nothing changes on an excepted date"));
    }
}
