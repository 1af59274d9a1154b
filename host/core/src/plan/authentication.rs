//! Turning authentication on and off, and rotating root's password.
//!
//! A password is recorded before etcd is told of it, and is forgotten only once etcd is known not to have it.

use super::Draft;
use crate::model::{AuthRequest, Cause, InstallOrder, Passwords, Step, Wait, Write};
use crate::situation::Situation;

impl Draft<'_> {
    pub(super) fn keep_authentication(&mut self) {
        let Situation { observed, ledger } = self.situation;
        let credentials = &observed.credentials;
        let is_known = observed.cluster.spec.credentials.is_some() && credentials.installed.problem.is_none();
        let Ok(wanted) = credentials.password.clone().transpose() else { return };
        if !is_known || !ledger.should_serve() {
            return;
        }
        let set_in = ledger.cluster_id.unwrap_or_default();
        let recorded = credentials.installed.content.passwords;
        let finished = Passwords { current: wanted.map(|password| (password, set_in)), next: None };
        // So authentication that someone else turned on is not the operator's to turn off.
        if recorded == finished && !credentials.recorded_password_fails {
            return;
        }
        let would_begin_a_switch = ledger.goal.authentication != wanted.is_some() && recorded.next.is_none();
        if would_begin_a_switch && self.is_anything_held() {
            return;
        }
        self.wait(Wait::CredentialsPending("authentication does not match the spec yet".into()));
        if !self.view.is_quorate() || !self.ledger_is_stored || ledger.is_taking_over() {
            return;
        }
        let tell_etcd = |request| Write::EtcdAuth { via: self.voter_to_ask(None), request };
        let writes = match (credentials.password_in_doubt(), wanted) {
            (Some(doubted), _) => match credentials.doubted_password_works {
                Some(true) => vec![self.record(Passwords { current: Some((doubted, set_in)), next: None })],
                Some(false) => vec![self.record(Passwords { next: None, ..recorded })],
                None => return,
            },
            (None, Some(password)) if recorded.next.is_none() => {
                vec![self.record(Passwords { next: Some(password), ..recorded })]
            }
            (None, Some(password)) => vec![tell_etcd(AuthRequest::Enable(password)), self.record(finished)],
            (None, None) => vec![tell_etcd(AuthRequest::Disable), self.record(finished)],
        };
        self.propose(Step::new(Cause::Authentication, "set up authentication", writes));
    }

    fn record(&self, passwords: Passwords) -> Write {
        let unchanged = self.situation.observed.credentials.installed.content.unchanged();
        self.install(InstallOrder { passwords, ..unchanged })
    }
}
