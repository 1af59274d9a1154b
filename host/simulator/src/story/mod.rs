//! The language of histories and regression tests: one event a line. docs/simulator.md lists them.
//!
//! In a story file, a paragraph of events is followed by `----` and what they led to.

mod advice;
mod break_policy;
pub(crate) mod limits;
mod plan;
pub(crate) mod propose;
mod show;
mod surroundings;

use crate::check::Releases;
use crate::operator::Mishap;
use crate::{Setup, Simulation, oracle};
use limits::duration;
use quorate_core::model::Wait;
use std::mem::take;

/// The events with which a history begins.
pub(crate) const OPENINGS: [&str; 3] = ["cluster", "create", "adopt"];
/// Seconds that `wait` waits at most.
const LONGEST_WAIT: u64 = 200;
/// Less than the five minutes after which a member that is down is replaced anyway.
const LONGEST_DRAIN: u64 = 200;
const LONGEST_WAIT_FOR_PODS: u64 = 40;
/// Seconds after which etcd trusts the links of a cluster that has just formed.
const WARM_UP: u64 = 5;

/// Plays a story file, and gives it back with what really happened under each `----`.
pub fn retell(story: &str, setup: &Setup) -> String {
    let mut simulation = Simulation::new(setup.clone());
    let mut retold = Vec::new();
    for paragraph in story.trim().split("\n\n") {
        let events = paragraph.split("\n----").next().unwrap_or_default();
        for line in events.lines().filter(|line| !line.starts_with('#')) {
            if OPENINGS.iter().any(|opening| line.starts_with(opening)) {
                simulation = Simulation::new(setup.clone());
            }
            if simulation.play(line).is_none() {
                simulation.operator().note(format!("cannot play `{line}`"));
            }
        }
        let mut lines = vec![events.to_owned(), "----".into()];
        lines.extend(take(&mut simulation.operator().log));
        lines.extend(simulation.world_mut().violation.take().map(|violation| format!("VIOLATION: {violation}")));
        retold.push(lines.join("\n") + "\n");
    }
    retold.join("\n")
}

impl Simulation {
    /// Plays one line. None means that it is no event, is past a limit, or names nothing that exists.
    ///
    /// A history has one opening, and only the date and `trace` may come before that.
    pub fn play(&mut self, line: &str) -> Option<()> {
        if line.len() > limits::LONGEST_LINE {
            return None;
        }
        let words: Vec<_> = line.split_whitespace().collect();
        let is_opening = OPENINGS.contains(words.first()?);
        let needs_no_cluster = matches!(words[..], ["skip" | "trace", ..]);
        let has_begun = self.world().has_had_cluster;
        let is_in_its_place = if is_opening { !has_begun } else { has_begun || needs_no_cluster };
        if !is_in_its_place {
            return None;
        }
        match words[..] {
            ["cluster", ref fields @ ..] => self.form(fields)?,
            ["create", ref fields @ ..] => self.world_mut().create_cluster(fields)?,
            ["adopt", ref fields @ ..] => self.world_mut().adopt(fields)?,
            ["recreate", ref fields @ ..] if fields != ["snapshots"] => self.world_mut().create_again(fields)?,
            ["edit", ref fields @ ..] => self.world_mut().edit(fields)?,
            ["request", ref words @ ..] => self.world_mut().make_request(words)?,
            ["snapshot", name] => self.world_mut().ask_for_snapshot(name)?,
            ["roll", "back", "to", name] => self.world_mut().roll_back(name)?,
            ["approve"] => self.approve_recovery(false)?,
            ["approve", "from", "backup"] => self.approve_recovery(true)?,
            ["approve", "change"] => self.approve_change()?,
            ["follow"] => self.follow_advice()?,
            ["break", hook] if hook != "store" => self.break_policy(hook.parse().ok()?),

            ["annotate", change] => self.annotate(change)?,
            ["tell", ..] => self.tell(line)?,
            ["nodes" | "zones" | "crowd" | "drain" | "uncordon", ..] => self.world_mut().change_nodes(&words)?,
            ["user" | "by-hand", ..] | ["drop", "user" | "secret", _] => self.world_mut().change_users(&words)?,
            ["plan", ref fields @ ..] => self.plan(fields)?,
            ["drained"] => self.finish_drains(),
            ["cordon", member] => self.cordon(member)?,
            ["disk", member, "takes", milliseconds] => self.set_disk_latency(member, milliseconds.parse().ok()?),
            ["other", cluster, "runs", version] => self.upgrade_other(cluster, version),
            ["skip", "to", time] => self.skip_to(time)?,

            ["run", seconds] => self.run(duration(seconds)?),
            ["sleep", seconds] => self.sleep(duration(seconds)?),
            ["wait"] => _ = self.converge_within(LONGEST_WAIT),
            ["settle"] => self.settle(|_| ()),
            ["recover"] => self.recover(),

            ["crash", "after", writes] => self.arm(Mishap::Crash, writes)?,
            ["crash", "at", write, "for", seconds] => self.arm(Mishap::CrashAndStayDown(duration(seconds)?), write)?,
            ["lose-reply", "after", writes] => self.arm(Mishap::LostReply, writes)?,
            ["freeze", "after", writes, "for", seconds] => self.arm(Mishap::Freeze(duration(seconds)?), writes)?,
            ["stale", seconds] => self.stall_caches(duration(seconds)?),
            ["tear", seconds] => self.operator().torn_until = self.world().now + duration(seconds)?,
            ["propose", ref action @ ..] => self.propose(action)?,
            ["answer", ref action @ ..] => _ = self.answer(action)?,
            ["idle", seconds] => self.idle(duration(seconds)?),

            ["show", ref topic @ ..] => self.show(topic)?,
            ["trace", on] => self.operator().logs_every_step = on.parse().ok()?,
            _ => self.world_mut().inflict(&words)?,
        }
        Some(())
    }

