//! Whether a part of a source's Pod spells out a password or a key. A spec is printed and kept in Git, so such a part
//! is not carried over. This goes by names and shapes, and errs towards yes.

use serde::Serialize;
use serde_json::Value;

/// What the name of a secret contains, or ends in.
const WITHIN_NAME: [&str; 5] = ["password", "passwd", "passphrase", "secret", "credential"];
const NAME_ENDINGS: [&str; 6] = ["pass", "pwd", "token", "key", "auth", "authorization"];
/// With these, it only says where a secret is.
const POINTER_ENDINGS: [&str; 4] = ["file", "path", "dir", "name"];
const SWITCHES: [&str; 4] = ["true", "false", "yes", "no"];

/// `known` is the root password, if the source has that in plain text.
pub fn spells_out_secret(part: &impl Serialize, known: Option<&str>) -> bool {
    is_in_value(&serde_json::json!(part), known)
}

fn is_in_value(value: &Value, known: Option<&str>) -> bool {
    match value {
        Value::String(text) => is_in_text(text) || known.is_some_and(|password| text.contains(password)),
        Value::Array(items) => {
            // A flag and its value may be two arguments.
            let words: Vec<_> = items.iter().filter_map(Value::as_str).collect();
            is_in_text(&words.join(" ")) || items.iter().any(|item| is_in_value(item, known))
        }
        Value::Object(fields) => {
            let variable = value["name"].as_str().zip(value["value"].as_str());
            variable.is_some_and(|(name, value)| is_secret(name, value))
                || fields.iter().any(|(name, field)| name != "image" && is_in_value(field, known))
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => false,
    }
}

/// Looks at `--flag value`, `name=value`, `name: value` and URLs.
fn is_in_text(text: &str) -> bool {
    let unquoted = text.replace(['"', '\''], "");
    let words = unquoted.split(|letter: char| letter.is_whitespace() || ",;&?[".contains(letter));
    let mut words = words.filter(|word| !word.is_empty() && *word != "\\").peekable();
    while let Some(word) = words.next() {
        let next = words.peek().copied().unwrap_or_default();
        let is_pair_secret = match word.split_once(['=', ':']) {
            Some((name, "")) => is_secret(name, next),
            Some((name, value)) => is_secret(name, value),
            None => word.starts_with('-') && !next.starts_with('-') && is_secret(word, next),
        };
        if is_pair_secret || is_url_with_password(word) {
            return true;
        }
    }
    false
}

fn is_url_with_password(word: &str) -> bool {
    let Some((before_host, _)) = word.split_once('@') else { return false };
    match before_host.split_once("://") {
        // A token may stand alone there.
        Some((_, login)) if !login.contains([':', '/']) => is_literal(login),
        Some((_, login)) => is_login_with_password(login),
        None => !word.contains("@sha256:") && is_login_with_password(before_host),
    }
}

fn is_login_with_password(login: &str) -> bool {
    login.split_once(':').is_some_and(|(_, password)| is_literal(password))
}

fn is_secret(name: &str, value: &str) -> bool {
    let name = name.to_lowercase();
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    if name.ends_with("user") || name == "-u" {
        return is_login_with_password(value);
    }
    let sounds_secret = WITHIN_NAME.iter().any(|word| name.contains(word)) || ends_in(&NAME_ENDINGS);
    sounds_secret && !ends_in(&POINTER_ENDINGS) && is_literal(value)
}

/// Not a path, a variable or a switch.
fn is_literal(value: &str) -> bool {
    let is_path =
        value.starts_with('/') && !value.contains(|letter: char| letter.is_uppercase() || "+=".contains(letter));
    let is_in_a_name = |letter: char| letter.is_ascii_uppercase() || letter.is_ascii_digit() || letter == '_';
    let is_variable =
        value.strip_prefix('$').is_some_and(|rest| rest.starts_with(['(', '{']) || rest.chars().all(is_in_a_name));
    !value.is_empty() && !is_path && !is_variable && !SWITCHES.contains(&value)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_secret_is_found_in_each_place_where_people_write_one() {
        for container in [
            json!({"env": [{"name": "AWS_SECRET_ACCESS_KEY", "value": "abc"}]}),
            json!({"env": [{"name": "ETCDCTL_USER", "value": "root:abc"}]}),
            json!({"env": [{"name": "SINK", "value": "https://me:abc@logs.example"}]}),
            json!({"env": [{"name": "CONFIG", "value": r#"{"host": "a", "password": "abc"}"#}]}),
            json!({"env": [{"name": "AWS_SECRET_ACCESS_KEY", "value": "/aB+c"}]}),
            json!({"env": [{"name": "PASSWORD", "value": "$ecret"}]}),
            json!({"env": [{"name": "DATA_SOURCE_NAME", "value": "root:abc@tcp(db)/"}]}),
            json!({"env": [{"name": "SENTRY_DSN", "value": "https://abc@errors.example"}]}),
            json!({"args": ["--password", "abc"]}),
            json!({"args": ["--api-token=abc"]}),
            json!({"args": ["-p", "the-root-password"]}),
            json!({"command": ["sh", "-c", "etcdctl \\\n --user 'root:abc' defrag"]}),
            json!({"livenessProbe": {"httpGet": {"httpHeaders": [{"name": "Authorization", "value": "Basic abc"}]}}}),
        ] {
            assert!(spells_out_secret(&container, Some("the-root-password")), "{container}");
        }
    }

    #[test]
    fn a_reference_to_a_secret_is_none() {
        let container = json!({
            "image": "example.com/secret-agent@sha256:0",
            "args": ["--key=/tls/tls.key", "--password=$(PASSWORD)", "--user", "root:$PASSWORD", "--auth", "--quiet"],
            "env": [
                {"name": "PASSWORD", "valueFrom": {"secretKeyRef": {"name": "etcd", "key": "password"}}},
                {"name": "SECRET_NAME", "value": "etcd"},
                {"name": "ENDPOINT", "value": "https://localhost:2379"},
            ],
        });
        assert!(!spells_out_secret(&container, None));
    }
}
