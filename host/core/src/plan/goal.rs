//! Taking a changed spec as the goal, once the gates allow it, its Pod is acceptable and its version is safe to reach.
//!
//! Until then everything goes on towards the last goal, so a bad edit deletes nothing and holds up no repair.

use super::Draft;
use crate::model::{
    Cause, Goal, Ledger, Member, MemberView, Phase, Problem, Replace, Request, Step, Template, Upgrade, Version, Wait,
    Write, keys,
};
use crate::situation::Situation;

/// etcd 3.5 does not report the version of its on-disk format.
const UNREPORTED_STORAGE_MINOR: u32 = 5;
/// Seconds of being held after which an upgrade gets another snapshot.
const UPGRADE_SNAPSHOT_KEEPS_FOR: u64 = 600;

/// What stands between the running cluster and a version.
enum VersionPath {
    Open,
    AskEtcd(&'static str, Request),
    /// It opens once the members are in order, which may take the rest of the edit.
    AfterRepairs(Wait),
    Closed(Wait),
}

impl Draft<'_> {
    pub(super) fn accept_spec(&mut self) {
        let (goal, template) = match &self.plan.next_goal {
            Ok(next) => next,
            Err(wait) => return self.wait(wait.clone()),
        };
        let path = self.path_to(template.version);
        if *goal == self.situation.ledger.goal && !matches!(path, VersionPath::AskEtcd(..)) {
            return;
        }
        let goal = goal.clone();
        let template = template.clone();
        let gates_allow_it = self.may_become_goal(&goal, &template);
        let must_wait = !gates_allow_it || !matches!(path, VersionPath::Open);
        // Meanwhile the goal must be one that members can run.
        if must_wait && let Some(present) = self.goal_after_cancelled_downgrade(template.version) {
            let goal = Goal { template: present.hash(), ..self.situation.ledger.goal.clone() };
            return self.accept("keep to the version that the members run", goal, present, None);
        }
        if !gates_allow_it {
            return self.keep_to_present_goal(&template, path);
        }
        if let Some(step) = self.renew_upgrade_snapshot() {
            return self.propose(step);
        }
        if let Some(member) = self.member_that_cannot_stop(&goal) {
            return self.wait(Wait::StopPending(member));
        }
        match path {
            VersionPath::Open => self.accept("accept the spec", goal, template, None),
            VersionPath::AskEtcd(summary, request) => self.accept(summary, goal, template, Some(request)),
            VersionPath::AfterRepairs(wait) => {
                self.wait(wait);
                if let Some((goal, template)) = self.all_but_the_version(goal, template) {
                    self.accept("accept the spec, but for its version", goal, template, None);
                }
            }
            VersionPath::Closed(wait) => self.wait(wait),
        }
    }

    /// Stores the goal, or if etcd must be asked for something first, asks for that.
    fn accept(&mut self, summary: &str, goal: Goal, template: Template, first: Option<Request>) {
        let Situation { observed, ledger } = self.situation;
        let mut next = Ledger { progressed: observed.now, ..ledger.clone() };
        next.templates.entry(goal.template.clone()).or_insert(template);
        if ledger.goal.replicas == 0 && goal.replicas > 0 {
            next.scaled_up_from_zero = Some(observed.now);
        }
        next.goal = goal;
        if let Err(why) = next.check_room(&observed.cluster.object) {
            return self.wait(Wait::InvalidSpec(why));
        }
        let dry_run = self.try_goal(&next);
        let write = match first {
            Some(request) => self.etcd(request, None),
            None => self.store(next),
        };
        self.propose(Step::new(Cause::Goal, summary, dry_run.into_iter().chain([write])));
    }

    /// While a gate holds the edit. Only what keeps a certificate from expiring goes ahead.
    fn keep_to_present_goal(&mut self, wanted: &Template, path: VersionPath) {
        let ledger = self.situation.ledger;
        // Nobody should wait for a window only to learn this.
        if let VersionPath::Closed(wait @ Wait::UnsafeVersion(_)) = path {
            self.wait(wait);
        }
        if let Some(template) = self.template_to_avert_expiry(wanted) {
            let goal = Goal { template: template.hash(), ..ledger.goal.clone() };
            self.accept("accept the spec's certificates alone", goal, template, None);
        } else if let Some(upgrade) = ledger.upgrade.filter(|upgrade| !upgrade.was_held) {
            self.propose(self.record_upgrade("note that the upgrade is held", Upgrade { was_held: true, ..upgrade }));
        }
    }

