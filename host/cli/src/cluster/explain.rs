//! `quorate explain`.

use super::{Access, shown, summary, waits};
use crate::output::{Output, Verdict, table, time};
use anyhow::Result;
use quorate_api::cluster_status::ServingPolicy;
use quorate_core::record::{Effect, Record};
use serde_json::json;

/// Says what was last decided for a cluster, by which policy and why, and what the operator is waiting for.
#[derive(clap::Args)]
pub struct Explain {
    cluster: String,
    /// How many of the latest steps to show.
    #[arg(long, value_name = "COUNT", default_value_t = 10)]
    last: usize,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    output: Output,
}

impl Explain {
    pub async fn run(self) -> Result<Verdict> {
        let cluster = self.access.cluster(&self.cluster).await?;
        let status = &cluster.status;
        let records = cluster.records().await?;
        let is_step = |record: &&Record| matches!(record.outcome, Effect::Done | Effect::Failed | Effect::Held);
        let mut steps: Vec<_> = records.iter().rev().filter(is_step).take(self.last).collect();
        steps.reverse();
        let latest = |policy: &ServingPolicy| {
            let was_served_by_policy = |record: &&Record| {
                let same_policy = record.hook.as_str() == policy.hook && record.policy.name == policy.name;
                same_policy && record.outcome != Effect::Shadow
            };
            records.iter().rev().find(was_served_by_policy)
        };
        let policies: Vec<_> =
            status.policies.iter().map(|policy| json!({"policy": policy, "latest": latest(policy)})).collect();
        let json = json!({
            "namespace": cluster.namespace,
            "name": cluster.name,
            "conditions": status.conditions,
            "waitingFor": status.waiting_for,
            "steps": steps,
            "policies": policies,
        });
        let text = || {
            let answers = status.policies.iter().map(|policy| {
                let answer = policy.problem.clone().or(latest(policy).map(Record::answer));
                let cells =
                    [format!("  {}", policy.hook), policy.name.clone(), answer.unwrap_or("(not asked yet)".into())];
                cells.iter().map(|cell| shown(cell)).collect()
            });
            let steps: String = steps.iter().map(|record| format!("  {}\n", line(record))).collect();
            let steps = if steps.is_empty() { "  none since the operator started\n" } else { &steps };
            format!(
                "{}\nLatest steps:\n{steps}\nWhat each hook's policy last said:\n{}\n{}",
                summary(&cluster.name, status),
                table(answers),
                waits(status)
            )
        };
        self.output.emit(&json, text).map(|()| Verdict::Yes)
    }
}

pub fn line(record: &Record) -> String {
    let ending = match (&record.refusal, &record.error, record.outcome) {
        (Some(refusal), ..) => format!(" [{refusal}]"),
        (_, Some(error), _) => format!(" [failed: {error}]"),
        (.., Effect::Overtaken | Effect::Shadow) => format!(" [{}]", record.outcome),
        _ => String::new(),
    };
    shown(&format!("{}  {} policy {}: {}{ending}", time(record.time), record.hook, record.policy.name, record.answer()))
}
