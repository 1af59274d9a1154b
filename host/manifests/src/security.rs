//! How a member uses TLS and signs tokens.

use quorate_core::ledger::Template;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// It is part of the Pod template, and so holds nothing secret and nothing that a renewal changes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Security {
    pub peer: PeerMode,
    #[serde(rename = "clientTLS")]
    pub client_tls: bool,
    pub client_certificates: bool,
    pub also_plaintext: bool,
    /// A hash of the CAs that a member loads as it starts, and of which of them signs.
    pub stage: String,
    /// The Secret, its key, and the options.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub jwt: Option<(String, String, String)>,
}

/// Members of neighbouring modes can talk, in the order Plain, Dialing, Mutual, Presenting, Auto.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PeerMode {
    #[default]
    Plain,
    /// It listens in plaintext, but can dial a peer that listens with TLS.
    Dialing,
    Mutual,
    /// It verifies nobody, but shows a certificate that others can verify.
    Presenting,
    Auto,
}

impl PeerMode {
    /// The mode nearest to the one wanted that every running member can talk to.
    pub fn next(wanted: Self, running: &BTreeSet<Self>) -> Result<Self, String> {
        let (Some(&lowest), Some(&highest)) = (running.first(), running.last()) else { return Ok(wanted) };
        let from_plain_to_auto = lowest == Self::Plain && wanted == Self::Auto;
        let from_auto_to_plain = highest == Self::Auto && wanted == Self::Plain;
        if from_plain_to_auto || from_auto_to_plain {
            return Err("peers cannot move between plaintext and auto directly: use tls.peer.managed".into());
        }
        Ok(wanted.min(lowest.above()).max(highest.below()))
    }

    fn above(self) -> Self {
        match self {
            Self::Plain => Self::Dialing,
            Self::Dialing => Self::Mutual,
            Self::Mutual => Self::Presenting,
            Self::Presenting | Self::Auto => Self::Auto,
        }
    }

    fn below(self) -> Self {
        match self {
            Self::Plain | Self::Dialing => Self::Plain,
            Self::Mutual => Self::Dialing,
            Self::Presenting => Self::Mutual,
            Self::Auto => Self::Presenting,
        }
    }
}

impl Security {
    pub fn of(template: &Template) -> Self {
        Self::deserialize(&template.pod["security"]).unwrap_or_default()
    }

    pub fn is_plain(&self) -> bool {
        *self == Self::default()
    }

    /// Whether it listens for peers with TLS.
    pub fn peer_tls(&self) -> bool {
        self.peer >= PeerMode::Mutual
    }
}

#[cfg(test)]
mod tests {
    use super::PeerMode::{self, *};

    #[test]
    fn peers_change_mode_only_to_one_that_all_can_talk_to() {
        let next = |wanted, running: &[PeerMode]| PeerMode::next(wanted, &running.iter().copied().collect());
        assert_eq!(next(Mutual, &[]), Ok(Mutual));
        assert_eq!([next(Mutual, &[Plain]), next(Mutual, &[Plain, Dialing])], [Ok(Dialing), Ok(Dialing)]);
        assert_eq!([next(Mutual, &[Dialing]), next(Mutual, &[Dialing, Mutual])], [Ok(Mutual), Ok(Mutual)]);
        assert_eq!([next(Mutual, &[Auto, Presenting]), next(Mutual, &[Presenting])], [Ok(Presenting), Ok(Mutual)]);
        assert_eq!([next(Plain, &[Dialing, Mutual]), next(Plain, &[Dialing])], [Ok(Dialing), Ok(Plain)]);
        assert!(next(Auto, &[Plain]).is_err() && next(Plain, &[Auto]).is_err());
    }
}
