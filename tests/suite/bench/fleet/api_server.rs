//! A real API server for the fleet alone. It has no controllers, and keeps an audit log of writes.

use crate::support::*;
use kube::Client;
use kube::config::Kubeconfig;
use tempfile::TempDir;

const LAB_SERVER: &str = "https://10.88.0.1:6443";
const SERVER: &str = "https://10.88.0.1:6445";
const STORE: &str = "http://127.0.0.1:22379";

pub struct ApiServer {
    _daemons: [Daemon; 2],
    folder: TempDir,
}

impl ApiServer {
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().display();
        std::fs::write(format!("{path}/audit.json"), audit_policy().to_string()).unwrap();
        let kubeconfig = std::fs::read_to_string(in_lab("kubeconfig")).unwrap().replace(LAB_SERVER, SERVER);
        std::fs::write(format!("{path}/kubeconfig"), kubeconfig).unwrap();

        let etcd = format!(
            "etcd --data-dir {path}/etcd --unsafe-no-fsync --listen-peer-urls http://127.0.0.1:22380 \
             --listen-client-urls {STORE} --advertise-client-urls {STORE} --quota-backend-bytes 8000000000"
        );
        let lab = in_lab("");
        let server = format!(
            "env GOGC=400 GOMEMLIMIT=10GiB kube-apiserver --etcd-servers {STORE} --secure-port 6445 \
             --advertise-address 10.88.0.1 --tls-cert-file {lab}api.crt --tls-private-key-file {lab}api.key \
             --token-auth-file {lab}tokens.csv --service-account-key-file {lab}api.key \
             --service-account-signing-key-file {lab}api.key --service-account-issuer https://fleet \
             --service-cluster-ip-range 10.97.0.0/16 --disable-admission-plugins ServiceAccount \
             --audit-policy-file {path}/audit.json --audit-log-path {path}/audit.log --audit-log-maxsize 2000"
        );
        let daemons = [Daemon::start(&server, "fleet-apiserver"), Daemon::start(&etcd, "fleet-etcd")];

        let kubectl = |arguments: &str| try_run(&format!("kubectl --server {SERVER} {arguments}")).code == 0;
        let install = format!("apply --server-side -f {}", in_checkout("deploy/chart/files/crds.yaml"));
        until("it has the CRDs", || kubectl(&install) && kubectl("get quorate"));
        Self { _daemons: daemons, folder }
    }

    pub fn kubeconfig(&self) -> String {
        format!("{}/kubeconfig", self.folder.path().display())
    }

    pub fn client(&self) -> Client {
        let kubeconfig = Kubeconfig::read_from(self.kubeconfig()).unwrap();
        block_on(async {
            kube::Config::from_custom_kubeconfig(kubeconfig, &Default::default()).await.unwrap().try_into().unwrap()
        })
    }

    /// It grows with every write but those of the Lease, and of the API server itself.
    pub fn audit_log_bytes(&self) -> u64 {
        std::fs::metadata(self.folder.path().join("audit.log")).unwrap().len()
    }
}

fn audit_policy() -> Value {
    let rules = json!([
        {"level": "None", "resources": [{"group": "coordination.k8s.io"}]},
        {"level": "None", "users": ["system:apiserver"]},
        {"level": "Metadata", "verbs": ["create", "update", "patch", "delete"]},
    ]);
    json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"], "rules": rules})
}
