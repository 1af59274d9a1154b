//! Which stage of trust the members are at, and how they should run next.

use super::Situation;
use crate::model::{
    CertificateSource, Chain, CredentialsSpec, InstallOrder, PeerMode, Pod, Security, Side, TemplateHash, Wait, Wanted,
};
use crate::text::short_hash;
use std::collections::BTreeSet;

impl<'a> Situation<'a> {
    /// How each member runs, and how each would if its Pod were made again.
    pub fn running_security(self) -> BTreeSet<Security> {
        let is_of_a_member = |hash: &TemplateHash| self.ledger.members.iter().any(|member| member.template == *hash);
        let recorded: Vec<_> = self.ledger.templates.iter().filter(|(hash, _)| is_of_a_member(hash)).collect();
        let runs_another = |pod: &&Pod| !recorded.iter().any(|(hash, _)| pod.runs(hash));
        let other_pods = self.observed.pods.values().filter(runs_another);
        let of_other_pods = other_pods.filter_map(|pod| self.observed.cluster.security_of(pod));
        recorded.iter().map(|(_, template)| template.security()).chain(of_other_pods).collect()
    }

    pub fn is_in_use(self, side: Side) -> bool {
        self.running_security().iter().any(|security| side.is_used_by(security))
    }

    /// Whether every member has loaded the CAs that are installed.
    pub fn is_trust_settled(self) -> bool {
        self.running_security().iter().all(|security| self.stage(security).as_ref() == Some(&security.stage))
    }

    /// Whether a certificate will soon expire unless members are restarted: to load its successor's CA, or to do without it.
    pub fn is_rollout_urgent(self) -> bool {
        let has_successor = self.chains_running_out().any(|(_, chain)| chain.trust.len() > 1);
        (has_successor && !self.is_trust_settled()) || self.given_up_certificate_runs_out()
    }

    /// The least change to the present security that keeps a certificate from expiring in use.
    pub fn security_to_avert_expiry(self, present: Security, wanted: Security) -> Security {
        match self.stage(&present) {
            Some(stage) if !self.given_up_certificate_runs_out() => Security { stage, ..present },
            Some(_) | None => Security { jwt: present.jwt, token_key_changes: present.token_key_changes, ..wanted },
        }
    }

    /// One that the spec no longer asks for is not renewed.
    fn given_up_certificate_runs_out(self) -> bool {
        let Some(spec) = &self.spec().credentials else { return false };
        self.chains_running_out().any(|(side, _)| !spec.certificates.contains_key(side) && self.is_in_use(*side))
    }

    /// Whether a certificate of this side, or its CA, will soon expire.
    pub fn is_running_out(self, side: Side) -> bool {
        self.chains_running_out().any(|(running_out, _)| *running_out == side)
    }

    fn chains_running_out(self) -> impl Iterator<Item = (&'a Side, &'a Chain)> {
        let now = self.observed.now;
        self.observed.credentials.installed.content.chains.iter().filter(move |(_, chain)| {
            let signer = chain.signed_by.as_ref().and_then(|signer| chain.trust.get(signer));
            chain.leaves.values().chain(signer).any(|certificate| certificate.is_running_out(now))
        })
    }

    /// Whether the order would bring back an earlier stage that a member is still recorded at.
    ///
    /// That member would count as having loaded its CAs. But if it has restarted since, it has others.
    pub fn repeats_a_stage(self, order: &InstallOrder) -> bool {
        let stage_after =
            |side: &Side| self.observed.credentials.stage_after(order.chains.get(side)?, self.observed.now);
        let is_behind = |security: &Security| self.stage(security).is_some_and(|stage| stage != security.stage);
        let would_be_current = |security: &Security| {
            let next_stage = stage_of_sides(security, order.reversals, stage_after);
            next_stage.as_ref() == Some(&security.stage)
        };
        self.running_security().iter().any(|security| is_behind(security) && would_be_current(security))
    }

    /// The stage of a member that starts now. None if a certificate that it needs is not installed.
    fn stage(self, security: &Security) -> Option<String> {
        let installed = &self.observed.credentials.installed.content;
        stage_of_sides(security, installed.reversals, |side| Some(installed.chains.get(side)?.stage.clone()))
    }

