//! Many times a volume's size in large writes, as fast as they are taken, with the defaults, and with nobody but the operator to compact.

use crate::support::*;
use crate::together::disks::MEGABYTE;
use std::time::{Duration, Instant};

const WRITES: usize = 5000;
const KEYS: usize = 4;
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_millis(200);

fn used_mebibytes(disks: &[String]) -> u64 {
    let table = run(&format!("df -m --output=used {}", disks.join(" ")));
    table.lines().skip(1).map(|used| used.trim().parse().unwrap()).max().unwrap()
}

fn takes_five_gigabytes(version: &str) {
    let space = Space::new("rewrites");
    let demo = space.demo(json!({"version": version, "storage": {"size": "1Gi"}}));
    let processes = demo.processes();
    let disks: Vec<_> = demo.members().iter().map(|member| demo.disk(member)).collect();
    let value = "x".repeat(MEGABYTE);
    let mut client = demo.client();
    let started = Instant::now();
    let mut refused = 0;
    let mut fullest = 0;
    for number in 0..WRITES {
        until("a write is taken", || {
            let is_taken = client.try_put(&format!("key-{}", number % KEYS), &value).is_ok();
            if !is_taken {
                refused += 1;
                assert_eq!(demo.processes(), processes, "a member died after {number} writes");
                fullest = fullest.max(used_mebibytes(&disks));
                std::thread::sleep(PAUSE_AFTER_REFUSAL);
            }
            is_taken
        });
        if number % 50 == 0 {
            fullest = fullest.max(used_mebibytes(&disks));
        }
    }
    let seconds = started.elapsed().as_secs();
    println!("{version}: {WRITES} writes in {seconds} s, {refused} refused, at most {fullest} MiB of a volume used");
    demo.ready();
    assert_eq!(demo.processes(), processes);
}

#[test]
fn etcd_3_5_takes_five_gigabytes_on_volumes_of_one() {
    takes_five_gigabytes("3.5.36");
}

#[test]
fn etcd_3_6_takes_five_gigabytes_on_volumes_of_one() {
    takes_five_gigabytes("3.6.17");
}
