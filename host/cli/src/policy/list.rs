//! `quorate policy list`.

use crate::cluster::failure::{describe, is_forbidden};
use crate::cluster::{Access, Cluster, shown};
use crate::output::{Output, Verdict, note, table};
use anyhow::{Result, bail};
use kube::api::{DynamicObject, ListParams};
use kube::{Client, ResourceExt};
use quorate_api::EtcdPolicy;
use quorate_api::policy::EtcdPolicyStatus;
use quorate_operator::kubernetes::{dynamic, timely};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::BTreeMap;

/// How many clusters a row of the text names.
const MOST_CLUSTERS_NAMED: usize = 3;
const SHORT_DIGEST_LENGTH: usize = "sha256:".len() + 12;

/// Lists the EtcdPolicies, and which module serves each hook of which cluster.
///
/// Someone who may not list EtcdPolicies gets only the second part. The text shortens digests and lists of clusters.
#[derive(clap::Args)]
pub struct List {
    /// Shows the clusters of every namespace. EtcdPolicies have no namespace, so all of those are shown in any case.
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    output: Output,
}

/// An EtcdPolicy, without its settings and its source.
#[derive(Serialize)]
struct Declared {
    name: String,
    hook: String,
    mode: String,
    /// The reason of its Serving condition.
    state: Option<String>,
    #[serde(flatten)]
    status: EtcdPolicyStatus,
}

/// One module under one name, and the clusters whose status says that it serves them.
#[derive(Serialize)]
struct Running {
    hook: String,
    policy: String,
    /// Empty if it has no module yet.
    digest: String,
    /// As namespace/name.
    clusters: Vec<String>,
    /// By cluster.
    problems: BTreeMap<String, String>,
}

impl List {
    pub async fn run(self) -> Result<Verdict> {
        let client = self.access.client().await?;
        let namespace = if self.all_namespaces { None } else { Some(client.default_namespace()) };
        let running = running(&Cluster::list(&client, namespace).await?);
        let declared = declared(&client).await?;
        let text = || {
            let policies = declared.as_deref().map(|declared| policies_text(declared) + "\n");
            policies.unwrap_or_default() + &running_text(&running, namespace)
        };
        self.output.emit(&json!({"policies": declared, "running": running}), text).map(|()| Verdict::Yes)
    }
}

/// None if the user may not list them.
async fn declared(client: &Client) -> Result<Option<Vec<Declared>>> {
    match timely(dynamic::<EtcdPolicy>(client, None).list(&ListParams::default())).await {
        Ok(objects) => Ok(Some(objects.iter().map(Declared::new).collect())),
        Err(error) if is_forbidden(&error) => {
            note("note: you may not list EtcdPolicies, so this shows only what your clusters' status says");
            Ok(None)
        }
        Err(error) => bail!("list the EtcdPolicies: {}", describe(&error)),
    }
}

fn running(clusters: &[Cluster]) -> Vec<Running> {
    let mut modules = BTreeMap::new();
    for cluster in clusters {
        let place = format!("{}/{}", cluster.namespace, cluster.name);
        for policy in &cluster.status.policies {
            let module = modules.entry((&policy.hook, &policy.name, &policy.digest)).or_insert_with(|| Running {
                hook: policy.hook.clone(),
                policy: policy.name.clone(),
                digest: policy.digest.clone(),
                clusters: Vec::new(),
                problems: BTreeMap::new(),
            });
            module.clusters.push(place.clone());
            if let Some(problem) = &policy.problem {
                module.problems.insert(place.clone(), problem.clone());
            }
        }
    }
    modules.into_values().collect()
}

impl Declared {
    fn new(object: &DynamicObject) -> Self {
        let spec = &object.data["spec"];
        let status = EtcdPolicyStatus::deserialize(&object.data["status"]).unwrap_or_default();
        let serving = status.conditions.iter().find(|condition| condition.type_ == "Serving");
        Self {
            name: object.name_any(),
            hook: spec["hook"].as_str().unwrap_or_default().into(),
            mode: spec["mode"].as_str().unwrap_or("Enforce").into(),
            state: serving.map(|condition| condition.reason.clone()),
            status,
        }
    }

    fn row(&self) -> Vec<String> {
        let digest = short(self.status.digest.as_deref().unwrap_or_default());
        let clusters = self.status.clusters.to_string();
        let state = self.state.as_deref().unwrap_or("-");
        [&self.name, &self.hook, &self.mode, &digest, &clusters, state].map(shown).into()
    }

    /// A sentence for each way in which it does less than its spec says.
    fn remarks(&self) -> Vec<String> {
        let Self { name, status, .. } = self;
        let mut remarks = Vec::new();
        if let Some(ready) = status.conditions.iter().find(|condition| condition.type_ == "Ready")
            && ready.status != "True"
        {
            remarks.push(format!("{name} is not Ready ({}): {}", ready.reason, ready.message));
        }
        if let Some(failing) = &status.failing {
            let place = some_of(std::slice::from_ref(&failing.example), failing.clusters);
            remarks.push(format!("{name} is failing on {place}: {}", failing.message));
        }
        for superseded in &status.superseded {
            let place = some_of(&superseded.examples, superseded.clusters);
            remarks.push(format!("{name} is superseded by {} on {place}", superseded.by));
        }
        remarks
    }
}

impl Running {
    fn row(&self) -> Vec<String> {
        let clusters = some_of(&self.clusters, self.clusters.len() as i64);
        [&self.hook, &self.policy, &short(&self.digest), &clusters].map(|cell| shown(cell)).into()
    }

    fn remark(&self) -> Option<String> {
        let (cluster, problem) = self.problems.first_key_value()?;
        let place = some_of(std::slice::from_ref(cluster), self.problems.len() as i64);
        Some(format!("The {} policy {} on {place}: {problem}", self.hook, self.policy))
    }
}

fn policies_text(policies: &[Declared]) -> String {
    if policies.is_empty() {
        return "There is no EtcdPolicy.\n".into();
    }
    let header = ["NAME", "HOOK", "MODE", "DIGEST", "CLUSTERS", "STATE"].map(String::from).into();
    let rows = [header].into_iter().chain(policies.iter().map(Declared::row));
    table(rows) + &paragraph(policies.iter().flat_map(Declared::remarks))
}

fn running_text(modules: &[Running], namespace: Option<&str>) -> String {
    let scope = namespace.map_or("any namespace".into(), |namespace| format!("{namespace} (-A shows all namespaces)"));
    if modules.is_empty() {
        return format!("No policy serves an EtcdCluster in {scope}.\n");
    }
    let header = ["HOOK", "POLICY", "DIGEST", "SERVES"].map(String::from).into();
    let rows = [header].into_iter().chain(modules.iter().map(Running::row));
    format!("What runs in {scope}:\n{}{}", table(rows), paragraph(modules.iter().filter_map(Running::remark)))
}

fn paragraph(remarks: impl Iterator<Item = String>) -> String {
    let lines: String = remarks.map(|remark| shown(&remark) + "\n").collect();
    if lines.is_empty() { lines } else { format!("\n{lines}") }
}

/// The first few of so many clusters.
fn some_of(names: &[String], total: i64) -> String {
    let named = &names[..names.len().min(MOST_CLUSTERS_NAMED)];
    match total.saturating_sub(named.len() as i64) {
        _ if named.is_empty() => format!("{total} clusters"),
        ..=0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

fn short(digest: &str) -> String {
    if digest.is_empty() { "-".into() } else { digest.chars().take(SHORT_DIGEST_LENGTH).collect() }
}
