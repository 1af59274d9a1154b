//! `quorate policy eval`.

use super::load::Candidate;
use crate::document;
use crate::output::{Output, Usage, Verdict, size, table};
use anyhow::Result;
use quorate_core::guard::Guard;
use quorate_core::model::{Claim, ClusterView, Hook, Input, MemberView, View, example};
use quorate_core::policy::Consultation;
use quorate_core::record::Record;
use quorate_sandbox::Sandbox;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

/// How many members are made up, at most, for an input that lists none.
const MOST_DEFAULT_MEMBERS: u32 = 100;

/// Asks a module for one decision, and the guard for its verdict. Exits 1 if the policy fails or is refused.
#[derive(clap::Args)]
pub struct Eval {
    #[command(flatten)]
    candidate: Candidate,
    /// A YAML or JSON snapshot that gives what differs from a settled cluster, or one decision record. - is stdin.
    input: PathBuf,
    #[command(flatten)]
    output: Output,
}

impl Eval {
    pub fn run(self) -> Result<Verdict> {
        let document = document::mapping(&self.input)?;
        let settings = self.candidate.settings()?;
        let (input, recorded) = match document.get("format") {
            Some(_) => Record::parse(&document.to_string())
                .map(|record| (record.input, Some((record.hook, record.policy.settings.clone()))))
                .map_err(|why| document::problem(&self.input, why))?,
            None => (read_input(&self.input, document)?, None),
        };
        let (recorded_hook, recorded_settings) = recorded.unzip();
        let module = self.candidate.file.compile(&Sandbox::new()?)?;
        let hook = match (self.candidate.hook.or(recorded_hook), &self.candidate.hooks(&module)[..]) {
            (Some(hook), _) | (None, &[hook]) => hook,
            _ => return Err(Usage("the module exports several hooks: choose one with --hook".into()).into()),
        };
        if hook == Hook::Adoption && input.claim.is_none() {
            return Err(document::problem(
                &self.input,
                "the adoption hook needs a `claim`, with a `claimant` and a `candidate`",
            )
            .into());
        }
        let policy = self.candidate.policy(&module, hook, settings.or(recorded_settings))?;
        let asked = Consultation::new(hook, &policy, &input, Guard::default());
        let answer = &asked.answer;
        let json = json!({
            "hook": hook,
            "decision": answer.decision.as_ref().ok(),
            "failure": answer.decision.as_ref().err(),
            "allowed": asked.allowed().is_some(),
            "refusal": asked.refusal,
            "fuel": answer.fuel,
            "memory": answer.memory,
        });
        self.output.emit(&json, || text(&asked))?;
        Ok(asked.allowed().is_some().into())
    }
}

fn text(asked: &Consultation) -> String {
    let mut rows = match &asked.answer.decision {
        Ok(decision) => vec![
            ("decision:", asked.input.describe(&decision.action)),
            ("reason:", decision.reason.clone()),
            ("guard:", asked.refusal.as_ref().map_or("allowed".into(), ToString::to_string)),
        ],
        Err(failure) => vec![("failed:", failure.clone())],
    };
    rows.extend([("fuel:", asked.answer.fuel.to_string()), ("memory:", size(asked.answer.memory))]);
    table(rows.into_iter().map(|(label, value)| vec![label.into(), quorate_core::text::printable(&value, 600)]))
}

/// The keys of an input file. [`Input`] flattens its snapshot, and serde cannot name an unknown key through that.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    now: Option<quorate_core::Timestamp>,
    cluster: Option<ClusterView>,
    members: Option<Vec<MemberView>>,
    facts: Option<quorate_core::Pairs>,
    subject: Option<String>,
    claim: Option<Claim>,
}

fn read_input(path: &Path, document: Value) -> Result<Input, Usage> {
    let Keys { now, cluster, members, facts, subject, claim } = document::typed(path, document)?;
    let cluster = cluster.unwrap_or_else(example::cluster);
    let settled = |number| MemberView { leader: number == 0, ..example::member() };
    let mut members = members.unwrap_or_else(|| (0..cluster.replicas.min(MOST_DEFAULT_MEMBERS)).map(settled).collect());
    for (number, member) in members.iter_mut().enumerate().filter(|(_, member)| member.name.is_empty()) {
        member.name = format!("{}-{number}", cluster.name);
    }
    let mut names = std::collections::BTreeSet::new();
    if let Some(twice) = members.iter().find(|member| !names.insert(&member.name)) {
        return Err(document::problem(path, format!("members: two are named {}", twice.name)));
    }
    let view = View { now: now.unwrap_or(example::NOW), cluster, members, facts: facts.unwrap_or_default() };
    Ok(Input { view: view.into(), subject, claim })
}
