//! The rules for EtcdUsers: root and other people's users are never touched, and nobody gets more than was asked for.

use super::{Check, Review, Verdict};
use crate::model::{
    Account, CertificateOrder, PasswordId, RESERVED_USERS, SecretTarget, User, UserRequest, UserSecretOrder, Write,
};
use crate::situation::Holder;

impl<'a> Review<'a> {
    pub(super) fn change_user(self, account: &Account, request: &UserRequest) -> Verdict {
        let situation = self.situation;
        let name = &account.user;
        self.guard.quorate(self.view())?;
        self.require_not_reserved(name)?;
        let is_its_role = match request {
            UserRequest::DeleteRole(role) => Account::user_of(role) == Some(name),
            UserRequest::AddRole
            | UserRequest::Permit(..)
            | UserRequest::Forbid(_)
            | UserRequest::AddUser(_)
            | UserRequest::SetPassword(_)
            | UserRequest::GrantRole
            | UserRequest::RevokeRole(_)
            | UserRequest::DeleteUser => true,
        };
        let is_marked = is_its_role && *account == Account::new(situation.names(), name);
        self.require(Check::RoleIsOurs, is_marked, "the role was not made for this user")?;
        let is_ours = situation.holder_of(name).is_some_and(|holder| holder != Holder::SomeoneElse);
        self.require(Check::UserIsOurs, is_ours, format_args!("the user {name} may be someone else's"))?;

        let declared = self.declared(name);
        match request {
            UserRequest::Permit(keys, access) => {
                let is_asked_for = declared.is_some_and(|user| {
                    let is_in_spec = user.spec.as_ref().is_ok_and(|spec| spec.permissions.get(keys) == Some(access));
                    is_in_spec && user.has_consent(situation.names(), &situation.spec().consent, keys)
                });
                self.require(Check::PermissionIsAskedFor, is_asked_for, "no EtcdUser may have that permission")
            }
            UserRequest::AddUser(password) => self.require_in_secret(declared, *password),
            UserRequest::SetPassword(password) => self.require_in_secret(declared, Some(*password)),
            UserRequest::DeleteUser => {
                let adds_user =
                    |write: &Write| matches!(write, Write::EtcdUser { request: UserRequest::AddUser(_), .. });
                let is_made_again = self.step.writes.iter().any(adds_user);
                self.revoke(name, is_made_again)
            }
            UserRequest::DeleteRole(role) => {
                let is_from_before_restore = *role != account.role;
                self.revoke(name, is_from_before_restore)
            }
            UserRequest::AddRole | UserRequest::Forbid(_) | UserRequest::GrantRole | UserRequest::RevokeRole(_) => {
                Ok(())
            }
        }
    }

    pub(super) fn store_user_secret(self, namespace: &str, secret: &SecretTarget, order: &UserSecretOrder) -> Verdict {
        let situation = self.situation;
        let name = &order.username;
        self.require_not_reserved(name)?;
        let declared = self.declared(name);
        let is_its_secret = declared.is_some_and(|user| {
            let is_named =
                user.namespace == namespace && user.spec.as_ref().is_ok_and(|spec| spec.secret == secret.name);
            is_named && secret.existing.as_ref().is_none_or(|existing| user.may_write(existing))
        });
        let why = format_args!("the Secret {} is not {name}'s", secret.name);
        self.require(Check::SecretIsTheUsers, is_its_secret, why)?;

        let Some(CertificateOrder::New { subject, .. }) = &order.certificate else { return Ok(()) };
        let is_own_name =
            subject.common_name == *name && declared.is_some_and(|user| situation.may_have_credentials(user));
        let passes_for_nobody_else = subject.hosts.is_empty() && (subject.common_name.is_empty() || is_own_name);
        self.require(Check::CertificateIsForItsUser, passes_for_nobody_else, "its holder could pass for someone else")?;
        let is_trusted = order.signer.is_some() && order.signer.as_ref() == situation.signer_of_users();
        self.require(Check::UsersSignerIsInstalled, is_trusted, "members may not trust that CA")
    }

    fn declared(self, name: &str) -> Option<&'a User> {
        self.situation.observed.users.as_ref().ok()?.find(name)
    }

    fn require_not_reserved(self, name: &str) -> Verdict {
        let why = format_args!("the user {name} is not for an application");
        self.require(Check::RootIsLeftAlone, !RESERVED_USERS.contains(&name), why)
    }

    fn require_in_secret(self, user: Option<&User>, password: Option<PasswordId>) -> Verdict {
        let is_stored =
            user.is_some_and(|user| user.secret.object.is_some() && user.secret.content.password == password);
        self.require(Check::UserPasswordIsStoredFirst, is_stored, "its Secret must have its credentials first")
    }

    fn revoke(self, name: &str, has_successor: bool) -> Verdict {
        let why = format_args!("an EtcdUser still declares {name}");
        self.require(Check::DeclaredUserStays, has_successor || !self.situation.may_be_declared(name), why)
    }
}
