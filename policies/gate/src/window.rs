//! `windows`: weekly stretches of local time in which changes may happen.

use crate::zone::{self, ZoneName};
use jiff::civil::{Date, Time, Weekday};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use quorate_policy::Duration;
use serde::Deserialize;
use std::ops::Range;

const DAY: u64 = 86_400;
const WEEK: u64 = 7 * DAY;
/// A change of the clocks can skip one week's opening, but not the next as well.
const DAYS_AHEAD: u64 = 15;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Window {
    /// The days on which it opens. None means every day.
    #[serde(default)]
    days: Vec<Day>,
    start: TimeOfDay,
    /// Time that really passes, whatever the clocks do meanwhile.
    duration: Option<Duration>,
    /// On the next day, if it is not later than `start`.
    end: Option<TimeOfDay>,
    pub time_zone: Option<ZoneName>,
}

#[derive(Clone, Copy, Deserialize)]
enum Day {
    Mon,
    Tue,
    Wed,
    Thu,
    Fri,
    Sat,
    Sun,
}

#[derive(Clone, Copy, Deserialize, PartialEq, PartialOrd)]
#[serde(try_from = "String")]
enum TimeOfDay {
    At(Time),
    /// `24:00`.
    EndOfDay,
}

impl TryFrom<String> for TimeOfDay {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text == "24:00" {
            return Ok(Self::EndOfDay);
        }
        let read = |(hours, minutes): (&str, &str)| Time::new(hours.parse().ok()?, minutes.parse().ok()?, 0, 0).ok();
        let time = text.split_once(':').and_then(read);
        time.map(Self::At).ok_or_else(|| format!("`{text}` is not a time of day such as 22:30"))
    }
}

impl TimeOfDay {
    fn on(self, date: Date, zone: &TimeZone) -> Option<Timestamp> {
        match self {
            Self::At(time) => zone::reached(zone, date.to_datetime(time)),
            Self::EndOfDay => Self::At(Time::midnight()).on(date.tomorrow().ok()?, zone),
        }
    }
}

impl Window {
    /// The first moment at which it is open, from this one on.
    pub fn next_opening(&self, from: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        // What opened this many days ago may be open still, if one of those days was short.
        let days_back = self.duration.map_or(0, |duration| duration.seconds / DAY) + 2;
        let first_day = (0..days_back).try_fold(zone.to_datetime(from).date(), |date, _| date.yesterday().ok())?;
        std::iter::successors(Some(first_day), |date| date.tomorrow().ok())
            .take((days_back + DAYS_AHEAD) as usize)
            .filter(|date| self.opens_on(date.weekday()))
            .filter_map(|date| self.stretch(date, zone))
            .find(|stretch| !stretch.is_empty() && from < stretch.end)
            .map(|stretch| stretch.start.max(from))
    }

    fn opens_on(&self, weekday: Weekday) -> bool {
        self.days.is_empty() || self.days.iter().any(|day| *day as i8 == weekday.to_monday_zero_offset())
    }

    /// When it is open, if it opens on this date.
    fn stretch(&self, date: Date, zone: &TimeZone) -> Option<Range<Timestamp>> {
        let start = self.start.on(date, zone)?;
        let end = match self.end {
            Some(end) if end > self.start => end.on(date, zone)?,
            Some(end) => end.on(date.tomorrow().ok()?, zone)?,
            None => start.checked_add(SignedDuration::from_secs(self.duration?.seconds.try_into().ok()?)).ok()?,
        };
        Some(start..end)
    }

    /// The error starts with the key within the window.
    pub fn check(&self) -> Result<(), String> {
        if self.start == TimeOfDay::EndOfDay {
            return Err("start: write 00:00 on the next day for 24:00".into());
        }
        if let Some(name) = &self.time_zone {
            name.load().map_err(|error| format!("timeZone: {error}"))?;
        }
        match (self.duration, self.end) {
            (None, None) => Err("end: give a time such as \"17:00\", or else a duration such as 8h".into()),
            (Some(_), Some(_)) => Err("end: give end or duration, and not both".into()),
            (None, Some(end)) if end == self.start => {
                Err("end: it is the same as start: for a whole day, give duration: 24h".into())
            }
            (Some(duration), None) if !(1..=WEEK).contains(&duration.seconds) => {
                Err("duration: give a time from 1s to 7d".into())
            }
            _ => Ok(()),
        }
    }
}
