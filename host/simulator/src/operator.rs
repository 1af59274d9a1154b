//! The operator's I/O in the model world, made to crash, stall and mislead. What runs on it is the real
//! [`pass`](quorate_core::pass).

use crate::check::Watch;
use crate::gates::Witness;
use crate::oracle::{
    Moment, Oracle, applications_are_owed_access, applications_can_connect, judge_advice, judge_during_hold,
    users_who_can_connect,
};
use crate::told::Told;
use crate::world::{Api, World};
use crate::{Setup, Tally};
use quorate_core::Timestamp;
use quorate_core::guard::Permit;
use quorate_core::model::{
    Action, Credentials, Membership, Observation, Outcome, REQUEST_DEADLINE, Reads, Write, WriteError,
};
use quorate_core::pass::{self, Host};
use quorate_core::plan::{Plan, Planner};
use quorate_core::report::Report;
use std::cell::RefCell;
use std::convert::Infallible;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

/// Something that happens to the operator at one of its writes.
#[derive(Clone, Copy, Debug)]
pub enum Mishap {
    /// It crashes before the write is sent.
    Crash,
    /// It crashes once the write has been made, and is down for so many seconds.
    CrashAndStayDown(u64),
    /// The write is made, and it hears only of an error.
    LostReply,
    /// It is frozen for so many seconds with the write in hand, while a second operator carries on.
    Freeze(u64),
}

/// What outlasts a pass.
#[derive(Clone, Default)]
pub struct Operator {
    pub setup: Setup,
    /// The next mishap, and how many writes go through before it.
    pub mishap: Option<(Mishap, u32)>,
    pub frozen_until: Option<Timestamp>,
    pub down_until: Timestamp,
    /// What the watch caches hold, and until when they miss every event.
    pub stale: Option<(Api, Timestamp)>,
    /// Until then, the world moves on between its reads of one kind and the next.
    pub torn_until: Timestamp,
    /// That of the last pass that was finished.
    pub report: Report,
    /// How many writes it has tried.
    pub attempts: u64,
    pub log: Vec<String>,
    /// The log gets every step, and not only those that carry out an action.
    pub logs_every_step: bool,
    pub tally: Tally,
    pub oracle: Oracle,
    pub told: Arc<Told>,
    /// Of the policies that are being checked.
    pub watch: Option<Watch>,
}

/// A pass that has begun. Dropping it is a crash, and leaving it is a freeze.
pub struct Pass(Pin<Box<dyn Future<Output = ()>>>);

/// The [`Host`] of one pass.
struct ModelHost {
    world: Rc<RefCell<World>>,
    operator: Rc<RefCell<Operator>>,
    /// These two are from when it last read.
    moment: Moment,
    credentials: Credentials,
    /// Whether the policies that it planned with are held to account. Others may take over while it is frozen.
    policies_must_behave: bool,
    witness: Witness,
    /// What the policies were told when it planned.
    told: Arc<Told>,
}

impl Pass {
    pub fn new(world: Rc<RefCell<World>>, operator: Rc<RefCell<Operator>>) -> Self {
        // With caches that are up to date, a pass from them would come to the same as one from live reads.
        let reads = if operator.borrow().stale.is_some() { Reads::Cached } else { Reads::Live };
        let mut host = ModelHost {
            world,
            operator,
            moment: Moment::default(),
            credentials: Credentials::default(),
            policies_must_behave: true,
            witness: Witness::default(),
            told: Arc::default(),
        };
        Self(Box::pin(async move {
            let Ok(_ending) = pass::run(&mut host, reads).await;
        }))
    }

    /// Runs it to its end, or to a mishap that stops it.
    pub fn resume(&mut self) -> Poll<()> {
        self.0.as_mut().poll(&mut Context::from_waker(Waker::noop()))
    }
}

impl Operator {
    pub fn note(&mut self, line: String) {
        if self.log.last() != Some(&line) {
            self.log.push(line);
        }
    }

    /// Counts a write, and gives the mishap that it meets.
    fn next_mishap(&mut self) -> Option<Mishap> {
        let (mishap, writes_before) = self.mishap.take()?;
        if writes_before > 0 {
            self.mishap = Some((mishap, writes_before - 1));
            return None;
        }
        Some(mishap)
    }

    fn narrate(&mut self, plan: &Plan, Outcome { step, result }: &Outcome) {
        let summary = &step.summary;
        match (result, step.action()) {
            (Ok(()), Some(action)) => {
                self.tally.steps += 1;
                let decision = plan.decision_behind(step).and_then(|asked| asked.allowed());
                match decision {
                    Some(decision) if *action != Action::Adopt => self.note(format!("{summary}: {}", decision.reason)),
                    Some(_) | None => self.note(summary.clone()),
                }
            }
            (Ok(()), None) if self.logs_every_step => self.note(summary.clone()),
            (Ok(()), None) | (Err(WriteError::Overtaken), _) => {}
            (Err(WriteError::Failed(why) | WriteError::Rejected(why)), _) => {
                self.note(format!("{summary} failed: {why}"));
            }
        }
    }
}