    /// Creates the cluster and waits for it. Gates, and policies that are not expected to behave, have no part in that.
    fn form(&mut self, fields: &[&str]) -> Option<()> {
        self.world_mut().create_cluster(fields)?;
        let setup = self.operator().setup.clone();
        self.operator().setup.planner.gates.clear();
        if let Some(relief) = &setup.relief {
            self.operator().setup.planner.policies = relief.clone();
        }
        self.settle(|_| ());
        self.run(WARM_UP);
        self.operator().setup = setup;
        Some(())
    }

    /// Demands that every drain ends.
    fn finish_drains(&mut self) {
        for _ in 0..LONGEST_DRAIN {
            if self.world().nodes.draining.is_empty() {
                return;
            }
            self.run(1);
        }
        self.world_mut().violate("a drain never finished".into());
    }

    fn arm(&mut self, mishap: Mishap, writes_before: &str) -> Option<()> {
        self.operator().mishap = Some((mishap, writes_before.parse().ok()?));
        Some(())
    }

    fn stall_caches(&mut self, seconds: u64) {
        let world = self.world();
        self.operator().stale =
            if world.api.cluster.gone { None } else { Some((world.api.clone(), world.now + seconds)) };
    }

    fn approve_recovery(&mut self, from_backup: bool) -> Option<()> {
        let messages: Vec<_> = self.operator().report.waits.iter().map(Wait::to_string).collect();
        let advice = messages.into_iter().find(|message| message.contains("set spec.recovery"))?;
        self.world_mut().approve_recovery(&advice, from_backup)
    }

    /// Ends every fault that can end, every hold and every mistake in the spec, and demands that the cluster then converges.
    fn recover(&mut self) {
        let objects_to_come = self.world().to_recreate.len();
        self.run(objects_to_come as u64);
        // The oracles must have the time to see a Pod that the policies in force keep from coming back.
        for _ in 0..LONGEST_WAIT_FOR_PODS {
            if oracle::member_without_pod(&self.world()).is_some() {
                self.run(1);
            }
        }
        {
            let mut operator = self.operator();
            operator.mishap = None;
            if operator.watch.is_none() {
                operator.setup.planner.gates.clear();
            }
            if let Some(relief) = operator.setup.relief.take() {
                operator.setup.planner.policies = relief;
            }
        }
        for line in ["heal", "unplant", &self.corrections(), "run 1"] {
            self.play(line);
        }
        // A version that the operator will not go to is a mistake too, and the user takes it back.
        let accepted = self.world().ledger().and_then(|ledger| ledger.goal_template()).map(|goal| goal.version);
        let version = accepted.unwrap_or(self.world().manifest.version);
        self.play(&format!("edit version={version}"));
        let mut releases = Releases::default();
        self.settle(|simulation| {
            simulation.follow_advice();
            simulation.end_hold(&mut releases);
        });
    }

    /// The edit that makes the spec one that can be met.
    fn corrections(&self) -> String {
        let manifest = &self.world().manifest;
        let fewest_replicas = if manifest.room_for_spare { 1 } else { 2 };
        let mut edit =
            format!("edit flaw=none paused=false annotations=0 replicas={}", manifest.replicas.max(fewest_replicas));
        if manifest.storage.class.as_deref().is_some_and(|class| class == "missing" || class == "stuck") {
            edit += " class=local";
        }
        edit
    }
}
