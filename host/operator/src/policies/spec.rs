//! An EtcdPolicy's spec, checked and with its defaults filled in.

use super::scope::Scope;
use kube::api::DynamicObject;
use quorate_api::Quantity;
use quorate_api::policy::{self, EtcdPolicySpec};
use quorate_sandbox::Limits;

const MIB: u64 = 1 << 20;

#[derive(Clone)]
pub struct Spec {
    pub module: policy::Module,
    pub settings: serde_json::Value,
    pub limits: Limits,
    pub scope: Scope,
}

impl Spec {
    pub fn parse(object: &DynamicObject) -> Result<Self, String> {
        let written = &object.data["spec"];
        let spec: EtcdPolicySpec = serde_path_to_error::deserialize(written).map_err(|error| error.to_string())?;
        let scope = Scope::read(written)?;
        if let Some(flaw) = scope.selector_flaw {
            return Err(flaw);
        }
        Ok(Self { limits: limits(&spec.limits)?, module: spec.module, settings: spec.settings.into(), scope })
    }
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
