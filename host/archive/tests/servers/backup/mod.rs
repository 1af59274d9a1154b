//! Saving, shipping and pruning.
