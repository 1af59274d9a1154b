//! The HTTP client of every bucket and every source of credentials.
//!
//! It follows no redirect, so it dials only what it was told to. An answer that is no success becomes a [`Refusal`].

use super::failure::Refusal;
use anyhow::{Context, Result, ensure};
use object_store::client::{HttpClient, HttpConnector, HttpError, HttpErrorKind};
use object_store::client::{HttpRequest, HttpResponse, HttpService};
use object_store::{BackoffConfig, ClientOptions, RetryConfig};
use reqwest::{Certificate, Url, redirect};
use std::time::Duration;

/// How long a server may be silent. There is no limit on a whole download.
const PATIENCE: Duration = Duration::from_secs(15);
/// A server is silent while it is sent a file, so a request gets one more second for each of these.
const SLOWEST_BYTES_PER_SECOND: usize = 128 << 10;
const LONGEST_UPLOAD: Duration = Duration::from_secs(3600);
const LONGEST_URL: usize = 2048;
const LONGEST_NAME: usize = 255;

#[derive(Clone, Debug)]
pub struct Http {
    ordinary: reqwest::Client,
    /// The other's limit on silence would cut a large request short.
    for_uploads: reqwest::Client,
}

#[derive(Debug, thiserror::Error)]
#[error("it did not answer in time")]
pub struct Silence;

#[derive(Debug, thiserror::Error)]
#[error("the answer is not a list of files: check endpoint and forcePathStyle")]
struct NotListing;

impl Http {
    /// Obeys HTTPS_PROXY, HTTP_PROXY and NO_PROXY.
    pub fn new(trusted: &[Certificate]) -> Result<Self> {
        Self::build(|| reqwest::Client::builder().tls_certs_merge(trusted.iter().cloned()))
    }

    /// For services on this node. Through a proxy, they would give the identity of the proxy's node.
    pub fn direct() -> Result<Self> {
        Self::build(|| reqwest::Client::builder().no_proxy())
    }

    fn build(begin: impl Fn() -> reqwest::ClientBuilder) -> Result<Self> {
        let common = || {
            let builder = begin().user_agent("quorate").http1_only().redirect(redirect::Policy::none());
            builder.connect_timeout(PATIENCE).no_gzip().no_brotli().no_zstd().no_deflate()
        };
        Ok(Self {
            ordinary: common().read_timeout(PATIENCE).build().context("load the trusted certificates")?,
            for_uploads: common().timeout(LONGEST_UPLOAD).build().context("load the trusted certificates")?,
        })
    }

    async fn send(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let seconds_to_send = request.body().content_length() / SLOWEST_BYTES_PER_SECOND;
        let client = if seconds_to_send == 0 { &self.ordinary } else { &self.for_uploads };
        let limit = PATIENCE + Duration::from_secs(seconds_to_send as u64);
        // Of this kind, it is not tried again: the time for that has been spent.
        let silence = || HttpError::new(HttpErrorKind::Unknown, Silence);
        match tokio::time::timeout(limit, client.call(request)).await {
            Ok(Err(error)) if error.kind() == HttpErrorKind::Timeout => Err(silence()),
            // A store may close an idle connection just as it is used. object_store would not try a delete again then,
            // but every request of ours can be repeated.
            Ok(Err(error)) if error.kind() == HttpErrorKind::Interrupted => {
                Err(HttpError::new(HttpErrorKind::Request, error))
            }
            Ok(answer) => answer,
            Err(_) => Err(silence()),
        }
    }
}

#[async_trait::async_trait]
impl HttpService for Http {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let mut parameters = request.uri().query().unwrap_or_default().split('&');
        let asks_for_listing = parameters.any(|parameter| matches!(parameter, "list-type=2" | "comp=list"));
        let response = self.send(request).await?;
        if response.status().is_success() {
            return if asks_for_listing { checked_listing(response).await } else { Ok(response) };
        }
        let (head, body) = response.into_parts();
        let body = tokio::time::timeout(PATIENCE, body.bytes()).await.ok().and_then(Result::ok).unwrap_or_default();
        let refusal = Refusal::read(head.status, &head.headers, &String::from_utf8_lossy(&body));
        let kind = if refusal.may_pass() { HttpErrorKind::Request } else { HttpErrorKind::Unknown };
        Err(HttpError::new(kind, refusal))
    }
}

impl HttpConnector for Http {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

/// object_store takes any XML for an empty bucket, such as a web page, or the list of buckets from a store that does not
/// look for the bucket in the host name.
async fn checked_listing(response: HttpResponse) -> Result<HttpResponse, HttpError> {
    let (head, body) = response.into_parts();
    let body = body.bytes().await?;
    let text = String::from_utf8_lossy(&body);
    // Some stores name S3's for the request.
    let roots = ["ListBucketResult", "ListBucketV2Result", "ListObjectsV2", "EnumerationResults"];
    if !roots.iter().any(|root| text.contains(root)) {
        return Err(HttpError::new(HttpErrorKind::Unknown, NotListing));
    }
    Ok(HttpResponse::from_parts(head, body.into()))
}

/// Five tries in a few seconds. Whoever asked decides whether to wait for longer.
pub fn retries() -> RetryConfig {
    let backoff =
        BackoffConfig { init_backoff: Duration::from_millis(400), max_backoff: Duration::from_secs(1), base: 2. };
    RetryConfig { backoff, max_retries: 4, retry_timeout: Duration::from_secs(600) }
}

/// Gives it with no slash at its end. object_store panics on a URL that either of its two parsers refuses.
pub fn checked_url(field: &str, text: &str) -> Result<String> {
    let is_usable = |url: &Url| {
        let has_extras =
            !url.username().is_empty() || url.password().is_some() || url.query().is_some() || url.fragment().is_some();
        let suits_requests = url.as_str().len() <= LONGEST_URL && url.as_str().parse::<axum::http::Uri>().is_ok();
        matches!(url.scheme(), "http" | "https") && suits_requests && !has_extras
    };
    // It is not quoted, since what is wrong with it may be that it holds a password.
    let url = Url::parse(text).ok().filter(is_usable);
    let url =
        url.with_context(|| format!("{field} is not a URL such as https://host:port, with no user and no query"))?;
    Ok(url.as_str().trim_end_matches('/').into())
}

/// Checks a name that goes into URLs and headers as it is. Ceph has buckets such as tenant:name.
pub fn check_name(field: &str, name: &str) -> Result<()> {
    let is_plain = name.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-:".contains(letter));
    let begins_well = name.starts_with(|letter: char| letter.is_ascii_alphanumeric());
    ensure!(
        is_plain && begins_well && name.len() <= LONGEST_NAME,
        "{field} {name:?} is not a name: begin with a letter or digit, and use only those, dots, dashes and underscores"
    );
    Ok(())
}
