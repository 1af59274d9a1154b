//! Surveying a running cluster that something else made, to adopt it in place. A survey changes nothing.
//!
//! The planner does the adopting, from the ledger that a survey gives.

mod inventory;
mod process;
mod settings;

use crate::context::Context;
use crate::credentials::Keeper;
use crate::kubernetes::{describe, foreign, timely};
use crate::observe::{Dialer, Route, spec};
use crate::render::Security;
use anyhow::{Context as _, Result, anyhow, bail, ensure};
use inventory::Inventory;
use kube::ResourceExt;
use process::Process;
use quorate_api::cluster::{AdoptionSource, EtcdClusterSpec};
use quorate_core::ledger::{FORMAT, Ledger, Origin, Remnant, Seat, Source};
use quorate_core::names::{Names, host_of};
use quorate_core::observation::Observation;
use quorate_core::snapshot::{EtcdId, Role};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// What `quorate adopt` asks the operator.
#[derive(Serialize, Deserialize)]
pub struct Question {
    pub source: AdoptionSource,
    /// Fields of the spec to set otherwise than the survey would.
    pub changes: Value,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Findings {
    /// The EtcdCluster that keeps the source as it is.
    pub manifest: Value,
    pub taken_over: Vec<String>,
    pub deleted: Vec<String>,
    pub not_carried_over: Vec<String>,
}

struct Survey {
    findings: Findings,
    /// The spec that the members run now.
    spec: EtcdClusterSpec,
    cluster_id: EtcdId,
    seats: Vec<Seat>,
    next: u32,
    source: Source,
}

pub(crate) async fn answer(context: &Context, namespace: &str, question: Question) -> Result<Findings> {
    let names = Names::new(namespace, &question.source.name);
    let mut findings = survey(context, &names, &question.source, &question.changes).await?.findings;
    json_patch::merge(&mut findings.manifest["spec"], &question.changes);
    let labels = Deserialize::deserialize(&findings.manifest["metadata"]["labels"]).unwrap_or_default();
    ensure!(
        context.options.watches(namespace, &labels),
        "this operator's --watch-namespace or --cluster-selector leaves it out"
    );
    Ok(findings)
}

/// The ledger of the cluster as it runs. Where the user's spec differs, that is then an edit like any other.
pub(crate) async fn first_ledger(
    context: &Context,
    seen: &Observation,
    spec: &EtcdClusterSpec,
    security: Security,
) -> Result<Ledger> {
    let (names, source) = (&seen.cluster.names, spec.adopts().context("the spec names no source")?);
    ensure!(source.name == names.cluster, "the EtcdCluster must have its source's name, {}", source.name);
    let survey = survey(context, names, source, &json!({"tls": spec.tls, "auth": spec.auth})).await?;
    let (goal, template) = spec::wanted(&survey.spec, security).map_err(|why| anyhow!(why))?;
    let revision = goal.revision.clone();
    Ok(Ledger {
        format: FORMAT,
        cluster: names.to_string(),
        incarnation: seen.chance.clone(),
        formed: true,
        cluster_id: Some(survey.cluster_id),
        next: survey.next,
        seats: survey
            .seats
            .into_iter()
            .map(|seat| Seat { revision: revision.clone(), trusted: Some(revision.clone()), ..seat })
            .collect(),
        templates: [(revision, template)].into(),
        goal,
        source: Some(survey.source),
        progressed: seen.now,
        ..Ledger::default()
    })
}

async fn survey(context: &Context, names: &Names, source: &AdoptionSource, changes: &Value) -> Result<Survey> {
    let inventory = Inventory::take(&context.client, &names.namespace, source).await?;
    let processes: Vec<_> =
        inventory.pods.iter().map(|pod| Process::read(pod, &inventory.config_maps)).collect::<Result<_>>()?;
    let mut notes = Vec::new();
    let mut described = settings::describe(&inventory, &processes, &mut notes)?;
    let spec = with_credentials(&mut described, changes)?;
    let (cluster_id, seats) = inspect(context, names, &spec, &processes, &mut notes).await?;
    described["version"] = json!(seats.iter().filter_map(|seat| seat.version).min());
    described["bootstrap"] = json!({"adopt": source});
    let hosts = || seats.iter().filter_map(|seat| Some(seat.origin.as_ref()?.host.split_once('.')?.1));
    let domain = hosts().next().unwrap_or_default().to_owned();
    ensure!(hosts().all(|it| it == domain), "its members' names are not all under {domain}");
    let next = inventory.next_number(names);
    let (source, taken_over) = inventory.claim(names, &domain, &processes)?;
    let not_carried_over = notes.into_iter().collect::<std::collections::BTreeSet<_>>().into_iter().collect();
    let deleted = source.remnants.iter().map(|it| format!("{} {} ({})", it.kind, it.name, it.api_version)).collect();
    let metadata = json!({"name": names.cluster, "namespace": names.namespace, "labels": inventory.labels()});
    let manifest = json!({"apiVersion": crate::render::API_VERSION, "kind": "EtcdCluster", "metadata": metadata, "spec": described});
    Ok(Survey {
        spec: serde_json::from_value(described)?,
        findings: Findings { manifest, taken_over, deleted, not_carried_over },
        cluster_id,
        seats,
        next,
        source,
    })
}

/// A user may name other Secrets than the survey finds, but not change how the members listen.
fn with_credentials(described: &mut Value, changes: &Value) -> Result<EtcdClusterSpec> {
    let running = Security::asked_for(&EtcdClusterSpec::deserialize(&*described)?);
    for (field, change) in ["tls", "auth"].into_iter().filter_map(|field| Some((field, changes.get(field)?))) {
        json_patch::merge(described, &json!({field: change}));
    }
    let spec: EtcdClusterSpec = serde_path_to_error::deserialize(&*described)?;
    ensure!(
        Security::asked_for(&spec) == running,
        "spec.tls and spec.auth.jwt must first be as the source runs: change them afterwards"
    );
    Ok(spec)
}

/// Asks etcd itself. Every member must be a healthy voter, in one of these Pods.
async fn inspect(
    context: &Context,
    names: &Names,
    spec: &EtcdClusterSpec,
    processes: &[Process<'_>],
    notes: &mut Vec<String>,
) -> Result<(EtcdId, Vec<Seat>)> {
    let keeper = Keeper::borrow(context, names, spec, Vec::new()).await.map_err(|why| anyhow!(why))?;
    let mut routes = BTreeMap::new();
    for Process { pod, .. } in processes {
        let host = format!(
            "{}.{}.{}.svc",
            pod.name_any(),
            pod.spec.as_ref().and_then(|it| it.subdomain.as_deref()).unwrap_or_default(),
            names.namespace
        );
        let tls = keeper.installed.tls(names, &host, &context.options.cluster_domain);
        ensure!(
            tls.is_some() == Security::asked_for(spec).client_tls,
            "its server certificate is not valid for {host}"
        );
        routes.insert(
            pod.name_any(),
            Route::to(pod, tls).with_context(|| format!("the Pod {} is not running", pod.name_any()))?,
        );
    }
    let mut dialer = Dialer::default();
    let mut probes = dialer.probe(routes, &keeper.passwords()).await;
    let voters: Vec<_> =
        probes.iter().filter(|(_, it)| it.as_ref().is_ok_and(|it| it.read)).map(|(name, _)| name.clone()).collect();
    let Some(membership) = dialer.membership(&voters).await else {
        let cause = probes.values().find_map(|probe| probe.as_ref().err()).map(|why| format!(" ({why})"));
        bail!("it has no quorum, or the operator cannot reach it{}", cause.unwrap_or_default());
    };
    if let Some(learner) = membership.peers.iter().find(|peer| peer.learner) {
        bail!("its member {} is a learner: promote or remove it", learner.id);
    }
    ensure!(
        membership.peers.len() == processes.len(),
        "etcd has {} members, and there are {} Pods",
        membership.peers.len(),
        processes.len()
    );
    let mut seats = Vec::new();
    for process in processes {
        let name = process.pod.name_any();
        let probe = probes.remove(&name).context("no answer")?.with_context(|| format!("{name} is not healthy"))?;
        ensure!(
            probe.read && probe.cluster_id == membership.cluster_id,
            "{name} is not a healthy member of this cluster"
        );
        ensure!(
            probe.version >= "3.5.11".parse().map_err(|why: String| anyhow!(why))?,
            "{name} runs etcd {}: upgrade to 3.5.11 or later first",
            probe.version
        );
        let urls = membership.peers.iter().find(|peer| peer.id == probe.id).map_or(&[][..], |peer| &peer.urls);
        let is_by_name = |host: &&str| urls.len() == 1 && host.starts_with(&format!("{name}."));
        let host = urls.first().and_then(|url| host_of(url)).filter(is_by_name);
        let host = host.with_context(|| {
            format!("{name} must have one peer URL, with its Pod's DNS name and port 2380, but has {}", urls.join(", "))
        })?;
        ensure!(keeper.admits_peer(host), "its peer certificate is not valid for {host}");
        if !keeper.admits_peer(&host.replacen(&name, "any", 1)) {
            notes.push(
                "the peer certificate has no wildcard, so no member can be added or replaced: move to tls.peer.managed"
                    .into(),
            );
        }
        let origin = Origin {
            host: host.into(),
            data: process.data()?,
            hooked_pod: process.pod.uid().filter(|_| process.leaves_on_stop()),
        };
        let created = process.pod.creation_timestamp().map_or(0, |time| crate::clock::seconds(time.0));
        seats.push(Seat {
            name,
            created,
            role: Role::Voter,
            id: Some(probe.id),
            started: true,
            version: Some(probe.version),
            origin: Some(origin),
            ..Seat::default()
        });
    }
    ensure!(
        seats.windows(2).all(|pair| pair[0].version == pair[1].version),
        "its members run different versions: finish that rollout first"
    );
    Ok((membership.cluster_id, seats))
}

/// Those of a source's remnants whose names exist now, with the UIDs that they have now.
pub(crate) async fn remnants(context: &Context, names: &Names, source: &Source) -> Result<Vec<Remnant>> {
    let mut found = Vec::new();
    for remnant in &source.remnants {
        let api = foreign(&context.client, &remnant.api_version, &remnant.kind, Some(&names.namespace));
        match timely(api.get_metadata(&remnant.name)).await {
            Ok(object) => found.push(Remnant { uid: object.uid().unwrap_or_default(), ..remnant.clone() }),
            Err(kube::Error::Api(status)) if status.code == 404 => {}
            Err(error) => bail!("look for {} {}: {}", remnant.kind, remnant.name, describe(&error)),
        }
    }
    Ok(found)
}
