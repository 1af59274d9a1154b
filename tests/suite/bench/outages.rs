//! How long status lags behind an outage that a Pod's state already shows.

use super::*;

const ROUNDS: usize = 3;

#[derive(Clone, Copy, Debug)]
enum Blow {
    /// The process stops answering, and its Pod turns unready.
    Freeze,
    /// The same, and its Pod is deleted.
    FreezeAndDelete,
    /// The process ends, and the kubelet starts it again.
    Crash,
}

#[test]
fn outage_to_status() {
    for blow in [Blow::Freeze, Blow::FreezeAndDelete, Blow::Crash] {
        for (outage, victims) in [("a dead leader", 1), ("a lost quorum", 2)] {
            let lags: Vec<_> = (0..ROUNDS).map(|_| lag(blow, victims)).collect();
            println!("{outage} by {blow:?}, from a Pod's state to status: {lags:.1?} (target 3 s)");
        }
    }
}

/// Zero if status was first. The leader is always among the victims.
fn lag(blow: Blow, victims: usize) -> Duration {
    let space = Space::new("outage");
    let demo = space.demo(json!({}));
    // A worker that has just been busy looks again sooner than one at rest.
    std::thread::sleep(Duration::from_secs(2));
    let pods = space.of("Pod");
    let leader = text(&demo.leader()["name"]);
    let mut names = demo.members();
    names.sort_by_key(|name| *name != leader);
    let struck: Vec<_> = names[..victims].iter().map(|name| pods.get(name)).collect();
    for pod in &struck {
        match blow {
            Blow::Freeze => operator::signal_container(pod, "STOP"),
            Blow::FreezeAndDelete => {
                operator::signal_container(pod, "STOP");
                pods.delete(&api::name(pod));
            }
            Blow::Crash => operator::kill_container(pod),
        }
    }

    let shows_it = |pod: &Value| !is_ready(pod) || !pod["metadata"]["deletionTimestamp"].is_null();
    let mut pods_showed_it: Option<Instant> = None;
    time_until(50, || {
        let are_all_down = struck.iter().all(|pod| shows_it(&pods.get(&api::name(pod))));
        if are_all_down {
            pods_showed_it.get_or_insert_with(Instant::now);
        }
        // A crash can be over before any probe's deadline, and is then no outage to report.
        let is_over = pods_showed_it.is_some() && struck.iter().all(|pod| !shows_it(&pods.get(&api::name(pod))));
        let is_in_status =
            if victims == 1 { demo.member(&leader)["health"] != "healthy" } else { !demo.holds("Available") };
        is_in_status || is_over
    });
    let lag = pods_showed_it.map_or(Duration::ZERO, |time| time.elapsed());

    struck.iter().for_each(operator::kill_container);
    remove(&demo);
    lag
}
