mod nodes;
mod restarts;
