//! Prints the page of `docs/reference` for one kind, or with no argument lists the kinds. `make generate` runs this.

use serde_json::{Value, json};
use std::process::ExitCode;

const KUBERNETES_REFERENCE: &str = "https://kubernetes.io/docs/reference/generated/kubernetes-api/v1.34/";

/// Kubernetes documents its own types. Each is given by a field that no other type has, its name and its anchor.
const KUBERNETES_TYPES: [(&str, &str, &str); 6] = [
    ("podAntiAffinity", "Affinity", "affinity-v1-core"),
    ("lastTransitionTime", "Condition", "condition-v1-meta"),
    ("matchExpressions", "LabelSelector", "labelselector-v1-meta"),
    ("ipBlock", "NetworkPolicyPeer", "networkpolicypeer-v1-networking-k8s-io"),
    ("tolerationSeconds", "Toleration", "toleration-v1-core"),
    ("maxSkew", "TopologySpreadConstraint", "topologyspreadconstraint-v1-core"),
];

/// The keys of a schema's lower and upper bound, and what they count.
const BOUNDS: [(&str, &str, &str); 4] = [
    ("minimum", "maximum", "Value"),
    ("minLength", "maxLength", "Length"),
    ("minItems", "maxItems", "Items"),
    ("minProperties", "maxProperties", "Keys"),
];

fn main() -> ExitCode {
    let crds = quorate_api::crds();
    let Some(kind) = std::env::args().nth(1) else {
        crds.iter().for_each(|crd| println!("{}", crd.spec.names.kind));
        return ExitCode::SUCCESS;
    };
    let Some(crd) = crds.iter().find(|crd| crd.spec.names.kind == kind) else {
        eprintln!("there is no kind {kind}: run this with no argument to list them");
        return ExitCode::FAILURE;
    };
    print!("{}", Page::of(&json!(crd.spec)));
    ExitCode::SUCCESS
}

/// A section for each object, with a row for each of its fields.
#[derive(Default)]
struct Page {
    text: String,
    /// The path and the fields of each object that has a section, so that a type that recurs gets only one.
    sections: Vec<(String, Value)>,
}

impl Page {
    fn of(crd: &Value) -> String {
        let version = &crd["versions"][0];
        let schema = &version["schema"]["openAPIV3Schema"];
        let short_names: Vec<_> = list(&crd["names"]["shortNames"]).iter().map(code).collect();
        let mut page = Self::default();
        page.line("<!-- Generated from the types in host/api by `make generate`. -->\n");
        page.line(&format!("# {}\n\n{}\n", prose(&crd["names"]["kind"]), prose(&schema["description"])));
        page.line("| `apiVersion` | Scope | Short names |\n|---|---|---|");
        let api_version = format!("{}/{}", prose(&crd["group"]), prose(&version["name"]));
        page.line(&format!("| `{api_version}` | {} | {} |", prose(&crd["scope"]), short_names.join(", ")));
        page.refusals(&rules(schema, ""));
        for (name, field) in fields(schema) {
            page.section(name, field);
        }
        page.text
    }

    fn section(&mut self, path: &str, object: &Value) {
        self.line(&format!("\n## `{path}`\n"));
        self.line("| Field | Type | Default | Description |\n|---|---|---|---|");
        let mut refusals = rules(object, "");
        let mut inner_sections = Vec::new();
        for (name, field) in fields(object) {
            let inner = element(field);
            let inner_path = format!("{path}.{name}");
            if !has_section(inner) {
                refusals.extend(rules_within(field, name));
            } else {
                if inner != field {
                    refusals.extend(rules(field, name));
                }
                if self.path_of(inner).is_none() {
                    self.sections.push((inner_path.clone(), shape(inner)));
                    inner_sections.push((inner_path, inner));
                }
            }
            let default = match &field["default"] {
                _ if list(&object["required"]).contains(&json!(name)) => "required".into(),
                Value::Null => String::new(),
                value => code(value),
            };
            let cells = [format!("`{name}`"), self.type_of(field), default, description(field)];
            self.line(&format!("| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | ")));
        }
        self.refusals(&refusals);
        for (path, inner) in inner_sections {
            self.section(&path, inner);
        }
    }

    fn refusals(&mut self, messages: &[String]) {
        if !messages.is_empty() {
            self.line("\nThe API server checks these rules:\n");
            messages.iter().for_each(|message| self.line(&format!("- {message}")));
        }
    }

    fn type_of(&self, schema: &Value) -> String {
        if let Some(name) = kubernetes_type(schema) {
            name
        } else if let Some(path) = self.path_of(schema) {
            format!("[object](#{})", path.replace('.', "").to_lowercase())
        } else if schema["items"].is_object() {
            format!("list of {}", self.type_of(&schema["items"]))
        } else if schema["additionalProperties"].is_object() {
            format!("map of {}", self.type_of(&schema["additionalProperties"]))
        } else if schema["x-kubernetes-int-or-string"] == true {
            "integer or string".into()
        } else if schema["format"] == "date-time" {
            "time".into()
        } else {
            schema["type"].as_str().unwrap_or("any").into()
        }
    }

    fn path_of(&self, object: &Value) -> Option<&str> {
        let wanted = shape(object);
        self.sections.iter().find(|(_, shape)| *shape == wanted).map(|(path, _)| path.as_str())
    }

    fn line(&mut self, line: &str) {
        self.text.push_str(line);
        self.text.push('\n');
    }
}

