//! etcd's users and roles, and the requests that change them.
//!
//! Each user that the operator makes has one role, whose name says so. That mark is in etcd's own data, so it comes back
//! with a restore, and needs neither a ledger nor a UID.

use super::{EtcdId, Names, PasswordId};
use crate::words::words;
use std::collections::{BTreeMap, BTreeSet};

const ROLE_PREFIX: &str = "quorate/";

/// What etcd has.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Accounts {
    pub cluster_id: EtcdId,
    /// Authentication is on.
    pub are_enforced: bool,
    /// Every user, with its roles. Those of one that is neither declared nor marked are not read.
    pub users: BTreeMap<String, BTreeSet<String>>,
    /// Only the roles that bear the mark.
    pub roles: BTreeMap<String, Permissions>,
}

pub type Permissions = BTreeMap<KeyRange, Access>;

/// As etcd has it: with no end it is one key, and with the end `\0` it goes on to the last.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct KeyRange {
    pub start: Vec<u8>,
    pub end: Vec<u8>,
}

words!(Access { Read = "Read", Write = "Write", ReadWrite = "ReadWrite" });

/// What etcd says to a login with the password in a user's Secret, or with a wrong one if that has none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Login {
    Works,
    WrongPassword,
    /// The user was made without a password, and cannot be given one.
    NoPassword,
}

/// A user's name in etcd, and that of its role.
#[derive(Clone, Debug, PartialEq)]
pub struct Account {
    pub user: String,
    pub role: String,
}

/// One change to an [`Account`].
#[derive(Clone, Debug, PartialEq)]
pub enum UserRequest {
    AddRole,
    Permit(KeyRange, Access),
    Forbid(KeyRange),
    /// It fails if the user exists.
    AddUser(Option<PasswordId>),
    SetPassword(PasswordId),
    GrantRole,
    RevokeRole(String),
    DeleteUser,
    DeleteRole(String),
}

impl UserRequest {
    pub fn password(&self) -> Option<PasswordId> {
        if let Self::AddUser(Some(password)) | Self::SetPassword(password) = self { Some(*password) } else { None }
    }
}

impl Account {
    pub fn new(names: &Names, user: &str) -> Self {
        Self { user: user.into(), role: format!("{ROLE_PREFIX}{names}/{user}") }
    }

    /// The user that a marked role was made for, by this cluster or by one whose data it was restored from.
    pub fn user_of(role: &str) -> Option<&str> {
        role.strip_prefix(ROLE_PREFIX)?.splitn(3, '/').nth(2)
    }
}

impl Accounts {
    /// Those that were made under this cluster's name.
    pub fn made_by(&self, names: &Names) -> impl Iterator<Item = Account> {
        let account_of = |role: &String| {
            let account = Account::new(names, Account::user_of(role)?);
            if account.role == *role { Some(account) } else { None }
        };
        self.roles.keys().filter_map(account_of)
    }
}

impl KeyRange {
    pub fn key(key: &str) -> Self {
        Self { start: key.into(), end: Vec::new() }
    }

    pub fn prefix(prefix: &str) -> Self {
        let mut end = Vec::from(prefix);
        match end.last_mut() {
            // No byte of UTF-8 is 0xff.
            Some(last) => *last += 1,
            None => return Self { start: vec![0], end: vec![0] },
        }
        Self { start: prefix.into(), end }
    }

    /// Whether every key in it starts with this, which is not empty.
    pub fn is_under(&self, prefix: &str) -> bool {
        let goes_on_to_the_last = self.end == [0];
        self.start.starts_with(prefix.as_bytes()) && !goes_on_to_the_last && self.end <= Self::prefix(prefix).end
    }
}

/// Gives access to the keys, on top of any that is there.
pub fn permit(permissions: &mut Permissions, keys: KeyRange, access: Access) {
    let present = permissions.entry(keys).or_insert(access);
    if *present != access {
        *present = Access::ReadWrite;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_under_a_prefix_only_if_all_its_keys_are() {
        for inside in
            [KeyRange::prefix("/a/"), KeyRange::prefix("/a/b"), KeyRange::key("/a/"), KeyRange::prefix("/a/é")]
        {
            assert!(inside.is_under("/a/"), "{inside:?}");
        }
        for outside in [KeyRange::prefix("/a"), KeyRange::prefix(""), KeyRange::key("/a0"), KeyRange::prefix("/b/")] {
            assert!(!outside.is_under("/a/"), "{outside:?}");
        }
        assert!(!KeyRange::prefix("").is_under("\0"));
    }

    #[test]
    fn only_a_role_with_the_clusters_own_name_is_its_account() {
        let roles = ["quorate/prod/demo/app", "quorate/prod/other/web", "quorate/prod/demo", "admins"];
        let accounts =
            Accounts { roles: roles.map(|role| (role.into(), Permissions::new())).into(), ..Accounts::default() };
        let users: Vec<_> = accounts.made_by(&Names::new("prod", "demo")).map(|account| account.user).collect();
        assert_eq!(users, ["app"]);
    }
}
