//! A real Prometheus. The Prometheus Operator is not here, so this turns the chart's monitors into jobs as that would.

use crate::support::*;
use std::process::Command;

const ADDRESS: &str = "127.0.0.1:9090";

pub struct Prometheus {
    _process: Daemon,
    _folder: tempfile::TempDir,
}

/// The monitor of this kind, as the chart renders it with these flags.
pub fn monitor(kind: &str, flags: &str) -> Value {
    let chart = in_checkout("deploy/chart");
    let values = "crds.install=false,metrics.serviceMonitor.enabled=true,metrics.podMonitor.enabled=true";
    let manifests =
        run(&format!("helm template quorate {chart} -n quorate --kube-version 1.34.0 --set {values} {flags}"));
    let objects: Vec<Value> = serde_saphyr::from_multiple(&manifests).unwrap();
    objects.into_iter().find(|object| object["kind"] == kind).unwrap()
}

impl Prometheus {
    pub fn start(service_monitor: &Value, pod_monitor: &Value) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let config = json!({
            "global": {"scrape_interval": "5s", "evaluation_interval": "5s"},
            "rule_files": [in_checkout("deploy/monitoring/alerts.yaml")],
            "scrape_configs": [service_job(service_monitor), pod_job(pod_monitor)],
        });
        std::fs::write(folder.path().join("prometheus.yml"), config.to_string()).unwrap();
        let mut command = Command::new(in_cache("prometheus/bin/prometheus"));
        command.current_dir(&folder).args(["--web.listen-address", ADDRESS]);
        let process = Daemon::spawn(&mut command, "prometheus");
        until("Prometheus is ready", || try_run(&format!("curl --noproxy * -fs http://{ADDRESS}/-/ready")).code == 0);
        Self { _process: process, _folder: folder }
    }

    #[track_caller]
    fn get(&self, path: &str, parameter: &str) -> Value {
        let mut curl = Command::new("curl");
        curl.args(["--noproxy", "*", "-sS", "--fail-with-body", "--get", "--data-urlencode", parameter]);
        let answer = Ran::from(curl.arg(format!("http://{ADDRESS}/api/v1/{path}"))).exited(0);
        serde_json::from_str::<Value>(&answer).unwrap()["data"].take()
    }

    /// The labels of each series that has a number now.
    #[track_caller]
    pub fn query(&self, expression: &str) -> Vec<Value> {
        let answer = self.get("query", &format!("query={expression}"));
        let numbers = items(&answer["result"]).iter().filter(|series| series["value"][1] != "NaN");
        numbers.map(|series| series["metric"].clone()).collect()
    }

    /// The label `member` of each series, in order.
    #[track_caller]
    pub fn members(&self, expression: &str) -> Vec<String> {
        let mut members: Vec<_> = self.query(expression).iter().map(|labels| text(&labels["member"])).collect();
        members.sort();
        members
    }

    #[track_caller]
    pub fn has_data(&self, expression: &str) {
        until(&format!("`{expression}` has data"), || !self.query(expression).is_empty());
    }

    pub fn alert_rules(&self) -> Vec<Value> {
        items(&self.get("rules", "type=alert")["groups"])
            .iter()
            .flat_map(|group| items(&group["rules"]))
            .cloned()
            .collect()
    }
}

fn service_job(monitor: &Value) -> Value {
    let endpoint = &monitor["spec"]["endpoints"][0];
    let mut rules = selector_rules("service", &monitor["spec"]["selector"]);
    rules.push(keep("__meta_kubernetes_endpoint_port_name", &text(&endpoint["port"])));
    rules.push(copy("__meta_kubernetes_service_name", "job"));
    job(monitor, "endpoints", endpoint, rules)
}

fn pod_job(monitor: &Value) -> Value {
    let endpoint = &monitor["spec"]["podMetricsEndpoints"][0];
    let mut rules = selector_rules("pod", &monitor["spec"]["selector"]);
    rules
        .push(json!({"action": "drop", "source_labels": ["__meta_kubernetes_pod_phase"], "regex": "Failed|Succeeded"}));
    if let Some(port) = endpoint["port"].as_str() {
        rules.push(keep("__meta_kubernetes_pod_container_port_name", port));
    }
    job(monitor, "pod", endpoint, rules)
}

fn job(monitor: &Value, role: &str, endpoint: &Value, mut rules: Vec<Value>) -> Value {
    rules.push(copy("__meta_kubernetes_namespace", "namespace"));
    rules.push(copy("__meta_kubernetes_pod_container_name", "container"));
    rules.push(copy("__meta_kubernetes_pod_name", "pod"));
    for relabeling in items(&endpoint["relabelings"]) {
        let rule =
            relabeling.to_string().replace("sourceLabels", "source_labels").replace("targetLabel", "target_label");
        rules.push(serde_json::from_str(&rule).unwrap());
    }
    let selector = &monitor["spec"]["namespaceSelector"];
    let namespaces = match selector["matchNames"].as_array() {
        Some(names) => names.clone(),
        None if selector["any"] == true => Vec::new(),
        None => vec![monitor["metadata"]["namespace"].clone()],
    };
    json!({
        "job_name": monitor["kind"],
        "honor_labels": endpoint["honorLabels"] == true,
        "metrics_path": endpoint["path"].as_str().unwrap_or("/metrics"),
        "kubernetes_sd_configs": [{"role": role, "kubeconfig_file": in_lab("kubeconfig"), "namespaces": {"names": namespaces}}],
        "relabel_configs": rules,
    })
}

fn selector_rules(kind: &str, selector: &Value) -> Vec<Value> {
    let label =
        |aspect: &str, key: &str| format!("__meta_kubernetes_{kind}_{aspect}_{}", key.replace(['.', '/', '-'], "_"));
    let mut rules = Vec::new();
    for (key, value) in selector["matchLabels"].as_object().into_iter().flatten() {
        rules.push(keep(&label("label", key), &text(value)));
    }
    for expression in items(&selector["matchExpressions"]) {
        assert_eq!(expression["operator"], "Exists");
        rules.push(keep(&label("labelpresent", &text(&expression["key"])), "true"));
    }
    rules
}

fn keep(label: &str, value: &str) -> Value {
    json!({"action": "keep", "source_labels": [label], "regex": value})
}

fn copy(from: &str, to: &str) -> Value {
    json!({"source_labels": [from], "target_label": to})
}