/// An object that takes unknown fields, as a Pod's template does, lists some only so that its rules can refuse them.
fn has_section(schema: &Value) -> bool {
    let takes_unknown_fields = schema["x-kubernetes-preserve-unknown-fields"] == true;
    fields(schema).next().is_some() && !takes_unknown_fields && kubernetes_type(schema).is_none()
}

fn kubernetes_type(schema: &Value) -> Option<String> {
    let link = |name, anchor| format!("[{name}]({KUBERNETES_REFERENCE}#{anchor})");
    if prose(&schema["properties"]["name"]["description"]).starts_with("Name of the referent") {
        return Some(link("LocalObjectReference", "localobjectreference-v1-core"));
    }
    let known = KUBERNETES_TYPES.into_iter().find(|(field, ..)| schema["properties"][field].is_object());
    known.map(|(_, name, anchor)| link(name, anchor))
}

/// All that an object's section says.
fn shape(object: &Value) -> Value {
    json!([object["properties"], object["required"], object["x-kubernetes-validations"]])
}

/// What a list or a map holds, and otherwise the schema itself.
fn element(schema: &Value) -> &Value {
    [&schema["items"], &schema["additionalProperties"]].into_iter().find(|inner| inner.is_object()).unwrap_or(schema)
}

fn description(field: &Value) -> String {
    let inner = element(field);
    let mut sentences = vec![prose(&field["description"])];
    let allowed: Vec<_> = list(&inner["enum"]).iter().filter(|value| !value.is_null()).map(code).collect();
    if !allowed.is_empty() {
        sentences.push(format!("One of {}.", allowed.join(", ")));
    }
    sentences.extend(bounds(field, ""));
    if inner != field {
        sentences.extend(bounds(inner, " of each"));
    }
    sentences.join(" ").trim().into()
}

fn bounds(schema: &Value, whose: &str) -> Vec<String> {
    let sentence = |(lower, upper, what): (&str, &str, &str)| match (schema[lower].as_f64(), schema[upper].as_f64()) {
        (Some(lower), Some(upper)) => Some(format!("{what}{whose}: {lower} to {upper}.")),
        (Some(lower), None) => Some(format!("{what}{whose}: at least {lower}.")),
        (None, Some(upper)) => Some(format!("{what}{whose}: at most {upper}.")),
        (None, None) => None,
    };
    BOUNDS.into_iter().filter_map(sentence).collect()
}

/// The message of each of the schema's own rules, after the path that it speaks of.
fn rules(schema: &Value, path: &str) -> Vec<String> {
    let message = |rule: &Value| {
        let path = format!("{path}{}", rule["fieldPath"].as_str().unwrap_or_default());
        let words = if rule["message"].is_string() { prose(&rule["message"]) } else { code(&rule["rule"]) };
        if path.is_empty() { words } else { format!("`{}`: {words}", path.trim_start_matches('.')) }
    };
    list(&schema["x-kubernetes-validations"]).iter().map(message).collect()
}

/// The same, with those of all that is below it.
fn rules_within(schema: &Value, path: &str) -> Vec<String> {
    let mut messages = rules(schema, path);
    for (name, field) in fields(schema) {
        messages.extend(rules_within(field, &format!("{path}.{name}")));
    }
    if element(schema) != schema {
        messages.extend(rules_within(element(schema), &format!("{path}[]")));
    }
    messages
}

fn fields(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// On one line, and with nothing outside backticks that Markdown would take for a tag or for emphasis.
fn prose(text: &Value) -> String {
    let line = text.as_str().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
    let mut prose = String::new();
    let mut is_in_code = false;
    for character in line.chars() {
        is_in_code ^= character == '`';
        if !is_in_code && matches!(character, '<' | '*') {
            prose.push('\\');
        }
        prose.push(character);
    }
    prose
}

fn code(value: &Value) -> String {
    match value.as_str() {
        Some(text) if !text.is_empty() => format!("`{text}`"),
        Some(_) | None => format!("`{value}`"),
    }
}
