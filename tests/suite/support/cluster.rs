//! An EtcdCluster under test.

use super::*;
use quorate_core::record::Record;
use std::collections::BTreeMap;

const LEDGER: &str = "etcd.quorate.dev/ledger";

pub struct Cluster<'a> {
    pub space: &'a Space,
    pub name: String,
}

impl Cluster<'_> {
    pub fn object(&self) -> Value {
        self.space.of("EtcdCluster").get(&self.name)
    }

    pub fn status(&self) -> Value {
        self.object()["status"].take()
    }

    #[track_caller]
    pub fn edit(&self, spec: Value) {
        self.space.of("EtcdCluster").patch(&self.name, json!({"spec": spec}));
    }

    /// Edits the spec, and waits until the cluster matches it.
    #[track_caller]
    pub fn change(&self, spec: Value) {
        self.edit(spec);
        self.ready();
    }

    /// Edits the spec as `kubectl replace` does, which drops the annotations and finalizers that the manifest lacks.
    #[track_caller]
    pub fn replace(&self, spec: Value) {
        let dropped = json!({"annotations": null, "finalizers": null});
        self.space.of("EtcdCluster").patch(&self.name, json!({"metadata": dropped, "spec": spec}));
    }

    /// The text of the ledger annotation, which is empty if there is none.
    pub fn ledger(&self) -> String {
        text(&self.object()["metadata"]["annotations"][LEDGER])
    }

    #[track_caller]
    pub fn overwrite_ledger(&self, ledger: &str) {
        self.space.of("EtcdCluster").patch(&self.name, json!({"metadata": {"annotations": {LEDGER: ledger}}}));
    }

    pub fn holds(&self, condition: &str) -> bool {
        api::condition(&self.object(), condition)["status"] == "True"
    }

    #[track_caller]
    pub fn ready(&self) {
        until(&format!("{} is Ready", self.name), || self.holds("Ready"));
    }

    /// Waits until the cluster is Ready with just these members, given by number.
    #[track_caller]
    pub fn ready_with(&self, numbers: &[u32]) {
        let expected: Vec<_> = numbers.iter().map(|number| format!("{}-{number}", self.name)).collect();
        until(&format!("it is Ready with {expected:?}"), || self.members() == expected && self.holds("Ready"));
    }

    /// Waits until a condition has this reason, and gives its message.
    #[track_caller]
    pub fn reaches(&self, condition: &str, reason: &str) -> String {
        found(&format!("{condition} has the reason {reason}"), || {
            let condition = api::condition(&self.object(), condition);
            (condition["reason"] == reason).then(|| text(&condition["message"]))
        })
    }

    #[track_caller]
    pub fn waits_for(&self, words: &str) {
        until(&format!("it waits for `{words}`"), || {
            items(&self.status()["waitingFor"]).iter().any(|wait| text(wait).contains(words))
        });
    }

    /// The entry of `status.policies` for a hook.
    pub fn serving(&self, hook: &str) -> Value {
        items(&self.status()["policies"]).iter().find(|policy| policy["hook"] == hook).cloned().unwrap_or_default()
    }

    /// The message of the entry in `status.warnings` that has this reason.
    pub fn warning(&self, reason: &str) -> Option<String> {
        let status = self.status();
        let warning = items(&status["warnings"]).iter().find(|warning| warning["reason"] == reason)?;
        Some(text(&warning["message"]))
    }

    pub fn incarnation(&self) -> String {
        text(&self.status()["incarnation"])
    }

    pub fn members(&self) -> Vec<String> {
        items(&self.status()["members"]).iter().map(|member| text(&member["name"])).collect()
    }

    /// A member's entry in status.
    pub fn member(&self, name: &str) -> Value {
        items(&self.status()["members"]).iter().find(|member| member["name"] == name).cloned().unwrap_or_default()
    }

    /// The leader's entry in status.
    #[track_caller]
    pub fn leader(&self) -> Value {
        found("a member leads", || {
            items(&self.status()["members"]).iter().find(|member| member["leader"] == true).cloned()
        })
    }

    pub fn children(&self, kind: &str) -> Vec<Value> {
        self.space.of(kind).list(&format!("etcd.quorate.dev/cluster={}", self.name))
    }

    pub fn uids(&self, kind: &str) -> BTreeMap<String, String> {
        self.children(kind).iter().map(|child| (api::name(child), text(&child["metadata"]["uid"]))).collect()
    }

    /// Changes whenever a Pod is made again or its container restarts.
    pub fn processes(&self) -> BTreeMap<String, (Value, Value)> {
        let process = |pod: &Value| {
            (pod["metadata"]["uid"].clone(), pod["status"]["containerStatuses"][0]["restartCount"].clone())
        };
        self.children("Pod").iter().map(|pod| (api::name(pod), process(pod))).collect()
    }

    /// Waits until the operator has reported on an edit that changes nothing else.
    #[track_caller]
    pub fn reconcile(&self) {
        let deadline = self.object()["spec"]["progressDeadlineSeconds"].as_u64().unwrap();
        self.edit(json!({"progressDeadlineSeconds": deadline + 1}));
        until("the operator has seen the edit", || {
            let cluster = self.object();
            cluster["status"]["observedGeneration"] == cluster["metadata"]["generation"]
        });
    }

    pub fn mark(&self, member: &str) {
        self.space
            .of("EtcdMember")
            .patch(member, json!({"metadata": {"annotations": {"etcd.quorate.dev/replace": "true"}}}));
    }

    /// Cuts the five minutes of grace short for a member that is down, and not for its successor.
    pub fn lose_patience_with(&self, member: &str) {
        let no_successor = self.space.hold("membership");
        let impatient = self.space.policy("disowning", "builtin", json!({"unhealthyAfter": "1s"}));
        until("it is disowned", || self.member(member)["ownership"] == "disowned");
        [impatient, no_successor].iter().for_each(|policy| api::all("EtcdPolicy").delete(policy));
    }

    /// Deletes a Pod, and waits until there is another of its name.
    pub fn delete_pod(&self, member: &str) {
        let pods = self.space.of("Pod");
        let old = self.space.of("Pod").uid(member);
        pods.delete(member);
        until("the Pod is made again", || ![old.clone(), String::new()].contains(&pods.uid(member)));
    }

    /// The folder that stands in for a member's volume.
    pub fn disk(&self, member: &str) -> String {
        in_lab(&format!("volumes/{}", self.space.of("PersistentVolumeClaim").uid(&format!("data-{member}"))))
    }

    /// Kills a member's etcd process, which the kubelet then starts again in the same Pod.
    pub fn crash(&self, member: &str) {
        operator::kill_container(&self.space.of("Pod").get(member));
    }

    /// Waits until the restore is refused, and gives the cause. No member and no volume may have been made.
    #[track_caller]
    pub fn refuses_to_restore(&self) -> String {
        let cause = self.reaches("Stalled", "RestoreFailed");
        for kind in ["EtcdMember", "PersistentVolumeClaim"] {
            assert_eq!(self.children(kind), Vec::<Value>::new(), "{cause}");
        }
        cause
    }

    /// Runs a `quorate` command on this cluster.
    pub fn quorate(&self, command: &str) -> Ran {
        try_run(&format!("quorate {command} {} -n {}", self.name, self.space.name))
    }

    pub fn decisions(&self) -> Vec<Record> {
        self.quorate("decisions").exited(0).lines().map(|line| Record::parse(line).unwrap()).collect()
    }

    /// Each decision as `HOOK ACTION: REASON`, a line each.
    pub fn answers(&self) -> String {
        self.decisions().iter().map(|record| format!("{} {}\n", record.hook, record.answer())).collect()
    }

    /// Unchanged for as long as the cluster has not lost its quorum.
    pub fn available_since(&self) -> Value {
        found("it is Available", || {
            let mut condition = api::condition(&self.object(), "Available");
            if condition["status"] == "True" { Some(condition["lastTransitionTime"].take()) } else { None }
        })
    }

    /// Runs etcdctl against every member.
    pub fn etcdctl(&self, command: &str) -> Ran {
        let members = self.members();
        self.etcdctl_on(&members.iter().map(String::as_str).collect::<Vec<_>>(), command)
    }

    pub fn etcdctl_on(&self, members: &[&str], command: &str) -> Ran {
        let is_secure = !self.space.secret(&self.client_secret()).is_empty();
        let pods = self.space.of("Pod");
        let endpoint = |pod: Value| match is_secure {
            true => {
                format!("https://{}.{}.{}.svc:2379", api::name(&pod), text(&pod["spec"]["subdomain"]), self.space.name)
            }
            false => with_port(&text(&pod["status"]["podIP"]), 2379),
        };
        let endpoints: Vec<_> = members.iter().map(|name| endpoint(pods.get(name))).collect();
        let mut flags = format!("--dial-timeout 20s --command-timeout 20s --endpoints {}", endpoints.join(","));
        if is_secure {
            flags += &format!(" --cacert {0}/ca.crt --cert {0}/tls.crt --key {0}/tls.key", self.client_files());
        }
        try_run(&format!("etcdctl {flags} {command}"))
    }

    fn client_secret(&self) -> String {
        format!("{}-client-tls", self.name)
    }

    /// A folder with the files of the Secret that applications use.
    pub fn client_files(&self) -> String {
        let folder = in_lab(&format!("clients/{}.{}", self.space.name, self.name));
        std::fs::create_dir_all(&folder).unwrap();
        self.space
            .secret(&self.client_secret())
            .iter()
            .for_each(|(name, pem)| std::fs::write(format!("{folder}/{name}"), pem).unwrap());
        folder
    }

    pub fn address(&self, service: &str) -> String {
        found("there is a Service", || {
            self.space.of("Service").get(service)["spec"]["clusterIP"].as_str().map(String::from)
        })
    }

    /// For a client that tries only once. kube-proxy routes a Service to a Pod some time after the Pod is ready.
    #[track_caller]
    pub fn wait_for_route(&self) {
        let service = with_port(&self.address(&self.name), 2379).parse().unwrap();
        let patience = std::time::Duration::from_secs(1);
        until("its Service leads to a member", || std::net::TcpStream::connect_timeout(&service, patience).is_ok());
    }

    pub fn client(&self) -> Client {
        self.client_of(&self.name)
    }

    /// With TLS if there is a Secret for that now. It reads the Secret again for each connection.
    pub fn client_of(&self, service: &str) -> Client {
        self.client_at(&self.address(service), &format!("{service}.{}.svc", self.space.name))
    }

    /// Clients that know a member by its name under a headless Service, with and without the DNS domain.
    pub fn clients_by_name(&self, member: &str, headless: &str) -> [Client; 2] {
        let host = format!("{member}.{headless}.{}.svc", self.space.name);
        [format!("{host}.cluster.local"), host].map(|host| self.client_at(&host, &host))
    }

    /// Waits until each of these names leads to a member that takes a write.
    #[track_caller]
    pub fn answers_as(&self, numbers: &[u32]) {
        for member in numbers.iter().map(|number| format!("{}-{number}", self.name)) {
            for mut client in self.clients_by_name(&member, &format!("{}-headless", self.name)) {
                client.put("by name", &member);
            }
        }
    }

    fn client_at(&self, address: &str, server_name: &str) -> Client {
        let client = Client::new(address);
        let secrets = self.space.of("Secret");
        let name = self.client_secret();
        match self.space.secret(&name).is_empty() {
            true => client,
            false => client.with_tls(server_name, move || super::space::secret(&secrets, &name)),
        }
    }

    pub fn writer(&self) -> Writer {
        Writer::start(self.client(), 100)
    }
}
