//! The decision log: the latest records of each cluster, within a fixed amount of memory.

use crate::metrics::Metrics;
use anyhow::{Context, Result};
use parking_lot::Mutex;
use quorate_core::Timestamp;
use quorate_core::model::facts::Latency;
use quorate_core::model::{DecisionId, Hook, Names, Observation, Outcome, View};
use quorate_core::plan::Plan;
use quorate_core::policy::{Consultation, Identity};
use quorate_core::record::{Effect, Record};
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, mpsc};
use std::{io::Write, path::Path};

const BYTES_PER_CLUSTER: usize = 1 << 20;
const BYTES_IN_ALL: usize = 16 << 20;
/// How many lines may wait to be written to the file.
const FILE_BACKLOG: usize = 1024;
/// For how many questions a cluster's log remembers an answer whose record made room for other clusters'.
const MOST_DISPLACED: usize = 32;
/// For how long an answer counts as a repeat though its figures have changed.
const SAME_GIST_FOR_SECONDS: u64 = 600;

#[derive(Default)]
pub struct Journal {
    logs: Mutex<Logs>,
    /// Takes each line to the file, if there is one.
    file: Option<mpsc::SyncSender<Arc<str>>>,
}

#[derive(Default)]
struct Logs {
    clusters: BTreeMap<Names, Log>,
    /// The sum over all clusters.
    bytes: usize,
}

/// One cluster's records, oldest first.
#[derive(Default)]
struct Log {
    entries: VecDeque<Entry>,
    /// Oldest first. Without these, a fleet whose records do not all fit would record them again at every pass.
    displaced: VecDeque<Summary>,
    bytes: usize,
    view: Option<Arc<View>>,
    /// By member, as the last pass knew it.
    latency: BTreeMap<String, Latency>,
}

struct Entry {
    summary: Summary,
    /// The record as a line of JSON.
    line: Arc<str>,
}

/// As much of a record as it takes to tell whether another repeats it.
#[derive(Clone)]
struct Summary {
    /// Who was asked, and about what.
    question: String,
    policy: Arc<Identity>,
    answer: String,
    until: Option<Timestamp>,
    time: Timestamp,
}

/// The part that a policy had in a decision. Several can answer one question, and each repeats only itself.
pub enum Part<'a> {
    InForce,
    Fallback,
    /// With the answer that it is compared to.
    Shadow {
        against: &'a str,
    },
}

impl Journal {
    /// `copy_to` is a file to append every record to, or `-` for standard output.
    pub fn new(copy_to: Option<&Path>) -> Result<Self> {
        let Some(path) = copy_to else { return Ok(Self::default()) };
        Ok(Self { logs: Mutex::default(), file: Some(write_in_background(open(path)?)) })
    }

    /// Notes the decisions of a pass that has been acted on.
    pub fn note(&self, observed: &Observation, plan: &Plan, outcomes: &[Outcome], metrics: &Metrics) {
        let names = &observed.cluster.names;
        for (place, asked) in plan.consultations.iter().enumerate().filter(|(_, asked)| was_called(asked)) {
            let Some(record) = plan.record(DecisionId(place), outcomes) else { continue };
            let part = if asked.fallback { Part::Fallback } else { Part::InForce };
            metrics.decided(&record);
            self.add(names, &record, part);
        }
        let mut logs = self.logs.lock();
        let log = logs.clusters.entry(names.clone()).or_default();
        log.view = Some(plan.view.clone());
        log.latency.clone_from(&observed.surroundings.facts.latency);
    }

