//! Taking out whatever could be a secret.
//!
//! It goes by place, and never by looks: where a user may write anything, a value is taken out unless it is known to be
//! harmless. Each value that is taken out is then looked for everywhere else, since errors and logs quote them.

use super::gather::Content;
use crate::cluster::Cluster;
use base64::{Engine, prelude::BASE64_STANDARD};
use quorate_core::model::keys;
use quorate_core::text::printable;
use serde_json::{Map, Value, json};
use std::collections::{BTreeMap, BTreeSet};

const REDACTED: &str = "<redacted>";
/// A shorter value is taken out of its own place only. Looking for `1` or `info` elsewhere would ruin the logs.
const SHORTEST_SOUGHT: usize = 6;
const LONGEST_LINE: usize = 1 << 20;

/// etcd's flags that hold a name, an address, a path or a number, by how they start.
const HARMLESS_FLAGS: [&str; 15] = [
    "advertise-client-urls",
    "auto-compaction-",
    "data-dir",
    "election-timeout",
    "feature-gates",
    "heartbeat-interval",
    "initial-advertise-peer-urls",
    "initial-cluster",
    "listen-",
    "log-level",
    "max-",
    "peer-cert-allowed-hostname",
    "quota-backend-bytes",
    "snapshot-count",
    "snapshot-catchup-entries",
];
const HARMLESS_FLAG_ENDINGS: [&str; 3] = ["-file", "-urls", "-dir"];
/// Annotations that Kubernetes writes, or the operator does for other tools, by how they start.
const HARMLESS_ANNOTATIONS: [&str; 8] = [
    keys::PREFIX,
    "argocd.argoproj.io/compare-options",
    "argocd.argoproj.io/sync-options",
    "helm.sh/resource-policy",
    "kustomize.toolkit.fluxcd.io/prune",
    "pv.kubernetes.io/",
    "volume.beta.kubernetes.io/",
    "volume.kubernetes.io/",
];
/// In etcd's log, what follows one of these lets its bearer in: as JSON, as console text, and in a slow request.
const TOKEN_MARKS: [&str; 3] = [r#""token":""#, r#""token": ""#, "simple_token:"];
const TOKEN_ENDS: [char; 3] = ['"', '\\', '>'];

pub struct Redactor {
    /// Names that the bundle is full of. A variable may well be set to one.
    public: Vec<String>,
    taken_out: BTreeSet<String>,
}

impl Redactor {
    pub fn new(cluster: &Cluster) -> Self {
        let mut public = vec![cluster.namespace.clone(), cluster.name.clone()];
        public.extend(cluster.status.members.iter().map(|member| member.name.clone()));
        public.extend([&cluster.status.incarnation, &cluster.status.version].into_iter().flatten().cloned());
        Self { public, taken_out: BTreeSet::new() }
    }

    /// Gives the text of each file.
    pub fn redact(mut self, mut contents: BTreeMap<String, Content>) -> BTreeMap<String, String> {
        for content in contents.values_mut() {
            match content {
                Content::Json(value) => self.clean(value),
                Content::Lines(text) => *text = text.lines().map(|line| self.clean_line(line) + "\n").collect(),
            }
        }
        let sought = self.spellings();
        let finish = |content| match content {
            Content::Json(mut value) => {
                erase_within(&mut value, &sought);
                // JSON escapes only the control characters of ASCII.
                format!("{value:#}").lines().map(|line| escaped_json(line) + "\n").collect()
            }
            Content::Lines(text) => text.lines().map(|line| finish_line(line, &sought) + "\n").collect(),
        };
        contents.into_iter().map(|(name, content)| (name, finish(content))).collect()
    }

    /// Each value as it is and as it is quoted, the longest first, so that no part of one is left over.
    fn spellings(&self) -> Vec<String> {
        let mut spellings = BTreeSet::new();
        for value in self.taken_out.iter().filter(|value| !self.is_harmless(value)) {
            let quoted = json!(value).to_string();
            spellings.extend([value.clone(), quoted[1..quoted.len() - 1].into(), printable(value, LONGEST_LINE)]);
        }
        let mut spellings = Vec::from_iter(spellings);
        spellings.sort_by_key(|spelling| std::cmp::Reverse(spelling.len()));
        spellings
    }

    fn clean_line(&mut self, line: &str) -> String {
        let mut line = without_tokens(line);
        let Ok(parsed @ Value::Object(_)) = serde_json::from_str(&line) else {
            self.clean_url(&mut line);
            return line;
        };
        let mut cleaned = parsed.clone();
        self.clean(&mut cleaned);
        if cleaned == parsed { line } else { cleaned.to_string() }
    }

    fn clean(&mut self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.clean(item)),
            Value::Object(fields) => self.clean_fields(fields),
            Value::String(text) => self.clean_url(text),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    fn clean_fields(&mut self, fields: &mut Map<String, Value>) {
        fields.remove("managedFields");
        let has_checked_settings = is_loaded_builtin(fields);
        let is_resource = fields.contains_key("metadata");
        let variable = fields.get("variable-name").and_then(Value::as_str);
        let logs_how_it_starts = variable.is_some_and(|name| name.starts_with("ETCD_INITIAL_CLUSTER"));
        for (key, field) in fields {
            match (key.as_str(), field) {
                ("spec", spec) if has_checked_settings => self.allow(&spec["settings"]),
                ("env" | "httpHeaders", Value::Array(items)) => {
                    items.iter_mut().filter_map(|item| item.get_mut("value")).for_each(|value| self.take_out(value));
                }
                ("args" | "command" | "extraArgs", Value::Array(words)) => self.clean_command(words),
                ("flags", Value::Object(flags)) => {
                    let others = flags.iter_mut().filter(|(name, _)| !is_harmless_flag(name));
                    others.for_each(|(_, value)| self.take_out(value));
                }
                ("annotations", Value::Object(annotations)) => self.clean_annotations(annotations),
                ("binaryData", Value::Object(data)) => {
                    data.values_mut().for_each(|value| self.clean_ledger_copy(value))
                }
                ("data", Value::Object(data)) if is_resource => {
                    let others = data.iter_mut().filter(|(key, _)| !is_how_members_start(key));
                    others.for_each(|(_, value)| self.take_out(value));
                }
                ("containerStatuses" | "initContainerStatuses", Value::Array(statuses)) => {
                    statuses.iter_mut().for_each(|status| self.clean_container_status(status));
                }
                ("settings", settings) => self.take_out(settings),
                ("volumeAttributes" | "flexVolume", other) => self.take_out(other),
                // etcd logs each ETCD_ variable, even one that it does not know, such as Bitnami's for root's password.
                ("variable-value", value) if !logs_how_it_starts => self.take_out(value),
                ("environment-variable", Value::String(text)) => {
                    if let Some((name, value)) = text.split_once('=') {
                        self.remember(value);
                        *text = format!("{name}={REDACTED}");
                    }
                }
                (_, other) => self.clean(other),
            }
        }
    }

    /// A container's last message may be the end of its log, cut anywhere. The logs themselves are cleaned line by line.
    fn clean_container_status(&mut self, status: &mut Value) {
        for place in ["/state/terminated/message", "/lastState/terminated/message"] {
            if let Some(message) = status.pointer_mut(place) {
                *message = json!(REDACTED);
            }
        }
        self.clean(status);
    }

    fn clean_command(&mut self, words: &mut [Value]) {
        let mut follows_a_switch = false;
        for (index, word) in words.iter_mut().enumerate() {
            let text = word.as_str().unwrap_or_default().to_owned();
            let (name, value) = match text.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None => (text.as_str(), None),
            };
            let is_flag = name.strip_prefix("--").is_some_and(is_plain_word);
            let is_program = index == 0 && text.starts_with('/') && text.split('/').all(is_plain_word);
            let is_switch = is_flag && !follows_a_switch;
            match value {
                Some(value) if is_flag && (is_harmless_flag(&name[2..]) || self.is_harmless(value)) => self.clean(word),
                Some(value) if is_flag => {
                    self.remember(value);
                    *word = json!(format!("{name}={REDACTED}"));
                }
                None if is_program || is_switch => {}
                _ => self.take_out(word),
            }
            follows_a_switch = value.is_none() && text.starts_with('-');
        }
    }

    fn clean_annotations(&mut self, annotations: &mut Map<String, Value>) {
        for (key, value) in annotations {
            if !HARMLESS_ANNOTATIONS.iter().any(|start| key.starts_with(start)) {
                self.take_out(value);
            } else if let Some(text) = value.as_str().filter(|text| key == keys::LEDGER || text.starts_with('{')) {
                *value = self.cleaned_document(text.as_bytes());
            }
        }
    }

    fn clean_ledger_copy(&mut self, value: &mut Value) {
        let bytes = BASE64_STANDARD.decode(value.as_str().unwrap_or_default()).unwrap_or_default();
        *value = self.cleaned_document(&bytes);
    }

    /// JSON that was stored as text is left unfolded, which is also easier to read.
    fn cleaned_document(&mut self, json: &[u8]) -> Value {
        let Ok(mut document @ Value::Object(_)) = serde_json::from_slice(json) else { return json!(REDACTED) };
        self.clean(&mut document);
        document
    }

    /// A login before a URL's host, and a query, which may hold a signature.
    fn clean_url(&mut self, text: &mut String) {
        let mut parts = Vec::new();
        for word in text.split([' ', '"', ',']).filter(|word| word.contains("://") || word.starts_with('/')) {
            let host = word.split_once("://").and_then(|(_, rest)| rest.split('/').next());
            parts.extend(host.and_then(|host| host.rsplit_once('@')).map(|(login, _)| login.to_owned()));
            parts.extend(word.split_once('?').map(|(_, query)| query.to_owned()));
        }
        for part in parts.iter().filter(|part| !part.is_empty()) {
            self.remember(part);
            *text = text.replace(part, REDACTED);
        }
    }

    /// Keeps the shape, and the keys of a map.
    fn take_out(&mut self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.take_out(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.take_out(field)),
            Value::String(text) => {
                self.remember(text);
                *value = json!(REDACTED);
            }
            Value::Number(_) => *value = json!(REDACTED),
            Value::Null | Value::Bool(_) => {}
        }
    }

    /// Decisions repeat a policy's settings, and do not say that it is a built-in one.
    fn allow(&mut self, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.allow(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.allow(field)),
            Value::String(text) => self.public.push(text.clone()),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    fn remember(&mut self, text: &str) {
        // As in `root:password`, of which an error may quote the end alone.
        let ending = text.split_once(':').map(|(_, ending)| ending).filter(|ending| !ending.starts_with("//"));
        for part in [text].into_iter().chain(ending) {
            if part.len() >= SHORTEST_SOUGHT {
                self.taken_out.insert(part.into());
            }
        }
    }

    fn is_harmless(&self, value: &str) -> bool {
        ["true", "false", REDACTED].contains(&value) || self.public.iter().any(|name| name == value)
    }
}

