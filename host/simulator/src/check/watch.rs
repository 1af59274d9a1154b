//! Watching the candidates' answers in one history, each beside what the built-in policy says to the same question.

use super::harm::{self, Harm};
use super::{Check, grounds, keys, variants};
use crate::Simulation;
use crate::told::{Place, Told};
use crate::world::World;
use fastrand::Rng;
use quorate_core::Timestamp;
use quorate_core::model::{Action, Decision, DecisionId, Hook, Input, Outcome};
use quorate_core::plan::Plan;
use quorate_core::policy::Consultation;
use quorate_core::record::{Effect, Record};
use quorate_core::report::Report;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Why a history is played.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Judge,
    /// To judge it quickly, with less of a search for the end of each hold.
    Shorten,
    /// To count what the built-in policies do.
    Compare,
    FindKeys,
}

#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub harms: BTreeMap<Harm, u64>,
    pub longest_hold: Option<LongestHold>,
    /// How many of a gate's holds went on until the gate was lifted.
    pub lifted: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LongestHold {
    pub seconds: u64,
    pub reason: String,
}

/// A candidate says no, the built-in policy would go ahead, and the cluster is not as its spec asks.
#[derive(Clone)]
pub(super) struct Hold {
    pub hook: Hook,
    pub since: Timestamp,
    /// The latest question, before [`Told`] has had its say.
    pub input: Input,
    pub decision: Decision,
}

#[derive(Clone)]
pub struct Watch {
    pub(super) check: Arc<Check>,
    pub(super) purpose: Purpose,
    pub(super) findings: Findings,
    pub(super) hold: Option<Hold>,
    pub(super) has_found_no_end: bool,
    differs_from_builtin: bool,
    pub(super) reads: BTreeSet<(Place, String)>,
    /// What the candidates have had done, and the gate's answers, since a story last asked.
    pub(super) actions: Vec<Action>,
    pub(super) culprit: Option<Record>,
    /// The reasons whose change over time has been tried, and whether they changed.
    reasons: BTreeMap<String, bool>,
    /// The answers whose questions have been varied.
    varied: BTreeSet<String>,
    /// The world's count of disturbances, if the last step was a candidate's transfer of leadership.
    handed_over_at: Option<u64>,
}

/// One answer of a candidate.
struct Answered<'a> {
    asked: &'a Consultation,
    decision: &'a Decision,
    /// As the policy got it.
    input: Input,
    builtin: Option<Action>,
}

pub(super) fn says_no(action: &Action) -> bool {
    matches!(action, Action::Wait | Action::Refuse | Action::Hold)
}

impl Findings {
    pub(super) fn add(&mut self, other: Self) {
        for (harm, count) in other.harms {
            *self.harms.entry(harm).or_default() += count;
        }
        self.longest_hold = self.longest_hold.take().max(other.longest_hold);
        self.lifted += other.lifted;
    }
}

impl Simulation {
    /// Something of the watch, or the default if no policy is being checked.
    pub(super) fn watch<T: Default>(&self, read: impl FnOnce(&Watch) -> T) -> T {
        self.operator().watch.as_ref().map(read).unwrap_or_default()
    }

    pub(super) fn findings(&self) -> Findings {
        self.watch(|watch| watch.findings.clone())
    }
}

impl Watch {
    pub(super) fn new(check: Arc<Check>, purpose: Purpose) -> Self {
        Self {
            check,
            purpose,
            findings: Findings::default(),
            hold: None,
            has_found_no_end: false,
            differs_from_builtin: false,
            reads: BTreeSet::new(),
            actions: Vec::new(),
            culprit: None,
            reasons: BTreeMap::new(),
            varied: BTreeSet::new(),
            handed_over_at: None,
        }
    }

