//! Each kind of store.
