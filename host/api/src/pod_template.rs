//! `spec.podTemplate`, and the fields that it may not set.
//!
//! The schema declares only what its rules read, and keeps every other field. A whole Pod's schema would double the
//! CRD, and would have the API server drop a misspelt field that the operator can otherwise report. The operator
//! checks the template again, by the same tables and by more that CEL cannot express.

use crate::metadata::{KEY_IS_RESERVED, MOST_KEYS, has_no_reserved_key};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::borrow::Cow;

/// `{metadata: {labels, annotations}, spec}`, as the user wrote it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PodTemplate(pub Map<String, Value>);

/// A field that a template may not set.
pub struct Refused {
    pub field: &'static str,
    /// Its type in a schema.
    kind: &'static str,
    /// Why, and what to do instead.
    pub reason: &'static str,
}

const fn refused(field: &'static str, kind: &'static str, reason: &'static str) -> Refused {
    Refused { field, kind, reason }
}

const NAMES_THE_MEMBER: &str = "cannot be set, since peers and certificates know a member by its name: remove it";

pub const REFUSED_IN_POD: [Refused; 13] = [
    refused("hostname", "string", NAMES_THE_MEMBER),
    refused("hostnameOverride", "string", NAMES_THE_MEMBER),
    refused("setHostnameAsFQDN", "boolean", NAMES_THE_MEMBER),
    refused("subdomain", "string", NAMES_THE_MEMBER),
    refused("hostNetwork", "boolean", "cannot be set, since members would share their node's ports: use spec.service"),
    refused("nodeName", "string", "cannot be set, since every member would be on that node: use spec.nodeSelector"),
    refused("affinity", "object", "cannot be set here, since the operator places members by it: use spec.affinity"),
    refused(
        "topologySpreadConstraints",
        "array",
        "cannot be set here, since the operator places members by it: use spec.topologySpreadConstraints",
    ),
    refused("restartPolicy", "string", "cannot be set, since etcd must start again when it exits: remove it"),
    refused("activeDeadlineSeconds", "integer", "cannot be set, since it would stop every member: remove it"),
    refused("schedulingGates", "array", "cannot be set, since a re-created Pod must start by itself: remove it"),
    refused("ephemeralContainers", "array", "cannot be set on a new Pod: use kubectl debug"),
    refused(
        "enableServiceLinks",
        "boolean",
        "cannot be set, since etcd would read the variables of a Service named etcd as flags: remove it",
    ),
];

const TELLS_CRASHES_APART: &str =
    "cannot be set for etcd, since the operator tells lost data from other crashes by the end of the log: remove it";

pub const REFUSED_IN_ETCD: [Refused; 6] = [
    refused("image", "string", "cannot be set for etcd, since it changes with the version: use spec.image"),
    refused("command", "array", "cannot be set for etcd, since the operator starts it: use spec.extraArgs for flags"),
    refused("args", "array", "cannot be set for etcd, since they hold the member's identity: use spec.extraArgs"),
    refused("restartPolicy", "string", "cannot be set for etcd, since it must start again when it exits: remove it"),
    refused("terminationMessagePath", "string", TELLS_CRASHES_APART),
    refused("terminationMessagePolicy", "string", TELLS_CRASHES_APART),
];

/// The volumes that the operator gives a member's Pod, now or when TLS is turned on.
pub const RESERVED_VOLUMES: [&str; 4] = ["data", "tls", "jwt", "fixtures"];
pub const VOLUME_IS_RESERVED: &str =
    "names one of the operator's volumes: use spec.storage, spec.tls or spec.auth, or choose another name";

/// etcd reads a variable with this prefix as a flag, but for the one that lets it run on other processors.
pub const FLAG_PREFIX: &str = "ETCD_";
pub const NOT_A_FLAG: &str = "ETCD_UNSUPPORTED_ARCH";
pub const VARIABLE_IS_A_FLAG: &str =
    "would be read as a flag, and etcd does not start with a flag that is given twice: use spec.extraArgs";
pub const SOURCE_MAY_HOLD_FLAGS: &str =
    "could bring in ETCD_ variables, which etcd reads as flags: give it another prefix, or list the variables in env";

/// Limits that keep the rules within the API server's budget for CEL.
const MOST_CONTAINERS: usize = 16;
const MOST_ITEMS: usize = 256;
const LONGEST_NAME: usize = 253;

impl JsonSchema for PodTemplate {
    fn schema_name() -> Cow<'static, str> {
        "PodTemplate".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let metadata = open_object(json!({
            "labels": described(pairs(), "Labels for the members' Pods. The agent's Pods get them too."),
            "annotations": described(pairs(), "Annotations for the members' Pods."),
        }));
        let template = open_object(json!({
            "metadata": described(metadata, "The Pods' labels and annotations."),
            "spec": described(pod_spec(), "Any field of a Pod's spec, but for those that say here that they cannot be set."),
        }));
        let mut schema = Schema::default();
        schema.ensure_object().extend(template);
        schema
    }
}

