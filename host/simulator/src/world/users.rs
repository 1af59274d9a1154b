//! EtcdUsers and their Secrets, and etcd's users and roles.

use super::World;
use crate::raft::Answer;
use quorate_core::model::{
    Access, Account, Accounts, CredentialKind, Credentials, KeyRange, Kind, Login, Metadata, Object, PasswordId,
    PasswordOrder, Permissions, SecretTarget, Side, User, UserCredentials, UserRequest, UserSecretOrder, UserSpec,
    Users, WriteError,
};
use std::collections::{BTreeMap, BTreeSet};

const NO_USER: &str = "user name not found";
const NO_ROLE: &str = "role name not found";
const SET_BY_HAND: PasswordId = PasswordId(98);
/// The passwords that the operator makes are numbered from here.
const FIRST_PASSWORD: usize = 100;

/// One version of what etcd has besides root.
#[derive(Clone, Debug, Default)]
pub struct AuthStore {
    pub users: BTreeMap<String, EtcdUser>,
    pub roles: BTreeMap<String, Permissions>,
}

#[derive(Clone, Debug, Default)]
pub struct EtcdUser {
    pub password: Option<PasswordId>,
    pub roles: BTreeSet<String>,
    pub is_made_by_hand: bool,
}

impl World {
    pub fn auth_store(&self) -> &AuthStore {
        &self.auth_stores[self.etcd.auth_store]
    }

    /// Every version is kept, so that a disk or a snapshot can name the one that it holds.
    fn change_auth_store(&mut self, change: impl FnOnce(&mut AuthStore) -> Answer) -> Answer {
        let mut store = self.auth_store().clone();
        change(&mut store)?;
        self.etcd.auth_store = self.auth_stores.len();
        self.auth_stores.push(store);
        self.change();
        self.replicate();
        Ok(())
    }

    /// None means that the words are no event about users, or name none that exists.
    pub fn change_users(&mut self, words: &[&str]) -> Option<()> {
        match *words {
            ["user", name, ref fields @ ..] => self.declare_user(name, fields)?,
            ["drop", "user", name] => _ = self.api.users.remove(name)?,
            ["drop", "secret", name] => self.api.users.get_mut(name)?.secret = Default::default(),
            ["by-hand", change, name] if self.etcd.raft.leader.is_some() => self.change_by_hand(change, name)?,
            _ => return None,
        }
        self.change();
        Some(())
    }

    /// Creates or edits one. A name such as `team_app` is that of one in the namespace `team`.
    fn declare_user(&mut self, name: &str, fields: &[&str]) -> Option<()> {
        let own_namespace = self.api.cluster.names.namespace.clone();
        let (namespace, object_name) = name.split_once('_').unwrap_or((&own_namespace, name));
        let object = self.new_object(Kind::User, object_name, Metadata::default());
        let first_spec = UserSpec {
            permissions: Permissions::new(),
            secret: format!("{name}-etcd"),
            credentials: None,
            generation: 0,
        };
        let user = self.api.users.entry(name.into()).or_insert_with(|| User {
            object,
            namespace: namespace.into(),
            name: name.into(),
            spec: Ok(first_spec),
            secret: Default::default(),
            last_credentials: None,
            login: None,
        });
        let spec = user.spec.as_mut().ok()?;
        for field in fields {
            match field.split_once('=')? {
                ("credentials", kind) => spec.credentials = Some(kind.parse::<CredentialKind>().ok()?),
                ("generation", number) => spec.generation = number.parse().ok()?,
                (prefix, "none") => _ = spec.permissions.remove(&KeyRange::prefix(prefix)),
                (prefix, access) => _ = spec.permissions.insert(KeyRange::prefix(prefix), access.parse().ok()?),
            }
        }
        Some(())
    }

    fn change_by_hand(&mut self, change: &str, name: &str) -> Option<()> {
        let role = Account::new(&self.api.cluster.names, name).role;
        let changed = self.change_auth_store(|store| {
            match change {
                "add" if !store.users.contains_key(name) => {
                    let roles = ["admins".into()].into();
                    store
                        .users
                        .insert(name.into(), EtcdUser { password: Some(SET_BY_HAND), roles, is_made_by_hand: true });
                }
                "delete" => _ = store.users.remove(name).ok_or(NO_USER)?,
                "password" => store.user(name)?.change_password(SET_BY_HAND),
                "promote" => _ = store.user(name)?.roles.insert("root".into()),
                "widen" => _ = store.role(&role)?.insert(KeyRange::prefix(""), Access::ReadWrite),
                "delete-role" => store.delete_role(&role)?,
                _ => return Err("no such change"),
            }
            Ok(())
        });
        changed.ok()
    }

