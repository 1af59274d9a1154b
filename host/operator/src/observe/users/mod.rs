//! A cluster's EtcdUsers, their Secrets, and what etcd has of them.

mod accounts;
mod declared;
mod secrets;

use crate::context::Context;
use accounts::AccountsReader;
use kube::api::DynamicObject;
use quorate_core::model::{Observation, Reads, User, Users, Write};
use quorate_etcd::Connection;
use quorate_pki::Keyring;
use secrets::UserSecrets;
use std::time::{Duration, Instant};

/// How much of the time for which a plan stays fresh may go on reading users.
const DEADLINE: Duration = Duration::from_secs(3);
/// After they have taken longer.
const LEFT_OUT_FOR: Duration = Duration::from_secs(5);
const TOO_SLOW: &str = "the API server or etcd is slow to tell of them";

#[derive(Default)]
pub struct UsersReader {
    secrets: UserSecrets,
    accounts: AccountsReader,
    /// The cluster's keyring with the users' credentials added, while there are users.
    keyring: Option<Keyring>,
    timed_out: Option<Instant>,
    has_had_users: bool,
}

/// What a reading starts from.
pub struct Sources<'a> {
    pub context: &'a Context,
    pub observed: &'a Observation,
    pub keyring: &'a Keyring,
    /// A member through which a read has just succeeded.
    pub voter: Option<&'a Connection>,
}

impl UsersReader {
    pub fn keyring(&self) -> Option<&Keyring> {
        self.keyring.as_ref()
    }

    /// With the objects whose status may be written. It never fails: trouble with users must hold up no repair.
    pub async fn read(&mut self, sources: Sources<'_>) -> (Result<Users, String>, Vec<DynamicObject>) {
        self.keyring = None;
        let cluster = &sources.observed.cluster;
        if cluster.is_deleting() {
            return (Ok(Users::default()), Vec::new());
        }
        let cached = declared::cached(sources.context, cluster);
        if !cached.is_empty() {
            self.has_had_users = true;
            return self.read_in_time(sources, cached).await;
        }
        self.secrets = UserSecrets::default();
        // Some may have been deleted while the operator was away, or have come back with a restore.
        let leftovers_would_matter = self.has_had_users || cluster.spec.wants_authentication();
        if !leftovers_would_matter || self.accounts.is_known_to_have_none(cluster) {
            return (Ok(Users::default()), Vec::new());
        }
        let (users, objects) = self.read_in_time(sources, cached).await;
        (Ok(users.unwrap_or_default()), objects)
    }

    async fn read_in_time(
        &mut self,
        sources: Sources<'_>,
        cached: Vec<DynamicObject>,
    ) -> (Result<Users, String>, Vec<DynamicObject>) {
        if self.timed_out.is_some_and(|time| time.elapsed() < LEFT_OUT_FOR) {
            return (Err(TOO_SLOW.into()), Vec::new());
        }
        match tokio::time::timeout(DEADLINE, Box::pin(self.read_all(sources, cached))).await {
            Ok(Ok((users, objects))) => (Ok(users), objects),
            Ok(Err(why)) => (Err(why), Vec::new()),
            Err(_elapsed) => {
                self.timed_out = Some(Instant::now());
                (Err(TOO_SLOW.into()), Vec::new())
            }
        }
    }

    async fn read_all(
        &mut self,
        Sources { context, observed, keyring, voter }: Sources<'_>,
        cached: Vec<DynamicObject>,
    ) -> Result<(Users, Vec<DynamicObject>), String> {
        let cluster = &observed.cluster;
        let expected = declared::translate(cluster, &cached);
        let accounts = match voter {
            Some(voter) => self.accounts.read(voter, observed, &expected).await,
            None => None,
        };
        let has_accounts = accounts.as_ref().is_some_and(|accounts| accounts.made_by(&cluster.names).next().is_some());
        if cached.is_empty() && !has_accounts {
            return Ok((Users { accounts, ..Users::default() }, Vec::new()));
        }
        if cluster.spec.credentials.is_none() {
            return Err("the cluster's spec cannot be read".into());
        }
        // After the accounts, so that none of them can seem to have no EtcdUser only because that is new.
        let objects = match observed.reads {
            Reads::Cached => cached,
            Reads::Live => declared::live(context, cluster).await.map_err(|error| error.to_string())?,
        };

        // The roles of one that the cache did not have yet have not been read. The cache will wake the cluster.
        let was_expected = |user: &User| expected.iter().any(|other| other.name == user.name);
        let (mut declared, newcomers): (Vec<_>, Vec<_>) =
            declared::translate(cluster, &objects).into_iter().partition(was_expected);
        let mut unread = declared::out_of_sight(context, cluster);
        unread.extend(newcomers.into_iter().map(|user| user.name));

        let mut keyring = keyring.clone();
        self.secrets.read(context, observed, &mut declared, &mut keyring).await;
        if let Some(voter) = voter
            && accounts.is_some()
        {
            self.accounts.try_logins(voter, &cluster.names, &mut declared, &keyring).await;
        }
        self.keyring = Some(keyring);
        Ok((Users { declared, unread, accounts }, objects))
    }

    /// What was read of the user that it is for may now be out of date.
    pub fn note_write(&mut self, write: &Write) {
        if let Write::StoreUserSecret { order, .. } = write {
            self.secrets.forget(&order.username);
            self.accounts.try_first(&order.username);
        } else if let Write::EtcdUser { account, request, .. } = write {
            self.accounts.note_request(account, request);
        }
    }
}
