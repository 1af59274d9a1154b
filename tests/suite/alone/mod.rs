mod fleet;
mod neighbours;
pub mod nodes;
mod restarts;
pub mod takeover;
