//! The wall clock, and conversions between Kubernetes' times and the planner's whole seconds.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use quorate_core::Timestamp;

pub fn now() -> Timestamp {
    seconds(jiff::Timestamp::now())
}

/// A time before 1970 counts as 1970.
pub fn seconds(time: jiff::Timestamp) -> Timestamp {
    time.as_second().max(0).unsigned_abs()
}

/// A time too far ahead to be written counts as 1970.
pub fn time(seconds: Timestamp) -> Time {
    let Ok(seconds) = i64::try_from(seconds) else { return Time(jiff::Timestamp::UNIX_EPOCH) };
    Time(jiff::Timestamp::from_second(seconds).unwrap_or(jiff::Timestamp::UNIX_EPOCH))
}
