//! An allowed registry, or a part of one.

use crate::artifact::{names_host, parse_reference};
use oci_client::Reference;
use std::{fmt, str::FromStr};

/// Two segments, since Docker Hub gives a repository of one segment a prefix of its own.
const ANY_REPOSITORY: &str = "any/repository";

/// A host with its port, and perhaps the first segments of a repository's path.
#[derive(Clone, Debug)]
pub struct Prefix {
    host: String,
    /// Empty, or with a slash at its end.
    path: String,
}

impl FromStr for Prefix {
    type Err = String;

    /// It is read as the start of a reference, so that the two cannot be read in different ways.
    fn from_str(text: &str) -> Result<Self, String> {
        let example = format!("{}/{ANY_REPOSITORY}", text.trim_end_matches('/'));
        match parse_reference(&example) {
            Ok(reference) if names_host(&example) => Ok(Self {
                host: reference.registry().into(),
                path: reference.repository().strip_suffix(ANY_REPOSITORY).unwrap_or(reference.repository()).into(),
            }),
            Ok(_) | Err(_) => {
                Err("write a host, or a host and a path such as registry.example.com/policies, with no tag or *".into())
            }
        }
    }
}

impl Prefix {
    pub fn covers(&self, reference: &Reference) -> bool {
        let is_same_host = reference.registry().eq_ignore_ascii_case(&self.host);
        is_same_host && format!("{}/", reference.repository()).starts_with(&self.path)
    }
}

impl fmt::Display for Prefix {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(format!("{}/{}", self.host, self.path).trim_end_matches('/'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_covers_whole_hosts_and_whole_segments() {
        for (prefix, reference, is_covered) in [
            ("example.com", "example.com/a/b:v1", true),
            ("Example.com/", "example.com/a", true),
            ("example.com", "example.com.test/a", false),
            ("example.com", "eu.example.com/a", false),
            ("example.com", "example.com:5000/a", false),
            ("example.com", "other.test/example.com/a", false),
            ("example.com", "example.com:5000", false),
            ("example.com/team", "example.com/team:v1", true),
            ("example.com/team", "example.com/team/a/b", true),
            ("example.com/team", "example.com/team-b/a", false),
            ("example.com/team", "example.com/a/team", false),
            ("localhost:5000", "localhost:5000/a", true),
            ("docker.io/team", "team/a", true),
            ("index.docker.io/team", "docker.io/team/a", true),
            ("docker.io/team", "team", false),
        ] {
            let covers = prefix.parse::<Prefix>().unwrap().covers(&parse_reference(reference).unwrap());
            assert_eq!(covers, is_covered, "{prefix} and {reference}");
        }
    }

    #[test]
    fn what_would_not_mean_what_it_seems_to_is_refused() {
        for text in ["", "/", "team", "*.example.com", "https://example.com", "example.com/a:v1", "example.com/a/.."] {
            assert!(text.parse::<Prefix>().is_err(), "{text}");
        }
    }
}
