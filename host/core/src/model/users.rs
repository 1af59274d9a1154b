//! EtcdUsers and their Secrets. [`Accounts`] is what etcd has of them.

use super::{
    Accounts, Certificate, CertificateOrder, Fingerprint, KeyRange, Login, Names, Object, OwnSecret, PasswordId,
    Permissions, keys,
};
use crate::words::words;
use std::collections::{BTreeMap, BTreeSet};

/// How many EtcdUsers a cluster serves from its own namespace, and from each other one. None can take another's share.
pub const MOST_USERS: usize = 200;
pub const MOST_USERS_FROM_ELSEWHERE: usize = 20;
/// Root is the operator's. The HTTP gateway shows the members' certificate, so its name must have no rights.
pub const RESERVED_USERS: [&str; 2] = ["root", "server"];

#[derive(Clone, Debug, Default)]
pub struct Users {
    /// Those of the cluster's namespace and of the namespaces that it allows.
    pub declared: Vec<User>,
    /// Those whose names in etcd start with one of these have not been read, and may be declared too.
    pub unread: Vec<String>,
    /// None if etcd was not asked, or did not answer.
    pub accounts: Option<Accounts>,
}

#[derive(Clone, Debug)]
pub struct User {
    pub object: Object,
    pub namespace: String,
    /// Its name in etcd.
    pub name: String,
    /// What it asks for, or why nothing is done for it. Whatever etcd has of it then stays.
    pub spec: Result<UserSpec, String>,
    pub secret: OwnSecret<UserCredentials>,
    /// What its status says that it was last given.
    pub last_credentials: Option<CredentialKind>,
    /// None until etcd has been asked, and while authentication is off.
    pub login: Option<Login>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct UserSpec {
    pub permissions: Permissions,
    pub secret: String,
    pub credentials: Option<CredentialKind>,
    pub generation: i32,
}

words!(CredentialKind { Password = "Password", Certificate = "Certificate", External = "ExternalCertificate" });

/// The other namespaces that may have users, each with the prefixes that it is limited to, if any.
pub type Consent = BTreeMap<String, Option<Vec<String>>>;

/// What a user's Secret holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UserCredentials {
    pub endpoints: String,
    pub username: String,
    pub trust: BTreeSet<Fingerprint>,
    pub password: Option<PasswordId>,
    pub certificate: Option<Certificate>,
    /// The installed CA for clients by which that is good now.
    pub signed_by: Option<Fingerprint>,
}

/// What it should hold.
#[derive(Clone, Debug, PartialEq)]
pub struct UserSecretOrder {
    pub endpoints: String,
    pub username: String,
    pub trust: BTreeSet<Fingerprint>,
    pub password: Option<PasswordOrder>,
    pub certificate: Option<CertificateOrder>,
    pub signer: Option<Fingerprint>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PasswordOrder {
    Existing(PasswordId),
    New,
}

impl Users {
    pub fn find(&self, name: &str) -> Option<&User> {
        self.declared.iter().find(|user| user.name == name)
    }

    pub fn may_declare(&self, name: &str) -> bool {
        self.find(name).is_some() || self.unread.iter().any(|start| name.starts_with(start))
    }
}

impl User {
    /// No object's name has an underscore, so no namespace can pass for another.
    pub fn name_in_etcd(cluster: &Names, namespace: &str, name: &str) -> String {
        if namespace == cluster.namespace { name.into() } else { format!("{namespace}_{name}") }
    }

    /// Whether the Secret has its label and no other controller. A backup tool drops the reference.
    pub fn may_write(&self, secret: &Object) -> bool {
        let has_label = secret.label(keys::USER) == Some(&self.object.name);
        has_label && (!secret.has_controller() || secret.is_owned_by(&self.object.uid))
    }

    /// Whether it may be given these keys.
    pub fn has_consent(&self, cluster: &Names, consent: &Consent, keys: &KeyRange) -> bool {
        if self.namespace == cluster.namespace {
            return true;
        }
        match consent.get(&self.namespace) {
            Some(Some(prefixes)) => prefixes.iter().any(|prefix| keys.is_under(prefix)),
            Some(None) => true,
            None => false,
        }
    }
}

impl UserCredentials {
    /// The order that leaves it as it is.
    pub fn unchanged(&self) -> UserSecretOrder {
        UserSecretOrder {
            endpoints: self.endpoints.clone(),
            username: self.username.clone(),
            trust: self.trust.clone(),
            password: self.password.map(PasswordOrder::Existing),
            certificate: self.certificate.as_ref().map(CertificateOrder::keep),
            signer: self.signed_by.clone(),
        }
    }
}