    /// Adds a record, unless it changed nothing and repeats the last answer to the same question. Says whether it did.
    pub fn add(&self, names: &Names, record: &Record, part: Part) -> bool {
        let summary = Summary::new(record, part);
        let mut logs = self.logs.lock();
        let changed_nothing = record.outcome != Effect::Done;
        let is_repeat = logs.clusters.get(names).is_some_and(|log| log.last_said(&summary));
        if changed_nothing && is_repeat {
            return false;
        }
        let Ok(json) = serde_json::to_string(record) else { return false };
        let line = Arc::<str>::from(json + "\n");
        if let Some(file) = &self.file
            && file.try_send(line.clone()).is_err()
        {
            tracing::warn!("the decision log's file cannot keep up, so a record is missing from it");
        }
        logs.push(names, Entry { summary, line });
        true
    }

    /// As JSON Lines, oldest first.
    pub fn records(&self, names: &Names) -> Option<String> {
        let logs = self.logs.lock();
        let log = logs.clusters.get(names)?;
        Some(log.entries.iter().map(|entry| &*entry.line).collect())
    }

    /// What the last pass saw.
    pub fn view(&self, names: &Names) -> Option<Arc<View>> {
        self.logs.lock().clusters.get(names)?.view.clone()
    }

    /// The same, for every cluster.
    pub fn views(&self) -> Vec<(Names, Arc<View>)> {
        let logs = self.logs.lock();
        logs.clusters.iter().filter_map(|(names, log)| Some((names.clone(), log.view.clone()?))).collect()
    }

    pub fn latency(&self, names: &Names) -> BTreeMap<String, Latency> {
        self.logs.lock().clusters.get(names).map(|log| log.latency.clone()).unwrap_or_default()
    }

    pub fn forget(&self, names: &Names) {
        let mut logs = self.logs.lock();
        if let Some(log) = logs.clusters.remove(names) {
            logs.bytes -= log.bytes;
        }
    }
}

impl Summary {
    fn new(record: &Record, part: Part) -> Self {
        let object = record.input.claim.as_ref().map(|claim| (&claim.candidate.kind, &claim.candidate.name));
        let change = record.input.change.as_ref().map(|change| (&change.id, change.kind, &change.member, change.cause));
        let (speaker, against) = match part {
            // Several gates are in force at once.
            Part::InForce if record.hook == Hook::Gate => (record.policy.name.as_str(), ""),
            Part::InForce => ("", ""),
            Part::Fallback => ("(fallback)", ""),
            Part::Shadow { against } => (record.policy.name.as_str(), against),
        };
        Self {
            question: format!("{} {object:?} {change:?} {} {speaker}", record.hook, record.input.is_hypothetical()),
            policy: record.policy.clone(),
            answer: format!("{} {:?} {} {:?} {against}", record.answer(), record.refusal, record.outcome, record.error),
            until: record.decision.as_ref().and_then(|decision| decision.until),
            time: record.time,
        }
    }

    fn repeats(&self, earlier: &Self) -> bool {
        if self.policy != earlier.policy {
            return false;
        }
        let is_same = self.answer == earlier.answer && self.until == earlier.until;
        let is_recent = self.time < earlier.time.saturating_add(SAME_GIST_FOR_SECONDS);
        is_same || (is_recent && without_figures(&self.answer) == without_figures(&earlier.answer))
    }
}

/// The text with `#` for each figure, such as `12`, `0.5ms` or `2024-01-01`. A name such as `demo-1` stays as it is.
pub fn without_figures(text: &str) -> String {
    let ends_word = |character: char| !character.is_alphanumeric() && !matches!(character, '-' | '_' | '.');
    let mut gist = String::new();
    for piece in text.split_inclusive(ends_word) {
        let word = piece.trim_end_matches(ends_word);
        gist.push_str(if is_figure(word) { "#" } else { word });
        gist.push_str(&piece[word.len()..]);
    }
    gist
}

fn is_figure(word: &str) -> bool {
    let starts_with_digit = word.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit());
    // A cluster's name can start with a digit too, as in `2nd-1`.
    let is_numbered_name = word.rsplit_once('-').is_some_and(|(name, _)| name.contains(char::is_lowercase));
    starts_with_digit && !is_numbered_name
}

