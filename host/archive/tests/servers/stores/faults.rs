//! Settings that make no sense, and stand-ins for stores that behave as MinIO does not.

use super::minio::{ACCESS_KEY, pod_with_access_key};
use super::stand_in::{StandIn, listen};
use super::{failure, names, open, pod_with, s3_at};
use crate::support::contains;
use axum::http::StatusCode;
use quorate_archive::store::Store;
use serde_json::json;
use std::sync::{Arc, atomic::AtomicBool, atomic::Ordering::Relaxed};

#[tokio::test]
async fn odd_characters_are_refused_by_name_and_cause_no_panic() {
    let server = StandIn::answering(|_| StatusCode::FORBIDDEN).await;
    let write = async |changes, secret: &[(&str, &str)]| {
        let store = Store::open(&s3_at(&server.url, changes), &pod_with(secret).mounts)?;
        store.put("file", "x".into()).await
    };
    let long = "a".repeat(70_000);
    for odd in ["a b", "a\nb", "é", "a/b", "a?b", "a#b", "a@b", "[", "%", "..", &long] {
        for field in ["bucket", "region"] {
            contains(&failure(write(json!({field: odd}), &ACCESS_KEY).await), &format!("s3.{field}"));
        }
    }
    for key in ["a//b", "a/../b", "a\nb", "\0"] {
        contains(&failure(write(json!({"key": key}), &ACCESS_KEY).await), "is not a path");
    }
    contains(&failure(write(json!({"key": long}), &ACCESS_KEY).await), "choose a shorter key");
    let with_password = server.url.replace("://", "://user:s3cret@");
    for endpoint in ["", "http://", "http://[::1", "http://127.0.0.1:99999", "ftp://127.0.0.1", &with_password] {
        let refusal = failure(write(json!({"endpoint": endpoint}), &ACCESS_KEY).await);
        assert_eq!(refusal, "s3.endpoint is not a URL such as https://host:port, with no user and no query");
    }
    for key in ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"] {
        let refusal = failure(write(json!({}), &[ACCESS_KEY[0], ACCESS_KEY[1], (key, "s3\ncret")]).await);
        assert_eq!(refusal, format!("{key} has a line break or control character within it, or is too long"));
    }
    for key in ["AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN"] {
        contains(&failure(write(json!({}), &[ACCESS_KEY[0], ACCESS_KEY[1], (key, "é")]).await), "not ASCII");
    }
    let encryption = json!({"serverSideEncryption": {"kmsKeyID": "a\nb"}});
    contains(&failure(write(encryption, &ACCESS_KEY).await), "kms-key-id");
    assert_eq!(server.requests(), [""; 0]);

    // These are for the store to judge.
    let secret = [("AWS_ACCESS_KEY_ID", "a \"/,"), ("AWS_SECRET_ACCESS_KEY", "é"), ("AWS_SESSION_TOKEN", "a b")];
    contains(&failure(write(json!({"bucket": "Tenant:old_name"}), &secret).await), "access is denied");
    assert_eq!(server.requests(), ["PUT /Tenant:old_name/demo/file"]);
}

#[tokio::test]
async fn only_the_code_of_an_answer_is_passed_on() {
    let cases = [
        ("<Error><Code>InvalidArgument</Code><Token-0>s3cret</Token-0></Error>", " (InvalidArgument)"),
        ("<Error><Code>the key s3cret is wrong</Code></Error>", ""),
        ("the key s3cret is wrong", ""),
    ];
    for (body, code) in cases {
        let server = StandIn::answering(move |_| (StatusCode::BAD_REQUEST, body)).await;
        let refusal = failure(open(&s3_at(&server.url, json!({})), &pod_with_access_key()).get("file").await);
        assert_eq!(refusal, format!("read s3://backups/demo/file: the answer was 400 Bad Request{code}"));
    }
}

#[tokio::test]
async fn a_web_server_is_not_taken_for_an_empty_bucket() {
    for (status, why) in [(StatusCode::OK, "is not a list of files"), (StatusCode::NOT_FOUND, "was 404 Not Found")] {
        let server = StandIn::answering(move |_| (status, "<html><body>Welcome</body></html>")).await;
        let store = open(&s3_at(&server.url, json!({})), &pod_with_access_key());
        contains(&failure(store.list_top().await), why);
        contains(&failure(names(&store, "log").await), why);
        if status == StatusCode::NOT_FOUND {
            contains(&failure(store.size("file").await), why);
        }
    }
}

#[tokio::test]
async fn a_redirect_is_not_followed_and_gives_the_buckets_region() {
    let elsewhere = StandIn::answering(|_| StatusCode::NOT_FOUND).await;
    let headers = [("location", elsewhere.url.clone()), ("x-amz-bucket-region", "eu-west-1".into())];
    let body = "<Error><Code>PermanentRedirect</Code></Error>";
    let server = StandIn::answering(move |_| (StatusCode::MOVED_PERMANENTLY, headers.clone(), body)).await;
    let refusal = failure(open(&s3_at(&server.url, json!({})), &pod_with_access_key()).size("file").await);
    contains(&refusal, "the bucket is in the region eu-west-1: check region and endpoint (PermanentRedirect)");
    assert_eq!(elsewhere.requests(), [""; 0]);
}

#[tokio::test]
async fn a_delete_is_a_single_one_and_is_tried_again_if_the_store_is_busy() {
    let is_busy = Arc::new(AtomicBool::new(true));
    let server = StandIn::answering(move |_| {
        if is_busy.swap(false, Relaxed) { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::NO_CONTENT }
    })
    .await;
    open(&s3_at(&server.url, json!({})), &pod_with_access_key()).delete("file").await.unwrap();
    assert_eq!(server.requests(), ["DELETE /backups/demo/file"; 2]);
}

#[tokio::test]
async fn a_delete_is_tried_again_if_its_connection_is_reset() {
    let (listener, url) = listen().await;
    tokio::spawn(async move {
        // Closing it with the request unread resets it.
        listener.accept().await?.0.peek(&mut [0]).await?;
        axum::serve(listener, axum::Router::new().fallback(async || StatusCode::NO_CONTENT)).await
    });
    open(&s3_at(&url, json!({})), &pod_with_access_key()).delete("file").await.unwrap();
}

#[tokio::test]
async fn a_store_that_says_nothing_is_given_up_after_one_try() {
    // The kernel accepts connections for it.
    let (listener, url) = listen().await;
    let store = open(&s3_at(&url, json!({})), &pod_with_access_key());
    let (listed, written) = tokio::join!(store.list_top(), store.put("file", vec![0; 200_000].into()));
    assert_eq!(failure(listed), "list s3://backups/demo: the store cannot be reached: it did not answer in time");
    contains(&failure(written), "the store cannot be reached: it did not answer in time");
    assert_eq!(listener.into_std().unwrap().incoming().map_while(Result::ok).count(), 2);
}
