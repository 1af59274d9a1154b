//! The command's cache of compiled modules. The operator has none.

use quorate_sandbox::{Limits, LoadError, Module, Sandbox};

pub fn compile(sandbox: &Sandbox, bytes: &[u8]) -> Result<Module, LoadError> {
    match directories_next::BaseDirs::new() {
        Some(user) => sandbox.compile_cached(bytes, Limits::MOST, &user.cache_dir().join("quorate/modules")),
        None => sandbox.compile(bytes, Limits::MOST),
    }
}
