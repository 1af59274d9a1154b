//! Why a request failed, in words that hold no secret.
//!
//! A store's own answer to bad credentials can quote them, and a URL can hold a token. Neither is ever passed on.

use super::http::Silence;
use object_store::client::HttpError;
use reqwest::{StatusCode, header::HeaderMap};
use std::{error::Error, fmt};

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

    fn is_about_region(&self) -> bool {
        let codes = ["AuthorizationHeaderMalformed", "IllegalLocationConstraintException", "InvalidRegion"];
        self.status.is_redirection() || self.code.as_deref().is_some_and(|code| codes.contains(&code))
    }

    fn is_about_bucket(&self) -> bool {
        matches!(self.code.as_deref(), Some("NoSuchBucket" | "ContainerNotFound"))
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.status, &self.region) {
            (_, Some(region)) if self.is_about_region() => {
                write!(out, "the bucket is in the region {region}: check region and endpoint")?;
            }
            (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, _) => {
                write!(out, "access is denied: check the credentials")?;
            }
            (StatusCode::NOT_FOUND, _) => write!(out, "there is no such file or bucket")?,
            (status, _) => write!(out, "the answer was {status}")?,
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
    // S3 can report a failure to join an upload's parts in the body of a success, which then is in this text.
    let text = root_cause(error);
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

/// The bucket is there, as far as the store says, and the file is not.
pub fn is_missing_file(error: &object_store::Error) -> bool {
    match cause::<Refusal>(error) {
        Some(refusal) => refusal.status == StatusCode::NOT_FOUND && !refusal.is_about_bucket(),
        None => matches!(error, object_store::Error::NotFound { .. }),
    }
}

pub fn is_refusal_without_code(error: &object_store::Error) -> bool {
    cause::<Refusal>(error).is_some_and(|refusal| refusal.code.is_none())
}

fn unreachable(error: &object_store::Error) -> Option<String> {
    let is_of_transport = cause::<reqwest::Error>(error).is_some() || cause::<Silence>(error).is_some();
    let why = root_cause(cause::<HttpError>(error)?);
    let advice =
        if why.contains("UnknownIssuer") { ": put the certificate of its CA in the Secret, as ca.crt" } else { "" };
    is_of_transport.then(|| format!("{why}{advice}"))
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
    let is_plain = text.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter));
    (is_plain && (1..=64).contains(&text.len())).then(|| text.into())
}
