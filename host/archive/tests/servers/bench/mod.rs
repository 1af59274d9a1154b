//! Benchmarks. They print their figures, and fail only if something breaks. docs/benchmarks.md gives the method.

mod applying;
mod shipping;
