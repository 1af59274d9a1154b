//! The world and the operator together, as time passes.

use crate::Tally;
use crate::operator::{Operator, Pass};
use crate::oracle;
use crate::world::World;
use quorate_core::Timestamp;
use quorate_core::model::Wait;
use quorate_core::plan::Planner;
use quorate_core::policy::Lineup;
use std::cell::{Ref, RefCell, RefMut};
use std::rc::Rc;

/// Seconds allowed for converging. Over two hours, since the disruption budget can hold a repair back for one.
const PATIENCE: u64 = 8000;
/// More stages of certificates than this in one history are a loop, and earn no more time.
const MOST_STAGES: u64 = 50;
const MOST_PASSES_A_SECOND: usize = 12;
/// An operator that writes in every pass for longer than this is going round in circles.
const MOST_BUSY_SECONDS: u64 = 10;
/// An idle operator waits for this share of the time since the last change.
const BACK_OFF_DIVISOR: u64 = 3;
/// Seconds for which it waits at most, if it has certificates to renew, a schedule to keep or a gate to ask.
const LONGEST_WAIT_WITH_TIMERS: u64 = 20;

/// What the simulated operator runs with.
#[derive(Clone, Default)]
pub struct Setup {
    pub planner: Planner,
    /// For policies that are not expected to behave: those that take over once the faults stop, and must then
    /// converge. Without this, the planner's own must converge, and never fail or be refused.
    pub relief: Option<Lineup>,
}

pub struct Simulation {
    world: Rc<RefCell<World>>,
    operator: Rc<RefCell<Operator>>,
    frozen: Option<Pass>,
    last_pass: Timestamp,
    /// When a pass last found the world changed, and the world's count of changes then.
    last_change: Timestamp,
    changes_seen: u64,
    /// For how many seconds in a row the operator has had more to do than it had passes for.
    busy_seconds: u64,
    /// When the operator was last kept from working.
    unattended: Timestamp,
    /// The same, but also counting a freeze, stale caches, a backup tool at work and a cluster that is stopped.
    hindered: Timestamp,
}

impl Simulation {
    pub fn new(setup: Setup) -> Self {
        let operator = Operator { setup, ..Operator::default() };
        Self {
            world: Rc::new(RefCell::new(World::new())),
            operator: Rc::new(RefCell::new(operator)),
            frozen: None,
            last_pass: 0,
            last_change: 0,
            changes_seen: 0,
            busy_seconds: 0,
            unattended: 0,
            hindered: 0,
        }
    }

    /// A copy that goes its own way from here. A frozen pass cannot be copied, so in the copy it has crashed.
    pub fn fork(&self) -> Self {
        let world = Rc::new(RefCell::new(self.world().clone()));
        let operator = Rc::new(RefCell::new(self.operator().clone()));
        Self { world, operator, frozen: None, ..*self }
    }

    /// The first thing that went wrong.
    pub fn violation(&self) -> Option<String> {
        self.world().violation.clone()
    }

    pub fn tally(&self) -> Tally {
        self.operator().tally.clone()
    }

