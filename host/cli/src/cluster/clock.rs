//! The API server's time. It stamps the objects, and a laptop's clock may be far from it.

use super::failure::describe;
use anyhow::{Result, bail};
use hyper::header::{DATE, HeaderMap};
use jiff::{Timestamp, fmt::rfc2822::DateTimeParser};
use kube::Client;
use quorate_operator::kubernetes::timely;

/// It takes no right, since a refusal is dated too.
pub async fn now(client: &Client) -> Result<Timestamp> {
    let request = hyper::Request::get("/version").body(kube::client::Body::empty())?;
    match timely(client.send(request)).await {
        Ok(answer) => Ok(time_of(answer.headers())),
        Err(error) => bail!("ask the API server for the time: {}", describe(&error)),
    }
}

/// When an answer was given. Ours, if a proxy has taken that off.
pub fn time_of(answer: &HeaderMap) -> Timestamp {
    let date = answer.get(DATE).and_then(|date| DateTimeParser::new().parse_timestamp(date.as_bytes()).ok());
    date.unwrap_or_else(Timestamp::now)
}
