//! The table of flags, against the real etcd of each minor version.

use crate::support::*;
use quorate_api::cluster::EtcdClusterSpec;
use quorate_manifests::{flags, read};
use std::collections::BTreeSet;

const VERSIONS: [&str; 3] = ["3.5.36", "3.6.17", "3.7.4"];

fn etcd(version: &str, arguments: &str) -> String {
    let ran = try_run(&format!("{} {arguments}", in_cache(&format!("etcd/{version}/etcd"))));
    ran.out + &ran.err
}

/// Every flag and feature gate in the help, as a user would pass it.
fn listed(version: &str) -> BTreeSet<String> {
    let help = etcd(version, "--help");
    // Descriptions are indented further than flags, and a line of one may begin with a flag's name.
    let lines = help.lines().filter(|line| !line.starts_with("    --"));
    let first_words = lines.filter_map(|line| line.split_whitespace().next());
    let argument = |word: &str| match word.strip_suffix("=true|false") {
        Some(gate) => Some(format!("--feature-gates={gate}=true")),
        None => word.starts_with("--").then(|| format!("{word}=1")),
    };
    // The schema refuses the first, and the second is only a way to pass gates.
    let is_left_out = |argument: &String| argument.starts_with("--discovery") || argument == "--feature-gates=1";
    first_words.filter_map(argument).filter(|argument| !is_left_out(argument)).collect()
}

/// The help leaves some out, so this asks etcd's parser. With --version, it starts no server.
fn is_known(version: &str, argument: &str) -> bool {
    let said = etcd(version, &format!("{argument} --version"));
    !said.contains("flag provided but not defined") && !said.contains("unrecognized feature gate")
}

/// What the argument adds to a member's, or why the spec is not taken up.
fn rendered(version: &str, argument: &str) -> Result<String, String> {
    let spec: EtcdClusterSpec = serde_json::from_value(json!({"version": version, "extraArgs": [argument]})).unwrap();
    let version = read::spec(&spec).wanted?.template.version;
    let defaults = flags::render(&Default::default(), None, None, version);
    let mut arguments = flags::render(&flags::asked_for(&spec)?, None, None, version);
    arguments.retain(|argument| !defaults.contains(argument));
    assert_eq!(arguments.len(), 1, "{argument} became {arguments:?}");
    Ok(arguments.remove(0))
}

#[test]
fn a_flag_that_some_version_lacks_is_translated_for_it_or_refused_by_name() {
    let lists = VERSIONS.map(listed);
    let mut uneven: BTreeSet<_> = lists.iter().flatten().collect();
    uneven.retain(|argument| lists.iter().any(|list| !list.contains(*argument)));
    assert!(uneven.len() > 50, "the help was not understood: {uneven:?}");

    let mut faults = Vec::new();
    for version in VERSIONS {
        for argument in &uneven {
            let name = argument.trim_start_matches("--feature-gates=").split('=').next().unwrap();
            match rendered(version, argument) {
                Ok(rendered) if is_known(version, &rendered) => {}
                Ok(rendered) => faults.push(format!("{argument} reaches {version} as {rendered}, which it lacks")),
                Err(why) if !why.contains(name) => faults.push(format!("{argument} is not named in: {why}")),
                Err(_) => {
                    let bare = argument.trim_start_matches("--").trim_start_matches("experimental-");
                    let spellings = [format!("--{bare}"), format!("--experimental-{bare}")];
                    if spellings.iter().any(|spelling| is_known(version, spelling)) {
                        faults.push(format!("{argument} is refused, though {version} has it"));
                    }
                }
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
