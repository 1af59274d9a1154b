//! S3 with ambientCredentials, and without. MinIO issues and checks every credential, and stand-ins hand them out.

use super::child::round_trip;
use super::minio::{ACCESS_KEY, Session, pod_with_access_key};
use super::openssl::{base64url, digest, openssl, token_to_sign};
use super::stand_in::StandIn;
use super::{ambient, pod_with, s3_at};
use crate::support::{Minio, Pod, contains};
use axum::http::StatusCode;
use serde_json::json;

const METADATA: &str = "AWS_EC2_METADATA_SERVICE_ENDPOINT";

fn pod_without_secret() -> Pod {
    let pod = Pod::new();
    std::fs::remove_dir(&pod.mounts.store).unwrap();
    pod
}

/// Gives its path.
fn token_file(pod: &Pod, token: &str) -> String {
    let path = pod.mounts.scratch.join("token");
    std::fs::write(&path, token).unwrap();
    path.to_str().unwrap().into()
}

fn issued(session: &Session) -> String {
    let expiry = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(1);
    let Session { key_id, secret_key, token } = session;
    json!({"AccessKeyId": key_id, "SecretAccessKey": secret_key, "Token": token, "Expiration": expiry}).to_string()
}

/// As IMDSv2, it answers only with the token that it gave.
async fn instance_metadata(credentials: String) -> StandIn {
    StandIn::answering(move |request| match request.line.as_str() {
        "PUT /latest/api/token" => Ok("imds-token".to_owned()),
        _ if !request.has("x-aws-ec2-metadata-token", "imds-token") => Err(StatusCode::UNAUTHORIZED),
        "GET /latest/meta-data/iam/security-credentials/" => Ok("node".into()),
        "GET /latest/meta-data/iam/security-credentials/node" => Ok(credentials.clone()),
        _ => Err(StatusCode::NOT_FOUND),
    })
    .await
}

