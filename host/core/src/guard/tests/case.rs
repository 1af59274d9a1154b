//! A decision or a step, in the situation in which the guard is asked about it. Each starts from a settled cluster.

use crate::guard::{Guard, Verdict};
use crate::model::*;
use crate::testing::{NOW, settled};

pub struct Case {
    pub name: &'static str,
    observed: Observation,
    input: Input,
    question: Question,
}

enum Question {
    Decision(Hook, Action),
    Step(Step),
}

impl Case {
    pub fn verdict(&self, guard: Guard) -> Verdict {
        match &self.question {
            Question::Decision(hook, action) => guard.judge(*hook, &self.input, action),
            Question::Step(step) => guard.approve(self.observed.situation(), &self.input, step.clone()).map(drop),
        }
    }

    /// With the object that an adoption is about.
    pub fn about(mut self, claim: Claim) -> Self {
        self.input.claim = Some(claim);
        self
    }
}

/// A policy's decision. In the view, `members[n]` is demo-n.
pub fn decision(name: &'static str, action: Action, change: impl FnOnce(&mut View)) -> Case {
    let observed = settled();
    let mut view = observed.situation().view();
    change(&mut view);
    Case { name, observed, input: Input::new(view), question: Question::Decision(hook_of(&action), action) }
}

fn hook_of(action: &Action) -> Hook {
    match action {
        Action::Keep | Action::Adopt | Action::Refuse => Hook::Adoption,
        // Any hook can wait, but only this one can be refused for it.
        Action::Wait | Action::Dial(_) => Hook::Discovery,
        Action::Disown(_) => Hook::Disowning,
        Action::AddLearner | Action::Join(_) | Action::Promote(_) | Action::Retire(_) => Hook::Membership,
        Action::TransferLeadership(_) | Action::Restart(_) => Hook::Rollout,
        Action::Defragment(_) | Action::Compact | Action::Disarm(_) => Hook::Maintenance,
        Action::Allow | Action::Hold => Hook::Gate,
    }
}

/// `build` changes the observation, and gives the step's writes.
pub fn step(name: &'static str, cause: Cause, build: impl FnOnce(&mut Observation) -> Vec<Write>) -> Case {
    let mut observed = settled();
    let step = Step::new(cause, name, build(&mut observed));
    let input = Input::new(observed.situation().view());
    Case { name, observed, input, question: Question::Step(step) }
}

/// A step that carries out an action.
pub fn acting(name: &'static str, action: Action, build: impl FnOnce(&mut Observation) -> Vec<Write>) -> Case {
    step(name, Cause::Action { action, decision: None }, build)
}

/// A step of one write, with no action behind it.
pub fn write(name: &'static str, build: impl FnOnce(&mut Observation) -> Write) -> Case {
    step(name, Cause::Upkeep, |observed| vec![build(observed)])
}

/// An action on the member with this number.
pub fn on(action: fn(String) -> Action, number: u32) -> Action {
    action(format!("demo-{number}"))
}

/// The claim of demo-1 to its own volume, which has lost its owner.
pub fn orphaned_volume() -> Claim {
    let candidate = Candidate {
        kind: Kind::Volume.to_string(),
        name: "data-demo-1".into(),
        incarnation: Some("this".into()),
        member: Some("demo-1".into()),
        ..Candidate::default()
    };
    Claim { claimant: settled().member("demo-1").reference(), candidate }
}

/// A decision about [`orphaned_volume`], changed.
pub fn adoption(name: &'static str, action: Action, change: impl FnOnce(&mut Claim)) -> Case {
    let mut claim = orphaned_volume();
    change(&mut claim);
    decision(name, action, |_| {}).about(claim)
}

pub fn adopt(object: &Object, owner: &Object) -> Write {
    let marks = Marks { labels: Default::default(), template: None, borrowed: false };
    Write::Adopt { object: object.clone(), owner: owner.reference(), marks }
}

/// Stores the ledger with a change.
pub fn store(observed: &Observation, change: impl FnOnce(&mut Ledger)) -> Write {
    let mut ledger = Box::new(observed.ledger().clone());
    change(&mut ledger);
    Write::StoreLedger { cluster: observed.cluster.object.clone(), ledger }
}

pub fn intent(change: Change) -> Option<Intent> {
    Some(Intent { change, at: NOW })
}

/// Records that the member is being restarted, and gives the dry run that must come first.
pub fn begin_restart(observed: &mut Observation, member: &str) -> Write {
    let pod = observed.pod(member).object.uid.clone();
    observed.ledger_mut().intent = intent(Change::Restart { member: member.into(), pod });
    observed.situation().try_pod(member)
}

/// A request to the leader.
pub fn ask(request: Request) -> Write {
    Write::Etcd { via: "demo-0".into(), request }
}

pub fn authenticate(request: AuthRequest) -> Write {
    Write::EtcdAuth { via: "demo-0".into(), request }
}

pub fn install(observed: &Observation, change: impl FnOnce(&mut InstallOrder)) -> Write {
    let installed = &observed.credentials.installed;
    let mut order = installed.content.unchanged();
    change(&mut order);
    Write::Install { secret: installed.target("demo-credentials".into(), &observed.cluster.reference()), order }
}

pub fn update_service(existing: &Service) -> Write {
    Write::UpdateService { existing: existing.clone(), routing: existing.routing.clone() }
}

pub fn update_budget(existing: &Budget, min_available: usize) -> Write {
    Write::UpdateBudget { existing: existing.clone(), selector: existing.selector.clone(), min_available }
}
