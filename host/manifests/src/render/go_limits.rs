//! Telling Go's runtime of its container's limits. It would otherwise collect garbage too late to stay within the memory,
//! and run a thread for each of the node's cores, only to be throttled past etcd's heartbeats.

use k8s_openapi::api::core::v1::{EnvVar, ResourceRequirements};
use quorate_api::Quantity;

const MEBIBYTE: u64 = 1 << 20;

/// What a container keeps in memory besides Go's heap.
#[derive(Clone, Copy)]
pub enum Beside {
    /// A database of up to so many bytes, which is mapped from a disk. The kernel can drop those pages and read them again.
    MappedDatabase(u64),
    /// A volume of so many bytes in memory.
    Volume(u64),
}

/// One variable for each limit that is set.
pub fn variables(resources: &ResourceRequirements, beside: Beside) -> Vec<EnvVar> {
    let limit = |name: &str| {
        let amount = resources.limits.as_ref()?.get(name)?;
        Quantity::from(amount.0.as_str()).units().ok().filter(|units| *units > 0)
    };
    let variable = |name: &str, value: String| EnvVar { name: name.into(), value: Some(value), value_from: None };
    let mut variables = Vec::new();
    if let Some(cores) = limit("cpu") {
        variables.push(variable("GOMAXPROCS", cores.to_string()));
    }
    if let Some(bytes) = limit("memory") {
        variables.push(variable("GOMEMLIMIT", format!("{}MiB", heap_bytes(bytes, beside).div_ceil(MEBIBYTE))));
    }
    variables
}

/// The headroom has a ceiling, since a heap that is over its limit spends up to half of the CPU on collecting.
fn heap_bytes(limit: u64, beside: Beside) -> u64 {
    let headroom = match beside {
        Beside::MappedDatabase(bytes) => bytes.clamp(limit / 10, limit / 4),
        Beside::Volume(bytes) => bytes.clamp(limit / 10, limit / 2),
    };
    limit - headroom
}
