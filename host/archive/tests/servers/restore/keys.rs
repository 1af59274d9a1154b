//! Putting keys back into a running cluster.

use super::{save, ship_during, source};
use crate::support::{Member, Pod, VERSION, contains, volume};
use etcd_client::{Client, DeleteOptions, GetOptions, PutOptions, Txn, TxnOp};
use quorate_archive::restore::{Difference, KeyState, KeysReport, KeysRequest, restore_keys};
use std::collections::BTreeMap;
use std::process::Command;

fn request(apply: bool, delete_newer: bool) -> KeysRequest {
    KeysRequest { prefix: "/app/".into(), apply, delete_newer }
}

async fn run(member: &Member, pod: &Pod, revision: i64, request: KeysRequest) -> (KeysReport, Vec<Difference>) {
    let mut shown = Vec::new();
    let source = source(&volume(), Some(revision));
    let etcd = member.target().await;
    let report = restore_keys(&source, &etcd, &request, &pod.mounts, |one| shown.push(one.clone())).await.unwrap();
    (report, shown)
}

/// Each key's value and lease.
async fn contents(client: &Client) -> BTreeMap<Vec<u8>, (Vec<u8>, i64)> {
    let all = Some(GetOptions::new().with_all_keys());
    let answer = client.kv_client().max_decoding_message_size(usize::MAX).get("", all).await.unwrap();
    answer.kvs().iter().map(|kv| (kv.key().into(), (kv.value().into(), kv.lease()))).collect()
}

fn counts(report: &KeysReport) -> [u64; 6] {
    [report.same, report.missing, report.changed, report.newer, report.written, report.overtaken]
}

#[tokio::test]
async fn only_the_keys_under_the_prefix_are_put_back_and_only_when_asked() {
    let member = Member::start(VERSION).await;
    let pod = Pod::new();
    let mut client = member.client().await;
    let etcd = member.target().await;
    for key in ["/app", "/app/changed", "/app/same", "/app/gone before", "/app0"] {
        client.put(key, "then", None).await.unwrap();
    }
    client.delete("/app/gone before", None).await.unwrap();
    save(&etcd, "first", &pod).await;
    let writes =
        async { client.put(&b"/app/missing\n\xff"[..], "then", None).await.unwrap().header().unwrap().revision() };
    let then = ship_during(&etcd, &volume(), &pod, writes).await;
    let mut expected = contents(&client).await;
    client.delete(&b"/app/missing\n\xff"[..], None).await.unwrap();
    for key in ["/app", "/app/changed", "/app/newer", "/app0"] {
        client.put(key, "now", None).await.unwrap();
    }
    let before = contents(&client).await;

    let (report, shown) = run(&member, &pod, then, request(false, true)).await;
    let shown: Vec<_> = shown.iter().map(|one| (&*one.key, one.state, one.bytes_then, one.bytes_now)).collect();
    let differences = [
        ("/app/changed", KeyState::Changed, Some(4), Some(3)),
        (r"/app/missing\n\xff", KeyState::Missing, Some(4), None),
        ("/app/newer", KeyState::Newer, None, Some(3)),
    ];
    assert_eq!(shown, differences);
    assert_eq!((counts(&report), contents(&client).await), ([1, 1, 1, 1, 0, 0], before));

    expected.extend(["/app", "/app/newer", "/app0"].map(|key| (key.into(), ("now".into(), 0))));
    assert_eq!(counts(&run(&member, &pod, then, request(true, false)).await.0), [1, 1, 1, 1, 2, 0]);
    assert_eq!(contents(&client).await, expected);
    expected.remove(&b"/app/newer"[..]);
    assert_eq!(counts(&run(&member, &pod, then, request(true, true)).await.0), [3, 0, 0, 1, 1, 0]);
    assert_eq!(contents(&client).await, expected);
    assert_eq!(std::fs::read_dir(&pod.mounts.scratch).unwrap().count(), 0);

    let everything = KeysRequest { prefix: String::new(), ..request(true, true) };
    let refusal = restore_keys(&source(&volume(), None), &etcd, &everything, &pod.mounts, |_| {}).await.unwrap_err();
    contains(&refusal.to_string(), "the prefix is empty");
}

