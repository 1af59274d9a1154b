mod fleet;
pub mod nodes;
mod restarts;
pub mod takeover;
