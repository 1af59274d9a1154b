//! A thousand clusters, on a real API server of their own, with stand-ins for kubelets and etcd.

use super::stand_in::{self, Fault, Faults};
use super::*;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use kube::{Api, Client};

const SERVER: &str = "https://10.88.0.1:6445";

/// With no controllers, and an audit log of writes.
fn api_server(folder: &str) -> [Daemon; 2] {
    let rules = json!([{"level": "None", "resources": [{"group": "coordination.k8s.io"}]}, {"level": "None", "users": ["system:apiserver"]}, {"level": "Metadata", "verbs": ["create", "update", "patch", "delete"]}]);
    std::fs::write(
        format!("{folder}/audit.json"),
        json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": rules})
            .to_string(),
    )
    .unwrap();
    std::fs::write(
        format!("{folder}/kubeconfig"),
        std::fs::read_to_string(in_lab("kubeconfig")).unwrap().replace("https://10.88.0.1:6443", SERVER),
    )
    .unwrap();
    let lab = in_lab("");
    let url = "http://127.0.0.1:22379";
    let etcd = format!(
        "etcd --data-dir {folder}/etcd --unsafe-no-fsync --listen-peer-urls http://127.0.0.1:22380 --listen-client-urls {url} --advertise-client-urls {url}"
    );
    let server = format!(
        "env GOGC=400 kube-apiserver --etcd-servers {url} --secure-port 6445 --advertise-address 10.88.0.1 --tls-cert-file {lab}api.crt \
         --tls-private-key-file {lab}api.key --token-auth-file {lab}tokens.csv --service-account-key-file {lab}api.key \
         --service-account-signing-key-file {lab}api.key --service-account-issuer https://fleet --service-cluster-ip-range 10.97.0.0/16 \
         --disable-admission-plugins ServiceAccount --audit-policy-file {folder}/audit.json --audit-log-path {folder}/audit.log --audit-log-maxsize 2000"
    );
    let daemons = [Daemon::start(&server, "fleet-apiserver"), Daemon::start(&etcd, "fleet-etcd")];
    let install =
        format!("kubectl --server {SERVER} apply --server-side -f {}", in_checkout("deploy/chart/files/crds.yaml"));
    until("it has the CRDs", || {
        try_run(&install).code == 0 && try_run(&format!("kubectl --server {SERVER} get quorate")).code == 0
    });
    daemons
}

fn kind(group: &str, version: &str, kind: &str) -> ApiResource {
    ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind))
}

#[test]
fn a_hundred_and_a_thousand_clusters() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path().to_str().unwrap();
    let _servers = api_server(folder);
    let faults = Faults::default();
    let stand_ins = tokio::runtime::Runtime::new().unwrap();
    let config = kube::config::Kubeconfig::read_from(format!("{folder}/kubeconfig")).unwrap();
    let client: Client = block_on(async {
        kube::Config::from_custom_kubeconfig(config, &Default::default()).await.unwrap().try_into().unwrap()
    });
    ["Pod", "PersistentVolumeClaim"]
        .iter()
        .for_each(|name| drop(stand_ins.spawn(stand_in::kubelet(client.clone(), kind("", "v1", name)))));
    stand_ins.spawn(stand_in::etcd(faults.clone()));
    let daemon = Daemon::start(
        &format!("quorate run --kubeconfig {folder}/kubeconfig --log-level warn --metrics-address 127.0.0.1:8081"),
        "fleet-operator",
    );
    let operator = Process(daemon.0.id());
    let resource = kind("etcd.quorate.dev", "v1alpha1", "EtcdCluster");
    let clusters =
        |number| Api::<DynamicObject>::namespaced_with(client.clone(), &stand_in::namespace(number), &resource);
    (0..1000).step_by(10).for_each(|number| {
        run(&format!("kubectl --server {SERVER} create namespace {}", stand_in::namespace(number)));
    });
    let holds = |number: u16, kind| {
        api::condition(&json!(block_on(clusters(number).get(&format!("c{number}"))).unwrap()), kind)["status"] == "True"
    };
    let writes = || std::fs::metadata(format!("{folder}/audit.log")).unwrap().len();
    let notice_outage = |victims: [u16; 10]| {
        faults.lock().extend(victims.map(|number| (number, Fault::NoQuorum)));
        let took = time_until(200, || victims.iter().all(|number| !holds(*number, "Available")));
        faults.lock().retain(|_, fault| *fault != Fault::NoQuorum);
        took
    };

    for range in [0..100, 100..1000] {
        let started = Instant::now();
        let count = range.end;
        for number in range.clone() {
            let cluster = json!({"apiVersion": "etcd.quorate.dev/v1alpha1", "kind": "EtcdCluster", "metadata": {"name": format!("c{number}")}, "spec": {"version": "3.6.17"}});
            block_on(clusters(number).create(&Default::default(), &serde_json::from_value(cluster).unwrap())).unwrap();
        }
        range.for_each(|number| _ = time_until(500, || holds(number, "Ready")));
        let took = started.elapsed();
        // One round of passes, so that none from forming is still under way.
        std::thread::sleep(Duration::from_secs(15));
        let cpu = operator.cpu();
        let written = writes();
        let window = Duration::from_secs(36);
        std::thread::sleep(window);
        let cores = (operator.cpu() - cpu).div_duration_f64(window);
        let written = writes() - written;
        let noticed = notice_outage(std::array::from_fn(|index| index as u16 * (count / 10)));
        println!(
            "{count} clusters: Ready after {took:.0?}; at rest {}, {cores:.3} cores, {written} bytes of audited writes; lost quorums in status within {noticed:.1?}",
            operator.resident()
        );
    }
    faults.lock().extend((0..100).map(|index| (index * 10 + 5, Fault::Unreachable)));
    (0..100).for_each(|index| _ = time_until(200, || !holds(index * 10 + 5, "Available")));
    println!(
        "with 100 unreachable: the others' lost quorums in status within {:.1?}",
        notice_outage(std::array::from_fn(|index| index as u16 * 100 + 1))
    );
}
