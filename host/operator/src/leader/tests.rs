//! The loop against an API server, a step at a time. Time passes by moving the instants that a process remembers.

use super::*;
use crate::fake_api::{FakeApi, Fault};
use election::GIVE_UP_AFTER;
use serde_json::json;

const PATH: &str = "/apis/coordination.k8s.io/v1/namespaces/system/leases/quorate";

fn operator(api: &FakeApi, pod: &str) -> Lease {
    Lease::new(api.client(), "system", "quorate", Address { pod: Some(pod.into()), port: 1, key: "key".into() })
}

async fn leader(api: &FakeApi, pod: &str) -> Lease {
    let mut lease = operator(api, pod);
    assert!(lease.try_acquire(&mut Standby::default()).await);
    lease
}

fn stored(api: &FakeApi) -> coordination::Lease {
    serde_json::from_value(api.get(PATH).unwrap()).unwrap()
}

/// A standby that first saw the Lease, as it is stored, a whole duration ago.
fn standby_that_has_waited(api: &FakeApi, pod: &str) -> Standby {
    let mut standby = Standby::default();
    assert!(!standby.may_take(&stored(api), pod, Instant::now() - DURATION));
    standby
}

#[tokio::test]
async fn a_missing_lease_is_created_and_says_where_the_leader_listens() {
    let api = FakeApi::default();
    operator(&api, "a").acquire().await;

    let lease = stored(&api);
    assert_eq!(holder(&lease), Some("a"));
    assert_eq!(lease.labels()[keys::OPERATOR], "true");
    assert_eq!(lease.annotations()[keys::INSPECTION], r#"{"pod":"a","port":1,"key":"key"}"#);
    assert_eq!(lease.spec.unwrap().lease_duration_seconds, Some(15));
}

#[tokio::test]
async fn a_standby_leaves_a_live_holder_alone() {
    let api = FakeApi::default();
    let mut first = leader(&api, "a").await;
    let mut standby = standby_that_has_waited(&api, "b");
    first.try_renew().await;

    assert!(!operator(&api, "b").try_acquire(&mut standby).await);
    assert_eq!(holder(&stored(&api)), Some("a"));
}

#[tokio::test]
async fn a_standby_takes_over_from_a_silent_holder_which_then_stops() {
    let api = FakeApi::default();
    let mut first = leader(&api, "a").await;
    assert!(operator(&api, "b").try_acquire(&mut standby_that_has_waited(&api, "b")).await);

    // The first renewal meets a conflict, and the second finds out why.
    first.try_renew().await;
    first.try_renew().await;
    assert!(first.term.is_none());
    assert!(first.keep().await.is_err());
    first.release().await;
    assert_eq!(holder(&stored(&api)), Some("b"));
}

#[tokio::test]
async fn a_container_that_restarts_in_its_pod_takes_over_at_once() {
    let api = FakeApi::default();
    leader(&api, "a").await;

    let mut restarted = operator(&api, "a");
    restarted.address.port = 2;
    assert!(restarted.try_acquire(&mut Standby::default()).await);
    assert!(stored(&api).annotations()[keys::INSPECTION].contains(r#""port":2"#));
}

#[tokio::test]
async fn of_two_that_find_the_lease_free_only_the_first_to_write_leads() {
    let rival = json!({"metadata": {"name": "quorate"}, "spec": {"holderIdentity": "b"}});
    for lease_exists in [false, true] {
        let api = FakeApi::default();
        if lease_exists {
            leader(&api, "c").await.release().await;
        }
        api.on_next_write(Fault::OvertakenBy(rival.clone()));

        assert!(!operator(&api, "a").try_acquire(&mut Standby::default()).await);
        assert_eq!(holder(&stored(&api)), Some("b"));
    }
}

#[tokio::test]
async fn a_renewal_whose_reply_is_lost_buys_no_time_and_costs_no_lease() {
    let api = FakeApi::default();
    let mut lease = leader(&api, "a").await;
    let acquired = stored(&api);
    let term = lease.term.as_mut().unwrap();
    term.sent -= Duration::from_secs(1);
    let deadline = term.deadline();

    api.on_next_write(Fault::ReplyLost);
    lease.try_renew().await;
    assert_ne!(stored(&api).resource_version(), acquired.resource_version());
    assert_eq!(lease.term.as_ref().unwrap().deadline(), deadline);

    lease.try_renew().await;
    let term = lease.term.unwrap();
    assert!(term.deadline() > deadline);
    assert!(!term.in_doubt);
    assert_eq!(term.lease.spec.unwrap().acquire_time, acquired.spec.unwrap().acquire_time);
}

#[tokio::test]
async fn a_leader_past_its_deadline_stops_and_writes_nothing_more() {
    let api = FakeApi::default();
    let mut lease = leader(&api, "a").await;
    let before = stored(&api);
    lease.term.as_mut().unwrap().sent -= GIVE_UP_AFTER;
    // Any further write would show, and would end a leader that had ignored its deadline.
    api.on_next_write(Fault::OvertakenBy(json!({"metadata": {}, "spec": {"holderIdentity": "b"}})));

    let error = lease.keep().await.unwrap_err();
    lease.release().await;
    assert!(error.to_string().contains("could not be renewed in time"));
    assert_eq!(stored(&api), before);
}

#[tokio::test]
async fn a_released_lease_is_taken_at_once() {
    let api = FakeApi::default();
    let mut first = leader(&api, "a").await;
    let mut second = operator(&api, "b");
    let mut standby = Standby::default();
    assert!(!second.try_acquire(&mut standby).await);

    first.release().await;
    assert!(!stored(&api).annotations().contains_key(keys::INSPECTION));
    assert!(second.try_acquire(&mut standby).await);
}
