//! Version 1.1.0 of `quorate:policy`, which adds the gate hook. Its snapshot is that of [1.0.0](crate::v1_0).

use crate::interface::{Call, Release};
use crate::reply::Reply;
use crate::v1_0;
use exports::quorate::policy1_1_0::gate;
use quorate_core::model::{Action, Hook, Input, ProposedChange, example};

wasmtime::component::bindgen!({
    path: "../../wit/1.1",
    world: "gate-policy",
    with: { "quorate:policy/types@1.0.0": crate::v1_0::types },
});

pub const RELEASE: Release = Release { version: "1.1.0", hooks: &[Hook::Gate], has_wanted_facts: true, decide };

fn decide(call: Call, _: Hook, input: &Input, settings: &str) -> wasmtime::Result<Reply> {
    let change = change(input.change.clone().unwrap_or_else(example::change));
    let gate::Decision { action, reason, until } = call.with((&v1_0::snapshot(&input.view), change, settings))?;
    let action = match action {
        gate::Action::Allow => Action::Allow,
        gate::Action::Hold => Action::Hold,
    };
    Ok(Reply { action, text: reason, until })
}

fn change(ProposedChange { id, kind, member, cause, edit, fields }: ProposedChange) -> gate::Change {
    let fields =
        fields.into_iter().map(|field| gate::Field { name: field.name, before: field.before, after: field.after });
    gate::Change { id, kind: kind.to_string(), member, cause: cause.to_string(), edit, fields: fields.collect() }
}
