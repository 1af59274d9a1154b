//! One run in a fresh store: enforcing the limits, and saying in plain words why it failed.

use crate::engine::{ANSWER_BYTES, INSTANCES, Limits, MEMORIES, Sandbox, TABLE_ELEMENTS, TABLES};
use crate::reply::{LOG_MARKER, PANIC_MARKER, log_lines, note_in};
use wasmtime::{ResourceLimiter, Store, Trap, WasmCoreDump};

pub(crate) struct Run<T> {
    pub result: Result<T, Failure>,
    pub fuel: u64,
    pub memory: u64,
    /// What it had logged, if it trapped.
    pub log: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("{0}")]
    Panicked(String),
    #[error("it ran out of fuel (the limit is {0})")]
    Fuel(u64),
    #[error("it asked for more than {} MiB of memory", .0 >> 20)]
    Memory(u64),
    #[error("it overflowed its stack")]
    Stack,
    #[error("its answer is larger than {} KiB", ANSWER_BYTES >> 10)]
    Answer,
    #[error("{0}")]
    Other(String),
}

pub(crate) struct Meter {
    limit: u64,
    memory: u64,
    exceeded: bool,
}

impl Sandbox {
    pub(crate) fn run<T>(&self, limits: Limits, call: impl FnOnce(&mut Store<Meter>) -> wasmtime::Result<T>) -> Run<T> {
        let _slot = self.slot();
        let mut store = Store::new(&self.engine, Meter { limit: limits.memory, memory: 0, exceeded: false });
        store.limiter(|meter| meter);
        store.set_hostcall_fuel(ANSWER_BYTES);
        let result = store.set_fuel(limits.fuel).and_then(|()| call(&mut store));
        let log = result.as_ref().err().and_then(|error| note_left(error, &store, LOG_MARKER));
        let log = log_lines(&log.unwrap_or_default());
        let result = result.map_err(|error| explain(&error, &store, limits));
        Run { result, fuel: limits.fuel - store.get_fuel().unwrap_or(0), memory: store.data().memory, log }
    }
}

fn explain(error: &wasmtime::Error, store: &Store<Meter>, limits: Limits) -> Failure {
    let cause = error.root_cause().to_string();
    match error.downcast_ref::<Trap>() {
        _ if store.data().exceeded => Failure::Memory(limits.memory),
        Some(Trap::OutOfFuel) => Failure::Fuel(limits.fuel),
        Some(Trap::StackOverflow) => Failure::Stack,
        Some(_) => note_left(error, store, PANIC_MARKER).map_or(Failure::Other(cause), Failure::Panicked),
        None if cause.contains("hostcall") => Failure::Answer,
        None => Failure::Other(cause),
    }
}

fn note_left(error: &wasmtime::Error, store: &Store<Meter>, marker: &str) -> Option<String> {
    error.downcast_ref::<WasmCoreDump>()?.memories().iter().find_map(|memory| note_in(memory.data(store), marker))
}

/// Counts all memories together, where wasmtime's own limiter would allow the limit to each.
impl ResourceLimiter for Meter {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        let total = self.memory.saturating_add(desired.saturating_sub(current) as u64);
        self.exceeded = total > self.limit;
        if self.exceeded {
            wasmtime::bail!("memory limit exceeded");
        }
        self.memory = total;
        Ok(true)
    }

    fn table_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(desired <= TABLE_ELEMENTS)
    }

    fn instances(&self) -> usize {
        INSTANCES as usize
    }

    fn tables(&self) -> usize {
        TABLES as usize
    }

    fn memories(&self) -> usize {
        MEMORIES as usize
    }
}
