//! What has gone wrong with a registry, in words that are safe to show.

use anyhow::anyhow;
use oci_client::errors::{DigestError, OciDistributionError, OciErrorCode};
use quorate_core::text::{POLICY_TEXT_LIMIT, printable};

/// Bad request, not found, method not allowed and not acceptable.
const ABSENT: [u16; 4] = [400, 404, 405, 406];

/// The registry has answered that it has no such thing, or no such API.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Absent(String);

#[derive(Debug, thiserror::Error)]
#[error("the registry gave bytes that do not have the digest {0}")]
pub struct WrongBytes(String);

impl WrongBytes {
    pub fn new(digest: &str) -> Self {
        Self(printable(digest, POLICY_TEXT_LIMIT))
    }
}

pub fn cause(error: OciDistributionError) -> anyhow::Error {
    if let OciDistributionError::DigestError(DigestError::VerificationError { expected, .. }) = &error {
        return WrongBytes::new(expected).into();
    }
    let is_absent = means_absent(&error);
    let text = printable(&without_queries(&describe(error)), POLICY_TEXT_LIMIT);
    if is_absent { Absent(text).into() } else { anyhow!(text) }
}

/// A registry may send a download on to a URL whose query is a credential.
pub fn without_queries(text: &str) -> String {
    let is_url = |word: &str| word.contains("://");
    let words = text.split(' ').map(|word| match word.split_once('?') {
        Some((url, _query)) if is_url(url) => format!("{url}?…"),
        Some(_) | None => word.into(),
    });
    words.collect::<Vec<_>>().join(" ")
}

fn describe(error: OciDistributionError) -> String {
    match error {
        OciDistributionError::RegistryError { envelope, .. } => {
            let messages: Vec<_> = envelope.errors.into_iter().map(|error| error.message).collect();
            format!("the registry answers: {}", messages.join(", "))
        }
        OciDistributionError::UnauthorizedError { .. } => {
            "the registry wants a login that may use this repository: run `docker login`, or for an EtcdPolicy, check \
             its pullSecret"
                .into()
        }
        // The innermost error is the one that says what is wrong, such as "connection refused".
        other => match anyhow::Error::from(other).root_cause().to_string() {
            text if text.contains("InvalidContentType") => {
                "the registry does not speak HTTPS: add --plain-http, or in an EtcdPolicy, plainHTTP: true".into()
            }
            text => text,
        },
    }
}

/// Registries differ in how they say that they lack a tag, and even more in how they say that they lack an API.
fn means_absent(error: &OciDistributionError) -> bool {
    use OciErrorCode::{ManifestUnknown, NameUnknown, NotFound, Unsupported};
    match error {
        OciDistributionError::RegistryError { envelope, .. } => envelope
            .errors
            .iter()
            .any(|error| matches!(error.code, ManifestUnknown | NameUnknown | NotFound | Unsupported)),
        OciDistributionError::ServerError { code, .. } => ABSENT.contains(code),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signed_url_loses_its_query() {
        let url = "https://store.example/blob?X-Amz-Signature=secret".into();
        let said = cause(OciDistributionError::ServerError { code: 403, url, message: "why? no".into() }).to_string();
        assert!(
            said.contains("https://store.example/blob?…") && said.contains("why? no") && !said.contains("secret"),
            "{said}"
        );
    }
}
