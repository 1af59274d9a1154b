//! etcd's flags, spelt for the version that will read them. 3.7 will not start with a 3.5 spelling, nor the reverse.
//!
//! `tests/suite/etcd_flags.rs` checks these tables against each etcd's own help.

use quorate_api::cluster::{CompactionMode, EtcdClusterSpec, Options};
use quorate_core::Pairs;
use quorate_core::model::{Version, disk::quota_for};

pub const QUOTA: &str = "quota-backend-bytes";
const SNAPSHOT_COUNT: &str = "snapshot-count";
const CATCH_UP: &str = "snapshot-catchup-entries";
const EXPERIMENTAL_CATCH_UP: &str = "experimental-snapshot-catchup-entries";
const FIRST_WITH_CATCH_UP: Version = Version { minor: 5, patch: 14 };
/// How many entries etcd keeps in memory for a follower that is behind.
const ETCD_CATCH_UP_ENTRIES: u64 = 5000;
/// A follower that is further behind is sent the whole database. With six, the largest entries add up to three
/// quarters of the volume's size.
const CATCH_UP_PER_LOG_ENTRY: u64 = 6;
/// How many files of the log stay once a snapshot has released them. etcd's own five would take 320 MB.
const KEPT_LOG_FILES: u64 = 1;
/// Marks the stored name of a feature gate that never was a flag.
const GATE_PREFIX: &str = "gate:";

/// Flags that are `experimental-` in 3.5 only.
pub(crate) const GRADUATED: [&str; 14] = [
    "bootstrap-defrag-threshold-megabytes",
    "compact-hash-check-time",
    "compaction-batch-limit",
    "compaction-sleep-interval",
    "corrupt-check-time",
    "distributed-tracing-address",
    "distributed-tracing-instance-id",
    "distributed-tracing-service-name",
    "downgrade-check-time",
    "enable-distributed-tracing",
    "memory-mlock",
    "peer-skip-client-san-verification",
    "warning-apply-duration",
    "watch-progress-notify-interval",
];

/// Flags that 3.6 takes with `experimental-` or without, and 3.7 only without. Release 0.1 stored them as they were
/// spelt, so moving one to [`GRADUATED`] would change the hash of a spec that works.
const STORED_AS_SPELT: [&str; 3] = [CATCH_UP, "distributed-tracing-sampling-rate", "warning-unary-request-duration"];

const V3_6: Version = Version { minor: 6, patch: 0 };
const V3_7: Version = Version { minor: 7, patch: 0 };

/// Flags and feature gates that older versions have in no form, by stored name less `experimental-`, with the first
/// version that has each.
const ADDED: [(&str, Version); 6] = [
    (CATCH_UP, FIRST_WITH_CATCH_UP),
    ("log-format", V3_6),
    ("max-learners", V3_6),
    ("warning-unary-request-duration", V3_6),
    ("gate:FastLeaseKeepAlive", V3_7),
    ("gate:PriorityRequest", V3_7),
];

/// Flags that went with the v2 API, in 3.6.
const REMOVED: [&str; 8] = [
    "enable-v2",
    "experimental-enable-v2v3",
    "proxy",
    "proxy-dial-timeout",
    "proxy-failure-wait",
    "proxy-read-timeout",
    "proxy-refresh-interval",
    "proxy-write-timeout",
];

/// Flags that are `experimental-` in 3.5, and feature gates after.
const GATES: [(&str, &str); 6] = [
    ("compact-hash-check-enabled", "CompactHashCheck"),
    ("enable-lease-checkpoint", "LeaseCheckpoint"),
    ("enable-lease-checkpoint-persist", "LeaseCheckpointPersist"),
    ("initial-corrupt-check", "InitialCorruptCheck"),
    ("stop-grpc-service-on-defrag", "StopGRPCServiceOnDefrag"),
    ("txn-mode-write-with-shared-buffer", "TxnModeWriteWithSharedBuffer"),
];

fn gate_of_flag(name: &str) -> Option<&'static str> {
    GATES.iter().find(|(flag, _)| *flag == name).map(|(_, gate)| *gate)
}

fn was_experimental(name: &str) -> bool {
    GRADUATED.contains(&name) || gate_of_flag(name).is_some()
}

/// The flags of `options` and `extraArgs`, under names that belong to no one version.
pub fn asked_for(spec: &EtcdClusterSpec) -> Result<Pairs, String> {
    let mut flags = from_extra_args(&spec.extra_args);
    flags.extend(from_options(&spec.options)?);
    Ok(flags)
}

