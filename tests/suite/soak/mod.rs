//! The tests of `make soak`. Those with no comment here keep to a namespace of their own, and run several at once.

mod adoption;
mod cert_manager;
mod clients;
/// Gigabytes of writes, which run beside no other test.
mod disks;
mod gitops;
mod growth;
mod healing;
mod history;
/// Builds of policies, which need no lab.
mod languages;
mod members;
mod plan;
mod pods;
mod policies;
mod recorder;
mod release;
mod restores;
/// Tests that disturb the operator or a node, or that another test would disturb. They run one at a time.
mod serial;
/// These run with nothing else on the machine.
mod timed;
mod tls;
mod users;
