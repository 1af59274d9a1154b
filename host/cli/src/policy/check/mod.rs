//! `quorate policy check`.

mod keys;
mod report;
mod stories;

use super::input;
use super::load::Candidate;
use crate::cluster::Access;
use crate::output::{Output, Verdict, note};
use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressStyle};
use quorate_core::model::View;
use quorate_core::policy::Policy;
use quorate_sandbox::{Builtins, Sandbox};
use quorate_simulator::check::{self, Case, Harm, Outcome};
use report::Report;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Puts a module through simulated faults, edits, dates, sizes, zones and facts, beside the built-in policy.
///
/// Exits 1, with a short story that shows it, if the policy fails, is refused by the guard, does harm that the built-in
/// policy would not, or keeps a cluster from converging. A hold passes if it ends at some time, or on some label,
/// annotation or fact. A gate is also asked about repairs, and may hold for as long as it likes.
#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    candidate: Candidate,
    /// How many histories, which are random sequences of events, to run. With 0, it plays only the stories.
    #[arg(long, value_name = "COUNT", default_value_t = 500)]
    histories: u64,
    /// The seed of the first history.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// A story of your own to play first, or a folder of .story files.
    #[arg(long = "story", value_name = "PATH", required_if_eq("histories", "0"))]
    stories: Vec<PathBuf>,
    #[command(flatten)]
    keys: keys::Named,
    /// A kind of harm that the policy does on purpose. It is counted, and fails nothing.
    #[arg(long, value_name = "HARM", value_delimiter = ',', value_parser = harms())]
    allow: Vec<Harm>,
    /// Starts each history as this live EtcdCluster is now. It is only read.
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
    /// Starts each history as the cluster in this decision record, or this input for `eval`.
    #[arg(long, value_name = "FILE", conflicts_with = "cluster")]
    from: Option<PathBuf>,
    /// Saves a failure here: its story for --story, and the decision that is to blame for `eval` and unit tests.
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    output: Output,
}

fn harms() -> impl TypedValueParser<Value = Harm> {
    let named = |name: String| Harm::ALL.into_iter().find(|harm| harm.name() == name).ok_or("there is no such harm");
    PossibleValuesParser::new(Harm::ALL.map(Harm::name)).try_map(named)
}

impl Check {
    pub fn run(self) -> Result<Verdict> {
        let stories = stories::read(&self.stories)?;
        let mut check = self.prepare()?;
        check.find_keys();
        let mut report = Report::new(&check);
        for (path, story) in &stories {
            let outcome = check.play(story).map_err(|mistake| stories::problem(path, mistake))?;
            report.add_story(path, story, outcome);
            if report.failure().is_some() {
                break;
            }
        }
        if report.failure().is_none() {
            report.add_histories(self.run_histories(&check)?);
        }
        self.output.emit(&report.json(), || report.text())?;
        if let Some((folder, case)) = self.save.as_ref().zip(report.failure()) {
            save(folder, case).with_context(|| format!("save the failure in {}", folder.display()))?;
        }
        Ok(report.failure().is_none().into())
    }

    fn prepare(&self) -> Result<check::Check> {
        let keys = self.keys.keys()?;
        let settings = self.candidate.settings()?;
        let start = self.start()?;
        let sandbox = Sandbox::new()?;
        let module = self.candidate.file.compile(&sandbox)?;
        let mut candidates = BTreeMap::new();
        for hook in self.candidate.hooks(&module) {
            let policy: Arc<dyn Policy> = Arc::new(self.candidate.policy(&module, hook, settings.clone())?);
            candidates.insert(hook, policy);
        }
        let builtins = Builtins::load(&sandbox)?.lineup();
        Ok(check::Check { candidates, builtins, keys, allowed: self.allow.iter().copied().collect(), start })
    }

    fn start(&self) -> Result<Option<Arc<View>>> {
        if let Some(path) = &self.from {
            return Ok(Some(input::read(path)?.input.view));
        }
        let Some(name) = &self.cluster else { return Ok(None) };
        let records = crate::block_on(async { self.access.cluster(name).await?.present_records().await })?;
        let present = records.into_iter().rfind(|record| !record.input.is_hypothetical());
        Ok(Some(present.context("the operator has nothing to say about that cluster yet")?.input.view))
    }

    fn run_histories(&self, check: &check::Check) -> Result<Outcome> {
        let style = ProgressStyle::with_template("{bar:40} {pos}/{len} histories, {eta} left")?;
        let progress = ProgressBar::new(self.histories).with_style(style);
        let outcome = check.run(self.seed..self.seed.saturating_add(self.histories), || progress.inc(1));
        progress.finish_and_clear();
        Ok(outcome)
    }
}

/// Under the first name that is free, since an earlier failure may be a test by now.
fn save(folder: &Path, case: &Case) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    let path = |number: u32, extension: &str| folder.join(format!("failure-{number}.{extension}"));
    let is_free = |number: &u32| !path(*number, "story").exists() && !path(*number, "json").exists();
    let number = (1..u32::MAX).find(is_free).context("it is full")?;
    let mut files = vec![("story", case.events.join("\n"))];
    if let Some(record) = &case.record {
        files.push(("json", serde_json::to_string_pretty(record)?));
    }
    for (extension, text) in files {
        let path = path(number, extension);
        writeln!(std::fs::File::create_new(&path)?, "{text}")?;
        note(format!("saved {}", path.display()));
    }
    Ok(())
}
