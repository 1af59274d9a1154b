mod faults;
mod kills;
mod large_fleet;
mod legacy;
mod memory;
mod monitoring;
mod placement;
