//! The checks that stand in for most passes in a large fleet, against a real etcd.

use crate::support::*;
use etcd_client::AlarmType;

const OPERATOR_METRICS: &str = "127.0.0.1:9381";

/// Zero until the counter is served.
fn counter(address: &str, name: &str) -> u64 {
    let metrics = try_run(&format!("curl --noproxy * --silent http://{address}/metrics")).out;
    let value = metrics.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
    value.map_or(0, |value| value.parse().unwrap())
}

#[test]
fn a_healthy_leader_spares_a_pass_and_an_alarm_brings_it_forward() {
    let space = Space::new("large-fleet");
    let demo = space.demo(json!({"replicas": 1}));
    let member = u64::from_str_radix(&text(&demo.leader()["memberID"]), 16).unwrap();
    let member_metrics = with_port(&text(&space.of("Pod").get("demo-0")["status"]["podIP"]), 2381);
    let _stopped = operator::stop();
    let _operator = operator::local(&format!(
        "--watch-namespace {} --large-fleet 0 --metrics-address {OPERATOR_METRICS}",
        space.name
    ));
    let passes = || counter(OPERATOR_METRICS, "quorate_pass_duration_seconds_count");
    let good_checks = || counter(&member_metrics, "etcd_server_health_success");
    let next_check = || {
        let before = good_checks();
        until("the leader is checked", || good_checks() > before);
    };

    next_check();
    let at_rest = passes();
    // Five checks follow a scheduled pass, so what comes next cannot be put down to the schedule.
    until("it has made a scheduled pass", || passes() > at_rest);
    next_check();
    let before = passes();
    next_check();
    assert_eq!(passes(), before);

    // No Pod's state shows this alarm.
    demo.client().raise(AlarmType::Nospace, member);
    until("it is cleared", || space.events().contains("Disarmed"));
    assert!(counter(&member_metrics, "etcd_server_health_failures") > 0);
    demo.client().put("after", "the alarm");
}
