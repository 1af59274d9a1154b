//! Reading a policy's settings.

use serde::de::{Deserialize, DeserializeOwned, Deserializer, Error};

pub(crate) fn parse<P: DeserializeOwned>(json: &str) -> Result<P, String> {
    serde_json::from_str(json).map_err(|error| {
        // The position refers to JSON that the host made from the user's YAML, so it would only mislead.
        let message = error.to_string();
        message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause).to_owned()
    })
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
        let text = String::deserialize(deserializer)?;
        humantime::parse_duration(&text)
            .map(|duration| Self::seconds(duration.as_secs()))
            .map_err(|_| D::Error::custom(format_args!("`{text}` is not a duration such as 90s, 5m or 1h30m")))
    }
}
