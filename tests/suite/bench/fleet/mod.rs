//! Thousands of clusters with mutual TLS and a gate, on a real API server, with stand-ins for kubelets and etcd.

mod api_server;
mod stand_in;

use super::*;
use api_server::ApiServer;
use kube::api::{ApiResource, DeleteParams, DynamicObject, GroupVersionKind};
use kube::{Api, Client};
use stand_in::{Fault, Faults};

/// The sizes at which the fleet is measured, unless `QUORATE_FLEET` lists others.
const SIZES: &str = "100 1000 5000";
/// A cluster at rest does nothing less often than this, so a window of this length sees all of its work.
const LONGEST_CYCLE: Duration = Duration::from_secs(60);
const VICTIMS: u16 = 10;

#[test]
fn thousands_of_clusters() {
    let sizes = std::env::var("QUORATE_FLEET").unwrap_or(SIZES.into());
    let mut fleet = Fleet::start();
    for size in sizes.split_whitespace().map(|size| size.parse().unwrap()) {
        println!("{size} clusters: all Ready after {:.0?}", fleet.grow_to(size));
        println!("  at rest: {}", fleet.at_rest());
        println!("  lost quorums in status within {:.1?} (target 15 s)", fleet.notice_outages());
        println!("  the same, with a tenth unreachable: {:.1?}", fleet.notice_outages_among_unreachable());
        println!("  operator started to its first repair: {:.1?} (target 5 s at 1,000)", fleet.restart_and_repair());
        println!("  at rest after that restart: {}", fleet.at_rest());
    }
}

struct Fleet {
    size: u16,
    operator: Daemon,
    client: Client,
    faults: Faults,
    _stand_ins: tokio::runtime::Runtime,
    server: ApiServer,
}

impl Fleet {
    fn start() -> Self {
        let server = ApiServer::start();
        let client = server.client();
        let faults = Faults::default();
        let stand_ins = tokio::runtime::Runtime::new().unwrap();
        stand_ins.spawn(stand_in::kubelet(client.clone(), core_kind("Pod")));
        stand_ins.spawn(stand_in::kubelet(client.clone(), core_kind("PersistentVolumeClaim")));
        stand_ins.spawn(stand_in::etcd(client.clone(), faults.clone()));
        stand_ins.spawn(stand_in::health(faults.clone()));

        let window = json!({"days": ["Mon"], "start": "09:00", "end": "17:00", "timeZone": "Europe/Berlin"});
        let gate = json!({"hook": "gate", "module": {"builtin": {}}, "settings": {"windows": [window]}});
        create(&Api::all_with(client.clone(), &own_kind("EtcdPolicy")), &own_kind("EtcdPolicy"), "careful", gate);
        Self { size: 0, operator: start_operator(&server), client, faults, _stand_ins: stand_ins, server }
    }

    fn objects(&self, kind: &ApiResource, cluster: u16) -> Api<DynamicObject> {
        Api::namespaced_with(self.client.clone(), &stand_in::namespace(cluster), kind)
    }

    fn holds(&self, cluster: u16, condition: &str) -> bool {
        let object = block_on(self.objects(&own_kind("EtcdCluster"), cluster).get(&format!("c{cluster}"))).unwrap();
        api::condition(&json!(object), condition)["status"] == "True"
    }

    fn wait_until_ready(&self, clusters: impl IntoIterator<Item = u16>) {
        for cluster in clusters {
            time_until(500, || self.holds(cluster, "Ready"));
        }
    }

    fn grow_to(&mut self, size: u16) -> Duration {
        let started = Instant::now();
        let namespaces = Api::all_with(self.client.clone(), &core_kind("Namespace"));
        let kind = own_kind("EtcdCluster");
        for cluster in self.size..size {
            if cluster.is_multiple_of(stand_in::CLUSTERS_IN_A_NAMESPACE) {
                create(&namespaces, &core_kind("Namespace"), &stand_in::namespace(cluster), json!({}));
            }
            let spec = json!({"version": "3.6.17", "tls": {"client": {"managed": {}}, "peer": {"managed": {}}}});
            create(&self.objects(&kind, cluster), &kind, &format!("c{cluster}"), spec);
        }
        self.wait_until_ready(self.size..size);
        self.size = size;
        started.elapsed()
    }

    fn at_rest(&self) -> String {
        // So that no pass from before is still under way.
        std::thread::sleep(Duration::from_secs(15));
        let operator = Process(self.operator.0.id());
        let cpu_before = operator.cpu();
        let audited_before = self.server.audit_log_bytes();
        std::thread::sleep(LONGEST_CYCLE);
        let cores = (operator.cpu() - cpu_before).div_duration_f64(LONGEST_CYCLE);
        let audited = self.server.audit_log_bytes() - audited_before;
        format!("{}, {cores:.3} cores, {audited} bytes of audited writes", operator.resident())
    }

    /// No Pod shows these outages, so only the operator's own probes can find them.
    fn notice_outages(&self) -> Duration {
        let victims: Vec<_> = (0..VICTIMS).map(|index| index * (self.size / VICTIMS)).collect();
        self.faults.lock().extend(victims.iter().map(|cluster| (*cluster, Fault::NoQuorum)));
        let took = time_until(200, || victims.iter().all(|cluster| !self.holds(*cluster, "Available")));
        self.faults.lock().retain(|_, fault| *fault != Fault::NoQuorum);
        self.wait_until_ready(victims);
        took
    }

    fn notice_outages_among_unreachable(&self) -> Duration {
        let unreachable: Vec<_> = (5..self.size).step_by(10).collect();
        self.faults.lock().extend(unreachable.iter().map(|cluster| (*cluster, Fault::Unreachable)));
        for cluster in &unreachable {
            time_until(200, || !self.holds(*cluster, "Available"));
        }
        let took = self.notice_outages();
        self.faults.lock().clear();
        self.wait_until_ready(unreachable);
        took
    }

    /// The Pod is deleted while no operator runs. Its cluster is the last that the API server lists.
    fn restart_and_repair(&mut self) -> Duration {
        self.operator.signal("TERM");
        self.operator.0.wait().unwrap();
        let last = (0..self.size).max_by_key(|cluster| (stand_in::namespace(*cluster), cluster.to_string())).unwrap();
        let pods = self.objects(&core_kind("Pod"), last);
        let name = format!("c{last}-1");
        block_on(pods.delete(&name, &DeleteParams::default().grace_period(0))).unwrap();

        self.operator = start_operator(&self.server);
        let took = time_until(50, || block_on(pods.get_opt(&name)).unwrap().is_some());
        self.wait_until_ready([last]);
        took
    }
}

fn start_operator(server: &ApiServer) -> Daemon {
    let flags = format!("--kubeconfig {} --log-level warn --metrics-address 127.0.0.1:8081", server.kubeconfig());
    Daemon::start(&format!("quorate run {flags}"), "fleet-operator")
}

fn core_kind(kind: &str) -> ApiResource {
    ApiResource::from_gvk(&GroupVersionKind::gvk("", "v1", kind))
}

fn own_kind(kind: &str) -> ApiResource {
    ApiResource::from_gvk(&GroupVersionKind::gvk("etcd.quorate.dev", "v1alpha1", kind))
}

fn create(api: &Api<DynamicObject>, kind: &ApiResource, name: &str, spec: Value) {
    let object = DynamicObject::new(name, kind).data(json!({"spec": spec}));
    block_on(api.create(&Default::default(), &object)).unwrap();
}
