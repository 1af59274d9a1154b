//! Runs a policy's unit tests, compiled to wasm32, each in a fresh instance of the sandbox.
//!
//! The SDK's `#[test]` exports each as `quorate-test;PATH;run|ignore;returns|panics;EXPECTED`.

use crate::engine::{Limits, Sandbox};
use crate::module::{LoadError, invalid};
use crate::reply::{LOG_MARKER, log_lines, note_in};
use crate::run::Failure;
use wasmtime::{Instance, Module};

pub struct Suite {
    sandbox: Sandbox,
    module: Module,
    /// In order of name.
    pub tests: Vec<Test>,
    /// It also holds tests of the standard harness, which cannot report on wasm32.
    pub has_plain_tests: bool,
}

pub struct Test {
    /// Its path within the crate.
    pub name: String,
    pub ignored: bool,
    expected_panic: Option<String>,
    export: String,
}

pub struct TestRun {
    /// What to show, if it failed.
    pub failure: Option<String>,
    pub log: Vec<String>,
}

impl Suite {
    pub fn load(sandbox: &Sandbox, bytes: &[u8]) -> Result<Self, LoadError> {
        let module = Module::new(&sandbox.engine, bytes).map_err(|error| invalid(error.root_cause()))?;
        if let Some(import) = module.imports().next() {
            return Err(LoadError::Imports(format!("{}::{}", import.module(), import.name())));
        }
        let mut tests: Vec<_> = module.exports().filter_map(|export| Test::parse(export.name())).collect();
        tests.sort_by(|a, b| a.name.cmp(&b.name));
        // The standard attribute wraps each test in a call to this function.
        let has_plain_tests = memchr::memmem::find(bytes, b"assert_test_result").is_some();
        Ok(Self { sandbox: sandbox.clone(), module, tests, has_plain_tests })
    }

    pub fn run(&self, test: &Test) -> TestRun {
        let run = self.sandbox.run(Limits::MOST, |store| {
            let instance = Instance::new(&mut *store, &self.module, &[])?;
            instance.get_typed_func::<(), ()>(&mut *store, &test.export)?.call(&mut *store, ())?;
            let memory = instance.get_memory(&mut *store, "memory");
            Ok(memory.and_then(|memory| note_in(memory.data(&*store), LOG_MARKER)).unwrap_or_default())
        });
        let log = run.result.as_deref().map_or(run.log, log_lines);
        TestRun { failure: test.judge(run.result.err()).err(), log }
    }
}

impl Test {
    fn judge(&self, failure: Option<Failure>) -> Result<(), String> {
        match (failure, &self.expected_panic) {
            (None, None) => Ok(()),
            (None, Some(_)) => Err("note: test did not panic as expected".into()),
            (Some(Failure::Panicked(report)), Some(expected)) => {
                // The first line gives the place, and the rest is the message.
                let message = report.split_once('\n').map_or("", |(_, message)| message);
                let mismatch = || format!("{report}\nnote: panic did not contain expected string {expected:?}");
                if message.contains(expected) { Ok(()) } else { Err(mismatch()) }
            }
            (Some(failure), _) => Err(failure.to_string()),
        }
    }

    fn parse(export: &str) -> Option<Self> {
        let ["quorate-test", path, run, outcome, expected] = export.splitn(5, ';').collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Self {
            name: path.split_once("::")?.1.into(),
            ignored: run == "ignore",
            expected_panic: if outcome == "panics" { Some(expected.into()) } else { None },
            export: export.into(),
        })
    }
}
