//! Keeping the token of a kubeconfig's `oidc` auth-provider fresh.
//!
//! kube can refresh it, but only in memory. Many issuers accept a refresh token once, and the kubeconfig would then be
//! left with a spent one. So kubectl gets the first try: it stores what it is given, and obeys the issuer's CA too.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use kube::config::AuthInfo;
use serde_json::Value;
use std::{path::Path, process::Stdio};
use tokio::process::Command;

/// Both kubectl and kube take a token to have expired this many seconds early.
const MARGIN: i64 = 10;

/// False for any other kind of user.
pub fn has_expired(user: &AuthInfo) -> bool {
    let Some(provider) = user.auth_provider.as_ref().filter(|provider| provider.name == "oidc") else { return false };
    let expires = provider.config.get("id-token").and_then(|token| expiry(token));
    expires.is_none_or(|expires| expires <= jiff::Timestamp::now().as_second() + MARGIN)
}

fn expiry(token: &str) -> Option<i64> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?;
    serde_json::from_slice::<Value>(&claims).ok()?["exp"].as_i64()
}

/// If kubectl is missing or fails, kube tries at the first request, and reports what is wrong.
pub async fn have_kubectl_refresh(file: Option<&Path>, context: Option<&str>) {
    let mut kubectl = Command::new("kubectl");
    kubectl.args(["get", "--raw", "/version", "--request-timeout", "20s"]);
    if let Some(file) = file {
        kubectl.arg("--kubeconfig").arg(file);
    }
    if let Some(context) = context {
        kubectl.args(["--context", context]);
    }
    let outcome = kubectl.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().await;
    tracing::debug!(?outcome, "asked kubectl to refresh the OIDC token");
}
