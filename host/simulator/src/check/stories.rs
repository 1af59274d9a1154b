//! An author's own stories, played under the same watch as any history.

use super::watch::{Purpose, Watch};
use super::{Case, Check, Expectation, Outcome, Unmeetable, history};
use crate::Simulation;
use crate::campaign::{self, Failure};
use crate::generate::{History, Openings};
use crate::story::OPENINGS;
use quorate_core::model::Action;
use std::sync::Arc;

/// `expect` sees only the steps that are carried out, and a gate's answers.
const LEAD_TO_NO_STEP: [&str; 4] = ["wait", "keep", "refuse", "dial"];

/// One cluster's events, each with its line number. The first makes the cluster.
pub struct Story(Vec<(usize, String)>);

/// A mistake in the story, and not in the policy.
#[derive(Debug)]
pub struct Unplayable {
    pub line: usize,
    pub why: String,
}

impl Story {
    /// Each `cluster`, `create` or `adopt` begins another. Comments, and what follows `----` in a paragraph, are left out.
    pub fn all_in(text: &str) -> Result<Vec<Self>, Unplayable> {
        let mut stories: Vec<Self> = Vec::new();
        let mut is_retelling = false;
        for (line, number) in text.lines().map(str::trim).zip(1..) {
            is_retelling = line == "----" || (is_retelling && !line.is_empty());
            if is_retelling || line.is_empty() || line.starts_with('#') {
                continue;
            }
            if line.split_whitespace().next().is_some_and(|word| OPENINGS.contains(&word)) {
                stories.push(Self(Vec::new()));
            }
            let why = "a story begins with its cluster, such as `cluster replicas=3`";
            let story = stories.last_mut().ok_or_else(|| Unplayable { line: number, why: why.into() })?;
            story.0.push((number, line.into()));
        }
        Ok(stories)
    }

    pub fn first_line(&self) -> usize {
        self.0.first().map_or(0, |(number, _)| *number)
    }

    /// Gives it with the story as it was told.
    fn play(&self, check: &Arc<Check>, purpose: Purpose) -> Result<(History, String), Unplayable> {
        let mut lines = self.0.iter();
        let Some((number, opening)) = lines.next() else { return Ok((check.new_history(), String::new())) };
        let mut history = history::open(check, purpose, opening, &mut Openings::default());
        if !history.simulation.world().has_had_cluster {
            return Err(cannot_play(*number, opening));
        }
        let mut told = format!("  {opening}\n");
        let mut follows_expect = false;
        for (number, line) in lines {
            if history.simulation.has_failed() {
                break;
            }
            let words: Vec<_> = line.split_whitespace().collect();
            // The built-in policies are held to nothing, and under them other members may be left.
            let is_judged = purpose != Purpose::Compare;
            if let ["expect", action @ ..] = &words[..] {
                follows_expect = true;
                if is_judged {
                    history.simulation.expect(*number, action)?;
                }
            } else {
                if follows_expect && let Some(watch) = &mut history.simulation.operator().watch {
                    watch.actions.clear();
                }
                follows_expect = false;
                if history.simulation.play(line).is_none() && is_judged {
                    return Err(cannot_play(*number, line));
                }
            }
            history.lines.push(line.clone());
            told += &campaign::paragraph(line, &history.simulation);
        }
        Ok((history, told))
    }
}

fn cannot_play(line: usize, event: &str) -> Unplayable {
    Unplayable {
        line,
        why: format!("`{event}` is no event, is past a limit, or names something that does not exist then"),
    }
}

impl Check {
    pub fn play(&self, story: &Story) -> Result<Outcome, Unplayable> {
        let (history, told) = story.play(&Arc::new(self.clone()), Purpose::Judge)?;
        let baseline = match history.simulation.watch(Watch::known_baseline) {
            Some(findings) => findings,
            None => story.play(&Arc::new(self.baseline()), Purpose::Compare)?.0.simulation.findings(),
        };
        let mut outcome = Outcome::of(&history.simulation, baseline);
        if let Some(violation) = history.simulation.violation() {
            outcome.failure = Some(Case::new(Failure { seed: 0, violation, story: told }, history));
        }
        Ok(outcome)
    }
}

impl Simulation {
    /// Judges what the candidates have done since the last group of `expect` lines.
    fn expect(&mut self, line: usize, words: &[&str]) -> Result<(), Unplayable> {
        let (is_wanted, words) = match words {
            ["no", rest @ ..] => (false, rest),
            _ => (true, words),
        };
        let expected = self.expectation(&words.join(" ")).map_err(|why| Unplayable { line, why })?;
        let mut actions = self.watch(|watch| watch.actions.clone());
        let was_done = actions.iter().any(|action| expected.is_met_by(action));
        if was_done != is_wanted {
            actions.dedup();
            let done: Vec<_> = actions.iter().map(Action::to_string).collect();
            let done = if done.is_empty() { "nothing".into() } else { done.join(", ") };
            let no = if is_wanted { "" } else { "no " };
            self.world_mut().violate(format!("line {line} expects {no}{expected}, and the policy chose: {done}"));
        }
        Ok(())
    }

    fn expectation(&self, text: &str) -> Result<Expectation, String> {
        let hooks: Vec<_> = self.watch(|watch| watch.check.candidates.keys().copied().collect());
        let mut actions: Vec<_> = hooks.into_iter().flat_map(Expectation::actions_of).copied().collect();
        actions.retain(|action| !LEAD_TO_NO_STEP.contains(action));
        if actions.is_empty() {
            return Err("this policy takes no step to expect".into());
        }
        let expected = Expectation::parse(text, &actions).map_err(|mistake| match mistake {
            Unmeetable::NoSuchAction => format!("for this policy, `expect` takes one of {}", actions.join(", ")),
            Unmeetable::TooManyMembers(advice) => advice,
        })?;
        for member in expected.members() {
            if self.world().api.cluster.names.number(member).is_none() {
                return Err(format!("`{member}` is no member's name, such as demo-1"));
            }
        }
        Ok(expected)
    }
}
