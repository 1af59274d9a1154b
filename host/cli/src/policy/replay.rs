//! `quorate policy replay`.

use super::load::Candidate;
use super::records::{self, Place};
use crate::document;
use crate::output::{Output, Verdict, answer, time};
use anyhow::{Context, Result, bail};
use quorate_core::guard::Guard;
use quorate_core::model::Hook;
use quorate_core::policy::Consultation;
use quorate_core::record::{Effect, Record};
use quorate_core::text::printable;
use quorate_sandbox::Sandbox;
use serde_json::json;
use std::collections::BTreeSet;
use std::collections::btree_map::{BTreeMap, Entry};
use std::path::PathBuf;

const MOST_BYTES: u64 = 512 << 20;

/// Shows where a module would have decided otherwise than a decision log says. Exits 1 if it would anywhere.
///
/// It compares the actions, and the ends of two holds if both have one. With the very module and settings that made a
/// record, it compares the reasons too. Each record's own settings are used unless --settings gives others.
#[derive(clap::Args)]
pub struct Replay {
    #[command(flatten)]
    candidate: Candidate,
    /// Records from `quorate decisions`, as lines, as `jq` prints them or in a JSON array. - is standard input.
    file: PathBuf,
    /// Replays only the records of the policy with this name, such as one of a cluster's gates.
    #[arg(long, value_name = "NAME")]
    policy: Option<String>,
    /// Saves each record that differs as FOLDER/LINE.json, which `quorate policy eval` takes as its input.
    ///
    /// Records that begin on the same line are saved as LINE-NUMBER.json.
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

#[derive(serde::Serialize)]
struct Difference {
    #[serde(flatten)]
    place: Place,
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
        let mut other_policies = BTreeSet::new();
        let mut replayed = 0;
        let mut skipped = 0;
        let unreadable = |why| document::problem(&self.file, why);
        for entry in records::split(&log).map_err(unreadable)? {
            let place = entry.place;
            let recorded = entry.read().map_err(unreadable)?;
            if !hooks.contains(&recorded.hook) {
                skipped += 1;
                continue;
            }
            if self.policy.as_ref().is_some_and(|chosen| *chosen != recorded.policy.name) {
                other_policies.insert(recorded.policy.name.clone());
                skipped += 1;
                continue;
            }
            let settings = settings.as_ref().unwrap_or(&recorded.policy.settings);
            let policy = match policies.entry((recorded.hook, settings.to_string())) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let loaded = self.candidate.policy(&module, recorded.hook, Some(settings.clone()));
                    new.insert(loaded.with_context(|| cannot_replay(place, &recorded))?)
                }
            };
            let asked = Consultation::new(recorded.hook, policy, &recorded.input, Guard::default());
            let again = Record::new(&asked, Effect::Shadow, None);
            replayed += 1;
            if differ(&recorded, &again) {
                differences.push(Difference { place, recorded, replayed: again });
            }
        }
        if replayed == 0 {
            bail!("{} {}", self.file.display(), self.why_nothing_was_compared(other_policies));
        }
        self.save(&differences)?;
        let json = json!({"replayed": replayed, "skipped": skipped, "differences": differences});
        let others = if self.policy.is_some() { "other hooks and policies" } else { "other hooks" };
        let total =
            format!("{replayed} decisions replayed, {} differ; {skipped} of {others} skipped", differences.len());
        self.output.emit(&json, || differences.iter().map(describe).chain([total]).collect())?;
        Ok(differences.is_empty().into())
    }

    fn why_nothing_was_compared(&self, other_policies: BTreeSet<String>) -> String {
        match &self.policy {
            Some(chosen) if !other_policies.is_empty() => {
                let others = printable(&Vec::from_iter(other_policies).join(" or "), 600);
                format!("holds no decision of {chosen} for this module's hook: give --policy {others}")
            }
            _ => "holds no decision of this module's hook, so nothing was compared".into(),
        }
    }

    fn save(&self, differences: &[Difference]) -> Result<()> {
        let Some(folder) = &self.save else { return Ok(()) };
        std::fs::create_dir_all(folder).with_context(|| format!("create {}", folder.display()))?;
        for difference in differences {
            let Place { line, record, shares_line } = difference.place;
            let path = folder.join(if shares_line { format!("{line}-{record}.json") } else { format!("{line}.json") });
            let file = std::fs::File::create_new(&path).with_context(|| format!("create {}", path.display()))?;
            serde_json::to_writer_pretty(file, &difference.recorded)?;
        }
        Ok(())
    }
}

fn cannot_replay(place: Place, recorded: &Record) -> String {
    let fix = "--settings replaces the recorded settings";
    if recorded.hook != Hook::Gate {
        return format!("replay {place} ({fix})");
    }
    let gate = printable(&recorded.policy.name, 253);
    format!("replay {place}, of the gate {gate} (--policy chooses one gate's records, and {fix})")
}

fn differ(recorded: &Record, replayed: &Record) -> bool {
    let same_module = recorded.policy.digest == replayed.policy.digest;
    let same_settings = recorded.policy.settings == replayed.policy.settings;
    if same_module && same_settings {
        return recorded.decision != replayed.decision;
    }
    let (Some(was), Some(now)) = (&recorded.decision, &replayed.decision) else {
        return recorded.decision.is_some() != replayed.decision.is_some();
    };
    // A gate need not say when its hold ends, so only two times can disagree.
    let end_differs = was.until.zip(now.until).is_some_and(|(was, now)| was != now);
    was.action != now.action || end_differs
}

fn describe(Difference { place, recorded, replayed }: &Difference) -> String {
    let said = |record: &Record| {
        let refusal = record.refusal.as_ref().map(|refusal| format!(" [{refusal}]")).unwrap_or_default();
        printable(&format!("{} by {}{refusal}", answer(record), record.policy.name), 800)
    };
    let when = time(recorded.time);
    let cluster = printable(&recorded.cluster, 130);
    format!("{place}, {when}, {cluster}, {}:\n  was  {}\n  now  {}\n\n", recorded.hook, said(recorded), said(replayed))
}
