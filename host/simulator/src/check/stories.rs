//! An author's own stories, played under the same watch as any history.

use super::watch::Purpose;
use super::{Case, Check, Outcome, history};
use crate::Simulation;
use crate::campaign::{self, Failure};
use crate::generate::{History, Openings};
use crate::story::OPENINGS;
use quorate_core::model::{Action, Hook};
use std::sync::Arc;

/// What `expect` takes for a hook: the steps that are carried out, or a gate's answers.
fn expectable(hook: Hook) -> &'static [&'static str] {
    match hook {
        Hook::Adoption => &["adopt"],
        Hook::Discovery => &[],
        Hook::Disowning => &["disown"],
        Hook::Membership => &["add-learner", "promote", "retire", "transfer-leadership"],
        Hook::Rollout => &["restart", "transfer-leadership"],
        Hook::Maintenance => &["defragment", "compact", "disarm", "transfer-leadership"],
        Hook::Gate => &["allow", "hold"],
    }
}

const NAME_NO_MEMBER: [&str; 5] = ["adopt", "add-learner", "compact", "allow", "hold"];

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
        check.new_history().simulation.play(opening).ok_or_else(|| cannot_play(*number, opening))?;
        let mut history = history::open(check, purpose, opening, &mut Openings::default());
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
                if std::mem::take(&mut follows_expect) {
                    history.simulation.operator().watch.iter_mut().for_each(|watch| watch.actions.clear());
                }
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
        let builtin = story.play(&Arc::new(self.baseline()), Purpose::Compare)?.0;
        let mut outcome = Outcome::of(&history.simulation, || builtin.simulation);
        if let Some(violation) = history.simulation.violation() {
            outcome.failure = Some(Case::new(Failure { seed: 0, violation, story: told }, history));
        }
        Ok(outcome)
    }
}

impl Simulation {
    /// Judges what the candidates have done since the last group of `expect` lines.
    fn expect(&mut self, line: usize, words: &[&str]) -> Result<(), Unplayable> {
        let is_wanted = words.first() != Some(&"no");
        let words = if is_wanted { words } else { &words[1..] };
        let hooks: Vec<_> = self.watch(|watch| watch.check.candidates.keys().copied().collect());
        let kinds: Vec<_> = hooks.into_iter().flat_map(expectable).copied().collect();
        let mistake = |why: String| Err(Unplayable { line, why });
        let (kind, member) = match words {
            [kind] if kinds.contains(kind) => (kind, None),
            [kind, member] if kinds.contains(kind) => (kind, Some(member)),
            _ if kinds.is_empty() => return mistake("this policy takes no step to expect".into()),
            _ => return mistake(format!("for this policy, `expect` takes one of {}", kinds.join(", "))),
        };
        if member.is_some() && NAME_NO_MEMBER.contains(kind) {
            return mistake(format!("{kind} names no member"));
        }
        if let Some(member) = member.filter(|member| self.world().api.cluster.names.number(member).is_none()) {
            return mistake(format!("`{member}` is no member's name, such as demo-1"));
        }
        let matches = |action: &Action| {
            let action = serde_json::json!(action);
            action["type"] == *kind && member.is_none_or(|member| action["target"] == *member)
        };
        let mut actions = self.watch(|watch| watch.actions.clone());
        if actions.iter().any(matches) != is_wanted {
            actions.dedup();
            let done: Vec<_> = actions.iter().map(Action::to_string).collect();
            let done = if done.is_empty() { "nothing".into() } else { done.join(", ") };
            let wanted = format!("{}{}", if is_wanted { "" } else { "no " }, words.join(" "));
            self.world_mut().violate(format!("line {line} expects {wanted}, and the policy chose: {done}"));
        }
        Ok(())
    }
}