    pub(crate) fn world(&self) -> Ref<'_, World> {
        self.world.borrow()
    }

    pub(crate) fn world_mut(&self) -> RefMut<'_, World> {
        self.world.borrow_mut()
    }

    pub(crate) fn operator(&self) -> RefMut<'_, Operator> {
        self.operator.borrow_mut()
    }

    pub(crate) fn is_frozen(&self) -> bool {
        self.frozen.is_some()
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.world().violation.is_some()
    }

    pub(crate) fn run(&mut self, seconds: u64) {
        for _ in 0..seconds {
            if !self.has_failed() {
                self.second();
            }
        }
    }

    /// Time passes with no operator.
    pub(crate) fn sleep(&mut self, seconds: u64) {
        let until = self.world().now + seconds;
        self.operator().down_until = until + 1;
        self.run(seconds);
        self.operator().down_until = until;
    }

    /// The clock jumps. The operator had no part in the time between, so none of it is held against it.
    pub(crate) fn jump_to(&mut self, now: Timestamp) {
        self.world_mut().now = now;
        self.world_mut().change();
        self.unattended = now;
        self.hindered = now;
    }

    /// Runs until the cluster has converged, and gives whether it did so within these seconds.
    pub(crate) fn converge_within(&mut self, seconds: u64) -> bool {
        (0..seconds).any(|_| self.has_failed() || self.second_finds_rest())
    }

    /// Demands that the cluster converges. `each_second` stands for a user who is watching it.
    pub(crate) fn settle(&mut self, mut each_second: impl FnMut(&mut Self)) {
        let mut stages = self.world().stages;
        let mut seconds_left = PATIENCE;
        while !self.converge_within(1) {
            each_second(self);
            // Each stage of a change of certificates is a rollout, and gets the time of one.
            if stages != self.world().stages && stages < MOST_STAGES {
                stages = self.world().stages;
                seconds_left = PATIENCE;
            }
            if seconds_left == 0 {
                let report = self.operator().report.clone();
                let mut causes = vec![self.world().shortfall().unwrap_or(report.ready.message)];
                causes.extend(report.waits.iter().map(Wait::to_string));
                let blame = self.explain_endless_hold().map(|blame| format!(".\n{blame}")).unwrap_or_default();
                return self.world_mut().violate(format!("it never converged: {}{blame}", causes.join("; ")));
            }
            seconds_left -= 1;
        }
    }

    /// Whether the world is as the user asked after one more second, and a further pass changes nothing.
    fn second_finds_rest(&mut self) -> bool {
        let changes = self.world().changes;
        self.second();
        let is_hampered = self.is_frozen() || self.is_down() || self.operator().stale.is_some();
        let is_quiet = changes == self.world().changes;
        if is_hampered || !is_quiet || !self.is_ready() || self.world().shortfall().is_some() {
            return false;
        }
        let attempts = self.operator().attempts;
        self.pass();
        attempts == self.operator().attempts && !self.is_down() && self.is_ready()
    }

    fn is_ready(&self) -> bool {
        self.operator().report.ready.holds || self.world().is_deleted()
    }

    fn is_down(&self) -> bool {
        self.world().now < self.operator().down_until
    }

    fn second(&mut self) {
        self.world_mut().tick();
        let now = self.world().now;
        let thaws = self.operator().frozen_until.take_if(|until| *until <= now).is_some();
        if thaws && let Some(pass) = self.frozen.take() {
            self.resume(pass);
        }
        if self.operator().stale.take_if(|(_, until)| *until <= now).is_some() {
            self.world_mut().change();
        }
        self.make_passes(now);
        if self.is_down() || self.world().manifest.paused {
            self.unattended = now;
        }
        let awaits_objects = !self.world().to_recreate.is_empty() || self.world().ledger().is_none();
        let is_misled = self.is_frozen() || self.operator().stale.is_some();
        // It may take a person to say which volumes to start, or to make the spec usable.
        let has_no_memory = self.world().api.cluster.ledger.is_none() && !self.world().has_current_copy();
        if self.unattended == now || is_misled || awaits_objects || has_no_memory || self.world().is_stopped() {
            self.hindered = now;
        }
        let verdict = oracle::check_invariants(&self.world(), self.unattended)
            .and_then(|()| oracle::pods_come_back(&self.world(), self.hindered));
        if let Err(violation) = verdict {
            self.world_mut().violate(violation);
        }
    }

    fn make_passes(&mut self, now: Timestamp) {
        for _ in 0..MOST_PASSES_A_SECOND {
            if self.is_down() || !self.is_pass_due() {
                self.busy_seconds = 0;
                return;
            }
            self.last_pass = now;
            let changes = self.world().changes;
            if changes != self.changes_seen {
                self.last_change = now;
                self.changes_seen = changes;
            }
            self.pass();
        }
        self.busy_seconds += 1;
        if self.busy_seconds > MOST_BUSY_SECONDS {
            self.world_mut().violate("the operator never stops writing".into());
        }
    }

    /// Like the real one, the operator wakes for each change, and ever more rarely without one.
    fn is_pass_due(&self) -> bool {
        let world = self.world();
        let manifest = &world.manifest;
        let mut wait = (world.now - self.last_change) / BACK_OFF_DIVISOR;
        let mut leaves = world.api.credentials.installed.content.leaves();
        let one_expires_soon = leaves.any(|(_, leaf)| leaf.not_after < world.now + PATIENCE);
        if one_expires_soon || manifest.retention.is_some() || self.operator().report.held.holds {
            wait = wait.min(LONGEST_WAIT_WITH_TIMERS);
        }
        world.changes != self.changes_seen || world.now - self.last_pass > wait
    }

    pub(crate) fn pass(&mut self) {
        self.resume(Pass::new(self.world.clone(), self.operator.clone()));
    }

    /// A pass that stops is kept if it is frozen. Otherwise it has crashed.
    fn resume(&mut self, mut pass: Pass) {
        let has_stopped = pass.resume().is_pending();
        if has_stopped && self.frozen.is_none() && self.operator().frozen_until.is_some() {
            self.frozen = Some(pass);
        }
    }
}
