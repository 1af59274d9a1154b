//! A call to the API server that failed, in words that say which right is missing.

use super::shown;
use hyper_util::client::legacy;
use quorate_operator::kubernetes;

const UNAUTHORIZED: u16 = 401;
const FORBIDDEN: u16 = 403;
const NOT_FOUND: u16 = 404;
const CONFLICT: u16 = 409;
const TOO_MANY_REQUESTS: u16 = 429;
const FIRST_SERVER_ERROR: u16 = 500;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    message: String,
    /// It is no refusal, so the same call may work later.
    pub may_pass: bool,
}

impl Failure {
    /// `verb` and `resource` are as in a Role.
    pub fn new(verb: &str, resource: &str, namespace: &str, error: &kube::Error) -> Self {
        let cause = describe(error);
        let message = if lacks_right(error) {
            format!("you need the right to {verb} {resource} in {namespace} ({cause})")
        } else if has_code(error, UNAUTHORIZED) {
            format!("the API server does not accept your credentials: log in again ({cause})")
        } else {
            format!("{verb} {resource} in {namespace}: {cause}")
        };
        Self { message, may_pass: may_pass(error) }
    }
}

/// Its cause, safe to print.
pub fn describe(error: &kube::Error) -> String {
    let cause = shown(&kubernetes::describe(error));
    let mut connections = anyhow::Chain::new(error).filter_map(|inner| inner.downcast_ref::<legacy::Error>());
    let could_not_connect = connections.any(legacy::Error::is_connect);
    let has_own_advice = cause.starts_with("the proxy failed");
    if could_not_connect && !has_own_advice {
        return format!("cannot connect to the API server ({cause}): check the context with `kubectl cluster-info`");
    }
    cause
}

fn has_code(error: &kube::Error, code: u16) -> bool {
    matches!(error, kube::Error::Api(status) if status.code == code)
}

pub fn is_forbidden(error: &kube::Error) -> bool {
    has_code(error, FORBIDDEN)
}

/// A quota or an admission policy answers with the same code, and no right would help.
pub fn lacks_right(error: &kube::Error) -> bool {
    let cause = describe(error);
    let is_about_the_object = cause.contains(" is forbidden: ") && !cause.contains(" is forbidden: User ");
    let is_from_a_webhook = cause.starts_with("admission webhook");
    is_forbidden(error) && !is_about_the_object && !is_from_a_webhook
}

pub fn is_not_found(error: &kube::Error) -> bool {
    has_code(error, NOT_FOUND)
}

pub fn is_conflict(error: &kube::Error) -> bool {
    has_code(error, CONFLICT)
}

/// Anything but a refusal by the API server.
pub fn may_pass(error: &kube::Error) -> bool {
    !was_refused(error) || has_code(error, TOO_MANY_REQUESTS)
}

/// The API server has answered no. After any other failure, a write may still land.
pub fn was_refused(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(status) if status.code < FIRST_SERVER_ERROR)
}
