//! The operator in the simulated world: the real planner, with its I/O made to crash, stall and mislead.

use crate::oracle::{Moment, Oracle};
use crate::world::{World, hold_scheme};
use quorate_core::Timestamp;
use quorate_core::decision::Action;
use quorate_core::observation::Observation;
use quorate_core::plan::{Plan, Planner};
use quorate_core::policy::Lineup;
use quorate_core::report::Report;
use quorate_core::step::Setback;
use std::collections::BTreeMap;

/// Who plays the operator.
#[derive(Clone, Default)]
pub struct Cast {
    pub planner: Planner,
    /// For policies that are not expected to behave: those that take over once the faults stop, and must then
    /// converge. Without this, the planner's own must converge, and never fail or be refused.
    pub relief: Option<Lineup>,
}

/// What the policies did.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub decisions: u64,
    pub steps: u64,
    /// By rule.
    pub refusals: BTreeMap<&'static str, u64>,
    pub failures: u64,
    /// Of the policies that are not built in.
    pub peak_fuel: u64,
    pub peak_memory: u64,
}

/// Something that happens to the operator at one of its next writes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Mishap {
    Crash,
    LostReply,
    /// It is frozen for so many seconds, while a second operator carries on.
    Freeze(u64),
}

/// A plan being acted on.
pub(crate) struct Acting {
    seen: Observation,
    cluster_version: u64,
    moment: Moment,
    plan: Plan,
}

pub struct Simulation {
    pub(crate) world: World,
    pub(crate) cast: Cast,
    oracle: Oracle,
    /// The mishap, and how many writes go through before it.
    pub(crate) mishap: Option<(Mishap, u32)>,
    pub(crate) frozen: Option<(Acting, Timestamp)>,
    /// What the watch caches hold, and until when they miss every event.
    pub(crate) stale: Option<(Observation, u64, Timestamp)>,
    pub(crate) report: Report,
    /// When the last pass was made, when the world last changed, and its count of changes then.
    pace: (Timestamp, Timestamp, u64),
    pub(crate) writes: u64,
    pub(crate) log: Vec<String>,
    pub tally: Tally,
}

impl Tally {
    pub fn add(&mut self, other: &Self) {
        self.decisions += other.decisions;
        self.steps += other.steps;
        self.failures += other.failures;
        self.peak_fuel = self.peak_fuel.max(other.peak_fuel);
        self.peak_memory = self.peak_memory.max(other.peak_memory);
        other.refusals.iter().for_each(|(rule, count)| *self.refusals.entry(rule).or_default() += count);
    }
}

impl Simulation {
    pub fn new(cast: Cast) -> Self {
        Self {
            world: World::new(),
            cast,
            oracle: Oracle::default(),
            mishap: None,
            frozen: None,
            stale: None,
            report: Report::default(),
            pace: (0, 0, 0),
            writes: 0,
            log: Vec::new(),
            tally: Tally::default(),
        }
    }

    /// The first thing that went wrong.
    pub fn violation(&self) -> Option<&str> {
        self.world.violation.as_deref()
    }

    /// One second. Like the real one, the operator wakes for each change, and ever more rarely without one.
    pub(crate) fn second(&mut self, operator_runs: bool) {
        self.world.tick();
        let now = self.world.now;
        if let Some((acting, _)) = self.frozen.take_if(|(_, until)| *until <= now) {
            self.act(acting);
        }
        self.stale.take_if(|(.., until)| *until <= now).inspect(|_| self.world.changes += 1);
        for _ in 0..if operator_runs { 12 } else { 0 } {
            let (last_pass, last_change, changes) = self.pace;
            let changed = changes != self.world.changes;
            if !changed && now - last_pass <= (now - last_change) / 3 {
                break;
            }
            self.pace = (now, if changed { now } else { last_change }, self.world.changes);
            self.pass();
        }
        self.world.check_data();
    }

    pub(crate) fn pass(&mut self) {
        if let Some((cached, cluster_version, _)) = self.stale.clone() {
            let acting = self.decide(Observation { live: false, ..cached }, cluster_version);
            if !acting.plan.needs_live_reads {
                return self.act(acting);
            }
        }
        // With caches that are up to date, a pass from them would come to the same as this one.
        if self.world.cluster_exists {
            let acting = self.decide(self.world.api.clone(), self.world.cluster_version);
            self.act(acting);
        }
    }

