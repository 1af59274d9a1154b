//! Parsing an EtcdCluster's spec, once, into what the planner works towards.

use super::credentials::seconds;
use super::object::timestamp;
use crate::template::PodTemplate;
use crate::{flags, location, overrides};
use quorate_api::Quantity;
use quorate_api::backup as api;
use quorate_api::cluster::{DeletionPolicy, EtcdClusterSpec, Resources};
use quorate_api::location::Location;
use quorate_api::security::Auth;
use quorate_core::model::{
    Consent, Incarnation, MoveLeader, Recovery, RecoverySource, ReplaceMembers, Requests, RestoreSource, Schedule,
    Spec, Storage, Target, Template, Version, Wanted,
};
use std::collections::BTreeMap;

pub fn spec(spec: &EtcdClusterSpec) -> Spec {
    let bootstrap = spec.bootstrap.as_ref();
    let restore = bootstrap.and_then(|bootstrap| bootstrap.restore.as_ref());
    Spec {
        wanted: checked(spec),
        credentials: Some(super::credentials(spec)),
        consent: consent(&spec.auth),
        mistakes: super::mistakes::all(spec),
        network: Some(super::network_spec::network(spec)),
        budget: super::network_spec::budget(spec),
        paused: spec.paused,
        delete_volumes: spec.deletion_policy == DeletionPolicy::Delete,
        room_for_spare: spec.disruptions.room_for_spare,
        rebalance: spec.placement.as_ref().is_some_and(|placement| placement.rebalance),
        disruptions_per_hour: spec.disruptions.per_hour.try_into().unwrap_or(0),
        progress_deadline: spec.progress_deadline_seconds.try_into().unwrap_or(0),
        reuse_volumes: bootstrap.and_then(|bootstrap| bootstrap.reuse_volumes.as_deref()).map(Incarnation::from),
        restore: restore.and_then(|restore| restore_source(&restore.source, restore.target.as_ref(), restore.optional)),
        takes_over: spec.adopts().is_some(),
        recovery: spec.recovery.as_ref().and_then(recovery),
        requests: Some(spec.requests.as_ref().map(requests).unwrap_or_default()),
        backup: spec.backup.as_ref().and_then(schedule),
        agent: spec.agent.as_ref().map(|agent| serde_json::json!(agent)),
    }
}

fn checked(spec: &EtcdClusterSpec) -> Result<Wanted, String> {
    flags::check(spec).and_then(|()| wanted(spec))
}

/// A namespace that is listed twice has what either entry gives it.
fn consent(auth: &Auth) -> Consent {
    let mut consent = Consent::new();
    for allowed in &auth.allowed_namespaces {
        let limit = consent.entry(allowed.name.clone()).or_insert(Some(Vec::new()));
        match (limit.as_mut(), &allowed.prefixes) {
            (Some(prefixes), Some(more)) => prefixes.extend(more.iter().cloned()),
            // An entry with no prefixes allows any key.
            (None, _) | (_, None) => *limit = None,
        }
    }
    consent
}

fn requests(asked: &quorate_api::requests::Requests) -> Requests {
    Requests {
        restart: asked.restart.as_ref().map(|request| timestamp(&request.at)),
        defragment: asked.defragment.as_ref().map(|request| timestamp(&request.at)),
        move_leader: asked.move_leader.clone().map(|request| MoveLeader { at: timestamp(&request.at), to: request.to }),
        replace: asked.replace.clone().map(|request| ReplaceMembers {
            at: timestamp(&request.at),
            members: request.members.into_iter().collect(),
        }),
    }
}

fn restore_source(source: &api::RestoreSource, target: Option<&api::Target>, optional: bool) -> Option<RestoreSource> {
    if let Some(snapshot) = &source.snapshot_ref {
        return Some(RestoreSource::Snapshot(snapshot.name.clone()));
    }
    if let Some(archive) = &source.archive {
        let api::Target { revision, time, incarnation } = target.cloned().unwrap_or_default();
        let target =
            Target { revision: revision.map(i64::unsigned_abs), time, incarnation: incarnation.map(Incarnation::from) };
        return Some(RestoreSource::Archive { archive: location::read(archive)?, target, optional });
    }
    let file = Location { s3: source.s3.clone(), pvc: source.pvc.clone(), ..Location::default() };
    location::read(&file).map(RestoreSource::File)
}

fn recovery(recovery: &api::Recovery) -> Option<Recovery> {
    let from = match &recovery.from_member {
        Some(member) => RecoverySource::Survivor(member.clone()),
        None => {
            RecoverySource::Backup(restore_source(recovery.from_snapshot.as_ref()?, recovery.target.as_ref(), false)?)
        }
    };
    Some(Recovery { approval: recovery.approval.clone(), from })
}

