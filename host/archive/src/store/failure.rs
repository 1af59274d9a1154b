//! Why a request failed, in words that hold no secret.
//!
//! A store's own answer to bad credentials can quote them, and a URL can hold a token. Neither is ever passed on.

use super::http::Silence;
use object_store::client::HttpError;
use reqwest::{StatusCode, header::HeaderMap};
use std::{error::Error, fmt};

const NO_FILE: &[&str] = &["NoSuchKey", "BlobNotFound"];
const NO_BUCKET: &[&str] = &["NoSuchBucket", "ContainerNotFound"];
const WRONG_REGION: &[&str] = &["AuthorizationHeaderMalformed", "IllegalLocationConstraintException", "InvalidRegion"];
/// These come with the status 400.
const BAD_CREDENTIALS: &[&str] = &["ExpiredToken", "InvalidToken", "InvalidAuthenticationInfo"];
const LONGEST_WORD: usize = 64;

/// All that is kept of an answer that is no success.
#[derive(Debug, thiserror::Error)]
pub struct Refusal {
    status: StatusCode,
    /// Such as NoSuchBucket.
    code: Option<String>,
    /// The bucket's.
    region: Option<String>,
}

/// Says where they were asked for, and what came of it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NoCredentials(pub String);

impl Refusal {
    pub fn read(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let header = |name: &str| headers.get(name)?.to_str().ok();
        let code = element(body, "Code").or_else(|| header("x-ms-error-code"));
        let region = element(body, "Region").or_else(|| header("x-amz-bucket-region"));
        Self { status, code: code.and_then(word), region: region.and_then(word) }
    }

    pub fn may_pass(&self) -> bool {
        self.status.is_server_error()
            || matches!(self.status, StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT)
    }

    fn has_code(&self, codes: &[&str]) -> bool {
        self.code.as_deref().is_some_and(|code| codes.contains(&code))
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let is_about_region = self.status.is_redirection() || self.has_code(WRONG_REGION);
        let is_denied = matches!(self.status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
        if is_about_region && let Some(region) = &self.region {
            write!(out, "the bucket is in the region {region}: check region and endpoint")?;
        } else if is_denied || self.has_code(BAD_CREDENTIALS) {
            write!(out, "access is denied: check the credentials")?;
        } else if self.has_code(NO_FILE) || self.has_code(NO_BUCKET) {
            write!(out, "there is no such file or bucket")?;
        } else {
            write!(out, "the answer was {}", self.status)?;
        }
        self.code.as_ref().map_or(Ok(()), |code| write!(out, " ({code})"))
    }
}

pub fn explain(error: &object_store::Error) -> String {
    if let Some(missing) = cause::<NoCredentials>(error) {
        return missing.to_string();
    }
    if let Some(refusal) = cause::<Refusal>(error) {
        return refusal.to_string();
    }
    if let Some(why) = unreachable(error) {
        return format!("the store cannot be reached: {why}");
    }
    if let object_store::Error::NotFound { .. } = error {
        return "there is no such file or bucket".into();
    }
    let text = root_cause(error);
    if let Some(status) = status_within_batch(&text) {
        return Refusal { status, code: None, region: None }.to_string();
    }
    // S3 can report a failure to join an upload's parts in the body of a success, which then is in this text.
    let before_body = text.split('<').next().unwrap_or_default().trim();
    match element(&text, "Code").and_then(word) {
        Some(code) => format!("{before_body} ({code})"),
        None => before_body.into(),
    }
}

/// The same for a source of credentials, where even a parser's complaint could quote one.
pub fn explain_source(error: &object_store::Error) -> String {
    match (cause::<Refusal>(error), unreachable(error)) {
        (Some(Refusal { status, code: Some(code), .. }), _) => format!("the answer was {status} ({code})"),
        (Some(Refusal { status, .. }), _) => format!("the answer was {status}"),
        (None, Some(why)) => format!("it cannot be reached: {why}"),
        (None, None) => "its answer holds none".into(),
    }
}

/// A bare 404 does not show this. It is also the answer for a missing bucket or KMS key, and from a wrong server.
pub fn is_missing_file(error: &object_store::Error) -> bool {
    match cause::<Refusal>(error) {
        Some(refusal) => refusal.has_code(NO_FILE),
        None => matches!(error, object_store::Error::NotFound { .. }),
    }
}

pub fn is_refusal_without_code(error: &object_store::Error) -> bool {
    cause::<Refusal>(error).is_some_and(|refusal| refusal.code.is_none())
}

/// Azure deletes in batches, and object_store gives the status of one delete only in its text.
fn status_within_batch(text: &str) -> Option<StatusCode> {
    text.strip_suffix(')')?.rsplit_once("(code: ")?.1.parse().ok()
}

fn unreachable(error: &object_store::Error) -> Option<String> {
    let is_of_transport = cause::<reqwest::Error>(error).is_some() || cause::<Silence>(error).is_some();
    if !is_of_transport {
        return None;
    }
    let why = root_cause(cause::<HttpError>(error)?);
    if why.contains("UnknownIssuer") {
        return Some(format!("{why}: put the certificate of its CA in the Secret, as ca.crt"));
    }
    Some(why)
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

fn cause<T: Error + 'static>(error: &object_store::Error) -> Option<&T> {
    causes(error).find_map(|cause| cause.downcast_ref())
}

/// The errors around it have the URL.
fn root_cause(error: &(dyn Error + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

fn element<'a>(xml: &'a str, name: &str) -> Option<&'a str> {
    Some(xml.split_once(&format!("<{name}>"))?.1.split_once('<')?.0)
}

/// Nothing, if it does not look like a code or a region.
fn word(text: &str) -> Option<String> {
    let is_plain = text.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-:".contains(letter));
    if is_plain && (1..=LONGEST_WORD).contains(&text.len()) { Some(text.into()) } else { None }
}
