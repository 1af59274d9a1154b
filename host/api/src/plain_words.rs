//! Makes the API server's refusals say what to write. Left alone, they would quote a regular expression or name a type.
//!
//! The fields keep their patterns and types in Rust, and this rewrites the schema that is derived from them.

use crate::quantity;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::{
    JSON, JSONSchemaProps, JSONSchemaPropsOrArray, JSONSchemaPropsOrBool, ValidationRule,
};

/// What to say of a value that does not match each pattern.
const PATTERNS: &[(&str, &str)] = &[
    (r"^\S+$", "must be an image with no spaces, such as quay.io/coreos/etcd:v3.6.17"),
    (
        r"^([0-9]{1,9}|([0-9]{1,6}(ms|s|m|h))+)$",
        "must be a duration in h, m, s or ms, such as 1h30m, or a number of hours or revisions, such as \"10000\"",
    ),
    (r"^([0-9]{1,6}h)?([0-9]{1,6}m)?([0-9]{1,6}s)?$", "must be a duration in h, m and s, such as 720h for 30 days"),
    (
        r"^[a-z0-9.-]{1,253}$",
        "must be the name of an object, with no namespace: up to 253 lower-case letters, digits, dots and hyphens",
    ),
    (
        r"^[a-z0-9.-]{1,63}$",
        "must be the name of an object, with no namespace: up to 63 lower-case letters, digits, dots and hyphens",
    ),
    (r"^[a-z0-9-]{1,63}$", "must be the name of a namespace: up to 63 lower-case letters, digits and hyphens"),
    (r"^[a-z0-9]{1,63}$", "must be an incarnation as `quorate backup list` shows it, such as ed49da173881"),
    (r"^https?://[^/@\s]+/?$", "must be a URL with no path or credentials, such as https://s3.eu-west-1.amazonaws.com"),
    (
        r"^https?://[^@?#\s]+$",
        "must be a URL with no query or credentials, such as https://ACCOUNT.blob.core.windows.net",
    ),
    (r"^[!-~]+$", "must be the key's ID, alias or ARN, in ASCII and with no spaces"),
    (r"^[a-z0-9]{3,24}$", "must be the name of a storage account: 3 to 24 lower-case letters and digits"),
    (r"^[a-z0-9][a-z0-9-]{2,62}$", "must be the name of a container: 3 to 63 lower-case letters, digits and hyphens"),
    (r"^age1[a-z0-9]{58}$", "must be a public key as age-keygen prints it: age1 and 58 more characters"),
    (r"^sha256:[0-9a-f]{64}$", "must be sha256: and 64 hexadecimal digits, as `quorate policy inspect` prints it"),
    (r"^/", "must be an absolute path, such as /policies/rollout.wasm"),
    (
        r"^[a-z-]+=[A-Za-z0-9]+(,[a-z-]+=[A-Za-z0-9]+)*$",
        "must be pairs with commas between them and no paths, such as sign-method=RS256,ttl=10m",
    ),
];

/// What to write in each field that is often given a value of another type, by how its path ends.
const HINTS: &[(&str, &str)] = &[
    ("spec.version", "a full version, such as 3.6.17"),
    (".autoCompactionRetention", "a duration such as 1h30m, or a number in quotes"),
    (".lifetime", "a duration with its unit, such as 720h"),
    (".caLifetime", "a duration with its unit, such as 720h"),
    (".caOverlap", "a duration with its unit, such as 720h"),
    (".certManager.duration", "a duration with its unit, such as 720h"),
    (".retainFor", "a duration with its unit, such as 720h"),
    (".backup.retention", "a number of snapshots, such as 7. For a time, use retainFor"),
    (".progressDeadlineSeconds", "a number of seconds with no unit, such as 600"),
    (".intervalSeconds", "a number of seconds with no unit, such as 2"),
    (".budget.minAvailable", "a number of members, such as 2, and not a percentage"),
    (".budget.maxUnavailable", "a number of members, such as 1, and not a percentage"),
    (".at", "a time with its zone, such as 2026-03-01T09:30:00Z"),
    (".intermediateVersions[].version", "a full version, such as 3.6.17"),
    (".target.time", "a time with its zone, such as 2026-03-01T09:30:00Z"),
];

