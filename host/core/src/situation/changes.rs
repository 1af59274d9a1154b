//! What an edit or a step is to a gate: its cause, the fields that it brings about, and an ID that a person can approve.

use super::Situation;
use crate::model::{
    Action, ChangeCause, ChangeKind, Differences, Edit, FieldChange, Goal, Hook, Member, MemberView, Ownership,
    ProposedChange, Replace, Role, Template, View,
};
use crate::text::short_hash;

impl Situation<'_> {
    /// All that differs between what runs and the next goal, or if there is none, the present one.
    pub fn pending_edit(self, next: Option<&(Goal, Template)>) -> Option<Edit> {
        let ledger = self.ledger;
        let present = ledger.goal_template()?;
        let (goal, template) = next.map_or((&ledger.goal, present), |(goal, template)| (goal, template));
        let mut differences = Differences::default();
        differences.between_goals(&ledger.goal, goal);
        for member in ledger.remaining_members().filter(|member| member.template != goal.template) {
            self.note_differences(member, template, &mut differences);
        }
        if ledger.goal.template != goal.template {
            differences.between_templates(present, template);
        }
        let fields = differences.into_fields();
        if fields.is_empty() {
            return None;
        }
        let id = self.edit_id();
        let since = match &self.observed.cluster.history.edit {
            Some((earlier, since)) if *earlier == id => *since,
            Some(_) | None => self.observed.now,
        };
        Some(Edit { id, since, fields })
    }

    /// Making this the goal.
    pub fn change_of_goal(self, goal: &Goal, template: &Template) -> ProposedChange {
        let mut differences = Differences::default();
        differences.between_goals(&self.ledger.goal, goal);
        if let Some(present) = self.ledger.goal_template() {
            differences.between_templates(present, template);
        }
        self.part_of_edit(ChangeKind::Edit, None, differences.into_fields())
    }

    /// Moving this member to the goal's template.
    pub fn restart_for_edit(self, member: &str) -> ProposedChange {
        self.part_of_edit(ChangeKind::Restart, Some(member), self.outdated_fields(member))
    }

    fn restart_of_outdated(self, member: &str) -> ProposedChange {
        match &self.ledger.requests.restart {
            Some(request) if self.is_only_asked_to_restart(member) => {
                self.part_of_request("restart", request.at, ChangeKind::Restart, member)
            }
            Some(_) | None => self.restart_for_edit(member),
        }
    }

    /// None for an action that disrupts nothing, and so is no gate's business.
    pub fn change_for(self, view: &View, hook: Hook, action: &Action) -> Option<ProposedChange> {
        let cause_of_maintenance = if view.is_full() { ChangeCause::Repair } else { ChangeCause::Policy };
        match action {
            Action::Restart(name) => {
                let member = view.member(name)?;
                if member.outdated {
                    return Some(self.restart_of_outdated(name));
                }
                let cause = if member.is_down(view.now) { ChangeCause::Repair } else { ChangeCause::Policy };
                Some(self.lone_step(ChangeKind::Restart, name, cause))
            }
            Action::Disown(name) => {
                let member = view.member(name)?;
                Some(self.departure(view, ChangeKind::Disown, member, self.cause_of_disowning(view, member)))
            }
            Action::Retire(name) => {
                let member = view.member(name)?;
                if member.role == Role::Voter { Some(self.retiring(view, member)) } else { None }
            }
            Action::TransferLeadership(heir) => {
                let leader = view.leader()?;
                let kind = ChangeKind::TransferLeadership;
                let purpose = if hook == Hook::Membership && leader.ownership == Ownership::Disowned {
                    self.retiring(view, leader)
                } else if hook == Hook::Rollout && leader.outdated {
                    self.restart_of_outdated(&leader.name)
                } else if hook == Hook::Maintenance {
                    self.lone_step(kind, heir, cause_of_maintenance)
                } else {
                    self.lone_step(kind, heir, ChangeCause::Policy)
                };
                Some(ProposedChange { kind, member: Some(heir.clone()), ..purpose })
            }
            Action::Defragment(name) => Some(self.lone_step(ChangeKind::Defragment, name, cause_of_maintenance)),
            Action::Wait
            | Action::Keep
            | Action::Adopt
            | Action::Refuse
            | Action::Dial(_)
            | Action::AddLearner
            | Action::Join(_)
            | Action::Promote(_)
            | Action::Compact
            | Action::Disarm(_)
            | Action::Allow
            | Action::Hold => None,
        }
    }

    pub fn cause_of_disowning(self, view: &View, member: &MemberView) -> ChangeCause {
        if self.needs_repair(view, member) {
            return ChangeCause::Repair;
        }
        match &member.replace {
            Some(Replace::VolumeDeleted | Replace::Corrupt | Replace::PeerUrl) => ChangeCause::Repair,
            Some(Replace::Requested | Replace::Cordoned) => ChangeCause::Request,
            Some(Replace::Memory | Replace::StopHook) if self.is_only_asked_to_restart(&member.name) => {
                ChangeCause::Request
            }
            Some(Replace::Storage | Replace::Memory | Replace::StopHook) => ChangeCause::Spec,
            None if view.has_surplus() => ChangeCause::Spec,
            Some(Replace::Rebalance | Replace::Other(_)) | None => ChangeCause::Policy,
        }
    }

    /// Policies give up at once on a member that is to go anyway, so a slow eviction must not pass for its death.
    fn needs_repair(self, view: &View, member: &MemberView) -> bool {
        let is_disowned = member.ownership == Ownership::Disowned;
        let is_to_go = is_disowned || member.replace.is_some() || view.has_surplus();
        member.is_down(view.now) && !(is_to_go && self.is_on_its_way_back(member, view.is_quorate()))
    }

    fn retiring(self, view: &View, member: &MemberView) -> ProposedChange {
        let recorded = self.ledger.member(&member.name).and_then(|member| member.disowned_for);
        let cause =
            if self.needs_repair(view, member) { ChangeCause::Repair } else { recorded.unwrap_or(ChangeCause::Spec) };
        self.departure(view, ChangeKind::Retire, member, cause)
    }

    /// Disowning a member, or retiring it. No name is used twice, so that alone sets the ID apart.
    fn departure(self, view: &View, kind: ChangeKind, member: &MemberView, cause: ChangeCause) -> ProposedChange {
        let name = &member.name;
        let id = format!("disown-{name}-{}", self.id_suffix(name));
        if cause != ChangeCause::Spec {
            return ProposedChange { id, kind, member: Some(name.clone()), cause, edit: None, fields: Vec::new() };
        }
        if member.is_replaced_to_roll() {
            return ProposedChange { id, kind, ..self.restart_for_edit(name) };
        }
        let mut differences = Differences::default();
        let wanted = &self.ledger.goal.storage;
        if let Some(volume) = self.volume(name).filter(|volume| self.is_misfit(volume)) {
            differences.compare("storage.size", volume.capacity, volume.capacity.max(Some(wanted.bytes)));
            let class = volume.class.as_ref();
            differences.compare("storage.storageClassName", class, wanted.class.as_ref().or(class));
        } else {
            differences.compare("replicas", Some(view.voters().count()), Some(view.desired()));
        }
        ProposedChange { id, ..self.part_of_edit(kind, Some(name), differences.into_fields()) }
    }

    /// Taking any step stores the ledger, so the next one of the same kind has another ID.
    fn lone_step(self, kind: ChangeKind, member: &str, cause: ChangeCause) -> ProposedChange {
        let id = format!("{kind}-{member}-{}", self.id_suffix(self.ledger.serial.unwrap_or(0)));
        ProposedChange { id, kind, member: Some(member.into()), cause, edit: None, fields: Vec::new() }
    }

    fn part_of_edit(self, kind: ChangeKind, member: Option<&str>, fields: Vec<FieldChange>) -> ProposedChange {
        let id = self.edit_id();
        let member = member.map(String::from);
        ProposedChange { edit: Some(id.clone()), id, kind, member, cause: ChangeCause::Spec, fields }
    }

    /// One for all the goals that a spec comes to. A spec that is put back later has another generation. A change of CA
    /// needs no edit, so each of its stages has an ID of its own.
    fn edit_id(self) -> String {
        let chains = self.observed.credentials.installed.content.chains.values();
        let stages: String = chains.map(|chain| chain.stage.as_str()).collect();
        format!("edit-{}", self.id_suffix(format_args!("{}{stages}", self.observed.cluster.generation)))
    }

    pub(super) fn id_suffix(self, distinction: impl std::fmt::Display) -> String {
        short_hash(&format!("{} {distinction}", self.observed.cluster.uid()))
    }

    fn outdated_fields(self, member: &str) -> Vec<FieldChange> {
        let mut differences = Differences::default();
        if let (Some(member), Some(goal)) = (self.ledger.member(member), self.ledger.goal_template()) {
            self.note_differences(member, goal, &mut differences);
        }
        if let Some(volume) = self.volume_awaiting_restart(member) {
            differences.compare("storage.size", volume.capacity, Some(self.ledger.goal.storage.bytes));
        }
        differences.into_fields()
    }

    fn note_differences(self, member: &Member, wanted: &Template, differences: &mut Differences) {
        let running = self.staying_pod(&member.name).and_then(|pod| pod.template());
        match self.ledger.templates.get(running.as_ref().unwrap_or(&member.template)) {
            Some(template) => differences.between_templates(template, wanted),
            // The ledger was lost, and the Pod's template with it.
            None => differences.compare("version", member.version, Some(wanted.version)),
        }
    }
}