/// Refuses a flag that other versions have and the spec's lacks. One that no version is known to have is left to etcd.
pub fn check(spec: &EtcdClusterSpec) -> Result<(), String> {
    let version: Version = spec.version.parse()?;
    for name in from_extra_args(&spec.extra_args).keys() {
        let written = match name.strip_prefix(GATE_PREFIX) {
            Some(gate) => format!("the feature gate {gate}"),
            None => format!("--{name}"),
        };
        if version >= V3_6 && REMOVED.contains(&name.as_str()) {
            return Err(format!("etcd {version} no longer has {written}: remove it from extraArgs"));
        }
        if let Some(first) = first_version_with(name).filter(|first| version < *first) {
            return Err(format!("etcd {version} lacks {written}, which came with {first}: remove it from extraArgs"));
        }
    }
    Ok(())
}

fn first_version_with(name: &str) -> Option<Version> {
    match ADDED.iter().find(|(flag, _)| *flag == without_prefix(name)) {
        Some((_, first)) => Some(*first),
        None if name.starts_with(GATE_PREFIX) => Some(V3_6),
        None => None,
    }
}

fn without_prefix(name: &str) -> &str {
    name.strip_prefix("experimental-").unwrap_or(name)
}

fn from_extra_args(arguments: &[String]) -> Pairs {
    let mut flags = Pairs::new();
    for argument in arguments {
        let (name, value) = argument.split_once('=').unwrap_or((argument, "true"));
        let name = name.trim_start_matches('-');
        if name == "feature-gates" {
            for (gate, enabled) in value.split(',').filter_map(|pair| pair.trim().split_once('=')) {
                flags.insert(stored_name_of_gate(gate), enabled.into());
            }
        } else {
            // No version starts with both spellings, so the later one wins, as it does for any other flag.
            if STORED_AS_SPELT.contains(&without_prefix(name)) {
                flags.retain(|earlier, _| without_prefix(earlier) != without_prefix(name));
            }
            flags.insert(stored_name_of_flag(name).into(), value.into());
        }
    }
    flags
}

fn stored_name_of_gate(name: &str) -> String {
    match GATES.iter().find(|(_, gate)| *gate == name) {
        Some((flag, _)) => flag.to_string(),
        None => format!("{GATE_PREFIX}{name}"),
    }
}

fn stored_name_of_flag(name: &str) -> &str {
    match name.strip_prefix("experimental-") {
        Some(bare) if was_experimental(bare) => bare,
        Some(_) | None => name,
    }
}

fn from_options(options: &Options) -> Result<Pairs, String> {
    let mut flags = Pairs::new();
    if let Some(quota) = &options.quota_backend_bytes {
        let bytes = quota.units().map_err(|why| format!("options.quotaBackendBytes: {why}"))?;
        flags.insert(QUOTA.into(), bytes.to_string());
    }
    if let Some(mode) = options.auto_compaction_mode {
        let mode = match mode {
            CompactionMode::Periodic => "periodic",
            CompactionMode::Revision => "revision",
        };
        flags.insert("auto-compaction-mode".into(), mode.into());
    }
    if let Some(retention) = &options.auto_compaction_retention {
        flags.insert("auto-compaction-retention".into(), retention.clone());
    }
    if let Some(count) = options.snapshot_count {
        flags.insert(SNAPSHOT_COUNT.into(), count.to_string());
    }
    Ok(flags)
}

/// The arguments for the flags that were asked for, and for the operator's defaults.
pub fn render(asked: &Pairs, volume_bytes: Option<u64>, log_entries: Option<u64>, version: Version) -> Vec<String> {
    let mut flags = Pairs::from([
        ("auto-compaction-mode".into(), "periodic".into()),
        ("auto-compaction-retention".into(), "5m".into()),
    ]);
    if let Some(bytes) = volume_bytes {
        flags.insert(QUOTA.into(), quota_for(bytes).to_string());
    }
    if let Some(entries) = log_entries {
        flags.insert(SNAPSHOT_COUNT.into(), entries.to_string());
        flags.insert("max-wals".into(), KEPT_LOG_FILES.to_string());
        flags.extend(catch_up(asked, entries, version));
    }
    flags.extend(asked.clone());

    let mut arguments = Vec::new();
    let mut gates = Vec::new();
    for (name, value) in flags {
        let bare = without_prefix(&name);
        let is_stored_as_spelt = STORED_AS_SPELT.contains(&bare);
        if version < V3_6 && (was_experimental(&name) || is_stored_as_spelt) {
            arguments.push(format!("--experimental-{bare}={value}"));
        } else if version >= V3_7 && is_stored_as_spelt {
            arguments.push(format!("--{bare}={value}"));
        } else if let Some(gate) = gate_of_flag(&name).or(name.strip_prefix(GATE_PREFIX)) {
            gates.push(format!("{gate}={value}"));
        } else {
            arguments.push(format!("--{name}={value}"));
        }
    }
    if !gates.is_empty() {
        arguments.push(format!("--feature-gates={}", gates.join(",")));
    }
    arguments
}

