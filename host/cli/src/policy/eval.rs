//! `quorate policy eval`.

use super::load::Candidate;
use super::{dates, input};
use crate::document;
use crate::output::{Output, Usage, Verdict, note, size, table, time};
use anyhow::{Result, bail};
use quorate_core::guard::Guard;
use quorate_core::model::{ChangeCause, Hook, WantedFacts};
use quorate_core::policy::{Consultation, Policy};
use quorate_core::text::printable;
use quorate_sandbox::Sandbox;
use quorate_simulator::check::{Expectation, Unmeetable};
use serde_json::json;
use std::path::PathBuf;

/// Asks a module for one decision, and the guard for its verdict. Exits 1 if the policy fails or is refused.
///
/// A gate's hold is a decision like any other, and exits 0 unless --expect names another.
#[derive(clap::Args)]
pub struct Eval {
    #[command(flatten)]
    candidate: Candidate,
    /// A YAML or JSON snapshot that gives what differs from a settled cluster, or one decision record. - is stdin.
    input: PathBuf,
    /// Exits 1 unless the policy decides this, such as wait, hold, "restart demo-1", or restart for any member.
    #[arg(long, value_name = "ACTION")]
    expect: Option<String>,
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
        let expected = self.expect.as_deref().map(|text| expectation(text, hook)).transpose()?;
        let input = input::fit_to_hook(file.input, hook).map_err(|why| document::problem(&self.input, why))?;
        let policy = self.candidate.policy(&module, hook, settings.or(file.settings))?;
        if input.change.as_ref().is_some_and(|change| change.cause == ChangeCause::Repair) {
            note("note: the operator asks a gate about a repair only if its EtcdPolicy has holdsRepairs: true");
        }
        if let Some(key) = dates::first_in_the_future(&input.view) {
            note(format!("note: {} is later than `now`, which is {}", printable(&key, 300), time(input.view.now)));
        }
        let wanted: Vec<_> = policy.wanted_facts().iter().map(in_words).collect();
        let asked = Consultation::new(hook, &policy, &input, Guard::default());
        let answer = &asked.answer;
        let surprise = expected.as_ref().and_then(|expected| surprise(expected, &asked));
        let json = json!({
            "hook": hook,
            "decision": answer.decision.as_ref().ok(),
            "failure": answer.decision.as_ref().err(),
            "allowed": asked.allowed().is_some(),
            "refusal": asked.refusal,
            "log": answer.log,
            "expected": expected.as_ref().map(Expectation::to_string),
            "asExpected": expected.as_ref().map(|_| surprise.is_none()),
            "wantedFacts": wanted,
            "fuel": answer.fuel,
            "memory": answer.memory,
        });
        self.output.emit(&json, || text(&asked, &wanted))?;
        match surprise {
            Some(surprise) => bail!(printable(&surprise, 1000)),
            None => Ok(asked.allowed().is_some().into()),
        }
    }
}

/// Refuses one that no policy of this hook could meet.
fn expectation(text: &str, hook: Hook) -> Result<Expectation, Usage> {
    let actions = Expectation::actions_of(hook);
    Expectation::parse(text, actions).map_err(|unmeetable| {
        let why = match unmeetable {
            Unmeetable::NoSuchAction => format!("the {hook} hook has no such action: use {}", actions.join(" or ")),
            Unmeetable::TooManyMembers(advice) => advice,
        };
        Usage(format!("--expect `{}`: {why}", printable(text, 200)))
    })
}

/// None if the policy has decided as expected, and the guard allows that.
fn surprise(expected: &Expectation, asked: &Consultation) -> Option<String> {
    let what_came = match (&asked.answer.decision, &asked.refusal) {
        (Err(failure), _) => format!("failed: {failure}"),
        (Ok(decision), Some(refusal)) => format!("decided `{}`, which was {refusal}", decision.action),
        (Ok(decision), None) if expected.is_met_by(&decision.action) => return None,
        (Ok(decision), None) => format!("decided `{}`: {}", decision.action, decision.reason),
    };
    Some(format!("expected `{expected}`, but the policy {what_came}"))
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
    table(rows.into_iter().map(|(label, value)| vec![label.into(), printable(&value, 600)]))
}