impl Logs {
    /// Makes room at the cost of the cluster that has most, so that a noisy one pushes out no quiet one.
    fn push(&mut self, names: &Names, entry: Entry) {
        let log = self.clusters.entry(names.clone()).or_default();
        log.bytes += entry.line.len();
        self.bytes += entry.line.len();
        log.entries.push_back(entry);
        while log.bytes > BYTES_PER_CLUSTER && log.entries.len() > 1 {
            self.bytes -= log.drop_oldest();
        }
        while self.bytes > BYTES_IN_ALL {
            let Some(fullest) = self.clusters.values_mut().max_by_key(|log| log.bytes) else { break };
            self.bytes -= fullest.displace_oldest();
        }
    }
}

impl Log {
    /// Whether the latest record about the same question says the same.
    fn last_said(&self, summary: &Summary) -> bool {
        let said = self.displaced.iter().chain(self.entries.iter().map(|entry| &entry.summary));
        let latest = said.rev().find(|earlier| earlier.question == summary.question);
        latest.is_some_and(|earlier| summary.repeats(earlier))
    }

    /// Gives the bytes that this frees.
    fn drop_oldest(&mut self) -> usize {
        let Some(oldest) = self.entries.pop_front() else { return 0 };
        self.bytes -= oldest.line.len();
        self.displaced.retain(|earlier| earlier.question != oldest.summary.question);
        oldest.line.len()
    }

    /// The same, but its answer is remembered.
    fn displace_oldest(&mut self) -> usize {
        let summary = self.entries.front().map(|oldest| oldest.summary.clone());
        let freed = self.drop_oldest();
        self.displaced.extend(summary);
        if self.displaced.len() > MOST_DISPLACED {
            self.displaced.pop_front();
        }
        freed
    }
}

fn open(path: &Path) -> Result<Box<dyn Write + Send>> {
    if path.to_str() == Some("-") {
        return Ok(Box::new(std::io::stdout()));
    }
    let file = std::fs::File::options().create(true).append(true).open(path);
    Ok(Box::new(file.with_context(|| format!("open the decision log {}", path.display()))?))
}

/// Writes on a thread of its own, so that a slow disk or reader holds up no cluster.
fn write_in_background(mut file: Box<dyn Write + Send>) -> mpsc::SyncSender<Arc<str>> {
    let (sender, lines) = mpsc::sync_channel::<Arc<str>>(FILE_BACKLOG);
    std::thread::spawn(move || {
        for line in lines {
            if let Err(error) = file.write_all(line.as_bytes()) {
                tracing::warn!("write the decision log: {error}");
            }
        }
    });
    sender
}

/// A policy that is not loaded, or is backing off, answers without running. There is nothing in that to replay.
pub fn was_called(asked: &Consultation) -> bool {
    asked.answer.fuel > 0
}

