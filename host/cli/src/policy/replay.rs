//! `quorate policy replay`.

use super::load::Candidate;
use crate::document;
use crate::output::{Output, Verdict, time};
use anyhow::{Context, Result};
use quorate_core::guard::Guard;
use quorate_core::policy::Consultation;
use quorate_core::record::{Effect, Record};
use quorate_core::text::printable;
use quorate_sandbox::Sandbox;
use serde_json::json;
use std::collections::btree_map::{BTreeMap, Entry};
use std::path::PathBuf;

const MOST_BYTES: u64 = 512 << 20;

/// Shows where a module would have decided otherwise than a decision log says. Exits 1 if it would anywhere.
///
/// Actions are compared, and for the very module and settings that made a record, the reason too. Each record's own
/// settings are used unless --settings gives others.
#[derive(clap::Args)]
pub struct Replay {
    #[command(flatten)]
    candidate: Candidate,
    /// JSON Lines from `quorate decisions`, or - for standard input.
    file: PathBuf,
    /// Saves each record that differs as FOLDER/LINE.json, which `quorate policy eval` takes as its input.
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

#[derive(serde::Serialize)]
struct Difference {
    line: usize,
    recorded: Record,
    replayed: Record,
}

impl Replay {
    pub fn run(self) -> Result<Verdict> {
        let log = document::text(&self.file, MOST_BYTES)?;
        let settings = self.candidate.settings()?;
        let module = self.candidate.file.compile(&Sandbox::new()?)?;
        let hooks = self.candidate.hooks(&module);
        let mut policies = BTreeMap::new();
        let mut differences = Vec::new();
        let mut replayed = 0;
        let mut skipped = 0;
        for (text, line) in log.lines().zip(1..).filter(|(text, _)| !text.trim().is_empty()) {
            let recorded = Record::parse(text)
                .map_err(|why| document::problem(&self.file, format!("line {line} is no decision record: {why}")))?;
            if !hooks.contains(&recorded.hook) {
                skipped += 1;
                continue;
            }
            let settings = settings.as_ref().unwrap_or(&recorded.policy.settings);
            let policy = match policies.entry((recorded.hook, settings.to_string())) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(
                    (self.candidate.policy(&module, recorded.hook, Some(settings.clone())))
                        .with_context(|| format!("replay line {line} (--settings replaces the recorded settings)"))?,
                ),
            };
            let again = Record::new(
                &Consultation::new(recorded.hook, policy, &recorded.input, Guard::default()),
                Effect::Shadow,
                None,
            );
            replayed += 1;
            if differ(&recorded, &again) {
                differences.push(Difference { line, recorded, replayed: again });
            }
        }
        anyhow::ensure!(
            replayed > 0,
            "{} holds no decision of this module's hook, so nothing was compared",
            self.file.display()
        );
        self.save(&differences)?;
        let json = json!({"replayed": replayed, "skipped": skipped, "differences": differences});
        let total =
            format!("{replayed} decisions replayed, {} differ; {skipped} of other hooks skipped", differences.len());
        self.output.emit(&json, || differences.iter().map(describe).chain([total]).collect())?;
        Ok(differences.is_empty().into())
    }

    fn save(&self, differences: &[Difference]) -> Result<()> {
        let Some(folder) = &self.save else { return Ok(()) };
        std::fs::create_dir_all(folder).with_context(|| format!("create {}", folder.display()))?;
        differences.iter().try_for_each(|difference| {
            let path = folder.join(format!("{}.json", difference.line));
            let file = std::fs::File::create_new(&path).with_context(|| format!("create {}", path.display()))?;
            Ok(serde_json::to_writer_pretty(file, &difference.recorded)?)
        })
    }
}

fn differ(recorded: &Record, replayed: &Record) -> bool {
    let action = |record: &Record| record.decision.as_ref().map(|decision| decision.action.clone());
    let same_module = recorded.policy.digest == replayed.policy.digest;
    let same_settings = recorded.policy.settings == replayed.policy.settings;
    if same_module && same_settings {
        recorded.decision != replayed.decision
    } else {
        action(recorded) != action(replayed)
    }
}

fn describe(Difference { line, recorded, replayed }: &Difference) -> String {
    let answer = |record: &Record| {
        let refusal = record.refusal.as_ref().map(|refusal| format!(" [{refusal}]")).unwrap_or_default();
        printable(&format!("{} by {}{refusal}", record.answer(), record.policy.name), 800)
    };
    let when = time(recorded.time);
    let cluster = printable(&recorded.cluster, 130);
    format!(
        "line {line}, {when}, {cluster}, {}:\n  was  {}\n  now  {}\n\n",
        recorded.hook,
        answer(recorded),
        answer(replayed)
    )
}