    /// The findings of the built-in policies in this history, if those are known without playing it again.
    pub(super) fn known_baseline(&self) -> Option<Findings> {
        // No built-in policy takes a gate's place, so there would be nothing to watch.
        let has_only_a_gate = self.check.candidates.keys().all(|hook| *hook == Hook::Gate);
        if has_only_a_gate {
            return Some(Findings::default());
        }
        if self.differs_from_builtin {
            return None;
        }
        // They would have taken the same actions, with reasons of their own.
        let mut findings = self.findings.clone();
        findings.harms.remove(&Harm::ChangingReason);
        Some(findings)
    }

    /// Takes in a pass. Gives lines for the story.
    pub fn see(
        &mut self,
        world: &mut World,
        told: &Told,
        plan: &Plan,
        outcomes: &[Outcome],
        report: &Report,
    ) -> Vec<String> {
        let earlier_hold = self.hold.take();
        if let Some(hold) = &earlier_hold {
            self.measure(hold, world.now);
        }
        let was_done =
            |id| outcomes.iter().any(|outcome| outcome.result.is_ok() && outcome.step.decision() == Some(id));
        let has_acted = outcomes.iter().any(|outcome| outcome.result.is_ok() && outcome.step.action().is_some());
        let follows_handover = has_acted && self.handed_over_at.take() == Some(world.disturbances);
        for (place, asked) in plan.consultations.iter().enumerate() {
            let candidate = self.check.candidates.get(&asked.hook);
            if !candidate.is_some_and(|candidate| Arc::ptr_eq(candidate.identity(), &asked.policy)) {
                continue;
            }
            if self.purpose == Purpose::FindKeys {
                self.reads.extend(keys::reads_in(&asked.answer.log));
                continue;
            }
            let input = told.apply(&asked.input);
            let Some(decision) = asked.allowed() else {
                self.differs_from_builtin = true;
                return self.blame(asked, input);
            };
            if let Some((variant, differences)) = self.failing_variant(asked.hook, &input, decision) {
                let problem = variant.problem().unwrap_or_default();
                let name = &asked.policy.name;
                world.violate(format!(
                    "the {} policy {name}, asked its last question again {differences}: {problem}",
                    asked.hook
                ));
                return self.blame(&variant, variant.input.clone());
            }
            let answered = Answered { asked, decision, builtin: self.ask_builtin(asked.hook, &input), input };
            self.differs_from_builtin |= answered.builtin.as_ref() != Some(&decision.action);
            let was_done = was_done(DecisionId(place));
            if was_done && matches!(decision.action, Action::TransferLeadership(_)) {
                self.handed_over_at = Some(world.disturbances);
            }
            if was_done || asked.hook == Hook::Gate {
                self.actions.push(decision.action.clone());
            }
            self.note_hold(world, report, &answered, earlier_hold.as_ref());
            let harm = if was_done {
                self.judge_action(world, &answered, follows_handover)
            } else {
                self.judge_reason(&answered)
            };
            let is_judged = self.purpose != Purpose::Compare;
            if let Some(harm) = harm
                && is_judged
                && !self.check.allowed.contains(&harm)
            {
                world.violate(accusation(harm, &answered));
                return self.blame(asked, answered.input);
            }
        }
        Vec::new()
    }

    /// Each answer is the end of some path through the policy, so the first question to get it is the one to vary.
    fn failing_variant(&mut self, hook: Hook, input: &Input, decision: &Decision) -> Option<(Consultation, String)> {
        let answer = harm::without_digits(&format!("{hook} {} {}", input.describe(&decision.action), decision.reason));
        if self.purpose == Purpose::Compare || !self.varied.insert(answer.clone()) {
            return None;
        }
        // Shortening a history leaves the answer and the hour as they are, and so the variants too.
        let hour = input.view.now / 3600;
        let seed = answer.bytes().fold(hour, |seed, byte| seed.rotate_left(5) ^ u64::from(byte));
        let dice = &mut Rng::with_seed(seed);
        variants::failing(hook, self.check.candidates.get(&hook)?.as_ref(), input, &self.check.keys, dice)
    }

