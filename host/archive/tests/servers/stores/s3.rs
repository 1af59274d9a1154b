//! S3 with a Secret, against MinIO.

use super::child::{self, Job};
use super::minio::{ACCESS_KEY, pod_with_access_key};
use super::{LARGE, failure, keeps_files, names, noise, open, pod_with, s3_at, upload};
use crate::support::{Minio, S3_PASSWORD, S3_USER, contains};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

#[tokio::test]
async fn a_bucket_at_an_ip_address_keeps_files_under_any_key() {
    let minio = Minio::start().await;
    let user = format!(" {S3_USER}\n");
    let password = format!("{S3_PASSWORD}\r\n");
    let pod =
        pod_with(&[("AWS_ACCESS_KEY_ID", &user), ("AWS_SECRET_ACCESS_KEY", &password), ("AWS_SESSION_TOKEN", "\n")]);
    keeps_files(&open(&s3_at(&minio.plain_url(), json!({"key": "/é ü+%2F?#&=/demo/"})), &pod)).await;
    let uploads = minio.ask("backups?uploads=", &[]);
    assert!(!uploads.contains("<Upload>"), "an aborted upload left parts: {uploads}");

    let (folders, _) = open(&s3_at(&minio.plain_url(), json!({"key": ""})), &pod).list_top().await.unwrap();
    assert_eq!(folders, ["é ü+%2F?#&="]);
}

#[tokio::test]
async fn a_wrong_bucket_region_or_key_is_an_error_with_the_stores_code() {
    let mut minio = Minio::new();
    minio.resume(&[("MINIO_SITE_REGION", "eu-west-1")]).await;
    let wrong_password = [("AWS_ACCESS_KEY_ID", S3_USER), ("AWS_SECRET_ACCESS_KEY", "wrong")];
    let cases = [
        (
            json!({"region": "eu-west-1", "bucket": "absent"}),
            ACCESS_KEY,
            "there is no such file or bucket (NoSuchBucket)",
        ),
        (
            json!({"region": "us-west-2"}),
            ACCESS_KEY,
            "the bucket is in the region eu-west-1: check region and endpoint (AuthorizationHeaderMalformed)",
        ),
        (
            json!({"region": "eu-west-1"}),
            wrong_password,
            "access is denied: check the credentials (SignatureDoesNotMatch)",
        ),
    ];
    for (changes, secret, why) in cases {
        let store = open(&s3_at(&minio.plain_url(), changes), &pod_with(&secret));
        let expected = |verb: &str, path: &str| format!("{verb} {}: {why}", store.uri(path));
        assert_eq!(failure(store.list_top().await), expected("list", ""));
        assert_eq!(failure(names(&store, "log").await), expected("list", "log"));
        assert_eq!(failure(store.size("file").await), expected("find", "file"));
        assert_eq!(failure(store.get("file").await), expected("read", "file"));
        assert_eq!(failure(store.put("file", "x".into()).await), expected("write", "file"));
        assert_eq!(failure(store.upload("file").await), expected("write", "file"));
        assert_eq!(failure(store.delete("file").await), expected("delete", "file"));
    }
    let store = open(&s3_at(&minio.plain_url(), json!({"region": "eu-west-1"})), &pod_with_access_key());
    store.put("file", "x".into()).await.unwrap();
}

#[tokio::test]
async fn the_store_encrypts_with_its_own_key_or_the_one_named() {
    let mut minio = Minio::new();
    minio.resume(&[("MINIO_KMS_SECRET_KEY", &format!("vault:{}", BASE64_STANDARD.encode([7; 32])))]).await;
    let pod = pod_with_access_key();
    let encrypting = |key: &str, encryption| {
        open(&s3_at(&minio.plain_url(), json!({"key": key, "serverSideEncryption": encryption})), &pod)
    };
    for (key, encryption, method) in [("own", json!({}), "AES256"), ("named", json!({"kmsKeyID": "vault"}), "aws:kms")]
    {
        keeps_files(&encrypting(key, encryption)).await;
        for file in ["top", "b/large"] {
            let headers = minio.ask(&format!("backups/{key}/{file}"), &["--head"]);
            contains(&headers, &format!("X-Amz-Server-Side-Encryption: {method}"));
        }
    }
    let store = encrypting("unknown", json!({"kmsKeyID": "absent"}));
    contains(&failure(store.put("file", "x".into()).await), "the answer was 404 Not Found (kms:KeyNotFound)");
}

