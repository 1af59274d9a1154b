//! MinIO behind a stand-in for a forward proxy.

use super::child::{self, Job, round_trip};
use super::minio::pod_with_access_key;
use super::{s3_at, stand_in::StandIn};
use crate::support::{Minio, contains};
use serde_json::json;

#[tokio::test]
async fn https_proxy_is_used_unless_no_proxy_names_the_store() {
    let (minio, authority) = Minio::start_with_tls().await;
    let location = s3_at(&format!("https://{}", minio.address), json!({}));
    let pod = pod_with_access_key();
    std::fs::write(pod.mounts.store.join("ca.crt"), authority).unwrap();
    let proxy = StandIn::proxy_to(&minio.address).await;
    round_trip(&location, &pod, &[("HTTPS_PROXY", &proxy.url)]).await.unwrap();
    assert_eq!(proxy.requests()[0], format!("CONNECT {}", minio.address));

    round_trip(&location, &pod, &[("HTTPS_PROXY", &proxy.url), ("NO_PROXY", ".svc,127.0.0.0/8")]).await.unwrap();
    assert_eq!(proxy.requests(), [""; 0]);
}

/// Through a proxy, no name is looked up.
#[tokio::test]
async fn http_proxy_is_used_and_the_bucket_goes_in_the_host_unless_path_style_is_forced() {
    let mut minio = Minio::new();
    minio.resume(&[("MINIO_DOMAIN", "s3.localhost")]).await;
    let proxy = StandIn::proxy_to(&minio.address).await;
    for (is_forced, bucket_url) in [(false, "backups.s3.localhost:9000"), (true, "s3.localhost:9000/backups")] {
        let location = s3_at("http://s3.localhost:9000/", json!({"forcePathStyle": is_forced}));
        round_trip(&location, &pod_with_access_key(), &[("HTTP_PROXY", &proxy.url)]).await.unwrap();
        assert_eq!(proxy.requests()[0], format!("PUT http://{bucket_url}/demo/file"));
    }

    // Under a name that it does not know, MinIO answers with its list of buckets.
    let location = s3_at("http://other.localhost:9000", json!({}));
    let listed = child::run(Job::ListTop, &location, &pod_with_access_key(), &[("HTTP_PROXY", &proxy.url)]).await;
    contains(&listed.unwrap_err(), "the answer is not a list of files: check endpoint and forcePathStyle");
}
