//! The decision log: the latest records of each cluster, within a fixed amount of memory.

use crate::metrics::Metrics;
use anyhow::{Context, Result};
use parking_lot::Mutex;
use quorate_core::names::Names;
use quorate_core::plan::Plan;
use quorate_core::policy::{Consultation, Identity};
use quorate_core::record::{Outcome, Record};
use quorate_core::snapshot::Snapshot;
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, mpsc};
use std::{io::Write, path::Path};

const BYTES_PER_CLUSTER: usize = 1 << 20;
const BYTES_IN_ALL: usize = 16 << 20;

#[derive(Default)]
pub struct Journal {
    books: Mutex<Books>,
    copy: Option<mpsc::SyncSender<Arc<str>>>,
}

#[derive(Default)]
struct Books {
    clusters: BTreeMap<Names, Book>,
    bytes: usize,
}

#[derive(Default)]
struct Book {
    entries: VecDeque<Entry>,
    bytes: usize,
    snapshot: Option<Arc<Snapshot>>,
}

struct Entry {
    /// Who was asked, and about what.
    question: String,
    policy: Arc<Identity>,
    gist: String,
    line: Arc<str>,
}

/// Several policies can answer one question, and each repeats only itself.
pub enum Part<'a> {
    InForce,
    Fallback,
    /// With the answer that it is compared to.
    Shadow {
        against: &'a str,
    },
}

impl Journal {
    pub fn new(copy_to: Option<&Path>) -> Result<Self> {
        let Some(path) = copy_to else { return Ok(Self::default()) };
        let mut file: Box<dyn Write + Send> = match path.to_str() {
            Some("-") => Box::new(std::io::stdout()),
            _ => {
                let file = std::fs::File::options().create(true).append(true).open(path);
                Box::new(file.with_context(|| format!("open the decision log {}", path.display()))?)
            }
        };
        // On a thread of its own, so that a slow disk or reader holds up no cluster.
        let (sender, lines) = mpsc::sync_channel::<Arc<str>>(1024);
        std::thread::spawn(move || {
            for line in lines {
                if let Err(error) = file.write_all(line.as_bytes()) {
                    tracing::warn!("write the decision log: {error}");
                }
            }
        });
        Ok(Self { copy: Some(sender), ..Self::default() })
    }

    /// Notes the decisions of a pass that has been acted on.
    pub fn note(&self, names: &Names, plan: &Plan, metrics: &Metrics) {
        for asked in plan.consultations.iter().filter(|asked| was_called(asked)) {
            let record = plan.record(asked);
            metrics.decided(&record);
            self.add(names, &record, if asked.fallback { Part::Fallback } else { Part::InForce });
        }
        self.books.lock().clusters.entry(names.clone()).or_default().snapshot = Some(plan.snapshot.clone());
    }

    /// Adds a record, unless it changed nothing and repeats the last answer to the same question.
    pub fn add(&self, names: &Names, record: &Record, part: Part) -> bool {
        let object = record.input.claim.as_ref().map(|claim| (&claim.candidate.kind, &claim.candidate.name));
        let (speaker, against) = match part {
            Part::InForce => ("", ""),
            Part::Fallback => ("(fallback)", ""),
            Part::Shadow { against } => (record.policy.name.as_str(), against),
        };
        let question = format!("{} {object:?} {speaker}", record.hook);
        let gist = format!("{} {:?} {} {:?} {against}", record.answer(), record.refusal, record.outcome, record.error);
        let books = &mut *self.books.lock();
        let book = books.clusters.entry(names.clone()).or_default();
        let last = book.entries.iter().rev().find(|entry| entry.question == question);
        if record.outcome != Outcome::Done && last.is_some_and(|last| last.gist == gist && last.policy == record.policy)
        {
            return false;
        }
        let Ok(line) = serde_json::to_string(record).map(|json| Arc::<str>::from(json + "\n")) else { return false };
        if self.copy.as_ref().is_some_and(|copy| copy.try_send(line.clone()).is_err()) {
            tracing::warn!("the decision log's file cannot keep up, so a record is missing from it");
        }
        book.bytes += line.len();
        books.bytes += line.len();
        book.entries.push_back(Entry { question, policy: record.policy.clone(), gist, line });
        while book.bytes > BYTES_PER_CLUSTER && book.entries.len() > 1 {
            books.bytes -= book.drop_oldest();
        }
        while books.bytes > BYTES_IN_ALL
            && let Some(fullest) = books.clusters.values_mut().max_by_key(|book| book.bytes)
        {
            books.bytes -= fullest.drop_oldest();
        }
        true
    }

    /// As JSON Lines, oldest first.
    pub fn records(&self, names: &Names) -> Option<String> {
        Some(self.books.lock().clusters.get(names)?.entries.iter().map(|entry| &*entry.line).collect())
    }

    /// What the last pass saw.
    pub fn snapshot(&self, names: &Names) -> Option<Arc<Snapshot>> {
        self.books.lock().clusters.get(names)?.snapshot.clone()
    }

    pub fn forget(&self, names: &Names) {
        let books = &mut *self.books.lock();
        books.bytes -= books.clusters.remove(names).map_or(0, |book| book.bytes);
    }
}

impl Book {
    fn drop_oldest(&mut self) -> usize {
        let bytes = self.entries.pop_front().map_or(0, |entry| entry.line.len());
        self.bytes -= bytes;
        bytes
    }
}

/// A policy that is not loaded, or is backing off, answers without running. There is nothing in that to replay.
pub fn was_called(asked: &Consultation) -> bool {
    asked.answer.fuel > 0
}

#[cfg(test)]
mod tests {
    use super::*;
    use quorate_core::decision::{Action, Decision, Hook, Input};
    use quorate_core::policy::Answer;

    fn wait(reason: String) -> Record {
        let answer = Answer { decision: Ok(Decision { action: Action::Wait, reason }), fuel: 1, memory: 0 };
        let asked = Consultation {
            hook: Hook::Rollout,
            policy: Arc::default(),
            input: Input::default(),
            answer,
            refusal: None,
            fallback: false,
        };
        Record::new(&asked, Outcome::Noted, None)
    }

    #[test]
    fn an_unchanged_wait_is_recorded_once() {
        let (journal, names) = (Journal::default(), Names::new("default", "demo"));
        let added = ["a", "a", "b", "a"].map(|reason| journal.add(&names, &wait(reason.into()), Part::InForce));
        assert_eq!(added, [true, false, true, true]);
    }

    #[test]
    fn noisy_clusters_stay_within_bounds_and_push_out_no_quiet_one() {
        let (journal, quiet) = (Journal::default(), Names::new("default", "quiet"));
        journal.add(&quiet, &wait("once".into()), Part::InForce);
        for round in 0..1000 {
            let noisy = Names::new("default", format!("noisy-{}", round % 40));
            journal.add(&noisy, &wait(format!("{round}{}", "x".repeat(30_000))), Part::InForce);
            assert!(journal.records(&noisy).unwrap().len() <= BYTES_PER_CLUSTER);
        }
        assert!((BYTES_IN_ALL - 40_000..=BYTES_IN_ALL).contains(&journal.books.lock().bytes));
        assert_eq!(journal.records(&quiet).unwrap().lines().count(), 1);
    }
}
