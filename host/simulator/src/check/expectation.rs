//! The action that an author expects of a policy, in a story's `expect` or in `quorate policy eval --expect`.

use quorate_core::model::{Action, Hook};
use std::fmt;

/// Where an action is printed in other words than its name in the WIT. Either may be expected.
const PRINTED_NAMES: [(&str, &str); 3] = [
    ("add a learner", "add-learner"),
    ("transfer leadership to", "transfer-leadership"),
    ("disarm the alarm of", "disarm"),
];
const NAME_NO_MEMBER: [&str; 8] = ["wait", "keep", "adopt", "refuse", "add-learner", "compact", "allow", "hold"];
const NOBODY: &str = "nobody";

pub struct Expectation {
    name: String,
    /// Empty if any will do.
    members: Vec<String>,
}

/// Why no policy could meet an expectation.
#[derive(Debug)]
pub enum Unmeetable {
    NoSuchAction,
    /// With what to write instead.
    TooManyMembers(String),
}

impl Expectation {
    /// By their names in the WIT.
    pub fn actions_of(hook: Hook) -> &'static [&'static str] {
        match hook {
            Hook::Adoption => &["keep", "adopt", "refuse"],
            Hook::Discovery => &["dial", "wait"],
            Hook::Disowning => &["disown", "wait"],
            Hook::Membership => &["add-learner", "promote", "retire", "transfer-leadership", "wait"],
            Hook::Rollout => &["restart", "transfer-leadership", "wait"],
            Hook::Maintenance => &["defragment", "compact", "disarm", "transfer-leadership", "wait"],
            Hook::Gate => &["allow", "hold"],
        }
    }

    /// The text is one of these actions, and then perhaps the members that it names.
    pub fn parse(text: &str, actions: &[&str]) -> Result<Self, Unmeetable> {
        let reworded = PRINTED_NAMES.iter().fold(text.to_owned(), |text, (printed, name)| text.replace(printed, name));
        let mut words = reworded.split([' ', ',']).filter(|word| !word.is_empty()).map(String::from);
        let name = words.next().unwrap_or_default();
        let members: Vec<_> = words.collect();
        if !actions.contains(&name.as_str()) {
            return Err(Unmeetable::NoSuchAction);
        }
        if !members.is_empty() && NAME_NO_MEMBER.contains(&name.as_str()) {
            return Err(Unmeetable::TooManyMembers(format!("write just `{name}`, which names no member")));
        }
        if members.len() > 1 && name != "dial" {
            return Err(Unmeetable::TooManyMembers(format!("`{name}` names one member: give one, or none for any")));
        }
        Ok(Self { name, members })
    }

    pub(super) fn members(&self) -> &[String] {
        &self.members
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
            let names = Expectation::actions_of(*hook);
            let printed = Expectation::parse(&action.to_string(), names).unwrap();
            for (_, other) in &actions {
                assert_eq!(printed.is_met_by(other), other == action, "{printed} and {other}");
            }
            let json = serde_json::json!(action);
            assert!(Expectation::parse(json["type"].as_str().unwrap(), names).unwrap().is_met_by(action));
        }
    }
}
