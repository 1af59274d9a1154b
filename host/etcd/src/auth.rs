//! Acting as root, and keeping root's password. No other user or role is ever named.

use crate::proto::{self, auth_client::AuthClient};
use crate::{Connection, Error, WRITE_DEADLINE, within};
use parking_lot::Mutex;
use std::sync::Arc;
use tonic::metadata::AsciiMetadataValue;

const ROOT: &str = "root";

/// The token that the connections to one cluster share, since a learner accepts one but cannot give one.
///
/// With none, etcd goes by the name in the client certificate.
#[derive(Clone, Default)]
pub struct Session(Arc<Mutex<Option<AsciiMetadataValue>>>);

impl tonic::service::Interceptor for Session {
    fn call(&mut self, mut request: tonic::Request<()>) -> tonic::Result<tonic::Request<()>> {
        if let Some(token) = self.0.lock().clone() {
            request.metadata_mut().insert("token", token);
        }
        Ok(request)
    }
}

impl Session {
    pub fn log_out(&self) {
        self.0.lock().take();
    }
}

impl Error {
    pub fn needs_login(&self) -> bool {
        [
            "user name is empty",
            "invalid auth token",
            "permission denied",
            "revision of auth store is old",
            "user name not found",
        ]
        .iter()
        .any(|words| self.0.contains(words))
    }

    pub fn is_timeout(&self) -> bool {
        self.0.starts_with(crate::TIMED_OUT)
    }
}

impl Connection {
    pub async fn log_in(&self, password: &str) -> Result<(), Error> {
        let granted =
            within(WRITE_DEADLINE, AuthClient::new(self.channel.clone()).authenticate(root(password))).await?;
        *self.session.0.lock() = granted.token.parse().ok();
        Ok(())
    }

    /// Makes this root's password and turns authentication on, from whatever state an earlier try left.
    pub async fn enable_auth(&self, password: &str) -> Result<(), Error> {
        let mut auth = AuthClient::new(self.service());
        let unless_there = |result: Result<proto::Ack, Error>| match result {
            Err(error) if !error.0.ends_with("already exists") => Err(error),
            _ => Ok(()),
        };
        match self.log_in(password).await {
            Ok(()) => return Ok(()),
            Err(error) if error.0.contains("authentication is not enabled") => {
                unless_there(within(WRITE_DEADLINE, auth.user_add(root(password))).await)?;
                within(WRITE_DEADLINE, auth.user_change_password(root(password))).await?;
                unless_there(within(WRITE_DEADLINE, auth.role_add(proto::Role { name: ROOT.into() })).await)?;
                within(WRITE_DEADLINE, auth.user_grant_role(proto::Grant { user: ROOT.into(), role: ROOT.into() }))
                    .await?;
                within(WRITE_DEADLINE, auth.auth_enable(proto::Empty {})).await?;
            }
            Err(error) if error.0.contains("invalid user ID or password") => {
                within(WRITE_DEADLINE, auth.user_change_password(root(password))).await?;
            }
            Err(error) => return Err(error),
        }
        self.log_in(password).await
    }

    pub async fn disable_auth(&self) -> Result<(), Error> {
        within(WRITE_DEADLINE, AuthClient::new(self.service()).auth_disable(proto::Empty {})).await.map(drop)
    }
}

fn root(password: &str) -> proto::User {
    proto::User { name: ROOT.into(), password: password.into() }
}
