//! Changes to put to a gate.
//!
//! ```
//! let upgrade = changes::upgrade("3.7.4");
//! let its_first_step = changes::restart("demo-1").part_of(&upgrade);
//! let repair = changes::disown("demo-2").repair();
//! ```

use crate::gate::{Change, Field};

/// An edit of these parts of the spec, such as `resources`. Its ID is `edit-1`.
pub fn edit(fields: &[&str]) -> Change {
    let id = String::from("edit-1");
    let mut fields: Vec<_> =
        fields.iter().map(|name| Field { name: name.to_string(), before: None, after: None }).collect();
    fields.sort_by(|a, b| a.name.cmp(&b.name));
    Change { id: id.clone(), kind: "edit".into(), member: None, cause: "spec".into(), edit: Some(id), fields }
}

/// An edit of the version, from the 3.6.17 that test clusters run.
pub fn upgrade(version: &str) -> Change {
    edit(&[]).changing("version", "3.6.17", version)
}

/// An edit of the number of replicas.
pub fn scale(before: u32, after: u32) -> Change {
    edit(&[]).changing("replicas", &before.to_string(), &after.to_string())
}

pub fn restart(member: &str) -> Change {
    step("restart", member)
}

pub fn disown(member: &str) -> Change {
    step("disown", member)
}

/// It has the ID of the member's disowning.
pub fn retire(member: &str) -> Change {
    Change { id: disown(member).id, ..step("retire", member) }
}

pub fn transfer_leadership(next_leader: &str) -> Change {
    step("transfer-leadership", next_leader)
}

pub fn defragment(member: &str) -> Change {
    step("defragment", member)
}

/// A step that a policy has chosen, with an ID such as `disown-demo-1`.
fn step(kind: &str, member: &str) -> Change {
    let id = format!("{kind}-{member}");
    Change {
        id,
        kind: kind.into(),
        member: Some(member.into()),
        cause: "policy".into(),
        edit: None,
        fields: Vec::new(),
    }
}

/// Alters a test change. A step's cause is `policy` until one of these says otherwise.
pub trait ChangeBuilder {
    /// Adds a field that differs, with its two values.
    fn changing(self, field: &str, before: &str, after: &str) -> Self;
    /// Makes it a step of this edit. A restart takes the edit's ID.
    fn part_of(self, edit: &Change) -> Self;
    /// Makes it a step that a person has asked for.
    fn requested(self) -> Self;
    /// Makes it a repair.
    fn repair(self) -> Self;
}

impl ChangeBuilder for Change {
    fn changing(mut self, field: &str, before: &str, after: &str) -> Self {
        self.fields.retain(|existing| existing.name != field);
        self.fields.push(Field { name: field.into(), before: Some(before.into()), after: Some(after.into()) });
        self.fields.sort_by(|a, b| a.name.cmp(&b.name));
        self
    }

    fn part_of(self, edit: &Change) -> Self {
        let id = if self.kind == "restart" { edit.id.clone() } else { self.id };
        Self { id, kind: self.kind, member: self.member, ..edit.clone() }
    }

    fn requested(self) -> Self {
        Self { cause: "request".into(), edit: None, fields: Vec::new(), ..self }
    }

    fn repair(self) -> Self {
        Self { cause: "repair".into(), edit: None, fields: Vec::new(), ..self }
    }
}