impl ModelHost {
    /// Makes the write, and has the oracles judge it. One that fails has disrupted nothing, and is not held against
    /// the operator.
    fn apply(&self, write: &Write) -> Result<(), WriteError> {
        let mut world = self.world.borrow_mut();
        world.race(write);
        let mut operator = self.operator.borrow_mut();
        let mut oracle = operator.oracle.clone();
        let mut verdict = oracle.judge(&world, &self.moment, write);
        if let Some(rule) = self.witness.rule_in_force() {
            verdict = verdict.and(judge_during_hold(&world, rule, write));
        }
        operator.attempts += 1;
        let is_owed_access = matches!(write, Write::Install { .. } | Write::Publish { .. })
            && applications_are_owed_access(&world)
            && applications_can_connect(&world);
        let users_before = if is_owed_access { users_who_can_connect(&world) } else { Vec::new() };
        world.apply(write, &self.credentials)?;
        if let Some(user) = users_before.iter().find(|user| !users_who_can_connect(&world).contains(user)) {
            world.violate(format!("the user {user} was locked out"));
        }
        if is_owed_access && !applications_can_connect(&world) {
            world.violate("applications were locked out".into());
        }
        operator.oracle = oracle;
        *operator.tally.writes.entry(write.kind()).or_default() += 1;
        if let Err(violation) = verdict {
            world.violate(violation);
        }
        Ok(())
    }

    /// The EtcdCluster and some kinds as they were, and the rest as they are a second later.
    fn read_while_time_passes(&self) -> Option<Api> {
        if self.now() >= self.operator.borrow().torn_until {
            return None;
        }
        let mut world = self.world.borrow_mut();
        let mut api = world.api.clone();
        world.tick();
        let mut dice = fastrand::Rng::with_seed(world.now);
        if dice.bool() {
            api.members = world.api.members.clone();
        }
        if dice.bool() {
            api.pods = world.api.pods.clone();
        }
        if dice.bool() {
            api.volumes = world.api.volumes.clone();
        }
        if dice.bool() {
            api.config_map = world.api.config_map.clone();
        }
        Some(api)
    }

    async fn crash<T>(&self, downtime: u64) -> T {
        {
            let mut operator = self.operator.borrow_mut();
            operator.note("(the operator crashes)".into());
            operator.tally.crashes += 1;
            operator.down_until = self.now() + downtime;
        }
        std::future::pending().await
    }

    async fn freeze(&self, seconds: u64) {
        let until = self.now() + seconds;
        {
            let mut operator = self.operator.borrow_mut();
            operator.note("(the operator freezes, and another takes over)".into());
            operator.frozen_until = Some(until);
        }
        let thaw = |_: &mut Context| {
            if self.operator.borrow().frozen_until.is_some() { Poll::Pending } else { Poll::Ready(()) }
        };
        std::future::poll_fn(thaw).await;
    }
}

impl Host for ModelHost {
    type Error = Infallible;

    fn now(&self) -> Timestamp {
        self.world.borrow().now
    }

    async fn read(&mut self, reads: Reads) -> Result<Option<Observation>, Infallible> {
        let began = self.now();
        let torn = self.read_while_time_passes();
        let world = self.world.borrow();
        let operator = self.operator.borrow();
        let api = match (&operator.stale, reads) {
            (Some((cached, _)), Reads::Cached) => cached,
            (None, Reads::Cached) | (_, Reads::Live) => torn.as_ref().unwrap_or(&world.api),
        };
        let observed = Observation { now: began, ..world.observe(api, reads) };
        self.moment = Moment::of(&world);
        self.credentials = observed.credentials.clone();
        Ok(Some(observed))
    }

    async fn list_members(&mut self, via: &str, _: Reads) -> Option<Membership> {
        self.world.borrow_mut().list_members(via, &self.credentials)
    }

    fn planner(&mut self, observed: &Observation) -> Planner {
        let Operator { setup, told, .. } = &*self.operator.borrow();
        self.policies_must_behave = setup.relief.is_none();
        let mut planner = setup.planner.clone();
        self.told = told.clone();
        told.inform(&mut planner);
        self.witness = Witness::of(&mut planner, &observed.cluster.object);
        planner
    }

    async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T, Infallible> {
        Ok(work())
    }

    async fn write(&mut self, permit: Permit<'_>) -> Result<(), WriteError> {
        let write = permit.write();
        let mishap = self.operator.borrow_mut().next_mishap();
        let another_is_frozen = self.operator.borrow().frozen_until.is_some();
        match mishap {
            None => self.apply(write),
            Some(Mishap::Crash) => self.crash(0).await,
            Some(Mishap::CrashAndStayDown(seconds)) => {
                let _unheard = self.apply(write);
                self.crash(seconds).await
            }
            Some(Mishap::LostReply) => {
                let _unheard = self.apply(write);
                Err(WriteError::Failed("the reply was lost".into()))
            }
            Some(Mishap::Freeze(_)) if another_is_frozen => self.apply(write),
            Some(Mishap::Freeze(seconds)) => {
                self.freeze(seconds).await;
                if seconds > REQUEST_DEADLINE {
                    return Err(WriteError::Failed("the request timed out".into()));
                }
                self.apply(write)
            }
        }
    }

    async fn report(
        &mut self,
        observed: &Observation,
        plan: &Plan,
        outcomes: &[Outcome],
        report: &Report,
    ) -> Result<bool, Infallible> {
        let mut world = self.world.borrow_mut();
        let mut operator = self.operator.borrow_mut();
        for asked in &plan.consultations {
            operator.tally.count(asked);
            if self.policies_must_behave
                && let Some(problem) = asked.problem()
            {
                world.violate(format!("the {} policy {}: {problem}", asked.hook, asked.policy.name));
            }
        }
        for outcome in outcomes {
            operator.narrate(plan, outcome);
        }
        let watched = operator.watch.as_mut().map(|watch| watch.see(&mut world, &self.told, plan, outcomes, report));
        for line in watched.into_iter().flatten() {
            operator.note(line);
        }
        operator.report = report.clone();
        if observed.reads == Reads::Live
            && let Err(violation) = judge_advice(&world, &self.moment, report)
        {
            world.violate(violation);
        }

        Ok(world.store_statuses(observed, report))
    }
}
