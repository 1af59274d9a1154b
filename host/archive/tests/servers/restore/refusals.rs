//! What is read from real databases beforehand: their version and root's password.

use super::{restoration, restore_member, save, ship_during, source};
use crate::support::{Member, Pod, contains, volume};
use etcd_client::{Client, ConnectOptions};
use quorate_api::agent::Restoration;
use quorate_archive::restore;

const VERSIONS: [&str; 3] = ["3.5.36", "3.6.17", "3.7.4"];

async fn both_refuse(restoration: &Restoration, pod: &Pod, words: &str) {
    let folder = pod.mounts.scratch.join("restore");
    let checked = restore::check(restoration, &pod.mounts).await;
    for outcome in [checked, restore::prepare(&folder, Some(restoration), None, &pod.mounts).await] {
        contains(&format!("{:#}", outcome.unwrap_err()), words);
    }
}

#[tokio::test]
async fn data_runs_under_any_later_version_and_is_refused_under_an_earlier_one() {
    for (place, version) in VERSIONS.into_iter().enumerate() {
        let original = Member::start(version).await;
        let pod = Pod::new();
        let mut client = original.client().await;
        let etcd = original.target().await;
        save(&etcd, "first", &pod).await;
        let writes = async { client.put("key", "value", None).await.unwrap().header().unwrap().revision() };
        ship_during(&etcd, &volume(), &pod, writes).await;
        for earlier in &VERSIONS[..place] {
            let words = format!("the backup is of etcd {}, and etcd {earlier} cannot", &version[..3]);
            both_refuse(&restoration(source(&volume(), None), earlier), &pod, &words).await;
        }
        for later in &VERSIONS[place + 1..] {
            let (mut copy, _) = restore_member(&restoration(source(&volume(), None), later), &pod).await;
            copy.resume(&[]).await;
            let mut copied = copy.client().await;
            assert_eq!(
                copied
                    .put("key", "new", Some(etcd_client::PutOptions::new().with_prev_key()))
                    .await
                    .unwrap()
                    .prev_key()
                    .unwrap()
                    .value(),
                b"value"
            );
        }
    }
}

#[tokio::test]
async fn data_with_authentication_is_restored_only_with_its_password() {
    for version in VERSIONS {
        let original = Member::start(version).await;
        let pod = Pod::new();
        let mut client = original.client().await;
        let etcd = original.target().await;
        client.user_add("root", "right", None).await.unwrap();
        client.user_grant_role("root", "root").await.unwrap();
        client.auth_enable().await.unwrap();
        let password = pod.mounts.credentials.join("password");
        std::fs::write(&password, "right").unwrap();
        save(&etcd, "first", &pod).await;
        let as_root = async |member: &Member| {
            Client::connect([member.address()], Some(ConnectOptions::new().with_user("root", "right"))).await.unwrap()
        };
        let writes =
            async { as_root(&original).await.put("key", "value", None).await.unwrap().header().unwrap().revision() };
        ship_during(&etcd, &volume(), &pod, writes).await;

        let latest = restoration(source(&volume(), None), version);
        let (mut copy, _) = restore_member(&latest, &pod).await;
        copy.resume(&[]).await;
        assert!(copy.client().await.get("key", None).await.is_err());
        assert_eq!(as_root(&copy).await.get("key", None).await.unwrap().kvs()[0].value(), b"value");
        std::fs::write(&password, "wrong").unwrap();
        both_refuse(&latest, &pod, "its root password is not this cluster's: set spec.auth").await;
        std::fs::remove_file(&password).unwrap();
        both_refuse(&latest, &pod, "the cluster has no password: set spec.auth").await;
    }
}
