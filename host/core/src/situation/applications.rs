//! What the applications' Secret should hold, and whether it may be written.

use super::Situation;
use crate::model::{ISSUED_FOR, Object, Published, Purpose, Side, Wait, is_secret_of, keys};

impl Situation<'_> {
    pub fn to_publish(self) -> Option<Published> {
        self.observed.credentials.to_publish(self.spec().credentials.as_ref())
    }

    /// Whether the Secret is the cluster's, or was issued for the cluster's own Certificate, as earlier releases had it.
    pub fn may_publish_over(self, secret: &Object) -> bool {
        let name = self.names().tls_secret(Purpose::Application);
        let was_issued_for_us = secret.annotation(ISSUED_FOR) == Some(&name) && secret.label(keys::CLUSTER).is_none();
        let controller = secret.metadata.controller.as_ref();
        let has_no_other_owner = controller.is_none_or(|owner| owner.kind == "Certificate" && owner.name == name);
        is_secret_of(secret, &self.observed.cluster.reference()) || (was_issued_for_us && has_no_other_owner)
    }

    /// A Certificate that would undo any write to the Secret, or one that could not be read and so might.
    pub fn rival_for_published(self) -> Option<Wait> {
        let credentials = &self.observed.credentials;
        let secret = self.names().tls_secret(Purpose::Application);
        let last_writer = credentials.published.object.as_ref().and_then(|secret| secret.annotation(ISSUED_FOR));
        credentials.cert_manager.certificates.iter().find_map(|(name, certificate)| match certificate {
            Err(why) if last_writer == Some(name) => Some(Wait::BadCredentials(why.clone())),
            Err(_) => None,
            Ok(certificate) if certificate.order.secret != secret => None,
            Ok(certificate) if certificate.is_owned_by(&self.observed.cluster) && !self.is_supplied_from(&secret) => {
                Some(Wait::CredentialsPending(format!("the Secret {secret} is being taken over from cert-manager")))
            }
            Ok(_) => Some(Wait::BadCredentials(format!(
                "the Certificate {name} issues into the Secret {secret}, which the operator keeps for applications: \
                 give it another secretName, or delete it"
            ))),
        })
    }

    /// Why the Secret cannot be written now.
    pub fn obstacle_to_publishing(self) -> Option<Wait> {
        let published = &self.observed.credentials.published;
        if let Some(problem) = &published.problem {
            return Some(Wait::BadCredentials(problem.clone()));
        }
        if let Some(rival) = self.rival_for_published() {
            return Some(rival);
        }
        let name = &published.object.as_ref().filter(|secret| !self.may_publish_over(secret))?.name;
        let message = format!("the Secret {name} is not this cluster's, and its name is needed: delete it");
        Some(Wait::BadCredentials(message))
    }

    /// The same, if it is worth reporting. Where clients need no certificate, someone else may have the name.
    pub fn publishing_wait(self) -> Option<Wait> {
        let clients_need_it = self.observed.credentials.installed.content.leaf(Purpose::Application).is_some();
        if clients_need_it { self.obstacle_to_publishing() } else { None }
    }

    /// Whether this side's next stage must wait until applications have been given the present one.
    pub fn applications_are_behind(self, side: Side) -> bool {
        // An expiry would lock them out too, and the operator with them.
        if side == Side::Peer || self.is_running_out(side) {
            return false;
        }
        self.published_secret_is_behind() || self.user_behind().is_some()
    }

    fn published_secret_is_behind(self) -> bool {
        let published = &self.observed.credentials.published.content;
        let is_current = self.to_publish().is_none_or(|content| *published == Some(content));
        if is_current {
            return false;
        }
        let is_not_ours_to_keep = self.obstacle_to_publishing().is_some() && self.publishing_wait().is_none();
        !is_not_ours_to_keep
    }

    /// An extra name or address that the members' certificate does not have yet.
    pub fn missing_extra_host(self) -> Option<Wait> {
        let leaf = self.observed.credentials.installed.content.leaf(Purpose::Server)?;
        let host = self.spec().credentials.as_ref()?.extra_hosts.iter().find(|host| !leaf.subject.covers(host))?;
        Some(Wait::CredentialsPending(format!("no server certificate has been issued for {host} yet")))
    }
}
