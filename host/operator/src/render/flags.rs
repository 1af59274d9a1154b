//! etcd's flags, spelt for the version that will read them. 3.7 will not start with a 3.5 spelling, nor the reverse.

use quorate_api::cluster::{CompactionMode, EtcdClusterSpec};
use quorate_core::Pairs;
use quorate_core::version::Version;

pub const QUOTA: &str = "quota-backend-bytes";
const MIB: u64 = 1 << 20;

/// Flags that are `experimental-` in 3.5 only.
const GRADUATED: [&str; 14] = [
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

/// Flags that are `experimental-` in 3.5, and feature gates after.
const GATES: [(&str, &str); 6] = [
    ("compact-hash-check-enabled", "CompactHashCheck"),
    ("enable-lease-checkpoint", "LeaseCheckpoint"),
    ("enable-lease-checkpoint-persist", "LeaseCheckpointPersist"),
    ("initial-corrupt-check", "InitialCorruptCheck"),
    ("stop-grpc-service-on-defrag", "StopGRPCServiceOnDefrag"),
    ("txn-mode-write-with-shared-buffer", "TxnModeWriteWithSharedBuffer"),
];

fn gate(flag: &str) -> Option<&'static str> {
    GATES.iter().find(|(name, _)| *name == flag).map(|(_, gate)| *gate)
}

fn was_experimental(flag: &str) -> bool {
    GRADUATED.contains(&flag) || gate(flag).is_some()
}

/// The flags of `options` and `extraArgs`, under names that belong to no one version.
pub fn asked_for(spec: &EtcdClusterSpec) -> Result<Pairs, String> {
    let mut flags = Pairs::new();
    for argument in &spec.extra_args {
        let (name, value) = argument.split_once('=').unwrap_or((argument, "true"));
        let name = name.trim_start_matches('-');
        if name == "feature-gates" {
            flags.extend(value.split(',').filter_map(|it| it.trim().split_once('=')).map(|(gate, value)| {
                let flag = GATES.iter().find(|(_, known)| *known == gate).map(|(flag, _)| flag.to_string());
                (flag.unwrap_or_else(|| format!("gate:{gate}")), value.into())
            }));
        } else {
            flags.insert(
                name.strip_prefix("experimental-").filter(|it| was_experimental(it)).unwrap_or(name).into(),
                value.into(),
            );
        }
    }
    let options = &spec.options;
    let quota = options.quota_backend_bytes.as_ref().map(|quota| quota.units()).transpose();
    let mode =
        options.auto_compaction_mode.map(|it| if it == CompactionMode::Revision { "revision" } else { "periodic" });
    let named = [
        (QUOTA, quota.map_err(|why| format!("options.quotaBackendBytes: {why}"))?.map(|it| it.to_string())),
        ("auto-compaction-mode", mode.map(String::from)),
        ("auto-compaction-retention", options.auto_compaction_retention.clone()),
        ("snapshot-count", options.snapshot_count.map(|count| count.to_string())),
    ];
    flags.extend(named.into_iter().filter_map(|(name, value)| Some((name.into(), value?))));
    Ok(flags)
}

pub fn render(asked: &Pairs, volume_bytes: Option<u64>, version: Version) -> Vec<String> {
    let defaults = [("auto-compaction-mode", "periodic".into()), ("auto-compaction-retention", "5m".into())];
    let defaults = defaults.into_iter().chain(volume_bytes.map(|it| (QUOTA, quota_for(it).to_string())));
    let flags: Pairs = defaults.map(|(name, value)| (name.into(), value)).chain(asked.clone()).collect();
    let (mut arguments, mut gates) = (Vec::new(), Vec::new());
    for (name, value) in flags {
        match gate(&name).or(name.strip_prefix("gate:")) {
            _ if version.minor == 5 && was_experimental(&name) => {
                arguments.push(format!("--experimental-{name}={value}"))
            }
            Some(gate) => gates.push(format!("{gate}={value}")),
            None => arguments.push(format!("--{name}={value}")),
        }
    }
    arguments.extend((!gates.is_empty()).then(|| format!("--feature-gates={}", gates.join(","))));
    arguments
}

/// Leaves room for the write-ahead log and for the second copy that defragmenting makes. 8 GiB is etcd's own advice.
pub fn quota_for(volume: u64) -> u64 {
    (volume.saturating_sub(384 * MIB) / 2).max(volume / 4).min(8192 * MIB)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn flags(version: &str, extra: &[&str]) -> String {
        let spec = serde_json::from_value(json!({"version": version, "extraArgs": extra})).unwrap();
        render(&asked_for(&spec).unwrap(), None, version.parse().unwrap())[2..].join(" ")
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
    fn a_quota_is_passed_as_plain_bytes() {
        for (quota, bytes) in [(json!("2G"), "2000000000"), (json!("1.5Gi"), "1610612736"), (json!(4096), "4096")] {
            let spec =
                serde_json::from_value(json!({"version": "3.6.17", "options": {"quotaBackendBytes": quota}})).unwrap();
            assert_eq!(asked_for(&spec).unwrap()[QUOTA], bytes);
        }
    }

    #[test]
    fn the_default_quota_follows_the_volume() {
        assert_eq!([256, 1024, 8192, 102_400].map(|size| quota_for(size * MIB) / MIB), [64, 320, 3904, 8192]);
    }
}
