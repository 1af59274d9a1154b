//! `freezeAnnotation`: nothing changes while the cluster has this annotation, unless its value is `false`.

use crate::names;
use crate::objection::Objection;
use quorate_policy::Snapshot;
use serde::Deserialize;

/// How many characters of the annotation's value are quoted.
const LONGEST_QUOTE: usize = 100;

#[derive(Deserialize)]
#[serde(transparent)]
pub struct FreezeAnnotation(String);

impl FreezeAnnotation {
    pub fn objection(&self, snapshot: &Snapshot) -> Option<Objection> {
        let key = &self.0;
        let why = snapshot.cluster.annotation(key)?.trim();
        if why.eq_ignore_ascii_case("false") {
            return None;
        }
        let reason = if why.is_empty() {
            format!("changes are frozen (annotation {key})")
        } else {
            format!("changes are frozen: {} (annotation {key})", quote(why))
        };
        Some(Objection::new(reason, "changes are frozen"))
    }

    pub fn check(&self) -> Result<(), String> {
        if names::is_key(&self.0) {
            return Ok(());
        }
        Err(format!("freezeAnnotation: `{}` is not an annotation's key, such as example.com/freeze", self.0))
    }
}

/// What the host would escape becomes a space, or else the reason could grow and lose its end.
fn quote(text: &str) -> String {
    let is_shown_as_it_is = |character: char| "\"'\\".contains(character) || character.escape_debug().len() == 1;
    let mut characters = text.chars().map(|character| if is_shown_as_it_is(character) { character } else { ' ' });
    let mut quote: String = characters.by_ref().take(LONGEST_QUOTE).collect();
    if characters.next().is_some() {
        quote.push('…');
    }
    quote
}

#[cfg(test)]
mod tests {
    use crate::tests::*;

    fn with_value(value: &str) -> Decision {
        let snapshot = cluster(3).annotated("example.com/freeze", value);
        decide(r#"{"freezeAnnotation": "example.com/freeze"}"#, &snapshot, &changes::restart("demo-1"))
    }

    #[test]
    fn holds_and_quotes_the_annotation() {
        let reason = "changes are frozen: year-end close (annotation example.com/freeze)";
        assert_eq!(with_value("year-end\nclose"), Action::Hold.because(reason));
    }

    #[test]
    fn an_empty_value_freezes_and_false_does_not() {
        assert_eq!(with_value(""), Action::Hold.because("changes are frozen (annotation example.com/freeze)"));
        assert_eq!(with_value("false").action, Action::Allow);
        assert_eq!(with_value(" False").action, Action::Allow);
    }

    #[test]
    fn another_annotation_does_not_freeze() {
        let snapshot = cluster(3).annotated("example.com/freeze", "yes");
        let decision = decide(r#"{"freezeAnnotation": "freeze"}"#, &snapshot, &changes::restart("demo-1"));
        assert_eq!(decision.action, Action::Allow);
    }
}
