//! Real clients, set up as their pages in `docs/clients` say.

mod kubernetes;
mod patroni;
mod tap;
