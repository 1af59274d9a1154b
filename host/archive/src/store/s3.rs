//! Amazon S3, and the stores that speak its protocol.

use super::credentials::{Environment, Issued, Keys, Secret, fits_in_header};
use super::http::{Http, check_name, checked_url, retries};
use anyhow::{Result, ensure};
use object_store::StaticCredentialProvider;
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Setting};
use object_store::aws::{AwsCredential, AwsCredentialProvider, Checksum};
use quorate_api::location::S3;
use std::sync::Arc;

const KEY_ID: &str = "AWS_ACCESS_KEY_ID";
const SECRET_KEY: &str = "AWS_SECRET_ACCESS_KEY";
const SESSION_TOKEN: &str = "AWS_SESSION_TOKEN";
const DEFAULT_REGION: &str = "us-east-1";

pub fn open(s3: &S3, secret: &Secret) -> Result<AmazonS3> {
    let region = s3.region.as_deref().filter(|region| !region.is_empty()).unwrap_or(DEFAULT_REGION);
    check_name("s3.region", region)?;
    check_name("s3.bucket", &s3.bucket)?;
    let endpoint = checked_url("s3.endpoint", &s3.endpoint)?;
    let own_host = if s3.force_path_style { None } else { bucket_host(&endpoint, &s3.bucket) };
    let http = Http::new(&secret.certificates()?)?;
    let credentials = match Environment::if_allowed(s3.ambient_credentials) {
        Some(environment) if !has_access_key(secret)? => ambient(&environment, region, &http)?,
        _ => access_key(secret)?,
    };
    let mut builder = AmazonS3Builder::new()
        .with_virtual_hosted_style_request(own_host.is_some())
        .with_endpoint(own_host.unwrap_or(endpoint))
        .with_bucket_name(&s3.bucket)
        .with_region(region)
        .with_credentials(credentials)
        .with_http_connector(http)
        .with_retry(retries())
        // Not every store has it.
        .with_disable_bulk_delete(true);
    if s3.object_lock {
        builder = builder.with_checksum_algorithm(Checksum::SHA256);
    }
    if let Some(encryption) = &s3.server_side_encryption {
        builder = match &encryption.kms_key_id {
            Some(key) => builder.with_sse_kms_encryption(key),
            None => builder.with_config("aws_server_side_encryption".parse()?, "AES256"),
        };
    }
    Ok(builder.build()?)
}

/// None if the two make no host name, as with an IP address. The bucket then goes in the path.
fn bucket_host(endpoint: &str, bucket: &str) -> Option<String> {
    let suits_host = bucket.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '.' | '-'));
    let is_named = reqwest::Url::parse(endpoint).is_ok_and(|url| url.domain().is_some());
    if !suits_host || !is_named {
        return None;
    }
    checked_url("s3.bucket", &endpoint.replacen("://", &format!("://{bucket}."), 1)).ok()
}

/// Half of one counts, so that a mistake in a key's name does not lead to another identity.
fn has_access_key(keys: &impl Keys) -> Result<bool> {
    Ok(keys.get(KEY_ID)?.is_some() || keys.get(SECRET_KEY)?.is_some())
}

fn access_key(keys: &impl Keys) -> Result<AwsCredentialProvider> {
    let credential = AwsCredential {
        key_id: keys.require(KEY_ID)?,
        secret_key: keys.require(SECRET_KEY)?,
        token: keys.get(SESSION_TOKEN)?,
    };
    ensure!(is_usable(&credential), "{KEY_ID} or {SESSION_TOKEN} has a character that is not ASCII");
    Ok(Arc::new(StaticCredentialProvider::new(credential)))
}

/// The secret key is never sent, so it may be anything.
fn is_usable(credential: &AwsCredential) -> bool {
    fits_in_header(&credential.key_id) && credential.token.as_deref().is_none_or(fits_in_header)
}

/// In the order of Amazon's own clients. Each variable is read by name, so that no other has any effect.
fn ambient(environment: &Environment, region: &str, http: &Http) -> Result<AwsCredentialProvider> {
    if has_access_key(environment)? {
        return access_key(environment);
    }
    let (issuer, builder) = if environment.get("AWS_WEB_IDENTITY_TOKEN_FILE")?.is_some() {
        ("STS", web_identity(environment, region)?.with_http_connector(http.clone()))
    } else if let Some(url) = environment.get("AWS_CONTAINER_CREDENTIALS_FULL_URI")? {
        ("the Pod Identity agent", pod_identity(environment, &url)?.with_http_connector(Http::direct()?))
    } else {
        ("the instance metadata service", instance_metadata(environment)?.with_http_connector(Http::direct()?))
    };
    // object_store makes a provider only as part of a store.
    let provider = builder.with_bucket_name("unused").with_retry(retries()).build()?.credentials().clone();
    Ok(Arc::new(Issued { issuer, provider, is_usable }))
}

fn web_identity(environment: &Environment, region: &str) -> Result<AmazonS3Builder> {
    let (token_file, token) = environment.token_file("AWS_WEB_IDENTITY_TOKEN_FILE")?;
    ensure!(fits_in_header(token.trim()), "{token_file} holds no token");
    let sts = environment.get("AWS_ENDPOINT_URL_STS")?.unwrap_or_else(|| format!("https://sts.{region}.amazonaws.com"));
    let session = environment.get("AWS_ROLE_SESSION_NAME")?.unwrap_or_else(|| "quorate".into());
    Ok(AmazonS3Builder::new()
        .with_config(Setting::WebIdentityTokenFile, token_file)
        .with_config(Setting::RoleArn, environment.require("AWS_ROLE_ARN")?)
        .with_config(Setting::RoleSessionName, session)
        .with_config(Setting::StsEndpoint, checked_url("AWS_ENDPOINT_URL_STS", &sts)?))
}

fn pod_identity(environment: &Environment, url: &str) -> Result<AmazonS3Builder> {
    let (token_file, token) = environment.token_file("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE")?;
    ensure!(fits_in_header(&token), "{token_file} must hold a token and no line break");
    Ok(AmazonS3Builder::new()
        .with_config(Setting::ContainerCredentialsFullUri, checked_url("AWS_CONTAINER_CREDENTIALS_FULL_URI", url)?)
        .with_config(Setting::ContainerAuthorizationTokenFile, token_file))
}

fn instance_metadata(environment: &Environment) -> Result<AmazonS3Builder> {
    let is_disabled =
        environment.get("AWS_EC2_METADATA_DISABLED")?.is_some_and(|value| value.eq_ignore_ascii_case("true"));
    ensure!(!is_disabled, "the environment has no credentials: set {KEY_ID} and {SECRET_KEY}");
    let variable = "AWS_EC2_METADATA_SERVICE_ENDPOINT";
    Ok(match environment.get(variable)? {
        Some(url) => AmazonS3Builder::new().with_metadata_endpoint(checked_url(variable, &url)?),
        None => AmazonS3Builder::new(),
    })
}
