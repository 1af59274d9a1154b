//! The language of histories and regression tests: one event a line. docs/simulator.md lists them.
//!
//! In a story file, a paragraph of events is followed by `----` and what they led to.

use crate::operator::{Cast, Mishap, Simulation};
use quorate_core::decision::{Action, Decision, Hook, Input};
use quorate_core::policy::{Answer, Identity, Policy};
use std::sync::Arc;

/// Seconds allowed for converging. Over two hours, since the disruption budget can hold a repair back for one.
const PATIENCE: u64 = 8000;

/// Plays a story file, and gives it back with what really happened under each `----`.
pub fn retell(story: &str, cast: &Cast) -> String {
    let mut simulation = Simulation::new(cast.clone());
    let mut retold = Vec::new();
    for paragraph in story.trim().split("\n\n") {
        let events = paragraph.split("\n----").next().unwrap_or_default();
        for line in events.lines().filter(|line| !line.starts_with('#')) {
            if line.starts_with("cluster") || line.starts_with("create") {
                simulation = Simulation::new(cast.clone());
            }
            if simulation.play(line).is_none() {
                simulation.note(format!("cannot play `{line}`"));
            }
        }
        let mut lines = vec![events.to_owned(), "----".into()];
        lines.append(&mut simulation.log);
        lines.extend(simulation.world.violation.take().map(|violation| format!("VIOLATION: {violation}")));
        retold.push(lines.join("\n") + "\n");
    }
    retold.join("\n")
}

impl Simulation {
    /// Plays one line. None means that it is no event, or names nothing that exists.
    pub fn play(&mut self, line: &str) -> Option<()> {
        let words: Vec<_> = line.split_whitespace().collect();
        match words[..] {
            ["run", seconds] => self.run(seconds.parse().ok()?, true),
            ["sleep", seconds] => self.run(seconds.parse().ok()?, false),
            ["settle"] => self.settle(),
            ["recover"] => self.recover(),
            ["show"] => self.show(),
            ["propose", ref action @ ..] => self.propose(action)?,
            ["crash", "after", writes] => self.mishap = Some((Mishap::Crash, writes.parse().ok()?)),
            ["lose-reply", "after", writes] => self.mishap = Some((Mishap::LostReply, writes.parse().ok()?)),
            ["freeze", "after", writes, "for", seconds] => {
                self.mishap = Some((Mishap::Freeze(seconds.parse().ok()?), writes.parse().ok()?));
            }
            ["stale", seconds] => {
                let until = self.world.now + seconds.parse::<u64>().ok()?;
                self.stale =
                    self.world.cluster_exists.then(|| (self.world.api.clone(), self.world.cluster_version, until));
            }
            [verb @ ("cluster" | "create" | "edit"), ref fields @ ..] => {
                fields.iter().try_for_each(|field| self.edit(field.split_once('=')?))?;
                self.world.cluster_exists |= verb != "edit";
                self.world.disturbances += 1;
                self.world.publish();
                if verb == "cluster" {
                    let suspects =
                        self.cast.relief.clone().map(|it| std::mem::replace(&mut self.cast.planner.policies, it));
                    self.settle();
                    self.run(5, true);
                    self.cast.planner.policies = suspects.unwrap_or_else(|| self.cast.planner.policies.clone());
                }
            }
            _ => {
                self.world.inflict(&words)?;
                self.world.disturbances += 1;
            }
        }
        Some(())
    }

    fn edit(&mut self, field: (&str, &str)) -> Option<()> {
        let wish = &mut self.world.wish;
        match field {
            ("replicas", count) => wish.replicas = count.parse().ok()?,
            ("version", version) => wish.version = version.parse().ok()?,
            ("flags", edition) if edition.parse::<u32>().is_ok() => wish.edition = edition.parse().ok()?,
            ("tls", on) => wish.peer_tls = on.parse().ok()?,
            ("flaw", flaw @ ("none" | "broken" | "rejected")) => wish.flaw = (flaw != "none").then(|| flaw.into()),
            ("size", gibibytes) => wish.storage.bytes = wish.storage.bytes.max(gibibytes.parse::<u64>().ok()? << 30),
            ("class", class) => wish.storage.class = Some(class.into()),
            ("medium", "memory") => wish.storage.memory = true,
            ("paused", paused) => self.world.spec().paused = paused.parse().ok()?,
            ("spare", spare) => self.world.spec().room_for_spare = spare.parse().ok()?,
            ("budget", count) => self.world.spec().disruptions_per_hour = count.parse().ok()?,
            ("volumes", "delete") => self.world.spec().delete_volumes = true,
            _ => return None,
        }
        Some(())
    }

    fn run(&mut self, seconds: u64, operator_runs: bool) {
        for _ in 0..seconds {
            if self.violation().is_none() {
                self.second(operator_runs);
            }
        }
    }

