//! `quorate explain`.

use super::summary::{summary, waits};
use super::{Access, shown};
use crate::output::{Output, Verdict, answer, table, time};
use anyhow::Result;
use quorate_api::cluster_status::ServingPolicy;
use quorate_core::model::Hook;
use quorate_core::record::{Effect, Record};
use serde_json::json;

/// Says what was last decided for a cluster, by which policy and why, and what holds it or what it waits for.
#[derive(clap::Args)]
pub struct Explain {
    /// The name of the EtcdCluster.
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
        let mut steps: Vec<_> = records.iter().rev().filter(|record| is_step(record)).take(self.last).collect();
        steps.reverse();
        let latest = |policy: &ServingPolicy| {
            let was_served_by_policy = |record: &&Record| {
                let same_policy = record.hook.as_str() == policy.hook && record.policy.name == policy.name;
                same_policy && record.outcome != Effect::Shadow && !record.input.is_hypothetical()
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
            "holds": status.holds,
            "pendingEdit": status.pending_edit,
            "steps": steps,
            "policies": policies,
        });
        let text = || {
            let answers = status.policies.iter().map(|policy| answer_row(policy, latest(policy)));
            format!(
                "{}\nLatest steps:\n{}\nWhat each hook's policy last said:\n{}\n{}",
                summary(&cluster.name, status),
                steps_text(&steps),
                table(answers),
                waits(status, cluster.current)
            )
        };
        self.output.emit(&json, text).map(|()| Verdict::Yes)
    }
}

fn steps_text(steps: &[&Record]) -> String {
    if steps.is_empty() {
        return "  none since the operator started\n".into();
    }
    steps.iter().map(|record| format!("  {}\n", line(record))).collect()
}

fn answer_row(policy: &ServingPolicy, latest: Option<&Record>) -> Vec<String> {
    let said = policy.problem.clone().or(latest.map(answer)).unwrap_or("(not asked yet)".into());
    vec![format!("  {}", shown(&policy.hook)), shown(&policy.name), shown(&said)]
}

/// Whether a step was taken or tried, or a policy's failure kept one from being chosen.
fn is_step(record: &Record) -> bool {
    let is_gates_answer = record.hook == Hook::Gate && record.decision.is_some();
    let had_an_effect = matches!(record.outcome, Effect::Done | Effect::Failed | Effect::Held);
    had_an_effect && !is_gates_answer && !record.input.is_hypothetical()
}

pub fn line(record: &Record) -> String {
    let ending = match (&record.refusal, &record.error, record.outcome) {
        (Some(refusal), ..) => format!(" [{refusal}]"),
        (_, Some(error), _) => format!(" [failed: {error}]"),
        (.., Effect::Overtaken | Effect::Shadow) => format!(" [{}]", record.outcome),
        _ => String::new(),
    };
    shown(&format!("{}  {} policy {}: {}{ending}", time(record.time), record.hook, record.policy.name, answer(record)))
}