#[tokio::test]
async fn many_keys_and_large_ones_stay_within_etcds_limits() {
    for version in ["3.5.36", "3.7.4"] {
        let member = Member::start(version).await;
        let pod = Pod::new();
        let mut client = member.client().await;
        for hundred in 0..101 {
            let puts: Vec<_> = (0..100).map(|one| TxnOp::put(format!("/app/{hundred}/{one}"), "small", None)).collect();
            client.txn(Txn::new().and_then(puts)).await.unwrap();
        }
        for number in 0..6 {
            client.put(format!("/app/large/{number}"), vec![number; 1_400_000], None).await.unwrap();
        }
        let then = save(&member.target().await, "first", &pod).await;
        let expected = contents(&client).await;
        client.delete("/app/", Some(DeleteOptions::new().with_prefix())).await.unwrap();
        let (report, shown) = run(&member, &pod, then, request(true, false)).await;
        assert_eq!((counts(&report), shown.len()), ([0, 10_106, 0, 0, 10_106, 0], 10_000));
        assert!(contents(&client).await == expected);
        assert_eq!(counts(&run(&member, &pod, then, request(true, true)).await.0), [10_106, 0, 0, 0, 0, 0]);
    }
}

#[tokio::test]
async fn a_key_gets_its_lease_if_that_is_alive_and_else_a_new_one_like_it() {
    let member = Member::start(VERSION).await;
    let pod = Pod::new();
    let mut client = member.client().await;
    let alive = client.lease_grant(700, None).await.unwrap().id();
    let revoked = client.lease_grant(900, None).await.unwrap().id();
    for (key, lease) in [("/app/a", revoked), ("/app/b", alive), ("/app/c", revoked)] {
        client.put(key, "", Some(PutOptions::new().with_lease(lease))).await.unwrap();
    }
    let then = save(&member.target().await, "first", &pod).await;
    client.lease_revoke(revoked).await.unwrap();
    client.put("/app/b", "", None).await.unwrap();
    assert_eq!(counts(&run(&member, &pod, then, request(true, false)).await.0), [0, 2, 1, 0, 3, 0]);
    let leases: Vec<i64> = contents(&client).await.into_values().map(|(_, lease)| lease).collect();
    assert_eq!(leases, [leases[0], alive, leases[0]]);
    assert_eq!(client.lease_time_to_live(leases[0], None).await.unwrap().granted_ttl(), 900);
    assert_eq!(counts(&run(&member, &pod, then, request(true, false)).await.0), [3, 0, 0, 0, 0, 0]);
}

#[tokio::test]
async fn a_key_that_is_written_after_the_comparison_is_left_alone() {
    let member = Member::start(VERSION).await;
    let pod = Pod::new();
    let mut client = member.client().await;
    let etcd = member.target().await;
    for key in ["/app/changed", "/app/missing", "/app/quiet"] {
        client.put(key, "then", None).await.unwrap();
    }
    save(&etcd, "first", &pod).await;
    client.delete("/app/", Some(DeleteOptions::new().with_prefix())).await.unwrap();
    for key in ["/app/changed", "/app/newer"] {
        client.put(key, "now", None).await.unwrap();
    }
    // Differences are shown between the comparison and the writes.
    let overtake = |difference: &Difference| {
        if difference.key != "/app/quiet" {
            let mut etcdctl = Command::new(crate::support::in_cache(&format!("etcd/{VERSION}/etcdctl")));
            let put =
                etcdctl.args(["--endpoints", &member.address(), "put", &difference.key, "later"]).output().unwrap();
            assert!(put.status.success());
        }
    };
    let report =
        restore_keys(&source(&volume(), None), &etcd, &request(true, true), &pod.mounts, overtake).await.unwrap();
    assert_eq!(counts(&report), [0, 2, 1, 1, 1, 3]);
    let values: Vec<Vec<u8>> = contents(&client).await.into_values().map(|(value, _)| value).collect();
    assert_eq!(values, ["later", "later", "later", "then"].map(str::as_bytes));
}
