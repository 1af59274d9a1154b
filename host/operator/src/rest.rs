//! What is done for a cluster at rest, until something wakes it.
//!
//! It is looked at every ten seconds. In a small fleet, each look is a pass. In a large one, five looks in six are only a
//! check: one request to the leader's `/health`, which fails with no leader, no quorum or an alarm. A check that fails
//! decides nothing. It brings the pass forward.

use crate::cache::Caches;
use crate::observe::http;
use k8s_openapi::api::core::v1::Pod;
use quorate_api::cluster_status::EtcdClusterStatus;
use quorate_core::model::{METRICS_PORT, Names};
use serde::Deserialize;
use std::net::SocketAddr;
use std::time::{Duration, UNIX_EPOCH};

/// With the deadlines of a check and of a probe, this bounds how late status learns of an outage that no Pod shows.
pub const LOOK_EVERY: Duration = Duration::from_secs(10);
const PASS_EVERY: Duration = Duration::from_secs(60);
/// Looks fall on multiples of this. A batch costs less than its clusters would one by one.
const BATCH_EVERY: Duration = Duration::from_millis(250);
const CHECK_DEADLINE: Duration = Duration::from_secs(1);
const LONGEST_ANSWER: usize = 1024;

/// When one cluster is looked at. It goes by the clock, so that a fleet that woke together does not go on doing so.
#[derive(Clone, Copy)]
pub struct Schedule {
    offset: Duration,
}

impl Schedule {
    pub fn random() -> Self {
        let batches = PASS_EVERY.div_duration_f64(BATCH_EVERY) as u32;
        Self { offset: BATCH_EVERY * fastrand::u32(..batches) }
    }

    pub fn until_next(self) -> Duration {
        self.until_multiple_of(LOOK_EVERY, since_epoch())
    }

    /// Checks the leader at each look, until the cluster is due for its pass. Gives whether every check passed.
    pub async fn check_until_pass(self, leader: SocketAddr) -> bool {
        loop {
            let now = since_epoch();
            tokio::time::sleep(self.until_multiple_of(LOOK_EVERY, now)).await;
            if self.is_next_a_pass(now) {
                return true;
            }
            // Boxed, so that a sleeping worker does not hold the room for a request.
            if !Box::pin(is_healthy(leader)).await {
                return false;
            }
        }
    }

    fn is_next_a_pass(self, now: Duration) -> bool {
        self.until_multiple_of(PASS_EVERY, now) <= LOOK_EVERY
    }

    fn until_multiple_of(self, period: Duration, now: Duration) -> Duration {
        let into_period = (now + self.offset).as_millis() % period.as_millis();
        period - Duration::from_millis(into_period as u64)
    }
}

fn since_epoch() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}

async fn is_healthy(member: SocketAddr) -> bool {
    tokio::time::timeout(CHECK_DEADLINE, says_healthy(member)).await.unwrap_or(false)
}

async fn says_healthy(member: SocketAddr) -> bool {
    http::get(member, "/health", LONGEST_ANSWER).await.is_ok()
}

/// Where to check the cluster. None unless, by the caches, it is Ready as its spec now stands and so is every Pod.
pub fn leader_of_settled(caches: &Caches, names: &Names) -> Option<SocketAddr> {
    let cluster = caches.clusters.get(&names.namespace, &names.cluster)?;
    let status = EtcdClusterStatus::deserialize(&cluster.data["status"]).ok()?;
    let is_current = status.observed_generation == cluster.metadata.generation;
    if !is_current || !status.is_true("Ready") || !status.waiting_for.is_empty() {
        return None;
    }
    let mut leader = None;
    for member in &status.members {
        let pod = caches.pods.get(&names.namespace, &member.name).filter(is_serving)?;
        if member.status.leader {
            leader = http::address_of(&pod);
        }
    }
    Some(SocketAddr::new(leader?, METRICS_PORT))
}

fn is_serving(pod: &Pod) -> bool {
    let mut conditions = pod.status.iter().flat_map(|status| status.conditions.iter().flatten());
    let is_ready = conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True");
    is_ready && pod.metadata.deletion_timestamp.is_none()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::{Value, from_value, json};
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    const TIME: &str = "1970-01-01T00:01:40Z";

    #[test]
    fn one_look_in_six_is_a_pass() {
        let schedule = Schedule::random();
        let mut now = Duration::from_millis(1234);
        let mut passes = Vec::new();
        for look in 0..18 {
            if schedule.is_next_a_pass(now) {
                passes.push(look);
            }
            now += schedule.until_multiple_of(LOOK_EVERY, now);
        }
        let first = passes[0];
        assert_eq!(passes, [first, first + 6, first + 12]);
    }

    /// Of a cluster of two, after these changes to it and to its follower's Pod.
    fn leader_after(cluster_changes: Value, pod_changes: Value) -> Option<SocketAddr> {
        let member = |name: &str, leader: bool| {
            json!({"name": name, "role": "voter", "ownership": "owned", "leader": leader, "outdated": false,
                   "health": "healthy", "healthSince": TIME})
        };
        let pod = |name: &str, ip: &str| {
            json!({"metadata": {"namespace": "default", "name": name},
                   "status": {"phase": "Running", "podIP": ip, "conditions": [{"type": "Ready", "status": "True"}]}})
        };
        let mut cluster = json!({
            "metadata": {"namespace": "default", "name": "demo", "generation": 1},
            "status": {"observedGeneration": 1, "conditions": ready("True"),
                       "members": [member("demo-0", true), member("demo-1", false)]},
        });
        let mut follower = pod("demo-1", "127.0.0.3");
        json_patch::merge(&mut cluster, &cluster_changes);
        json_patch::merge(&mut follower, &pod_changes);

        let caches = Caches::default();
        caches.clusters.insert(from_value(cluster).unwrap());
        caches.pods.insert(from_value(pod("demo-0", "127.0.0.2")).unwrap());
        caches.pods.insert(from_value(follower).unwrap());
        leader_of_settled(&caches, &Names::new("default", "demo"))
    }

    fn ready(status: &str) -> Value {
        json!([{"type": "Ready", "status": status, "reason": "", "message": "", "lastTransitionTime": TIME}])
    }

    #[test]
    fn only_a_settled_cluster_is_left_to_checks() {
        assert_eq!(leader_after(json!({}), json!({})), "127.0.0.2:2381".parse().ok());
        for changes in [
            json!({"metadata": {"generation": 2}}),
            json!({"status": {"conditions": ready("False")}}),
            json!({"status": {"waitingFor": ["a gate"]}}),
        ] {
            assert_eq!(leader_after(changes.clone(), json!({})), None, "{changes}");
        }
        for changes in [
            json!({"metadata": {"name": "another"}}),
            json!({"metadata": {"deletionTimestamp": TIME}}),
            json!({"status": {"conditions": ready("False")}}),
        ] {
            assert_eq!(leader_after(json!({}), changes.clone()), None, "{changes}");
        }
    }

    #[tokio::test]
    async fn a_check_passes_only_if_the_member_says_that_it_is_healthy() {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        for (status, passes) in [("200 OK", true), ("503 Service Unavailable", false)] {
            let answer = async {
                let (mut stream, _) = listener.accept().await.unwrap();
                assert!(stream.read(&mut [0; 1024]).await.unwrap() > 0);
                stream.write_all(format!("HTTP/1.1 {status}\r\ncontent-length: 0\r\n\r\n").as_bytes()).await.unwrap();
            };
            let (checked, ()) = tokio::join!(says_healthy(address), answer);
            assert_eq!(checked, passes);
        }
        assert!(!is_healthy(address).await, "it did not answer");
    }
}
