//! The input of `quorate policy eval`: what differs from a settled cluster, or a decision record.

use super::{dates, records};
use crate::document;
use crate::output::Usage;
use quorate_core::model::{
    ChangeCause, ChangeKind, Claim, ClusterView, FieldChange, Hook, Input, MemberView, ProposedChange, View, example,
};
use quorate_core::record::Record;
use serde_json::Value;
use std::path::Path;

/// How many members are made up, at most, for an input that lists none.
const MOST_DEFAULT_MEMBERS: u32 = 100;
/// What the cluster is upgraded to, if a gate's input names no change.
const NEXT_VERSION: &str = "3.7.4";

pub struct InputFile {
    pub input: Input,
    /// These two are known if it is a record.
    pub hook: Option<Hook>,
    pub settings: Option<Value>,
}

/// The keys of an input file. [`Input`] flattens its snapshot, and serde cannot name an unknown key through that.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    now: Option<quorate_core::Timestamp>,
    cluster: Option<ClusterView>,
    members: Option<Vec<MemberView>>,
    facts: Option<quorate_core::Pairs>,
    subject: Option<String>,
    claim: Option<Claim>,
    change: Option<ProposedChange>,
}

pub fn read(path: &Path) -> Result<InputFile, Usage> {
    let text = document::text(path, document::MOST_BYTES)?;
    let mut document =
        document::parse(&text).map_err(|why| document::problem(path, about_records(&text).unwrap_or(why)))?;
    if document.get("format").is_none() {
        return Ok(InputFile { input: from_differences(path, document)?, hook: None, settings: None });
    }
    if let Some(snapshot) = document.get_mut("input") {
        dates::to_seconds(snapshot).map_err(|why| document::problem(path, format!("input.{why}")))?;
    }
    let record = Record::parse(&document.to_string()).map_err(|why| document::problem(path, why))?;
    Ok(InputFile { input: record.input, hook: Some(record.hook), settings: Some(record.policy.settings.clone()) })
}

/// What to do with a file that is meant for `replay`.
fn about_records(text: &str) -> Option<String> {
    let entries = records::split(text).ok()?;
    entries.first()?.read().ok()?;
    Some("it holds a list of decision records: keep one, as `quorate decisions --last 1` does, or use replay".into())
}

fn from_differences(path: &Path, mut document: Value) -> Result<Input, Usage> {
    dates::to_seconds(&mut document).map_err(|why| document::problem(path, why))?;
    quote_values(&mut document);
    let Keys { now, cluster, members, facts, subject, claim, change } = document::typed(path, document)?;
    let cluster = cluster.unwrap_or_else(example::cluster);
    let settled = |number| MemberView { leader: number == 0, ..example::member() };
    let mut members = members.unwrap_or_else(|| (0..cluster.replicas.min(MOST_DEFAULT_MEMBERS)).map(settled).collect());
    for (number, member) in members.iter_mut().enumerate().filter(|(_, member)| member.name.is_empty()) {
        member.name = format!("{}-{number}", cluster.name);
    }
    let mut names = std::collections::BTreeSet::new();
    if let Some(twice) = members.iter().find(|member| !names.insert(&member.name)) {
        return Err(document::problem(path, format!("members: two are named {}", twice.name)));
    }
    let view = View { now: now.unwrap_or(example::NOW), cluster, members, facts: facts.unwrap_or_default() };
    Ok(Input { view: view.into(), subject, claim, change })
}

/// A policy gets facts and the values of fields as text, and people write them as numbers and booleans.
fn quote_values(document: &mut Value) {
    let quote = |value: &mut Value| {
        if value.is_number() || value.is_boolean() {
            *value = value.to_string().into();
        }
    };
    if let Some(Value::Object(facts)) = document.get_mut("facts") {
        facts.values_mut().for_each(quote);
    }
    if let Some(Value::Array(fields)) = document.pointer_mut("/change/fields") {
        fields.iter_mut().filter_map(Value::as_object_mut).flat_map(|field| field.values_mut()).for_each(quote);
    }
}

