//! Real clusters, beside a plain StatefulSet where there is one to compare with.

use super::*;

const ROUNDS: usize = 9;

/// Quorate's own readiness probe and stop hook, for a StatefulSet's container.
fn like_ours() -> Value {
    json!({"readinessProbe": {"periodSeconds": 1}, "lifecycle": {"preStop": {"sleep": {"seconds": 2}}}})
}

/// The kubelet works in ticks of a second. A run that began as the last one ended would always meet them alike.
fn wait_for_a_random_moment() {
    std::thread::sleep(Duration::from_millis(fastrand::u64(..1000)));
}

#[test]
fn apply_to_ready() {
    let mut ours = Vec::new();
    let mut bare = Vec::new();
    for _ in 0..ROUNDS {
        let space = Space::new("ready");
        wait_for_a_random_moment();
        let started = Instant::now();
        let demo = space.create("demo", json!({}));
        time_until(50, || demo.holds("Ready"));
        ours.push(started.elapsed());
        remove(&demo);

        let space = Space::new("bare");
        wait_for_a_random_moment();
        let started = Instant::now();
        Source::unstarted_stateful_set(&space, 3, like_ours());
        time_until(50, || space.of("StatefulSet").get("etcd")["status"]["readyReplicas"] == 3);
        bare.push(started.elapsed());
        space.of("StatefulSet").delete("etcd");
        until("it is gone", || space.of("Pod").list("").is_empty());
    }
    compare("apply to Ready", &ours, &bare);
}

fn compare(what: &str, ours: &[Duration], bare: &[Duration]) {
    let ratio = median(ours).div_duration_f64(median(bare));
    println!("{what}: {:.2?}; a StatefulSet {:.2?}; ratio {ratio:.2} (target 1.1)", median(ours), median(bare));
    println!("  ours {ours:.1?}\n  bare {bare:.1?}");
}

/// etcd takes one learner at a time, so the two Pods must start in turn. What is left over is the operator's.
#[test]
fn three_members_to_five() {
    let mut totals = Vec::new();
    let mut pod_starts = Vec::new();
    for _ in 0..5 {
        let space = Space::new("five");
        let demo = space.demo(json!({}));
        // etcd refuses a new member until its own have been linked for five seconds.
        std::thread::sleep(Duration::from_secs(6));
        wait_for_a_random_moment();
        let pods = space.of("Pod");
        let started = Instant::now();
        demo.edit(json!({"replicas": 5}));
        let mut starting = Duration::ZERO;
        for name in ["demo-3", "demo-4"] {
            time_until(25, || !pods.uid(name).is_empty());
            starting += time_until(25, || pods.get(name)["status"]["phase"] == "Running");
        }
        time_until(25, || demo.holds("Ready") && demo.status()["readyMembers"] == 5);
        totals.push(started.elapsed());
        pod_starts.push(starting);
        remove(&demo);
    }
    println!(
        "three members to five: {:.1?} (target 6 s), of which {:.1?} from creating two Pods until they run",
        median(&totals),
        median(&pod_starts)
    );
}

#[test]
fn deleted_pod_serves_again() {
    let serves_again = |space: &Space, name: &str| {
        let pods = space.of("Pod");
        let old = pods.uid(name);
        wait_for_a_random_moment();
        pods.delete(name);
        time_until(50, || {
            let pod = pods.get(name);
            pod["metadata"]["uid"] != old && is_ready(&pod)
        })
    };
    let space = Space::new("again");
    let demo = space.demo(json!({}));
    let other = Space::new("bare");
    Source::unstarted_stateful_set(&other, 3, like_ours());
    until("it is ready", || other.of("StatefulSet").get("etcd")["status"]["readyReplicas"] == 3);

    let mut ours = Vec::new();
    let mut bare = Vec::new();
    for round in 0..ROUNDS {
        ours.push(serves_again(&space, &format!("demo-{}", round % 3)));
        demo.ready();
        bare.push(serves_again(&other, &format!("etcd-{}", round % 3)));
    }
    compare("a deleted Pod serves again", &ours, &bare);
}

#[test]
fn write_stall_of_a_rollout() {
    let measure = |what: &str, client: &dyn Fn() -> Client, roll: &dyn Fn(u32)| {
        let runs = (1..=5).map(|round| {
            let writer = Writer::start(client(), 10);
            roll(round);
            let written = writer.finish();
            format!("{:.0?} (failed: {:?})", written.longest_stall, written.failures)
        });
        println!("longest write stall of each rollout, {what}: {}", runs.collect::<Vec<_>>().join(", "));
    };
    let space = Space::new("stall");
    let demo = space.demo(json!({}));
    measure("Quorate (target 50 ms, and none failed)", &|| demo.client(), &|round| {
        demo.change(json!({"options": {"snapshotCount": 10_000 + round}}))
    });
    drop(space);

    let space = Space::new("bare");
    let source = Source::stateful_set(&space, 3);
    measure("StatefulSet", &|| source.client(), &|_| {
        run(&format!("kubectl -n {} rollout restart statefulset/etcd", space.name));
        run(&format!("kubectl -n {} rollout status statefulset/etcd", space.name));
    });
}

#[test]
fn pod_deleted_to_successor_created() {
    let space = Space::new("successor");
    let demo = space.demo(json!({}));
    let pods = space.of("Pod");
    let sample = |round| {
        let name = format!("demo-{}", round % 3);
        let old = pods.uid(&name);
        pods.delete(&name);
        time_until(5, || pods.uid(&name) != old);
        let took = time_until(5, || !pods.uid(&name).is_empty());
        until("it is back", || {
            pods.get(&name)["status"]["containerStatuses"][0]["ready"] == true && demo.holds("Ready")
        });
        took
    };
    let samples: Vec<_> = (0..20).map(sample).collect();
    println!(
        "Pod gone to successor created: median {:.0?}, p95 {:.0?} (target 200 ms)",
        percentile(&samples, 50),
        percentile(&samples, 95)
    );
}

#[test]
fn twenty_clusters_at_once() {
    let space = Space::new("twenty");
    for number in 0..20 {
        space.create(&format!("c{number}"), json!({}));
    }
    let took = time_until(1000, || {
        space.of("EtcdCluster").list("").iter().all(|cluster| api::condition(cluster, "Ready")["status"] == "True")
    });
    println!("20 real clusters at once: all Ready after {took:.0?}");
}
