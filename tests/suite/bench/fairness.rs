//! A repair in one namespace, while another is flooded with new clusters.

use super::*;

const ARRIVALS: usize = 150;
const BETWEEN_SAMPLES: Duration = Duration::from_secs(2);

/// Creates clusters that no node can run, and returns once the operator has made all their Pods.
fn flood(space: &Space) {
    let names: Vec<_> = (0..ARRIVALS).map(|number| format!("c{number}")).collect();
    for name in &names {
        space.create(name, json!({"nodeSelector": {"no-such-label": "true"}}));
    }
    let pods = space.of("Pod");
    for name in &names {
        time_until(500, || !pods.uid(&format!("{name}-2")).is_empty());
    }
}

/// Always the same member, so that the cluster keeps its quorum.
fn time_to_create_again(pods: &api::Objects) -> Duration {
    let old = pods.uid("demo-0");
    pods.send("DELETE", "/demo-0?gracePeriodSeconds=0", &Value::Null).unwrap();
    time_until(20, || ![old.as_str(), ""].contains(&pods.uid("demo-0").as_str()))
}

#[test]
fn pod_created_again_during_a_flood_of_clusters() {
    let space = Space::new("repair");
    let demo = space.demo(json!({}));
    let crowded = Space::new("flood");
    let started = Instant::now();
    let mut samples = Vec::new();
    std::thread::scope(|scope| {
        let flooding = scope.spawn(|| flood(&crowded));
        while !flooding.is_finished() {
            std::thread::sleep(BETWEEN_SAMPLES);
            samples.push(time_to_create_again(&space.of("Pod")));
        }
    });
    println!(
        "Pod gone to successor created, while {ARRIVALS} unschedulable clusters arrive over {:.0?}: median {:.1?}, \
         slowest {:.1?} of {} (target 2 s)",
        started.elapsed(),
        percentile(&samples, 50),
        percentile(&samples, 100),
        samples.len()
    );
    demo.ready();

    // The other benchmarks need a quiet lab, and an operator that has never held so much.
    crowded.of("EtcdCluster").send("DELETE", "", &Value::Null).unwrap();
    until("the flood is gone", || crowded.of("EtcdCluster").list("").is_empty());
    for kind in ["Pod", "PersistentVolumeClaim"] {
        crowded.of(kind).send("DELETE", "", &Value::Null).unwrap();
        until("what it left is gone", || crowded.of(kind).list("").is_empty());
    }
    operator::restart();
}