const QUANTITY_MESSAGE: &str = "must be an amount such as 512Mi, 10Gi, 2G or 100m, with no B and no space";
const QUANTITY_HINT: &str = "a whole number, or an amount with its unit, such as 1.5Gi or 500m";
/// A map of amounts has no limit on its size, so a rule for every entry would cost more than the API server allows.
/// The operator reports any other entry that is no amount.
const CHECKED_RESOURCES: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];

/// For the schema at this path, and all below it.
pub(crate) fn reword(schema: &mut JSONSchemaProps, path: &str) {
    if is_quantity(schema) {
        reword_quantity(schema);
        add_rule(schema, quantity::rule("self"), QUANTITY_MESSAGE.into());
    } else if let Some(&(pattern, message)) =
        PATTERNS.iter().find(|(known, _)| schema.pattern.as_deref() == Some(known))
    {
        schema.pattern = None;
        add_rule(schema, format!("self.matches(r'{pattern}')"), message.into());
    }
    if let Some((_, hint)) = HINTS.iter().find(|(end, _)| path.ends_with(end)) {
        add_hint(schema, hint);
    }
    for (name, field) in schema.properties.iter_mut().flatten() {
        reword(field, &format!("{path}.{name}"));
    }
    if let Some(JSONSchemaPropsOrArray::Schema(item)) = &mut schema.items {
        reword(item, &format!("{path}[]"));
    }
    if let Some(JSONSchemaPropsOrBool::Schema(entry)) = &mut schema.additional_properties
        && is_quantity(entry)
    {
        reword_quantity(entry);
        for name in CHECKED_RESOURCES {
            let rule = format!("!('{name}' in self) || {}", quantity::rule(&format!("self['{name}']")));
            add_rule(schema, rule, format!("{name} {QUANTITY_MESSAGE}"));
        }
    }
}

fn is_quantity(schema: &JSONSchemaProps) -> bool {
    schema.pattern.as_deref() == Some(quantity::PATTERN)
}

fn reword_quantity(schema: &mut JSONSchemaProps) {
    schema.pattern = None;
    add_hint(schema, QUANTITY_HINT);
}

fn add_rule(schema: &mut JSONSchemaProps, rule: String, message: String) {
    let rule = ValidationRule { rule, message: Some(message), ..ValidationRule::default() };
    schema.x_kubernetes_validations.get_or_insert_default().push(rule);
}

/// The API server runs no rule on an object that has a value of the wrong type, and has no message to set for that. But
/// it lists the values of an enum. So this offers the hint as one alternative, and as the other a test that only a
/// value of the wrong type fails. It admits nothing more and nothing less.
fn add_hint(schema: &mut JSONSchemaProps, hint: &str) {
    let any = JSONSchemaProps::default;
    let not = |schema| JSONSchemaProps { not: Some(Box::new(schema)), ..any() };
    let is_of_right_type = match schema.type_.as_deref() {
        // Of two alternatives that fail, the server tells of the one that passed more checks. Under `not`, none count.
        _ if schema.format.as_deref() == Some("date-time") => {
            not(not(JSONSchemaProps { format: schema.format.clone(), ..any() }))
        }
        // Bounds on a number say nothing of a string, nor those on a length of a number.
        Some("string") => JSONSchemaProps { minimum: Some(1.0), maximum: Some(0.0), ..any() },
        Some("integer") => JSONSchemaProps { min_length: Some(1), max_length: Some(0), ..any() },
        _ => JSONSchemaProps { multiple_of: Some(1.0), ..any() },
    };
    let hint = JSONSchemaProps { enum_: Some(vec![JSON(hint.into())]), ..any() };
    schema.any_of = Some(vec![hint, is_of_right_type]);
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    fn specs() -> Value {
        let spec = |crd| json!(crd)["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"].take();
        crate::crds().into_iter().map(spec).collect()
    }

    fn patterns(schema: &Value) -> Vec<&str> {
        match schema {
            Value::Array(items) => items.iter().flat_map(patterns).collect(),
            Value::Object(fields) => {
                fields.values().flat_map(patterns).chain(fields.get("pattern").and_then(Value::as_str)).collect()
            }
            _ => Vec::new(),
        }
    }

    #[test]
    fn every_pattern_has_words() {
        assert_eq!(patterns(&specs()), [""; 0], "add these to PATTERNS");
    }

    #[test]
    fn all_the_words_are_used() {
        let specs = specs().to_string();
        for (_, words) in super::PATTERNS.iter().chain(super::HINTS) {
            assert!(specs.contains(&json!(words).to_string()), "no field has the words: {words}");
        }
    }
}
