//! Turning authentication on and off, and rotating root's password.

use super::vault::Vault;
use super::{Installed, Keeper};
use crate::context::Context;
use quorate_api::security::Auth;
use quorate_core::ledger::Ledger;
use quorate_core::observation::Cluster;
use quorate_etcd::Connection;

pub async fn wanted(vault: &Vault, auth: &Auth) -> Result<Option<String>, String> {
    let Some(secret) = auth.root_credentials_secret_ref.as_ref().filter(|_| auth.enabled) else { return Ok(None) };
    let [password] = vault.read(&secret.name, [auth.password_key.as_deref().unwrap_or("password")]).await?;
    Ok(Some(password))
}

impl Keeper {
    /// Every password that root may have, the likeliest first.
    pub fn passwords(&self) -> Vec<&String> {
        let Installed { password, next_password, .. } = &self.installed;
        let mut all: Vec<_> =
            password.iter().map(|(it, _)| it).chain(next_password).chain(self.password.iter().flatten()).collect();
        all.dedup();
        all
    }

    /// Restored data comes with its own users, so a password counts as set only in the cluster that it was set in.
    fn password_to_install(&self, ledger: &Ledger) -> Option<Option<(String, String)>> {
        let set_in = ledger.cluster_id.unwrap_or_default().to_string();
        Some(self.password.clone()?.map(|password| (password, set_in)))
    }

    /// Authentication that someone else turned on is not the operator's to turn off, so that is never due.
    pub(super) fn is_password_due(&self, ledger: &Ledger) -> bool {
        self.password_to_install(ledger).is_some_and(|wanted| wanted != self.installed.password)
    }

    /// Makes etcd match the spec, through a healthy voter. Gives whether there was anything to do.
    pub async fn keep_password(
        &mut self,
        context: &Context,
        cluster: &Cluster,
        ledger: &Ledger,
        voter: &Connection,
    ) -> Result<bool, String> {
        let Some(wanted) = self.password_to_install(ledger).filter(|_| self.is_password_due(ledger)) else {
            return Ok(false);
        };
        let (vault, owner) = (Vault::new(&context.client, &cluster.names.namespace), cluster.reference());
        let next_password = wanted.as_ref().map(|(password, _)| password.clone());
        self.install(&vault, &owner, Installed { next_password, ..self.installed.clone() }).await?;
        let changed = match &wanted {
            Some((password, _)) => voter.enable_auth(password).await,
            None => voter.disable_auth().await,
        };
        changed.map_err(|error| error.to_string())?;
        self.install(&vault, &owner, Installed { password: wanted, next_password: None, ..self.installed.clone() })
            .await
            .map(|()| true)
    }
}
