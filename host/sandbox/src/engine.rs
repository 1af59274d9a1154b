//! The wasmtime engine, and the limits that every call runs under.

use parking_lot::{Condvar, Mutex};
use std::sync::Arc;
use wasmtime::{Cache, Config, Enabled, Engine, InstanceAllocationStrategy, PoolingAllocationConfig};

const MIB: u64 = 1 << 20;

/// Calls that can run at once. The rest wait their turn.
const SLOTS: u32 = 8;
pub(crate) const MEMORIES: u32 = 2;
pub(crate) const INSTANCES: u32 = 64;
pub(crate) const TABLES: u32 = 8;
pub(crate) const TABLE_ELEMENTS: usize = 20_000;
/// Bytes that the host will copy out of an answer. Strings that alias one buffer each count in full.
pub(crate) const ANSWER_BYTES: usize = 64 << 10;
const STACK_BYTES: usize = 512 << 10;

/// What one policy may use. The defaults fit a Python or JavaScript policy; a Rust one needs a hundredth of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// Per call. One unit is about one WebAssembly instruction.
    pub fuel: u64,
    /// Bytes per call, over all linear memories.
    pub memory: u64,
    pub module_bytes: u64,
}

impl Limits {
    pub const MOST: Self = Self { fuel: 1_000_000_000, memory: 256 * MIB, module_bytes: 64 * MIB };
}

impl Default for Limits {
    fn default() -> Self {
        Self { fuel: 50_000_000, memory: 64 * MIB, module_bytes: 32 * MIB }
    }
}

/// Compiles and runs modules. Cheap to clone; a process needs only one.
#[derive(Clone)]
pub struct Sandbox {
    pub(crate) engine: Engine,
    slots: Arc<(Mutex<u32>, Condvar)>,
}

impl Sandbox {
    pub fn new() -> Result<Self, crate::LoadError> {
        Self::with_cache(None)
    }

    pub(crate) fn with_cache(cache: Option<Cache>) -> Result<Self, crate::LoadError> {
        let mut config = Config::new();
        config.consume_fuel(true).max_wasm_stack(STACK_BYTES).cache(cache);
        // What makes a replay exact on another processor.
        config.cranelift_nan_canonicalization(true).relaxed_simd_deterministic(true);
        // The only way to read a component's memory, where a panic leaves its message.
        config.coredump_on_trap(true);
        // The pool halves the cost of a fresh instance, but reserves address space that some hosts refuse.
        let pooled = Engine::new(config.clone().allocation_strategy(InstanceAllocationStrategy::Pooling(pool())));
        let engine =
            pooled.or_else(|_| Engine::new(&config)).map_err(|error| crate::LoadError::Engine(error.to_string()))?;
        Ok(Self { engine, slots: Arc::new((Mutex::new(SLOTS), Condvar::new())) })
    }

    /// Waits for room in the pool, so that a busy moment never looks like a policy's failure.
    pub(crate) fn slot(&self) -> Slot<'_> {
        let (free, freed) = &*self.slots;
        let mut free = free.lock();
        freed.wait_while(&mut free, |free| *free == 0);
        *free -= 1;
        Slot(self)
    }
}

pub(crate) struct Slot<'a>(&'a Sandbox);

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        let (free, freed) = &*self.0.slots;
        *free.lock() += 1;
        freed.notify_one();
    }
}

fn pool() -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(SLOTS)
        .total_core_instances(SLOTS * INSTANCES)
        .total_memories(SLOTS * MEMORIES)
        .total_tables(SLOTS * TABLES)
        .max_core_instances_per_component(INSTANCES)
        .max_memories_per_component(MEMORIES)
        .max_tables_per_component(TABLES)
        .max_tables_per_module(TABLES)
        .table_elements(TABLE_ELEMENTS)
        .max_memory_size(Limits::MOST.memory as usize)
        .linear_memory_keep_resident(256 << 10)
        .table_keep_resident(16 << 10)
        .pagemap_scan(Enabled::Auto);
    pool
}
