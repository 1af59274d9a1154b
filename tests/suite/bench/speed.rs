//! Real clusters, beside a plain StatefulSet where there is one to compare with.

use super::*;

#[test]
fn apply_to_ready() {
    let stateful_set = |probes: Value| {
        let space = Space::new("bare");
        Source::unstarted_stateful_set(&space, 3, probes);
        let took = time_until(100, || space.of("StatefulSet").get("etcd")["status"]["readyReplicas"] == 3);
        space.of("StatefulSet").delete("etcd");
        until("it is gone", || space.of("Pod").list("").is_empty());
        took
    };
    let mut ours = Vec::new();
    let mut bare = Vec::new();
    let mut probed = Vec::new();
    for _ in 0..7 {
        let space = Space::new("ready");
        let demo = space.create("demo", json!({}));
        ours.push(time_until(100, || demo.holds("Ready")));
        let container = space.of("Pod").get("demo-0")["spec"]["containers"][0].take();
        space.of("EtcdCluster").delete("demo");
        until("it is gone", || demo.children("Pod").is_empty());

        bare.push(stateful_set(json!({})));
        let probe = |kind| (kind, merged(container[kind].clone(), json!({"httpGet": {"port": 2379}})));
        probed.push(stateful_set(["startupProbe", "readinessProbe"].into_iter().map(probe).collect()));
    }
    let [ours, bare, probed] = [ours, bare, probed].map(|samples| percentile(&samples, 50));
    println!(
        "apply to Ready: {ours:.1?}; bare StatefulSet {bare:.1?}, ratio {:.2} (target 1.25); with the same probes \
         {probed:.1?}, ratio {:.2}",
        ours.div_duration_f64(bare),
        ours.div_duration_f64(probed)
    );
}

#[test]
fn write_stall_of_a_rollout() {
    let measure = |what: &str, client: &dyn Fn() -> Client, roll: &dyn Fn(u32)| {
        let runs = (1..=3).map(|round| {
            let writer = Writer::start(client(), 10);
            roll(round);
            let written = writer.finish();
            format!("{:.0?} ({} failed)", written.longest_stall, written.failures.len())
        });
        println!("longest write stall of each rollout, {what}: {}", runs.collect::<Vec<_>>().join(", "));
    };
    let space = Space::new("stall");
    let demo = space.demo(json!({}));
    measure("Quorate (target 500 ms)", &|| demo.client(), &|round| {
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
    (0..20).for_each(|number| drop(space.create(&format!("c{number}"), json!({}))));
    let took = time_until(1000, || {
        space.of("EtcdCluster").list("").iter().all(|cluster| api::condition(cluster, "Ready")["status"] == "True")
    });
    println!("20 real clusters at once: all Ready after {took:.0?}");
}
