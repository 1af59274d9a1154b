//! `quorate policy check`.

use super::load::Candidate;
use crate::output::{Output, Verdict, size, table};
use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use quorate_core::model::Hook;
use quorate_core::plan::Planner;
use quorate_core::policy::Gate;
use quorate_sandbox::{Builtins, Sandbox};
use quorate_simulator::Setup;
use quorate_simulator::campaign::{self, Mix, Outcome};
use serde_json::json;
use std::sync::Arc;

/// Puts a module through simulated faults and spec edits, with no cluster.
///
/// Exits 1, with a short story that shows it, if the policy fails, is refused by the guard, or keeps a cluster from
/// converging. The built-in policies serve the other hooks. A gate is also asked about repairs. It is lifted before
/// a cluster has to converge, so it may hold for as long as it likes.
#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    candidate: Candidate,
    /// How many histories to run.
    #[arg(long, default_value_t = 500, value_parser = clap::value_parser!(u64).range(1..))]
    histories: u64,
    /// The seed of the first history.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    output: Output,
}

impl Check {
    pub fn run(self) -> Result<Verdict> {
        let sandbox = Sandbox::new()?;
        let settings = self.candidate.settings()?;
        let module = self.candidate.file.compile(&sandbox)?;
        let builtins = Builtins::load(&sandbox)?;
        let mut planner = Planner { policies: builtins.lineup(), ..Planner::default() };
        for hook in self.candidate.hooks(&module) {
            let policy = Arc::new(self.candidate.policy(&module, hook, settings.clone())?);
            if hook == Hook::Gate {
                planner.gates.push(Gate { holds_repairs: true, ..Gate::new(policy) });
            } else {
                builtins.substitute(&mut planner.policies, hook, policy, false);
            }
        }
        let has_gate = !planner.gates.is_empty();
        let setup = Setup { planner, relief: None };
        let progress = ProgressBar::new(self.histories)
            .with_style(ProgressStyle::with_template("{bar:40} {pos}/{len} histories, {eta} left")?);
        let seeds = self.seed..self.seed.saturating_add(self.histories);
        let outcome = campaign::run(Mix::Membership, seeds, |_| setup.clone(), || progress.inc(1));
        progress.finish_and_clear();
        let tally = &outcome.tally;
        let failure = outcome.failure.as_ref();
        let json = json!({
            "passed": failure.is_none(),
            "histories": outcome.histories,
            "converged": outcome.converged,
            "decisions": tally.decisions,
            "allows": tally.allows,
            "holds": tally.holds,
            "refusals": tally.refusals,
            "failures": tally.failures,
            "peakFuel": tally.peak_fuel,
            "peakMemory": tally.peak_memory,
            "story": failure.map(|failure| json!({"seed": failure.seed, "events": failure.story, "violation": failure.violation})),
        });
        self.output.emit(&json, || text(&outcome, has_gate))?;
        Ok(failure.is_none().into())
    }
}

fn text(Outcome { histories, converged, tally, failure }: &Outcome, has_gate: bool) -> String {
    let refusals: Vec<_> = tally.refusals.iter().map(|(rule, count)| format!("{count} ({rule})")).collect();
    let mut rows = vec![("converged:", format!("{converged} of {histories} histories"))];
    if has_gate {
        rows.push(("gate allowed:", format!("{} times", tally.allows)));
        rows.push(("gate held:", format!("{} times", tally.holds)));
    }
    rows.extend([
        ("guard refusals:", if refusals.is_empty() { "0".into() } else { refusals.join(", ") }),
        ("policy failures:", tally.failures.to_string()),
        ("peak fuel:", tally.peak_fuel.to_string()),
        ("peak memory:", size(tally.peak_memory)),
    ]);
    let figures = table(rows.into_iter().map(|(label, value)| vec![label.into(), value]));
    failure.as_ref().map_or_else(|| format!("{figures}\npassed"), |failure| format!("{figures}\n{failure}\n\nFAILED"))
}
