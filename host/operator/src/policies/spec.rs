//! An EtcdPolicy's spec, checked and with its defaults filled in.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use kube::api::DynamicObject;
use kube::core::Selector;
use quorate_api::Quantity;
use quorate_api::policy::{self, EtcdPolicySpec, Mode, OnFailure};
use quorate_core::model::Hook;
use quorate_sandbox::Limits;

const MIB: u64 = 1 << 20;

#[derive(Clone)]
pub struct Spec {
    pub module: policy::Module,
    pub settings: serde_json::Value,
    pub limits: Limits,
    pub mode: Mode,
    pub scope: Scope,
}

/// Which hook of which clusters a policy serves, and on what terms.
#[derive(Clone)]
pub struct Scope {
    pub hook: Hook,
    pub clusters: Selector,
    pub namespaces: Selector,
    pub priority: i32,
    /// The built-in policy is asked when this one fails or is refused.
    pub fall_back: bool,
}

impl Spec {
    pub fn parse(object: &DynamicObject) -> Result<Self, String> {
        let spec: EtcdPolicySpec =
            serde_path_to_error::deserialize(&object.data["spec"]).map_err(|error| error.to_string())?;
        let limits = limits(&spec.limits)?;
        let scope = Scope {
            hook: spec.hook.parse()?,
            clusters: selector("clusterSelector", spec.cluster_selector)?,
            namespaces: selector("namespaceSelector", spec.namespace_selector)?,
            priority: spec.priority,
            fall_back: spec.on_failure == OnFailure::FallBack,
        };
        Ok(Self { module: spec.module, settings: spec.settings.into(), limits, mode: spec.mode, scope })
    }
}

/// No selector selects everything.
fn selector(field: &str, selector: Option<LabelSelector>) -> Result<Selector, String> {
    Selector::try_from(selector.unwrap_or_default()).map_err(|why| format!("{field}: {why}"))
}

fn limits(asked: &policy::Limits) -> Result<Limits, String> {
    let mut limits = Limits::default();
    if let Some(fuel) = asked.fuel {
        limits.fuel = fuel.unsigned_abs().min(Limits::MOST.fuel);
    }
    if let Some(memory) = &asked.memory {
        limits.memory = bytes("memory", memory, Limits::MOST.memory)?;
    }
    if let Some(module_size) = &asked.module_size {
        limits.module_bytes = bytes("moduleSize", module_size, Limits::MOST.module_bytes)?;
    }
    Ok(limits)
}

fn bytes(field: &str, asked: &Quantity, most: u64) -> Result<u64, String> {
    match asked.units() {
        Ok(bytes) if bytes <= most => Ok(bytes),
        Ok(_) | Err(_) => Err(format!("limits.{field} must be a size of at most {}Mi", most / MIB)),
    }
}
