//! Whose each of etcd's users is, and what each EtcdUser's Secret should hold.

use super::Situation;
use crate::model::{
    Account, Accounts, CLIENT_PORT, Certificate, CertificateOrder, CredentialKind, Fingerprint, PasswordOrder,
    Permissions, Side, Subject, Terms, User, UserSecretOrder, UserSpec, keys, url,
};

/// Who has a user's name in etcd.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Holder {
    Nobody,
    Operator,
    SomeoneElse,
}

impl<'a> Situation<'a> {
    pub fn users(self) -> &'a [User] {
        self.observed.users.as_ref().map_or(&[], |users| &users.declared)
    }

    pub fn may_be_declared(self, name: &str) -> bool {
        self.observed.users.as_ref().map_or(true, |users| users.may_declare(name))
    }

    /// Unless someone else gave them: a Pod's address can pass to another cluster.
    pub fn accounts(self) -> Option<&'a Accounts> {
        let accounts = self.observed.users.as_ref().ok()?.accounts.as_ref()?;
        if Some(accounts.cluster_id) == self.ledger.cluster_id { Some(accounts) } else { None }
    }

    /// None while etcd has not said.
    pub fn holder_of(self, name: &str) -> Option<Holder> {
        let accounts = self.accounts()?;
        let Some(roles) = accounts.users.get(name) else { return Some(Holder::Nobody) };
        let has_own_role = accounts.roles.contains_key(&Account::new(self.names(), name).role);
        let was_restored_with_one = roles.iter().any(|role| Account::user_of(role) == Some(name));
        let declared = self.users().iter().find(|user| user.name == name);
        let has_lost_its_role = roles.is_empty() && declared.is_some_and(|user| self.secret_records_name(user));
        let is_ours = has_own_role || was_restored_with_one || has_lost_its_role;
        Some(if is_ours { Holder::Operator } else { Holder::SomeoneElse })
    }

    /// Whether its Secret says that the operator has had its name in this very etcd cluster.
    fn secret_records_name(self, user: &User) -> bool {
        let secret = user.secret.object.as_ref().filter(|secret| user.may_write(secret));
        let recorded = secret.and_then(|secret| secret.annotation(keys::USER_OF));
        let is_this_cluster = self.ledger.cluster_id.is_some_and(|id| recorded == Some(&id.to_string()));
        is_this_cluster && user.secret.content.username == user.name
    }

    /// Whether credentials under its name would be its own, and not those of someone else's user.
    pub fn may_have_credentials(self, user: &User) -> bool {
        match self.holder_of(&user.name) {
            Some(holder) => holder != Holder::SomeoneElse,
            None => self.secret_records_name(user),
        }
    }

    /// Those of its permissions that the cluster consents to.
    pub fn permissions_of(self, user: &User, spec: &UserSpec) -> Permissions {
        let mut permissions = spec.permissions.clone();
        permissions.retain(|keys, _| user.has_consent(self.names(), &self.spec().consent, keys));
        permissions
    }

    /// Left to itself, a user keeps the kind that its application has been given.
    pub fn credential_kind(self, user: &User, spec: &UserSpec) -> CredentialKind {
        let held = &user.secret.content;
        let has_own_certificate = held.certificate.as_ref().is_some_and(|leaf| leaf.subject.common_name == user.name);
        match spec.credentials {
            Some(kind) => kind,
            None if held.password.is_some() => CredentialKind::Password,
            None if has_own_certificate => CredentialKind::Certificate,
            None if let Some(kind) = user.last_credentials.filter(|&kind| self.can_serve(kind)) => kind,
            None if self.terms_for_clients().is_some() => CredentialKind::Certificate,
            None => CredentialKind::Password,
        }
    }

    /// Whether the cluster's TLS lets a user have credentials of this kind.
    pub fn can_serve(self, kind: CredentialKind) -> bool {
        match kind {
            CredentialKind::Password => true,
            CredentialKind::Certificate => self.terms_for_clients().is_some(),
            CredentialKind::External => self.is_in_use(Side::Client),
        }
    }

    pub fn terms_for_clients(self) -> Option<Terms> {
        self.spec().credentials.as_ref()?.managed_terms(Side::Client)
    }

    /// The CA that signs clients' certificates now, if the operator has its key.
    pub fn signer_of_users(self) -> Option<&'a Fingerprint> {
        let credentials = &self.observed.credentials;
        let signer = credentials.installed.content.chains.get(&Side::Client)?.signer(self.observed.now)?;
        let authority = credentials.authorities.content.get(&Side::Client.authority())?;
        let mut own = authority.newest.iter().chain(&authority.previous);
        if own.any(|ca| ca.fingerprint == *signer) { Some(signer) } else { None }
    }

    /// Whether a certificate would get a user of this kind into every member.
    pub fn takes_certificates_of(self, kind: CredentialKind) -> bool {
        let can_issue = self.terms_for_clients().is_some() && self.signer_of_users().is_some();
        let all_ask_for_one = self.running_security().iter().all(|security| security.client_certificates);
        all_ask_for_one && (can_issue || kind == CredentialKind::External)
    }

    /// Why its Secret must not be written.
    pub fn obstacle_to_secret(self, user: &User, spec: &UserSpec) -> Option<String> {
        let names = self.names();
        let name = &spec.secret;
        if user.namespace == names.namespace && names.is_own_secret(name) {
            return Some(format!("the cluster needs the name {name} for a Secret of its own: give another secretName"));
        }
        if user.secret.object.as_ref().is_some_and(|secret| !user.may_write(secret)) {
            return Some(format!("the Secret {name} is someone else's: delete it, or give another secretName"));
        }
        user.secret.problem.clone()
    }

    /// None while it may not be written, or what it should hold is not known.
    pub fn wanted_secret(self, user: &User) -> Option<UserSecretOrder> {
        let spec = user.spec.as_ref().ok()?;
        let installed = &self.observed.credentials.installed;
        let is_known = installed.problem.is_none() && self.spec().credentials.is_some();
        if !is_known || self.obstacle_to_secret(user, spec).is_some() || !self.may_have_credentials(user) {
            return None;
        }
        let kind = self.credential_kind(user, spec);
        let is_rotated = recorded_generation(user).is_some_and(|recorded| recorded < spec.generation);

        let mut order = user.secret.content.unchanged();
        order.endpoints = self.endpoints();
        order.username = user.name.clone();
        let server = installed.content.chains.get(&Side::Server);
        order.trust = server.iter().flat_map(|chain| chain.trust.keys()).cloned().collect();
        if kind == CredentialKind::External {
            order.certificate = None;
            order.signer = None;
        }
        // Until then, a password that it has is its only way in.
        if kind != CredentialKind::Password && self.takes_certificates_of(kind) {
            order.password = None;
        }
        let lacks_its_password = kind == CredentialKind::Password && order.password.is_none();
        let has_an_outdated_password = is_rotated && order.password.is_some();
        if lacks_its_password || has_an_outdated_password {
            // A new password locks its application out until etcd has it too.
            self.accounts()?;
            order.password = Some(PasswordOrder::New);
        }

        // With no name, a certificate only opens the connection, and the HTTP gateway takes it.
        let common_name = if kind == CredentialKind::Certificate { user.name.as_str() } else { "" };
        if kind != CredentialKind::External
            && let Some(terms) = self.terms_for_clients()
            && let Some(signer) = self.signer_of_users()
        {
            let will_do = |leaf: &Certificate| {
                let is_due = is_rotated || self.observed.now >= leaf.due_at(terms.lifetime);
                order.signer.as_ref() == Some(signer) && leaf.subject.common_name == common_name && !is_due
            };
            if !user.secret.content.certificate.as_ref().is_some_and(will_do) {
                let subject = Subject { common_name: common_name.into(), ..Subject::default() };
                order.certificate = Some(CertificateOrder::new(subject, terms.lifetime, self.observed.now));
                order.signer = Some(signer.clone());
            }
        }
        Some(order)
    }

    /// The client Service's URL. It is plaintext until every member takes TLS.
    fn endpoints(self) -> String {
        let service = self.observed.services.get(&self.names().cluster);
        let port = service.and_then(|service| service.routing.ports.iter().find(|port| port.leads_to_clients()));
        let port = port.and_then(|port| port.port.try_into().ok()).unwrap_or(CLIENT_PORT);
        let has_tls = self.running_security().iter().all(|security| security.client_tls);
        url(has_tls, &self.names().service_host(), port)
    }

    /// Whose Secret may have yet to get the CAs that are installed, or a certificate from the one that signs.
    ///
    /// Only those of the cluster's own namespace count. No other may hold up its change of CA.
    pub fn user_behind(self) -> Option<String> {
        if self.observed.users.is_err() {
            return Some("the EtcdUsers, which cannot be read".into());
        }
        let is_behind = |user: &&User| {
            let held = &user.secret.content;
            let lacks_something = |order: UserSecretOrder| order.trust != held.trust || order.signer != held.signed_by;
            user.secret.problem.is_some()
                || (user.secret.object.is_some() && self.wanted_secret(user).is_some_and(lacks_something))
        };
        let mut own = self.users().iter().filter(|user| user.namespace == self.names().namespace);
        own.find(is_behind).map(|user| format!("the Secret of the EtcdUser {}", user.name))
    }
}

/// The highest `spec.generation` that the user's credentials answer. None for a Secret that a person has prepared.
pub(crate) fn recorded_generation(user: &User) -> Option<i32> {
    user.secret.object.as_ref()?.annotation(keys::GENERATION)?.parse().ok()
}
