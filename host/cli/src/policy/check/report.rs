//! What `check` prints.

use crate::output::{size, table};
use quorate_core::model::Hook;
use quorate_core::text::printable;
use quorate_simulator::check::{Case, Check, Findings, Harm, Outcome, Story};
use serde_json::{Value, json};
use std::path::Path;

const LONGEST_LINE: usize = 2000;

pub struct Report {
    has_gate: bool,
    /// As `PLACE KEY`.
    varied: Vec<String>,
    /// Over the stories and the histories.
    total: Outcome,
    stories: u64,
    histories: u64,
    converged: u64,
    /// `FILE:LINE`, if it was a story that failed.
    failed_story: Option<String>,
}

impl Report {
    pub fn new(check: &Check) -> Self {
        Self {
            has_gate: check.candidates.contains_key(&Hook::Gate),
            varied: check.keys.iter().map(|key| format!("{} {}", key.place, key.name)).collect(),
            total: Outcome::default(),
            stories: 0,
            histories: 0,
            converged: 0,
            failed_story: None,
        }
    }

    pub fn add_story(&mut self, path: &Path, story: &Story, outcome: Outcome) {
        if outcome.failure.is_some() {
            self.failed_story = Some(format!("{}:{}", path.display(), story.first_line()));
        }
        self.stories += 1;
        self.total.add(outcome);
    }

    pub fn add_histories(&mut self, outcome: Outcome) {
        self.histories = outcome.histories;
        self.converged = outcome.converged;
        self.total.add(outcome);
    }

    pub fn failure(&self) -> Option<&Case> {
        self.total.failure.as_ref()
    }

    pub fn json(&self) -> Value {
        let Outcome { tally, findings, baseline, .. } = &self.total;
        let counts = |harm: Harm| json!({"policy": count(findings, harm), "builtin": count(baseline, harm)});
        let harms: serde_json::Map<_, _> =
            Harm::ALL.into_iter().map(|harm| (harm.name().into(), counts(harm))).collect();
        let story = self.failure().map(|Case { failure, .. }| match &self.failed_story {
            Some(file) => json!({"file": file, "events": failure.story, "violation": failure.violation}),
            None => json!({"seed": failure.seed, "events": failure.story, "violation": failure.violation}),
        });
        json!({
            "passed": story.is_none(),
            "histories": self.histories,
            "converged": self.converged,
            "stories": self.stories,
            "varied": self.varied,
            "decisions": tally.decisions,
            "allows": tally.allows,
            "holds": tally.holds,
            "longestHold": findings.longest_hold.as_ref().map(|hold| json!({"seconds": hold.seconds, "reason": hold.reason})),
            "holdsWithNoEnd": findings.lifted,
            "harms": harms,
            "refusals": tally.refusals,
            "failures": tally.failures,
            "peakFuel": tally.peak_fuel,
            "peakMemory": tally.peak_memory,
            "story": story,
        })
    }

    pub fn text(&self) -> String {
        let ending = match (self.failure(), &self.failed_story) {
            (None, _) => "passed".into(),
            (Some(case), None) => format!("{}\n\nFAILED", case.failure),
            (Some(Case { failure, .. }), Some(file)) => {
                format!("The story at {file}:\n\n{}\n{}\n\nFAILED", failure.story, failure.violation)
            }
        };
        let text = format!("{}\n{}\n{ending}", self.figures(), self.harms());
        text.lines().map(|line| printable(line, LONGEST_LINE)).collect::<Vec<_>>().join("\n")
    }

    fn figures(&self) -> String {
        let Outcome { tally, findings, .. } = &self.total;
        let mut rows = vec![("converged:", format!("{} of {} histories", self.converged, self.histories))];
        if self.stories > 0 {
            rows.push(("stories played:", self.stories.to_string()));
        }
        rows.extend(self.varied.iter().map(|key| ("varied:", key.clone())));
        if self.has_gate {
            rows.push(("gate allowed:", format!("{} times", tally.allows)));
            rows.push(("gate held:", format!("{} times", tally.holds)));
        }
        if let Some(hold) = &findings.longest_hold {
            rows.push(("longest hold:", format!("{}: {}", duration(hold.seconds), hold.reason)));
        }
        if findings.lifted > 0 {
            rows.push(("no end found:", format!("{} times, and the gate was lifted", findings.lifted)));
        }
        let refusals: Vec<_> = tally.refusals.iter().map(|(rule, count)| format!("{count} ({rule})")).collect();
        rows.extend([
            ("guard refusals:", if refusals.is_empty() { "0".into() } else { refusals.join(", ") }),
            ("policy failures:", tally.failures.to_string()),
            ("peak fuel:", tally.peak_fuel.to_string()),
            ("peak memory:", size(tally.peak_memory)),
        ]);
        table(rows.into_iter().map(|(label, value)| vec![label.into(), value]))
    }

    fn harms(&self) -> String {
        let Outcome { findings, baseline, .. } = &self.total;
        let heading = ["HARM", "THIS POLICY", if self.has_gate { "WITH NO GATE" } else { "BUILT-IN" }];
        let row =
            |harm: Harm| [harm.name().into(), count(findings, harm).to_string(), count(baseline, harm).to_string()];
        table([heading.map(String::from)].into_iter().chain(Harm::ALL.map(row)).map(Vec::from))
    }
}

fn count(findings: &Findings, harm: Harm) -> u64 {
    findings.harms.get(&harm).copied().unwrap_or(0)
}

/// In its two largest units.
fn duration(seconds: u64) -> String {
    match seconds {
        0..60 => format!("{seconds}s"),
        60..3600 => format!("{}m {}s", seconds / 60, seconds % 60),
        3600..86_400 => format!("{}h {}m", seconds / 3600, seconds / 60 % 60),
        86_400.. => format!("{}d {}h", seconds / 86_400, seconds / 3600 % 24),
    }
}