/// What the policy did wrong, if anything. An answer about a made-up view is never carried out, so may be refused.
pub fn fault(asked: &Consultation) -> Option<String> {
    if asked.input.is_hypothetical() && asked.answer.decision.is_ok() { None } else { asked.problem() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use quorate_core::model::{Action, Decision, Input, ProposedChange, example, facts};
    use quorate_core::policy::Answer;

    fn wait(reason: String) -> Record {
        let answer = Answer { fuel: 1, ..Answer::of(Decision::new(Action::Wait, reason)) };
        let asked = Consultation {
            hook: Hook::Rollout,
            policy: Arc::default(),
            input: Input::new(quorate_core::model::example::view()),
            answer,
            refusal: None,
            fallback: false,
        };
        Record::new(&asked, Effect::Noted, None)
    }

    #[test]
    fn an_unchanged_wait_is_recorded_once() {
        let journal = Journal::default();
        let names = Names::new("default", "demo");
        let added = ["a", "a", "b", "a"].map(|reason| journal.add(&names, &wait(reason.into()), Part::InForce));
        assert_eq!(added, [true, false, true, true]);
    }

    fn hold(gate: &str, change: &str) -> Record {
        let mut record = wait(String::new());
        record.hook = Hook::Gate;
        record.policy = Arc::new(Identity { name: gate.into(), ..Identity::default() });
        record.decision = Some(Decision::new(Action::Hold, format!("{gate} is against {change}")));
        record.input.change = Some(ProposedChange { id: change.into(), ..example::change() });
        record
    }

    #[test]
    fn each_gate_each_change_and_a_made_up_view_are_questions_of_their_own() {
        let journal = Journal::default();
        let names = Names::new("default", "demo");
        let mut made_up = wait("if it were so".into());
        Arc::make_mut(&mut made_up.input.view).facts.insert(facts::HYPOTHETICAL.into(), "true".into());
        let pass = [hold("a", "x"), hold("b", "x"), hold("a", "y"), wait("as it is".into()), made_up];

        let add_all = || pass.each_ref().map(|record| journal.add(&names, record, Part::InForce));

        assert_eq!([add_all(), add_all()], [[true; 5], [false; 5]]);
    }

    #[test]
    fn an_answer_that_differs_only_in_figures_is_recorded_every_ten_minutes() {
        let journal = Journal::default();
        let names = Names::new("default", "demo");
        let is_added = |time: &u64| {
            let decision = Decision::new(Action::Hold, format!("demo-1 takes {time}.5ms")).until(Some(time + 60));
            let record = Record { time: *time, decision: Some(decision), ..hold("slow", "x") };
            journal.add(&names, &record, Part::InForce)
        };
        assert_eq!(Vec::from_iter((0..1500).filter(is_added)), [0, 600, 1200]);
    }

    #[test]
    fn a_step_that_was_taken_is_never_a_repeat() {
        let journal = Journal::default();
        let done = Record { outcome: Effect::Done, ..wait("3 are left".into()) };
        assert_eq!([(); 2].map(|()| journal.add(&Names::new("default", "demo"), &done, Part::InForce)), [true; 2]);
    }

    #[test]
    fn the_digits_of_a_name_are_no_figure() {
        assert_eq!(
            without_figures("demo-1 and 2nd-0 (edit-1a2b): 97% of 1.5GiB, -3 since 2024-01-01T12:00:00Z, größe=7"),
            "demo-1 and 2nd-0 (edit-1a2b): #% of #, # since #:#:#, größe=#"
        );
    }

    #[test]
    fn a_fleet_whose_records_do_not_fit_still_records_an_unchanged_wait_once() {
        let journal = Journal::default();
        let record = wait("x".repeat(BYTES_PER_CLUSTER / 2));
        let fleet: Vec<_> = (0..40).map(|number| Names::new("default", format!("c{number}"))).collect();
        let added = || fleet.iter().filter(|names| journal.add(names, &record, Part::InForce)).count();
        assert_eq!([added(), added()], [40, 0]);
        assert!(fleet.iter().any(|names| journal.records(names).unwrap().is_empty()));
    }

    #[test]
    fn noisy_clusters_stay_within_bounds_and_push_out_no_quiet_one() {
        let journal = Journal::default();
        let quiet = Names::new("default", "quiet");
        journal.add(&quiet, &wait("once".into()), Part::InForce);
        for round in 0..1000 {
            let noisy = Names::new("default", format!("noisy-{}", round % 40));
            journal.add(&noisy, &wait(format!("round-{round} {}", "x".repeat(30_000))), Part::InForce);
            assert!(journal.records(&noisy).unwrap().len() <= BYTES_PER_CLUSTER);
        }
        assert!((BYTES_IN_ALL - 40_000..=BYTES_IN_ALL).contains(&journal.logs.lock().bytes));
        assert_eq!(journal.records(&quiet).unwrap().lines().count(), 1);
    }
}
