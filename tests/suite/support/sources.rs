//! Running clusters as other tools lay them out. The etcd in them is real; their operators are not here.

use super::*;

pub const LEGACY: &str = "etcd.aenix.io/v1alpha1";
pub const COZYSTACK: &str = "etcd-operator.cozystack.io/v1alpha2";
const IMAGE: &str = "quay.io/coreos/etcd:v3.6.17";

#[derive(Clone, Copy)]
enum Kind {
    StatefulSet,
    Legacy,
    Cozystack,
}

/// A cluster named `etcd`.
pub struct Source<'a> {
    pub space: &'a Space,
    kind: Kind,
    /// Its client Service.
    pub service: &'static str,
    pub members: Vec<String>,
}

fn numbered(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("etcd-{number}")).collect()
}

fn legacy_labels() -> Value {
    json!({"app.kubernetes.io/name": "etcd", "app.kubernetes.io/instance": "etcd", "app.kubernetes.io/managed-by": "etcd-operator"})
}

fn variables(pairs: &[(&str, String)]) -> Vec<Value> {
    let own_name = json!({"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}});
    [own_name].into_iter().chain(pairs.iter().map(|(name, value)| json!({"name": name, "value": value}))).collect()
}

impl<'a> Source<'a> {
    fn new(space: &'a Space, kind: Kind, service: &'static str, members: Vec<String>) -> Self {
        api::all("Namespace")
            .patch(&space.name, json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "baseline"}}}));
        Self { space, kind, service, members }
    }

    fn initial_cluster(&self, scheme: &str, domain: &str) -> String {
        let peers: Vec<_> = self.members.iter().map(|name| format!("{name}={scheme}://{name}.{domain}:2380")).collect();
        peers.join(",")
    }

    /// The settings that make one member of the cluster, as pairs of flag and value.
    fn identity(&self, scheme: &str, domain: &str, data: &str) -> Vec<(&'static str, String)> {
        vec![
            ("name", "$(POD_NAME)".into()),
            ("data-dir", data.into()),
            ("listen-peer-urls", format!("{scheme}://0.0.0.0:2380")),
            ("listen-client-urls", "http://0.0.0.0:2379".into()),
            ("initial-advertise-peer-urls", format!("{scheme}://$(POD_NAME).{domain}:2380")),
            ("advertise-client-urls", format!("http://$(POD_NAME).{domain}:2379")),
            ("initial-cluster", self.initial_cluster(scheme, domain)),
        ]
    }

    fn container(settings: &[(&str, String)], mount: &str) -> Value {
        json!({
            "name": "etcd", "image": IMAGE, "command": ["etcd"], "env": variables(&[]),
            "args": settings.iter().map(|(flag, value)| format!("--{flag}={value}")).collect::<Vec<_>>(),
            "ports": [{"name": "etcd-client", "containerPort": 2379}],
            "volumeMounts": [{"name": "data", "mountPath": mount}],
            "readinessProbe": {"httpGet": {"path": "/readyz", "port": 2379}, "periodSeconds": 2},
        })
    }

    fn services(&self, headless: &str, labels: &Value, metadata: &Value) {
        let client = json!({"name": "client", "port": 2379, "targetPort": "etcd-client"});
        let names = json!({"clusterIP": "None", "publishNotReadyAddresses": true, "selector": labels, "ports": [{"name": "peer", "port": 2380}, client]});
        self.space.of("Service").create(headless, json!({"metadata": metadata, "spec": names}));
        self.space
            .of("Service")
            .create(self.service, json!({"metadata": metadata, "spec": {"selector": labels, "ports": [client]}}));
    }

    fn budget(&self, name: &str, labels: &Value, metadata: &Value) {
        self.space.of("PodDisruptionBudget").create(
            name,
            json!({"metadata": metadata, "spec": {"maxUnavailable": 1, "selector": {"matchLabels": labels}}}),
        );
    }

    fn set(&self, headless: &str, claim: &str, labels: &Value, metadata: &Value, pod: Value) {
        self.services(headless, labels, metadata);
        let claims = json!([{"metadata": {"name": claim}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}}]);
        let spec = json!({
            "replicas": self.members.len(), "serviceName": headless, "podManagementPolicy": "Parallel", "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod}, "volumeClaimTemplates": claims,
        });
        self.space.of("StatefulSet").create("etcd", json!({"metadata": metadata, "spec": spec}));
    }

    fn started(self) -> Self {
        let is_ready =
            |name: &String| self.space.of("Pod").get(name)["status"]["containerStatuses"][0]["ready"] == true;
        until("the source is ready", || self.members.iter().all(is_ready));
        self
    }

    /// Written by hand: run as root, with a headless Service of the set's own name and its own name for claims.
    pub fn stateful_set(space: &'a Space, members: usize) -> Self {
        Self::unstarted_stateful_set(space, members, json!({})).started()
    }

    /// With these changes to its container.
    pub fn unstarted_stateful_set(space: &'a Space, members: usize, changes: Value) -> Self {
        let source = Self::new(space, Kind::StatefulSet, "etcd-client", numbered(members));
        let labels = json!({"app": "etcd"});
        let mut container =
            Self::container(&source.identity("http", &format!("etcd.{}.svc", space.name), "/data/etcd"), "/data");
        json_patch::merge(&mut container, &changes);
        container["volumeMounts"][0]["name"] = "store".into();
        container["args"].as_array_mut().unwrap().extend([json!("--max-txn-ops"), json!("300")]);
        let spread = json!([{"maxSkew": 1, "topologyKey": "kubernetes.io/hostname", "whenUnsatisfiable": "ScheduleAnyway", "labelSelector": {"matchLabels": labels}}]);
        source.set(
            "etcd",
            "store",
            &labels,
            &json!({}),
            json!({"containers": [container], "topologySpreadConstraints": spread}),
        );
        source.budget("etcd-budget", &labels, &json!({}));
        source
    }

    /// Peers on auto-TLS, the member list in a ConfigMap, and everything owned by the operator's resource.
    pub fn legacy(space: &'a Space, members: usize) -> Self {
        let source = Self::new(space, Kind::Legacy, "etcd", numbered(members));
        let clusters = api::define(LEGACY, "EtcdCluster", space);
        let resource = clusters.create("etcd", json!({"spec": {"replicas": members}}));
        let owned = json!({"ownerReferences": api::owner(&resource)});
        let labels = legacy_labels();
        let domain = format!("etcd-headless.{}.svc", space.name);
        let mut settings = source.identity("https", &domain, "/var/run/etcd/default.etcd");
        settings.retain(|(flag, _)| *flag != "initial-cluster");
        let state = json!({
            "ETCD_INITIAL_CLUSTER": source.initial_cluster("https", &domain),
            "ETCD_INITIAL_CLUSTER_STATE": "new",
            "ETCD_INITIAL_CLUSTER_TOKEN": "etcd",
        });
        space.of("ConfigMap").create("etcd-cluster-state", json!({"metadata": owned, "data": state}));
        settings.extend(
            [
                ("peer-auto-tls", "true"),
                ("auto-compaction-retention", "5m"),
                ("snapshot-count", "10000"),
                ("quota-backend-bytes", "1020054732"),
            ]
            .map(|(flag, value)| (flag, value.into())),
        );
        let container = merged(
            Self::container(&settings, "/var/run/etcd"),
            json!({"envFrom": [{"configMapRef": {"name": "etcd-cluster-state"}}]}),
        );
        source.set("etcd-headless", "data", &labels, &owned, json!({"containers": [container]}));
        source.budget("etcd", &labels, &owned);
        source.started()
    }

    /// What the legacy operator does on its return: it makes its resource the owner of whole new objects, which keep
    /// no label or key of the old ones, and gives permission to form a cluster.
    pub fn overwrite_as_legacy(&self, owner: &Value) {
        let labels = legacy_labels();
        let replace = |kind: &str, name: &str, field: &str, value: Value| {
            let metadata = [("labels", json!({})), ("ownerReferences", owner.clone())];
            let mut changes = vec![json!({"op": "add", "path": field, "value": value})];
            changes.extend(
                metadata.map(|(key, value)| json!({"op": "add", "path": format!("/metadata/{key}"), "value": value})),
            );
            if kind == "ConfigMap" {
                changes.push(json!({"op": "add", "path": "/binaryData", "value": {}}));
            }
            self.space.of(kind).patch(name, json!(changes));
        };
        let everyone = self.initial_cluster("https", &format!("etcd-headless.{}.svc", self.space.name));
        let state = json!({"ETCD_INITIAL_CLUSTER": everyone, "ETCD_INITIAL_CLUSTER_STATE": "new"});
        replace("ConfigMap", "etcd-cluster-state", "/data", state);
        replace("PodDisruptionBudget", "etcd", "/spec/selector", json!({"matchLabels": labels}));
        for service in ["etcd", "etcd-headless"] {
            replace("Service", service, "/spec/selector", labels.clone());
        }
    }

    /// Mutual TLS from a projected volume, with certificates that list each member, and a root that has only a
    /// certificate. It has no budget and no readiness probe, and has a sidecar that mounts the data and the certificates.
    pub fn kamaji(space: &'a Space, members: usize) -> Self {
        let source = Self::new(space, Kind::StatefulSet, "etcd-client", numbered(members));
        let ca = Ca::new();
        let domain = format!("etcd.{}.svc", space.name);
        let mut hosts = vec![format!("etcd-client.{}.svc", space.name)];
        for name in &source.members {
            hosts.extend([format!("{name}.{domain}"), format!("{name}.{domain}.cluster.local")]);
        }
        for (name, user) in
            [("server", "etcd"), ("peer", "etcd"), ("etcd-root-client-certs", "root"), ("etcd-client-tls", "root")]
        {
            space.of("Secret").create(name, ca.secret(user, &hosts));
        }
        let mut settings = source.identity("https", &format!("{domain}.cluster.local"), "/var/run/etcd");
        for (_, value) in &mut settings {
            *value = value.replace("http:", "https:");
        }
        let files = [
            ("cert-file", "server", "tls.crt"),
            ("key-file", "server", "tls.key"),
            ("trusted-ca-file", "server", "ca.crt"),
            ("peer-cert-file", "peer", "tls.crt"),
            ("peer-key-file", "peer", "tls.key"),
            ("peer-trusted-ca-file", "server", "ca.crt"),
        ];
        settings.extend(files.map(|(flag, ..)| (flag, format!("/pki/{flag}.pem"))));
        settings.push(("client-cert-auth", "true".into()));
        let sources = files.map(|(flag, secret, key)| json!({"secret": {"name": secret, "items": [{"key": key, "path": format!("{flag}.pem")}]}}));
        let mounts = json!([{"name": "store", "mountPath": "/var/run/etcd"}, {"name": "tls", "mountPath": "/pki"}]);
        let container = merged(Self::container(&settings, ""), json!({"volumeMounts": mounts, "readinessProbe": null}));
        let sidecar = json!({"name": "gateway", "image": IMAGE, "args": ["gateway", "start"], "volumeMounts": mounts});
        let pod = json!({"containers": [container, sidecar], "volumes": [{"name": "tls", "projected": {"sources": sources}}]});
        source.set("etcd", "store", &json!({"app": "etcd"}), &json!({}), pod);
        let source = source.started();
        until("it serves", || source.etcdctl("endpoint health").code == 0);
        source.etcdctl("user add root --no-password").exited(0);
        source.etcdctl("auth enable").exited(0);
        source
    }

    /// Settings in the environment, user 1001, a password in a projected volume, signed tokens, and a stop hook. etcd's
    /// own image has no shell for the chart's scripts, so this hook writes a key where the real one removes its member.
    pub fn bitnami(space: &'a Space, members: usize) -> Self {
        let source = Self::new(space, Kind::StatefulSet, "etcd", numbered(members));
        let labels = json!({"app.kubernetes.io/name": "etcd", "app.kubernetes.io/component": "etcd"});
        let key = run("openssl genrsa 2048");
        space.of("Secret").create("etcd", json!({"stringData": {"etcd-root-password": "bitnami"}}));
        space.of("Secret").create("token", json!({"stringData": {"jwt-token.pem": key}}));
        space.of("ServiceAccount").create("etcd", json!({}));
        let mut settings =
            source.identity("http", &format!("etcd-headless.{}.svc.cluster.local", space.name), "/bitnami/etcd/data");
        settings.extend(
            [
                ("auth-token", "jwt,priv-key=/opt/bitnami/etcd/certs/token/jwt-token.pem,sign-method=RS256,ttl=10m"),
                ("root-password-file", "/opt/bitnami/etcd/secrets/etcd-root-password"),
                ("on-k8s", "yes"),
                ("log-level", "info"),
            ]
            .map(|(flag, value)| (flag, value.into())),
        );
        let names: Vec<_> =
            settings.iter().map(|(flag, _)| format!("ETCD_{}", flag.to_uppercase().replace('-', "_"))).collect();
        let environment = variables(
            &names.iter().map(String::as_str).zip(settings.into_iter().map(|(_, value)| value)).collect::<Vec<_>>(),
        );
        let container = merged(
            Self::container(&[], "/bitnami/etcd"),
            json!({
                "env": environment,
                "volumeMounts": [{"name": "data", "mountPath": "/bitnami/etcd"}, {"name": "token", "mountPath": "/opt/bitnami/etcd/certs/token/"}, {"name": "secrets", "mountPath": "/opt/bitnami/etcd/secrets"}],
                "lifecycle": {"preStop": {"exec": {"command": ["etcdctl", "--user", "root:bitnami", "put", "stop-hook", "ran on a member"]}}},
            }),
        );
        let user = json!({"runAsUser": 1001, "runAsGroup": 1001, "fsGroup": 1001});
        // The chart projects only the first. With two, only their keys tell which has the password.
        let secrets = json!({"sources": [{"secret": {"name": "etcd"}}, {"secret": {"name": "token"}}]});
        let volumes =
            json!([{"name": "token", "secret": {"secretName": "token"}}, {"name": "secrets", "projected": secrets}]);
        let pod = json!({"containers": [container], "securityContext": user, "serviceAccountName": "etcd", "volumes": volumes});
        source.set("etcd-headless", "data", &labels, &json!({}), pod);
        source.budget("etcd", &labels, &json!({}));
        let source = source.started();
        source.etcdctl("user add root:bitnami").exited(0);
        source.etcdctl("auth enable").exited(0);
        source
    }

    /// Members with random names, which own their Pods and volumes, and mutual TLS from the user's Secrets.
    pub fn cozystack(space: &'a Space, members: usize) -> Self {
        let names = ["etcd-b7k2x", "etcd-qm4zt", "etcd-x9wfd"][..members].iter().map(|name| name.to_string()).collect();
        let source = Self::new(space, Kind::Cozystack, "etcd-client", names);
        let ca = Ca::new();
        let domain = format!("etcd.{}.svc", space.name);
        let hosts = [
            format!("*.{domain}"),
            format!("*.{domain}.cluster.local"),
            domain.clone(),
            format!("etcd-client.{}.svc", space.name),
        ];
        for name in ["server", "peer", "etcd-client-tls"] {
            space.of("Secret").create(name, ca.secret(name, &hosts));
        }
        let tls = json!({"client": {"serverSecretRef": {"name": "server"}, "operatorClientSecretRef": {"name": "etcd-client-tls"}}, "peer": {"secretRef": {"name": "peer"}}});
        let resource = api::define(COZYSTACK, "EtcdCluster", space).create("etcd", json!({"spec": {"tls": tls}}));
        let owned = json!({"ownerReferences": api::owner(&resource)});
        let labels = json!({"etcd-operator.cozystack.io/cluster": "etcd"});
        source.services("etcd", &labels, &owned);
        source.budget("etcd", &labels, &owned);
        let mut settings: Vec<_> = source
            .identity("https", &domain, "/var/lib/etcd")
            .into_iter()
            .map(|(flag, value)| (flag, value.replace("http:", "https:")))
            .collect();
        let files =
            [("cert-file", "client/tls.crt"), ("key-file", "client/tls.key"), ("trusted-ca-file", "client/ca.crt")];
        let peer_files = [
            ("peer-cert-file", "peer/tls.crt"),
            ("peer-key-file", "peer/tls.key"),
            ("peer-trusted-ca-file", "peer/ca.crt"),
        ];
        settings
            .extend(files.into_iter().chain(peer_files).map(|(flag, file)| (flag, format!("/etc/etcd/tls/{file}"))));
        settings.push(("listen-metrics-urls", "http://0.0.0.0:2381".into()));
        let mounts = json!([{"name": "data", "mountPath": "/var/lib/etcd"}, {"name": "server", "mountPath": "/etc/etcd/tls/client"}, {"name": "peer", "mountPath": "/etc/etcd/tls/peer"}]);
        let container = merged(
            Self::container(&settings, ""),
            json!({"volumeMounts": mounts, "readinessProbe": {"httpGet": {"port": 2381}}}),
        );
        for name in &source.members {
            let metadata = merged(owned.clone(), json!({"finalizers": ["etcd-operator.cozystack.io/member-cleanup"]}));
            let member = api::define(COZYSTACK, "EtcdMember", space).create(name, json!({"metadata": metadata}));
            let metadata = json!({"ownerReferences": api::owner(&member), "labels": merged(labels.clone(), json!({"app.kubernetes.io/component": name}))});
            let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
            space
                .of("PersistentVolumeClaim")
                .create(&format!("data-{name}"), json!({"metadata": metadata, "spec": claim}));
            let secret = |name| json!({"name": name, "secret": {"secretName": name}});
            let volumes = json!([{"name": "data", "persistentVolumeClaim": {"claimName": format!("data-{name}")}}, secret("server"), secret("peer")]);
            let user = json!({"runAsUser": 65532, "runAsGroup": 65532, "fsGroup": 65532});
            let spec = json!({"hostname": name, "subdomain": "etcd", "containers": [container], "volumes": volumes, "securityContext": user});
            space.of("Pod").create(name, json!({"metadata": metadata, "spec": spec}));
        }
        source.started()
    }

    /// A stand-in for the source's operator, which only has to be there to be stopped. Its Pods fit no node, and so
    /// cost the lab nothing.
    pub fn operator(&self) {
        let pod =
            json!({"nodeSelector": {"no": "node"}, "containers": [{"name": "operator", "image": "lab.local/pause:1"}]});
        let spec = json!({"replicas": 2, "selector": {"matchLabels": {"is": "old"}}, "template": {"metadata": {"labels": {"is": "old"}}, "spec": pod}});
        self.space.of("Deployment").create("old", json!({"spec": spec}));
    }

    /// The rights by which the legacy operator is known.
    pub fn give_operator_its_role(&self) {
        let of = |kind| api::custom("rbac.authorization.k8s.io/v1", kind, Some(&self.space.name));
        let rule = json!({"apiGroups": ["etcd.aenix.io"], "resources": ["etcdclusters/status"], "verbs": ["update"]});
        of("Role").create("old", json!({"rules": [rule]}));
        let subjects = json!([{"kind": "ServiceAccount", "name": "default"}]);
        of("RoleBinding").create("old", json!({"roleRef": {"kind": "Role", "name": "old"}, "subjects": subjects}));
    }

    /// The flag that gives the command these fields of the spec.
    pub fn spec_flag(&self, fields: &str) -> String {
        let file = in_lab(&format!("{}.yaml", self.space.name));
        std::fs::write(&file, fields).unwrap();
        format!("--spec {file}")
    }

    pub fn command(&self, flags: &str) -> String {
        let space = &self.space.name;
        let source = match self.kind {
            Kind::StatefulSet => "statefulset/etcd".into(),
            Kind::Legacy => format!("legacy/etcd --legacy-operator {space}/old"),
            Kind::Cozystack => format!("cozystack/etcd --legacy-operator {space}/old"),
        };
        format!("quorate adopt {source} -n {space} {flags}")
    }

    pub fn cluster(&self) -> Cluster<'a> {
        Cluster { space: self.space, name: "etcd".into() }
    }

    pub fn etcdctl(&self, command: &str) -> Ran {
        self.cluster().etcdctl_on(&[&self.members[0]], command)
    }

    /// A client as applications have had it all along.
    pub fn client(&self) -> Client {
        self.logged_in(self.cluster().client_of(self.service))
    }

    pub fn logged_in(&self, client: Client) -> Client {
        if self.space.of("Secret").get("etcd").is_null() { client } else { client.with_password("bitnami") }
    }
}