    /// None unless a certificate is running out, and the goal's template would not save it.
    fn template_to_avert_expiry(&self, wanted: &Template) -> Option<Template> {
        let present = self.situation.ledger.goal_template()?;
        if !self.plan.rollout_is_urgent {
            return None;
        }
        let security = self.situation.security_to_avert_expiry(present.security(), wanted.security());
        if security == present.security() { None } else { Some(present.clone().with_security(&security)) }
    }

    fn renew_upgrade_snapshot(&self) -> Option<Step> {
        let Situation { observed, ledger } = self.situation;
        let upgrade = ledger.upgrade?;
        let is_stale = upgrade.was_held && observed.since(upgrade.since) >= UPGRADE_SNAPSHOT_KEEPS_FOR;
        if !is_stale {
            return None;
        }
        let renewed = Upgrade { since: observed.now, was_held: false, ..upgrade };
        Some(self.record_upgrade("ask for a new snapshot before the upgrade", renewed))
    }

    fn record_upgrade(&self, summary: &str, upgrade: Upgrade) -> Step {
        Step::upkeep(summary, [self.store(Ledger { upgrade: Some(upgrade), ..self.situation.ledger.clone() })])
    }

    /// None if that is the goal already. The Pod changes only if the present one is failing, to spare a rollout.
    fn all_but_the_version(&self, mut goal: Goal, template: Template) -> Option<(Goal, Template)> {
        let ledger = self.situation.ledger;
        let present = ledger.goal_template()?;
        let fails_its_trial = |member: &MemberView| {
            let keeps_failing = matches!(member.problem, Some(Problem::CrashLoop | Problem::Unschedulable));
            member.on_trial && keeps_failing
        };
        let is_failing = self.view.members.iter().any(fails_its_trial);
        let template = if is_failing { template.with_release_of(present) } else { present.clone() };
        goal.template = template.hash();
        if goal == ledger.goal { None } else { Some((goal, template)) }
    }

    /// A claim that is being deleted goes as soon as its Pod does, and a stop hook takes its member out of etcd.
    fn member_that_cannot_stop(&self, goal: &Goal) -> Option<String> {
        let stops_the_cluster = goal.replicas == 0 && self.situation.ledger.goal.replicas > 0;
        if !stops_the_cluster {
            return None;
        }
        let mut members = self.view.members.iter();
        let doomed = members.find(|member| matches!(member.replace, Some(Replace::VolumeDeleted | Replace::StopHook)));
        doomed.map(|member| member.name.clone())
    }

    /// A dry run of the next goal's Pod, if that differs from the present one's.
    fn try_goal(&self, next: &Ledger) -> Option<Write> {
        let old = &self.situation.ledger.goal;
        let same_metadata = old.labels == next.goal.labels && old.annotations == next.goal.annotations;
        if same_metadata && old.template == next.goal.template {
            return None;
        }
        let sample = next.members_in_etcd().next()?;
        Some(Situation { ledger: next, ..self.situation }.try_pod(&sample.name))
    }

    /// Whether etcd's data is of a later version than the goal's. That happens when an upgrade is taken back
    /// half-way, and the last member that had not upgraded is then lost.
    pub(super) fn has_moved_past_goal(&self) -> bool {
        let ledger = self.situation.ledger;
        let minor = |hash| ledger.templates.get(hash).map(|template| template.version.minor);
        let goal = minor(&ledger.goal.template);
        let member_runs_later = ledger.members.iter().any(|member| minor(&member.template) > goal);
        member_runs_later && self.situation.quorate_probes().any(|probe| probe.storage_minor > goal)
    }

    /// The oldest template in use, if every member has run a later minor version than the goal's. Only a downgrade then
    /// keeps etcd from moving on, after which a member that started on the goal would find its data too new.
    fn template_ahead_of_goal(&self) -> Option<&Template> {
        let ledger = self.situation.ledger;
        let goal = ledger.goal_template()?.version.minor;
        if self.versions_run().into_iter().min()?.minor <= goal {
            return None;
        }
        let in_use = ledger.members_in_etcd().filter_map(|member| ledger.templates.get(&member.template));
        in_use.filter(|template| template.version.minor > goal).min_by_key(|template| template.version)
    }

    /// Whether members can start on the goal's version only under a downgrade, and there is none or this plan ends it.
    pub(super) fn goal_lacks_its_downgrade(&self) -> bool {
        let mut writes = self.plan.approved().iter().flat_map(|approved| &approved.step().writes);
        let cancels_it = writes.any(|write| matches!(write, Write::Etcd { request: Request::CancelDowngrade, .. }));
        let downgrade_goes_on = self.situation.ledger.downgrading && !cancels_it;
        !downgrade_goes_on && self.template_ahead_of_goal().is_some()
    }