    /// Runs until the world is as the user asked, and a further look changes nothing.
    fn settle(&mut self) {
        let deadline = self.world.now + PATIENCE;
        while self.violation().is_none() {
            let changes = self.world.changes;
            self.second(true);
            let busy = self.frozen.is_some() || self.stale.is_some() || changes != self.world.changes;
            if !busy && self.report.ready.holds && self.world.shortfall().is_none() {
                let writes = self.writes;
                self.pass();
                if writes == self.writes && self.report.ready.holds {
                    return;
                }
            }
            if self.world.now > deadline {
                let shortfall = self.world.shortfall().unwrap_or_else(|| self.report.ready.message.clone());
                let causes: Vec<_> = [shortfall].into_iter().chain(self.report.waiting_for.clone()).collect();
                self.world.violate(format!("it never converged: {}", causes.join("; ")));
            }
        }
    }

    /// Ends every fault that can end and every mistake in the spec, and demands that the cluster then converges.
    fn recover(&mut self) {
        while !self.world.restoring.is_empty() && self.violation().is_none() {
            self.second(true);
        }
        self.mishap = None;
        if let Some(relief) = self.cast.relief.take() {
            self.cast.planner.policies = relief;
        }
        let wish = &mut self.world.wish;
        wish.replicas = wish.replicas.max(1 + u32::from(!self.world.api.cluster.spec.room_for_spare));
        wish.storage.class.take_if(|class| class == "missing").inspect(|_| wish.storage.class = Some("local".into()));
        for line in ["heal", "unplant", "edit flaw=none paused=false", "run 1"] {
            self.play(line);
        }
        // A version that the operator will not go to is a mistake too, and the user takes it back.
        let (asked, goal) = (self.world.wish.version, self.world.api.cluster.ledger.as_ref());
        let accepted = goal.and_then(|it| it.goal_template()).map_or(asked, |it| it.version);
        self.play(&format!("edit version={accepted}"));
        self.settle();
    }

    fn show(&mut self) {
        let (world, report) = (&self.world, &self.report);
        let describe = |peer: &crate::raft::Peer| {
            let name = world.name_of(peer.id).unwrap_or_default();
            let down = peer.link == crate::raft::Link::Down;
            let marks =
                [(world.raft.leader == Some(peer.id), "(leader)"), (peer.learner, "(learner)"), (down, "(down)")];
            marks.iter().filter(|(applies, _)| *applies).fold(name.to_owned(), |text, (_, mark)| text + mark)
        };
        let members: Vec<_> = world.raft.peers.iter().map(describe).collect();
        let volumes: Vec<_> = world.api.volumes.keys().map(String::as_str).collect();
        let mut lines = vec![format!("members: {}", members.join(" ")), format!("volumes: {}", volumes.join(" "))];
        if world.cluster_exists {
            let stalled = report.stalled.holds.then(|| format!(", stalled: {}", report.stalled.reason));
            lines.push(format!(
                "status: {}, {}{}",
                report.available.reason,
                report.ready.reason,
                stalled.unwrap_or_default()
            ));
            lines.extend(report.waiting_for.iter().map(|wait| format!("waiting: {wait}")));
        }
        self.log.extend(lines.iter().map(|line| line.trim_end().to_owned()));
    }

    /// Has one pass in which a policy decides this action, and no other is taken.
    fn propose(&mut self, words: &[&str]) -> Option<()> {
        let (hook, action) = match *words {
            ["disown", name] => (Hook::Disowning, Action::Disown(name.into())),
            ["add-learner"] => (Hook::Membership, Action::AddLearner),
            ["promote", name] => (Hook::Membership, Action::Promote(name.into())),
            ["retire", name] => (Hook::Membership, Action::Retire(name.into())),
            ["transfer", name] => (Hook::Rollout, Action::TransferLeadership(name.into())),
            ["restart", name] => (Hook::Rollout, Action::Restart(name.into())),
            ["defragment", name] => (Hook::Maintenance, Action::Defragment(name.into())),
            ["compact"] => (Hook::Maintenance, Action::Compact),
            ["disarm", name] => (Hook::Maintenance, Action::Disarm(name.into())),
            ["dial", ref names @ ..] => {
                (Hook::Discovery, Action::Dial(names.iter().map(|it| it.to_string()).collect()))
            }
            _ => return None,
        };
        let cast = self.cast.clone();
        let policies = &mut self.cast.planner.policies;
        policies.retain(|hook, _| matches!(hook, Hook::Adoption | Hook::Discovery));
        self.cast.relief = Some(policies.clone());
        let writes = self.writes;
        self.pass();
        if writes != self.writes {
            // That pass only caught up with the ledger.
            self.pass();
        }
        let identity = Arc::new(Identity { name: "story".into(), ..Identity::default() });
        self.cast.planner.policies.insert(hook, vec![Arc::new(Scripted { identity, action })]);
        self.pass();
        self.cast = cast;
        let refusal = self.report.waiting_for.iter().find_map(|wait| Some(&wait[wait.find("refused (")?..]));
        self.log.extend(refusal.map(String::from));
        Some(())
    }
}

struct Scripted {
    identity: Arc<Identity>,
    action: Action,
}

impl Policy for Scripted {
    fn identity(&self) -> &Arc<Identity> {
        &self.identity
    }

    fn decide(&self, _: &Input) -> Answer {
        Answer {
            decision: Ok(Decision { action: self.action.clone(), reason: "as proposed".into() }),
            fuel: 0,
            memory: 0,
        }
    }
}
