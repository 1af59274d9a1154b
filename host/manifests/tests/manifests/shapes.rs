//! Small clusters named `etcd` in the namespace `shop`, as other tools lay them out.

use crate::{merged, parse};
use quorate_api::cluster::{AdoptionSource, SourceKind};
use quorate_core::model::{EtcdId, Membership, Names, Peer, Probe};
use quorate_manifests::source::{Answers, Inventory, Listed, Surveyed, Surveying};
use serde_json::{Value, json};

pub struct Shape {
    pub kind: SourceKind,
    pub source: Value,
    pub children: Vec<Value>,
    pub pods: Vec<Value>,
    pub config_maps: Vec<Value>,
    pub volumes: Vec<Value>,
    pub services: Vec<Value>,
    pub budgets: Vec<Value>,
    pub answers: Answers,
    /// What the user sets in the spec.
    pub changes: Value,
    /// Whether the peer certificate is valid for a host.
    pub admits_peer: fn(&str) -> bool,
}

/// Its UID is `kind/name`.
pub fn object(kind: &str, name: &str, owner: Option<&Value>, rest: Value) -> Value {
    let owners = owner.map(|owner| {
        let metadata = &owner["metadata"];
        json!([{"kind": owner["kind"], "name": metadata["name"], "uid": metadata["uid"], "controller": true}])
    });
    let api_version = if kind == "PodDisruptionBudget" { "policy/v1" } else { "v1" };
    let metadata = json!({"name": name, "uid": format!("{kind}/{name}"), "ownerReferences": owners});
    merged(json!({"apiVersion": api_version, "kind": kind, "metadata": metadata}), rest)
}

pub fn service(name: &str, owner: Option<&Value>, address: &str) -> Value {
    let ports = json!([{"name": "client", "port": 2379, "targetPort": "etcd-client"}]);
    object("Service", name, owner, json!({"spec": {"clusterIP": address, "selector": {"app": "etcd"}, "ports": ports}}))
}

fn budget(name: &str, owner: Option<&Value>) -> Value {
    object("PodDisruptionBudget", name, owner, json!({"spec": {"selector": {"matchLabels": {"app": "etcd"}}}}))
}

impl Shape {
    fn new(kind: SourceKind, source: Value) -> Self {
        let membership = Membership { cluster_id: EtcdId(7), from: "etcd-0".into(), peers: Vec::new() };
        Self {
            kind,
            source,
            children: Vec::new(),
            pods: Vec::new(),
            config_maps: Vec::new(),
            volumes: Vec::new(),
            services: Vec::new(),
            budgets: Vec::new(),
            answers: Answers {
                probes: Default::default(),
                membership: Some(membership),
                server_names: Default::default(),
            },
            changes: json!({}),
            admits_peer: |_| true,
        }
    }

    /// Adds a healthy member. Its volume is mounted at /data, and each Secret at /secrets/NAME.
    fn add_member(&mut self, name: &str, domain: &str, owner: &Value, container: &Value, secrets: &[&str]) {
        let claim = format!("data-{name}");
        let mut volumes = vec![json!({"name": "data", "persistentVolumeClaim": {"claimName": claim}})];
        let mut mounts = vec![json!({"name": "data", "mountPath": "/data"})];
        for secret in secrets {
            volumes.push(json!({"name": secret, "secret": {"secretName": secret}}));
            mounts.push(json!({"name": secret, "mountPath": format!("/secrets/{secret}/")}));
        }
        let ports = json!([{"name": "etcd-client", "containerPort": 2379}]);
        let usual =
            json!({"name": "etcd", "image": "quay.io/coreos/etcd:v3.6.17", "ports": ports, "volumeMounts": mounts});
        let spec = json!({"containers": [merged(usual, container.clone())], "volumes": volumes});
        let metadata = json!({"labels": {"app": "etcd", "member": name, "controller-revision-hash": "same"}});
        let pod = json!({"metadata": metadata, "spec": spec, "status": {"phase": "Running"}});
        self.pods.push(object("Pod", name, Some(owner), pod));
        let bound = json!({"spec": {"storageClassName": "fast"}, "status": {"capacity": {"storage": "1024Mi"}}});
        self.volumes.push(object("PersistentVolumeClaim", &claim, None, bound));

        let id = EtcdId(self.pods.len() as u64);
        let version = "3.6.17".parse().unwrap();
        let probe = Probe { cluster_id: EtcdId(7), id, read: true, version, ..Probe::default() };
        self.answers.probes.insert(name.into(), Ok(probe));
        self.peers().push(Peer {
            id,
            urls: vec![format!("http://{name}.{domain}:2380")],
            learner: false,
            started: true,
        });
    }

