//! What Argo CD and Flux would make of an object. Neither runs in the lab, so their rules are written out here.

use super::*;

const PROTECTION: [(&str, &str); 3] = [
    ("argocd.argoproj.io/sync-options", "Prune=false,Delete=false"),
    ("argocd.argoproj.io/compare-options", "IgnoreExtraneous"),
    ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
];
/// A kind with no schema, which carries an object to the API server's CEL.
const CARRIER: &str = "health.quorate.test/v1";
const POLICIES: &str = "admissionregistration.k8s.io/v1";

pub fn is_protected(object: &Value) -> bool {
    PROTECTION.iter().all(|(key, value)| text(&object["metadata"]["annotations"][key]).starts_with(value))
}

/// Waits until that is true of every child but the Pods and Secrets, which have owners or no tracking label.
pub fn assert_protected(cluster: &Cluster) {
    for kind in ["PersistentVolumeClaim", "EtcdMember", "Service", "ConfigMap", "PodDisruptionBudget"] {
        until(&format!("each {kind} is protected from pruning"), || {
            let children = cluster.children(kind);
            !children.is_empty() && children.iter().all(is_protected)
        });
    }
}

pub fn without_protection(mut object: Value) -> Value {
    let mut annotations = object["metadata"]["annotations"].as_object().cloned().unwrap_or_default();
    annotations.retain(|key, value| !PROTECTION.contains(&(key, &text(value))));
    object["metadata"]["annotations"] = annotations.into();
    object
}

/// Runs the health checks of `deploy/gitops`.
pub struct Health<'a> {
    space: &'a Space,
    scripts: Value,
    carriers: api::Objects,
}

impl<'a> Health<'a> {
    /// Installs the scripts as the manual says, and Flux's expressions as an admission policy for carriers.
    pub fn new(space: &'a Space) -> Self {
        let patch = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&patch, run(&format!("kubectl kustomize {}", in_checkout("deploy/gitops/argocd")))).unwrap();
        space.of("ConfigMap").create("argocd-cm", json!({}));
        run(&format!("kubectl -n {} patch configmap argocd-cm --patch-file {}", space.name, patch.path().display()));
        let scripts = space.of("ConfigMap").get("argocd-cm")["data"].take();

        let health = Self { space, scripts, carriers: api::define(CARRIER, "Carrier", space) };
        let (group, version) = CARRIER.split_once('/').unwrap();
        let rule =
            json!({"apiGroups": [group], "apiVersions": [version], "operations": ["CREATE"], "resources": ["*"]});
        let here = json!({"matchLabels": {"kubernetes.io/metadata.name": space.name}});
        let constraints = json!({"resourceRules": [rule], "namespaceSelector": here});
        let policy = json!({"matchConstraints": constraints, "validations": flux_validations()});
        api::custom(POLICIES, "ValidatingAdmissionPolicy", None).create(&space.name, json!({"spec": policy}));
        let binding = json!({"policyName": space.name, "validationActions": ["Deny"]});
        api::custom(POLICIES, "ValidatingAdmissionPolicyBinding", None).create(&space.name, json!({"spec": binding}));
        let complete = json!({"kind": "EtcdSnapshot", "metadata": {}, "status": {"phase": "Complete"}});
        until("the policy is in force", || health.flux(&complete) == "Current");
        health
    }

    /// Argo CD's verdict and Flux's.
    #[track_caller]
    pub fn is(&self, object: &Value, argo_cd: &str, flux: &str) {
        assert_eq!((self.argo_cd(object).as_str(), self.flux(object)), (argo_cd, flux), "{object}");
    }

    /// Argo CD gives a script no string library, and no I/O.
    #[track_caller]
    pub fn argo_cd(&self, object: &Value) -> String {
        let key = format!("resource.customizations.health.etcd.quorate.dev_{}", text(&object["kind"]));
        let program = format!(
            "local check = assert(loadstring({}))
             getmetatable('').__index = nil
             local health = setfenv(check, {{obj = {}, ipairs = ipairs, pairs = pairs, table = table}})()
             assert(type(health.message) == 'string', 'it has no message')
             io.write(health.status)",
            lua(&self.scripts[key]),
            lua(object)
        );
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, program).unwrap();
        run(&format!("lua5.1 {}", file.path().display()))
    }

    /// Flux goes on waiting while no expression holds, and while there is no status to evaluate them on.
    fn flux(&self, object: &Value) -> &'static str {
        if object["status"].is_null() {
            return "InProgress";
        }
        let carried = self.carriers.try_create("carrier", json!({"carried": object}), "&dryRun=All");
        let Err(ApiError { message: refusal, .. }) = carried else { return "InProgress" };
        let verdict = ["InProgress", "Failed", "Current"].into_iter().find(|verdict| refusal.ends_with(verdict));
        verdict.unwrap_or_else(|| panic!("{refusal}"))
    }
}

impl Drop for Health<'_> {
    fn drop(&mut self) {
        for kind in ["ValidatingAdmissionPolicyBinding", "ValidatingAdmissionPolicy"] {
            let _ = api::custom(POLICIES, kind, None).send("DELETE", &format!("/{}", self.space.name), &Value::Null);
        }
    }
}

/// In Flux's order. The first expression that holds refuses the carrier, with the verdict as its message.
fn flux_validations() -> Vec<Value> {
    let as_json = format!("kubectl label --local -f {} read=yes -o json", in_checkout("deploy/gitops/flux.yaml"));
    let kustomization: Value = serde_json::from_str(&run(&as_json)).unwrap();
    let mut validations = Vec::new();
    for check in items(&kustomization["spec"]["healthCheckExprs"]) {
        for (field, verdict) in [("inProgress", "InProgress"), ("failed", "Failed"), ("current", "Current")] {
            let Some(holds) = check[field].as_str() else { continue };
            let expression = format!(
                "object.carried.kind != {} || \
                 [object.carried.metadata].all(metadata, [object.carried.status].all(status, !({holds})))",
                check["kind"]
            );
            validations.push(json!({"expression": expression, "message": verdict}));
        }
    }
    validations
}

fn lua(value: &Value) -> String {
    match value {
        Value::Null => "nil".into(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        Value::String(text) => format!("'{}'", text.bytes().map(|byte| format!("\\{byte:03}")).collect::<String>()),
        Value::Array(items) => format!("{{{}}}", items.iter().map(lua).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(key, field)| format!("[{}] = {}", lua(&json!(key)), lua(field)));
            format!("{{{}}}", fields.collect::<Vec<_>>().join(", "))
        }
    }
}