    /// With no gate, everything is allowed.
    fn ask_builtin(&self, hook: Hook, input: &Input) -> Option<Action> {
        match self.check.builtin(hook) {
            Some(builtin) => builtin.decide(input).decision.ok().map(|decision| decision.action),
            None => Some(Action::Allow),
        }
    }

    fn note_hold(&mut self, world: &World, report: &Report, answered: &Answered, earlier: Option<&Hold>) {
        let builtin_goes_ahead = answered.builtin.as_ref().is_some_and(|action| !says_no(action));
        let is_hold = says_no(&answered.decision.action) && builtin_goes_ahead;
        let is_as_asked = || report.ready.holds && world.shortfall().is_none();
        if self.hold.is_some() || !is_hold || is_as_asked() {
            return;
        }
        self.hold = Some(Hold {
            hook: answered.asked.hook,
            since: earlier.map_or(world.now, |earlier| earlier.since),
            input: answered.asked.input.clone(),
            decision: answered.decision.clone(),
        });
    }

    fn measure(&mut self, hold: &Hold, now: Timestamp) {
        let measured = LongestHold { seconds: now.saturating_sub(hold.since), reason: hold.decision.reason.clone() };
        self.findings.longest_hold = self.findings.longest_hold.take().max(Some(measured));
    }

    /// Counts the harm that a step has done, and gives it if the built-in policy would have done none.
    fn judge_action(&mut self, world: &World, answered: &Answered, follows_handover: bool) -> Option<Harm> {
        let Answered { asked, decision, .. } = answered;
        let harm_of = |action: &Action| harm::of_action(world, &asked.input.view, action, follows_handover);
        let harm = harm_of(&decision.action)?;
        let groundless = grounds::without(answered.input.clone(), &asked.input, self.check.start.as_deref(), harm);
        let regardless = self.check.candidates.get(&asked.hook)?.decide(&groundless).decision;
        if regardless.ok().and_then(|decision| harm_of(&decision.action)) != Some(harm) {
            return None;
        }
        *self.findings.harms.entry(harm).or_default() += 1;
        let builtin_does_it_too = answered.builtin.as_ref().and_then(harm_of) == Some(harm);
        if builtin_does_it_too { None } else { Some(harm) }
    }

    fn judge_reason(&mut self, answered: &Answered) -> Option<Harm> {
        let Answered { asked, decision, input, .. } = answered;
        let has_figures = decision.reason.contains(|character: char| character.is_ascii_digit());
        let can_last = !asked.is_change() && decision.action != Action::Allow && !asked.input.is_hypothetical();
        if !can_last || !has_figures {
            return None;
        }
        let policy = self.check.candidates.get(&asked.hook)?;
        let keeps_changing = || harm::reason_keeps_changing(policy.as_ref(), input, decision);
        if !*self.reasons.entry(decision.reason.clone()).or_insert_with(keeps_changing) {
            return None;
        }
        *self.findings.harms.entry(Harm::ChangingReason).or_default() += 1;
        Some(Harm::ChangingReason)
    }

    /// Keeps the first decision that fails the history, and gives what it logged.
    pub(super) fn blame(&mut self, asked: &Consultation, input: Input) -> Vec<String> {
        if self.culprit.is_some() {
            return Vec::new();
        }
        let effect = if asked.allowed().is_some() { Effect::Shadow } else { Effect::Held };
        self.culprit = Some(Record { input, ..Record::new(asked, effect, None) });
        asked.answer.log.iter().map(|line| format!("log: {line}")).collect()
    }
}

fn accusation(harm: Harm, Answered { asked, decision, input, builtin }: &Answered) -> String {
    let instead = match builtin {
        Some(action) if harm != Harm::ChangingReason => format!(" The built-in policy would {action}."),
        Some(_) | None => String::new(),
    };
    format!(
        "the {} policy {} chose to {} (\"{}\"), and {}.{instead} If that is on purpose, add --allow {}",
        asked.hook,
        asked.policy.name,
        input.describe(&decision.action),
        decision.reason,
        harm.explanation(),
        harm.name(),
    )
}