    /// How members should run next, on the way to what the spec asks for.
    pub fn next_security(self, wanted: &Wanted) -> Result<Security, Wait> {
        let mut security = wanted.security.clone();
        if security.jwt.is_some() {
            security.token_key_changes = self.token_key_changes();
        }
        // Founders derive their IDs from their peer URLs, so the scheme holds until every one has started.
        let founder_is_due = self.ledger.voters().any(|voter| !voter.started);
        if founder_is_due && let Some(founded_with) = self.ledger.goal_template() {
            security.peer = founded_with.security().peer;
        }
        let running = self.running_security().iter().map(|running| running.peer).collect();
        security.peer = PeerMode::next(security.peer, &running).map_err(Wait::InvalidSpec)?;
        match self.stage(&security) {
            Some(stage) => Ok(Security { stage, ..security }),
            None => Err(self.wait_for_certificates()),
        }
    }

    /// Why a certificate that members need next is not installed.
    fn wait_for_certificates(self) -> Wait {
        let waits = self.credential_waits();
        let problems: Vec<_> = waits.iter().filter(|wait| wait.stall_reason().is_some()).map(Wait::to_string).collect();
        if !problems.is_empty() {
            return Wait::InvalidSpec(format!("its certificates are not ready: {}", problems.join("; ")));
        }
        waits.into_iter().next().unwrap_or_else(|| Wait::CredentialsPending("its certificates are being issued".into()))
    }

    fn token_key_changes(self) -> Option<u32> {
        let installed = &self.observed.credentials.installed;
        if installed.problem.is_some() {
            return self.ledger.goal_template()?.security().token_key_changes;
        }
        match &installed.content.token_key {
            Some(key) if key.changes > 0 => Some(key.changes),
            Some(_) | None => None,
        }
    }

    /// What a person, or cert-manager, has to put right.
    pub fn credential_waits(self) -> Vec<Wait> {
        let credentials = &self.observed.credentials;
        if let Some(problem) = &credentials.installed.problem {
            // A cluster that needs no Secret is not held up by someone else's under that name.
            let asks_for_none = self.spec().credentials == Some(CredentialsSpec::default());
            let uses_none = self.running_security().iter().all(Security::is_plain);
            return if asks_for_none && uses_none { Vec::new() } else { vec![Wait::BadCredentials(problem.clone())] };
        }
        let mut waits = Vec::new();
        if let Some(Err(problem)) = &credentials.password {
            waits.push(Wait::BadCredentials(problem.clone()));
        }
        if let Some(Err(problem)) = &credentials.token_key {
            waits.push(Wait::BadCredentials(problem.clone()));
        }
        for (side, source) in self.spec().credentials.iter().flat_map(|spec| &spec.certificates) {
            waits.extend(self.source_problem(*side, source).map(Wait::BadCredentials));
            if let CertificateSource::CertManager(source) = source {
                waits.extend(self.cert_manager_wait(*side, source));
            }
        }
        waits.extend(self.publishing_wait());
        waits.extend(self.missing_extra_host());
        waits.dedup();
        waits
    }

    /// Why nothing may be taken from where the spec says that this side's certificates are.
    pub fn source_problem(self, side: Side, source: &CertificateSource) -> Option<String> {
        let credentials = &self.observed.credentials;
        match source {
            CertificateSource::Managed { terms: Err(why), .. } => Some(why.clone()),
            CertificateSource::Managed { terms: Ok(_), .. } => credentials.authorities.problem.clone(),
            CertificateSource::Secret(_) => credentials.supplied.get(&side)?.as_ref().err().cloned(),
            CertificateSource::CertManager(_) => {
                side.purposes().iter().find_map(|purpose| self.certificate_problem(*purpose))
            }
        }
    }
}

/// One stage for all the sides that a member uses. None if one of them has none.
fn stage_of_sides(security: &Security, reversals: u32, stage_of: impl Fn(&Side) -> Option<String>) -> Option<String> {
    let mut stages = String::new();
    for side in Side::ALL.iter().filter(|side| side.is_used_by(security)) {
        stages += &stage_of(side)?;
    }
    if stages.is_empty() {
        return Some(stages);
    }
    if reversals > 0 {
        stages += &reversals.to_string();
    }
    Some(short_hash(&stages))
}
