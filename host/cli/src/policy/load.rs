//! The MODULE argument, and the flags that make a policy of it.

use super::remote::{Logins, Pin, RegistryFlags, reference_in};
use crate::document;
use crate::output::{Usage, note, usage};
use anyhow::{Context, Result};
use oci_client::Reference;
use quorate_core::model::Hook;
use quorate_operator::trust::Keys;
use quorate_sandbox::metadata::{self, Metadata};
use quorate_sandbox::{Builtins, Limits, LoadError, Module, Sandbox, WasmPolicy};
use serde_json::Value;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct ModuleFile {
    /// A .wasm file, builtin:HOOK, or a reference such as registry.example.com/policies/freeze:v1.
    module: PathBuf,
    #[command(flatten)]
    pub registry: RegistryFlags,
}

#[derive(clap::Args)]
pub struct Candidate {
    #[command(flatten)]
    pub file: ModuleFile,
    /// The hook that it must serve. Default: those that it exports.
    #[arg(long)]
    pub hook: Option<Hook>,
    /// A YAML or JSON file with the policy's settings.
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// The fuel limit of one call. An instruction costs about one.
    #[arg(long, default_value_t = Limits::default().fuel, value_parser = clap::value_parser!(u64).range(1..=Limits::MOST.fuel))]
    fuel: u64,
}

/// What a module goes by in status and in decision records.
pub fn name_of(path: &Path) -> String {
    quorate_core::text::printable(&path.file_name().unwrap_or_default().to_string_lossy(), 80)
}

/// Damaged metadata is only worth a warning, since the module itself may be sound.
pub fn metadata_of(module: &[u8]) -> Option<Metadata> {
    metadata::read(module).inspect_err(|error| note(format!("warning: {error}"))).ok()?
}

impl ModuleFile {
    pub fn reference(&self) -> Result<Option<Reference>> {
        reference_in(&self.module)
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        Ok(self.signed_by(&Keys::default())?.0)
    }

    /// The module, and where it is if that is a registry. With no keys, it need not be signed.
    pub fn signed_by(&self, keys: &Keys) -> Result<(Vec<u8>, Option<Pin>)> {
        if let Some(reference) = reference_in(&self.module)? {
            let pull = self.registry.pull(&reference, Logins::WithHelpers, Limits::MOST.module_bytes, keys);
            return crate::block_on(pull).map(|(bytes, pin)| (bytes, Some(pin)));
        }
        if !keys.is_empty() {
            return Err(usage("only a module in a registry has a signature: give its reference, or leave --key out"));
        }
        Ok((self.local_bytes()?, None))
    }

    fn local_bytes(&self) -> Result<Vec<u8>, Usage> {
        let text = self.module.to_str().unwrap_or_default();
        if let Some(hook) = text.strip_prefix("builtin:") {
            return Ok(Builtins::bytes(hook.parse().map_err(Usage)?).into());
        }
        let names_a_hook = text.parse::<Hook>().is_ok();
        if names_a_hook && !self.module.is_file() {
            let why = format!("there is no such file: for the built-in policy, write builtin:{text}");
            return Err(document::problem(&self.module, why));
        }
        document::bytes(&self.module, Limits::MOST.module_bytes)
    }

    pub fn compile(&self, sandbox: &Sandbox) -> Result<Module> {
        self.compile_bytes(sandbox, &self.bytes()?)
    }

    pub fn compile_bytes(&self, sandbox: &Sandbox, bytes: &[u8]) -> Result<Module> {
        super::cache::compile(sandbox, bytes).with_context(|| format!("load {}", self.module.display()))
    }
}

impl Candidate {
    pub fn hooks(&self, module: &Module) -> Vec<Hook> {
        self.hook.map_or_else(|| module.hooks.iter().copied().collect(), |hook| vec![hook])
    }

    pub fn settings(&self) -> Result<Option<Value>, Usage> {
        self.settings.as_deref().map(document::mapping).transpose()
    }

    pub fn policy(&self, module: &Module, hook: Hook, settings: Option<Value>) -> Result<WasmPolicy> {
        let path = &self.file.module;
        let limits = Limits { fuel: self.fuel, ..Limits::default() };
        let has_settings = settings.is_some();
        let policy = module.policy(hook, &name_of(path), settings.unwrap_or(serde_json::json!({})), limits);
        let needs_settings = !has_settings && matches!(policy, Err(LoadError::Settings(_)));
        let hint = if needs_settings { " with no settings (give them with --settings FILE)" } else { "" };
        policy.with_context(|| format!("load {}{hint}", path.display()))
    }
}