fn is_plain_word(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-._".contains(&byte))
}

fn is_harmless_flag(name: &str) -> bool {
    let starts_harmlessly = HARMLESS_FLAGS.iter().any(|start| name.starts_with(start)) && !name.ends_with("token");
    starts_harmlessly || HARMLESS_FLAG_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

/// The keys of the cluster's own ConfigMap.
fn is_how_members_start(key: &str) -> bool {
    key == "ETCD_INITIAL_CLUSTER_STATE" || key.ends_with(".initial-cluster")
}

/// A built-in policy has no setting for a secret, and refuses any that it does not know.
fn is_loaded_builtin(object: &Map<String, Value>) -> bool {
    let part = |key| object.get(key).unwrap_or(&Value::Null);
    let mut conditions = part("status")["conditions"].as_array().into_iter().flatten();
    let has_loaded = conditions.any(|condition| {
        let is_current = condition["observedGeneration"] == part("metadata")["generation"];
        condition["type"] == "Ready" && condition["status"] == "True" && is_current
    });
    has_loaded && part("spec")["module"]["builtin"].is_object()
}

fn without_tokens(line: &str) -> String {
    let mut line = line.to_owned();
    for mark in TOKEN_MARKS {
        let mut parts = line.split(mark);
        let mut cleaned = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let end = part.find(TOKEN_ENDS).unwrap_or(part.len());
            cleaned += &format!("{mark}{REDACTED}{}", &part[end..]);
        }
        line = cleaned;
    }
    line
}

fn finish_line(line: &str, sought: &[String]) -> String {
    let Ok(parsed @ Value::Object(_)) = serde_json::from_str(line) else {
        return printable(&erased(line, sought), LONGEST_LINE);
    };
    let mut cleaned = parsed.clone();
    erase_within(&mut cleaned, sought);
    escaped_json(&if cleaned == parsed { line.into() } else { cleaned.to_string() })
}

fn erase_within(value: &mut Value, sought: &[String]) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| erase_within(item, sought)),
        Value::Object(fields) => fields.values_mut().for_each(|field| erase_within(field, sought)),
        Value::String(text) => *text = erased(text, sought),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

fn erased(text: &str, sought: &[String]) -> String {
    let mut text = text.to_owned();
    for value in sought {
        if text.contains(value) {
            text = text.replace(value, REDACTED);
        }
    }
    text
}

/// The same JSON, in printable ASCII.
fn escaped_json(line: &str) -> String {
    let mut escaped = String::new();
    for letter in line.chars() {
        match letter {
            ' '..='~' => escaped.push(letter),
            '\t' | '\r' => escaped.push(' '),
            _ => escaped.extend(letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}"))),
        }
    }
    escaped
}