#[tokio::test]
async fn the_environment_gives_credentials_only_if_asked_and_nothing_else_ever() {
    let minio = Minio::start().await;
    let session = minio.session(&["s3:*"]).await;
    let metadata = instance_metadata(issued(&session)).await;
    let elsewhere = StandIn::answering(|_| StatusCode::NOT_FOUND).await;
    let mut variables =
        vec![(METADATA, metadata.url.as_str()), ("AWS_BUCKET", "other"), ("AWS_SKIP_SIGNATURE", "true")];
    let urls = ["AWS_ENDPOINT", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_PROXY_URL", "AWS_METADATA_ENDPOINT"];
    variables.extend(urls.map(|variable| (variable, elsewhere.url.as_str())));
    let with_keys = [variables.as_slice(), &session.keys()].concat();

    let with_secret = s3_at(&minio.plain_url(), json!({}));
    let with_nothing = s3_at(&minio.plain_url(), json!({"credentialsSecretRef": null}));
    for variables in [&variables, &with_keys] {
        let refusal = round_trip(&with_secret, &Pod::new(), variables).await.unwrap_err();
        assert_eq!(refusal, "the Secret s3 has no key AWS_ACCESS_KEY_ID");
        let refusal = round_trip(&with_nothing, &pod_without_secret(), variables).await.unwrap_err();
        assert_eq!(refusal, "there are no credentials: give credentialsSecretRef, or set ambientCredentials");
        round_trip(&with_secret, &pod_with_access_key(), variables).await.unwrap();
    }
    round_trip(&s3_at(&minio.plain_url(), ambient()), &pod_without_secret(), &with_keys).await.unwrap();

    // With both, the Secret's key comes first, and half of one is a mistake.
    let with_both = s3_at(&minio.plain_url(), json!({"ambientCredentials": true}));
    round_trip(&with_both, &pod_with_access_key(), &variables).await.unwrap();
    let refusal = round_trip(&with_both, &pod_with(&ACCESS_KEY[..1]), &variables).await.unwrap_err();
    assert_eq!(refusal, "the Secret s3 has no key AWS_SECRET_ACCESS_KEY");
    assert_eq!(metadata.requests(), [""; 0]);

    round_trip(&with_both, &Pod::new(), &variables).await.unwrap();
    assert_eq!(metadata.requests().len(), 3);
    assert_eq!(elsewhere.requests(), [""; 0]);
}

#[tokio::test]
async fn the_nodes_services_give_credentials_and_are_never_asked_through_a_proxy() {
    let minio = Minio::start().await;
    let credentials = issued(&minio.session(&["s3:*"]).await);
    let metadata = instance_metadata(credentials.clone()).await;
    let agent = StandIn::answering(move |request| {
        request.has("authorization", "pod-token").then(|| credentials.clone()).ok_or(StatusCode::FORBIDDEN)
    })
    .await;
    // What went to it would reach MinIO, which gives no credentials in this way.
    let proxy = StandIn::proxy_to(&minio.address).await;
    let location = s3_at(&minio.plain_url(), ambient());
    let pod = pod_without_secret();
    round_trip(&location, &pod, &[(METADATA, &metadata.url), ("HTTP_PROXY", &proxy.url)]).await.unwrap();

    let with_pod_token = async |token| {
        let variables = [
            ("AWS_CONTAINER_CREDENTIALS_FULL_URI", agent.url.as_str()),
            ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", &token_file(&pod, token)),
            ("HTTP_PROXY", &proxy.url),
        ];
        round_trip(&location, &pod, &variables).await
    };
    with_pod_token("pod-token").await.unwrap();
    let refusal = with_pod_token("other").await.unwrap_err();
    contains(&refusal, "the Pod Identity agent gave no credentials: the answer was 403 Forbidden");
    contains(&with_pod_token("pod-token\n").await.unwrap_err(), "must hold a token and no line break");
}

#[tokio::test]
async fn a_metadata_service_that_gives_nothing_usable_is_named_and_not_quoted() {
    let store = StandIn::answering(|_| StatusCode::OK).await;
    let location = s3_at(&store.url, ambient());
    let pod = pod_without_secret();
    let broken = Session { key_id: "a\nb".into(), secret_key: "s3cret".into(), token: "s3cret".into() };
    for answer in [issued(&broken), json!("s3cret").to_string()] {
        let metadata = instance_metadata(answer).await;
        let refusal = round_trip(&location, &pod, &[(METADATA, &metadata.url)]).await.unwrap_err();
        contains(&refusal, "the instance metadata service gave no credentials: its answer holds none");
        assert!(!refusal.contains("s3cret"), "{refusal}");
    }
    let refusal = round_trip(&location, &pod, &[("AWS_EC2_METADATA_DISABLED", "true")]).await.unwrap_err();
    contains(&refusal, "the environment has no credentials");
    assert_eq!(store.requests(), [""; 0]);
}

// MinIO asks the stand-ins while this thread waits for curl.
#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_service_accounts_token_is_exchanged_for_a_role() {
    let pod = pod_without_secret();
    let folder = &pod.mounts.scratch;
    openssl(folder, "genrsa -out issuer.key 2048");
    let modulus = String::from_utf8(openssl(folder, "rsa -in issuer.key -noout -modulus")).unwrap();
    let modulus = base64url(hex::decode(modulus.trim().trim_start_matches("Modulus=")).unwrap());
    let keys = json!({"keys": [{"kty": "RSA", "alg": "RS256", "kid": "only", "n": modulus, "e": "AQAB"}]});
    let keys = StandIn::answering(move |_| keys.to_string()).await;
    let issuer = StandIn::answering(move |_| json!({"jwks_uri": keys.url}).to_string()).await;
    let mut minio = Minio::new();
    let openid = [
        ("MINIO_IDENTITY_OPENID_CONFIG_URL", issuer.url.as_str()),
        ("MINIO_IDENTITY_OPENID_CLIENT_ID", "sts"),
        ("MINIO_IDENTITY_OPENID_ROLE_POLICY", "readwrite"),
    ];
    minio.resume(&openid).await;
    minio.wait_for_sts().await;

    // MinIO names the role for the client.
    let role = format!("arn:minio:iam:::role/{}", base64url(digest(folder, "-sha1", "sts")));
    let with_audience = async |audience| {
        let unsigned = token_to_sign(&issuer.url, audience);
        let token = format!("{unsigned}.{}", base64url(digest(folder, "-sha256 -sign issuer.key", &unsigned)));
        let variables = [
            ("AWS_ROLE_ARN", role.as_str()),
            ("AWS_WEB_IDENTITY_TOKEN_FILE", &token_file(&pod, &token)),
            ("AWS_ENDPOINT_URL_STS", &minio.plain_url()),
        ];
        round_trip(&s3_at(&minio.plain_url(), ambient()), &pod, &variables).await
    };
    with_audience("sts").await.unwrap();
    assert_eq!(
        with_audience("other").await.unwrap_err(),
        "write s3://backups/demo/file: STS gave no credentials: the answer was 400 Bad Request (InvalidParameterValue)"
    );
}
