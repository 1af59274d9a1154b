//! The flags that name labels, annotations and facts for `check` to vary.

use crate::output::Usage;
use quorate_core::text::printable;
use quorate_simulator::check::{Key, Place};

/// `check` finds the keys that a module reads through its SDK. These add others, and the values that matter.
#[derive(clap::Args)]
pub struct Named {
    /// A label of the cluster to vary, perhaps with a value that matters. Repeat it for more.
    #[arg(long, value_name = "KEY[=VALUE]")]
    label: Vec<String>,
    /// The same, for an annotation of the cluster.
    #[arg(long, value_name = "KEY[=VALUE]")]
    annotation: Vec<String>,
    /// The same, for a label of a member.
    #[arg(long, value_name = "KEY[=VALUE]")]
    member_label: Vec<String>,
    /// The same, for an annotation of a member.
    #[arg(long, value_name = "KEY[=VALUE]")]
    member_annotation: Vec<String>,
    /// The same, for a fact such as platform.incident or namespace.label.environment.
    #[arg(long, value_name = "KEY[=VALUE]")]
    fact: Vec<String>,
}

impl Named {
    pub fn keys(&self) -> Result<Vec<Key>, Usage> {
        let flags = [
            (Place::Label, &self.label),
            (Place::Annotation, &self.annotation),
            (Place::MemberLabel, &self.member_label),
            (Place::MemberAnnotation, &self.member_annotation),
            (Place::Fact, &self.fact),
        ];
        let mut keys: Vec<Key> = Vec::new();
        for (place, arguments) in flags {
            for argument in arguments {
                let (name, value) = match argument.split_once('=') {
                    Some((name, value)) => (name, Some(value)),
                    None => (argument.as_str(), None),
                };
                if !Key::is_valid(name) {
                    let name = printable(name, 100);
                    return Err(Usage(format!(
                        "--{place}: `{name}` is no key: give KEY or KEY=VALUE, with no space in KEY"
                    )));
                }
                let values = value.map(String::from);
                match keys.iter_mut().find(|key| key.place == place && key.name == name) {
                    Some(key) => key.values.extend(values),
                    None => keys.push(Key { place, name: name.into(), values: values.into_iter().collect() }),
                }
            }
        }
        Ok(keys)
    }
}
