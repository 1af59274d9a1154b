//! A module, a hook and settings, as the planner calls them.

use crate::engine::Limits;
use crate::interface::Exports;
use crate::module::{LoadError, Module, shown};
use crate::run::Failure;
use quorate_core::model::{Hook, Input, WantedFacts};
use quorate_core::policy::{Answer, Identity, Policy};
use std::sync::Arc;

/// Each may cost the host a list of clusters.
const MOST_WANTED_FACTS: usize = 32;

pub struct WasmPolicy {
    identity: Arc<Identity>,
    settings: String,
    wanted_facts: Vec<WantedFacts>,
    limits: Limits,
    exports: Exports,
    module: Module,
}

impl Module {
    /// Makes a policy of this module, once it has accepted the settings.
    pub fn policy(
        &self,
        hook: Hook,
        name: &str,
        settings: serde_json::Value,
        limits: Limits,
    ) -> Result<WasmPolicy, LoadError> {
        let Some(release) = self.releases.get(&hook) else {
            let has: Vec<_> = self.hooks.iter().map(|hook| hook.as_str()).collect();
            return Err(LoadError::WrongHook { wanted: hook, has: has.join(" and ") });
        };
        let exports = Exports::find(self.prepared.component(), release, hook)?;
        let text = settings.to_string();
        let run = self.sandbox.run(limits, |store| {
            let instance = self.prepared.instantiate(&mut *store)?;
            exports.configure(store, instance, &text)
        });
        let wanted = run
            .result
            .map_err(|failure| LoadError::Failed(one_line(&failure)))?
            .map_err(|why| LoadError::Settings(shown(&why)))?;
        if wanted.len() > MOST_WANTED_FACTS {
            let why = format!("they want {} kinds of fact, and the limit is {MOST_WANTED_FACTS}", wanted.len());
            return Err(LoadError::Settings(why));
        }
        let wanted_facts: Result<_, String> = wanted.iter().map(|text| text.parse()).collect();
        let wanted_facts = wanted_facts.map_err(|why| LoadError::UnknownFacts(shown(&why)))?;
        let identity = Arc::new(Identity { name: name.into(), digest: self.digest.clone(), settings });
        Ok(WasmPolicy { identity, settings: text, wanted_facts, limits, exports, module: self.clone() })
    }
}

impl Policy for WasmPolicy {
    fn identity(&self) -> &Arc<Identity> {
        &self.identity
    }

    fn wanted_facts(&self) -> &[WantedFacts] {
        &self.wanted_facts
    }

    fn decide(&self, input: &Input) -> Answer {
        let run = self.module.sandbox.run(self.limits, |store| {
            let instance = self.module.prepared.instantiate(&mut *store)?;
            self.exports.decide(store, instance, input, &self.settings)
        });
        let (decision, log) = match run.result {
            Ok(reply) => reply.into_decision_and_log(),
            Err(failure) => (Err(failure), run.log),
        };
        Answer { decision: decision.map_err(|failure| one_line(&failure)), fuel: run.fuel, memory: run.memory, log }
    }
}

fn one_line(failure: &Failure) -> String {
    shown(&failure.to_string().replacen(":\n", ": ", 1))
}
