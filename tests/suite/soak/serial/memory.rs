//! The agent's memory. Every agent on the machine is measured, so no other test may start one.

use crate::bench::{Process, mebibytes};
use crate::support::*;
use crate::together::backups::{ends, fill, round_trip, take};

const MOST_MEMORY: u64 = 64 << 20;

/// The most that any agent has had resident while the work ran.
fn agents_peak(work: impl FnOnce() + Send) -> u64 {
    std::thread::scope(|scope| {
        let worker = scope.spawn(work);
        let mut peak = 0;
        while !worker.is_finished() {
            peak = Process::all("quorate\0agent\0").iter().map(|agent| agent.memory("VmHWM")).fold(peak, u64::max);
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        peak
    })
}

#[test]
fn a_large_database_is_saved_and_restored_in_little_memory() {
    let space = Space::new("medium");
    let s3 = S3::start(&space, 9003);
    let demo = space.demo(json!({"replicas": 1}));
    fill(&mut demo.client(), 50);
    let small = agents_peak(|| {
        take(&space, "manual", s3.location("daily"));
        ends(&space, "manual", "Complete");
    });
    let space = Space::new("large");
    let s3 = S3::start(&space, 9004);
    let large = agents_peak(|| round_trip(&space, &s3, json!({"replicas": 1, "storage": {"size": "4Gi"}}), 500));
    println!("agent's peak: {} at 50 MB, {} at 500 MB (target 64 MiB)", mebibytes(small), mebibytes(large));
    assert!(small.min(large) > 0, "no agent was seen");
    assert!(small.max(large) < MOST_MEMORY);
}
