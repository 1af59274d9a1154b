//! The labels, annotations and facts that a policy reads, and the values that they are given.

use crate::told::{NOW, Place};
use fastrand::Rng;
use quorate_core::model::Input;
use std::collections::BTreeSet;

/// The SDKs log each key that a policy reads while the snapshot has this fact.
pub(super) const PROBE_EVENT: &str = "tell fact check.probe=true";
const READ_PREFIX: &str = "quorate:read ";
/// Each makes the search for the end of a hold longer.
const MOST_KEYS: usize = 32;

/// Valid in a label.
const PLAIN_VALUES: &[&str] = &["true", "false", "yes", "", "0", "3", "99999999999999999999", "demo-1", "2031-02-30"];
/// What people also type into annotations and ConfigMaps.
const FREE_VALUES: &[&str] = &["-1", "1.5", "5m", "until we say so", "größer als 3 €", "a,,b=:", "{", NOW];

#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    pub place: Place,
    pub name: String,
    /// Those that its author has named. It is given others too.
    pub values: Vec<String>,
}

impl Key {
    /// Whether a story can name it.
    pub fn is_valid(name: &str) -> bool {
        !name.is_empty() && !name.contains(|character: char| character == '=' || character.is_whitespace())
    }

    pub(super) fn any_value(&self, dice: &mut Rng) -> &str {
        if !self.values.is_empty() && dice.bool() {
            return &self.values[dice.usize(..self.values.len())];
        }
        let is_label = matches!(self.place, Place::Label | Place::MemberLabel) || self.name.starts_with("namespace.");
        let values = if is_label || dice.bool() { PLAIN_VALUES } else { FREE_VALUES };
        values[dice.usize(..values.len())]
    }

    /// What a person might set it to, to let this change go ahead.
    pub(super) fn consenting_values(&self, input: &Input) -> Vec<String> {
        let view = &input.view;
        let mut values = self.values.clone();
        values.extend(["true", "false", "yes", NOW, &view.cluster.version].map(String::from));
        values.extend(input.change.as_ref().map(|change| change.id.clone()));
        values.extend(view.facts.get("edit.id").cloned());
        values.extend(view.members.iter().map(|member| member.name.clone()));
        values
    }
}

/// The keys that a probed policy has logged.
pub(super) fn reads_in(log: &[String]) -> impl Iterator<Item = (Place, String)> {
    log.iter().filter_map(|line| {
        let (place, name) = line.strip_prefix(READ_PREFIX)?.split_once(' ')?;
        let place = Place::named(place)?;
        Key::is_valid(name).then(|| (place, name.to_owned()))
    })
}

pub(super) fn add(keys: &mut Vec<Key>, reads: BTreeSet<(Place, String)>) {
    for (place, name) in reads {
        let is_known = keys.iter().any(|key| key.place == place && key.name == name);
        if !is_known && keys.len() < MOST_KEYS {
            keys.push(Key { place, name, values: Vec::new() });
        }
    }
}
