//! Trading an identity token, such as `az acr login` leaves, for an access token. It is OAuth 2's refresh grant.

use anyhow::{Context, Result, ensure};
use oci_client::Reference;
use reqwest::header::{CONTENT_TYPE, HeaderValue, WWW_AUTHENTICATE};
use reqwest::{Certificate, Client, Url, redirect};
use serde::Deserialize;
use std::time::Duration;

const DEADLINE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy)]
pub enum Access {
    Pull,
    Push,
}

/// Where a registry sends its clients for a token.
struct TokenServer {
    realm: Url,
    service: String,
}

#[derive(Deserialize)]
struct Grant {
    access_token: String,
}

pub async fn trade(
    identity_token: &str,
    reference: &Reference,
    access: Access,
    ca: Option<&str>,
    plain_http: bool,
) -> Result<String> {
    let certificates = Certificate::from_pem_bundle(ca.unwrap_or_default().as_bytes()).context("use the CA bundle")?;
    // A redirect could take the token to a server that the registry has not named.
    let client =
        Client::builder().tls_certs_merge(certificates).redirect(redirect::Policy::none()).timeout(DEADLINE).build()?;
    let scheme = if plain_http { "http" } else { "https" };
    let challenge = client.get(format!("{scheme}://{}/v2/", reference.resolve_registry())).send().await?;
    let server = challenge.headers().get_all(WWW_AUTHENTICATE).iter().find_map(TokenServer::named_in);
    let server = server.context("its login is an identity token, and it names no token server: run `docker login`")?;
    ensure!(plain_http || server.realm.scheme() == "https", "its token server {} does not use HTTPS", server.realm);

    let actions = match access {
        Access::Pull => "pull",
        Access::Push => "pull,push",
    };
    let form = form_urlencoded::Serializer::new(String::new())
        .append_pair("grant_type", "refresh_token")
        .append_pair("refresh_token", identity_token)
        .append_pair("client_id", "quorate")
        .append_pair("service", &server.service)
        .append_pair("scope", &format!("repository:{}:{actions}", reference.repository()))
        .finish();
    let request = client.post(server.realm).header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(form);
    let answer = request.send().await?;
    let status = answer.status();
    ensure!(status.is_success(), "its token server answers the identity token with {status}: run `docker login` again");
    let grant = serde_json::from_slice::<Grant>(&answer.bytes().await?).ok();
    let token = grant.map(|grant| grant.access_token).filter(|token| HeaderValue::from_str(token).is_ok());
    token.context("its token server has given no access token")
}

impl TokenServer {
    fn named_in(header: &HeaderValue) -> Option<Self> {
        let challenges = http_auth::parse_challenges(header.to_str().ok()?).ok()?;
        let bearer = challenges.iter().find(|challenge| challenge.scheme.eq_ignore_ascii_case("Bearer"))?;
        let parameter = |wanted: &str| {
            let (_, value) = bearer.params.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
            Some(value.to_unescaped())
        };
        Some(Self { realm: parameter("realm")?.parse().ok()?, service: parameter("service").unwrap_or_default() })
    }
}
