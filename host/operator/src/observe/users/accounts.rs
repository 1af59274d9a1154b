//! Asking etcd for its users. Every question costs it a raft entry, and a login a password hash too, so answers are kept
//! for as long as its count of changes to users and roles stands still.

use quorate_core::model::{Account, Accounts, Cluster, Login, Names, Observation, Reads, User, UserRequest};
use quorate_core::text::digest;
use quorate_etcd::{AuthStatus, Connection};
use quorate_pki::Keyring;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

/// How often a pass from the caches looks for changes, and logins that worked are tried again after one.
const LOOK_EVERY: Duration = Duration::from_secs(10);
const MOST_LOGINS_A_PASS: usize = 4;
/// For a user that should have no password. Only the kind of refusal matters.
const ANY_PASSWORD: &str = "-";

#[derive(Default)]
pub struct AccountsReader {
    last: Option<Reading>,
    /// By the user's name.
    logins: BTreeMap<String, Attempt>,
    /// The users whose credentials have just changed, in their Secrets or in etcd.
    changed: BTreeSet<String>,
    last_retrial: Option<Instant>,
}

struct Reading {
    checked: Instant,
    status: AuthStatus,
    declared: BTreeSet<String>,
    accounts: Accounts,
}

struct Attempt {
    password_digest: String,
    /// etcd's count of changes to users and roles at the time.
    revision: u64,
    login: Login,
}

impl AccountsReader {
    /// Only the operator makes them, or a restore, which changes the cluster's ID. So one look is enough.
    pub fn is_known_to_have_none(&self, cluster: &Cluster) -> bool {
        let Some(id) = cluster.ledger.as_ref().and_then(|ledger| ledger.cluster_id) else { return false };
        let last = self.last.as_ref().map(|last| &last.accounts);
        last.is_some_and(|accounts| accounts.cluster_id == id && accounts.made_by(&cluster.names).next().is_none())
    }

    pub fn note_request(&mut self, account: &Account, request: &UserRequest) {
        self.last = None;
        if matches!(request, UserRequest::AddUser(_) | UserRequest::SetPassword(_) | UserRequest::DeleteUser) {
            self.logins.remove(&account.user);
            self.try_first(&account.user);
        }
    }

    pub fn try_first(&mut self, user: &str) {
        self.changed.insert(user.into());
    }

    /// None if etcd does not say.
    pub async fn read(&mut self, voter: &Connection, observed: &Observation, users: &[User]) -> Option<Accounts> {
        let cluster_id = observed.cluster.ledger.as_ref()?.cluster_id?;
        if self.last.as_ref().is_some_and(|last| last.accounts.cluster_id != cluster_id) {
            self.last = None;
            self.logins.clear();
        }
        let declared: BTreeSet<_> =
            users.iter().filter(|user| user.spec.is_ok()).map(|user| user.name.clone()).collect();
        if self.last.as_ref().is_some_and(|last| last.declared != declared) {
            self.last = None;
        }
        let is_recent = self.last.as_ref().is_some_and(|last| last.checked.elapsed() < LOOK_EVERY);
        if observed.reads == Reads::Live || !is_recent {
            let refreshed = self.refresh(voter, declared).await;
            refreshed.inspect_err(|error| tracing::debug!("read etcd's users: {error}")).ok()?;
        }
        self.last.as_ref().map(|last| last.accounts.clone())
    }

    async fn refresh(&mut self, voter: &Connection, declared: BTreeSet<String>) -> Result<(), quorate_etcd::Error> {
        let status = voter.auth_status().await?;
        let accounts = match self.last.take() {
            Some(last) if last.status == status => last.accounts,
            Some(_) | None => Accounts { are_enforced: status.enabled, ..voter.accounts(&declared).await? },
        };
        self.last = Some(Reading { checked: Instant::now(), status, declared, accounts });
        Ok(())
    }

    /// Tries a few users' credentials, and tells every user how its latest attempt went.
    pub async fn try_logins(&mut self, voter: &Connection, names: &Names, users: &mut [User], keyring: &Keyring) {
        let revision = match &self.last {
            Some(last) if last.status.enabled => last.status.revision,
            Some(_) | None => {
                self.logins.clear();
                return;
            }
        };
        self.forget_outdated_attempts(users, keyring, revision);
        let due = self.due(names, users);
        if due.iter().any(|user| self.logins.contains_key(&user.name)) {
            self.last_retrial = Some(Instant::now());
        }
        // One at a time, so that they take at most one of etcd's cores, and each answer is kept if time runs out.
        for user in due {
            let password = password_of(user, keyring);
            match voter.try_login(&user.name, password).await {
                Ok(login) => {
                    let password_digest = digest(password.as_bytes());
                    self.logins.insert(user.name.clone(), Attempt { password_digest, revision, login });
                }
                Err(error) => tracing::debug!("log in as {}: {error}", user.name),
            }
        }
        for user in users {
            user.login = self.logins.get(&user.name).map(|attempt| attempt.login);
        }
    }

    /// An attempt that went as it should is believed until it is made again, even if etcd's users have changed since.
    fn forget_outdated_attempts(&mut self, users: &[User], keyring: &Keyring, revision: u64) {
        self.logins.retain(|name, attempt| {
            let Some(user) = users.iter().find(|user| user.name == *name) else { return false };
            let is_same_password = attempt.password_digest == digest(password_of(user, keyring).as_bytes());
            if !is_same_password {
                self.changed.insert(name.clone());
                return false;
            }
            let wanted = if user.secret.content.password.is_some() { Login::Works } else { Login::NoPassword };
            attempt.revision == revision || attempt.login == wanted
        });
        self.changed.retain(|name| !self.logins.contains_key(name) && users.iter().any(|user| user.name == *name));
    }

    /// Whom to try in this pass: first those that have changed, then those never tried, then those tried longest ago.
    fn due<'a>(&self, names: &Names, users: &'a [User]) -> Vec<&'a User> {
        let Some(Reading { status, accounts, .. }) = &self.last else { return Vec::new() };
        let may_retry = self.last_retrial.is_none_or(|time| time.elapsed() >= LOOK_EVERY);
        let tried_at = |user: &User| self.logins.get(&user.name).map(|attempt| attempt.revision);
        let mut due = Vec::new();
        for user in users.iter().filter(|user| user.spec.is_ok()) {
            let is_ours = accounts.roles.contains_key(&Account::new(names, &user.name).role);
            let exists = accounts.users.contains_key(&user.name);
            let needs_attempt = tried_at(user).is_none_or(|revision| may_retry && revision != status.revision);
            if is_ours && exists && needs_attempt {
                due.push(user);
            }
        }
        due.sort_by_key(|user| (!self.changed.contains(&user.name), tried_at(user)));
        due.truncate(MOST_LOGINS_A_PASS);
        due
    }
}

fn password_of<'a>(user: &User, keyring: &'a Keyring) -> &'a str {
    let Some(password) = user.secret.content.password else { return ANY_PASSWORD };
    keyring.password(password).unwrap_or(ANY_PASSWORD)
}