    pub(super) fn change_user(
        &mut self,
        member: &str,
        credentials: &Credentials,
        Account { user, role }: &Account,
        request: &UserRequest,
    ) -> Answer {
        let via = self.dial(member, credentials)?;
        self.etcd.raft.list(via)?;
        self.change_auth_store(|store| {
            match request.clone() {
                UserRequest::AddRole if store.roles.contains_key(role) => return Err("role name already exists"),
                UserRequest::AddRole => _ = store.roles.insert(role.clone(), Permissions::new()),
                UserRequest::Permit(keys, access) => _ = store.role(role)?.insert(keys, access),
                UserRequest::Forbid(keys) => _ = store.role(role)?.remove(&keys).ok_or("permission is not granted")?,
                UserRequest::AddUser(_) if store.users.contains_key(user) => return Err("user name already exists"),
                UserRequest::AddUser(password) => {
                    _ = store.users.insert(user.clone(), EtcdUser { password, ..Default::default() })
                }
                UserRequest::SetPassword(new) => store.user(user)?.change_password(new),
                UserRequest::GrantRole => {
                    store.role(role)?;
                    store.user(user)?.roles.insert(role.clone());
                }
                UserRequest::RevokeRole(other) => {
                    _ = store.user(user)?.roles.take(&other).ok_or("role is not granted")?
                }
                UserRequest::DeleteUser => _ = store.users.remove(user).ok_or(NO_USER)?,
                UserRequest::DeleteRole(role) => store.delete_role(&role)?,
            }
            Ok(())
        })
    }

    pub(super) fn store_user_secret(
        &mut self,
        secret: &SecretTarget,
        order: &UserSecretOrder,
    ) -> Result<(), WriteError> {
        let user = self.api.users.get(&order.username).ok_or(WriteError::Overtaken)?;
        if user.secret.object != secret.existing {
            return Err(WriteError::Overtaken);
        }
        let mut object = self.new_object(Kind::Secret, &secret.name, secret.metadata.clone());
        if let Some(Object { uid, .. }) = &secret.existing {
            object.uid = uid.clone();
        }
        let password = order.password.map(|order| match order {
            PasswordOrder::Existing(password) => password,
            PasswordOrder::New => PasswordId(FIRST_PASSWORD + self.changes as usize),
        });
        let certificate =
            order.certificate.as_ref().map(|leaf| self.certificates.make_leaf(leaf, order.signer.as_ref()));
        let UserSecretOrder { endpoints, username, trust, .. } = order.clone();
        if let Some(user) = self.api.users.get_mut(&username) {
            user.secret.object = Some(object);
            user.secret.content =
                UserCredentials { endpoints, username, trust, password, certificate, signed_by: None };
        }
        Ok(())
    }

    /// `etcd_answers` is whether the operator could ask etcd.
    pub(super) fn observe_users(&self, api: &super::Api, etcd_answers: bool) -> Users {
        let store = self.auth_store();
        let are_enforced = self.etcd.root_password.is_some();
        let is_served = |user: &&User| {
            user.namespace == api.cluster.names.namespace || api.cluster.spec.consent.contains_key(&user.namespace)
        };
        let mut declared: Vec<_> = api.users.values().filter(is_served).cloned().collect();
        for user in &mut declared {
            let held = &mut user.secret.content;
            let leaf = held.certificate.as_ref().filter(|leaf| !self.certificates.has_expired(leaf, self.now));
            let signer = leaf.and_then(|leaf| self.certificates.signer_of(leaf)).map(|ca| ca.fingerprint.clone());
            let installed = api.credentials.installed.content.chains.get(&Side::Client);
            held.signed_by = signer.filter(|ca| installed.is_some_and(|chain| chain.trust.contains_key(ca)));
            if etcd_answers && are_enforced {
                user.login = store.users.get(&user.name).map(|account| match account.password {
                    None => Login::NoPassword,
                    password if password == held.password => Login::Works,
                    Some(_) => Login::WrongPassword,
                });
            }
        }
        let accounts = etcd_answers.then(|| Accounts {
            cluster_id: self.etcd.id,
            are_enforced,
            users: store.users.iter().map(|(name, user)| (name.clone(), user.roles.clone())).collect(),
            roles: store.roles.clone(),
        });
        Users { declared, unread: Vec::new(), accounts }
    }
}

impl EtcdUser {
    /// etcd takes this for a user with no password too, and changes nothing.
    fn change_password(&mut self, new: PasswordId) {
        if self.password.is_some() {
            self.password = Some(new);
        }
    }
}

impl AuthStore {
    fn user(&mut self, name: &str) -> Answer<&mut EtcdUser> {
        self.users.get_mut(name).ok_or(NO_USER)
    }

    fn role(&mut self, name: &str) -> Answer<&mut Permissions> {
        self.roles.get_mut(name).ok_or(NO_ROLE)
    }

    /// Whoever had it loses it.
    fn delete_role(&mut self, name: &str) -> Answer {
        self.roles.remove(name).ok_or(NO_ROLE)?;
        for user in self.users.values_mut() {
            user.roles.remove(name);
        }
        Ok(())
    }
}
