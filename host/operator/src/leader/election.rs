//! The decisions of the election. They do no I/O, and read no clock.
//!
//! No two machines' clocks are ever compared: each process times only what it has seen or sent itself.

use k8s_openapi::api::coordination::v1::Lease;
use std::time::Duration;
use tokio::time::Instant;

/// How long a standby must see the Lease unchanged before it takes over.
pub const DURATION: Duration = Duration::from_secs(15);
/// How long after its last renewal was sent the leader stops. The gap allows for requests in flight.
pub const GIVE_UP_AFTER: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(3);
const RETRY_EVERY: Duration = Duration::from_millis(500);

/// What a process that does not lead has seen of the Lease.
#[derive(Default)]
pub struct Standby {
    seen: Option<Seen>,
}

struct Seen {
    resource_version: Option<String>,
    since: Instant,
}

impl Standby {
    pub fn has_seen_the_lease(&self) -> bool {
        self.seen.is_some()
    }

    /// Whether `identity` may take the Lease, which a read has returned at `now`.
    pub fn may_take(&mut self, lease: &Lease, identity: &str, now: Instant) -> bool {
        let resource_version = lease.metadata.resource_version.clone();
        let since = match &self.seen {
            Some(seen) if seen.resource_version == resource_version => seen.since,
            _ => now,
        };
        self.seen = Some(Seen { resource_version, since });

        let is_free = holder(lease).is_none();
        // A container that restarts in its Pod is known to be dead, so its successor need not wait for it.
        let is_own = holder(lease) == Some(identity);
        let has_expired = now - since >= DURATION;
        is_free || is_own || has_expired
    }
}

/// What the leader knows of its Lease.
pub struct Term {
    /// The Lease as this process last wrote it.
    pub lease: Lease,
    /// When that write was sent. No standby can have seen it any earlier.
    pub sent: Instant,
    /// A renewal has failed since. It may have been stored all the same.
    pub in_doubt: bool,
}

impl Term {
    /// When to send the next renewal. Like the deadline it counts from the last request, not from its reply, so that
    /// a slow reply does not use up the time that the next one needs.
    pub fn next_renewal(&self, now: Instant) -> Instant {
        if self.in_doubt { now + RETRY_EVERY } else { self.sent + RENEW_EVERY }
    }

    /// When to stop leading, unless a renewal has succeeded by then.
    pub fn deadline(&self) -> Instant {
        self.sent + GIVE_UP_AFTER
    }
}

pub fn holder(lease: &Lease) -> Option<&str> {
    let holder = lease.spec.as_ref()?.holder_identity.as_deref()?;
    if holder.is_empty() { None } else { Some(holder) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn lease(holder: &str, resource_version: u64) -> Lease {
        let metadata = json!({"resourceVersion": resource_version.to_string()});
        serde_json::from_value(json!({"metadata": metadata, "spec": {"holderIdentity": holder}})).unwrap()
    }

    #[test]
    fn a_lease_that_names_nobody_is_free() {
        assert!(Standby::default().may_take(&Lease::default(), "b", Instant::now()));
        assert!(Standby::default().may_take(&lease("", 1), "b", Instant::now()));
    }

    #[test]
    fn a_standby_waits_out_a_live_holder_and_takes_over_from_a_dead_one() {
        let start = Instant::now();
        let mut standby = Standby::default();
        let mut may_take_at = |second: u64, resource_version: u64| {
            standby.may_take(&lease("a", resource_version), "b", start + Duration::from_secs(second))
        };
        // The holder renews every three seconds, for the last time at 60.
        for second in 0..=60 {
            assert!(!may_take_at(second, second / 3), "at {second}");
        }
        assert!(!may_take_at(74, 20));
        assert!(may_take_at(75, 20));
    }

    #[test]
    fn a_leader_keeps_its_lease_while_every_reply_takes_four_seconds() {
        let latency = Duration::from_secs(4);
        let term = Term { lease: lease("a", 1), sent: Instant::now(), in_doubt: false };
        let replied = term.sent + latency;
        let next_sent = term.next_renewal(replied).max(replied);
        assert!(next_sent + latency < term.deadline());
    }

    #[test]
    fn a_leader_retries_and_then_stops_before_any_standby_takes_over() {
        let sent = Instant::now();
        let mut term = Term { lease: lease("a", 1), sent, in_doubt: false };
        let first_renewal = term.next_renewal(sent);
        term.in_doubt = true;
        assert!(term.next_renewal(first_renewal) < term.deadline());

        let mut standby = Standby::default();
        let in_flight = Duration::from_secs(4);
        assert!(!standby.may_take(&term.lease, "b", sent));
        assert!(!standby.may_take(&term.lease, "b", term.deadline() + in_flight));
    }
}
