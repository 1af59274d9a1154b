//! Applying the log.
