mod faults;
mod kills;
mod legacy;
mod memory;
mod monitoring;
mod placement;
