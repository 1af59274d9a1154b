//! The KIND/NAME arguments.

use crate::cluster::{is_name, shown};
use crate::output::usage;
use anyhow::Result;
use quorate_api::cluster::SourceKind;

#[derive(Debug, PartialEq)]
pub struct Sources {
    pub kind: SourceKind,
    /// Empty for all of that kind.
    pub names: Vec<String>,
}

impl Sources {
    /// None if there is no argument.
    pub fn parse(arguments: &[String], all: bool) -> Result<Option<Self>> {
        let mut sources: Option<Self> = None;
        for argument in arguments {
            let (kind, name) = argument.split_once('/').unwrap_or((argument, ""));
            let kind = kind_named(kind)?;
            let has_operator = kind != SourceKind::StatefulSet;
            let is_well_formed = if all { has_operator && !argument.contains('/') } else { !name.is_empty() };
            if !is_well_formed {
                return Err(usage("give KIND/NAME, or for another operator's clusters just the kind and --all"));
            }
            let sources = sources.get_or_insert(Self { kind, names: Vec::new() });
            if sources.kind != kind {
                return Err(usage("adopt one kind of source at a time"));
            }
            if all {
                continue;
            }
            if !is_name(name) {
                return Err(usage(format!(
                    "`{}` is not a name: give KIND/NAME, and its namespace with -n",
                    shown(name)
                )));
            }
            sources.names.push(name.into());
        }
        Ok(sources)
    }
}

/// It also takes the names that kubectl has for each kind, in the singular or the plural.
fn kind_named(text: &str) -> Result<SourceKind> {
    let singular = text.to_lowercase().replace("sets", "set").replace("clusters", "cluster");
    match singular.as_str() {
        "statefulset" | "statefulset.apps" | "sts" => Ok(SourceKind::StatefulSet),
        "legacy" | "etcdcluster" | "etcdcluster.etcd.aenix.io" => Ok(SourceKind::Legacy),
        "cozystack" | "etcdcluster.etcd-operator.cozystack.io" => Ok(SourceKind::Cozystack),
        _ => Err(usage(format!("`{text}` cannot be adopted: use statefulset/NAME, legacy/NAME or cozystack/NAME"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str, all: bool) -> Result<Sources> {
        let arguments: Vec<_> = line.split(' ').map(String::from).collect();
        Ok(Sources::parse(&arguments, all)?.unwrap())
    }

    #[test]
    fn a_kind_has_several_spellings_and_all_takes_no_name() {
        let named = Sources { kind: SourceKind::StatefulSet, names: vec!["a".into(), "b".into()] };
        assert_eq!(parse("sts/a StatefulSets.apps/b", false).unwrap(), named);
        assert_eq!(parse("legacy", true).unwrap(), Sources { kind: SourceKind::Legacy, names: Vec::new() });
    }

    #[test]
    fn each_mistake_is_told() {
        for (line, all, words) in [
            ("deployment/a", false, "cannot be adopted"),
            ("legacy", false, "give KIND/NAME"),
            ("legacy/", true, "give KIND/NAME"),
            ("legacy/a", true, "give KIND/NAME"),
            ("statefulset", true, "give KIND/NAME"),
            ("sts/a legacy/b", false, "one kind"),
            ("sts/team/a", false, "its namespace with -n"),
        ] {
            let error = parse(line, all).unwrap_err().to_string();
            assert!(error.contains(words), "{line}: {error}");
        }
    }
}
