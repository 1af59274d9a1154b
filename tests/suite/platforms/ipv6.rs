//! In a lab that was started with LAB_FAMILY=ipv6.

use super::{install, life_cycle};
use crate::support::*;
use std::net::Ipv6Addr;

fn has_only_ipv6(cluster: &Cluster) {
    for pod in cluster.children("Pod") {
        for address in items(&pod["status"]["podIPs"]) {
            text(&address["ip"]).parse::<Ipv6Addr>().unwrap();
        }
    }
    cluster.address(&cluster.name).parse::<Ipv6Addr>().unwrap();
}

/// etcd's HTTP gateway dials its own gRPC port, at an address that it derives from where it listens.
fn serves_http(cluster: &Cluster) {
    let files = cluster.client_files();
    let url = format!("https://{}.{}.svc:2379/v3/kv/range", cluster.name, cluster.space.name);
    let tls = format!("--cacert {files}/ca.crt --cert {files}/tls.crt --key {files}/tls.key");
    contains(&run(&format!(r#"curl --noproxy * -fsS {tls} {url} -d {{"key":"a2V5"}}"#)), r#""count":"1""#);
}

#[test]
fn a_cluster_forms_rolls_and_is_restored_with_only_ipv6() {
    assert_eq!(run("ip -4 address show scope global"), "", "run this with `scripts/test platforms ipv6`");
    install(json!({}));
    life_cycle(&Space::new("ipv6"), json!({}), json!({}), |cluster| {
        has_only_ipv6(cluster);
        serves_http(cluster);
    });
    contains(&operator::metrics(), "quorate_");
    assert_eq!(operator::leader()["status"]["containerStatuses"][0]["restartCount"], 0);
}
