//! From bytes to a compiled module, or to an error that tells its author what to do.

use crate::engine::{Limits, Sandbox};
use crate::interface::{RELEASES, Release};
use crate::run::Meter;
use quorate_core::model::Hook;
use quorate_core::text::{POLICY_TEXT_LIMIT, digest, printable};
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, InstancePre, Linker};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LoadError {
    #[error("start the WebAssembly engine: {0}")]
    Engine(String),
    #[error("the module has {size} bytes and the limit is {limit}: build it smaller, or raise the limit")]
    TooLarge { size: u64, limit: u64 },
    #[error("this is not WebAssembly: use the .wasm file whose path `quorate policy build` prints")]
    NotWasm,
    #[error("the module is not a valid policy: {0}. Build it again with `quorate policy build`")]
    Invalid(String),
    #[error(
        "the module imports {0}, and a policy may import nothing: build Rust for wasm32-unknown-unknown, Python with \
         --stub-wasi, and JavaScript with all features disabled"
    )]
    Imports(String),
    #[error("the module exports no hook of quorate:policy: add `export!(HOOK: YourPolicy);` to its source")]
    NoHook,
    #[error(
        "the module exports {0}, which this release does not know: upgrade Quorate, or build against quorate:policy@1.0.0, \
         or for a gate, @1.1.0"
    )]
    UnknownInterface(String),
    #[error("the module is a policy for {has}, not for {wanted}: name the right hook, or use another module")]
    WrongHook { wanted: Hook, has: String },
    #[error("the policy refuses its settings: {0}")]
    Settings(String),
    #[error("the policy wants facts that this release does not have: {0}. Correct it, or upgrade Quorate")]
    UnknownFacts(String),
    #[error("the policy failed while checking its settings: {0}")]
    Failed(String),
}

/// A compiled policy module. Its code is freed when the last clone goes.
#[derive(Clone)]
pub struct Module {
    /// `sha256:…` of the bytes as they were given.
    pub digest: String,
    pub size: u64,
    pub hooks: BTreeSet<Hook>,
    /// The latest version of `quorate:policy` that it exports a hook of.
    pub interface: &'static str,
    pub(crate) releases: BTreeMap<Hook, &'static Release>,
    pub(crate) sandbox: Sandbox,
    pub(crate) prepared: InstancePre<Meter>,
}

impl Sandbox {
    /// Takes a component, or a core module as the Rust SDK leaves it. Takes up to seconds, so call it off any
    /// thread that others wait for.
    pub fn compile(&self, bytes: &[u8], limits: Limits) -> Result<Module, LoadError> {
        let size = bytes.len() as u64;
        if size > limits.module_bytes {
            return Err(LoadError::TooLarge { size, limit: limits.module_bytes });
        }
        let component =
            Component::new(&self.engine, Self::componentize(bytes)?).map_err(|error| invalid(error.root_cause()))?;
        let shape = component.component_type();
        for (name, import) in shape.imports(&self.engine) {
            let types_only = matches!(import.ty, ComponentItem::ComponentInstance(instance)
                if instance.exports(&self.engine).all(|(_, item)| matches!(item.ty, ComponentItem::Type(_))));
            if !types_only {
                return Err(LoadError::Imports(shown(name)));
            }
        }
        let exported = shape.exports(&self.engine).map(|(name, _)| name);
        let (interface, releases) = recognise(exported.filter(|name| name.starts_with("quorate:policy/")).collect())?;
        let hooks = releases.keys().copied().collect();
        let prepared =
            Linker::new(&self.engine).instantiate_pre(&component).map_err(|error| invalid(error.root_cause()))?;
        Ok(Module { digest: digest(bytes), size, hooks, interface, releases, sandbox: self.clone(), prepared })
    }

    /// Wraps a core module as a component, so that Rust authors need no tool but cargo. Leaves a component as it is.
    pub fn componentize(bytes: &[u8]) -> Result<Cow<'_, [u8]>, LoadError> {
        match bytes {
            [0, b'a', b's', b'm', _, _, 0, 0, ..] => {}
            [0, b'a', b's', b'm', ..] => return Ok(bytes.into()),
            _ => return Err(LoadError::NotWasm),
        }
        for payload in wasmparser::Parser::new(0).parse_all(bytes) {
            if let wasmparser::Payload::ImportSection(imports) = payload.map_err(invalid)?
                && let Some(import) = imports.into_imports().next()
            {
                let import = import.map_err(invalid)?;
                return Err(LoadError::Imports(shown(&format!("{}::{}", import.module, import.name))));
            }
        }
        let encoded = wit_component::ComponentEncoder::default().module(bytes).and_then(|mut encoder| encoder.encode());
        encoded.map(Cow::from).map_err(|error| invalid(error.root_cause()))
    }
}

/// The latest version among these interfaces, and that of each hook.
fn recognise(mut names: BTreeSet<&str>) -> Result<(&'static str, BTreeMap<Hook, &'static Release>), LoadError> {
    let mut latest = None;
    let mut releases = BTreeMap::new();
    for release in RELEASES {
        for &hook in release.hooks {
            if names.remove(release.interface(hook).as_str()) {
                latest = Some(release.version);
                releases.insert(hook, release);
            }
        }
    }
    if let Some(unknown) = names.first() {
        return Err(LoadError::UnknownInterface(shown(unknown)));
    }
    Ok((latest.ok_or(LoadError::NoHook)?, releases))
}

/// Names and errors quote the module, which is as untrusted as anything else that it says.
pub(crate) fn shown(text: &str) -> String {
    printable(text, POLICY_TEXT_LIMIT)
}

pub(crate) fn invalid(error: impl std::fmt::Display) -> LoadError {
    LoadError::Invalid(shown(&error.to_string()))
}
