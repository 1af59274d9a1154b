//! Reading a policy's settings.

use serde::de::{Deserialize, DeserializeOwned, Deserializer, Error};
use std::fmt;

/// An error begins with its key, as in `windows[0].start: …`.
pub(crate) fn parse<P: DeserializeOwned>(json: &str) -> Result<P, String> {
    let mut reader = serde_json::Deserializer::from_str(json);
    let policy = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        let cause = without_position(error.inner());
        if error.path().iter().next().is_none() { cause } else { format!("{}: {cause}", error.path()) }
    })?;
    reader.end().map_err(|error| without_position(&error))?;
    Ok(policy)
}

/// The position refers to JSON that the host made from the user's YAML, so it would only mislead.
fn without_position(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause).to_owned()
}

/// A length of time in settings, written as `90s`, `5m` or `1h30m`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Duration {
    pub seconds: u64,
}

impl Duration {
    pub const fn seconds(seconds: u64) -> Self {
        Self { seconds }
    }

    pub const fn minutes(minutes: u64) -> Self {
        Self::seconds(minutes * 60)
    }
}

impl<'de> Deserialize<'de> for Duration {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read_duration(deserializer, "90s, 5m or 1h30m").map(|duration| Self::seconds(duration.as_secs()))
    }
}

/// A length of time in settings that keeps fractions of a second, such as `100ms`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PreciseDuration(pub std::time::Duration);

impl<'de> Deserialize<'de> for PreciseDuration {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        read_duration(deserializer, "100ms or 2s").map(Self)
    }
}

fn read_duration<'de, D: Deserializer<'de>>(deserializer: D, examples: &str) -> Result<std::time::Duration, D::Error> {
    let text = String::deserialize(deserializer)?;
    humantime::parse_duration(&text)
        .map_err(|_| D::Error::custom(format_args!("`{text}` is not a duration such as {examples}")))
}

/// As it is written in settings.
impl fmt::Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        PreciseDuration(std::time::Duration::from_secs(self.seconds)).fmt(f)
    }
}

/// As it is written in settings.
impl fmt::Display for PreciseDuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(self.0).fmt(f)
    }
}
