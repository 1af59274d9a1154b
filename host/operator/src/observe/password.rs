//! Asking etcd whether root's password is still the recorded one. Someone may have turned authentication off, or
//! changed it by hand, and no other request would tell.

use quorate_etcd::Connection;
use std::time::{Duration, Instant};

/// Each check costs etcd a password hash and an entry in its log.
const CHECK_EVERY: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct PasswordCheck {
    last_passed: Option<Instant>,
}

impl PasswordCheck {
    /// Only an answer counts as a failure.
    pub async fn fails(&mut self, voter: &Connection, password: &str) -> bool {
        if self.last_passed.is_some_and(|time| time.elapsed() < CHECK_EVERY) {
            return false;
        }
        let fails = voter.accepts_password(password).await == Ok(false);
        self.last_passed = if fails { None } else { Some(Instant::now()) };
        fails
    }
}