fn schedule(backup: &api::Backup) -> Option<Schedule> {
    Some(Schedule {
        cron: backup.schedule.clone(),
        destination: location::read(&backup.destination)?,
        retention: backup.retention.try_into().unwrap_or(1),
        // The schema admits only durations. Were another to get in, nothing would be pruned.
        retain_for: backup.retain_for.as_deref().map_or(0, |duration| seconds(duration).unwrap_or(u64::MAX)),
        continuous: backup.continuous.as_ref().map(|continuous| continuous.interval_seconds.unsigned_abs().into()),
        verify: backup.verify.as_ref().map(|verify| verify.schedule.clone()),
    })
}

/// What the members should become.
pub fn wanted(spec: &EtcdClusterSpec) -> Result<Wanted, String> {
    let storage = super::storage::storage(&spec.storage)?;
    let pod = pod_template(spec, &storage)?;
    let template = Template {
        version: spec.version.parse()?,
        peer_tls: false,
        quota: Some(pod.quota()),
        log_entries: None,
        defaults: Default::default(),
        pod: serde_json::json!(pod),
    };
    Ok(Wanted {
        replicas: spec.replicas.try_into().map_err(|_| "replicas cannot be negative")?,
        storage,
        labels: spec.additional_metadata.labels.clone(),
        annotations: spec.additional_metadata.annotations.clone(),
        template,
        security: super::security_asked_for(spec),
        via: templates_on_the_way(spec)?,
    })
}

/// A flag that one of them lacks matters only if that one is rolled out.
fn templates_on_the_way(spec: &EtcdClusterSpec) -> Result<BTreeMap<Version, Result<Template, String>>, String> {
    let mut templates = BTreeMap::new();
    for stop in &spec.intermediate_versions {
        let at_stop = EtcdClusterSpec {
            version: stop.version.clone(),
            image: stop.image.clone(),
            intermediate_versions: Vec::new(),
            ..spec.clone()
        };
        templates.insert(stop.version.parse()?, checked(&at_stop).map(|wanted| wanted.template));
    }
    Ok(templates)
}

fn pod_template(spec: &EtcdClusterSpec, storage: &Storage) -> Result<PodTemplate, String> {
    let quota_follows_volume = spec.options.quota_backend_bytes.is_none();
    let mut pod = PodTemplate {
        image: spec.image.clone(),
        image_pull_secrets: spec.image_pull_secrets.clone(),
        resources: spec.resources.clone(),
        flags: flags::asked_for(spec)?,
        volume_bytes: if quota_follows_volume { Some(storage.bytes) } else { None },
        memory_bytes: if storage.memory { Some(storage.bytes) } else { None },
        affinity: spec.affinity.clone(),
        topology_spread_constraints: spec.topology_spread_constraints.clone(),
        tolerations: spec.tolerations.clone(),
        node_selector: spec.node_selector.clone(),
        priority_class_name: spec.priority_class_name.clone(),
        user: spec.security_context.clone(),
        overrides: None,
        security: Default::default(),
    };
    overrides::take_up(spec, &mut pod)?;
    pod.resources = pod.resources.as_ref().map(canonical_resources).transpose()?;
    Ok(pod)
}

/// Equal amounts get one spelling, and so one hash.
fn canonical_resources(resources: &Resources) -> Result<Resources, String> {
    Ok(Resources { requests: canonical_amounts(&resources.requests)?, limits: canonical_amounts(&resources.limits)? })
}

fn canonical_amounts(amounts: &BTreeMap<String, Quantity>) -> Result<BTreeMap<String, Quantity>, String> {
    let mut canonical = BTreeMap::new();
    for (name, amount) in amounts {
        let millis = amount.millis().map_err(|why| format!("resources: {why}"))?;
        canonical.insert(name.clone(), Quantity::from_millis(millis));
    }
    Ok(canonical)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    fn hash(spec: Value) -> String {
        super::wanted(&serde_json::from_value(spec).unwrap()).unwrap().template.hash().into()
    }

    /// If this changes, upgrading the operator restarts every etcd that it runs.
    #[test]
    fn the_hash_of_a_spec_never_changes() {
        assert_eq!(hash(json!({"version": "3.6.17"})), "97ee89837e3d");
    }

    #[test]
    fn equivalent_spellings_have_one_hash() {
        let spec = |version, size, cpu| {
            let resources = json!({"requests": {"cpu": cpu}});
            json!({"version": version, "storage": {"size": size}, "resources": resources})
        };
        assert_eq!(hash(spec("3.6.17", "1Gi", json!(1))), hash(spec("v3.6.17", "1024Mi", json!("1000m"))));
    }
}
