//! Every released version of `quorate:policy`, behind one type. A new one is a module of bindings and a line here.

use crate::module::{LoadError, invalid};
use crate::reply::Reply;
use crate::run::Meter;
use crate::{v1_0, v1_1};
use quorate_core::model::{Hook, Input};
use wasmtime::Store;
use wasmtime::component::{Component, ComponentExportIndex, ComponentNamedList, Instance, Lift, Lower};

/// Oldest first.
pub const RELEASES: &[Release] = &[v1_0::RELEASE, v1_1::RELEASE];

pub struct Release {
    pub version: &'static str,
    /// Those whose interfaces it defines.
    pub hooks: &'static [Hook],
    pub has_wanted_facts: bool,
    /// Translates the input, makes the call, and translates the answer.
    pub decide: fn(Call, Hook, &Input, &str) -> wasmtime::Result<Reply>,
}

impl Release {
    pub fn interface(&self, hook: Hook) -> String {
        format!("quorate:policy/{hook}@{}", self.version)
    }
}

/// One hook's functions in a component.
pub struct Exports {
    release: &'static Release,
    hook: Hook,
    decide: ComponentExportIndex,
    validate: ComponentExportIndex,
    wanted_facts: Option<ComponentExportIndex>,
}

/// A function of an instance.
pub struct Call<'a> {
    store: &'a mut Store<Meter>,
    instance: Instance,
    function: &'a ComponentExportIndex,
}

impl Exports {
    pub fn find(component: &Component, release: &'static Release, hook: Hook) -> Result<Self, LoadError> {
        let interface = component.get_export_index(None, release.interface(hook));
        let function = |name| {
            component.get_export_index(interface.as_ref(), name).ok_or_else(|| invalid(format!("it lacks `{name}`")))
        };
        let wanted_facts = if release.has_wanted_facts { Some(function("wanted-facts")?) } else { None };
        Ok(Self { release, hook, decide: function("decide")?, validate: function("validate-settings")?, wanted_facts })
    }

    /// Gives the facts that the policy wants with these settings, or why it refuses them.
    pub fn configure(
        &self,
        store: &mut Store<Meter>,
        instance: Instance,
        settings: &str,
    ) -> wasmtime::Result<Result<Vec<String>, String>> {
        let verdict: Result<(), String> = Call { store, instance, function: &self.validate }.with((settings,))?;
        match (verdict, &self.wanted_facts) {
            (Err(why), _) => Ok(Err(why)),
            (Ok(()), Some(function)) => Call { store, instance, function }.with((settings,)).map(Ok),
            (Ok(()), None) => Ok(Ok(Vec::new())),
        }
    }

    pub fn decide(
        &self,
        store: &mut Store<Meter>,
        instance: Instance,
        input: &Input,
        settings: &str,
    ) -> wasmtime::Result<Reply> {
        (self.release.decide)(Call { store, instance, function: &self.decide }, self.hook, input, settings)
    }
}

impl Call<'_> {
    pub fn with<A: ComponentNamedList + Lower, R: Lift>(self, arguments: A) -> wasmtime::Result<R> {
        let function = self.instance.get_typed_func::<A, (R,)>(&mut *self.store, self.function)?;
        Ok(function.call(self.store, arguments)?.0)
    }
}
