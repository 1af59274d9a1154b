//! The policies that ship in the binary. They are ordinary modules, and run in the same sandbox as any other.

use crate::{Limits, LoadError, Sandbox};
use quorate_core::model::Hook;
use quorate_core::policy::{Lineup, Policy};
use std::{collections::BTreeMap, sync::Arc};

/// One built-in policy for each chooser, with default settings. The built-in gate serves only where it is asked for.
#[derive(Clone)]
pub struct Builtins(BTreeMap<Hook, Arc<dyn Policy>>);

impl Builtins {
    pub const NAME: &str = "builtin";

    pub fn load(sandbox: &Sandbox) -> Result<Self, LoadError> {
        let load = |&hook| {
            let module = sandbox.compile(Self::bytes(hook), Limits::default())?;
            let policy = module.policy(hook, Self::NAME, serde_json::json!({}), Limits::default())?;
            Ok((hook, Arc::new(policy) as Arc<dyn Policy>))
        };
        Hook::CHOOSERS.iter().map(load).collect::<Result<_, _>>().map(Self)
    }

    pub fn bytes(hook: Hook) -> &'static [u8] {
        match hook {
            Hook::Adoption => include_bytes!("../../../policies/compiled/adoption.wasm"),
            Hook::Discovery => include_bytes!("../../../policies/compiled/discovery.wasm"),
            Hook::Disowning => include_bytes!("../../../policies/compiled/disowning.wasm"),
            Hook::Gate => include_bytes!("../../../policies/compiled/gate.wasm"),
            Hook::Maintenance => include_bytes!("../../../policies/compiled/maintenance.wasm"),
            Hook::Membership => include_bytes!("../../../policies/compiled/membership.wasm"),
            Hook::Rollout => include_bytes!("../../../policies/compiled/rollout.wasm"),
        }
    }

    pub fn lineup(&self) -> Lineup {
        self.0.iter().map(|(hook, policy)| (*hook, vec![policy.clone()])).collect()
    }

    /// Puts a policy in the built-in one's place.
    ///
    /// Falling back is opt-in, since a custom policy may encode a freeze. Discovery only reads, so it always does.
    pub fn substitute(&self, lineup: &mut Lineup, hook: Hook, policy: Arc<dyn Policy>, fall_back: bool) {
        let falls_back = fall_back || hook == Hook::Discovery;
        let fallback = if falls_back { self.0.get(&hook).cloned() } else { None };
        lineup.insert(hook, [policy].into_iter().chain(fallback).collect());
    }
}
