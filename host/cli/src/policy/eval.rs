//! `quorate policy eval`.

use super::input;
use super::load::Candidate;
use crate::document;
use crate::output::{Output, Usage, Verdict, note, size, table, time};
use anyhow::Result;
use quorate_core::guard::Guard;
use quorate_core::model::{ChangeCause, Hook, WantedFacts};
use quorate_core::policy::{Consultation, Policy};
use quorate_sandbox::Sandbox;
use serde_json::json;
use std::path::PathBuf;

/// Asks a module for one decision, and the guard for its verdict. Exits 1 if the policy fails or is refused.
///
/// A gate's hold is a decision like any other, and exits 0.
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
        let file = input::read(&self.input)?;
        let settings = self.candidate.settings()?;
        let module = self.candidate.file.compile(&Sandbox::new()?)?;
        let hook = match (self.candidate.hook.or(file.hook), &self.candidate.hooks(&module)[..]) {
            (Some(hook), _) | (None, &[hook]) => hook,
            _ => return Err(Usage("the module exports several hooks: choose one with --hook".into()).into()),
        };
        let input = input::fit_to_hook(file.input, hook).map_err(|why| document::problem(&self.input, why))?;
        let policy = self.candidate.policy(&module, hook, settings.or(file.settings))?;
        if input.change.as_ref().is_some_and(|change| change.cause == ChangeCause::Repair) {
            note("note: the operator asks a gate about a repair only if its EtcdPolicy has holdsRepairs: true");
        }
        let wanted: Vec<_> = policy.wanted_facts().iter().map(in_words).collect();
        let asked = Consultation::new(hook, &policy, &input, Guard::default());
        let answer = &asked.answer;
        let json = json!({
            "hook": hook,
            "decision": answer.decision.as_ref().ok(),
            "failure": answer.decision.as_ref().err(),
            "allowed": asked.allowed().is_some(),
            "refusal": asked.refusal,
            "log": answer.log,
            "wantedFacts": wanted,
            "fuel": answer.fuel,
            "memory": answer.memory,
        });
        self.output.emit(&json, || text(&asked, &wanted))?;
        Ok(asked.allowed().is_some().into())
    }
}

/// As the module asks for them.
fn in_words(wanted: &WantedFacts) -> String {
    match wanted {
        WantedFacts::Latency => "latency".into(),
        WantedFacts::Clusters { namespace, labels } => {
            let terms: Vec<_> = labels.iter().map(|(key, value)| format!("{key}={value}")).collect();
            format!("clusters:{namespace}:{}", terms.join(","))
        }
    }
}

fn text(asked: &Consultation, wanted_facts: &[String]) -> String {
    let mut rows = Vec::new();
    match &asked.answer.decision {
        Ok(decision) => {
            rows.push(("decision:", asked.input.describe(&decision.action)));
            rows.push(("reason:", decision.reason.clone()));
            rows.extend(decision.until.map(|until| ("until:", time(until))));
            match &asked.refusal {
                Some(refusal) => rows.push(("guard:", refusal.to_string())),
                // A gate takes no step for the guard to allow, and "allowed" would read as the opposite of a hold.
                None if asked.hook == Hook::Gate => {}
                None => rows.push(("guard:", "allowed".into())),
            }
        }
        Err(failure) => rows.push(("failed:", failure.clone())),
    }
    rows.extend(asked.answer.log.iter().map(|line| ("log:", line.clone())));
    rows.extend(wanted_facts.iter().map(|facts| ("wants:", facts.clone())));
    rows.extend([("fuel:", asked.answer.fuel.to_string()), ("memory:", size(asked.answer.memory))]);
    table(rows.into_iter().map(|(label, value)| vec![label.into(), quorate_core::text::printable(&value, 600)]))
}
