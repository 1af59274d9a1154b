//! Azure Blob Storage.

use super::credentials::{Environment, Issued, Keys, Secret, fits_in_header};
use super::http::{Http, check_name, checked_url, retries};
use anyhow::{Result, anyhow, bail};
use object_store::StaticCredentialProvider;
use object_store::azure::{AzureAccessKey, AzureCredential, AzureCredentialProvider};
use object_store::azure::{MicrosoftAzure, MicrosoftAzureBuilder, authority_hosts, split_sas};
use quorate_api::location::Azure;
use std::sync::Arc;

const ACCOUNT_KEY: &str = "AZURE_STORAGE_ACCOUNT_KEY";
const SAS_TOKEN: &str = "AZURE_STORAGE_SAS_TOKEN";

pub fn open(azure: &Azure, secret: &Secret) -> Result<MicrosoftAzure> {
    check_name("azure.account", &azure.account)?;
    check_name("azure.container", &azure.container)?;
    let usual_endpoint = format!("https://{}.blob.core.windows.net", azure.account);
    let endpoint = checked_url("azure.endpoint", azure.endpoint.as_ref().unwrap_or(&usual_endpoint))?;
    let http = Http::new(&secret.certificates()?)?;
    let credentials = match (key_or_token(secret)?, Environment::if_allowed(azure.ambient_credentials)) {
        (Some(credentials), _) => credentials,
        (None, Some(environment)) => ambient(&environment, &http)?,
        (None, None) => bail!(secret.lacks(&format!("{ACCOUNT_KEY} or {SAS_TOKEN}"))),
    };
    let builder = MicrosoftAzureBuilder::new()
        .with_endpoint(endpoint)
        .with_account(&azure.account)
        .with_container_name(&azure.container)
        .with_credentials(credentials)
        .with_http_connector(http)
        .with_retry(retries());
    Ok(builder.build()?)
}

/// The parsers' own complaints would quote a part of it.
fn key_or_token(keys: &impl Keys) -> Result<Option<AzureCredentialProvider>> {
    let credential = if let Some(key) = keys.get(ACCOUNT_KEY)? {
        AzureCredential::AccessKey(AzureAccessKey::try_new(&key).map_err(|_| anyhow!("{ACCOUNT_KEY} is not base64"))?)
    } else if let Some(token) = keys.get(SAS_TOKEN)? {
        AzureCredential::SASToken(split_sas(&token).map_err(|_| anyhow!("{SAS_TOKEN} is not such as sv=…&sig=…"))?)
    } else {
        return Ok(None);
    };
    Ok(Some(Arc::new(StaticCredentialProvider::new(credential))))
}

/// Each variable is read by name, so that no other has any effect.
fn ambient(environment: &Environment, http: &Http) -> Result<AzureCredentialProvider> {
    if let Some(credentials) = key_or_token(environment)? {
        return Ok(credentials);
    }
    let (issuer, builder) = if environment.get("AZURE_FEDERATED_TOKEN_FILE")?.is_some() {
        ("Microsoft Entra ID", workload_identity(environment)?.with_http_connector(http.clone()))
    } else {
        ("the instance metadata service", managed_identity(environment)?.with_http_connector(Http::direct()?))
    };
    // object_store makes a provider only as part of a store.
    let store = builder.with_account("unused").with_container_name("unused").with_retry(retries()).build()?;
    let is_usable =
        |issued: &AzureCredential| matches!(issued, AzureCredential::BearerToken(token) if fits_in_header(token));
    Ok(Arc::new(Issued { issuer, provider: store.credentials().clone(), is_usable }))
}

fn workload_identity(environment: &Environment) -> Result<MicrosoftAzureBuilder> {
    let (token_file, _) = environment.token_file("AZURE_FEDERATED_TOKEN_FILE")?;
    let tenant = environment.require("AZURE_TENANT_ID")?;
    check_name("AZURE_TENANT_ID", &tenant)?;
    let authority = environment.get("AZURE_AUTHORITY_HOST")?;
    let authority = authority.as_deref().unwrap_or(authority_hosts::AZURE_PUBLIC_CLOUD);
    Ok(MicrosoftAzureBuilder::new()
        .with_federated_token_file(token_file)
        .with_client_id(environment.require("AZURE_CLIENT_ID")?)
        .with_tenant_id(tenant)
        .with_authority_host(checked_url("AZURE_AUTHORITY_HOST", authority)?))
}

fn managed_identity(environment: &Environment) -> Result<MicrosoftAzureBuilder> {
    let mut builder = MicrosoftAzureBuilder::new();
    if let Some(client) = environment.get("AZURE_CLIENT_ID")? {
        builder = builder.with_client_id(client);
    }
    let variable = "AZURE_POD_IDENTITY_AUTHORITY_HOST";
    if let Some(host) = environment.get(variable)? {
        builder =
            builder.with_msi_endpoint(format!("{}/metadata/identity/oauth2/token", checked_url(variable, &host)?));
    }
    Ok(builder)
}
