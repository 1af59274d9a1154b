//! Names under which applications reach a cluster, beyond those that the operator knows of.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(JsonSchema, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ExtraNames {
    /// More names for the members' server certificate, such as a load balancer's. A change restarts nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64), extend("items" = dns_name()))]
    pub dns_names: Vec<String>,
    /// More IPv4 or IPv6 addresses for the members' server certificate. A change restarts nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64), extend("items" = ip_address()))]
    pub ip_addresses: Vec<String>,
}

fn dns_name() -> Value {
    let label = "[A-Za-z0-9]([-A-Za-z0-9]{0,61}[A-Za-z0-9])?";
    let rule = format!("self.matches('^([*][.])?{label}([.]{label})*$') && !self.matches('(^|[.])[0-9]+$')");
    let message = "must be a DNS name such as etcd.corp.example or *.corp.example, with no scheme, port or final dot; \
                   an address goes in ipAddresses";
    checked_string(253, &rule, message)
}

/// The grammar of RFC 3986, since Kubernetes 1.30 does not let a new rule use `isIP`.
fn ip_address() -> Value {
    let octet = "(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])";
    let v4 = format!("{octet}([.]{octet}){{3}}");
    let group = "[0-9A-Fa-f]{1,4}";
    let before_gap = |most: usize| format!("({group}(:{group}){{0,{}}})?::", most - 1);
    let mut starts = vec![format!("({group}:){{6}}"), format!("::({group}:){{5}}")];
    starts.extend((1..=5).map(|most| format!("{}({group}:){{{}}}", before_gap(most), 5 - most)));
    let ends_in_32_bits = format!("({})({group}:{group}|{v4})", starts.join("|"));
    let rule = format!("self.matches('^({v4}|{ends_in_32_bits}|{}{group}|{})$')", before_gap(6), before_gap(7));
    let message = "must be one IP address such as 192.0.2.7 or 2001:db8::7, with no brackets, port or prefix length; \
                   a name goes in dnsNames";
    checked_string(64, &rule, message)
}

/// A rule on each item, so that a refusal says which.
fn checked_string(longest: usize, rule: &str, message: &str) -> Value {
    json!({"type": "string", "maxLength": longest, "x-kubernetes-validations": [{"rule": rule, "message": message}]})
}
