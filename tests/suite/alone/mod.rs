mod fleet;
mod nodes;
mod restarts;
mod rotation;
mod takeover;