/// Checks that the input is one that this hook could be given, and completes a gate's change.
pub fn fit_to_hook(mut input: Input, hook: Hook) -> Result<Input, String> {
    if hook == Hook::Adoption && input.claim.is_none() {
        return Err("the adoption hook needs a `claim`, with a `claimant` and a `candidate`".into());
    }
    if hook == Hook::Gate {
        let change = input.change.take().unwrap_or_else(|| upgrade(&input.view));
        check_member(&change, &input.view)?;
        input.change = Some(complete(change));
    } else if input.change.is_some() {
        return Err(format!("only a gate is asked about a `change`: remove it for the {hook} hook"));
    }
    Ok(input)
}

fn upgrade(view: &View) -> ProposedChange {
    let before = Some(view.cluster.version.clone());
    let version = FieldChange { name: "version".into(), before, after: Some(NEXT_VERSION.into()) };
    ProposedChange { fields: vec![version], ..example::change() }
}

/// The host promises a gate that a step's member is in the snapshot.
fn check_member(change: &ProposedChange, view: &View) -> Result<(), String> {
    let names: Vec<_> = view.members.iter().map(|member| member.name.as_str()).collect();
    let choices = if names.is_empty() { "add it to `members`".into() } else { format!("use {}", names.join(" or ")) };
    let is_edit = change.kind == ChangeKind::Edit;
    match &change.member {
        Some(_) if is_edit => {
            Err("change.member: an edit names no member: give another `kind`, such as restart".into())
        }
        Some(name) if view.member(name).is_none() => {
            Err(format!("change.member: there is no member {name}: {choices}"))
        }
        None if !is_edit => Err(format!("change.member: the kind {} needs one: {choices}", change.kind)),
        Some(_) | None => Ok(()),
    }
}

fn complete(mut change: ProposedChange) -> ProposedChange {
    if change.cause == ChangeCause::Spec && change.edit.is_none() {
        let shares_its_id = matches!(change.kind, ChangeKind::Edit | ChangeKind::Restart);
        change.edit = Some(if shares_its_id { change.id.clone() } else { example::change().id });
    }
    change.fields.sort_by(|one, other| one.name.cmp(&other.name));
    change
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn for_gate(document: Value) -> Input {
        fit_to_hook(from_differences(Path::new("input"), document).unwrap(), Hook::Gate).unwrap()
    }

    #[test]
    fn a_gate_is_asked_about_an_upgrade_by_default() {
        let id = example::change().id;
        let fields = json!([{"name": "version", "before": "3.6.17", "after": "3.7.4"}]);
        let expected = json!({"id": id, "kind": "edit", "member": null, "cause": "spec", "edit": id, "fields": fields});
        assert_eq!(json!(for_gate(json!({})).change), expected);
    }

    #[test]
    fn only_a_change_that_the_spec_causes_is_part_of_an_edit() {
        let edit = |change| for_gate(json!({"change": change})).change.unwrap().edit;
        assert_eq!(edit(json!({"kind": "disown", "member": "demo-1", "id": "mine"})), Some(example::change().id));
        assert_eq!(edit(json!({"kind": "restart", "member": "demo-1", "id": "mine"})), Some("mine".into()));
        assert_eq!(edit(json!({"kind": "disown", "member": "demo-1", "edit": "given"})), Some("given".into()));
        assert_eq!(edit(json!({"kind": "disown", "member": "demo-1", "cause": "repair"})), None);
    }

    #[test]
    fn numbers_and_booleans_become_text() {
        let input = for_gate(json!({
            "facts": {"backup.time": 1704110000, "member.demo-0.node.cordoned": true},
            "change": {"fields": [{"name": "replicas", "before": 3, "after": 1}]},
        }));
        let facts = json!({"backup.time": "1704110000", "member.demo-0.node.cordoned": "true"});
        assert_eq!(json!(input.view.facts), facts);
        assert_eq!(json!(input.change.unwrap().fields), json!([{"name": "replicas", "before": "3", "after": "1"}]));
    }
}