    /// Written by hand, with a headless Service of the set's own name.
    pub fn stateful_set() -> Self {
        let labels = json!({"team": "storage", "helm.sh/chart": "etcd", "app.kubernetes.io/managed-by": "Helm"});
        let set = object("StatefulSet", "etcd", None, json!({"metadata": {"labels": labels}}));
        let mut shape = Self::new(SourceKind::StatefulSet, set.clone());
        let container = json!({"args": ["--name=$(POD_NAME)", "--data-dir=/data/etcd", "--max-txn-ops", "300"]});
        for name in ["etcd-0", "etcd-1"] {
            shape.add_member(name, "etcd.shop.svc", &set, &container, &[]);
        }
        shape.services = vec![service("etcd", None, "None"), service("etcd-client", None, "10.96.0.7")];
        shape.budgets = vec![budget("etcd-budget", None)];
        shape
    }

    /// Settings in the environment, user 1001, a password in a projected volume, signed tokens, and a stop hook.
    pub fn bitnami() -> Self {
        let set = object("StatefulSet", "etcd", None, json!({}));
        let mut shape = Self::new(SourceKind::StatefulSet, set.clone());
        let container = json!({
            "image": "bitnami/etcd:3.6",
            "env": [
                {"name": "ETCD_DATA_DIR", "value": "/data/data"},
                {"name": "ETCD_AUTH_TOKEN", "value": "jwt,priv-key=/secrets/token/jwt.pem,sign-method=RS256,ttl=10m"},
                {"name": "ETCD_ON_K8S", "value": "yes"},
                {"name": "ETCD_LOG_LEVEL", "value": "info"},
                {"name": "ETCD_SCRIPT_OPTION", "value": "hidden"},
                {"name": "ETCD_ROOT_PASSWORD_FILE", "value": "/secrets/etcd/root"},
                {"name": "BITNAMI_DEBUG", "value": "false"},
                {"name": "MY_POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}},
            ],
            "securityContext": {"runAsUser": 1001},
            "lifecycle": {"preStop": {"exec": {"command": ["/opt/bitnami/scripts/etcd/prestop.sh"]}}},
        });
        for name in ["etcd-0", "etcd-1"] {
            shape.add_member(name, "etcd-headless.shop.svc.cluster.local", &set, &container, &["token", "etcd"]);
        }
        shape.declare(|pod| {
            pod["volumes"][2] = json!({"name": "etcd", "projected": {"sources": [{"secret": {"name": "etcd"}}]}});
            pod["securityContext"] = json!({"runAsUser": 5, "fsGroup": 1001, "sysctls": []});
            pod["serviceAccountName"] = "etcd".into();
            let mounts = json!([{"name": "data", "mountPath": "/data"}]);
            pod["initContainers"] = json!([{"name": "volume-permissions", "image": "shell", "volumeMounts": mounts}]);
        });
        for pod in &mut shape.pods {
            pod["metadata"]["annotations"] = json!({"prometheus.io/scrape": "true", "checksum/token": "1"});
        }
        shape.services = vec![service("etcd", None, "10.96.0.7"), service("etcd-headless", None, "None")];
        shape
    }

    /// Three members with no budget. One Secret has both certificates, and each of those lists the members.
    pub fn kamaji() -> Self {
        let set = object("StatefulSet", "etcd", None, json!({}));
        let mut shape = Self::new(SourceKind::StatefulSet, set.clone());
        let mut arguments = vec![
            "--data-dir=/data --listen-peer-urls=https://0.0.0.0:2380 --listen-client-urls=https://0.0.0.0:2379".into(),
        ];
        for (prefix, stem) in [("", "server"), ("peer-", "peer")] {
            arguments.push(format!("--{prefix}cert-file=/secrets/etcd-certs/{stem}.pem"));
            arguments.push(format!("--{prefix}key-file=/secrets/etcd-certs/{stem}-key.pem"));
            arguments.push(format!("--{prefix}trusted-ca-file=/secrets/etcd-certs/ca.crt"));
        }
        let domain = "etcd.shop.svc.cluster.local";
        for name in ["etcd-0", "etcd-1", "etcd-2"] {
            shape.add_member(name, domain, &set, &json!({"args": arguments}), &["etcd-certs"]);
            shape.answers.server_names.insert(format!("{name}.{domain}"));
        }
        let others = ["etcd-client.shop.svc.cluster.local", "etcd-server", "etcd-server.shop.svc"];
        shape.answers.server_names.extend(others.map(String::from));
        shape.admits_peer = |host| host.starts_with("etcd-");
        shape.services = vec![service("etcd", None, "None"), service("etcd-client", None, "10.96.0.7")];
        shape
    }

    /// The same files, projected from two Secrets of cert-manager's.
    pub fn kamaji_with_cert_manager() -> Self {
        let source = |stem: &str| {
            let items = [("tls.crt", format!("{stem}.pem")), ("tls.key", format!("{stem}-key.pem"))];
            let mut items = items.map(|(key, path)| json!({"key": key, "path": path})).to_vec();
            if stem == "server" {
                items.push(json!({"key": "ca.crt", "path": "ca.crt"}));
            }
            json!({"secret": {"name": format!("etcd-{stem}-certs"), "items": items}})
        };
        let volume = json!({"name": "etcd-certs", "projected": {"sources": [source("server"), source("peer")]}});
        let mut shape = Self::kamaji();
        shape.declare(|pod| pod["volumes"][1] = volume.clone());
        shape
    }

    /// Peers on auto-TLS, the member list in a ConfigMap, and everything owned by the operator's resource.
    pub fn legacy() -> Self {
        let cluster = object("EtcdCluster", "etcd", None, json!({}));
        let set = object("StatefulSet", "etcd", Some(&cluster), json!({}));
        let mut shape = Self::new(SourceKind::Legacy, cluster.clone());
        let arguments = [
            "--data-dir=/data/default.etcd --listen-peer-urls=https://0.0.0.0:2380 --peer-auto-tls",
            "--auto-compaction-retention=5m --snapshot-count=10000 --quota-backend-bytes=1020054732",
        ];
        let container = json!({"args": arguments, "envFrom": [{"configMapRef": {"name": "etcd-cluster-state"}}]});
        for name in ["etcd-0", "etcd-1"] {
            shape.add_member(name, "etcd-headless.shop.svc", &set, &container, &[]);
        }
        let owner = Some(&cluster);
        let state = json!({"data": {"ETCD_INITIAL_CLUSTER_STATE": "new"}});
        shape.children = vec![set, object("StatefulSet", "unrelated", None, json!({}))];
        shape.config_maps = vec![object("ConfigMap", "etcd-cluster-state", owner, state)];
        shape.services = vec![service("etcd", owner, "10.96.0.7"), service("etcd-headless", owner, "None")];
        shape.budgets = vec![budget("etcd", owner)];
        shape
    }

    /// Members with random names, which own their Pods, and mutual TLS from the user's Secrets.
    pub fn cozystack() -> Self {
        let tls = json!({"client": {"operatorClientSecretRef": {"name": "operator"}}});
        let cluster = object("EtcdCluster", "etcd", None, json!({"spec": {"tls": tls}}));
        let mut shape = Self::new(SourceKind::Cozystack, cluster.clone());
        let arguments = [
            "--data-dir=/data --listen-peer-urls=https://0.0.0.0:2380 --listen-client-urls=https://0.0.0.0:2379",
            "--cert-file=/secrets/server/tls.crt --key-file=/secrets/server/tls.key",
            "--trusted-ca-file=/secrets/server/ca.crt --peer-trusted-ca-file=/secrets/server/peers.crt",
            "--peer-cert-file=/secrets/peer/tls.crt --peer-key-file=/secrets/peer/key.pem",
        ];
        for name in ["etcd-b7k2x", "etcd-qm4zt"] {
            let member = object("EtcdMember", name, Some(&cluster), json!({}));
            shape.add_member(name, "etcd.shop.svc", &member, &json!({"args": arguments}), &["server", "peer"]);
            shape.children.push(member);
        }
        shape.services = vec![service("etcd", Some(&cluster), "None")];
        shape
    }

    pub fn peers(&mut self) -> &mut Vec<Peer> {
        &mut self.answers.membership.as_mut().unwrap().peers
    }

    pub fn probe(&mut self, name: &str) -> &mut Probe {
        self.answers.probes.get_mut(name).unwrap().as_mut().unwrap()
    }

    /// Changes the spec of each Pod of a StatefulSet, and makes that the set's template, but for the claim.
    pub fn declare(&mut self, change: impl Fn(&mut Value)) {
        for pod in &mut self.pods {
            change(&mut pod["spec"]);
        }
        let mut spec = self.pods[0]["spec"].clone();
        spec["volumes"].as_array_mut().unwrap().remove(0);
        self.source["spec"] = json!({"template": {"metadata": {"labels": {"app": "etcd"}}, "spec": spec}});
    }

    /// Gives the first member one more argument.
    pub fn add_argument(&mut self, argument: &str) {
        self.pods[0]["spec"]["containers"][0]["args"].as_array_mut().unwrap().push(argument.into());
    }

    pub fn adopt(&self) -> anyhow::Result<Surveyed> {
        let listed = Listed {
            source: parse(self.source.clone()),
            children: parse(json!(self.children)),
            pods: parse(json!(self.pods)),
            config_maps: parse(json!(self.config_maps)),
            volumes: parse(json!(self.volumes)),
            services: parse(json!(self.services)),
            budgets: parse(json!(self.budgets)),
        };
        let inventory = Inventory::new(&AdoptionSource { kind: self.kind, name: "etcd".into() }, listed)?;
        Surveying::begin(&inventory, &self.changes)?.finish(
            &Names::new("shop", "etcd"),
            &self.answers,
            self.admits_peer,
        )
    }
}