/// Limits the log in memory, where 5,000 large writes would take gigabytes.
fn catch_up(asked: &Pairs, log_entries: u64, version: Version) -> Option<(String, String)> {
    let entries = log_entries.saturating_mul(CATCH_UP_PER_LOG_ENTRY);
    // 3.6 takes either spelling, but will not start with both.
    let is_asked = asked.contains_key(CATCH_UP) || asked.contains_key(EXPERIMENTAL_CATCH_UP);
    if is_asked || version < FIRST_WITH_CATCH_UP || entries >= ETCD_CATCH_UP_ENTRIES {
        return None;
    }
    let name = if version.minor == 5 { EXPERIMENTAL_CATCH_UP } else { CATCH_UP };
    Some((name.into(), entries.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn flags(version: &str, extra: &[&str]) -> String {
        with_log(None, version, extra)
    }

    fn with_log(entries: Option<u64>, version: &str, extra: &[&str]) -> String {
        let spec = serde_json::from_value(json!({"version": version, "extraArgs": extra})).unwrap();
        render(&asked_for(&spec).unwrap(), None, entries, version.parse().unwrap())[2..].join(" ")
    }

    #[test]
    fn either_spelling_reaches_each_version_in_its_own() {
        let old = ["--experimental-compaction-batch-limit=9", "--experimental-initial-corrupt-check"];
        let new = ["--compaction-batch-limit=9", "--feature-gates=InitialCorruptCheck=true"];
        for extra in [old, new] {
            assert_eq!(flags("3.5.36", &extra), format!("{} {}=true", old[0], old[1]));
            assert_eq!(flags("3.7.4", &extra), new.join(" "));
        }
    }

    #[test]
    fn a_flag_that_the_first_release_stored_as_spelt_still_is() {
        let old = "--experimental-snapshot-catchup-entries=7";
        let new = "--snapshot-catchup-entries=7";
        for spelling in [old, new] {
            let rendered = ["3.5.36", "3.6.17", "3.7.4"].map(|version| flags(version, &[spelling]));
            assert_eq!(rendered, [old, spelling, new]);
            let stored = from_extra_args(&[spelling.into()]).into_keys().next().unwrap();
            assert_eq!(format!("--{stored}=7"), spelling);
        }
        assert_eq!(flags("3.6.17", &[old, new]), new);
    }

    #[test]
    fn a_flag_is_refused_only_for_a_version_that_is_known_to_lack_it() {
        let checked = |version: &str, flag: &str| {
            check(&serde_json::from_value(json!({"version": version, "extraArgs": [flag]})).unwrap())
        };
        let refusal = "etcd 3.5.13 lacks --snapshot-catchup-entries, which came with 3.5.14: remove it from extraArgs";
        assert_eq!(checked("3.5.13", "--snapshot-catchup-entries=7"), Err(refusal.into()));
        assert_eq!(checked("3.5.14", "--snapshot-catchup-entries=7"), Ok(()));
        assert_eq!(checked("3.7.4", "--of-a-later-patch"), Ok(()));
    }

    #[test]
    fn the_log_is_limited_with_the_flags_that_each_version_has() {
        let on_disk = "--max-wals=1 --snapshot-count=85";
        assert_eq!(with_log(Some(85), "3.5.13", &[]), on_disk);
        assert_eq!(with_log(Some(85), "3.5.14", &[]), format!("--{EXPERIMENTAL_CATCH_UP}=510 {on_disk}"));
        assert_eq!(with_log(Some(85), "3.7.4", &[]), "--max-wals=1 --snapshot-catchup-entries=510 --snapshot-count=85");
        assert_eq!(with_log(Some(10_000), "3.7.4", &[]), "--max-wals=1 --snapshot-count=10000");
        assert_eq!(with_log(None, "3.7.4", &[]), "");
    }

    #[test]
    fn the_users_limits_on_the_log_win() {
        let own = ["--experimental-snapshot-catchup-entries=7", "--max-wals=8", "--snapshot-count=9"];
        assert_eq!(with_log(Some(85), "3.6.17", &own), own.join(" "));
    }

    #[test]
    fn a_quota_is_passed_as_plain_bytes() {
        for (quota, bytes) in [(json!("2G"), "2000000000"), (json!("1.5Gi"), "1610612736"), (json!(4096), "4096")] {
            let spec =
                serde_json::from_value(json!({"version": "3.6.17", "options": {"quotaBackendBytes": quota}})).unwrap();
            assert_eq!(asked_for(&spec).unwrap()[QUOTA], bytes);
        }
    }
}