#[tokio::test]
async fn a_bucket_with_object_lock_takes_files_and_keeps_those_deleted() {
    let minio = Minio::start().await;
    minio.ask("locked", &["-XPUT", "-H", "x-amz-bucket-object-lock-enabled: true"]);
    let retention = "<ObjectLockConfiguration><ObjectLockEnabled>Enabled</ObjectLockEnabled><Rule><DefaultRetention>\
        <Mode>COMPLIANCE</Mode><Days>1</Days></DefaultRetention></Rule></ObjectLockConfiguration>";
    minio.ask("locked?object-lock=", &["-XPUT", "-d", retention]);
    let location = s3_at(&minio.plain_url(), json!({"bucket": "locked", "objectLock": true}));
    keeps_files(&open(&location, &pod_with_access_key())).await;
    // Amazon refuses a file without a checksum here. MinIO does not, but it shows what it was sent.
    for file in ["top", "b/large"] {
        let headers = minio.ask(&format!("locked/demo/{file}"), &["--head", "-H", "x-amz-checksum-mode: ENABLED"]);
        contains(&headers.to_lowercase(), "x-amz-object-lock-mode: compliance");
        contains(&headers.to_lowercase(), "x-amz-checksum-sha256: ");
    }
    contains(&minio.ask("locked?versions=", &[]), "<Version><Key>demo/a/log/1</Key>");
}

#[tokio::test]
async fn each_operation_needs_only_its_own_permission() {
    let minio = Minio::start().await;
    let location = s3_at(&minio.plain_url(), json!({}));
    let allowed_to = async |action| open(&location, &pod_with(&minio.session(&[action]).await.keys()));

    let writer = allowed_to("s3:PutObject").await;
    writer.put("small", "x".into()).await.unwrap();
    upload(&writer, "large", &noise(LARGE)).await.unwrap();
    let refusals =
        [failure(writer.list_top().await), failure(writer.size("small").await), failure(writer.delete("small").await)];
    for refusal in refusals {
        contains(&refusal, "access is denied: check the credentials (AccessDenied)");
    }
    let reader = allowed_to("s3:GetObject").await;
    assert_eq!(reader.size("large").await.unwrap(), Some(LARGE as u64));
    assert_eq!(reader.get("small").await.unwrap(), "x");
    allowed_to("s3:DeleteObject").await.delete("small").await.unwrap();
    assert_eq!(names(&allowed_to("s3:ListBucket").await, "").await.unwrap(), ["large"]);
}

#[tokio::test]
async fn a_private_ca_is_trusted_only_if_the_secret_has_it() {
    let (minio, authority) = Minio::start_with_tls().await;
    let location = s3_at(&format!("https://{}", minio.address), json!({}));
    let pod = pod_with_access_key();
    let refusal = failure(open(&location, &pod).list_top().await);
    contains(&refusal, "UnknownIssuer: put the certificate of its CA in the Secret, as ca.crt");
    std::fs::write(pod.mounts.store.join("ca.crt"), authority).unwrap();
    open(&location, &pod).put("file", "x".into()).await.unwrap();
}

#[tokio::test]
async fn an_upload_that_lost_a_part_leaves_no_file_though_the_store_is_back() {
    let mut minio = Minio::start().await;
    let store = open(&s3_at(&minio.plain_url(), json!({})), &pod_with_access_key());
    let mut upload = store.upload("file").await.unwrap();
    minio.process = None;
    contains(&failure(upload.write(&noise(LARGE)).await), "the store cannot be reached: Connection refused");
    minio.resume(&[]).await;
    assert_eq!(failure(upload.finish().await), "write s3://backups/demo/file: a part of it was not stored");
    assert_eq!(store.size("file").await.unwrap(), None);
    assert!(!minio.ask("backups?uploads=", &[]).contains("<Upload>"));
}

#[tokio::test]
async fn a_large_upload_holds_two_parts_in_memory() {
    let minio = Minio::start().await;
    let location = s3_at(&minio.plain_url(), json!({}));
    let pod = pod_with_access_key();
    let growth = child::run(Job::Upload { mebibytes: 80 }, &location, &pod, &[]).await.unwrap();
    assert!(growth.parse::<u64>().unwrap() <= 20, "it took {growth} MiB");
    assert_eq!(open(&location, &pod).size("file").await.unwrap(), Some(80 << 20));
}
