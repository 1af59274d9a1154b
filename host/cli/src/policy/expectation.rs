//! `quorate policy eval --expect`: the action that a policy is to decide.

use crate::output::Usage;
use quorate_core::model::{Action, Hook};
use quorate_core::text::printable;
use std::fmt;

/// Where `eval` prints an action in other words than its name in the WIT. Either may be expected.
const PRINTED_NAMES: [(&str, &str); 3] = [
    ("add a learner", "add-learner"),
    ("transfer leadership to", "transfer-leadership"),
    ("disarm the alarm of", "disarm"),
];
const NOBODY: &str = "nobody";

pub struct Expectation {
    name: String,
    /// Empty if any will do.
    members: Vec<String>,
}

impl Expectation {
    /// Refuses one that no policy of this hook could meet.
    pub fn parse(text: &str, hook: Hook) -> Result<Self, Usage> {
        let mistake = |why: String| Usage(format!("--expect `{}`: {why}", printable(text, 200)));
        let reworded = PRINTED_NAMES.iter().fold(text.to_owned(), |text, (printed, name)| text.replace(printed, name));
        let mut words = reworded.split([' ', ',']).filter(|word| !word.is_empty()).map(String::from);
        let name = words.next().unwrap_or_default();
        let members: Vec<_> = words.collect();
        let actions = actions_of(hook);
        let Some((_, most_members)) = actions.iter().find(|(action, _)| *action == name) else {
            let names: Vec<_> = actions.iter().map(|(action, _)| *action).collect();
            return Err(mistake(format!("the {hook} hook has no such action: use {}", names.join(" or "))));
        };
        match most_members {
            _ if members.len() <= *most_members => Ok(Self { name, members }),
            0 => Err(mistake(format!("write just `{name}`, which names no member"))),
            _ => Err(mistake(format!("`{name}` names one member: give one, or none for any"))),
        }
    }

    pub fn is_met_by(&self, action: &Action) -> bool {
        let (name, members) = parts(action);
        name == self.name && (self.members.is_empty() || self.members == members)
    }
}

impl fmt::Display for Expectation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(format!("{} {}", self.name, self.members.join(", ")).trim_end())
    }
}

/// Each with how many members it names at most.
fn actions_of(hook: Hook) -> &'static [(&'static str, usize)] {
    match hook {
        Hook::Adoption => &[("keep", 0), ("adopt", 0), ("refuse", 0)],
        Hook::Discovery => &[("dial", usize::MAX), ("wait", 0)],
        Hook::Disowning => &[("disown", 1), ("wait", 0)],
        Hook::Membership => {
            &[("add-learner", 0), ("promote", 1), ("retire", 1), ("transfer-leadership", 1), ("wait", 0)]
        }
        Hook::Rollout => &[("restart", 1), ("transfer-leadership", 1), ("wait", 0)],
        Hook::Maintenance => {
            &[("defragment", 1), ("compact", 0), ("disarm", 1), ("transfer-leadership", 1), ("wait", 0)]
        }
        Hook::Gate => &[("allow", 0), ("hold", 0)],
    }
}

/// Its name in the WIT, and the members that it names.
fn parts(action: &Action) -> (&'static str, Vec<&str>) {
    match action {
        Action::Wait => ("wait", vec![]),
        Action::Keep => ("keep", vec![]),
        Action::Adopt => ("adopt", vec![]),
        Action::Refuse => ("refuse", vec![]),
        Action::Dial(members) if members.is_empty() => ("dial", vec![NOBODY]),
        Action::Dial(members) => ("dial", members.iter().map(String::as_str).collect()),
        Action::Disown(member) => ("disown", vec![member]),
        Action::AddLearner => ("add-learner", vec![]),
        Action::Join(member) => ("join", vec![member]),
        Action::Promote(member) => ("promote", vec![member]),
        Action::Retire(member) => ("retire", vec![member]),
        Action::TransferLeadership(member) => ("transfer-leadership", vec![member]),
        Action::Restart(member) => ("restart", vec![member]),
        Action::Defragment(member) => ("defragment", vec![member]),
        Action::Compact => ("compact", vec![]),
        Action::Disarm(member) => ("disarm", vec![member]),
        Action::Allow => ("allow", vec![]),
        Action::Hold => ("hold", vec![]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_action_meets_its_printed_form_and_its_name_in_json_and_no_other_does() {
        let member = || "demo-1".to_owned();
        let actions = [
            (Hook::Adoption, Action::Keep),
            (Hook::Adoption, Action::Adopt),
            (Hook::Adoption, Action::Refuse),
            (Hook::Discovery, Action::Dial(vec![])),
            (Hook::Discovery, Action::Dial(vec![member(), "demo-0".into()])),
            (Hook::Discovery, Action::Dial(vec!["demo-0".into(), member()])),
            (Hook::Disowning, Action::Disown(member())),
            (Hook::Membership, Action::AddLearner),
            (Hook::Membership, Action::Promote(member())),
            (Hook::Membership, Action::Retire(member())),
            (Hook::Rollout, Action::Restart(member())),
            (Hook::Rollout, Action::Restart("demo-10".into())),
            (Hook::Rollout, Action::TransferLeadership(member())),
            (Hook::Rollout, Action::Wait),
            (Hook::Maintenance, Action::Defragment(member())),
            (Hook::Maintenance, Action::Compact),
            (Hook::Maintenance, Action::Disarm(member())),
            (Hook::Gate, Action::Allow),
            (Hook::Gate, Action::Hold),
        ];
        for (hook, action) in &actions {
            let printed = Expectation::parse(&action.to_string(), *hook).unwrap();
            for (_, other) in &actions {
                assert_eq!(printed.is_met_by(other), other == action, "{printed} and {other}");
            }
            let json = serde_json::json!(action);
            assert!(Expectation::parse(json["type"].as_str().unwrap(), *hook).unwrap().is_met_by(action));
        }
    }
}
