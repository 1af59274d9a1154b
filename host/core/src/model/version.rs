//! etcd versions, and the paths between them that are safe.

use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

/// Far beyond any release. A ledger can name any version, and the path to one lists each minor on the way.
const LAST_MINOR: u32 = 99;

/// An etcd 3 release.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Version {
    pub minor: u32,
    pub patch: u32,
}

impl Version {
    /// The earliest patch of this minor from which etcd supports an upgrade to the next.
    fn upgrade_floor(self) -> Self {
        let patch = match self.minor {
            5 => 32,
            6 => 11,
            _ => 0,
        };
        Self { patch, ..self }
    }

    /// Whether data last run by this version may next be run by `to`. The error names the path to take.
    pub fn check_path(self, to: Self) -> Result<(), String> {
        let skips_a_minor = self.minor.abs_diff(to.minor) > 1;
        let is_too_old_to_upgrade = to.minor > self.minor && self < self.upgrade_floor();
        if !skips_a_minor && !is_too_old_to_upgrade {
            return Ok(());
        }
        let stops: Vec<String> = if to.minor > self.minor {
            let floors = (self.minor..to.minor).map(|minor| Self { minor, patch: 0 }.upgrade_floor());
            floors.filter(|floor| *floor > self).map(|floor| format!("{floor} or a later 3.{}", floor.minor)).collect()
        } else {
            (to.minor + 1..self.minor).rev().map(|minor| format!("3.{minor}")).collect()
        };
        Err(format!("etcd cannot go from {self} straight to {to}: roll out {} first", stops.join(", then ")))
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let release = text.trim_start_matches('v').split(['-', '+']).next().unwrap_or_default();
        match release.split('.').map(str::parse).collect::<Vec<_>>()[..] {
            [Ok(3), Ok(minor), Ok(patch)] if minor <= LAST_MINOR => Ok(Self { minor, patch }),
            _ => Err(format!("`{text}` is not an etcd version such as 3.6.17")),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "3.{}.{}", self.minor, self.patch)
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    fn path(from: &str, to: &str) -> Result<(), String> {
        from.parse::<Version>()?.check_path(to.parse()?)
    }

    #[test]
    fn allows_patches_and_one_minor_either_way() {
        for (from, to) in [("3.5.12", "3.5.36"), ("3.5.32", "v3.6.0"), ("3.6.11", "3.7.4"), ("3.7.4", "3.6.1")] {
            assert_eq!(path(from, to), Ok(()));
        }
    }

    #[test]
    fn names_the_path_around_an_unsafe_step() {
        let stops = |from, to| path(from, to).unwrap_err().split_once(": ").unwrap().1.to_owned();
        assert_eq!(stops("3.5.19", "3.6.17"), "roll out 3.5.32 or a later 3.5 first");
        assert_eq!(stops("3.5.36", "3.7.4"), "roll out 3.6.11 or a later 3.6 first");
        assert_eq!(stops("3.5.19", "3.7.4"), "roll out 3.5.32 or a later 3.5, then 3.6.11 or a later 3.6 first");
        assert_eq!(stops("3.7.4", "3.5.36"), "roll out 3.6 first");
    }
}