    fn decide(&mut self, mut seen: Observation, cluster_version: u64) -> Acting {
        self.world.probe(&mut seen);
        hold_scheme(&mut seen.cluster);
        let discovery = self.cast.planner.discover(&seen);
        seen.membership = discovery.dial.iter().find_map(|name| self.world.member_list(name));
        let plan = self.cast.planner.plan(&seen, discovery);
        self.count(&plan);
        Acting { seen, cluster_version, moment: self.world.moment(), plan }
    }

    fn count(&mut self, plan: &Plan) {
        for asked in &plan.consultations {
            self.tally.decisions += 1;
            if asked.policy.name != quorate_sandbox::Builtins::NAME {
                self.tally.peak_fuel = self.tally.peak_fuel.max(asked.answer.fuel);
                self.tally.peak_memory = self.tally.peak_memory.max(asked.answer.memory);
            }
            let Some(problem) = asked.problem() else { continue };
            match &asked.refusal {
                Some(refusal) => *self.tally.refusals.entry(refusal.rule.as_str()).or_default() += 1,
                None => self.tally.failures += 1,
            }
            if self.cast.relief.is_none() {
                self.world.violate(format!("the {} policy {}: {problem}", asked.hook, asked.policy.name));
            }
        }
    }

    fn act(&mut self, mut acting: Acting) {
        while let Some(write) = acting.plan.agenda.next(self.world.now).cloned() {
            let mishap = self.mishap.take_if(|(_, writes)| *writes == 0).map(|(mishap, _)| mishap);
            self.mishap.iter_mut().for_each(|(_, writes)| *writes -= 1);
            match mishap {
                Some(Mishap::Crash) => return self.note("(the operator crashes)".into()),
                Some(Mishap::Freeze(seconds)) if self.frozen.is_none() => {
                    self.note("(the operator freezes, and another takes over)".into());
                    return self.frozen = Some((acting, self.world.now + seconds));
                }
                _ => {}
            }
            // A write that fails has disrupted nothing, and is not held against the operator.
            let mut oracle = self.oracle.clone();
            let verdict = oracle.judge(&self.world, &acting.moment, &write);
            let result = self.world.apply(&write, &acting.seen, acting.cluster_version);
            self.writes += 1;
            if result.is_ok() {
                self.oracle = oracle;
                verdict.unwrap_or_else(|violation| self.world.violate(violation));
            }
            let reply_lost = matches!(mishap, Some(Mishap::LostReply));
            let tried = acting.plan.agenda.outcomes.len();
            acting.plan.agenda.record(if reply_lost {
                Err(Setback::Failed("the reply was lost".into()))
            } else {
                result
            });
            self.narrate(&acting.plan, tried);
        }
        self.report = Report::new(&acting.seen, &acting.plan);
        // Like every write to the cluster, that of its status is conditional.
        if acting.cluster_version == self.world.cluster_version {
            self.world.api.cluster.history = self.report.history.clone();
        }
    }

    /// Logs the outcome at this index, if it is of a step that carries out an action.
    fn narrate(&mut self, plan: &Plan, index: usize) {
        let Some((step, result)) = plan.agenda.outcomes.get(index) else { return };
        let decisions = plan.consultations.iter().filter_map(|asked| asked.allowed());
        let reason = decisions.rev().find(|it| Some(&it.action) == step.action.as_ref() && it.action != Action::Adopt);
        match (result, &step.action) {
            (Ok(()), Some(_)) => {
                self.tally.steps += 1;
                self.note(reason.map_or(step.summary.clone(), |it| format!("{}: {}", step.summary, it.reason)));
            }
            (Err(Setback::Failed(why) | Setback::Rejected(why)), _) => {
                self.note(format!("{} failed: {why}", step.summary))
            }
            _ => {}
        }
    }

    pub(crate) fn note(&mut self, line: String) {
        if self.log.last() != Some(&line) {
            self.log.push(line);
        }
    }
}
