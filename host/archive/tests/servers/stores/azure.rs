//! Azure Blob Storage, against Azurite. It is slow to start, so each test goes through several cases.

use super::azurite::{Azurite, account_key, bearer_token};
use super::child::round_trip;
use super::stand_in::StandIn;
use super::{LARGE, failure, keeps_files, names, noise, open, upload};
use crate::support::contains;
use axum::http::StatusCode;
use quorate_archive::store::Store;
use serde_json::json;

const ACCOUNT_KEY: &str = "AZURE_STORAGE_ACCOUNT_KEY";
const SAS_TOKEN: &str = "AZURE_STORAGE_SAS_TOKEN";

#[tokio::test]
async fn a_container_keeps_files_with_an_account_key_and_a_missing_one_is_an_error() {
    let azurite = Azurite::start().await;
    let pod = azurite.pod_with(&[(ACCOUNT_KEY, &format!("{}\n", account_key()))]);
    keeps_files(&open(&azurite.location(json!({"key": "é ü+?#&=/demo"})), &pod)).await;

    let store = open(&azurite.location(json!({"container": "absent"})), &pod);
    let refusals = [
        failure(store.list_top().await),
        failure(names(&store, "log").await),
        failure(store.size("file").await),
        failure(store.put("file", "x".into()).await),
    ];
    for refusal in refusals {
        contains(&refusal, "there is no such file or bucket (ContainerNotFound)");
    }

    let location = azurite.location(json!({}));
    let wrong_key = open(&location, &azurite.pod_with(&[(ACCOUNT_KEY, "d3Jvbmc=")]));
    contains(&failure(wrong_key.list_top().await), "access is denied: check the credentials");
    let refusal = |secret| failure(Store::open(&location, &azurite.pod_with(secret).mounts));
    assert_eq!(refusal(&[]), format!("the Secret azure has no key {ACCOUNT_KEY} or {SAS_TOKEN}"));
    assert_eq!(refusal(&[(ACCOUNT_KEY, "s3cret!")]), format!("{ACCOUNT_KEY} is not base64"));
    assert_eq!(refusal(&[(SAS_TOKEN, "s3cret")]), format!("{SAS_TOKEN} is not such as sv=…&sig=…"));
    for field in ["account", "container", "endpoint"] {
        let opened = Store::open(&azurite.location(json!({field: "a\nb"})), &pod.mounts);
        contains(&failure(opened), &format!("azure.{field}"));
    }
}

#[tokio::test]
async fn a_sas_token_gives_what_it_permits_and_is_in_no_error() {
    let mut azurite = Azurite::start().await;
    let location = azurite.location(json!({}));
    let permitted = |letters| open(&location, &azurite.pod_with(&[(SAS_TOKEN, &azurite.sas_token(letters))]));
    keeps_files(&permitted("rwdl")).await;

    let writer = permitted("w");
    writer.put("small", "x".into()).await.unwrap();
    upload(&writer, "large", &noise(LARGE)).await.unwrap();
    let denied = "access is denied: check the credentials";
    let code = "(AuthorizationPermissionMismatch)";
    assert_eq!(failure(writer.list_top().await), format!("list az://backups/demo: {denied} {code}"));
    assert_eq!(failure(writer.get("small").await), format!("read az://backups/demo/small: {denied} {code}"));
    assert_eq!(failure(writer.delete("small").await), format!("delete az://backups/demo/small: {denied}"));

    azurite.process = None;
    let dead = "the store cannot be reached: Connection refused (os error 111)";
    assert_eq!(failure(writer.list_top().await), format!("list az://backups/demo: {dead}"));
}

#[tokio::test]
async fn the_environment_gives_an_identity_only_if_asked_and_nothing_else_ever() {
    let azurite = Azurite::start().await;
    let pod = azurite.pod_with(&[]);
    let expiry = (jiff::Timestamp::now().as_second() + 3600).to_string();
    let issued = json!({"access_token": bearer_token(), "expires_in": 3600, "expires_on": expiry}).to_string();
    let issuer = StandIn::answering(move |request| {
        let is_workload = request.line == "POST /tenant/oauth2/v2.0/token" && request.body.contains("=pod-token&");
        let is_node =
            request.line.starts_with("GET /metadata/identity/oauth2/token?") && request.has("metadata", "true");
        let names_client = format!("{}{}", request.line, request.body).contains("client_id=backups");
        ((is_workload || is_node) && names_client).then(|| issued.clone()).ok_or(StatusCode::UNAUTHORIZED)
    })
    .await;
    let elsewhere = StandIn::answering(|_| StatusCode::NOT_FOUND).await;
    let token_file = pod.mounts.scratch.join("token");
    std::fs::write(&token_file, "pod-token").unwrap();
    let key = account_key();
    let authority = format!("{}/", issuer.url);
    let workload = [
        ("AZURE_FEDERATED_TOKEN_FILE", token_file.to_str().unwrap()),
        ("AZURE_TENANT_ID", "tenant"),
        ("AZURE_AUTHORITY_HOST", &authority),
    ];
    let node = [("AZURE_POD_IDENTITY_AUTHORITY_HOST", issuer.url.as_str())];
    let always = [
        ("AZURE_CLIENT_ID", "backups"),
        ("AZURE_STORAGE_ENDPOINT", &elsewhere.url),
        ("AZURE_MSI_ENDPOINT", &elsewhere.url),
        ("AZURE_STORAGE_ACCOUNT_NAME", "other"),
        ("AZURE_CONTAINER_NAME", "other"),
    ];
    let ambient = azurite.location(json!({"ambientCredentials": true}));
    for (identity, exchanges) in [(workload.as_slice(), 1), (&node, 1), (&[(ACCOUNT_KEY, key.as_str())], 0)] {
        let variables = [identity, &always].concat();
        let refusal = round_trip(&azurite.location(json!({})), &pod, &variables).await.unwrap_err();
        contains(&refusal, "the Secret azure has no key");
        assert_eq!(issuer.requests(), [""; 0]);
        round_trip(&ambient, &pod, &variables).await.unwrap();
        assert_eq!(issuer.requests().len(), exchanges);
    }
    assert_eq!(elsewhere.requests(), [""; 0]);

    let stranger = [workload.as_slice(), &[("AZURE_CLIENT_ID", "other")]].concat();
    let refusal = round_trip(&ambient, &pod, &stranger).await.unwrap_err();
    contains(&refusal, "Microsoft Entra ID gave no credentials: the answer was 401 Unauthorized");
}
