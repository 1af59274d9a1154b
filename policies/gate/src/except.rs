//! `except`: local dates on which nothing changes.

use crate::zone;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::Deserialize;

/// One date, or a range with both its ends.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Dates {
    first: Date,
    last: Date,
}

impl TryFrom<String> for Dates {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (first, last) = text.split_once("..").unwrap_or((&text, &text));
        match date(first).zip(date(last)) {
            Some((first, last)) if first <= last => Ok(Self { first, last }),
            Some(_) => Err(format!("`{text}` ends before it starts: put the earlier date first")),
            None => {
                Err(format!("`{text}` is not a date such as 2026-12-25, or a range such as 2026-12-27..2026-12-31"))
            }
        }
    }
}

/// Stricter than jiff's own parser, which would drop a time of day without a word.
fn date(text: &str) -> Option<Date> {
    let (year, rest) = text.trim().split_once('-')?;
    let (month, day) = rest.split_once('-')?;
    if year.len() != "2026".len() {
        return None;
    }
    Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok()
}

impl Dates {
    pub fn contains(&self, date: Date) -> bool {
        (self.first..=self.last).contains(&date)
    }

    /// When the day after the last one starts.
    pub fn end(&self, zone: &TimeZone) -> Option<Timestamp> {
        zone::reached(zone, self.last.tomorrow().ok()?.at(0, 0, 0, 0))
    }
}
