//! A member's Pod.

use super::go_limits::{self, Beside};
use super::pod_parts::{self, DATA_MOUNT, DATA_VOLUME};
use super::{PEERS_SUFFIX, STATE_KEY, metadata, placement, security};
use crate::overrides::Overrides;
use crate::template::PodTemplate;
use crate::{CONTAINER, flags};
use k8s_openapi::api::core::v1::{
    ConfigMapKeySelector, Container, ContainerPort, EmptyDirVolumeSource, EnvVar, EnvVarSource, HTTPGetAction,
    Lifecycle, LifecycleHandler, Pod, PodSpec, Probe, SleepAction, Volume, VolumeMount,
};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use quorate_core::model::{CLIENT_PORT, METRICS_PORT, Names, PEER_PORT, PodOrder, service_of};

pub const ETCD_PROGRAM: &str = "/usr/local/bin/etcd";
pub const LIVENESS_PATH: &str = "/livez";
pub const READINESS_PATH: &str = "/readyz";
/// For how long etcd may be silent as it starts. It opens no metrics port until it has loaded its database.
pub const SECONDS_TO_LOAD: i32 = 1800;
/// And afterwards, which sits out a long defragmentation.
pub const SECONDS_OF_SILENCE: i32 = 120;
const LIVENESS_PERIOD: i32 = 10;

/// Fails if `spec.podTemplate` cannot be used, or if the ledger's template has been tampered with.
pub fn pod(names: &Names, order: &PodOrder) -> serde_json::Result<Pod> {
    let template = PodTemplate::of(&order.template)?;
    let metadata = metadata::named(&order.member, &order.metadata());
    let overrides = template.overrides()?;
    let mut spec = spec(names, order, &template);
    // The user's timings could shorten the delay, but not a startup probe's patience.
    let has_own_timings = overrides.as_ref().is_some_and(Overrides::times_liveness);
    if order.template.defaults.delays_liveness && !has_own_timings {
        spec.containers.iter_mut().for_each(delay_liveness);
    }
    let mut pod = Pod { metadata, spec: Some(spec), status: None };
    if let Some(overrides) = overrides {
        overrides.merge_into_member(names, &mut pod).map_err(serde::de::Error::custom)?;
    }
    Ok(pod)
}

fn spec(names: &Names, order: &PodOrder, template: &PodTemplate) -> PodSpec {
    let mut volumes = vec![data_volume(order, template)];
    let mut mounts = vec![pod_parts::mount(DATA_VOLUME, DATA_MOUNT)];
    let files = security::files(&template.security, names, &order.data);
    volumes.extend(files.volumes);
    mounts.extend(files.mounts);

    PodSpec {
        hostname: Some(order.member.clone()),
        subdomain: Some(service_of(&order.host).into()),
        containers: vec![container(names, order, template, mounts)],
        volumes: Some(volumes),
        affinity: Some(placement::affinity(order, template)),
        topology_spread_constraints: Some(placement::spread(order, template)),
        ..pod_parts::base_spec(template, order.template.defaults)
    }
}

fn data_volume(order: &PodOrder, template: &PodTemplate) -> Volume {
    let Some(size) = template.memory_bytes else { return pod_parts::claim_volume(DATA_VOLUME, &order.data.claim) };
    let memory = EmptyDirVolumeSource { medium: Some("Memory".into()), size_limit: Some(pod_parts::bytes(size)) };
    Volume { name: DATA_VOLUME.into(), empty_dir: Some(memory), ..Default::default() }
}

fn container(names: &Names, order: &PodOrder, template: &PodTemplate, mounts: Vec<VolumeMount>) -> Container {
    // Lets the client Service drop the member before it stops answering.
    let linger = LifecycleHandler { sleep: Some(SleepAction { seconds: 2 }), ..Default::default() };
    Container {
        name: CONTAINER.into(),
        image: Some(template.image(order.template.version)),
        command: Some(vec![ETCD_PROGRAM.into()]),
        args: Some(arguments(order, template)),
        env: Some(environment(names, order, template)),
        ports: Some(vec![port("client", CLIENT_PORT), port("peer", PEER_PORT), port("metrics", METRICS_PORT)]),
        resources: Some(pod_parts::etcd_resources(template)),
        volume_mounts: Some(mounts),
        // Liveness ignores quorum and alarms, which no restart can cure.
        startup_probe: Some(Probe {
            period_seconds: Some(1),
            failure_threshold: Some(SECONDS_TO_LOAD),
            ..probe(LIVENESS_PATH)
        }),
        liveness_probe: Some(Probe {
            period_seconds: Some(LIVENESS_PERIOD),
            failure_threshold: Some(SECONDS_OF_SILENCE / LIVENESS_PERIOD),
            ..probe(LIVENESS_PATH)
        }),
        readiness_probe: Some(Probe { period_seconds: Some(1), failure_threshold: Some(4), ..probe(READINESS_PATH) }),
        lifecycle: Some(Lifecycle { pre_stop: Some(linger), ..Default::default() }),
        // The end of the log is how the operator tells a blank or corrupt volume from any other crash.
        termination_message_policy: Some("FallbackToLogsOnError".into()),
        security_context: Some(pod_parts::container_security()),
        ..Default::default()
    }
}

/// Gives etcd as long to load as the startup probe did, and lets it be ready without waiting for that probe.
fn delay_liveness(etcd: &mut Container) {
    etcd.startup_probe = None;
    etcd.liveness_probe.get_or_insert_default().initial_delay_seconds = Some(SECONDS_TO_LOAD);
}

fn arguments(order: &PodOrder, template: &PodTemplate) -> Vec<String> {
    let mut arguments = vec![
        format!("--name={}", order.member),
        format!("--data-dir={}", pod_parts::data_dir(&order.data)),
        format!("--initial-cluster-token={}", order.stamp.incarnation),
        format!("--listen-metrics-urls=http://0.0.0.0:{METRICS_PORT}"),
    ];
    let version = order.template.version;
    arguments.extend(security::arguments(&template.security, &order.host, version));
    arguments.extend(flags::render(&template.flags, template.volume_bytes, order.template.log_entries, version));
    arguments
}

fn environment(names: &Names, order: &PodOrder, template: &PodTemplate) -> Vec<EnvVar> {
    // Arguments are fixed for a Pod's life. These must change while it lives, and are read again at each start.
    let mut variables = vec![
        from_config_map(names, STATE_KEY, STATE_KEY),
        from_config_map(names, "ETCD_INITIAL_CLUSTER", &format!("{}{PEERS_SUFFIX}", order.member)),
    ];
    if order.template.defaults.go_limits {
        let beside = template.memory_bytes.map_or(Beside::MappedDatabase(template.quota()), Beside::Volume);
        variables.extend(go_limits::variables(&pod_parts::etcd_resources(template), beside));
    }
    variables
}

fn from_config_map(names: &Names, variable: &str, key: &str) -> EnvVar {
    let selector = ConfigMapKeySelector { name: names.config_map(), key: key.into(), optional: None };
    let source = EnvVarSource { config_map_key_ref: Some(selector), ..Default::default() };
    EnvVar { name: variable.into(), value: None, value_from: Some(source) }
}

fn port(name: &str, number: u16) -> ContainerPort {
    ContainerPort { name: Some(name.into()), container_port: number.into(), ..Default::default() }
}

fn probe(path: &str) -> Probe {
    let get =
        HTTPGetAction { path: Some(path.into()), port: IntOrString::Int(METRICS_PORT.into()), ..Default::default() };
    Probe { http_get: Some(get), timeout_seconds: Some(3), ..Default::default() }
}
