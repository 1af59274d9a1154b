//! What policies are told on top of what the model holds: labels, annotations and facts that mean nothing to the host.
//!
//! The story event `tell` changes this.

use quorate_core::Pairs;
use quorate_core::model::{Input, View};
use quorate_core::plan::Planner;
use quorate_core::policy::{Answer, Identity, Policy};
use std::fmt;
use std::sync::Arc;

/// A value that stands for the time of each question, as that of a backup which is always fresh.
pub const NOW: &str = "$now";
/// In place of a member's name.
pub const EVERY_MEMBER: &str = "all";

/// Where in a snapshot a key is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Label,
    Annotation,
    Fact,
    MemberLabel,
    MemberAnnotation,
}

#[derive(Clone, Debug, Default)]
pub struct Told {
    namespace: Option<String>,
    /// Later ones win.
    entries: Vec<Entry>,
}

#[derive(Clone, Debug)]
struct Entry {
    place: Place,
    /// For the places that members have.
    member: String,
    key: String,
    /// None hides the key.
    value: Option<String>,
}

struct Informed {
    policy: Arc<dyn Policy>,
    told: Arc<Told>,
}

impl Place {
    const ALL: [Self; 5] = [Self::Label, Self::Annotation, Self::Fact, Self::MemberLabel, Self::MemberAnnotation];

    fn word(self) -> &'static str {
        match self {
            Self::Label => "label",
            Self::Annotation => "annotation",
            Self::Fact => "fact",
            Self::MemberLabel => "member-label",
            Self::MemberAnnotation => "member-annotation",
        }
    }

    pub fn named(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|place| place.word() == word)
    }

    pub fn is_of_a_member(self) -> bool {
        matches!(self, Self::MemberLabel | Self::MemberAnnotation)
    }

    /// The event that gives a key this value, or with none hides it. `member` counts only where members have the place.
    pub fn event(self, member: &str, key: &str, value: Option<&str>) -> String {
        let whose = if self.is_of_a_member() { format!(" {member}") } else { String::new() };
        match value {
            // An event is one line.
            Some(value) => format!("tell {self}{whose} {key}={}", value.replace(['\n', '\r'], " ")),
            None => format!("tell {self}{whose} {key}-"),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.word())
    }
}

impl Told {
    /// Plays a whole `tell` event. None means that it is not one.
    pub fn change(&mut self, event: &str) -> Option<()> {
        let what = event.trim_start().strip_prefix("tell ")?.trim_start();
        let (word, rest) = what.split_once(' ')?;
        if word == "namespace" {
            self.namespace = Some(rest.trim().into());
            return Some(());
        }
        let place = Place::named(word)?;
        let (member, assignment) = if place.is_of_a_member() { rest.trim_start().split_once(' ')? } else { ("", rest) };
        let (key, value) = match assignment.split_once('=') {
            Some((key, value)) => (key.trim(), Some(value.into())),
            None => (assignment.trim().strip_suffix('-')?, None),
        };
        self.entries.retain(|entry| (entry.place, &*entry.member, &*entry.key) != (place, member, key));
        self.entries.push(Entry { place, member: member.into(), key: key.into(), value });
        Some(())
    }

    pub fn is_empty(&self) -> bool {
        self.namespace.is_none() && self.entries.is_empty()
    }

    /// The input as a policy gets it.
    pub fn apply(&self, input: &Input) -> Input {
        let mut input = input.clone();
        if self.is_empty() {
            return input;
        }
        let view: &mut View = Arc::make_mut(&mut input.view);
        if let Some(namespace) = &self.namespace {
            view.cluster.namespace = namespace.clone();
        }
        for entry in &self.entries {
            let now = view.now;
            let members = view.members.iter_mut();
            let members = members.filter(|member| entry.member == EVERY_MEMBER || entry.member == member.name);
            match entry.place {
                Place::Label => entry.write(&mut view.cluster.labels, now),
                Place::Annotation => entry.write(&mut view.cluster.annotations, now),
                Place::Fact => entry.write(&mut view.facts, now),
                Place::MemberLabel => members.for_each(|member| entry.write(&mut member.labels, now)),
                Place::MemberAnnotation => members.for_each(|member| entry.write(&mut member.annotations, now)),
            }
        }
        input
    }

    /// Has every policy and gate of one pass told this.
    pub fn inform(self: &Arc<Self>, planner: &mut Planner) {
        if self.is_empty() {
            return;
        }
        let choosers = planner.policies.values_mut().flatten();
        for policy in choosers.chain(planner.gates.iter_mut().map(|gate| &mut gate.policy)) {
            *policy = Arc::new(Informed { policy: policy.clone(), told: self.clone() });
        }
    }
}

impl Entry {
    fn write(&self, pairs: &mut Pairs, now: u64) {
        match self.value.as_deref() {
            Some(NOW) => pairs.insert(self.key.clone(), now.to_string()),
            Some(value) => pairs.insert(self.key.clone(), value.into()),
            None => pairs.remove(&self.key),
        };
    }
}

impl Policy for Informed {
    fn identity(&self) -> &Arc<Identity> {
        self.policy.identity()
    }

    fn decide(&self, input: &Input) -> Answer {
        self.policy.decide(&self.told.apply(input))
    }
}
