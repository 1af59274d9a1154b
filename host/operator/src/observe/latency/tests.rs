use super::scrape::{Bucket, Histogram};
use super::*;
use axum::Router;
use axum::http::StatusCode;
use axum::routing::get;
use serde_json::{from_value, json};
use tokio::net::TcpListener;

/// Cut from real scrapes. Each member had one peer that ran, and one that had never started.
const SAMPLES: [&str; 3] =
    [include_str!("samples/3.5.36.txt"), include_str!("samples/3.6.17.txt"), include_str!("samples/3.7.4.txt")];

/// How many operations have taken up to 1 ms, up to 8 ms, and longer.
fn histogram([fast, slow, slowest]: [u64; 3]) -> Histogram {
    let total = fast + slow + slowest;
    let buckets = [(0.001, fast), (0.008, fast + slow), (f64::INFINITY, total)];
    Histogram { buckets: buckets.map(|(seconds, count)| Bucket { seconds, count }).into(), total_seconds: total as f64 }
}

fn syncs(counts: [u64; 3]) -> Scrape {
    Scrape { fsync: histogram(counts), ..Scrape::default() }
}

/// After the last of these scrapes, which are a minute apart.
fn latency_after(scrapes: impl IntoIterator<Item = Scrape>) -> Latency {
    let mut window = Window::default();
    let mut now = Instant::now();
    let mut latency = Latency::default();
    for scrape in scrapes {
        now += Duration::from_secs(60);
        latency = window.add(now, scrape);
    }
    latency
}

#[test]
fn the_metrics_of_each_etcd_version_are_read() {
    for sample in SAMPLES {
        let scrape = Scrape::parse(sample).unwrap();
        assert!(scrape.process_start.is_some());
        for disk in [&scrape.fsync, &scrape.commit] {
            assert_eq!((disk.buckets.len(), disk.buckets[0].seconds), (15, 0.001));
            assert!(disk.buckets[14].seconds.is_infinite() && disk.buckets[14].count > 0);
        }
        assert_eq!(scrape.peers.len(), 2);

        let at_start = Scrape { process_start: scrape.process_start, ..Scrape::default() };
        let latency = latency_after([at_start, scrape]);
        assert_eq!((latency.fsync, latency.commit), (None, None), "it was idle");
        assert!(latency.peer > Some(100), "the peer that never started is not the nearest: {latency:?}");
    }
}

#[test]
fn a_large_count_is_read_and_a_malformed_one_fails_the_scrape() {
    let parse = |rest: &str| Scrape::parse(&format!("etcd_disk_wal_fsync_duration_seconds_bucket{rest}\n"));
    assert_eq!(parse(r#"{le="0.001"} 1.234567e+06"#).unwrap().fsync.buckets[0].count, 1_234_567);
    for malformed in ["", " 1", r#"{le="soon"} 1"#, r#"{le="1"} many"#, r#"{le="1"}"#] {
        assert!(parse(malformed).is_err(), "{malformed}");
    }
}

#[test]
fn a_pod_cannot_make_the_operator_keep_much() {
    assert!(Scrape::parse(&SAMPLES[0].repeat(3)).is_err());

    let peer = |id| format!("etcd_network_peer_round_trip_time_seconds_sum{{To=\"{id:x}\"}} 1\n");
    let crowded = Scrape::parse(&(SAMPLES[0].to_owned() + &String::from_iter((0..100).map(peer)))).unwrap();
    assert!(crowded.peers.is_empty() && !crowded.fsync.buckets.is_empty());
}

#[test]
fn latency_is_the_bound_that_99_in_100_recent_operations_stayed_within() {
    let fsync = |recent| latency_after([syncs([0, 0, 0]), syncs(recent)]).fsync;
    assert_eq!(fsync([99, 0, 1]), Some(1000));
    assert_eq!(fsync([98, 1, 1]), Some(8000));
    assert_eq!(fsync([98, 0, 2]), Some(16_000));
    assert_eq!(fsync([0, 0, 99]), None, "too few to tell");
    assert_eq!(latency_after([syncs([0, 0, 1000])]).fsync, None, "it is not known when those were");
}

#[test]
fn a_slow_spell_is_forgotten_after_five_minutes() {
    let fsync = |minutes_since: u64| {
        let since = (0..=minutes_since).map(|minute| syncs([100 * minute, 100, 0]));
        latency_after(std::iter::once(syncs([0, 0, 0])).chain(since)).fsync
    };
    assert_eq!(fsync(4), Some(8000));
    assert_eq!(fsync(5), Some(1000));
}

#[test]
fn a_new_process_starts_afresh() {
    let restarted = |counts| Scrape { process_start: Some(2.0), ..syncs(counts) };
    assert_eq!(latency_after([syncs([10, 0, 0]), restarted([10, 500, 0])]).fsync, None);
    assert_eq!(latency_after([syncs([10, 0, 0]), restarted([10, 500, 0]), restarted([110, 500, 0])]).fsync, Some(1000));
    assert_eq!(latency_after([syncs([1000, 0, 0]), syncs([0, 5000, 0])]).fsync, None, "a count has fallen");
}

#[test]
fn the_nearest_peer_is_one_that_is_still_heard_from() {
    let peers = |near, far| Scrape { peers: [(1, histogram(near)), (2, histogram(far))].into(), ..Scrape::default() };
    let before = || peers([10, 0, 0], [0, 10, 0]);
    assert_eq!(latency_after([before(), peers([14, 0, 0], [0, 14, 0])]).peer, Some(1000));
    assert_eq!(latency_after([before(), peers([10, 0, 0], [0, 14, 0])]).peer, Some(8000));
}

async fn scrape_of(router: Router) -> Result<Scrape> {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::select! {
        scraped = scrape(address) => scraped,
        _ = axum::serve(listener, router).into_future() => panic!("the server ended"),
    }
}

#[tokio::test]
async fn only_a_whole_and_timely_answer_is_believed() {
    let serving = |handler| Router::new().route("/metrics", handler);
    assert_eq!(scrape_of(serving(get(SAMPLES[0]))).await.unwrap(), Scrape::parse(SAMPLES[0]).unwrap());
    for (handler, cause) in [
        (get((StatusCode::SERVICE_UNAVAILABLE, SAMPLES[0])), "it answered 503"),
        (get("\n".repeat(LONGEST_ANSWER + 1)), "length limit exceeded"),
        (get(std::future::pending::<()>), "did not answer in time"),
    ] {
        let error = scrape_of(serving(handler)).await.unwrap_err();
        assert!(format!("{error:#}").contains(cause), "{error:#}");
    }
}

/// It never yields, so no scraper gets to run.
#[tokio::test]
async fn what_is_known_of_a_pod_goes_with_it() {
    let pod = |uid: &str| -> Pod {
        let status = json!({"phase": "Running", "podIP": "127.0.0.1"});
        from_value(json!({"metadata": {"name": "demo-0", "uid": uid}, "status": status})).unwrap()
    };
    let latency = Latency { fsync: Some(1000), ..Latency::default() };
    let mut watch = LatencyWatch::default();
    watch.follow([&pod("first")].into_iter());
    *watch.scrapers["demo-0"].latest.lock() = Some((Instant::now(), latency));

    watch.follow([&pod("first")].into_iter());
    assert_eq!(watch.latest()["demo-0"], latency);

    watch.follow([&pod("second")].into_iter());
    assert!(watch.latest().is_empty());

    watch.follow([].into_iter());
    assert!(watch.scrapers.is_empty());
}
