//! Time zones, from the database that is compiled into this module.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, TimeZone};
use serde::Deserialize;

/// An IANA name. It is looked up only when a rule needs it, since that is the dearest part of a call.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct ZoneName(String);

impl ZoneName {
    pub fn load(&self) -> Result<TimeZone, String> {
        match TimeZone::get(&self.0) {
            Ok(zone) if !zone.is_unknown() => Ok(zone),
            _ => Err(format!("`{}` is not an IANA time zone, such as Europe/Berlin or UTC", self.0)),
        }
    }
}

/// The first moment at which the zone's clocks show this time or a later one.
///
/// A time that they skip is reached when they jump, and one that they show twice is reached the first time.
pub fn reached(zone: &TimeZone, time: DateTime) -> Option<Timestamp> {
    let candidates = zone.to_ambiguous_timestamp(time);
    let is_skipped = matches!(candidates.offset(), AmbiguousOffset::Gap { .. });
    let earlier = candidates.earlier().ok()?;
    if is_skipped { zone.following(earlier).next().map(|jump| jump.timestamp()) } else { Some(earlier) }
}