    /// The goal's template at the members' version, once a downgrade has been cancelled before any went back.
    fn goal_after_cancelled_downgrade(&self, wanted: Version) -> Option<Template> {
        let ledger = self.situation.ledger;
        let goal = ledger.goal_template()?;
        if ledger.downgrading || wanted.minor <= goal.version.minor {
            return None;
        }
        Some(goal.clone().with_release_of(self.template_ahead_of_goal()?))
    }

    fn path_to(&self, to: Version) -> VersionPath {
        let quorate = self.view.is_quorate();
        let downgrading_to = self.situation.downgrading_to();
        if quorate && downgrading_to.is_some_and(|minor| minor < to.minor) {
            return VersionPath::AskEtcd("cancel the downgrade", Request::CancelDowngrade);
        }
        let present = self.situation.ledger.goal_template().map(|template| template.version.minor);
        if present != Some(to.minor) {
            self.path_to_another_minor(to, downgrading_to.is_some())
        } else if quorate && self.has_moved_past_goal() && downgrading_to.is_none() {
            enable_downgrade(to)
        } else {
            VersionPath::Open
        }
    }

    /// The version that last ran on each member's data.
    fn versions_run(&self) -> Vec<Version> {
        let situation = self.situation;
        // One that cannot start for its version has not run it, whatever is recorded.
        let is_refused = |member: &Member| {
            situation.pod(&member.name).is_some_and(|pod| situation.lasting_phase(pod) == Phase::WrongVersion)
        };
        let members = situation.ledger.members_in_etcd().filter(|member| !is_refused(member));
        members.filter_map(|member| member.version).collect()
    }

    /// A founder that is being restored has run nothing yet, but its data will be of its template's version.
    fn version_being_restored(&self) -> Option<Version> {
        let ledger = self.situation.ledger;
        Some(ledger.templates.get(&ledger.founder_to_restore()?.template)?.version)
    }

    fn path_to_another_minor(&self, to: Version, downgrading: bool) -> VersionPath {
        let ran = self.versions_run();
        let restored = self.version_being_restored();
        if let Some(why) = ran.iter().chain(&restored).find_map(|version| version.check_path(to).err()) {
            let advice = format!("{why}, or list the way in spec.intermediateVersions");
            return VersionPath::Closed(Wait::UnsafeVersion(advice));
        }
        // While one member has never run a later minor, the cluster has not moved on, and going back needs no leave.
        let oldest = ran.iter().map(|version| version.minor).min().unwrap_or(to.minor);
        if oldest == to.minor {
            return VersionPath::Open;
        }
        let pending = |condition| Wait::VersionPending { minor: to.minor, condition };
        let open_once =
            |holds: bool, condition| if holds { VersionPath::Open } else { VersionPath::Closed(pending(condition)) };
        let mut probes = self.situation.quorate_probes();
        let all_healthy = self.view.is_quorate() && self.view.voters().all(|voter| voter.is_healthy());
        if !all_healthy {
            VersionPath::AfterRepairs(pending("all voters are healthy"))
        } else if !downgrading && self.situation.upgrade_awaits_snapshot() {
            VersionPath::AfterRepairs(pending("a snapshot has been taken, or has failed for ten minutes"))
        } else if oldest < to.minor {
            let migrated = probes.all(|probe| probe.storage_minor.unwrap_or(UNREPORTED_STORAGE_MINOR) >= oldest);
            open_once(migrated, "etcd has finished the last upgrade")
        } else if downgrading {
            let converted = probes.all(|probe| probe.storage_minor.is_none_or(|minor| minor <= to.minor));
            open_once(converted, "every member has converted its data")
        } else if let Some(why) = self.why_no_downgrade() {
            VersionPath::Closed(Wait::UnsafeVersion(why))
        } else if !self.is_membership_settled() {
            VersionPath::AfterRepairs(pending("no member is left to add or to replace"))
        } else {
            enable_downgrade(to)
        }
    }

    /// No member can join during a downgrade, so each must be one that can be restarted.
    fn why_no_downgrade(&self) -> Option<String> {
        let situation = self.situation;
        if situation.ledger.goal.storage.memory {
            return Some("members in Memory cannot go back a minor version: create a new cluster".into());
        }
        let hooked = situation.ledger.members.iter().find(|member| situation.has_stop_hook(member))?;
        Some(format!(
            "{} would leave the cluster as it stops, and no successor can join during a downgrade. Replace it first, \
             with the annotation {}=true",
            hooked.name,
            keys::REPLACE
        ))
    }

    fn is_membership_settled(&self) -> bool {
        self.view.members.len() == self.view.desired() && self.view.members.iter().all(MemberView::is_staying_voter)
    }
}

fn enable_downgrade(to: Version) -> VersionPath {
    VersionPath::AskEtcd("enable the downgrade", Request::EnableDowngrade { minor: to.minor })
}
