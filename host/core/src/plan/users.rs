//! Keeping each EtcdUser's Secret and its account in etcd, and revoking the accounts that none declares.
//!
//! The Secret comes first, and etcd follows it. So no password exists that is stored nowhere.

use super::Draft;
use super::accounts::{changes_to_account, revocation};
use crate::Timestamp;
use crate::model::{
    Account, Cause, CredentialKind, SecretTarget, Side, Step, User, UserRequest, UserSecretOrder, UserSpec, Write, keys,
};
use crate::report::Condition;
use crate::situation::{Holder, recorded_generation};

/// So that a crowd of new users delays no repair.
const MOST_STEPS_A_PASS: usize = 8;
/// Keeps passes that come at regular times from always beginning with the same users.
const PRIME: u64 = 1009;

/// How an EtcdUser stands, if no step that serves it fails.
#[derive(Clone, Debug, PartialEq)]
pub struct UserStatus {
    /// Its name in etcd.
    pub name: String,
    /// None if that cannot be told just now.
    pub ready: Option<Condition>,
    pub credentials: Option<CredentialKind>,
    pub not_after: Option<Timestamp>,
}

impl Draft<'_> {
    pub(super) fn keep_users(&mut self) {
        let situation = self.situation;
        let may_act = situation.ledger.formed && !situation.ledger.is_taking_over() && self.ledger_is_stored;
        let mut steps = Vec::new();
        for user in situation.users() {
            let spec = user.spec.as_ref().ok();
            let step = if may_act { self.step_for(user) } else { None };
            self.plan.awaits_logins |= self.awaits_login(user);
            self.plan.users.push(UserStatus {
                name: user.name.clone(),
                ready: self.readiness_of(user, may_act && step.is_none()),
                credentials: spec.map(|spec| situation.credential_kind(user, spec)),
                not_after: user.secret.content.certificate.as_ref().map(|leaf| leaf.not_after),
            });
            steps.extend(step);
        }
        // They take turns, or a few that always fail would keep the rest waiting.
        if steps.len() > MOST_STEPS_A_PASS {
            let first = (situation.observed.now % PRIME) as usize % steps.len();
            steps.rotate_left(first);
            steps.truncate(MOST_STEPS_A_PASS);
        }
        let revocations = if may_act { self.revocations() } else { Vec::new() };
        for step in revocations.into_iter().take(MOST_STEPS_A_PASS).chain(steps) {
            self.propose(step);
        }
    }

    fn revocations(&self) -> Vec<Step> {
        let situation = self.situation;
        let Some(accounts) = situation.accounts() else { return Vec::new() };

        let mut steps = Vec::new();
        for account in accounts.made_by(situation.names()).filter(|account| !situation.may_be_declared(&account.user)) {
            let writes = self.tell_etcd(&account, revocation(accounts, &account));
            if !writes.is_empty() {
                let summary = format!("revoke the user {}", account.user);
                steps.push(Step::new(Cause::User(account.user), summary, writes));
            }
        }
        steps
    }

    fn step_for(&self, user: &User) -> Option<Step> {
        match &user.spec {
            Ok(spec) => self.step_for_served(user, spec),
            Err(_) => self.step_for_unserved(user),
        }
    }

    /// Permissions are kept right whatever becomes of the Secret, so they come first.
    fn step_for_served(&self, user: &User, spec: &UserSpec) -> Option<Step> {
        let situation = self.situation;
        let name = &user.name;
        let wanted_secret = situation.wanted_secret(user);
        let secret_is_known = wanted_secret.is_some();
        let secret_write = wanted_secret.and_then(|order| self.secret_write(user, spec, order));
        let secret_is_current = secret_is_known && secret_write.is_none();

        let requests = changes_to_account(situation, user, spec, secret_is_current);
        let changes_account = !requests.is_empty();
        let mut writes = self.tell_etcd(&Account::new(situation.names(), name), requests);
        writes.extend(secret_write);
        if writes.is_empty() {
            return None;
        }
        let summary = if !changes_account {
            format!("write the Secret of the user {name}")
        } else if situation.holder_of(name) == Some(Holder::Nobody) {
            format!("create the user {name}")
        } else {
            format!("update the user {name}")
        };
        Some(Step::new(Cause::User(name.clone()), summary, writes))
    }

    /// It keeps what it has, as far as the cluster still consents.
    fn step_for_unserved(&self, user: &User) -> Option<Step> {
        let situation = self.situation;
        let account = Account::new(situation.names(), &user.name);
        let granted = situation.accounts()?.roles.get(&account.role)?;
        let withdrawn =
            granted.keys().filter(|keys| !user.has_consent(situation.names(), &situation.spec().consent, keys));
        let writes = self.tell_etcd(&account, withdrawn.cloned().map(UserRequest::Forbid).collect());
        if writes.is_empty() {
            return None;
        }
        Some(Step::new(Cause::User(user.name.clone()), format!("update the user {}", user.name), writes))
    }

    /// Nothing without a quorum.
    fn tell_etcd(&self, account: &Account, requests: Vec<UserRequest>) -> Vec<Write> {
        if !self.view.is_quorate() {
            return Vec::new();
        }
        let write = |request| Write::EtcdUser { via: self.voter_to_ask(None), account: account.clone(), request };
        requests.into_iter().map(write).collect()
    }

    /// None if the Secret is as ordered.
    fn secret_write(&self, user: &User, spec: &UserSpec, order: UserSecretOrder) -> Option<Write> {
        let existing = user.secret.object.clone();
        let mut metadata = existing.as_ref().map(|secret| (*secret.metadata).clone()).unwrap_or_default();
        metadata.controller = Some(user.object.reference());
        metadata.other_owners.retain(|owner| owner["uid"] != user.object.uid.as_str());
        metadata.labels.insert(keys::USER.into(), user.object.name.clone());
        let generation = recorded_generation(user).unwrap_or(0).max(spec.generation);
        metadata.annotations.insert(keys::GENERATION.into(), generation.to_string());
        metadata.annotations.insert(keys::USER_OF.into(), self.situation.ledger.cluster_id?.to_string());

        let has_metadata = existing.as_ref().is_some_and(|secret| *secret.metadata == metadata);
        if has_metadata && order == user.secret.content.unchanged() {
            return None;
        }
        let secret = SecretTarget { name: spec.secret.clone(), existing, kind: user.secret.kind.clone(), metadata };
        Some(Write::StoreUserSecret { namespace: user.namespace.clone(), secret, order: Box::new(order) })
    }

    /// Only a few logins are tried in a pass, since each costs etcd a password hash.
    fn awaits_login(&self, user: &User) -> bool {
        let situation = self.situation;
        let is_enforced = situation.accounts().is_some_and(|accounts| accounts.are_enforced);
        let is_ours = situation.holder_of(&user.name) == Some(Holder::Operator);
        is_enforced && is_ours && user.spec.is_ok() && user.login.is_none()
    }

    fn readiness_of(&self, user: &User, has_nothing_to_do: bool) -> Option<Condition> {
        let situation = self.situation;
        let unready = |reason, message: String| Some(Condition::new(false, reason, message));
        let spec = match &user.spec {
            Ok(spec) => spec,
            Err(why) => return unready("NotServed", why.clone()),
        };
        if situation.holder_of(&user.name) == Some(Holder::SomeoneElse) {
            let name = &user.name;
            let message = format!(
                "etcd has a user {name} that someone else made, and it is left alone: delete it with `etcdctl user \
                 delete`, or give the EtcdUser another name"
            );
            return unready("NameTaken", message);
        }
        if let Some(why) = situation.obstacle_to_secret(user, spec) {
            return unready("BadSecret", why);
        }
        let has_consent = |keys| user.has_consent(situation.names(), &situation.spec().consent, keys);
        if let Some(refused) = spec.permissions.keys().find(|keys| !has_consent(keys)) {
            let start = String::from_utf8_lossy(&refused.start);
            let message = format!(
                "the cluster's auth.allowedNamespaces does not let this namespace have {start:?}, so that is not \
                 granted: ask the cluster's owner, or take it out"
            );
            return unready("NotAllowed", message);
        }
        let kind = situation.credential_kind(user, spec);
        if kind == CredentialKind::Certificate && !situation.can_serve(kind) {
            let message = "the operator issues certificates only under tls.client.managed, with clientCertificates: set \
                           credentials to Password, or to ExternalCertificate and bring your own";
            return unready("CannotIssue", message.into());
        }
        if kind == CredentialKind::External && !situation.can_serve(kind) {
            let message = "the cluster asks for no client certificates: set credentials to Password";
            return unready("CannotIssue", message.into());
        }

        let accounts = situation.accounts()?;
        let has_credentials = kind == CredentialKind::Password || situation.takes_certificates_of(kind);
        let is_settled = has_nothing_to_do && self.view.is_quorate() && situation.wanted_secret(user).is_some();
        if !is_settled || !has_credentials || self.awaits_login(user) {
            return None;
        }
        if !accounts.are_enforced {
            let message = "the user and its Secret are in place, but every client has every right until the cluster has \
                           auth.enabled";
            return unready("AuthenticationOff", message.into());
        }
        let lacks_certificate = situation.is_in_use(Side::Client) && user.secret.content.signed_by.is_none();
        let message = if lacks_certificate {
            "the user is in place. Its application must bring a client certificate that the cluster trusts"
        } else {
            "the user is in place, and its Secret lets it in"
        };
        Some(Condition::new(true, "InPlace", message))
    }
}