fn pairs() -> Value {
    json!({
        "type": "object",
        "maxProperties": MOST_KEYS,
        "additionalProperties": {"type": "string"},
        "x-kubernetes-validations": [{"rule": has_no_reserved_key("self"), "message": KEY_IS_RESERVED}],
    })
}

fn pod_spec() -> Map<String, Value> {
    let mut volume = named(json!({}), &format!("The volume's name, which is none of {}.", RESERVED_VOLUMES.join(", ")));
    let rule = format!("!(self.name in {})", json!(RESERVED_VOLUMES));
    let rules = json!([{"rule": rule, "fieldPath": ".name", "message": VOLUME_IS_RESERVED}]);
    volume.insert("x-kubernetes-validations".into(), rules);

    let mut properties = declarations(&REFUSED_IN_POD);
    properties["containers"] = described(
        list(container(), MOST_CONTAINERS),
        "Changes to etcd's container, and sidecars. Each takes any field of a container.",
    );
    properties["volumes"] = described(list(volume, MOST_ITEMS), "More volumes. Each takes any field of a volume.");
    let mut spec = open_object(properties);
    let rules = REFUSED_IN_POD.iter().map(|refused| refusal(format!("!has(self.{})", refused.field), refused));
    spec.insert("x-kubernetes-validations".into(), rules.collect());
    spec
}

fn container() -> Map<String, Value> {
    let mut properties = declarations(&REFUSED_IN_ETCD);
    let value = json!({"type": "string", "description": "The variable's value."});
    let variable = named(json!({"value": value}), "The variable's name.");
    properties["env"] = described(
        list(variable, MOST_ITEMS),
        "Environment variables. For etcd, those that it would read as flags are refused: use spec.extraArgs.",
    );
    let prefix = described(
        json!({"type": "string", "maxLength": LONGEST_NAME}),
        "Goes before each variable's name. etcd's container needs one that cannot make a name start with ETCD_.",
    );
    properties["envFrom"] = described(
        list(open_object(json!({"prefix": prefix})), MOST_ITEMS),
        "ConfigMaps and Secrets whose keys become environment variables.",
    );

    let unless_etcd = |rule: &str| format!("self.name != 'etcd' || {rule}");
    let mut rules = Vec::new();
    for refused in &REFUSED_IN_ETCD {
        rules.push(refusal(unless_etcd(&format!("!has(self.{})", refused.field)), refused));
    }
    let is_flag = format!("variable.name.startsWith('{FLAG_PREFIX}') && variable.name != '{NOT_A_FLAG}'");
    rules.push(json!({
        "rule": unless_etcd(&format!("!has(self.env) || !self.env.exists(variable, {is_flag})")),
        "fieldPath": ".env",
        "message": format!("a variable that starts with {FLAG_PREFIX} {VARIABLE_IS_A_FLAG}"),
    }));
    let is_safe = format!(
        "has(source.prefix) && !source.prefix.startsWith('{FLAG_PREFIX}') && !'{FLAG_PREFIX}'.startsWith(source.prefix)"
    );
    rules.push(json!({
        "rule": unless_etcd(&format!("!has(self.envFrom) || self.envFrom.all(source, {is_safe})")),
        "fieldPath": ".envFrom",
        "message": SOURCE_MAY_HOLD_FLAGS,
    }));
    let mut container = named(properties, "etcd for etcd's own container. Any other name adds a sidecar.");
    container.insert("x-kubernetes-validations".into(), rules.into());
    container
}

fn refusal(rule: String, refused: &Refused) -> Value {
    json!({"rule": rule, "fieldPath": format!(".{}", refused.field), "message": refused.reason})
}

/// CEL sees only the fields that are declared.
fn declarations(fields: &[Refused]) -> Value {
    let mut properties = json!({});
    for refused in fields {
        let schema = match (refused.field, refused.kind) {
            ("command" | "args", _) => json!({"type": "array", "items": {"type": "string"}}),
            (_, "array") => json!({"type": "array", "items": open_object(json!({}))}),
            (_, "object") => open_object(json!({})).into(),
            (_, kind) => json!({"type": kind}),
        };
        properties[refused.field] = described(schema, &format!("This field {}.", refused.reason));
    }
    properties
}

/// An object that keeps the fields which it does not declare.
fn open_object(properties: Value) -> Map<String, Value> {
    let mut object = Map::new();
    object.insert("type".into(), "object".into());
    object.insert("x-kubernetes-preserve-unknown-fields".into(), true.into());
    if properties != json!({}) {
        object.insert("properties".into(), properties);
    }
    object
}

fn described(schema: impl Into<Value>, description: &str) -> Value {
    let mut schema = schema.into();
    schema["description"] = description.into();
    schema
}

/// An open object that must have a name.
fn named(mut properties: Value, about_name: &str) -> Map<String, Value> {
    properties["name"] = described(json!({"type": "string", "maxLength": LONGEST_NAME}), about_name);
    let mut object = open_object(properties);
    object.insert("required".into(), json!(["name"]));
    object
}

fn list(item: Map<String, Value>, most: usize) -> Value {
    json!({"type": "array", "maxItems": most, "items": item})
}
