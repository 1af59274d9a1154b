//! What went wrong, and the kinds of failure that callers tell apart.

use quorate_core::model::ProbeError;

const TIMED_OUT: &str = "request timed out";

/// etcd's own words, or the transport's. After any error from a write, its outcome is unknown.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Our deadline passed, or etcd's.
    Timeout,
    /// The request had no token, or one that is not good enough.
    NeedsLogin,
    WrongPassword,
    /// The user was made without a password, so none will do.
    NoPassword,
    AuthNotEnabled,
    /// The user or role to add is there already.
    AlreadyExists,
    /// The revision is compacted already.
    Compacted,
    LeaderChanged,
    /// It has expired, or was revoked.
    LeaseNotFound,
    /// One side did not accept the other's certificate.
    Certificate,
    Other,
}

/// etcd gives one gRPC code to many errors, so only the words tell them apart.
const KINDS: &[(&str, ErrorKind)] = &[
    (TIMED_OUT, ErrorKind::Timeout),
    ("user name is empty", ErrorKind::NeedsLogin),
    ("user name not found", ErrorKind::NeedsLogin),
    ("invalid auth token", ErrorKind::NeedsLogin),
    ("permission denied", ErrorKind::NeedsLogin),
    ("revision of auth store is old", ErrorKind::NeedsLogin),
    ("invalid user ID or password", ErrorKind::WrongPassword),
    ("password was given for no password user", ErrorKind::NoPassword),
    ("authentication is not enabled", ErrorKind::AuthNotEnabled),
    ("user name already exists", ErrorKind::AlreadyExists),
    ("role name already exists", ErrorKind::AlreadyExists),
    ("required revision has been compacted", ErrorKind::Compacted),
    ("leader changed", ErrorKind::LeaderChanged),
    ("lease not found", ErrorKind::LeaseNotFound),
    // These are rustls's words.
    ("invalid peer certificate", ErrorKind::Certificate),
    ("alert: BadCertificate", ErrorKind::Certificate),
    ("alert: Certificate", ErrorKind::Certificate),
    ("alert: UnknownCA", ErrorKind::Certificate),
];

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        let message = message.into();
        let known = KINDS.iter().find(|(words, _)| message.contains(words));
        Self { kind: known.map_or(ErrorKind::Other, |(_, kind)| *kind), message }
    }

    pub(crate) fn timed_out() -> Self {
        Self::new(TIMED_OUT)
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub fn needs_login(&self) -> bool {
        self.kind == ErrorKind::NeedsLogin
    }

    pub fn is_timeout(&self) -> bool {
        self.kind == ErrorKind::Timeout
    }
}

impl From<Error> for ProbeError {
    fn from(Error { kind, message }: Error) -> Self {
        if kind == ErrorKind::NeedsLogin {
            Self::Login(message)
        } else if kind == ErrorKind::Certificate {
            Self::Certificate(message)
        } else {
            Self::Silence(message)
        }
    }
}

impl From<etcd_client::Error> for Error {
    fn from(error: etcd_client::Error) -> Self {
        match error {
            etcd_client::Error::GRpcStatus(status) => status.into(),
            other => Self::new(other.to_string()),
        }
    }
}

impl From<tonic::Status> for Error {
    fn from(status: tonic::Status) -> Self {
        // A failure to connect says only "transport error" until its last cause.
        let causes = std::iter::successors(std::error::Error::source(&status), |cause| cause.source());
        match causes.last() {
            Some(cause) => Self::new(cause.to_string()),
            None => Self::new(status.message().trim_start_matches("etcdserver: ")),
        }
    }
}

/// Takes one kind of error to mean that the work is done already.
pub(crate) fn done_if<T>(kind: ErrorKind, result: Result<T, Error>) -> Result<(), Error> {
    match result {
        Err(error) if error.kind != kind => Err(error),
        Ok(_) | Err(_) => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn from_etcd(words: &str) -> Error {
        etcd_client::Error::GRpcStatus(tonic::Status::unknown(words)).into()
    }

    #[test]
    fn an_error_keeps_etcds_words_and_gets_a_kind() {
        for (words, kind) in [
            ("request timed out, possibly due to connection lost", ErrorKind::Timeout),
            ("invalid auth token", ErrorKind::NeedsLogin),
            ("authentication failed, invalid user ID or password", ErrorKind::WrongPassword),
            ("auth: authentication failed, password was given for no password user", ErrorKind::NoPassword),
            ("mvcc: required revision has been compacted", ErrorKind::Compacted),
            ("role name already exists", ErrorKind::AlreadyExists),
            ("requested lease not found", ErrorKind::LeaseNotFound),
            ("Peer URLs already exists", ErrorKind::Other),
        ] {
            let error = from_etcd(&format!("etcdserver: {words}"));
            assert_eq!((error.to_string().as_str(), error.kind()), (words, kind));
        }
    }

    #[test]
    fn a_failure_to_connect_names_its_cause() {
        let cause = std::io::Error::from(std::io::ErrorKind::ConnectionRefused);
        let error = Error::from(etcd_client::Error::GRpcStatus(tonic::Status::from_error(cause.into())));
        assert_eq!((error.to_string().as_str(), error.kind()), ("connection refused", ErrorKind::Other));
    }
}
