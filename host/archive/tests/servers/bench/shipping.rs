//! Shipping the log.
